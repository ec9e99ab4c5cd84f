//! A sum of terms whose sizes and shapes are fitted to a regression.

use super::Regression;
use crate::linear::{Basis, dot, least_squares};
use crate::terms::{Term, cost_of};

const MAX_ITERATIONS: usize = 12;
/// A gain in score that is not worth a step.
const NEGLIGIBLE: f64 = 0.1;
/// The longest first step of a shape, in units of its reach.
const FIRST_RADIUS: f64 = 1.5;

#[derive(Clone)]
pub struct Sketch {
    pub terms: Vec<Term>,
    /// For each term, its column and its derivatives.
    pub columns: Vec<Vec<Vec<f64>>>,
    pub squares: f64,
    pub cost: f64,
    /// The correlation of each residual with the next of its equation.
    pub correlation: f64,
}

/// What a change of the shapes would do, beyond what a change of the sizes can.
struct Slopes {
    columns: Vec<Vec<f64>>,
    residuals: Vec<f64>,
}

impl Sketch {
    /// Variable projection with a trust region. `score` rates a sum of squares, and a result that
    /// cannot score below `bar` is of no use.
    pub fn fit(
        regression: &Regression<'_>,
        mut terms: Vec<Term>,
        score: impl Fn(f64) -> f64,
        bar: Option<f64>,
    ) -> Option<Self> {
        terms.iter_mut().flat_map(Term::shapes_mut).for_each(|shape| shape.fitted = true);
        let columns = regression.columns(&terms).into_iter().collect::<Option<_>>()?;
        let (mut best, mut slopes) = Self::sized(regression, terms, columns);
        let mut radius = FIRST_RADIUS;
        for iteration in 0..MAX_ITERATIONS {
            let (steps, promised) = slopes.step(radius);
            let after = |gain: f64| score((best.squares - gain).max(0.0));
            let is_hopeless = iteration >= 2 && bar.is_some_and(|bar| after(2.0 * promised) > bar);
            if is_hopeless || after(0.0) - after(promised) < NEGLIGIBLE {
                break;
            }
            match best.moved(regression, &steps).filter(|(next, _)| next.squares < best.squares) {
                Some(next) => {
                    ((best, slopes), radius) = (next, (1.5 * radius).min(2.0 * FIRST_RADIUS))
                }
                None => radius = 0.3 * largest(&steps),
            }
        }
        Some(best)
    }

    fn moved(&self, regression: &Regression<'_>, steps: &[f64]) -> Option<(Self, Slopes)> {
        let (mut terms, mut columns) = (self.terms.clone(), self.columns.clone());
        terms
            .iter_mut()
            .flat_map(Term::shapes_mut)
            .zip(steps)
            .for_each(|(shape, step)| shape.set(shape.after(*step)));
        let shaped = regression.columns(terms.iter().filter(|term| term.shapes().count() > 0));
        for (old, new) in columns.iter_mut().filter(|own| own.len() > 1).zip(shaped) {
            *old = new?;
        }
        Some(Self::sized(regression, terms, columns))
    }

    fn sized(
        regression: &Regression<'_>,
        mut terms: Vec<Term>,
        columns: Vec<Vec<Vec<f64>>>,
    ) -> (Self, Slopes) {
        let mut basis = Basis::of(columns.iter().map(|own| &own[0]));
        let (coordinates, residuals) = basis.split(&regression.target);
        terms
            .iter_mut()
            .zip(basis.coefficients(&coordinates))
            .for_each(|(term, size)| term.size = size);

        let sizes =
            terms.iter().zip(&columns).flat_map(|(term, own)| own[1..].iter().map(|_| term.size));
        columns.iter().flat_map(|own| &own[1..]).for_each(|derivative| basis.push(derivative));
        let (first, count) = (terms.len(), basis.vectors.len());
        let column = |(coordinates, size): (&Vec<f64>, f64)| {
            (first..count).map(|row| size * coordinates.get(row).unwrap_or(&0.0)).collect()
        };
        let slopes = Slopes {
            columns: basis.triangle[first..].iter().zip(sizes).map(column).collect(),
            residuals: basis.vectors[first..]
                .iter()
                .map(|vector| dot(vector, &residuals))
                .collect(),
        };
        let (squares, lag) =
            (dot(&residuals, &residuals), regression.response.equations.len().min(residuals.len()));
        let correlation = dot(&residuals[lag..], &residuals[..residuals.len() - lag])
            / (squares + f64::MIN_POSITIVE);
        (Self { cost: cost_of(&terms), terms, columns, squares, correlation }, slopes)
    }
}

impl Slopes {
    /// The least damped step within the radius, and the fall in the sum of squares that it promises.
    fn step(&self, radius: f64) -> (Vec<f64>, f64) {
        let (count, attainable) = (self.columns.len(), dot(&self.residuals, &self.residuals));
        let target = [&self.residuals[..], &vec![0.0; count]].concat();
        let mut damping = 1e-2 * attainable.sqrt() / radius;
        loop {
            let damped = |(index, column): (usize, &Vec<f64>)| {
                column
                    .iter()
                    .copied()
                    .chain((0..count).map(|row| if row == index { damping } else { 0.0 }))
                    .collect()
            };
            let (steps, left) = least_squares(
                &self.columns.iter().enumerate().map(damped).collect::<Vec<_>>(),
                &target,
            );
            if largest(&steps) > radius {
                damping *= 3.0;
                continue;
            }
            return (steps, attainable - left);
        }
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}
