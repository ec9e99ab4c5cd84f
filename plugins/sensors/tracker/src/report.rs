//! From a route to a track: gaps in place of what cannot be believed, and a confidence in the rest.

use sealab_imaging::{distance, median, quantile};
use sealab_sdk::{Column, Track};

use crate::Point;
use crate::learn::Body;
use crate::route::Route;
use crate::sighting::Sighting;

/// A step under this share of those around it is a repeated frame.
const REPEAT: f32 = 0.2;
const MAX_REPEATS: usize = 3;
/// A mass may be off by this share, however steady it is.
const SLACK: f32 = 0.1;
/// The frames on each side through which a smooth path is drawn, and its degree.
const REACH: usize = 5;
const DEGREE: i32 = 5;
/// The expected error at which confidence is one half, in pixels.
const HALF_CONFIDENCE: f32 = 0.5;

/// The mass of the body in plain view, and how much that varies.
struct Whole {
    mass: f32,
    scatter: f32,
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
    if let Some((body, whole)) = body.zip(Whole::of(&route)) {
        drop_repeats(&mut route);
        let all = route.clone(); //DBG
        whole.drop_others(&mut route);
        if std::env::var("TKDUMP").is_ok() { eprintln!("B {} {} {} {}", body.half[0], body.half[1], whole.mass, whole.scatter); for (f, s) in all.iter().enumerate() { if let Some(s) = s { eprintln!("S {f} {} {} {} {} {} {} {} {}", s.place[0], s.place[1], s.mass, s.spread[0], s.spread[1], s.spread[2], s.border as u8, route[f].is_some() as u8); } } } //DBG
        let wobbles: Vec<Option<f32>> =
            (0..route.len()).map(|frame| wobble(&route, times, frame)).collect();
        let usual = median(wobbles.iter().flatten().copied()).unwrap_or(HALF_CONFIDENCE);
        for (frame, seen) in route.iter().enumerate() {
            let Some(seen) = seen else { continue };
            let shift = shifts.map_or([0.0; 2], |shifts| shifts[frame]);
            [x[frame], y[frame]] = [0, 1].map(|axis| f64::from(seen.place[axis] + shift[axis]));
            // What is missing from a body, or added to it, lies about a radius off its centre.
            let lopsided = (seen.mass / whole.mass - 1.0).abs() * body.half[0].min(body.half[1]);
            let error = (0.25 * usual * usual
                + wobbles[frame].unwrap_or(2.0 * usual).powi(2)
                + 0.1 * lopsided * lopsided)
                .sqrt();
            (confidence[frame], border[frame]) =
                (f64::from(HALF_CONFIDENCE / (HALF_CONFIDENCE + error)), seen.border);
        }
        width =
            median(route.iter().flatten().filter(|seen| !seen.border).map(Sighting::width)).map(f64::from);
    }
    let shake = shifts.map(|shifts| {
        [0, 1].map(|axis| shifts.iter().map(|shift| f64::from(shift[axis])).collect())
    });
    Track { x, y, confidence: Some(confidence), border: Some(border), swap: None, width, shake }
}

impl Whole {
    fn of(route: &Route) -> Option<Self> {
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
        let mass = median(near(deciles?.into_iter().max_by_key(|mass| near(*mass).count())?))?;
        // Hiding only takes away, so what lies above the commonest mass shows how much the body itself varies.
        let above = masses().map(|own| own - mass).filter(|excess| *excess >= 0.0);
        Some(Self { mass, scatter: quantile(above, 0.6)? })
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
        let tolerance = (6.0 * self.scatter).max(slack * self.mass);
        let least =
            (self.mass - tolerance).min(if seen.border { 0.5 * self.mass } else { f32::MAX });
        (least..=self.mass + tolerance).contains(&seen.mass)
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

/// How far a sighting is from the polynomial that fits it and those around it.
fn wobble(route: &Route, times: &[f64], frame: usize) -> Option<f32> {
    let first = frame.saturating_sub(REACH).min(route.len().saturating_sub(2 * REACH + 1));
    let is_whole = |other: &usize| route[*other].is_some_and(|seen| !seen.border);
    let near: Vec<usize> =
        (first..route.len().min(first + 2 * REACH + 1)).filter(is_whole).collect();
    let own = near.iter().position(|other| *other == frame).filter(|_| near.len() > 4)?;
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let without = |mut values: Vec<f64>, parts: &[Vec<f64>]| {
        for part in parts {
            let share = dot(&values, part) / dot(part, part);
            values.iter_mut().zip(part).for_each(|(value, by)| *value -= share * by);
        }
        values
    };
    let mut parts: Vec<Vec<f64>> = Vec::new();
    for power in 0..=DEGREE.min(near.len() as i32 - 3) {
        parts.push(without(
            near.iter().map(|&other| (times[other] - times[frame]).powi(power)).collect(),
            &parts,
        ));
    }
    let places = |axis: usize| {
        near.iter()
            .flat_map(|&other| route[other])
            .map(|seen| f64::from(seen.place[axis]))
            .collect()
    };
    let [x, y] = [0, 1].map(|axis| without(places(axis), &parts)[own]);
    Some(x.hypot(y) as f32).filter(|miss| miss.is_finite())
}
