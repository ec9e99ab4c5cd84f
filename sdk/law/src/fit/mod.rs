//! Multi-start least squares for any [`Model`].

mod descent;
mod loss;
mod objective;
mod search;
mod uncertainty;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Model, Result, Series, Trial, Values};
use descent::{Descent, Goal};
use loss::Scoring;
use objective::{Objective, Window};

pub use uncertainty::Estimate;

/// The most constants fitted at once.
pub const MAX_UNKNOWNS: usize = 64;
/// Noise is estimated from the residuals, and the fit repeated until that estimate settles.
const MAX_NOISE_ROUNDS: usize = 5;
const MAX_ITERATIONS: u64 = 500;

/// What one trial read, with gaps where it read nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    pub trial: Trial,
    pub values: Series,
}

/// What is known of a constant before the fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Unknown {
    /// Where the search begins: the middle of the range, or else 1, if absent.
    pub guess: Option<f64>,
    /// The search covers this range and stays in it. Equal ends fix the constant.
    pub range: Option<[f64; 2]>,
}

/// How misses are weighed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Weighs each observable by its own noise, discounts outliers, and widens the covariance
    /// when errors are correlated in time.
    #[default]
    Robust,
    /// The plain sum of squares.
    Ordinary,
}

/// The constants that fit best, and how well the data fix them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub constants: Values,
    /// `None` for a constant that the data cannot tell from the others.
    pub stderr: BTreeMap<String, Option<f64>>,
    /// Rows and columns are in the order of `constants`.
    pub covariance: Vec<Vec<f64>>,
    /// The sum of the squared residuals.
    pub rss: f64,
    /// How many readings were fitted.
    pub readings: usize,
    pub degrees_of_freedom: usize,
    /// The relative accuracy at which the model was run.
    pub tolerance: f64,
}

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
            return Ok(uncertainty::summarise(&whole, &scoring, &end));
        }
        (best.point, scoring) = (end.point, next);
    }
}
