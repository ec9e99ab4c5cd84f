//! How well a law's runs agree with the readings.

use super::{Track, Tracks};
use crate::summary::{median, quantile};

/// A run follows its readings if most are within this many standard deviations of the noise,
/// or this share of their spread.
const FOLLOWING: [f64; 2] = [2.6, 3e-3];
/// The share of the readings that "most" stands for.
const MOST: f64 = 0.85;
/// Stands for an infinite miss among the finite ones.
const FAR: f64 = 1e150;
/// What a smooth miss of one coordinate is worth, in two tiers. Each counts for so many independent
/// readings, until the miss falls below such a share of the spread.
type Tiers = [(f64, f64); 2];
/// Small misses of exact readings may come from rounding or a rough integrator, and at last from ours.
const EXACT: Tiers = [(16.0, 1e-4), (4.0, 1e-7)];
/// A real instrument bends what it sees by a few parts in a hundred.
const NOISY: Tiers = [(24.0, 3e-2), (6.0, 1e-7)];

/// A law's run of one experiment: each coordinate with its derivatives.
pub type Run = Vec<[Vec<f64>; 3]>;

/// The logarithm of a sum of squared misses, which levels off as they near the limits of accuracy.
/// `whole` is the sum if each miss were as large as the spread.
pub fn log_squares(squares: f64, whole: f64) -> f64 {
    let tiers = EXACT.map(|(worth, share)| worth * (squares + whole * share * share).ln());
    (tiers[0] + tiers[1]) / (EXACT[0].0 + EXACT[1].0)
}

impl Tracks {
    /// Whether a run stays as near the readings as their noise allows.
    pub fn follows(&self, track: &Track, run: &Run) -> bool {
        (0..run.len()).all(|index| {
            let own = track.pieces.iter().map(|(_, curves)| curves[index].noise);
            let noise = own.fold(self.noise[index], f64::max).min(3.0 * self.noise[index]);
            let allowed = (FOLLOWING[0] * noise).max(FOLLOWING[1] * self.spread[index]);
            let misses = || track.misses(run, index).map(|miss| miss.clamp(-FAR, FAR));
            // A sensor may be off by about its noise throughout an experiment.
            let offset = median(misses()).max(-allowed).min(allowed);
            let miss = quantile(misses().map(|miss| (miss - offset).abs()), MOST);
            miss.is_nan() || miss < allowed
        })
    }

    /// -2 log likelihood if the readings may have a smooth error of unknown size, from a lens, a
    /// clock or an integrator. A model of noise alone would count each row of that as news, and pay
    /// for any term that trims it. This is chi-square for small misses, and logarithmic for large.
    pub fn wary_deviance(&self, runs: &[Run]) -> f64 {
        let of_coordinate = |index: usize| {
            let (mut misses, mut count, mut noise) = (Vec::new(), 0.0, 0.0);
            for (track, run) in self.tracks.iter().zip(runs) {
                let own: Vec<f64> = track.misses(run, index).collect();
                for (rows, curves) in &track.pieces {
                    let believed = curves[index]
                        .weights
                        .iter()
                        .zip(&own[rows.clone()])
                        .filter(|(weight, _)| **weight > 0.0);
                    misses.extend(believed.map(|(weight, miss)| {
                        (weight.sqrt() * miss.abs()).min(10.0 * self.spread[index])
                    }));
                    let weight: f64 = curves[index].weights.iter().sum();
                    (count, noise) = (count + weight, noise + weight * curves[index].noise.powi(2));
                }
            }
            // The last rows before a crash may be wild, and say nothing of the law.
            let most = 10.0 * quantile(misses.iter().copied(), 0.98);
            let squares: f64 = misses.iter().map(|miss| miss.min(most).powi(2)).sum();
            let count = f64::max(count, 1.0);
            let beyond_noise = (squares - noise * (1.0 - count.sqrt().recip())).max(0.0);
            let tier = |(worth, share): (f64, f64)| {
                let worth = worth.min(0.5 * count);
                worth
                    * ((beyond_noise + noise * worth / count) / count
                        + (share * self.spread[index]).powi(2))
                    .ln()
            };
            if self.are_exact { EXACT } else { NOISY }.map(tier).iter().sum::<f64>()
        };
        (0..self.spread.len()).map(of_coordinate).sum()
    }
}

impl Track {
    /// Each reading of one coordinate less a run, over its relative noise. NaN where there is no
    /// reading, and infinite where the run is undefined.
    pub fn misses<'a>(&'a self, run: &'a Run, index: usize) -> impl Iterator<Item = f64> + 'a {
        let rows = self.readings[index].iter().zip(&run[index][0]).zip(&self.scales[index]);
        rows.map(|((reading, &value), scale)| {
            (reading - if value.is_finite() { value } else { f64::INFINITY }) / scale
        })
    }
}
