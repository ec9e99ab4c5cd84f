//! Multi-start least squares for any [`Model`].

mod descent;
mod errors;
mod fringe;
mod likelihood;
mod loss;
mod objective;
mod predict;
mod roughness;
mod search;
mod site;
mod uncertainty;

use std::collections::BTreeMap;

use crate::{Dataset, Error, Fit, Loss, Model, Result, Unknown};
use descent::{Criterion, Descent, End, Goal};
use errors::ErrorModel;
use likelihood::Misses;
use loss::Scoring;
use objective::{Objective, Sample, Window};
use site::Site;
use uncertainty::Belief;

/// The most constants fitted at once.
pub const MAX_UNKNOWNS: usize = 64;

const THOROUGH: Effort = Effort { iterations: 500, rounds: 5, minds_events: true };
const QUICK: Effort = Effort { iterations: 3, rounds: 3, minds_events: false };
/// The error model is learnt again after a descent that lowers the deviance by this much.
const UNSETTLING_GAIN: f64 = 4.0;
/// A step of a seventh of a standard error gains this much.
const NEGLIGIBLE_GAIN: f64 = 0.02;

#[derive(Clone, Copy)]
struct Effort {
    /// Of each descent.
    iterations: u64,
    /// Errors are estimated from the residuals, and the descent repeated until both settle.
    rounds: usize,
    /// Whether to look for the staircase that an event makes of a model.
    minds_events: bool,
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
    let (mut site, searched) = search::search(&objective, loss)?;
    let whole = objective.through(Window::WHOLE);
    let scoring = Scoring::for_noise(&searched, &site.residuals, loss);
    if searched.readings() < whole.readings() {
        site = whole.visit(&[site.probe()], scoring.accuracy())?.remove(0);
    }
    let (End { site, converged, .. }, scoring) = settle(&whole, site, scoring, THOROUGH)?;
    if !scoring.defines_enough(&site.residuals) {
        let message =
            "the fit did not converge: the law diverges or is undefined where there are readings";
        return Err(
            Error::failed(message).hint("give guesses or ranges nearer to the true constants")
        );
    }
    if !site.point.is_empty() && site.jacobian.iter().all(|slope| *slope == 0.0) {
        return Err(Error::invalid("too little data: no reading depends on any of the constants"));
    }
    if !converged {
        let message = format!("the fit did not converge in {} iterations", THOROUGH.iterations);
        return Err(Error::failed(message)
            .hint("a constant may be running away; give it a range, or simplify the law"));
    }
    conclude(&whole, site, &scoring, THOROUGH)
}

/// Improves on guesses that are already near, in a few iterations and never over 32.
///
/// Unlike [`fit`], it tries no other start, and returns the best point reached, however poor.
pub fn refine(
    model: &dyn Model,
    data: &[Dataset],
    unknowns: &BTreeMap<String, Unknown>,
    loss: Loss,
) -> Result<Fit> {
    let objective = Objective::new(model, data, unknowns)?;
    let whole = objective.through(Window::WHOLE);
    let site = search::approach(&whole, loss)?;
    let scoring = Scoring::for_noise(&whole, &site.residuals, loss);
    let (end, scoring) = settle(&whole, site, scoring, QUICK)?;
    conclude(&whole, end.site, &scoring, QUICK)
}

/// Descends with errors taken to be independent, until the estimate of their size settles.
fn settle(
    sample: &Sample<'_>,
    mut site: Site,
    mut scoring: Scoring,
    effort: Effort,
) -> Result<(End, Scoring)> {
    let reduction = match scoring.loss {
        Loss::Ordinary => 1e-15,
        // Within a few standard errors is near enough to learn the errors from.
        Loss::Robust => UNSETTLING_GAIN / (sample.readings() as f64).max(400.0),
    };
    let goal = Goal { reduction, max_iterations: effort.iterations };
    let mut rounds_left = effort.rounds;
    loop {
        rounds_left -= 1;
        let end = Descent::new(sample, &scoring, goal).resume(site)?;
        let next = Scoring::for_noise(sample, &end.site.residuals, scoring.loss);
        if next.resembles(&scoring) || rounds_left == 0 {
            return Ok((end, scoring));
        }
        (site, scoring) = (end.site, next);
    }
}

/// Finds the uncertainty. A robust fit first descends again, under a model of its errors.
fn conclude(sample: &Sample<'_>, mut site: Site, scoring: &Scoring, effort: Effort) -> Result<Fit> {
    let misses = Misses::new(sample, &site.residuals);
    if scoring.loss == Loss::Ordinary {
        let belief = Belief::of_least_squares(sample, scoring, &site);
        return Ok(belief.into_fit(sample, &site, misses.ordinary_deviance(sample)));
    }
    let mut errors = ErrorModel::new(sample, &site);
    if misses.are_none() {
        let belief = Belief::of_least_squares(sample, scoring, &site);
        return Ok(belief.into_fit(sample, &site, errors.deviance(sample, &site)));
    }
    let reduction = NEGLIGIBLE_GAIN / sample.readings() as f64;
    let goal = Goal { reduction, max_iterations: effort.iterations };
    for round in 1..=effort.rounds {
        let end = Descent::new(sample, &errors, goal).resume(site)?;
        site = end.site;
        if (round > 1 && end.gain < UNSETTLING_GAIN) || round == effort.rounds {
            break;
        }
        errors.learn(sample, &site);
    }
    let deviance = errors.deviance(sample, &site);
    let mut belief = errors.belief(sample, &site);
    if effort.minds_events {
        roughness::reconsider(&mut belief, sample, &errors, &site)?;
    }
    Ok(belief.into_fit(sample, &site, deviance))
}
