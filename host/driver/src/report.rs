//! The result of one episode, as `run --json` prints it.

use std::path::{Path, PathBuf};

use sealab_episode::{Entry, Grade, Identity, Outcome, Usage};
use sealab_sdk::{Blueprint, Form, Measurement, Values};
use serde::Serialize;

use crate::desk::measurements;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub universe: String,
    pub sensor: String,
    pub scientist: String,
    pub camera: Option<u8>,
    pub seed: u64,
    pub repeat: u32,
    #[serde(flatten)]
    verdict: Verdict,
    /// Why the episode was forfeited or faulted.
    pub reason: Option<String>,
    /// Whether the scientist used the `true_form` capability.
    pub told_form: bool,
    /// Whether any plugin was an imitation.
    pub stand_in: bool,
    pub form: Option<String>,
    /// The sealed law, with its constants written in.
    pub law: Option<String>,
    pub true_law: Option<String>,
    pub true_constants: Option<Values>,
    #[serde(skip)]
    pub true_form: Option<Form>,
    /// Of language models, if any was called.
    pub usage: Option<Usage>,
    pub plugins: Plugins,
    pub ledger: PathBuf,
    pub head: String,
    #[serde(skip)]
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plugins {
    pub universe: Identity,
    pub sensor: Identity,
    pub scientist: Identity,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Verdict {
    Scored(Grade),
    Unscored { outcome: Outcome },
}

impl Report {
    /// `entries` are a whole ledger.
    pub(crate) fn new(
        entries: Vec<Entry>,
        seed: u64,
        blueprint: &Blueprint,
        ledger: &Path,
        head: &str,
    ) -> Self {
        let Some(Entry::Open(opening)) = entries.first() else {
            unreachable!("a session records its opening first")
        };
        let (universe, sensor, scientist) =
            (opening.universe.clone(), opening.sensor.clone(), opening.scientist.clone());
        let mut report = Self {
            universe: universe.name.clone(),
            sensor: sensor.name.clone(),
            scientist: scientist.name.clone(),
            camera: opening.camera,
            seed,
            repeat: opening.repeat,
            usage: Usage::of(&entries),
            verdict: Verdict::Unscored { outcome: Outcome::Fault },
            reason: None,
            told_form: false,
            stand_in: universe.stand_in || sensor.stand_in || scientist.stand_in,
            form: None,
            law: None,
            true_law: None,
            true_constants: None,
            true_form: None,
            plugins: Plugins { universe, sensor, scientist },
            ledger: ledger.into(),
            head: head.into(),
            entries: Vec::new(),
        };
        for entry in &entries {
            match entry {
                Entry::TrueForm {} => report.told_form = true,
                Entry::Seal(seal) => {
                    report.law = seal.theory().map(|theory| theory.written_with(&seal.constants))
                }
                Entry::Forfeit { reason } | Entry::Fault { reason } => {
                    report.reason = Some(reason.clone())
                }
                Entry::Grade(grade) => report.verdict = Verdict::Scored(grade.clone()),
                Entry::Reveal(reveal) => {
                    let world = &reveal.world;
                    let form = world.true_form(blueprint).expect("the world was drawn from it");
                    report.true_form = Some(form.clone());
                    let theory = blueprint
                        .theory(form)
                        .unwrap_or_else(|| format!("# {}", form.summary).as_str().into());
                    report.true_law = Some(theory.written_with(&world.constants));
                    (report.form, report.true_constants) =
                        (Some(world.form.clone()), Some(world.constants.clone()));
                }
                _ => {}
            }
        }
        Self { entries, ..report }
    }

    /// A fault has none.
    pub fn grade(&self) -> Option<&Grade> {
        match &self.verdict {
            Verdict::Scored(grade) => Some(grade),
            Verdict::Unscored { .. } => None,
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.grade().map_or(Outcome::Fault, |grade| grade.outcome)
    }

    pub fn measurements(&self) -> impl Iterator<Item = &Measurement> {
        measurements(&self.entries)
    }
}
