//! The constraints u'Su = b, as a linear map A from matrices to numbers.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::RealField;
use faer::{Accum, Col, ColRef, Mat, MatRef, Par, unzip, zip};

pub(super) trait Real: RealField + Copy + From<f32> + std::iter::Sum {}
impl Real for f32 {}
impl Real for f64 {}

pub(super) struct Constraints<T> {
    /// A unit vector u in each row.
    pub rows: Mat<T>,
    /// The b of each, whose mean is 1.
    pub targets: Col<T>,
}

/// Of a positive definite matrix, in its lower triangle.
pub(super) struct Cholesky<T>(pub Mat<T>);

impl<T: Real> Constraints<T> {
    /// u'Su for each u.
    #[inline(always)]
    pub fn apply(&self, matrix: &Mat<T>) -> Col<T> {
        let (images, mut values) =
            (product(self.rows.as_ref(), matrix.as_ref()), vec![T::from(0.0); self.rows.nrows()]);
        for column in 0..images.ncols() {
            for ((sum, image), own) in values
                .iter_mut()
                .zip(images.col_as_slice(column))
                .zip(self.rows.col_as_slice(column))
            {
                *sum += *image * *own;
            }
        }
        ColRef::from_slice(&values).to_owned()
    }

    /// Σ y uu'.
    #[inline(always)]
    pub fn adjoint(&self, weights: &Col<T>) -> Mat<T> {
        let (mut weighted, weights) = (self.rows.clone(), Vec::from_iter(weights.iter().copied()));
        for column in 0..weighted.ncols() {
            for (value, weight) in weighted.col_as_slice_mut(column).iter_mut().zip(&weights) {
                *value *= *weight;
            }
        }
        symmetric(&product(self.rows.transpose(), weighted.as_ref()))
    }

    /// The lower triangle of AA*.
    #[inline(always)]
    pub fn gram(&self) -> Mat<T> {
        let (rows, full) = (self.rows.as_ref(), BlockStructure::Rectangular);
        let mut gram = Mat::zeros(rows.nrows(), rows.nrows());
        triangular::matmul(
            &mut gram,
            BlockStructure::TriangularLower,
            Accum::Replace,
            rows,
            full,
            rows.transpose(),
            full,
            T::from(1.0),
            Par::Seq,
        );
        for column in 0..rows.nrows() {
            for value in &mut gram.col_as_slice_mut(column)[column..] {
                *value *= *value;
            }
        }
        gram
    }
}

impl<T: Real> Cholesky<T> {
    /// Reads the lower triangle. `None` if the matrix is not positive definite.
    pub fn of(mut matrix: Mat<T>) -> Option<Self> {
        let scratch = &mut MemBuffer::new(cholesky_in_place_scratch::<T>(
            matrix.nrows(),
            Par::Seq,
            Default::default(),
        ));
        let done = cholesky_in_place(
            matrix.as_mut(),
            Default::default(),
            Par::Seq,
            MemStack::new(scratch),
            Default::default(),
        );
        done.ok().map(|_| Self(matrix))
    }

    /// Column by column, so that each pass reads the factor once and in order.
    #[inline(always)]
    pub fn solve(&self, right: &Col<T>) -> Col<T> {
        const LANES: usize = 32;
        let mut values = Vec::from_iter(right.iter().copied());
        for index in 0..values.len() {
            let column = &self.0.col_as_slice(index)[index..];
            let own = values[index] / column[0];
            values[index] = own;
            for (value, factor) in values[index + 1..].iter_mut().zip(&column[1..]) {
                *value -= own * *factor;
            }
        }
        for index in (0..values.len()).rev() {
            let column = &self.0.col_as_slice(index)[index..];
            let ((first, factors), (known, rest)) =
                (column[1..].as_rchunks::<LANES>(), values[index + 1..].as_rchunks::<LANES>());
            let mut sums = [T::from(0.0); LANES];
            for (factors, rest) in factors.iter().zip(rest) {
                for lane in 0..LANES {
                    sums[lane] += factors[lane] * rest[lane];
                }
            }
            for (sum, (factor, value)) in sums.iter_mut().zip(first.iter().zip(known)) {
                *sum += *factor * *value;
            }
            for half in [16, 8, 4, 2, 1] {
                for lane in 0..half {
                    sums[lane] += sums[lane + half];
                }
            }
            values[index] = (values[index] - sums[0]) / column[0];
        }
        ColRef::from_slice(&values).to_owned()
    }

    /// The y and t with My - t = `right` and Σ y = `sum`, given M⁻¹ times ones.
    #[inline(always)]
    pub fn solve_with_sum(&self, right: &Col<T>, sum: T, of_ones: &Col<T>) -> (Col<T>, T) {
        let mut weights = self.solve(right);
        let shift = (sum - weights.sum()) / of_ones.sum();
        zip!(&mut weights, of_ones).for_each(|unzip!(weight, unit)| *weight += shift * *unit);
        (weights, shift)
    }
}

pub(super) fn product<T: Real>(left: MatRef<'_, T>, right: MatRef<'_, T>) -> Mat<T> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut result, Accum::Replace, left, right, T::from(1.0), Par::Seq);
    result
}

/// The matrix plus `shift` times the identity.
pub(super) fn shifted<T: Real>(mut matrix: Mat<T>, shift: T) -> Mat<T> {
    matrix.diagonal_mut().column_vector_mut().iter_mut().for_each(|value| *value += shift);
    matrix
}

pub(super) fn symmetric<T: Real>(matrix: &Mat<T>) -> Mat<T> {
    zip!(matrix, matrix.transpose()).map(|unzip!(own, mirrored)| T::from(0.5) * (*own + *mirrored))
}
