//! How the offset from d²/4, and the width, grow with the dimension.

use serde::Serialize;

use crate::threshold::Threshold;

/// Below this the offset follows none of the laws.
pub const SMALLEST_DIMENSION: usize = 16;
/// The Gaussian's 99% point.
const ONE_IN_A_HUNDRED: f64 = 2.326;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Growth {
    Constant,
    Sqrt,
    Linear,
}

/// A straight line by weighted least squares.
#[derive(Clone, Copy, Serialize)]
pub struct Line {
    pub intercept: f64,
    pub slope: f64,
    pub slope_stderr: f64,
    pub chi_squared: f64,
    pub degrees_of_freedom: usize,
}

impl Growth {
    pub const ALL: [Self; 3] = [Self::Constant, Self::Sqrt, Self::Linear];

    pub fn of(self, dimension: f64) -> f64 {
        [0.0, dimension.sqrt(), dimension][self as usize]
    }

    pub fn formula(self) -> &'static str {
        ["d²/4 + b", "d²/4 + a√d + b", "d²/4 + ad + b"][self as usize]
    }

    pub fn fit(self, measured: &[Threshold]) -> Line {
        Line::through(&Vec::from_iter(
            measured.iter().map(|own| [self.of(own.d as f64), own.offset, own.n50_stderr]),
        ))
    }
}

/// The logarithm of the width against that of the dimension.
pub fn width_law(measured: &[Threshold]) -> Line {
    Line::through(&Vec::from_iter(
        measured
            .iter()
            .map(|own| [(own.d as f64).ln(), own.width.ln(), own.width_stderr / own.width]),
    ))
}

impl Line {
    /// Each point has its x, its y and the standard error of that. If no x differs, the line is level.
    fn through(points: &[[f64; 3]]) -> Self {
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            points.iter().map(|&[x, y, error]| term(x, y) / (error * error)).sum::<f64>()
        };
        let (x0, y0) = (sum(&|x, _| x) / sum(&|_, _| 1.0), sum(&|_, y| y) / sum(&|_, _| 1.0));
        let spread = sum(&|x, _| (x - x0) * (x - x0));
        let (slope, constants) =
            if spread > 1e-9 { (sum(&|x, y| (x - x0) * (y - y0)) / spread, 2) } else { (0.0, 1) };
        Self {
            intercept: y0 - slope * x0,
            slope,
            slope_stderr: spread.sqrt().recip(),
            chi_squared: sum(&|x, y| (y - y0 - slope * (x - x0)).powi(2)),
            degrees_of_freedom: points.len().saturating_sub(constants),
        }
    }

    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }

    /// At the 1% level, by Wilson and Hilferty's approximation.
    pub fn is_rejected(&self) -> bool {
        let degrees = self.degrees_of_freedom as f64;
        let variance = 2.0 / (9.0 * degrees);
        self.chi_squared > degrees * (1.0 - variance + ONE_IN_A_HUNDRED * variance.sqrt()).powi(3)
    }
}
