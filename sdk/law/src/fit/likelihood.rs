//! Which misses count towards a deviance, and what the others cost.

use std::f64::consts::TAU;

use super::objective::Sample;

/// A run that misses by this many spreads has diverged.
const DIVERGED: f64 = 1e6;
/// The deviance of a reading where the law is undefined, with the spread as its unit. That is more
/// than any miss costs.
const UNDEFINED: f64 = 100.0;

/// Residuals less what the model's own error could account for, so that all exact laws tie.
pub(super) struct Misses {
    /// A gap where the law is undefined or has diverged.
    pub values: Vec<f64>,
    /// The deviance of those gaps.
    pub forfeit: f64,
}

impl Misses {
    pub fn new(sample: &Sample<'_>, residuals: &[f64]) -> Self {
        let (mut values, mut forfeit) = (residuals.to_vec(), 0.0);
        for segment in &sample.segments {
            let observable = &sample.objective.observables[segment.observable];
            let resolution = observable.resolution;
            for miss in &mut values[segment.span.clone()] {
                *miss = if miss.abs() <= resolution {
                    0.0
                } else if miss.abs() < DIVERGED * observable.spread {
                    *miss - resolution * resolution / *miss
                } else {
                    forfeit += UNDEFINED + 2.0 * libm::log(observable.spread);
                    f64::NAN
                };
            }
        }
        Self { values, forfeit }
    }

    pub fn are_none(&self) -> bool {
        self.values.iter().all(|miss| *miss == 0.0)
    }

    /// The deviance, if errors are independent, Gaussian and all of one size.
    pub fn ordinary_deviance(&self, sample: &Sample<'_>) -> f64 {
        let (mut count, mut squares) = (0.0, 0.0);
        for segment in &sample.segments {
            let resolution = sample.objective.observables[segment.observable].resolution;
            for miss in self.values[segment.span.clone()].iter().filter(|miss| miss.is_finite()) {
                count += 1.0;
                squares += miss * miss + resolution * resolution;
            }
        }
        self.forfeit
            + if count > 0.0 { count * (1.0 + libm::log(TAU * squares / count)) } else { 0.0 }
    }
}
