//! The logistic curve of the chance of a fit against the number of points.

use serde::Serialize;

use crate::trials::Trial;

const MAX_STEPS: usize = 100;

/// The chance of a fit is 1 / (1 + exp((n - centre) / width)).
#[derive(Clone, Copy)]
pub struct Curve {
    pub centre: f64,
    pub width: f64,
}

/// Its figures are NaN if the trials are too few to show a curve.
#[derive(Clone, Copy, Serialize)]
pub struct Threshold {
    pub d: usize,
    pub n50: f64,
    pub n50_stderr: f64,
    /// From d²/4.
    pub offset: f64,
    pub width: f64,
    pub width_stderr: f64,
    pub trials: usize,
    pub undecided: usize,
    /// Of the splitting, on average.
    pub iterations: f64,
}

impl Curve {
    pub fn chance(self, count: f64) -> f64 {
        // A step is even at its centre.
        if count == self.centre {
            0.5
        } else {
            1.0 / (1.0 + ((count - self.centre) / self.width).exp())
        }
    }

    /// The mean squared miss of its chances.
    pub fn brier(self, trials: &[Trial]) -> f64 {
        let misses = decided(trials).map(|(count, fit)| (self.chance(count) - fit).powi(2));
        misses.sum::<f64>() / decided(trials).count() as f64
    }
}

impl Threshold {
    /// By greatest likelihood, with standard errors from its curvature.
    pub fn of(d: usize, trials: &[Trial]) -> Self {
        let (quarter, unit) = ((d * d) as f64 / 4.0, d as f64 / 4.0);
        // The log odds are level - slope * x, with x in about widths from d²/4.
        let (mut level, mut slope, mut found) = (0.0, 0.0, [f64::NAN; 4]);
        for _ in 0..MAX_STEPS {
            let [mut g0, mut g1, mut h00, mut h01, mut h11] = [0.0; 5];
            for (count, fit) in decided(trials) {
                let x = (quarter - count) / unit;
                let chance = 1.0 / (1.0 + (-level - slope * x).exp());
                let (miss, weight) = (fit - chance, chance * (1.0 - chance));
                (g0, g1) = (g0 + miss, g1 + miss * x);
                (h00, h01, h11) = (h00 + weight, h01 + weight * x, h11 + weight * x * x);
            }
            let [v00, v01, v11] = [h11, -h01, h00].map(|entry| entry / (h00 * h11 - h01 * h01));
            let step = [v00 * g0 + v01 * g1, v01 * g0 + v11 * g1];
            (level, slope) = (level + step[0], slope + step[1]);
            if step[0].abs() + step[1].abs() < 1e-9 && slope > 0.0 && h00 > 1e-3 {
                let (shift, width) = (level / slope, unit / slope);
                found = [
                    unit * shift,
                    width * (v00 - 2.0 * shift * v01 + shift * shift * v11).sqrt(),
                    width,
                    width * v11.sqrt() / slope,
                ];
                break;
            }
        }
        let [offset, n50_stderr, width, width_stderr] = found;
        let iterations =
            trials.iter().map(|trial| trial.iterations as f64).sum::<f64>() / trials.len() as f64;
        let undecided = trials.len() - decided(trials).count();
        Self {
            d,
            n50: quarter + offset,
            n50_stderr,
            offset,
            width,
            width_stderr,
            trials: trials.len(),
            undecided,
            iterations,
        }
    }

    pub fn curve(&self) -> Curve {
        Curve { centre: self.n50, width: self.width }
    }
}

/// The number of points, and 1 or 0.
pub fn decided(trials: &[Trial]) -> impl Iterator<Item = (f64, f64)> {
    trials.iter().filter_map(|trial| Some((trial.count as f64, f64::from(trial.fits?))))
}

#[cfg(test)]
mod tests {
    use sealab_sdk::Seed;

    use super::*;
    use crate::trials::count_of;

    #[test]
    fn its_standard_errors_are_the_scatter_of_its_estimates() {
        let (truth, mut random) = (Curve { centre: 229.0, width: 7.0 }, Seed::from(3).random());
        let mut squares = [0.0; 2];
        for _ in 0..300 {
            let trial = |count: usize| Trial {
                count,
                fits: Some(random.uniform(0.0, 1.0) < truth.chance(count as f64)),
                iterations: 0,
            };
            let found = Threshold::of(
                30,
                &Vec::from_iter((0..500).map(|index| count_of(30, index)).map(trial)),
            );
            squares[0] += ((found.n50 - truth.centre) / found.n50_stderr).powi(2) / 300.0;
            squares[1] += ((found.width - truth.width) / found.width_stderr).powi(2) / 300.0;
        }
        assert!(squares.iter().all(|mean| (0.8..1.25).contains(mean)), "{squares:?}");
    }

    #[test]
    fn trials_that_never_overlap_show_no_curve() {
        let trials = Vec::from_iter((10..30).map(|count| Trial {
            count,
            fits: Some(count < 20),
            iterations: 0,
        }));
        assert!(Threshold::of(8, &trials).n50.is_nan());
    }
}
