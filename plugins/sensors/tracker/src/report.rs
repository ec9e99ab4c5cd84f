//! From a route to a track: gaps in place of what cannot be believed, and a confidence in the rest.

use sealab_imaging::{Point, distance, median, quantile};
use sealab_sdk::{Column, Track};

use crate::learn::Body;
use crate::route::Route;
use crate::sighting::Sighting;
use crate::smooth::Trail;

/// A step under this share of those around it is a repeated frame.
const REPEAT: f32 = 0.2;
const MAX_REPEATS: usize = 3;
/// A mass may be off by this share, however steady it is.
const SLACK: f32 = 0.1;
/// The fewest sightings of one mass that make it the usual one.
const MIN_ALIKE: usize = 4;
/// A mass may also be off by as much as can move the centroid this far, in pixels.
const HARMLESS: f32 = 1.0;
/// A sighting of an odd mass is kept if the others' path passes within this many usual wobbles,
/// and it pulls that path by less than this.
const ON_PATH: f32 = 3.0;
const MAX_LEVERAGE: f32 = 0.75;
/// The expected error at which confidence is one half, in pixels.
const HALF_CONFIDENCE: f32 = 0.5;

/// The mass of the body in plain view, and how much that varies.
struct Whole {
    mass: f32,
    scatter: f32,
    thickness: f32,
}

pub fn track(
    body: Option<&Body>,
    mut route: Route,
    times: &[f64],
    shifts: Option<&[Point]>,
) -> Track {
    let gaps = || Column::gaps(times.len());
    let (mut x, mut y, mut confidence, mut border) =
        (gaps(), gaps(), gaps(), vec![false; times.len()]);
    let mut width = None;
    if let Some(whole) = body.and_then(|body| Whole::of(&route, body)) {
        drop_repeats(&mut route);
        let all = route.clone();
        whole.drop_others(&mut route);
        restore_those_on_the_path(&mut route, &all, times);
        let wobbles = Trail::new(&route, times).wobbles();
        let usual = median(wobbles.iter().flatten().copied()).unwrap_or(HALF_CONFIDENCE);
        let usually = |of| median(route.iter().flatten().filter(|seen| !seen.border).map(of));
        let length = usually(Sighting::length as fn(&Sighting) -> f32);
        width = usually(Sighting::width).map(f64::from);
        for (frame, seen) in route.iter().enumerate() {
            let Some(seen) = seen else { continue };
            let shift = shifts.map_or([0.0; 2], |shifts| shifts[frame]);
            [x[frame], y[frame]] = [0, 1].map(|axis| f64::from(seen.place[axis] + shift[axis]));
            // What is missing from a body, or added to it, lies about a radius off its centre.
            let lopsided = (seen.mass / whole.mass - 1.0) * whole.thickness;
            let stretched = length.map_or(0.0, |length| seen.length() - length);
            let wobble = wobbles[frame].unwrap_or(2.0 * usual);
            let causes = [wobble, 0.4 * usual, 0.25 * lopsided, 0.05 * stretched];
            let error = distance(causes, [0.0; 4]);
            (confidence[frame], border[frame]) =
                (f64::from(HALF_CONFIDENCE / (HALF_CONFIDENCE + error)), seen.border);
        }
    }
    let shake = shifts.map(|shifts| {
        [0, 1].map(|axis| shifts.iter().map(|shift| f64::from(shift[axis])).collect())
    });
    Track { x, y, confidence: Some(confidence), border: Some(border), swap: None, width, shake }
}

impl Whole {
    fn of(route: &Route, body: &Body) -> Option<Self> {
        let mut places: Vec<&Sighting> = route.iter().flatten().collect();
        if places.iter().any(|seen| !seen.border) {
            places.retain(|seen| !seen.border);
        }
        // A long rest counts once, as it may be spent half hidden.
        places.dedup_by(|a, b| distance(a.place, b.place) < 2.0);
        let masses = || places.iter().map(|seen| seen.mass);
        let near = |mass: f32| masses().filter(move |other| (other / mass - 1.0).abs() < 0.04);
        let deciles: Option<Vec<f32>> =
            (5..10).map(|tenth| quantile(masses(), tenth as f32 / 10.0)).collect();
        let commonest = deciles?.into_iter().max_by_key(|mass| near(*mass).count())?;
        let is_chance = near(commonest).count() < MIN_ALIKE;
        let mass = if is_chance { median(masses()) } else { median(near(commonest)) }?;
        // Hiding only takes away, so what lies above the commonest mass shows how much the body itself varies.
        let above = masses().map(|own| own - mass).filter(|excess| *excess >= 0.0);
        Some(Self { mass, scatter: quantile(above, 0.6)?, thickness: body.thickness() })
    }

    /// One of another mass is partly hidden, or joined to something, and its centroid is not the body's.
    fn drop_others(&self, route: &mut Route) {
        let is_odd = |seen: &Option<Sighting>| seen.is_some_and(|seen| !self.admits(&seen, SLACK));
        let odd = Vec::from_iter(route.iter().map(is_odd));
        for (frame, seen) in route.iter_mut().enumerate() {
            // Beside such a frame, what is hidden and what is joined may nearly cancel.
            let is_suspect = odd[frame.saturating_sub(1)..odd.len().min(frame + 2)].contains(&true);
            *seen =
                seen.filter(|seen| self.admits(seen, if is_suspect { 0.5 * SLACK } else { SLACK }));
        }
    }

    fn admits(&self, seen: &Sighting, slack: f32) -> bool {
        let slack = slack * (HARMLESS / (SLACK * self.thickness)).max(1.0);
        let tolerance = (6.0 * self.scatter).max(slack * self.mass);
        let least =
            (self.mass - tolerance).min(if seen.border { 0.5 * self.mass } else { f32::MAX });
        (least..=self.mass + tolerance).contains(&seen.mass)
    }
}

/// A mass also changes with the light, and with what lies behind the body.
fn restore_those_on_the_path(route: &mut Route, all: &Route, times: &[f64]) {
    let trail = Trail::new(route, times);
    let Some(usual) = median(trail.wobbles().into_iter().flatten()) else { return };
    for (frame, (kept, seen)) in route.iter_mut().zip(all).enumerate() {
        let is_on_path = |seen: &Sighting| {
            !seen.border
                && trail.through(frame, seen.place).is_some_and(|fit| {
                    fit.leverage < MAX_LEVERAGE && fit.miss < ON_PATH * usual * (1.0 - fit.leverage)
                })
        };
        *kept = kept.or_else(|| seen.filter(is_on_path));
    }
}

/// A body that stands still between two steps the same way was filmed twice at one time, and
/// compression has made the two frames differ.
fn drop_repeats(route: &mut Route) {
    let seen: Vec<(usize, Point)> = route
        .iter()
        .enumerate()
        .filter_map(|(frame, seen)| Some((frame, seen.as_ref()?.place)))
        .collect();
    let steps: Vec<Point> = seen
        .windows(2)
        .map(|pair| {
            [0, 1].map(|axis| (pair[1].1[axis] - pair[0].1[axis]) / (pair[1].0 - pair[0].0) as f32)
        })
        .collect();
    let length = |step: &Point| distance(*step, [0.0; 2]);
    for (index, step) in steps.iter().enumerate() {
        let is_longer = |other: &&Point| REPEAT * length(other) > length(step).max(0.2);
        let before = steps[..index].iter().rev().take(MAX_REPEATS).find(is_longer);
        let after = steps[index + 1..].iter().take(MAX_REPEATS).find(is_longer);
        if before.zip(after).is_some_and(|(a, b)| a[0] * b[0] + a[1] * b[1] > 0.0) {
            route[seen[index + 1].0] = None;
        }
    }
}
