//! Multi-start least squares for any [`Model`].

mod descent;
mod loss;
mod objective;
mod roughness;
mod search;
mod uncertainty;

use std::collections::BTreeMap;

use crate::{Dataset, Error, Fit, Loss, Model, Result, Unknown};
use descent::{Descent, Goal};
use loss::Scoring;
use objective::{Objective, Window};

/// The most constants fitted at once.
pub const MAX_UNKNOWNS: usize = 64;
/// Noise is estimated from the residuals, and the fit repeated until that estimate settles.
const MAX_NOISE_ROUNDS: usize = 5;
const MAX_ITERATIONS: u64 = 500;

/// Fits a model's constants to data.
///
/// Too few readings are an [`Invalid`](crate::ErrorKind::Invalid) error, and a search that does not
/// converge is a [`Failed`](crate::ErrorKind::Failed) one. A starting guess is never returned as a fit.
pub fn fit(
    model: &dyn Model,
    data: &[Dataset],
    unknowns: &BTreeMap<String, Unknown>,
    loss: Loss,
) -> Result<Fit> {
    let objective = Objective::new(model, data, unknowns)?;
    let mut best = search::search(&objective, loss)?;
    let whole = objective.through(Window::WHOLE);
    let mut scoring = Scoring::for_noise(&best.sample, &best.residuals, loss);
    let mut rounds_left = MAX_NOISE_ROUNDS;
    loop {
        rounds_left -= 1;
        let goal = Goal {
            reduction: scoring.negligible_reduction(whole.readings()),
            max_iterations: MAX_ITERATIONS,
        };
        let end = Descent::new(&whole, &scoring, goal).from(vec![best.point])?.remove(0);
        if !scoring.defines_enough(&end.residuals) {
            return Err(Error::failed("the fit did not converge: the law diverges or is undefined where there are readings")
                .hint("give guesses or ranges nearer to the true constants"));
        }
        if !end.point.is_empty() && end.jacobian.iter().all(|slope| *slope == 0.0) {
            return Err(Error::invalid(
                "too little data: no reading depends on any of the constants",
            ));
        }
        if !end.converged {
            return Err(Error::failed(format!(
                "the fit did not converge in {MAX_ITERATIONS} iterations"
            ))
            .hint("a constant may be running away; give it a range, or simplify the law"));
        }
        let next = Scoring::for_noise(&whole, &end.residuals, loss);
        if next.resembles(&scoring) || rounds_left == 0 {
            return uncertainty::summarise(&whole, &scoring, &end);
        }
        (best.point, scoring) = (end.point, next);
    }
}

/// Improves on guesses that are already near, in a bounded time, and returns the best point reached.
pub fn refine(
    model: &dyn Model,
    data: &[Dataset],
    unknowns: &BTreeMap<String, Unknown>,
    loss: Loss,
) -> Result<Fit> {
    let objective = Objective::new(model, data, unknowns)?;
    let whole = objective.through(Window::WHOLE);
    let point = objective.free.iter().map(|(_, unknown)| unknown.first()).collect();
    let scoring = Scoring::for_search(&objective, loss);
    let goal = Goal { reduction: 0.02, max_iterations: 10 };
    let near = Descent::new(&whole, &scoring, goal).from(vec![point])?.remove(0);
    let scoring = Scoring::for_noise(&whole, &near.residuals, loss);
    let goal = Goal { reduction: scoring.negligible_reduction(whole.readings()), ..goal };
    let end = Descent::new(&whole, &scoring, goal).from(vec![near.point])?.remove(0);
    uncertainty::summarise(&whole, &scoring, &end)
}
