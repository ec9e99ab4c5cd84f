//! An episode that opens on recorded readings, with no experiments left.

use sealab_episode::{Attempt, Entry, Exam, Grade, Identity};
use sealab_registry::Plugin;
use sealab_sdk::{Brief, Error, Limits, Measurement, Query, Result, Seal, Value};

use crate::Watcher;
use crate::desk::Desk;
use crate::player::Rights;
use crate::services::Tab;
use crate::setup::identity;

pub struct Recording {
    pub brief: Brief,
    pub measurements: Vec<Measurement>,
    /// Readings that are held back to grade the seal. Without questions there is no grade.
    pub exam: Exam,
}

pub struct Consultation {
    pub scientist: Identity,
    pub seal: Seal,
    pub grade: Option<Grade>,
}

impl Recording {
    pub fn new(brief: Brief, measurements: Vec<Measurement>) -> Self {
        Self { brief, measurements, exam: Exam::default() }
    }
}

/// Has a fresh copy of a scientist study the readings. A forfeit or a fault is an error.
/// No ledger is written: a caller that keeps one gets each entry through `watcher`.
pub fn consult(
    scientist: &Plugin,
    recording: Recording,
    watcher: &dyn Watcher,
) -> Result<Consultation> {
    let (entries, _) = sit(scientist, recording, None, Tab::default(), watcher)?;
    let (mut seal, mut grade, mut hint) = (None, None, None);
    for entry in entries {
        match entry {
            Entry::Seal(sealed) => seal = Some(sealed),
            Entry::Grade(given) => grade = Some(given),
            Entry::Refusal { attempt: Attempt::Experiment, .. } => {
                hint = Some("the readings are recorded, and `measurements` gives them".into());
            }
            Entry::Forfeit { reason } | Entry::Fault { reason } => {
                return Err(Error { hint, ..Error::failed(reason) });
            }
            _ => {}
        }
    }
    let seal = seal.expect("an episode ends in a seal, a forfeit or a fault");
    Ok(Consultation { scientist: identity(scientist), seal, grade })
}

/// What was recorded while it investigated or, if there is a query, while it gave this reply.
pub(crate) fn sit<'a>(
    scientist: &Plugin,
    Recording { brief, measurements, exam }: Recording,
    query: Option<Query>,
    tab: Tab<'a>,
    watcher: &'a dyn Watcher,
) -> Result<(Vec<Entry>, Value)> {
    let rights = Rights::of(scientist);
    if rights.true_form {
        let reason = "it must be told the true form of the law, and recorded readings have none";
        return Err(scientist.blame(Error::invalid(reason).hint("use `--scientist discoverer`")));
    }
    let instance = scientist.take();
    let brief = Brief { limits: Limits { experiments: 0, ..brief.limits }, ..brief };
    let mut desk = Desk::new(rights, brief, exam, watcher);
    desk.tab = tab;
    measurements.into_iter().for_each(|measurement| desk.record(Entry::Experiment(measurement)));
    let reply = match query {
        Some(query) => desk.interview(scientist, instance, query),
        None => {
            let ending = desk.seat(scientist, instance);
            desk.end(ending);
            Value::Null
        }
    };
    Ok((desk.entries, reply))
}
