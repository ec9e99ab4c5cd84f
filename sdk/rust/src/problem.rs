//! Open problems: research questions put through measure, seal, then grade.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use serde_json::{Value, json};

use crate::Result;
use crate::protocol::{Call, Host};

pub trait Problem: Send {
    /// `arguments` are the words that follow the problem's name on the command line.
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings>;
}

/// A problem's ledger, and its way to run episodes.
pub struct Notebook<'a>(pub &'a dyn Host);

/// A labelled entry in a ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub label: String,
    pub value: Value,
}

/// An episode to play. Plugins are named as on the command line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EpisodePlan {
    pub universe: String,
    pub sensor: String,
    pub scientist: String,
    #[serde(default)]
    pub camera: u8,
    /// Equal seeds give equal worlds within one run of a problem.
    #[serde(default)]
    pub seed: u64,
}

/// The main figures of an episode's grade. A forfeit has the worst of each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub forfeit: bool,
    pub error: f64,
    pub pass: bool,
    pub stretch_error: f64,
    pub strict: bool,
    pub coverage: f64,
    pub interval_score: f64,
    pub reward: f64,
}

/// What a problem found, for the host to render.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Findings {
    /// The conclusion, in a sentence or two.
    pub summary: String,
    /// The headline figures, which are the keys of `--json`.
    pub values: BTreeMap<String, Value>,
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Notebook<'_> {
    /// Commits to a prediction. A label can be sealed once, and only before it is recorded.
    pub fn seal(&self, label: &str, value: Value) -> Result<()> {
        self.0.call(Call::Predict(Note { label: label.into(), value })).map(drop)
    }

    /// Records a measurement.
    pub fn record(&self, label: &str, value: Value) -> Result<()> {
        self.0.call(Call::Record(Note { label: label.into(), value })).map(drop)
    }

    /// Plays an episode. Needs the `episodes` capability. A fault is an error, never a score.
    pub fn play(&self, plan: EpisodePlan) -> Result<Score> {
        self.0.call(Call::Play(plan))?.try_into()
    }
}
