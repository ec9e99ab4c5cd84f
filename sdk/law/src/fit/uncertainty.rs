//! The covariance of fitted constants.

use nalgebra::{DMatrix, DVector};

use super::descent::{Criterion, RANK_TOLERANCE};
use super::loss::Scoring;
use super::objective::Sample;
use super::site::Site;
use crate::Fit;

/// Finite differences blur a singular Jacobian by about this much.
const DETERMINED: f64 = 1e3 * RANK_TOLERANCE;

/// What is believed of the free constants: Student's distribution, with `covariance` its scale.
pub(super) struct Belief {
    pub mean: DVector<f64>,
    pub covariance: DMatrix<f64>,
    pub degrees_of_freedom: f64,
    /// The rise in cost that one standard error stands for.
    pub temperature: f64,
    /// Whether the data tell each constant from the others.
    determined: Vec<bool>,
}

impl Belief {
    /// The textbook's, for independent errors of one size.
    pub fn of_least_squares(sample: &Sample<'_>, scoring: &Scoring, site: &Site) -> Self {
        let (root, count) = (scoring.root(sample, site), site.point.len());
        let spare = (sample.readings() - count) as f64;
        let variance = root.column(count).norm_squared() / spare;
        Self::from_root(sample, site, root.columns(0, count).into(), variance).0
    }

    /// For a Jacobian whose columns have the products of those of `root`, and errors of this
    /// `variance`. Also gives independent axes of one standard error each.
    pub fn from_root(
        sample: &Sample<'_>,
        site: &Site,
        root: DMatrix<f64>,
        variance: f64,
    ) -> (Self, DMatrix<f64>) {
        let (rows, count) = root.shape();
        let (_, determined) = inverse_root(root.clone());
        // A range is knowledge too: it bounds the variance of a constant that the data leave open.
        let mut design = root.resize_vertically(rows + count, 0.0);
        for (index, precision) in sample.objective.range_precisions().enumerate() {
            design[(rows + index, index)] = (variance * precision).sqrt();
        }
        let axes = inverse_root(design).0 * variance.sqrt();
        let belief = Self {
            mean: site.point.clone().into(),
            covariance: axes.transpose().tr_mul(&axes.transpose()),
            degrees_of_freedom: (sample.readings() - count) as f64,
            temperature: variance,
            determined,
        };
        (belief, axes)
    }

    pub fn into_fit(self, sample: &Sample<'_>, site: &Site, deviance: f64) -> Fit {
        let objective = sample.objective;
        let constants = objective.constants(self.mean.as_slice());
        let places: Vec<Option<usize>> = constants
            .keys()
            .map(|name| objective.free.iter().position(|(free, _)| free == name))
            .collect();
        // A law that has all but diverged overflows the sums.
        let sound = self.covariance.iter().all(|entry| entry.is_finite());
        let entry = |a: Option<usize>, b: Option<usize>| {
            a.zip(b).filter(|_| sound).map_or(0.0, |at| self.covariance[at])
        };
        let stderr = |&place: &Option<usize>| {
            place
                .is_none_or(|index| sound && self.determined[index])
                .then(|| entry(place, place).sqrt())
        };
        let row = |&a: &Option<usize>| places.iter().map(|&b| entry(a, b)).collect();
        let squares = site.residuals.iter().map(|miss| miss * miss);
        Fit {
            stderr: constants.keys().cloned().zip(places.iter().map(stderr)).collect(),
            covariance: places.iter().map(row).collect(),
            constants,
            rss: squares.filter(|square| !square.is_nan()).sum::<f64>().min(f64::MAX),
            deviance,
            readings: sample.readings(),
            degrees_of_freedom: self.degrees_of_freedom.round().max(1.0) as usize,
            tolerance: site.accuracy.tolerance,
        }
    }
}

/// A root of the pseudo-inverse of `design' * design`, and which of its columns are determined.
fn inverse_root(mut design: DMatrix<f64>) -> (DMatrix<f64>, Vec<bool>) {
    let count = design.ncols();
    let mut root = DMatrix::zeros(count, count);
    if count == 0 || !design.norm_squared().is_finite() {
        return (root, vec![false; count]);
    }
    let mut determined = vec![true; count];
    let norms: Vec<f64> = design.column_iter().map(|column| column.norm().max(1e-150)).collect();
    design.column_iter_mut().zip(&norms).for_each(|(mut column, norm)| column /= *norm);
    let svd = design.svd(false, true);
    let directions = svd.v_t.expect("requested");
    for (axis, (direction, &value)) in directions.row_iter().zip(&svd.singular_values).enumerate() {
        for (index, share) in direction.iter().enumerate() {
            if value > DETERMINED {
                root[(index, axis)] = share / norms[index] / value;
            } else {
                determined[index] &= share.abs() < 0.01;
            }
        }
    }
    (root, determined)
}
