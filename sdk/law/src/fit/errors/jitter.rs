//! The part of each error that is its own: Gaussian with a size that confidence and the fringe
//! predict, or else an outlier from Cauchy's distribution.

use std::f64::consts::{PI, TAU};

use super::confidence::sureness;
use super::surprise::Surprise;
use crate::fit::objective::Sample;

/// The scale of outliers, in standard deviations.
const OUTLIER_SCALE: f64 = 3.0;
const MAX_OUTLIER_SHARE: f64 = 0.5;
/// The prior deviation of the logarithm of the variance beside a spell of gaps.
const FRINGE_DOUBT: f64 = 3.0;
const NEWTON_STEPS: usize = 10;
const ROUNDS: usize = 2;

pub(super) struct Jitter {
    /// What may tell the size of each reading's jitter: its sureness, and its fringe.
    cues: Vec<[f64; 2]>,
    /// Of the logarithm of the variance, against each cue.
    slopes: [f64; 2],
    variances: Vec<f64>,
    outlier_share: f64,
    /// The inverse of each reading's variance, once outliers are discounted.
    pub weights: Vec<f64>,
    /// Huber's correction to a covariance that takes these weights as given.
    pub inflation: f64,
}

/// The densities of one standardised surprise.
#[derive(Clone, Copy)]
struct Densities {
    square: f64,
    usual: f64,
    outlying: f64,
}

/// Sums for one step in a coefficient of the logarithm of the variance.
struct Newton {
    score: f64,
    curvature: f64,
    /// Outliers flatten the likelihood, so this bounds the step.
    gaussian_curvature: f64,
}

impl Jitter {
    pub fn new(sample: &Sample<'_>) -> Self {
        let ones = vec![1.0; sample.readings()];
        let cues = sureness(sample).into_iter().zip(&sample.fringe);
        Self {
            cues: cues.map(|(sureness, fringe)| [sureness, FRINGE_DOUBT * fringe]).collect(),
            slopes: [0.0; 2],
            variances: ones.clone(),
            outlier_share: 0.0,
            weights: ones,
            inflation: 1.0,
        }
    }

    /// A few of Newton's steps towards the likeliest jitter, and then the weights.
    pub fn learn(&mut self, surprises: &[Surprise]) {
        let mut scale = 1.0;
        for _ in 0..ROUNDS {
            let (mut level, mut tilts) = (Newton::new(0.0), self.slopes.map(Newton::new));
            for (index, densities) in self.classify(surprises, scale) {
                let (weight, stiffness) = densities.weight(self.outlier_share);
                let excess = weight * densities.square - 1.0;
                let response = 0.5 * (weight + stiffness) * densities.square;
                let own = self.variances[index] / (self.variances[index] + surprises[index].doubt);
                level.add(1.0, excess, response);
                for (tilt, cue) in tilts.iter_mut().zip(self.cues[index]) {
                    tilt.add(own * cue, excess, response);
                }
            }
            scale *= libm::exp(level.step());
            if tilts.iter().any(|tilt| tilt.step() != 0.0) {
                self.slopes = [0, 1].map(|cue| self.slopes[cue] + tilts[cue].step());
                let variance =
                    |[a, b]: &[f64; 2]| libm::exp(self.slopes[0] * a + self.slopes[1] * b);
                self.variances = self.cues.iter().map(variance).collect();
            }
        }
        self.weigh(surprises, scale);
    }

    /// What to add to the deviance of a Gaussian model with these weights, less its logarithms of
    /// weights and of 2π, to have that of the mixture. As in expectation propagation, each
    /// reading's Gaussian density given the others is exchanged for its true one.
    pub fn deviance(&self, surprises: &[Surprise]) -> f64 {
        let exchange = |(index, densities): (usize, Densities)| {
            let (Surprise { value, doubt }, weight) = (surprises[index], self.weights[index]);
            let density =
                densities.usual + self.outlier_share * (densities.outlying - densities.usual);
            let growth = 1.0 + doubt * weight;
            libm::log((self.variances[index] + doubt) / (growth * density * density))
                - value * value * weight / growth
        };
        self.densities(surprises, 1.0).map(exchange).sum()
    }

    fn weigh(&mut self, surprises: &[Surprise], scale: f64) {
        let (mut weights, mut scatter, mut stiffness) = (0.0, 0.0, 0.0);
        self.weights.fill(0.0);
        for (index, densities) in self.classify(surprises, scale) {
            let (weight, slope) = densities.weight(self.outlier_share);
            let doubt = surprises[index].doubt;
            self.weights[index] = weight / (self.variances[index] + doubt * (1.0 - weight));
            weights += weight;
            scatter += weight * weight * densities.square;
            stiffness += slope;
        }
        self.inflation =
            ((scatter + 1.0) * (weights + 1.0) / (stiffness + 1.0).powi(2)).clamp(0.5, 3.0);
    }

    /// Finds the share of outliers, by Newton's method from above.
    fn classify(&mut self, surprises: &[Surprise], scale: f64) -> Vec<(usize, Densities)> {
        let densities: Vec<_> = self.densities(surprises, scale).collect();
        let mut share = MAX_OUTLIER_SHARE;
        for _ in 0..NEWTON_STEPS {
            // The slope of the log likelihood against the log of the share is concave in the
            // share. Half an outlier, seen beforehand, keeps its root above zero.
            let (mut score, mut slope) = (0.5, 0.0);
            for (_, Densities { usual, outlying, .. }) in &densities {
                let pull = 1.0 - usual / (usual + share * (outlying - usual));
                (score, slope) = (score + pull, slope + pull * (1.0 - pull));
            }
            if score > -0.1 {
                break;
            }
            share *= 1.0 - score / slope;
        }
        self.outlier_share = share;
        densities
    }

    fn densities(
        &self,
        surprises: &[Surprise],
        scale: f64,
    ) -> impl Iterator<Item = (usize, Densities)> {
        let defined =
            surprises.iter().enumerate().filter(|(_, surprise)| surprise.value.is_finite());
        defined.map(move |(index, Surprise { value, doubt })| {
            (index, Densities::of(value * value / (scale * (self.variances[index] + doubt))))
        })
    }
}

impl Newton {
    /// The coefficient has a standard Gaussian prior.
    fn new(coefficient: f64) -> Self {
        Self { score: -2.0 * coefficient, curvature: 2.0, gaussian_curvature: 2.0 }
    }

    fn add(&mut self, lever: f64, excess: f64, response: f64) {
        self.score += lever * excess;
        self.curvature += lever * lever * response;
        self.gaussian_curvature += lever * lever;
    }

    fn step(&self) -> f64 {
        (self.score / self.curvature.max(0.4 * self.gaussian_curvature)).clamp(-0.7, 0.7)
    }
}

impl Densities {
    fn of(square: f64) -> Self {
        let usual = libm::exp(-0.5 * square) / TAU.sqrt();
        Self { square, usual, outlying: OUTLIER_SCALE / (PI * (OUTLIER_SCALE.powi(2) + square)) }
    }

    /// The reading's weight, and the slope of its pull on the fit against its miss.
    fn weight(&self, outlier_share: f64) -> (f64, f64) {
        let outlying = outlier_share * self.outlying;
        let chance = outlying / (outlying + (1.0 - outlier_share) * self.usual);
        let discounted = 2.0 * PI / OUTLIER_SCALE * self.outlying;
        let weight = 1.0 - chance * (1.0 - discounted);
        let bend = (1.0 - chance) * (1.0 - discounted).powi(2) + discounted.powi(2);
        (weight, weight - self.square * chance * bend)
    }
}
