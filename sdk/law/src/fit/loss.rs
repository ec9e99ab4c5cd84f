//! A cost that takes errors to be independent: a scale for each observable, a weight for each miss.

use nalgebra::DMatrix;

use super::Loss;
use super::descent::Criterion;
use super::objective::{Objective, Sample, Segment};
use super::site::{Accuracy, Site};

/// The Cauchy loss halves the weight of a miss of this many standard deviations. On Gaussian
/// noise that costs about 1% of the efficiency of least squares.
const HALF_WEIGHT: f64 = 4.0;
/// How far off, in standard deviations, the robust loss counts a run that diverged.
const DIVERGED: f64 = 1e6;
/// Before there is a fit, noise is taken to be this share of each observable's spread.
const ASSUMED_NOISE: f64 = 0.05;
const COARSEST_TOLERANCE: f64 = 1e-5;
const FINEST_TOLERANCE: f64 = 1e-9;
/// A model that errs by this share of the noise in a step does not disturb the fit.
const TOLERANCE_PER_NOISE: f64 = 3e-4;
/// A Gaussian's standard deviation over its median absolute value.
const SD_PER_MEDIAN: f64 = 1.4826;

pub(super) struct Scoring {
    pub loss: Loss,
    /// What each observable's residuals are divided by.
    pub scales: Vec<f64>,
    accuracy: Accuracy,
}

impl Scoring {
    pub fn for_search(objective: &Objective<'_>, loss: Loss) -> Self {
        let scales =
            objective.observables.iter().map(|observable| ASSUMED_NOISE * observable.spread);
        Self::new(
            loss,
            scales.collect(),
            Accuracy { tolerance: COARSEST_TOLERANCE, central: false },
        )
    }

    /// Scores by the noise that `residuals` show.
    pub fn for_noise(sample: &Sample<'_>, residuals: &[f64], loss: Loss) -> Self {
        let observables = &sample.objective.observables;
        let mut sizes = vec![Vec::new(); observables.len()];
        for segment in &sample.segments {
            let misses = residuals[segment.span.clone()].iter().filter(|miss| miss.is_finite());
            sizes[segment.observable].extend(misses.map(|miss| miss.abs()));
        }
        let (mut scales, mut tolerance) = (Vec::new(), COARSEST_TOLERANCE);
        for (mut sizes, observable) in sizes.into_iter().zip(observables) {
            let middle = sizes.len() / 2;
            let median = if sizes.is_empty() {
                observable.spread
            } else {
                *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
            };
            let noise =
                (SD_PER_MEDIAN * median).max(10.0 * FINEST_TOLERANCE * observable.magnitude);
            tolerance = tolerance.min(TOLERANCE_PER_NOISE * noise / observable.magnitude);
            scales.push(noise);
        }
        // An ordinary fit promises the very minimum, not one as good within the noise.
        let central = loss == Loss::Ordinary;
        // Powers of two, so that a small change in the noise asks for no new runs.
        let tolerance = if central { 0.0 } else { libm::scalbn(1.0, libm::ilogb(tolerance) + 1) };
        Self::new(loss, scales, Accuracy { tolerance: tolerance.max(FINEST_TOLERANCE), central })
    }

    fn new(loss: Loss, mut scales: Vec<f64>, accuracy: Accuracy) -> Self {
        if loss == Loss::Ordinary {
            scales.fill(1.0);
        }
        Self { loss, scales, accuracy }
    }

    pub fn resembles(&self, other: &Self) -> bool {
        self.scales.iter().zip(&other.scales).all(|(a, b)| a.max(*b) < 2.0 * a.min(*b))
    }

    /// Divides one value for each reading by that reading's scale.
    pub fn standardise(&self, sample: &Sample<'_>, values: &[f64]) -> Vec<f64> {
        let mut standard = values.to_vec();
        for segment in &sample.segments {
            let factor = 1.0 / self.scales[segment.observable];
            standard[segment.span.clone()].iter_mut().for_each(|value| *value *= factor);
        }
        standard
    }

    /// The weight of a standardised residual in the next step.
    fn weight(&self, miss: f64) -> f64 {
        match self.loss {
            _ if !miss.is_finite() => 0.0,
            Loss::Ordinary => 1.0,
            Loss::Robust => 1.0 / stretch(miss),
        }
    }

    /// How hard each standardised residual pulls on the fit.
    pub fn influences(&self, standard: &[f64]) -> Vec<f64> {
        standard
            .iter()
            .map(|&miss| if miss.is_finite() { miss * self.weight(miss) } else { 0.0 })
            .collect()
    }

    /// Whether the model has values at enough of the readings for the fit to stand.
    pub fn defines_enough(&self, residuals: &[f64]) -> bool {
        let undefined = residuals.iter().filter(|miss| !miss.is_finite()).count();
        undefined == 0 || (self.loss == Loss::Robust && undefined * 20 < residuals.len())
    }
}

impl Criterion for Scoring {
    fn accuracy(&self) -> Accuracy {
        self.accuracy
    }

    fn cost(&self, sample: &Sample<'_>, residuals: &[f64]) -> f64 {
        let standard = self.standardise(sample, residuals);
        let cost: f64 = match self.loss {
            Loss::Ordinary => standard.iter().map(|miss| miss * miss).sum(),
            // One logarithm serves a product of several terms, which cannot overflow.
            Loss::Robust => standard
                .chunks(16)
                .map(|misses| misses.iter().map(|miss| stretch(miss.abs().min(DIVERGED))).product())
                .map(|product| HALF_WEIGHT * HALF_WEIGHT * libm::log(product))
                .sum(),
        };
        if cost.is_nan() { f64::INFINITY } else { cost }
    }

    fn root(&self, sample: &Sample<'_>, site: &Site) -> DMatrix<f64> {
        let standard = self.standardise(sample, &site.residuals);
        let roots: Vec<f64> = standard.iter().map(|&miss| self.weight(miss).sqrt()).collect();
        let factors = self.standardise(sample, &roots);
        let (rows, columns) = (factors.len(), site.point.len() + 1);
        let mut weighted = Vec::with_capacity(rows * columns);
        for column in site.jacobian.as_slice().chunks(rows).chain([site.residuals.as_slice()]) {
            let weigh = |(value, &factor)| if factor > 0.0 { value * factor } else { 0.0 };
            weighted.extend(column.iter().zip(&factors).map(weigh));
        }
        DMatrix::from_vec(rows, columns, weighted).qr().unpack_r()
    }

    fn cost_floor(&self, sample: &Sample<'_>) -> f64 {
        let timed = sample.objective.has_time();
        let accuracy = if timed { self.accuracy.tolerance } else { f64::EPSILON };
        let floor = |segment: &Segment| {
            let error = accuracy * sample.objective.observables[segment.observable].magnitude
                / self.scales[segment.observable];
            error * error * segment.span.len() as f64
        };
        sample.segments.iter().map(floor).sum()
    }
}

fn stretch(miss: f64) -> f64 {
    1.0 + (miss / HALF_WEIGHT) * (miss / HALF_WEIGHT)
}
