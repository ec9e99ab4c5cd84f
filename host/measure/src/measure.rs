//! The order of a measurement: fit the first half, seal, grade, and only then fit the whole.

use std::path::{Path as FilePath, PathBuf};

use sealab_driver::{Holdout, Watcher};
use sealab_episode::Identity;
use sealab_registry::Plugin;
use sealab_sdk::law::Dataset;
use sealab_sdk::{Body, Brief, Coordinate, Error, Limits, Measurement, Readings, Result};
use serde::Serialize;

use crate::motion::check_length;
use crate::path::{Path, trial};
use crate::release::rows_at_rest;
use crate::{Calibration, Findings, Motion, Situation, forecast, scientist};

/// Longer motions are thinned evenly.
const MAX_ROWS: usize = 10_000;

pub struct Request<'a> {
    /// Finds the law of the forecast, in place of the choice by BIC.
    pub scientist: Option<&'a Plugin>,
    pub calibration: Calibration,
    /// The folder for the ledger.
    pub out: &'a FilePath,
    pub watcher: &'a dyn Watcher,
}

/// The result, as `measure --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Measured {
    #[serde(flatten)]
    pub findings: Findings,
    /// What the first half alone suggested, if no scientist found the law.
    pub sealed_situation: Option<Situation>,
    pub scientist: Option<Identity>,
    /// The scientist's, with its constants.
    pub law: Option<String>,
    pub error: f64,
    pub pass: bool,
    pub coverage: f64,
    pub interval_score: f64,
    pub rows: Rows,
    pub calibration: Calibration,
    pub ledger: PathBuf,
    pub head: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rows {
    /// Those with a time and a position.
    pub read: usize,
    pub before_release: usize,
    pub seen: usize,
    pub held_back: usize,
    /// Of those seen and held back, the ones that the reported values come from.
    pub fitted: usize,
}

pub fn measure(motion: &Motion, request: &Request<'_>) -> Result<Measured> {
    let (read, names) = (motion.path()?, motion.names());
    if read.extent() <= 1e-12 * read.points[0].norm() {
        return Err(Error::invalid("nothing moves").hint("follow an object that does"));
    }
    let before_release = rows_at_rest(&read);
    check_length(read.len() - before_release, "after the release")?;
    let path = read.select(before_release..read.len()).thinned(MAX_ROWS);
    let half = path.len().div_ceil(2);
    let (seen, held_back) = (path.select(0..half), path.select(half..path.len()));

    let (brief, asked) = (brief(&path, &names), trial(&held_back.times, path.times[0]));
    let measurement = measurement(&seen, &names);
    let (sealed_situation, scientist, mut seal) = match request.scientist {
        Some(plugin) => scientist::seal(plugin, &brief, &measurement, &asked, request.watcher)
            .map(|(identity, seal)| (None, Some(identity), seal))?,
        None => forecast::seal(&seen, &names, &held_back.times)
            .map(|(situation, seal)| (Some(situation), None, seal))?,
    };
    if request.watcher.cancelled() {
        return Err(Error::failed("the run was cancelled"));
    }
    for answer in seal.forecast.iter_mut().flatten() {
        forecast::allow_for_the_unseen(answer, &seen, &names, &held_back.times, motion.distortion);
    }
    let law = seal.theory().map(|theory| theory.written_with(&seal.constants));
    let source = motion.source.clone();
    let holdout = Holdout { source, scientist: scientist.clone(), brief, seen: measurement, asked };
    let mut graded = holdout.seal(seal, request.out)?.grade(held_back.columns(&names))?;

    let findings = Findings::of(&path, sealed_situation, &request.calibration);
    let findings = graded.conclude(findings.ok_or_else(unexplained))?;
    let (grade, fitted) = (&graded.grade, findings.rows);
    Ok(Measured {
        findings,
        sealed_situation,
        scientist,
        law,
        error: grade.error,
        pass: grade.pass,
        coverage: grade.coverage,
        interval_score: grade.interval_score,
        rows: Rows {
            read: read.len(),
            before_release,
            seen: half,
            held_back: held_back.len(),
            fitted,
        },
        calibration: request.calibration,
        ledger: graded.ledger.path().into(),
        head: graded.ledger.head().into(),
    })
}

pub(crate) fn unexplained() -> Error {
    Error::invalid("no law can be fitted to these readings")
        .hint("check that the times and the positions are those of one moving object")
}

fn measurement(path: &Path, names: &[String]) -> Measurement {
    let Dataset { trial, values, confidence } = path.dataset(names);
    Measurement { trial, readings: Readings { values, confidence, ..Readings::default() } }
}

/// It tells of the times of the path, and nothing of its positions.
fn brief(path: &Path, names: &[String]) -> Brief {
    // Two coordinates are graded together, as the distance of one body from its forecast.
    let body = <&[String; 2]>::try_from(names).ok().map(|names| {
        let [x, y] = names.clone().map(Coordinate::Observed);
        ("object".into(), Body { x, y, radius: None, size: None, colour: None })
    });
    Brief {
        advice: None,
        universe: "recording".into(),
        description: "The first half of one object's motion.".into(),
        observe: names.to_vec(),
        start: String::new(),
        controls: [].into(),
        bodies: body.into_iter().collect(),
        is_static: false,
        substeps: 8,
        tick_rate: Some((8 * path.len()).max(480) as f64 / path.duration()),
        sensor: "tracked positions, with errors of unknown size".into(),
        limits: Limits { experiments: 0, seconds: path.duration(), ..Limits::default() },
    }
}
