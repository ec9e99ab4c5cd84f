//! Linear least squares in three terms, for both coordinates at once.

use nalgebra::{Matrix2x3, Matrix3, Vector3};

use crate::path::Point;

#[derive(Default)]
pub(crate) struct Regression {
    normal: Matrix3<f64>,
    moments: Matrix2x3<f64>,
    squares: f64,
}

pub(crate) struct Solution {
    pub coefficients: [Point; 3],
    pub rss: f64,
}

impl Regression {
    pub fn add(&mut self, terms: [f64; 3], point: Point) {
        let terms = Vector3::from(terms);
        self.normal += terms * terms.transpose();
        self.moments += point * terms.transpose();
        self.squares += point.norm_squared();
    }

    /// `None` if the terms cannot be told apart.
    pub fn solve(&self) -> Option<Solution> {
        let solved = self.normal.cholesky()?.solve(&self.moments.transpose()).transpose();
        let rss = self.squares - solved.dot(&self.moments);
        let coefficients = [0, 1, 2].map(|term| solved.column(term).into());
        rss.is_finite().then_some(Solution { coefficients, rss: rss.max(0.0) })
    }
}

pub(crate) fn regress(rows: impl Iterator<Item = ([f64; 3], Point)>) -> Option<Solution> {
    let mut regression = Regression::default();
    rows.for_each(|(terms, point)| regression.add(terms, point));
    regression.solve()
}

/// The terms whose coefficients are a position, a velocity and an acceleration.
pub(crate) fn kinematic(time: f64) -> [f64; 3] {
    [1.0, time, 0.5 * time * time]
}

/// The value with this share of the others below it, or 0 if there are none.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    sealab_sdk::quantile(values, share).unwrap_or(0.0)
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}
