//! The sinusoid that an oscillation begins with.

use std::f64::consts::TAU;

use crate::path::Path;
use crate::regression::{median, regress};

/// The rows that one scan of frequencies looks at.
const WINDOW: usize = 200;
/// Frequencies are tried at steps of this many cycles in the window.
const STEP: f64 = 0.125;
const FEWEST_CYCLES: f64 = 0.375;

/// `centre + cosine * cos(rate * t) + sine * sin(rate * t)`.
#[derive(Clone, Copy)]
pub(super) struct Rhythm {
    pub rate: f64,
    pub centre: f64,
    pub cosine: f64,
    pub sine: f64,
    /// The share of the variance that it explains.
    explained: f64,
}

impl Rhythm {
    /// Of the first coordinate, over the shortest stretch that shows a few clear cycles.
    pub fn of(path: &Path) -> Option<Self> {
        let mut rows = WINDOW;
        loop {
            let window = path.select(0..rows.min(path.len())).thinned(WINDOW);
            let is_clear =
                |found: &Self| found.explained > 0.4 && found.rate * window.duration() > 2.0 * TAU;
            let found = Self::scan(&window);
            if rows >= path.len() || found.as_ref().is_some_and(is_clear) {
                return found;
            }
            rows *= 3;
        }
    }

    pub fn at(path: &Path, rate: f64) -> Option<Self> {
        let terms = |time: f64| [1.0, (rate * time).cos(), (rate * time).sin()];
        let solution = regress(path.rows().map(|(time, point)| (terms(time), point)))?;
        let [centre, cosine, sine] = solution.coefficients.map(|coefficient| coefficient.x);
        let mean = path.points.iter().map(|point| point.x).sum::<f64>() / path.len() as f64;
        let total: f64 = path.points.iter().map(|point| (point.x - mean).powi(2)).sum();
        Some(Self { rate, centre, cosine, sine, explained: 1.0 - solution.rss / total })
    }

    fn scan(path: &Path) -> Option<Self> {
        // Up to three rows a cycle. Gaps lengthen the window, and so call for more steps.
        let interval = median(path.times.array_windows().map(|[a, b]| b - a));
        let most = (path.duration() / interval / 3.0).min(2.0 * WINDOW as f64);
        let cycles = (0..).map(|step| FEWEST_CYCLES + STEP * f64::from(step));
        cycles
            .take_while(|cycles| *cycles <= most)
            .filter_map(|cycles| Self::at(path, TAU * cycles / path.duration()))
            .max_by(|a, b| a.explained.total_cmp(&b.explained))
    }
}
