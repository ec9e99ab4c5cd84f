//! Plays episodes in this process, with the test as the scientist.

use std::cell::RefCell;
use std::fmt::Debug;
use std::path::PathBuf;

use sealab_driver::{LoadedUniverse, Report, Session, Setup, Subject, Verified, play, verify};
use sealab_episode::{Entry, Grade, Input, World};
use sealab_ledger::Writer;
use sealab_registry::{Home, Kind, Registry};
use sealab_sdk::{Answer, Batch, ErrorKind, Lab, Model, Prediction, Result, Seal, Values};
use tempfile::TempDir;

pub struct Bench {
    pub setup: Setup,
    folder: TempDir,
}

impl Bench {
    pub fn new(universe: &str, sensor: &str) -> Self {
        Self::with_scientist(universe, sensor, "idle")
    }

    pub fn with_scientist(universe: &str, sensor: &str, scientist: &str) -> Self {
        let (registry, folder) = (registry(), TempDir::new().unwrap());
        let open = |kind, name| registry.open(kind, name).unwrap();
        let universe = LoadedUniverse::new(open(Kind::Universe, universe)).unwrap();
        let (sensor, scientist) = (open(Kind::Sensor, sensor), open(Kind::Scientist, scientist));
        Self {
            setup: Setup::new(
                universe,
                sensor,
                scientist,
                b"the test key".into(),
                folder.path().into(),
            )
            .unwrap(),
            folder,
        }
    }

    pub fn world(&self, seed: u64) -> World {
        self.setup.universe.world(&self.setup.key, seed, self.setup.form.as_deref()).unwrap()
    }

    /// Lets the setup's scientist play.
    pub fn play(&self, seed: u64) -> Report {
        self.checked(play(&self.setup, seed, &()).unwrap())
    }

    pub fn script(&self, seed: u64, scientist: impl FnOnce(&Lab<'_>)) -> Report {
        let session = RefCell::new(Session::open(&self.setup, seed, &()).unwrap());
        scientist(&Lab(&|call| session.borrow_mut().call(call)));
        self.checked(
            session.into_inner().finish(Input::Forfeit("the script ended".into())).unwrap(),
        )
    }

    /// The true answers to a lab's questions, as points.
    pub fn cheat(&self, seed: u64, lab: &Lab<'_>) -> Vec<Answer> {
        let (world, questions) = (self.world(seed), lab.questions().unwrap());
        let batch = Batch::exact(
            world.constants,
            questions.into_iter().map(|question| question.trial).collect(),
        );
        let runs = self.setup.universe.model(&world.form).simulate(&batch).unwrap().remove(0);
        runs.into_iter().map(Prediction::points).collect()
    }

    pub fn scratch(&self) -> PathBuf {
        TempDir::new_in(&self.folder).unwrap().keep().join("ledger.jsonl")
    }

    /// However an episode went, its ledger verifies.
    fn checked(&self, report: Report) -> Report {
        let verified = verify(&report.ledger, &registry()).unwrap();
        let subject =
            |grade: &Grade| Subject::Episode { grade: grade.clone(), truth_recomputed: true };
        assert_eq!(
            (verified.subject, &verified.head),
            (report.grade().map_or(Subject::Fault, subject), &report.head)
        );
        report
    }
}

/// The built-in plugins, with a home in which nothing is installed.
pub fn registry() -> Registry {
    Registry::new(Home::at(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")))).unwrap()
}

/// Writes entries with a perfect chain, as a forger would, and verifies them.
pub fn forge(bench: &Bench, entries: &[Entry]) -> Result<Verified> {
    let mut writer = Writer::create(bench.scratch()).unwrap();
    entries.iter().for_each(|entry| writer.append(entry).unwrap());
    verify(writer.path(), &registry())
}

pub fn forecast_of(answers: Vec<Answer>) -> Seal {
    Seal { forecast: Some(answers), ..Seal::default() }
}

pub fn values(pairs: &[(&str, f64)]) -> Values {
    pairs.iter().map(|&(name, value)| (name.into(), value)).collect()
}

/// The text of a refusal, after which the episode goes on.
pub fn refused<T: Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Invalid, "{error}");
    error.to_string()
}
