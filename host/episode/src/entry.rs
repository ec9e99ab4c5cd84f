//! What an episode's ledger records.

use std::collections::BTreeMap;

use sealab_sdk::{Brief, Measurement, Note, Question, Seal, Seed};
use serde::{Deserialize, Serialize};

use crate::{Exchange, Grade, Script, Segmentation, TestTruth, World};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
pub enum Entry {
    Open(Box<Opening>),
    /// The scientist was told the form of the law.
    TrueForm {},
    Experiment(Measurement),
    Refusal {
        attempt: Attempt,
        reason: String,
    },
    Chat(Box<Exchange>),
    Segment(Box<Segmentation>),
    Python(Script),
    Note(Note),
    Questions(Vec<Question>),
    Seal(Seal),
    Forfeit {
        reason: String,
    },
    Truth(Vec<TestTruth>),
    Grade(Grade),
    Reveal(Reveal),
    /// Ends the ledger with no reveal, so that the world can be played again.
    Fault {
        reason: String,
    },
}

/// The first entry. It commits to the world and tells nothing of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    /// The version of the host.
    pub sealab: String,
    pub universe: Identity,
    pub sensor: Identity,
    pub scientist: Identity,
    /// The camera level, if the sensor reads frames or imitates one that does.
    pub camera: Option<u8>,
    /// Which playing of this world it is. Each has its own noise, and its own replies from models.
    #[serde(default)]
    pub repeat: u32,
    /// The head of the episode whose world and readings it takes up, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retest_of: Option<String>,
    pub brief: Brief,
    pub commitment: String,
}

/// Exactly which plugin took part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub version: String,
    pub digest: String,
    pub options: BTreeMap<String, String>,
    /// `builtin`, `file`, `native`, `wasm` or `process`, or `remote` for an agent that calls in.
    pub transport: String,
    /// Whether it was kept from the host's files and memory. Otherwise it was trusted.
    pub confined: bool,
    pub stand_in: bool,
}

/// What a refused turn tried to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    Experiment,
    Seal,
}

/// The last entry: what the opening committed to. The key is never in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reveal {
    pub world: World,
    pub salt: Seed,
    /// The text of a universe that is a file.
    pub universe_file: Option<String>,
}

impl Identity {
    /// As a user would name it, with its options.
    pub fn label(&self) -> String {
        let options = self.options.iter().map(|(name, value)| format!("{name}={value}"));
        format!("{}:{}", self.name, Vec::from_iter(options).join(",")).trim_end_matches(':').into()
    }
}

impl Entry {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Open(_) => "open",
            Self::TrueForm {} => "true_form",
            Self::Experiment(_) => "experiment",
            Self::Refusal { .. } => "refusal",
            Self::Chat(_) => "chat",
            Self::Segment(_) => "segment",
            Self::Python(_) => "python",
            Self::Note(_) => "note",
            Self::Questions(_) => "questions",
            Self::Seal(_) => "seal",
            Self::Forfeit { .. } => "forfeit",
            Self::Truth(_) => "truth",
            Self::Grade(_) => "grade",
            Self::Reveal(_) => "reveal",
            Self::Fault { .. } => "fault",
        }
    }
}
