//! Fits of models that are not smooth at the scale of their own uncertainty.
//!
//! An event happens on a tick, so a run with a contact or a bounce is a staircase in the
//! constants. A descent then stops on one stair, and the slope there says little of the rest.
//! Where that shows, the constants and their covariance come from importance sampling instead.

use nalgebra::{DMatrix, DVector};

use super::descent::Criterion;
use super::loss::Scoring;
use super::objective::{Point, Sample};
use super::search::even_fractions;
use super::site::Site;
use super::uncertainty::Belief;
use crate::{Loss, Result};

/// Sampling needs too many runs in more dimensions.
const MAX_CONSTANTS: usize = 8;
/// How many standard errors to either side the model is probed.
const REACH: f64 = 5.0;
/// A model is rough if its slope across that reach differs by this share from the slope at the fit.
const MAX_MISMATCH: f64 = 0.3;
const MIN_ROUNDS: usize = 3;
/// A slope taken across the edge of a stair starts the belief far too narrow, so it goes on
/// while some variance grows by `STILL_WIDENING` in a round.
const MAX_ROUNDS: usize = 8;
const STILL_WIDENING: f64 = 2.0;
const DRAWS: usize = 128;

/// Leaves the belief as it is if the model is smooth.
pub(super) fn reconsider(
    belief: &mut Belief,
    sample: &Sample<'_>,
    criterion: &dyn Criterion,
    site: &Site,
) -> Result<()> {
    let applies = sample.objective.has_time() && (1..=MAX_CONSTANTS).contains(&site.point.len());
    if applies && is_rough(belief, sample, site)? {
        let mut fractions = even_fractions(site.point.len());
        for round in 1..=MAX_ROUNDS {
            let before = belief.covariance.diagonal();
            resample(belief, sample, criterion, fractions.by_ref().take(DRAWS))?;
            let growth = belief.covariance.diagonal().component_div(&before).max();
            if round >= MIN_ROUNDS && growth < STILL_WIDENING {
                break;
            }
        }
    }
    Ok(())
}

fn is_rough(belief: &Belief, sample: &Sample<'_>, site: &Site) -> Result<bool> {
    let Some(axes) = belief.axes() else { return Ok(false) };
    let steps = axes.column_iter().map(|axis| REACH * axis);
    let steps: Vec<DVector<f64>> = steps
        .filter(|step| {
            [1.0, -1.0].iter().all(|&sign| is_allowed(&(&belief.mean + sign * step), sample))
        })
        .collect();
    let ends: Vec<Point> = steps
        .iter()
        .flat_map(|step| [1.0, -1.0].map(|sign| (&belief.mean + sign * step).data.into()))
        .collect();
    let residuals = sample.residuals(&ends, site.accuracy.tolerance)?;
    let scoring = Scoring::for_noise(sample, &site.residuals, Loss::Robust);
    let standard = |values: &[f64]| DVector::from(scoring.standardise(sample, values));
    Ok(steps.iter().zip(residuals.chunks(2)).any(|(step, pair)| {
        // The difference of the two ends is blind to smooth curvature.
        let expected = standard((&site.jacobian * (2.0 * step)).as_slice());
        (standard(&pair[0]) - standard(&pair[1]) - &expected).norm()
            > MAX_MISMATCH * expected.norm()
    }))
}

/// Draws from a logistic distribution wider than the belief, and weighs each draw by its cost.
fn resample(
    belief: &mut Belief,
    sample: &Sample<'_>,
    criterion: &dyn Criterion,
    fractions: impl Iterator<Item = Vec<f64>>,
) -> Result<()> {
    let Some(axes) = belief.axes() else { return Ok(()) };
    let draw = |fractions: Vec<f64>| {
        let offsets = DVector::from_iterator(
            fractions.len(),
            fractions.iter().map(|u| libm::log(u / (1.0 - u))),
        );
        (
            &belief.mean + 1.5 * &axes * offsets,
            fractions.iter().map(|u| libm::log(u * (1.0 - u))).sum::<f64>(),
        )
    };
    let draws: Vec<(DVector<f64>, f64)> =
        fractions.map(draw).filter(|(point, _)| is_allowed(point, sample)).collect();
    let points: Vec<Point> = draws.iter().map(|(point, _)| point.as_slice().into()).collect();
    let costs = sample
        .residuals(&points, criterion.accuracy().tolerance)?
        .into_iter()
        .map(|misses| criterion.cost(sample, &misses));
    let logs: Vec<f64> = costs
        .zip(&draws)
        .map(|(cost, (_, log_density))| -0.5 * cost / belief.temperature - log_density)
        .collect();
    let highest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights =
        DVector::from_iterator(logs.len(), logs.iter().map(|log| libm::exp(log - highest)));
    if !highest.is_finite() {
        return Ok(());
    }

    let weights = &weights / weights.sum();
    let weighted = || draws.iter().map(|(point, _)| point).zip(weights.iter().copied());
    let mean: DVector<f64> = weighted().map(|(point, weight)| weight * point).sum();
    let scatter: DMatrix<f64> = weighted()
        .map(|(point, weight)| weight * (point - &mean) * (point - &mean).transpose())
        .sum();
    // Few effective draws say little of the spread, so the earlier belief counts as one more.
    let effective = 1.0 / weights.norm_squared();
    belief.covariance = (effective * scatter + &belief.covariance) / effective;
    belief.mean = mean;
    Ok(())
}

fn is_allowed(point: &DVector<f64>, sample: &Sample<'_>) -> bool {
    sample
        .objective
        .free
        .iter()
        .zip(point)
        .all(|((_, unknown), &value)| value.is_finite() && unknown.confine(value) == value)
}

impl Belief {
    /// Columns that each move the constants by one standard error, independently.
    fn axes(&self) -> Option<DMatrix<f64>> {
        self.covariance.clone().cholesky().map(|factor| factor.unpack())
    }
}
