//! Coordinates in which the points' directions are spread evenly. No linear map changes the answer.

use faer::{Col, Mat, MatRef, unzip, zip};

use super::Candidate;
use super::constraints::{Cholesky, Constraints, product, symmetric};
use crate::{Certificate, Points};

/// Below this share of the largest, a singular value is rounding.
const FLAT: f64 = 1e-14;

pub(super) struct Whitened {
    pub constraints: Constraints<f64>,
    /// A point, as a row, times this is its whitened self.
    map: Mat<f64>,
    /// In its columns, the directions in which no point extends.
    unused: Mat<f64>,
    /// What each target was multiplied by.
    scale: f64,
}

impl Whitened {
    /// For points that fill their space well.
    pub fn quickly(points: &Points) -> Option<Self> {
        let (raw, dimension) = (as_rows(points), points.dimension);
        let directions = unit_rows(raw.to_owned()).0;
        let Cholesky(factor) = Cholesky::of(product(directions.transpose(), directions.as_ref()))?;
        let mut map = Mat::identity(dimension, dimension);
        factor.solve_lower_triangular_in_place(map.transpose_mut());
        Self::new(raw, map, Mat::zeros(dimension, 0))
    }

    pub fn surely(points: &Points) -> Option<Self> {
        let (raw, dimension) = (as_rows(points), points.dimension);
        // Each coordinate may be in a unit of its own.
        let units = Col::from_fn(dimension, |axis| {
            Some(raw.col(axis).norm_max().recip()).filter(|unit| unit.is_finite()).unwrap_or(1.0)
        });
        let mut directions = unit_rows(raw * units.as_diagonal()).0;
        directions.resize_with(points.count().max(dimension), dimension, |_, _| 0.0);
        let parts = directions.is_all_finite().then(|| directions.thin_svd().ok())??;
        let (sizes, axes) = (parts.S().column_vector(), units.as_diagonal() * parts.V());
        let rank = sizes.iter().filter(|size| **size > FLAT * sizes[0]).count();
        let map = Mat::from_fn(dimension, rank, |row, column| axes[(row, column)] / sizes[column]);
        Self::new(raw, map, axes.subcols(rank, dimension - rank).to_owned())
    }

    fn new(raw: MatRef<'_, f64>, map: Mat<f64>, unused: Mat<f64>) -> Option<Self> {
        let (rows, inverse_squares) = unit_rows(product(raw, map.as_ref()));
        let scale = rows.nrows() as f64 / inverse_squares.sum();
        let constraints = Constraints { rows, targets: inverse_squares * scale };
        (scale.is_normal() && constraints.rows.is_all_finite()).then_some(Self {
            constraints,
            map,
            unused,
            scale,
        })
    }

    /// In terms of the raw points.
    pub fn certificate(&self, candidate: Candidate) -> Certificate {
        match candidate {
            Candidate::Weights(weights) => Certificate::Weights(
                weights
                    .iter()
                    .zip(self.constraints.targets.iter())
                    .map(|(weight, target)| weight * target)
                    .collect(),
            ),
            Candidate::Matrix(matrix) => {
                let raw = symmetric(
                    &(&self.map * matrix * self.map.transpose() / self.scale
                        + &self.unused * self.unused.transpose()),
                );
                Certificate::Matrix(
                    (0..raw.ncols()).map(|column| raw.col_as_slice(column).into()).collect(),
                )
            }
        }
    }
}

fn as_rows(points: &Points) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(&points.coordinates, points.count(), points.dimension)
}

/// With one over the squared length that each row had.
fn unit_rows(mut rows: Mat<f64>) -> (Mat<f64>, Col<f64>) {
    let mut squares = Col::<f64>::zeros(rows.nrows());
    rows.col_iter().for_each(|column| {
        zip!(&mut squares, column).for_each(|unzip!(sum, value)| *sum += value * value)
    });
    let shrink = zip!(&squares).map(|unzip!(square)| square.sqrt().recip());
    rows.col_iter_mut().for_each(|column| {
        zip!(column, &shrink).for_each(|unzip!(value, shrink)| *value *= shrink)
    });
    (rows, zip!(&squares).map(|unzip!(square)| square.recip()))
}
