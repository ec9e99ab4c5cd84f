//! The products of a few columns with one another, under the inverse of the errors' covariance.

use nalgebra::DMatrix;

/// An eigenvalue that is a smaller share of the diagonal is rounding.
const ROUNDING: f64 = 1e-14;

/// A symmetric matrix.
#[derive(Clone, Default)]
pub(super) struct Gram {
    size: usize,
    entries: Vec<f64>,
}

impl Gram {
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut entries = Vec::with_capacity(size * size);
        (0..size).for_each(|row| entries.extend((0..size).map(|column| entry(row, column))));
        Self { size, entries }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.entries[row * self.size + column]
    }

    /// Becomes zero without allocating, as a search does this thousands of times.
    pub fn reset(&mut self, size: usize) {
        self.size = size;
        self.entries.clear();
        self.entries.resize(size * size, 0.0);
    }

    /// Adds `factor` times as many of the last rows and columns of `other` as fit.
    pub fn add(&mut self, other: &Self, factor: f64) {
        let skipped = other.size - self.size;
        let others = other.entries.chunks_exact(other.size).skip(skipped);
        for (row, other) in self.entries.chunks_exact_mut(self.size).zip(others) {
            row.iter_mut().zip(&other[skipped..]).for_each(|(own, other)| *own += factor * other);
        }
    }

    /// Adds a random multiple of one column to the errors (Sherman and Morrison's formula), and
    /// gives the factor by which the determinant of their covariance grows.
    pub fn absorb(&mut self, column: usize, variance: f64) -> f64 {
        if variance == 0.0 {
            return 1.0;
        }
        let growth = 1.0 + variance * self.at(column, column).max(0.0);
        let (before, rest) = self.entries.split_at_mut(column * self.size);
        let (pivot, after) = rest.split_at_mut(self.size);
        let share = variance / growth;
        for rows in [before, after] {
            for row in rows.chunks_exact_mut(self.size) {
                let factor = share * row[column];
                row.iter_mut().zip(&*pivot).for_each(|(own, pivot)| *own -= factor * pivot);
            }
        }
        let kept = 1.0 / growth;
        pivot.iter_mut().for_each(|own| *own *= kept);
        growth
    }

    pub fn matrix(&self) -> DMatrix<f64> {
        DMatrix::from_column_slice(self.size, self.size, &self.entries)
    }

    /// A matrix whose columns have these products, though they be singular.
    pub fn root(&self) -> DMatrix<f64> {
        let norms: Vec<f64> = (0..self.size).map(|at| self.at(at, at).max(1e-300).sqrt()).collect();
        let scaled =
            DMatrix::from_fn(self.size, self.size, |a, b| self.at(a, b) / norms[a] / norms[b]);
        if !scaled.norm_squared().is_finite() {
            return scaled;
        }
        let eigen = scaled.symmetric_eigen();
        let lengths =
            eigen.eigenvalues.map(|value| if value > ROUNDING { value.sqrt() } else { 0.0 });
        DMatrix::from_fn(self.size, self.size, |row, column| {
            lengths[row] * eigen.eigenvectors[(column, row)] * norms[column]
        })
    }
}
