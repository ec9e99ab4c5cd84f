//! Motion round a circle, at a steady rate or one that changes evenly.

use std::f64::consts::{PI, TAU};

use super::Situation;
use crate::fitted::Form;
use crate::path::{Path, Point};
use crate::regression::{kinematic, median, regress};

/// Over a smaller angle than these, a parabola or a pendulum passes for the circle.
const MIN_SWEEP: f64 = 1.0;
const MIN_SWEEP_TO_SLOW: f64 = 1.5 * PI;

/// `rate` is the angular velocity in the middle of the path, and so its mean.
pub(crate) fn forms(path: &Path) -> Vec<Form> {
    let Some((centre, radius)) = circle(path) else { return Vec::new() };
    let middle = 0.5 * path.duration();
    let angles = angles(path, centre);
    let rows = path.rows().zip(angles).map(|((t, _), a)| (kinematic(t - middle), Point::x() * a));
    let Some(solution) = regress(rows) else { return Vec::new() };
    let [phase, rate, gain] = solution.coefficients.map(|coefficient| coefficient.x);
    let form = |more: &str| {
        let law = format!(
            "since = t - {middle:?}\nangle = phase + rate * since{more}\n\
             u = cu + radius * cos(angle)\nv = cv + radius * sin(angle)"
        );
        let form = Form::new(Situation::Circular, law, "").vector("c@", centre, path);
        form.guess("radius", radius).guess("phase", phase).guess("rate", rate)
    };
    let sweep = rate.abs() * path.duration();
    let steady = (sweep > MIN_SWEEP).then(|| form(""));
    let slowing =
        (sweep > MIN_SWEEP_TO_SLOW).then(|| form(" + gain * since^2 / 2").guess("gain", gain));
    steady.into_iter().chain(slowing).collect()
}

fn circle(path: &Path) -> Option<(Point, f64)> {
    if path.is_straight() {
        return None;
    }
    let rows = path.points.iter().map(|p| ([p.x, p.y, 1.0], Point::x() * p.norm_squared()));
    let [u, v, _] = regress(rows)?.coefficients;
    let centre = 0.5 * Point::new(u.x, v.x);
    Some((centre, median(path.points.iter().map(|point| (point - centre).norm()))))
}

/// The angle of each row, with whole turns counted even across a gap.
fn angles(path: &Path, centre: Point) -> Vec<f64> {
    let wrapped = |angle: f64| angle - TAU * (angle / TAU).round();
    let mut angles =
        Vec::from_iter(path.points.iter().map(|p| (p.y - centre.y).atan2(p.x - centre.x)));
    let step = |row: usize| path.times[row] - path.times[row - 1];
    let rate =
        median((1..path.len()).map(|row| wrapped(angles[row] - angles[row - 1]) / step(row)));
    for row in 1..path.len() {
        // Several rows vote, so that one wild reading adds no turn.
        let votes = (row.saturating_sub(5)..row)
            .map(|before| angles[before] + rate * (path.times[row] - path.times[before]));
        let expected = median(votes);
        angles[row] = expected + wrapped(angles[row] - expected);
    }
    angles
}
