//! An episode on one recording, whose later readings are held back to grade a forecast of them.

use std::path::Path;

use sealab_episode::{Effect, Entry, Episode, Exam, Fact, Grade, Identity, Input, TestTruth};
use sealab_ledger::{Chain, Writer};
use sealab_registry::fresh_secret;
use sealab_sdk::{
    Brief, Column, Error, Measurement, Question, Result, Seal, Series, Trial, Value, Values,
};
use serde::{Deserialize, Serialize};

use crate::setup::dated_name;
use crate::verify::replay;
use crate::{Subject, Verified};

/// All that is known before the seal. The later readings are no part of it.
pub struct Holdout {
    /// Where the readings came from.
    pub source: Value,
    /// Who found the law, if the host did not.
    pub scientist: Option<Identity>,
    /// It allows no experiments.
    pub brief: Brief,
    pub seen: Measurement,
    /// The times of the later readings, on the clock of those that were seen.
    pub asked: Trial,
}

/// A forecast that is in its ledger, and awaits the later readings.
pub struct Sealed {
    seen: Measurement,
    episode: Episode,
    ledger: Writer,
}

/// A graded forecast, whose ledger awaits the findings.
pub struct Graded {
    pub grade: Grade,
    pub ledger: Writer,
}

/// The first and the last entry of the ledger. Those of an episode lie between them.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
enum Cover {
    Measure { sealab: String, source: Value, scientist: Option<Identity>, brief: Box<Brief> },
    Findings(Value),
}

impl Holdout {
    /// Writes the seal to a new ledger under `out`. A malformed seal writes nothing.
    pub fn seal(self, seal: Seal, out: &Path) -> Result<Sealed> {
        let Self { source, scientist, brief, seen, asked } = self;
        let mut episode = Episode::new(brief.clone(), questions(asked));
        let entries = entries(episode.step(Input::Seal(seal)))?;
        let name = dated_name("measure", &hex::encode(fresh_secret()?.0));
        let mut ledger = Writer::create(out.join(name + ".jsonl"))?;
        let sealab = env!("CARGO_PKG_VERSION").into();
        ledger.append(&Cover::Measure { sealab, source, scientist, brief: brief.into() })?;
        ledger.append(&Entry::Experiment(seen.clone()))?;
        entries.iter().try_for_each(|entry| ledger.append(entry))?;
        Ok(Sealed { seen, episode, ledger })
    }
}

impl Sealed {
    /// `held_back` has a reading of each observed name at each time that was asked.
    pub fn grade(self, held_back: Series) -> Result<Graded> {
        let Self { seen, mut episode, mut ledger } = self;
        let tested = Input::Tested { truth: truth(&seen, held_back), constants: Values::new() };
        let mut entries = entries(episode.step(tested))?;
        entries.iter().try_for_each(|entry| ledger.append(entry))?;
        let Some(Entry::Grade(grade)) = entries.pop() else {
            unreachable!("a sealed episode grades the truth that it is given");
        };
        Ok(Graded { grade, ledger })
    }
}

impl Graded {
    /// Ends the ledger with what was found after the grade, or with why nothing was.
    pub fn conclude<T: Serialize>(&mut self, findings: Result<T>) -> Result<T> {
        let payload = match &findings {
            Ok(findings) => serde_json::json!(findings),
            Err(error) => serde_json::json!({ "failure": error.message }),
        };
        self.ledger.append(&Cover::Findings(payload)).and(findings)
    }
}

pub(crate) fn verify(Chain { entries: lines, head }: Chain<Value>) -> Result<Verified> {
    let cover = |line: &Value| Cover::deserialize(line).ok();
    let (Some(Cover::Measure { brief, .. }), Some(Cover::Findings(_))) =
        (cover(&lines[0]), cover(&lines[lines.len() - 1]))
    else {
        return Err(Error::failed(
            "it lacks its opening or its findings: it was cut short, or never ended",
        ));
    };
    let entry = |index: usize| {
        let unknown = |cause| format!("line {} holds no known entry: {cause}", index + 1);
        Entry::deserialize(&lines[index]).map_err(|cause| Error::failed(unknown(cause)))
    };
    let entries: Vec<Entry> = (1..lines.len() - 1).map(entry).collect::<Result<_>>()?;
    let [
        Entry::Experiment(seen),
        Entry::Questions(asked),
        Entry::Seal(_),
        Entry::Truth(stored),
        Entry::Grade(grade),
    ] = &entries[..]
    else {
        return Err(Error::failed(
            "expected `experiment`, `questions`, `seal`, `truth` and `grade`, in this order",
        ));
    };
    let exam = exam_again(&brief, seen, asked, stored).ok_or_else(|| {
        Error::failed("the held-back readings do not follow on from those that were seen")
    })?;
    replay(&entries[1..], 3, &brief, exam, None)?;
    Ok(Verified { head, entries: lines.len(), subject: Subject::Measure { grade: grade.clone() } })
}

/// The exam from the stored times and readings alone, if they have the shape that a grade needs.
fn exam_again(
    brief: &Brief,
    seen: &Measurement,
    asked: &[Question],
    stored: &[TestTruth],
) -> Option<Exam> {
    let (Trial::Timed { times: before, .. }, [Question { trial, .. }], [stored]) =
        (&seen.trial, asked, stored)
    else {
        return None;
    };
    let is_later = matches!(trial, Trial::Timed { times, .. } if times.first() > before.last());
    let is_read = |name: &str| {
        brief.observe.iter().any(|observed| observed == name)
            && stored.get(name).is_some_and(|fact| fact.probes.len() == trial.rows())
    };
    let bodies = brief.bodies.values().flat_map(|body| body.observables());
    let is_whole = bodies.chain(brief.observe.iter().map(String::as_str)).all(is_read);
    let held_back = stored.iter().map(|(name, fact)| (name.clone(), fact.probes.clone())).collect();
    (is_later && trial.check().is_ok() && is_whole)
        .then(|| Exam { questions: questions(trial.clone()), truth: truth(seen, held_back) })
}

fn questions(trial: Trial) -> Vec<Question> {
    vec![Question { stretch: false, trial }]
}

/// A miss counts against the extent of the whole recording, as it does against a whole test's.
fn truth(seen: &Measurement, held_back: Series) -> Vec<TestTruth> {
    let fact = |(name, probes): (String, Column)| {
        let before = || seen.readings.values.get(&name).into_iter().flat_map(Column::present);
        let span = before().chain(probes.present()).collect::<Column>().span();
        let rest = before().last().unwrap_or_default();
        (name, Fact { probes, span, rest })
    };
    vec![held_back.into_iter().map(fact).collect()]
}

/// What the machine asks to have recorded, unless it refuses.
fn entries(effects: Vec<Effect>) -> Result<Vec<Entry>> {
    let entry = |effect| match effect {
        Effect::Record(entry) => Some(Ok(entry)),
        Effect::Reply(Err(refusal)) => Some(Err(refusal)),
        _ => None,
    };
    effects.into_iter().filter_map(entry).collect()
}
