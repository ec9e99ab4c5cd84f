//! A primal-dual interior-point method, for instances that are degenerate or very near the edge.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat, Side, unzip, zip};

use super::Candidate;
use super::constraints::{Cholesky, Constraints, shifted, symmetric};
use crate::Certificate;

const MAX_STEPS: usize = 60;
/// The share of the way to the boundary that a step goes.
const STRIDE: f64 = 0.9;
/// A constraint follows from others if its squared distance from their span is below this.
const DEPENDENT: f64 = 1e-13;

pub(super) fn solve(
    all: &Constraints<f64>,
    check: impl Fn(Candidate) -> Option<Certificate>,
) -> Option<Certificate> {
    let chosen = independent(all);
    let own = Constraints {
        rows: Mat::from_fn(chosen.len(), all.rows.ncols(), |row, column| {
            all.rows[(chosen[row], column)]
        }),
        targets: Col::from_fn(chosen.len(), |row| all.targets[chosen[row]]),
    };
    let spread = |weights: &Col<f64>| {
        let mut spread = Col::zeros(all.rows.nrows());
        chosen.iter().zip(weights.iter()).for_each(|(&index, weight)| spread[index] = *weight);
        spread
    };
    let gram = Cholesky::of(own.gram())?;
    let projected = |matrix: Mat<f64>| {
        let weights = gram.solve(&(&own.targets - own.apply(&matrix)));
        symmetric(&(matrix + own.adjoint(&weights)))
    };
    let start = projected(projected(Mat::identity(all.rows.ncols(), all.rows.ncols())));

    // A constraint that follows from others may contradict them.
    let misses = &all.targets - all.apply(&start);
    let worst = (0..misses.nrows()).max_by(|a, b| misses[*a].abs().total_cmp(&misses[*b].abs()))?;
    let likeness =
        zip!(&(&own.rows * all.rows.row(worst).transpose())).map(|unzip!(cosine)| cosine * cosine);
    let mut weights = spread(&gram.solve(&likeness));
    weights[worst] -= 1.0;
    let (sign, lift) = (misses[worst].signum(), 0.5 * misses[worst].abs() / all.targets.sum());
    let contradiction =
        check(Candidate::Weights(zip!(&weights).map(|unzip!(weight)| sign * weight + lift)));

    contradiction.or_else(|| {
        follow_path(&own, start, |candidate| match candidate {
            Candidate::Matrix(matrix) => check(Candidate::Matrix(projected(matrix))),
            Candidate::Weights(weights) => check(Candidate::Weights(spread(&weights))),
        })
    })
}

/// As many constraints as are independent, by Cholesky's method with pivots.
fn independent(all: &Constraints<f64>) -> Vec<usize> {
    let (count, dimension) = all.rows.shape();
    let mut factor = Mat::<f64>::zeros(count, count.min(dimension * (dimension + 1) / 2));
    let (mut left, mut chosen) = (vec![1.0f64; count], Vec::new());
    while let Some(next) = (0..count)
        .max_by(|a, b| left[*a].total_cmp(&left[*b]))
        .filter(|&next| left[next] > DEPENDENT && chosen.len() < factor.ncols())
    {
        let known = factor.subcols(0, chosen.len());
        let (cosines, explained) =
            (&all.rows * all.rows.row(next).transpose(), known * known.row(next).transpose());
        let pivot = left[next].sqrt();
        for row in 0..count {
            let value = (cosines[row] * cosines[row] - explained[row]) / pivot;
            factor[(row, chosen.len())] = value;
            left[row] -= value * value;
        }
        left[next] = 0.0;
        chosen.push(next);
    }
    chosen
}

/// Maximises t with A(P) + t = b, and minimises b'y with Z = A*(y) and Σ y fixed, by the steps of
/// Helmberg, Kojima and Monteiro. `start` meets the equalities.
fn follow_path(
    own: &Constraints<f64>,
    start: Mat<f64>,
    check: impl Fn(Candidate) -> Option<Certificate>,
) -> Option<Certificate> {
    let (count, dimension) = own.rows.shape();
    let ones = Col::<f64>::ones(count);
    let mut shift = least_eigenvalue(&start)? - 0.5 * start.norm_max().max(1.0);
    let (mut primal, mut weights, mut centring) =
        (shifted(start, -shift), &ones * (dimension as f64 / count as f64), 0.3);
    for _ in 0..MAX_STEPS {
        let (dual, fit) = (own.adjoint(&weights), shifted(primal.clone(), shift));
        let bound = own.targets.transpose() * &weights;
        let candidate = match Cholesky::of(fit.clone()) {
            Some(_) => Some(Candidate::Matrix(fit)),
            None => (bound < 0.0).then(|| Candidate::Weights(weights.clone())),
        };
        if let Some(certificate) = candidate.and_then(&check) {
            return Some(certificate);
        }

        let inverse = dual.llt(Side::Lower).ok()?.inverse();
        let aim = &inverse
            * (centring * (&primal * &dual).diagonal().column_vector().sum() / dimension as f64);
        let [left, right] =
            [&primal, &inverse].map(|middle| &own.rows * middle * own.rows.transpose());
        let schur = Cholesky::of(zip!(&left, &right).map(|unzip!(left, right)| left * right))?;
        let wanted = own.apply(&aim) - &own.targets + &ones * shift;
        let (weights_step, shift_step) = schur.solve_with_sum(&wanted, 0.0, &schur.solve(&ones));
        let dual_step = own.adjoint(&weights_step);
        let primal_step = symmetric(&(aim - &primal - &primal * &dual_step * &inverse));

        let (along_primal, along_dual) =
            (stride(&primal, &primal_step)?, stride(&dual, &dual_step)?);
        primal += primal_step * along_primal;
        shift += shift_step * along_primal;
        weights += weights_step * along_dual;
        centring = (1.0 - along_primal.min(along_dual)).clamp(0.1, 0.8);
    }
    None
}

/// How much of a step keeps the matrix well inside the cone.
fn stride(matrix: &Mat<f64>, step: &Mat<f64>) -> Option<f64> {
    let (Cholesky(factor), mut scaled) = (Cholesky::of(matrix.clone())?, step.clone());
    factor.solve_lower_triangular_in_place(&mut scaled);
    factor.solve_lower_triangular_in_place(scaled.transpose_mut());
    Some(STRIDE / (-least_eigenvalue(&scaled)?).max(STRIDE))
}

fn least_eigenvalue(matrix: &Mat<f64>) -> Option<f64> {
    matrix
        .is_all_finite()
        .then(|| matrix.self_adjoint_eigenvalues(Side::Lower).ok()?.first().copied())?
}
