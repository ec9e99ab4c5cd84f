//! One run of an open problem: serves its notebook, and keeps its ledger.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sealab_episode::{Identity, Outcome};
use sealab_ledger::{Chain, Writer};
use sealab_registry::{Capability, Kind, Plugin, Registry, fresh_secret};
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{EpisodePlan, Error, Findings, Note, Result, Score, Seed};
use serde::{Deserialize, Serialize};

use crate::setup::{dated_name, identity};
use crate::{LoadedUniverse, Setup, Subject, Verified, Watcher, play};

/// The keys that the host adds to a problem's own in its JSON.
const HOST_KEYS: [&str; 5] = ["problem", "summary", "tables", "ledger", "head"];

pub struct Inquiry<'a> {
    pub problem: &'a Plugin,
    pub arguments: &'a [String],
    pub registry: &'a Registry,
    /// The key of its episodes. A problem sees grades, so it must not be the user's own.
    pub key: Seed,
    pub watcher: &'a dyn Watcher,
}

pub struct Solved {
    pub findings: Findings,
    pub ledger: PathBuf,
    pub head: String,
}

/// What a problem's ledger records.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
pub(crate) enum Page {
    Problem { sealab: String, problem: Identity, arguments: Vec<String> },
    Prediction(Note),
    Record(Note),
    Episode { plan: EpisodePlan, score: Score, head: String },
    Findings(Findings),
    Fault { reason: String },
}

/// The labels that have been sealed or recorded, and so can no longer be sealed.
#[derive(Default)]
struct Labels(BTreeSet<String>);

struct Desk<'a> {
    inquiry: &'a Inquiry<'a>,
    folder: PathBuf,
    ledger: RefCell<Writer>,
    labels: RefCell<Labels>,
    /// The latest episode's plugins, which the next one is likely to use too.
    setup: RefCell<Option<([String; 3], Setup)>>,
}

impl Inquiry<'_> {
    /// Runs the problem in a new folder under `out`, which also gets the ledgers of its episodes.
    pub fn run(&self, out: &Path) -> Result<Solved> {
        let folder = out
            .join(dated_name(&self.problem.package.manifest.name, &hex::encode(fresh_secret()?.0)));
        let mut ledger = Writer::create(folder.join("problem.jsonl"))?;
        let (sealab, arguments) = (env!("CARGO_PKG_VERSION").into(), self.arguments.to_vec());
        ledger.append(&Page::Problem {
            sealab,
            problem: identity(self.problem),
            arguments: arguments.clone(),
        })?;

        let desk = Desk {
            inquiry: self,
            folder,
            ledger: ledger.into(),
            labels: RefCell::default(),
            setup: RefCell::default(),
        };
        let answer = self.problem.call(Call::Solve { arguments }, &desk);
        let findings =
            answer.and_then(|findings| check(findings).map_err(|error| self.problem.blame(error)));
        let mut ledger = desk.ledger.into_inner();
        ledger.append(
            &findings
                .clone()
                .map_or_else(|error| Page::Fault { reason: error.message }, Page::Findings),
        )?;
        Ok(Solved { findings: findings?, ledger: ledger.path().into(), head: ledger.head().into() })
    }

    fn set_up(&self, plan: &EpisodePlan, out: &Path) -> Result<Setup> {
        // A path would let a stranger's problem read or run any file, so only the user can give one.
        let open = |kind, name: &String| match self.arguments.contains(name) {
            true => self.registry.open(kind, name),
            false => self.registry.open_registered(kind, name),
        };
        let universe = LoadedUniverse::new(open(Kind::Universe, &plan.universe)?)?;
        let (sensor, scientist) =
            (open(Kind::Sensor, &plan.sensor)?, open(Kind::Scientist, &plan.scientist)?);
        Setup::new(universe, sensor, scientist, self.key.0.into(), out.into())
    }
}

impl Host for Desk<'_> {
    fn call(&self, call: Call) -> Result<Reply> {
        self.keep_waiting()?;
        let (page, reply) = match call {
            Call::Predict(note) => (Page::Prediction(note), Reply::Done),
            Call::Record(note) => (Page::Record(note), Reply::Done),
            Call::Play(plan) => {
                let (score, head) = self.play(&plan)?;
                (Page::Episode { plan, score: score.clone(), head }, score.into())
            }
            call => return Err(call.refusal()),
        };
        self.labels.borrow_mut().admit(&page)?;
        self.ledger.borrow_mut().append(&page).map(|()| reply)
    }

    fn keep_waiting(&self) -> Result<()> {
        if self.inquiry.watcher.cancelled() {
            Err(Error::closed("the run was cancelled"))
        } else {
            Ok(())
        }
    }
}

impl Desk<'_> {
    fn play(&self, plan: &EpisodePlan) -> Result<(Score, String)> {
        if !self.inquiry.problem.package.manifest.asks_for(Capability::Episodes) {
            return Err(Error::failed(
                "it played an episode, but its manifest does not ask for `episodes`",
            ));
        }
        let names = [&plan.universe, &plan.sensor, &plan.scientist].map(String::clone);
        let kept = self.setup.take().filter(|(kept, _)| *kept == names);
        let mut setup =
            kept.map_or_else(|| self.inquiry.set_up(plan, &self.folder), |(_, setup)| Ok(setup))?;
        setup.camera = plan.camera.try_into()?;
        let report = play(&setup, plan.seed, self.inquiry.watcher)?;
        self.setup.replace(Some((names, setup)));

        let fault = || {
            Error::failed(format!(
                "an episode faulted: {}",
                report.reason.as_deref().unwrap_or_default()
            ))
        };
        let grade = report.grade().ok_or_else(fault)?;
        let score = Score {
            forfeit: grade.outcome == Outcome::Forfeit,
            error: grade.error,
            pass: grade.pass,
            stretch_error: grade.stretch_error,
            strict: grade.strict,
            coverage: grade.coverage,
            interval_score: grade.interval_score,
            reward: grade.reward,
        };
        Ok((score, report.head))
    }
}

impl Labels {
    fn admit(&mut self, page: &Page) -> Result<()> {
        let (Page::Prediction(Note { label, .. }) | Page::Record(Note { label, .. })) = page else {
            return Ok(());
        };
        if !self.0.insert(label.clone()) && matches!(page, Page::Prediction(_)) {
            return Err(Error::invalid(format!(
                "`{label}` cannot be sealed, as it is already sealed or recorded"
            )));
        }
        Ok(())
    }
}

fn check(findings: Findings) -> Result<Findings> {
    if let Some(key) = HOST_KEYS.into_iter().find(|key| findings.values.contains_key(*key)) {
        return Err(Error::failed(format!(
            "its findings have a value named `{key}`, which the host uses"
        )));
    }
    match findings
        .tables
        .iter()
        .find(|table| table.rows.iter().any(|row| row.len() != table.columns.len()))
    {
        Some(table) => Err(Error::failed(format!(
            "its table {:?} has a row that does not fit its columns",
            table.title
        ))),
        None => Ok(findings),
    }
}

pub(crate) fn verify(Chain { entries, head }: Chain<Page>) -> Result<Verified> {
    let subject = match entries.last() {
        Some(Page::Findings(_)) => Subject::Problem,
        Some(Page::Fault { .. }) => Subject::Fault,
        _ => {
            return Err(Error::failed(
                "it stops before any findings: it was cut short, or its problem never ended",
            ));
        }
    };
    let mut labels = Labels::default();
    for (index, page) in entries.iter().enumerate().take(entries.len() - 1).skip(1) {
        let admitted = match page {
            Page::Problem { .. } | Page::Findings(_) | Page::Fault { .. } => {
                Err(Error::failed("it is out of order"))
            }
            page => labels.admit(page),
        };
        admitted.map_err(|error| error.within(format!("line {}", index + 1)))?;
    }
    Ok(Verified { head, entries: entries.len(), subject })
}
