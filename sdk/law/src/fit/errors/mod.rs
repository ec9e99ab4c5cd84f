//! A model of a sensor's errors, learnt from the residuals, for generalised least squares.
//!
//! An error is the sum of a reading's own jitter, a drift in time, a bias of its trial, and
//! distortions that all trials share. Each observable has its own scale, and all have one shape.

mod confidence;
mod distortion;
mod drift;
mod evidence;
mod gram;
mod jitter;
mod posterior;
mod shape;
mod surprise;
mod survey;
mod timing;

use nalgebra::DMatrix;

use super::Loss;
use super::descent::Criterion;
use super::likelihood::Misses;
use super::loss::Scoring;
use super::objective::Sample;
use super::site::{Accuracy, Site};
use super::uncertainty::Belief;
use distortion::{DISTORTIONS, distortions};
use drift::Table;
use evidence::{Bench, Evidence};
use gram::Gram;
use jitter::Jitter;
use shape::{Rungs, Shape};
use surprise::Surprise;
use survey::Survey;
use timing::{guess_drift, intervals};

/// Drifts whose deviance is within this margin of the best one's lead on to their neighbours.
const MARGIN: f64 = 4.0;
/// A constant without a range may be this many standard errors from anywhere.
const VAGUE: f64 = 1e5;

pub(super) struct ErrorModel {
    accuracy: Accuracy,
    /// For each reading, how many usual intervals have passed since the one before it.
    intervals: Vec<f64>,
    /// The rung of the longest memory that the runs can show, if any is timed.
    longest_memory: Option<i32>,
    distortions: [Vec<f64>; DISTORTIONS],
    /// For each observable, how many readings the law defines, and the variance of their jitter.
    counts: Vec<f64>,
    variances: Vec<f64>,
    jitter: Jitter,
    shape: Shape,
    surprises: Vec<Surprise>,
}

impl ErrorModel {
    pub fn new(sample: &Sample<'_>, site: &Site) -> Self {
        let (intervals, longest) = intervals(sample);
        let misses = Misses::new(sample, &site.residuals).values;
        let scoring = Scoring::for_noise(sample, &misses, Loss::Robust);
        // Starting from the whole of each miss keeps a long spell of outliers out of the drift.
        let surprise = |value| Surprise { value, doubt: 0.0 };
        let mut model = Self {
            accuracy: site.accuracy,
            intervals,
            longest_memory: (longest > 0.0).then(|| Rungs::longest_memory(longest)),
            distortions: Default::default(),
            counts: Vec::new(),
            variances: Vec::new(),
            jitter: Jitter::new(sample),
            shape: Shape::PLAIN,
            surprises: scoring.standardise(sample, &misses).into_iter().map(surprise).collect(),
        };
        model.jitter.learn(&model.surprises);
        model.learn(sample, site);
        model
    }

    /// Finds the likeliest shape for these weights, and then the weights for that shape.
    pub fn learn(&mut self, sample: &Sample<'_>, site: &Site) {
        self.find_shape(sample, &Misses::new(sample, &site.residuals).values, 0.0);
        self.jitter.learn(&self.surprises);
    }

    /// -2 log likelihood of the readings, with the shape integrated out.
    pub fn deviance(&mut self, sample: &Sample<'_>, site: &Site) -> f64 {
        let misses = Misses::new(sample, &site.residuals);
        let survey = self.find_shape(sample, &misses.values, MARGIN);
        survey.deviance() + self.jitter.deviance(&self.surprises) + misses.forfeit
    }

    /// By restricted likelihood, as a fit hides much of a slow error in its constants.
    pub fn belief(&self, sample: &Sample<'_>, site: &Site) -> Belief {
        if site.point.is_empty() {
            return Belief::from_root(sample, site, DMatrix::zeros(0, 0), 1.0).0;
        }
        let misses = Misses::new(sample, &site.residuals).values;
        let mut evidence = self.evidence(sample, &misses, site.jacobian.as_slice());
        let total = self.total(&evidence);
        let vagueness = |(index, range): (usize, f64)| {
            1.0 / (range + total.at(1 + index, 1 + index) / (VAGUE * VAGUE)).max(1e-150)
        };
        evidence.vagueness =
            sample.objective.range_precisions().enumerate().map(vagueness).collect();
        let survey = self.survey(&evidence, MARGIN);
        let mut belief =
            posterior::average(&evidence, &survey, site, &total, self.jitter.inflation);
        belief.covariance += posterior::hidden(&evidence, &survey, site, &self.variances);
        // The cost is that of one shape, and so is steeper than the average over all.
        let count = site.point.len();
        let steepness = total.matrix().view((1, 1), (count, count)).dot(&belief.covariance);
        belief.temperature = belief.temperature.max(steepness / count as f64);
        belief
    }

    fn find_shape(&mut self, sample: &Sample<'_>, misses: &[f64], margin: f64) -> Survey {
        self.distortions = distortions(sample, &self.intervals, misses);
        self.counts = vec![0.0; sample.objective.observables.len()];
        for segment in &sample.segments {
            for index in segment.span.clone() {
                if misses[index].is_nan() {
                    self.jitter.weights[index] = 0.0;
                }
                self.counts[segment.observable] += f64::from(misses[index].is_finite());
            }
        }
        let evidence = self.evidence(sample, misses, &[]);
        let survey = self.survey(&evidence, margin);
        let (shape, mut bench) = (survey.typical(), Bench::default());
        evidence.judge(survey.filtered(shape), shape, &mut bench);
        self.surprises = evidence.surprises(survey.filtered(shape), shape, &bench);
        (self.shape, self.variances) = (shape, bench.variances);
        survey
    }

    fn survey(&self, evidence: &Evidence<'_>, margin: f64) -> Survey {
        let guess = || self.longest_memory.map(|longest| guess_drift(evidence, longest));
        let start = self.shape.drift.or_else(guess);
        Survey::new(evidence, start, self.longest_memory.unwrap_or(0), margin)
    }

    fn evidence<'a>(
        &'a self,
        sample: &'a Sample<'a>,
        misses: &'a [f64],
        slopes: &[f64],
    ) -> Evidence<'a> {
        let distortions = self.distortions.iter().map(Vec::as_slice);
        let columns: Vec<&[f64]> =
            distortions.chain([misses]).chain(slopes.chunks(misses.len())).collect();
        Evidence {
            sample,
            intervals: &self.intervals,
            weights: &self.jitter.weights,
            distortions: &self.distortions,
            misses,
            table: Table::new(&columns),
            counts: &self.counts,
            vagueness: Vec::new(),
        }
    }

    /// The products of the misses and the slopes, under the errors as they were last learnt.
    fn total(&self, evidence: &Evidence<'_>) -> Gram {
        let (mut bench, mut total) = (Bench::default(), Gram::default());
        evidence.judge(&evidence.filter(self.shape.drift), self.shape, &mut bench);
        total.reset(bench.total.size());
        for (gram, variance) in bench.distorted.grams.iter().zip(&self.variances) {
            total.add(gram, 1.0 / variance);
        }
        total
    }
}

impl Criterion for ErrorModel {
    fn accuracy(&self) -> Accuracy {
        self.accuracy
    }

    fn cost(&self, sample: &Sample<'_>, residuals: &[f64]) -> f64 {
        let mut readings = residuals.iter().zip(&self.jitter.weights);
        if readings.any(|(miss, weight)| *weight > 0.0 && !(miss * miss).is_finite()) {
            return f64::INFINITY;
        }
        self.total(&self.evidence(sample, residuals, &[])).at(0, 0)
    }

    fn root(&self, sample: &Sample<'_>, site: &Site) -> DMatrix<f64> {
        let root =
            self.total(&self.evidence(sample, &site.residuals, site.jacobian.as_slice())).root();
        // The misses go from first to last.
        let size = root.ncols();
        DMatrix::from_fn(size, size, |row, column| root[(row, (column + 1) % size)])
    }

    /// No variance is below the resolution, which is far above the model's own error.
    fn cost_floor(&self, _: &Sample<'_>) -> f64 {
        0.0
    }
}
