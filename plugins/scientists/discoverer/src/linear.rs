//! Least squares on a few long columns, one column at a time.

/// A column whose new part is a smaller share of it adds nothing.
const DEPENDENT: f64 = 1e-10;
pub const LANES: usize = 8;

/// Compiles a function once for each family of processors, and picks one at run time.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
        $function
    };
}
pub(crate) use vectorised;

/// Orthonormal vectors, with a zero vector for each column that added nothing.
#[derive(Clone, Default)]
pub struct Basis {
    pub vectors: Vec<Vec<f64>>,
    /// Each column's coordinates along the vectors up to its own.
    pub triangle: Vec<Vec<f64>>,
}

impl Basis {
    pub fn of<C: AsRef<[f64]>>(columns: impl IntoIterator<Item = C>) -> Self {
        let mut basis = Self::default();
        columns.into_iter().for_each(|column| basis.push(column.as_ref()));
        basis
    }

    pub fn push(&mut self, column: &[f64]) {
        let (mut coordinates, mut rest) = self.split(column);
        let (whole, mut length) = (dot(column, column).sqrt(), dot(&rest, &rest).sqrt());
        // After heavy cancellation, rounding has left some of the old directions in.
        if length < 1e-3 * whole {
            let (more, cleaner) = self.split(&rest);
            coordinates.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            (length, rest) = (dot(&cleaner, &cleaner).sqrt(), cleaner);
        }
        if length > DEPENDENT * whole {
            let inverse = 1.0 / length;
            rest.iter_mut().for_each(|value| *value *= inverse);
        } else {
            (length, rest) = (0.0, vec![0.0; column.len()]);
        }
        coordinates.push(length);
        self.vectors.push(rest);
        self.triangle.push(coordinates);
    }

    /// A column's coordinates, and the part of it that the basis does not reach.
    pub fn split(&self, column: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut rest = column.to_vec();
        (self.vectors.iter().map(|vector| remove_along(vector, &mut rest)).collect(), rest)
    }

    /// The multiples of the first columns that add up to these coordinates.
    pub fn coefficients(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut solution = coordinates.to_vec();
        for (index, column) in self.triangle[..coordinates.len()].iter().enumerate().rev() {
            let share = if column[index] > 0.0 { solution[index] / column[index] } else { 0.0 };
            solution[..index].iter_mut().zip(column).for_each(|(left, by)| *left -= share * by);
            solution[index] = share;
        }
        solution
    }
}

/// The coefficients that fit best, and the sum of the squared residuals.
pub fn least_squares(columns: &[Vec<f64>], target: &[f64]) -> (Vec<f64>, f64) {
    let basis = Basis::of(columns);
    let (coordinates, rest) = basis.split(target);
    (basis.coefficients(&coordinates), dot(&rest, &rest))
}

vectorised! {
    pub fn dot(a: &[f64], b: &[f64]) -> f64 {
        inline_dot(a, b)
    }
}

vectorised! {
    fn remove_along(unit: &[f64], column: &mut [f64]) -> f64 {
        let along = inline_dot(unit, column);
        column.iter_mut().zip(unit).for_each(|(value, unit)| *value -= along * unit);
        along
    }
}

#[inline(always)]
pub fn inline_dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) =
        (a.as_chunks::<{ 2 * LANES }>(), b.as_chunks::<{ 2 * LANES }>());
    let mut sums = [0.0; 2 * LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..2 * LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    let fold = |at: usize| (sums[at] + sums[at + 4]) + (sums[at + 8] + sums[at + 12]);
    (fold(0) + fold(1)) + (fold(2) + fold(3)) + rest
}
