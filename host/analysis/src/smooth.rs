//! What readings show without any law: their noise, their swings and their derivatives.

use nalgebra::{Matrix5, Vector5};

/// The fewest readings that a quartic smooths rather than copies.
const MIN_WINDOW: usize = 7;

/// Readings in order of time, without gaps.
pub(crate) struct Curve {
    pub times: Vec<f64>,
    values: Vec<f64>,
    noise: f64,
}

/// The least-squares quartic through the readings near one moment.
pub(crate) struct Local {
    /// The value and its first two derivatives.
    pub derivatives: [f64; 3],
    residual_variance: f64,
}

impl Curve {
    pub fn new(times: &[f64], values: &[f64]) -> Self {
        let (times, values): (Vec<f64>, Vec<f64>) =
            times.iter().zip(values).filter(|(_, value)| value.is_finite()).unzip();
        // Fourth differences of smooth motion are all noise, with 70 times its variance.
        let stride = values.len() / 1000 + 1;
        let fourth = |[a, b, c, d, e]: &[f64; 5]| (a - 4.0 * b + 6.0 * c - 4.0 * d + e).abs();
        let typical = median(values.array_windows().step_by(stride).map(fourth).collect());
        Self { times, noise: typical.unwrap_or(0.0) / (0.6745 * 70f64.sqrt()), values }
    }

    /// The times at which the readings have turned back by more than noise could.
    pub fn swings(&self) -> Vec<f64> {
        let range = |pick: fn(f64, f64) -> f64| self.values.iter().copied().fold(f64::NAN, pick);
        let far = (0.1 * (range(f64::max) - range(f64::min))).max(10.0 * self.noise);
        let (mut swings, mut rising) = (Vec::new(), None);
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (&time, &value) in self.times.iter().zip(&self.values) {
            (low, high) = (low.min(value), high.max(value));
            let (rose, fell) = (value - low > far, high - value > far);
            if (rose && rising != Some(true)) || (fell && rising != Some(false)) {
                swings.extend(rising.map(|_| time));
                rising = Some(rising.map_or(rose, |was| !was));
                (low, high) = (value, value);
            }
        }
        swings
    }

    /// The most readings that a quartic follows to within their noise.
    pub fn window(&self) -> usize {
        let rows = self.times.len();
        let follows = |window: &usize| {
            let probes = self.times.iter().step_by(rows / 12 + 1);
            let misses =
                probes.filter_map(|&time| Some(self.near(time, *window)?.residual_variance));
            median(misses.collect()).is_some_and(|variance| variance < 1.3 * self.noise.powi(2))
        };
        let wider = std::iter::successors(Some(MIN_WINDOW + 4), |window| Some(window * 3 / 2));
        wider
            .take_while(|window| 2 * window <= rows)
            .take_while(follows)
            .last()
            .unwrap_or(MIN_WINDOW)
    }

    pub fn near(&self, time: f64, window: usize) -> Option<Local> {
        let window = window.min(self.times.len());
        let middle = self.times.partition_point(|&other| other < time);
        let first = middle.saturating_sub(window / 2).min(self.times.len() - window);
        let (times, values) = (&self.times[first..][..window], &self.values[first..][..window]);
        let (span, level) = (times.last()? - times[0], values[0]);
        // Few readings get a polynomial of lower degree.
        let terms = (window - 1).clamp(2, 5);
        let powers = |at: f64| {
            let at = (at - time) / span;
            Vector5::from_fn(|power, _| if power < terms { at.powi(power as i32) } else { 0.0 })
        };
        let mut normal = Matrix5::from_fn(|row, column| f64::from(row == column && row >= terms));
        let mut moments = Vector5::zeros();
        for (&at, value) in times.iter().zip(values) {
            let powers = powers(at);
            normal += powers * powers.transpose();
            moments += powers * (value - level);
        }
        let fitted = normal.cholesky()?.solve(&moments);
        let miss = |(&at, value): (&f64, &f64)| (powers(at).dot(&fitted) + level - value).powi(2);
        let squares: f64 = times.iter().zip(values).map(miss).sum();
        let derivatives = [level + fitted[0], fitted[1] / span, 2.0 * fitted[2] / (span * span)];
        let residual_variance = squares / window.saturating_sub(terms).max(1) as f64;
        derivatives
            .iter()
            .all(|value| value.is_finite())
            .then_some(Local { derivatives, residual_variance })
    }
}

pub(crate) fn median(values: Vec<f64>) -> Option<f64> {
    sealab_sdk::quantile(values, 0.5)
}

/// The sum of the squared distances from the mean.
pub(crate) fn variation(values: impl Iterator<Item = f64>) -> f64 {
    let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
    for value in values {
        let step = value - mean;
        count += 1.0;
        mean += step / count;
        squares += step * (value - mean);
    }
    squares
}
