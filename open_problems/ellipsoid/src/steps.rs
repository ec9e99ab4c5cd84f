//! The protocol: calibrate, seal, and only then measure and grade.

use sealab_sdk::{Error, Findings, Result};

use crate::book::Book;
use crate::commands::{Effort, Sealing};
use crate::findings;
use crate::predictors::{self, Conjecture};
use crate::threshold::Threshold;

const FEWEST_CALIBRATED: usize = 3;

pub fn all(
    book: &mut Book<'_>,
    calibration: &[usize],
    mut sealing: Sealing,
    effort: Effort,
) -> Result<Findings> {
    calibrate(
        book,
        &Vec::from_iter(calibration.iter().copied().filter(|d| !sealing.targets.contains(d))),
        effort,
    )?;
    // A target that an earlier run began to measure has its seals already, or can have none.
    let unsealed = sealing
        .targets
        .iter()
        .all(|&d| book.is_measured(d) && book.seals.iter().all(|own| own.d != d));
    sealing.targets.retain(|&d| unsealed || !book.is_measured(d));
    if !sealing.targets.is_empty() {
        seal(book, &sealing, None)?;
    }
    grade(book, effort)
}

pub fn measure(book: &mut Book<'_>, d: usize, effort: Effort) -> Result<Findings> {
    let trials = book.measure(d, effort)?;
    Ok(findings::measured(Threshold::of(d, trials), trials))
}

pub fn chance(book: &Book<'_>, d: usize, count: usize, effort: Effort) -> Result<Findings> {
    Ok(findings::chance(d, count, &book.probe(d, count, effort)?))
}

pub fn calibrate(book: &mut Book<'_>, dimensions: &[usize], effort: Effort) -> Result<Findings> {
    dimensions.iter().try_for_each(|&d| book.measure(d, effort).map(drop))?;
    Ok(findings::calibrated(&book.thresholds()))
}

pub fn seal(
    book: &mut Book<'_>,
    Sealing { targets, model }: &Sealing,
    own: Option<Conjecture>,
) -> Result<Findings> {
    if let Some(d) = targets.iter().find(|&&d| book.is_measured(d)) {
        return Err(Error::invalid(format!(
            "d = {d} has been measured here already, so nothing can be sealed for it"
        ))
        .hint("choose other `--targets`, or begin afresh with another `--out`"));
    }
    let calibration = book.thresholds();
    if (own.is_none() || model.is_some()) && calibration.len() < FEWEST_CALIBRATED {
        return Err(Error::invalid(format!(
            "the predictors need {FEWEST_CALIBRATED} measured dimensions, and there are {}",
            calibration.len()
        ))
        .hint("first run `calibrate` with the same `--out`, and enough `--trials`"));
    }
    let mut predictors = match own {
        Some(own) => match targets.iter().find(|&&d| book.sealed(d, &own.name).is_some()) {
            Some(d) => {
                return Err(Error::invalid(format!(
                    "`{}` is sealed already for d = {d}",
                    own.name
                ))
                .hint("give another `--name`"));
            }
            None => vec![own.predictor(targets)?],
        },
        None => predictors::usual(&calibration, targets),
    };
    predictors.extend(
        model
            .as_ref()
            .map(|model| predictors::of_model(book.notebook, model, &calibration, targets))
            .transpose()?,
    );
    predictors.into_iter().try_for_each(|predictor| book.seal(predictor, targets))?;
    Ok(findings::sealed(&book.seals))
}

pub fn grade(book: &mut Book<'_>, effort: Effort) -> Result<Findings> {
    let targets = std::collections::BTreeSet::from_iter(book.seals.iter().map(|own| own.d));
    if targets.is_empty() {
        return Err(Error::invalid("nothing is sealed here")
            .hint("first run `seal`, with the same `--out`"));
    }
    targets.into_iter().try_for_each(|d| book.measure(d, effort).map(drop))?;
    Ok(findings::graded(book))
}
