//! Proofs of a verdict, and their check on the raw points. It shares no code with the solver.

use multiversion::multiversion;
use serde::Serialize;

use crate::Points;

/// How far from 1 the form may be at a point.
const ON_THE_ELLIPSOID: f64 = 1e-9;
/// A share of a sum's terms that rounding cannot explain.
const BEYOND_ROUNDING: f64 = 1e-12;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Certificate {
    /// A positive definite S, by rows, with x'Sx = 1 at every point.
    Matrix(Vec<Vec<f64>>),
    /// A y for each point, with Σ y < 0 and Z = Σ y xx' positive semidefinite. Any S that fitted
    /// would give Σ y = trace(SZ) ≥ 0.
    Weights(Vec<f64>),
}

impl Certificate {
    pub fn holds_for(&self, points: &Points) -> bool {
        match self {
            Self::Matrix(matrix) => {
                let sides = points.dimension;
                let is_symmetric = || {
                    (0..sides).all(|row| {
                        (0..row).all(|column| matrix[row][column] == matrix[column][row])
                    })
                };
                matrix.len() == sides
                    && matrix.iter().all(|row| row.len() == sides)
                    && is_symmetric()
                    && passes_through(matrix, points)
                    && is_positive_definite(
                        matrix.clone(),
                        &Vec::from_iter((0..sides).map(|axis| matrix[axis][axis])),
                    )
            }
            Self::Weights(weights) => {
                let size: f64 = weights.iter().map(|weight| weight.abs()).sum();
                weights.len() == points.count()
                    && weights.iter().sum::<f64>() < -BEYOND_ROUNDING * size
                    && (spreads(weights, points) || spreads(weights, &within_span(weights, points)))
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn passes_through(matrix: &[Vec<f64>], points: &Points) -> bool {
    let mut image = vec![0.0; points.dimension];
    for point in points.each() {
        image.fill(0.0);
        for (row, coordinate) in matrix.iter().zip(point) {
            add(&mut image, *coordinate, row);
        }
        if !(-ON_THE_ELLIPSOID..=ON_THE_ELLIPSOID).contains(&(dot(&image, point) - 1.0)) {
            return false;
        }
    }
    true
}

/// Whether Σ y xx' is positive definite.
#[multiversion(targets("x86_64+avx2"))]
fn spreads(weights: &[f64], points: &Points) -> bool {
    let sides = points.dimension;
    let (mut sum, mut sizes) = (vec![vec![0.0; sides]; sides], vec![0.0; sides]);
    for (weight, point) in weights.iter().zip(points.coordinates.chunks(sides.max(1))) {
        for ((row, size), coordinate) in sum.iter_mut().zip(&mut sizes).zip(point) {
            add(row, weight * coordinate, point);
            *size += weight.abs() * coordinate * coordinate;
        }
    }
    is_positive_definite(sum, &sizes)
}

/// The points without each coordinate that, for all with a weight, follows from those before it.
fn within_span(weights: &[f64], points: &Points) -> Points {
    let column = |axis: usize| {
        Vec::from_iter(
            points.each().zip(weights).map(|(point, weight)| weight.abs().sqrt() * point[axis]),
        )
    };
    let (mut axes, mut basis) = (Vec::new(), Vec::<Vec<f64>>::new());
    for axis in 0..points.dimension {
        let mut rest = column(axis);
        let whole = dot(&rest, &rest).sqrt();
        // Twice, as once leaves a trace of what was taken out.
        for unit in basis.iter().chain(&basis) {
            let share = dot(&rest, unit);
            add(&mut rest, -share, unit);
        }
        let length = dot(&rest, &rest).sqrt();
        if !length.is_finite() || length > BEYOND_ROUNDING * whole {
            axes.push(axis);
            basis.push(rest.iter().map(|value| value / length).collect());
        }
    }
    Points {
        dimension: axes.len(),
        coordinates: points.each().flat_map(|point| axes.iter().map(|&axis| point[axis])).collect(),
    }
}

/// By Gaussian elimination, with a margin on the diagonal for the `sizes` of what was summed there.
#[multiversion(targets("x86_64+avx2"))]
fn is_positive_definite(mut matrix: Vec<Vec<f64>>, sizes: &[f64]) -> bool {
    (0..sizes.len()).for_each(|axis| matrix[axis][axis] -= BEYOND_ROUNDING * sizes[axis]);
    while let Some(last) = matrix.pop() {
        let (pivot, others) = (last[matrix.len()], matrix.len());
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        for row in &mut matrix {
            let share = row[others] / pivot;
            add(&mut row[..others], -share, &last);
        }
    }
    true
}

#[inline(always)]
fn add(sum: &mut [f64], times: f64, values: &[f64]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += times * value);
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plane(coordinates: &[f64]) -> Points {
        Points { dimension: 2, coordinates: coordinates.into() }
    }

    #[test]
    fn a_matrix_must_be_symmetric_and_definite_and_pass_through_every_point() {
        let matrix =
            |upper: f64, lower: f64| Certificate::Matrix(vec![vec![1.0, upper], vec![lower, 0.25]]);
        let axes = plane(&[1.0, 0.0, 0.0, 2.0]);
        assert!(matrix(0.4, 0.4).holds_for(&axes));
        assert!(!matrix(0.4, 0.4).holds_for(&plane(&[1.0, 0.0, 0.0, 2.000001])));
        for (upper, lower) in [(0.6, 0.6), (0.5, 0.5), (0.0, 9.0), (f64::NAN, f64::NAN)] {
            assert!(!matrix(upper, lower).holds_for(&axes), "{upper}, {lower}");
        }
    }

    #[test]
    fn weights_must_sum_below_zero_and_give_a_semidefinite_matrix() {
        let holds = |weights: &[f64], points: &Points| {
            Certificate::Weights(weights.into()).holds_for(points)
        };
        // The last lies inside the others' hull.
        let points = plane(&[2.0, 0.0, 0.0, 2.0, 0.5, 0.5]);
        assert!(holds(&[1.0, 1.0, -3.0], &points));
        for weights in [[1.0, 1.0, -2.0], [1.0, 1.0, -9.0], [0.0, 0.0, -1.0], [1.0, f64::NAN, -3.0]]
        {
            assert!(!holds(&weights, &points), "{weights:?}");
        }
        assert!(
            holds(&[-2.0, 1.0], &plane(&[1.0, 1.0, 2.0, 2.0]))
                && holds(&[-1.0, 0.0], &plane(&[0.0, 0.0, 1.0, 1.0]))
        );
        assert!(!holds(&[-2.0, 1.0], &plane(&[1.0, 1.0, 2.0, 2.000001])));
    }
}
