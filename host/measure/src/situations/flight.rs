//! Motion under a constant force or none, with or without drag.

use super::Situation;
use crate::fitted::{Fitted, Form, each_axis};
use crate::path::Path;
use crate::regression::median;

/// The constants of these laws, with `@` for the axis.
pub(crate) const VELOCITY: &str = "@1";
pub(crate) const ACCELERATION: &str = "a@";
pub(crate) const START: &str = "@ = @0; @' = @1";
/// With fewer rows, drag would only fit the noise.
const MIN_ROWS_FOR_DRAG: usize = 8;
const MIN_ROWS_TO_SLOW: f64 = 4.0;
/// A motion is along its force if it drifts across it by less than this share of its extent.
const DRIFT: f64 = 0.08;

pub(crate) fn forms(path: &Path) -> Vec<Form> {
    let Some(parabola) = path.parabola() else { return Vec::new() };
    let [position, velocity, acceleration] = parabola.coefficients;
    let moving = |situation, law: &str, start: &str| {
        Form::new(situation, each_axis(law, path), each_axis(start, path))
            .vector("@0", position, path)
            .vector(VELOCITY, velocity, path)
    };
    let forced = |situation, law: &str, start: &str| {
        moving(situation, law, start).vector(ACCELERATION, acceleration, path)
    };
    let mut forms = vec![
        moving(Situation::ConstantVelocity, "@ = @0 + @1 * t", ""),
        forced(accelerated(path), "@ = @0 + @1 * t + a@ * t^2 / 2", ""),
    ];
    if path.len() >= MIN_ROWS_FOR_DRAG {
        let speed = median(path.rows().map(|(time, _)| (velocity + acceleration * time).norm()));
        let of_speed = if path.dimensions == 1 { "abs(u')" } else { "hypot(u', v')" };
        for (factor, usual) in [(of_speed, speed), ("1", 1.0)] {
            // This much drag would change the velocity by its own size along the path.
            let strong = 1.0 / (usual * path.duration());
            let law = format!("@'' = a@ - drag * {factor} * @'");
            let form = forced(Situation::FreeFlightWithDrag, &law, START);
            forms.push(form.positive("drag", 0.1 * strong, 100.0 * strong));
        }
    }
    forms
}

/// What a constant acceleration along this path is called.
pub(crate) fn accelerated(path: &Path) -> Situation {
    let sideways = path.parabola().and_then(|parabola| {
        let [_, velocity, acceleration] = parabola.coefficients;
        Some(velocity.perp(&acceleration.try_normalize(0.0)?).abs() * path.duration())
    });
    match path.is_straight() || sideways.is_some_and(|drift| drift < DRIFT * path.extent()) {
        true => Situation::UniformAcceleration,
        false => Situation::FreeFlight,
    }
}

/// Drag that is over within a few rows explains one bad reading, and not the motion.
pub(crate) fn is_resolved(law: &Fitted) -> bool {
    let (drag, path) = (law.constant("drag"), &law.path);
    let speed =
        if law.form.law.contains("drag * 1 ") { 1.0 } else { path.extent() / path.duration() };
    drag * speed * path.duration() < path.len() as f64 / MIN_ROWS_TO_SLOW
}
