//! From a route to a track: gaps in place of what cannot be believed, and a confidence in the rest.

use sealab_imaging::{distance, median, quantile};
use sealab_sdk::{Column, Track};

use crate::Point;
use crate::learn::Body;
use crate::route::Route;
use crate::sighting::Sighting;

/// A step under this share of those around it is a repeated frame.
const REPEAT: f32 = 0.2;
/// The frames on each side through which a smooth path is drawn.
const REACH: usize = 3;
/// The expected error at which confidence is one half, in pixels.
const HALF_CONFIDENCE: f32 = 0.5;

/// The mass of the body in plain view, and how far that varies.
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
        route.iter_mut().for_each(|seen| *seen = seen.filter(|seen| whole.admits(seen)));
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
            median(route.iter().flatten().filter(|seen| !seen.border).map(width_of)).map(f64::from);
    }
    let shake = shifts.map(|shifts| {
        [0, 1].map(|axis| shifts.iter().map(|shift| f64::from(shift[axis])).collect())
    });
    Track { x, y, confidence: Some(confidence), border: Some(border), width, shake }
}

impl Whole {
    fn of(route: &Route) -> Option<Self> {
        let mut places: Vec<&Sighting> = route.iter().flatten().collect();
        if places.iter().any(|seen| !seen.border) {
            places.retain(|seen| !seen.border);
        }
        // A long rest counts once, as it may be spent half hidden.
        places.dedup_by(|a, b| distance(a.place, b.place) < 2.0);
        let mass = quantile(places.iter().map(|seen| seen.mass), 0.65)?;
        Some(Self {
            mass,
            scatter: quantile(places.iter().map(|seen| (seen.mass - mass).abs()), 0.4)?,
        })
    }

    /// One of another mass is partly hidden, or joined to something, and its centroid is not the body's.
    fn admits(&self, seen: &Sighting) -> bool {
        let tolerance = (6.0 * self.scatter).max(0.1 * self.mass);
        let least =
            (self.mass - tolerance).min(if seen.border { 0.5 * self.mass } else { f32::MAX });
        (least..=self.mass + tolerance).contains(&seen.mass)
    }
}

/// A body that stands still between two steps the same way was filmed twice at one time.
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
        let before = steps[..index].iter().rev().take(REACH).find(is_longer);
        let after = steps[index + 1..].iter().take(REACH).find(is_longer);
        let is_between = match (before, after) {
            (Some(a), Some(b)) => a[0] * b[0] + a[1] * b[1] > 0.0,
            // At either end of the path only the very same picture is sure to be a repeat.
            (a, b) => {
                a.or(b).is_some() && length(step) == 0.0 && (index == 0 || index + 1 == steps.len())
            }
        };
        let is_copy = length(step) == 0.0
            && [index.wrapping_sub(1), index + 1]
                .iter()
                .all(|near| steps.get(*near).is_some_and(|step| length(step) > 0.0));
        if is_between || is_copy {
            route[seen[index + 1].0] = None;
        }
    }
}

/// How far a sighting is from the parabola that fits it and those around it.
fn wobble(route: &Route, times: &[f64], frame: usize) -> Option<f32> {
    let own = route[frame]?.place;
    let first = frame.saturating_sub(REACH).min(route.len().saturating_sub(2 * REACH + 1));
    let near = (first..route.len().min(first + 2 * REACH + 1)).filter_map(|other| {
        Some((times[other] - times[frame], route[other].filter(|seen| !seen.border)?.place))
    });
    let (mut powers, mut moments) = ([0.0; 5], [[0.0; 3]; 2]);
    for (lag, place) in near {
        (0..5).for_each(|power| powers[power] += lag.powi(power as i32));
        for (axis, moments) in moments.iter_mut().enumerate() {
            (0..3).for_each(|power| {
                moments[power] += lag.powi(power as i32) * f64::from(place[axis] - own[axis])
            });
        }
    }
    let [count, a, b, c, d] = powers;
    let cofactors = [b * d - c * c, b * c - a * d, a * c - b * b];
    let at_own_time = |moments: [f64; 3]| {
        (0..3).map(|power| cofactors[power] * moments[power]).sum::<f64>()
            / (count * cofactors[0] + a * cofactors[1] + b * cofactors[2])
    };
    let [x, y] = moments.map(at_own_time);
    Some(x.hypot(y) as f32).filter(|miss| count > 4.0 && miss.is_finite())
}

/// The diameter of a disc that is as narrow as the sighting. Blur only lengthens it.
fn width_of(&Sighting { spread: [xx, xy, yy], .. }: &Sighting) -> f32 {
    4.0 * (0.5 * (xx + yy) - (0.5 * (xx - yy)).hypot(xy)).max(0.0).sqrt()
}
