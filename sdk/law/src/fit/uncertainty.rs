//! The covariance of fitted constants, and what it means for predictions.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::descent::{RANK_TOLERANCE, Site};
use super::loss::Scoring;
use super::objective::Sample;
use super::roughness::{Belief, reconsider};
use super::{Fit, Loss, Unknown};
use crate::{Batch, Estimate, Model, Result, Trial};

const MAX_AUTOCORRELATION: f64 = 0.98;
/// Finite differences blur a singular Jacobian by about this much.
const DETERMINED: f64 = 1e3 * RANK_TOLERANCE;
/// The error of a whole run over the error allowed in one step.
const ERROR_GROWTH: f64 = 10.0;

impl Fit {
    /// Predicts each trial's observables, carrying the covariance through to first order.
    /// `unknowns` are those of the fit, whose ranges the model is kept within.
    pub fn predict(
        &self,
        model: &dyn Model,
        unknowns: &BTreeMap<String, Unknown>,
        trials: Vec<Trial>,
    ) -> Result<Vec<BTreeMap<String, Estimate>>> {
        let (mut constants, mut steps) = (vec![self.constants.clone()], Vec::new());
        for (index, (name, &value)) in self.constants.iter().enumerate() {
            if self.covariance[index][index] > 0.0 {
                let step =
                    unknowns.get(name).copied().unwrap_or_default().nudge(value, self.tolerance);
                let mut nudged = self.constants.clone();
                nudged.insert(name.clone(), value + step);
                constants.push(nudged);
                steps.push((index, step));
            }
        }
        let batch = Batch { constants, trials, tolerance: Some(self.tolerance) };
        let runs = model.simulate(&batch)?;
        let names: Vec<&String> =
            runs.iter().flatten().take(1).flat_map(|run| run.keys()).collect();
        batch.check_answer(&runs, &names)?;

        let estimate = |trial: usize, name: &String| {
            let value = runs[0][trial][name].clone();
            let accuracy = ERROR_GROWTH
                * self.tolerance
                * value.present().fold(0.0, |size, value| value.abs().max(size));
            let stderr = |row: usize| {
                let slope = |(&(index, step), moved): (&(usize, f64), &Vec<crate::Series>)| {
                    (index, (moved[trial][name][row] - value[row]) / step)
                };
                let slopes: Vec<(usize, f64)> = steps.iter().zip(&runs[1..]).map(slope).collect();
                let terms = slopes.iter().flat_map(|&(i, a)| {
                    slopes.iter().map(move |&(j, b)| a * b * self.covariance[i][j])
                });
                (terms.sum::<f64>().abs() + accuracy * accuracy).sqrt()
            };
            (
                name.clone(),
                Estimate { stderr: (0..value.len()).map(stderr).collect(), value: value.clone() },
            )
        };
        Ok((0..batch.trials.len())
            .map(|trial| names.iter().map(|name| estimate(trial, name)).collect())
            .collect())
    }
}

pub(super) fn summarise(sample: &Sample<'_>, scoring: &Scoring, site: &Site) -> Result<Fit> {
    let objective = sample.objective;
    let degrees_of_freedom = sample.readings() - objective.free.len();
    let deviation = effective_variance(sample, scoring, site, degrees_of_freedom).sqrt();

    // A range is knowledge too: it bounds the variance of a constant that the data leave open.
    let (readings, count) = site.jacobian.shape();
    let triangle =
        if count == 0 { DMatrix::zeros(0, 0) } else { site.jacobian.clone().qr().unpack_r() };
    let (_, determined) = invert_normal(triangle.clone());
    let mut design = triangle.resize_vertically(2 * count, 0.0);
    for (index, (_, unknown)) in objective.free.iter().enumerate() {
        design[(count + index, index)] =
            unknown.range.map_or(0.0, |[low, high]| deviation * 12f64.sqrt() / (high - low));
    }
    let (inverse, _) = invert_normal(design);

    let temperature = deviation * deviation;
    let mut belief =
        Belief { mean: site.point.clone().into(), covariance: inverse * temperature, temperature };
    if scoring.loss == Loss::Robust {
        reconsider(&mut belief, sample, scoring, site)?;
    }

    let constants = objective.constants(belief.mean.as_slice());
    let places: Vec<Option<usize>> = constants
        .keys()
        .map(|name| objective.free.iter().position(|(free, _)| free == name))
        .collect();
    let entry =
        |a: Option<usize>, b: Option<usize>| a.zip(b).map_or(0.0, |at| belief.covariance[at]);
    let stderr = |&place: &Option<usize>| {
        place.is_none_or(|index| determined[index]).then(|| entry(place, place).sqrt())
    };
    Ok(Fit {
        stderr: constants.keys().cloned().zip(places.iter().map(stderr)).collect(),
        covariance: places.iter().map(|&a| places.iter().map(|&b| entry(a, b)).collect()).collect(),
        constants,
        rss: site.residuals.iter().filter(|miss| miss.is_finite()).map(|miss| miss * miss).sum(),
        deviance: deviance(sample, scoring, site),
        readings,
        degrees_of_freedom,
        tolerance: scoring.tolerance,
    })
}

fn deviance(sample: &Sample<'_>, scoring: &Scoring, site: &Site) -> f64 {
    let standard = scoring.standardise(sample, &site.residuals);
    let correlation =
        sample.autocorrelation(&scoring.influences(&standard)).clamp(0.0, MAX_AUTOCORRELATION);
    let of_segment = |segment: &super::objective::Segment| {
        let observable = &sample.objective.observables[segment.observable];
        let misses = &site.residuals[segment.span.clone()];
        let fresh = misses.windows(2).map(|pair| pair[1] - correlation * pair[0]);
        let squares = fresh.map(|miss| miss.abs().min(1e3 * observable.spread).powi(2));
        let variance = squares.sum::<f64>() / misses.len() as f64;
        misses.len() as f64 * (variance + (1e-7 * observable.magnitude).powi(2)).ln()
    };
    sample.segments.iter().map(of_segment).sum()
}

/// The variance of independent Gaussian errors that would unsettle the fit as much as these
/// do: Huber's formula for an M-estimate, widened for a first-order autoregression.
fn effective_variance(
    sample: &Sample<'_>,
    scoring: &Scoring,
    site: &Site,
    degrees_of_freedom: usize,
) -> f64 {
    let standard = scoring.standardise(sample, &site.residuals);
    let influences = scoring.influences(&standard);
    let scatter =
        influences.iter().map(|pull| pull * pull).sum::<f64>() / degrees_of_freedom as f64;
    if scoring.loss == Loss::Ordinary {
        return scatter;
    }
    let slopes = standard
        .iter()
        .map(|&miss| scoring.weight(miss))
        .map(|weight| weight * (2.0 * weight - 1.0));
    let stiffness = (slopes.sum::<f64>() / standard.len() as f64).max(0.1);
    let correlation = sample.autocorrelation(&influences).clamp(0.0, MAX_AUTOCORRELATION);
    scatter / (stiffness * stiffness) * (1.0 + correlation) / (1.0 - correlation)
}

/// The pseudo-inverse of `design' * design`, and which of its columns are determined.
fn invert_normal(mut design: DMatrix<f64>) -> (DMatrix<f64>, Vec<bool>) {
    let count = design.ncols();
    let (mut inverse, mut determined) = (DMatrix::zeros(count, count), vec![true; count]);
    if count == 0 {
        return (inverse, determined);
    }
    let norms: Vec<f64> = design.column_iter().map(|column| column.norm().max(1e-150)).collect();
    design.column_iter_mut().zip(&norms).for_each(|(mut column, norm)| column /= *norm);
    let svd = design.svd(false, true);
    for (direction, &value) in svd.v_t.expect("requested").row_iter().zip(&svd.singular_values) {
        if value > DETERMINED {
            inverse += DMatrix::from_fn(count, count, |i, j| {
                direction[i] / norms[i] * direction[j] / norms[j] / (value * value)
            });
        } else {
            determined
                .iter_mut()
                .zip(&direction)
                .for_each(|(known, share)| *known &= share.abs() < 0.01);
        }
    }
    (inverse, determined)
}
