//! Douglas-Rachford splitting on: maximise t, with A(P) + t = b and P positive semidefinite.
//!
//! It factors the Gram matrix once. Every step meets the equalities whatever its input, so the
//! steps can be rough: they are in single precision, and take no eigenvalues.

use faer::{Col, Mat, unzip, zip};
use multiversion::multiversion;

use super::Candidate;
use super::constraints::{Cholesky, Constraints, product, shifted, symmetric};
use crate::Certificate;

/// The sum of the weights for each dimension, and the size of the first state.
const WEIGHT: f32 = 1.5;
const START: f32 = 2.25;
const RELAXATION: f32 = 0.8;
/// By how much a candidate must be definite, so that single precision does not mislead.
const MARGIN: f32 = 2e-5;
const REFINEMENTS: usize = 6;
const REFINED: f64 = 1e-11;

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
pub(super) fn solve(
    exact: &Constraints<f64>,
    iterations: &mut usize,
    check: impl Fn(Candidate) -> Option<Certificate>,
) -> Option<Certificate> {
    let (count, dimension) = exact.rows.shape();
    if count > dimension * (dimension + 1) / 2 {
        return None;
    }
    let rough = Constraints {
        rows: zip!(&exact.rows).map(|unzip!(value)| *value as f32),
        targets: zip!(&exact.targets).map(|unzip!(value)| *value as f32),
    };
    let (gram, ones) = (Cholesky::of(rough.gram())?, Col::<f32>::ones(count));
    let (of_ones, spread, sum) =
        (gram.solve(&ones), rough.adjoint(&ones), WEIGHT * dimension as f32);
    let mut state = Mat::<f32>::zeros(dimension, dimension);
    // By then the interior-point method would have been about as quick.
    while *iterations < 40 + dimension * dimension / 4 {
        let (size, relaxation) = match *iterations {
            0 => (shifted(state.clone(), START), 2.0),
            // An instance that takes long is near the edge, where small eigenvalues matter.
            _ => (
                absolute(&state, (2.0 / (*iterations as f32).powf(1.6)).clamp(1e-4, 0.15)),
                RELAXATION,
            ),
        };
        *iterations += 1;
        let (weights, shift) =
            gram.solve_with_sum(&(rough.apply(&size) - &rough.targets), sum, &of_ones);
        let dual = rough.adjoint(&weights);
        let primal = size - &dual;

        if Cholesky::of(shifted(primal.clone(), shift - MARGIN)).is_some() {
            let mut matrix =
                zip!(&shifted(primal.clone(), shift)).map(|unzip!(value)| f64::from(*value));
            for _ in 0..REFINEMENTS {
                let misses = &exact.targets - exact.apply(&matrix);
                if misses.norm_max() < REFINED {
                    break;
                }
                let weights = gram.solve(&zip!(&misses).map(|unzip!(miss)| *miss as f32));
                zip!(&mut matrix, &rough.adjoint(&weights))
                    .for_each(|unzip!(value, change)| *value += f64::from(*change));
            }
            return check(Candidate::Matrix(matrix));
        }
        // Lowering all weights by this makes b'y negative.
        let excess = (weights.transpose() * &rough.targets + MARGIN * sum) / count as f32;
        if Cholesky::of(
            zip!(&dual, &spread)
                .map(|unzip!(dual, spread)| dual - (excess + MARGIN * sum / count as f32) * spread),
        )
        .is_some()
        {
            return check(Candidate::Weights(
                zip!(&weights).map(|unzip!(weight)| f64::from(weight - excess)),
            ));
        }
        zip!(&mut state, &primal, &dual).for_each(|unzip!(state, primal, dual)| {
            *state += relaxation * (primal - dual - *state)
        });
    }
    None
}

/// The matrix with the sizes of its eigenvalues, but for those under the share `least` of the
/// largest. Each step is the cubic that brings what is left of their range nearest to 1.
#[inline(always)]
fn absolute(matrix: &Mat<f32>, least: f32) -> Mat<f32> {
    let mut square = product(matrix.as_ref(), matrix.as_ref());
    // The fourth root of the sum of the fourth powers is a little over the largest.
    let bound = square.norm_l2().sqrt();
    let (mut sign, mut low, mut high) = (matrix.clone(), least * bound, bound);
    loop {
        let reach = (3.0 / (high * high + low * high + low * low)).sqrt();
        let gain = 2.0 / (2.0 + low * high * (low + high) * reach.powi(3));
        let (linear, cubic) = (3.0 * gain * reach, gain * reach.powi(3));
        for column in 0..square.ncols() {
            for value in square.col_as_slice_mut(column) {
                *value *= -cubic;
            }
        }
        sign = product(sign.as_ref(), shifted(square, linear).as_ref());
        low = linear * low - cubic * low.powi(3);
        high = 2.0 - low;
        if !(0.0..1.0 - (0.2 * least).max(1e-5)).contains(&low) {
            return symmetric(&product(sign.as_ref(), matrix.as_ref()));
        }
        square = product(sign.as_ref(), sign.as_ref());
    }
}
