//! How well a law's runs agree with the readings.

use super::{Track, Tracks};
use crate::summary::{mean, median, quantile};

/// A run follows its readings if most are within this many standard deviations of the noise,
/// or this share of their spread.
const FOLLOWING: [f64; 2] = [2.6, 3e-3];
/// The share of the readings that "most" stands for.
const MOST: f64 = 0.85;
/// Exact readings of one coordinate are worth this many independent ones.
const EXACT_EVIDENCE: f64 = 20.0;
/// Shares of the spread. Misses below the first may come from rounding or from a rough integrator,
/// and count for little. Those below the second are our own integrator's.
const ACCURACY: [f64; 2] = [1e-4, 1e-7];
const LITTLE: f64 = 0.2;

/// A law's run of one experiment: each coordinate with its derivatives.
pub type Run = Vec<[Vec<f64>; 3]>;

/// The logarithm of a sum of squared misses, which levels off as they near the limits of accuracy.
/// `whole` is the sum if each miss were as large as the spread.
pub fn log_squares(squares: f64, whole: f64) -> f64 {
    let [rough, fine] = ACCURACY.map(|share| (squares + whole * share * share).ln());
    (1.0 - LITTLE) * rough + LITTLE * fine
}

impl Tracks {
    /// Whether a run stays as near the readings as their noise allows.
    pub fn follows(&self, track: &Track, run: &Run) -> bool {
        (0..run.len()).all(|index| {
            let own = track.pieces.iter().map(|(_, curves)| curves[index].noise);
            let allowed = (FOLLOWING[0]
                * own.fold(self.noise[index], f64::max).min(3.0 * self.noise[index]))
            .max(FOLLOWING[1] * self.spread[index]);
            // A sensor may be off by about its noise throughout an experiment.
            let offset = median(self.misses(track, run, index)).max(-allowed).min(allowed);
            let miss =
                quantile(self.misses(track, run, index).map(|miss| (miss - offset).abs()), MOST);
            miss.is_nan() || miss < allowed
        })
    }

    /// What is left of exact readings is a smooth error of the law or of an integrator. A model of
    /// noise would count each row of it as news, and pay for any term that trims it.
    pub fn deviance_if_exact(&self, runs: &[Run]) -> Option<f64> {
        let log_square = |index: usize| {
            let misses = self
                .tracks
                .iter()
                .zip(runs)
                .flat_map(|(track, run)| self.misses(track, run, index));
            let misses: Vec<f64> = misses.map(|miss| miss.abs() / self.spread[index]).collect();
            // The last rows before a crash may be wild, and say nothing of the law.
            let most = 10.0 * quantile(misses.iter().copied(), 0.98);
            log_squares(mean(misses.iter().map(|miss| miss.min(most).powi(2))), 1.0)
        };
        self.are_exact.then(|| EXACT_EVIDENCE * (0..self.spread.len()).map(log_square).sum::<f64>())
    }

    /// Each miss of one coordinate. Where the run is undefined it is very large.
    fn misses<'a>(
        &'a self,
        track: &'a Track,
        run: &'a Run,
        index: usize,
    ) -> impl Iterator<Item = f64> + 'a {
        let read = track.readings[index]
            .iter()
            .zip(&run[index][0])
            .filter(|(reading, _)| reading.is_finite());
        read.map(move |(reading, value)| {
            let most = 10.0 * self.spread[index];
            (reading - value).min(most).max(-most)
        })
    }
}
