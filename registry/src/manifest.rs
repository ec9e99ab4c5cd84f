//! `plugin.toml`: what a plugin is, and what it asks of the host.

use sealab_sdk::{Result, read_toml};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub kind: Kind,
    pub version: String,
    #[serde(default)]
    pub description: String,
    /// The host grants no others.
    #[serde(default)]
    pub capabilities: Vec<Capability>,
    /// Marks an imitation of something else, whose results are no evidence about the real thing.
    #[serde(default)]
    pub stand_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Universe,
    Sensor,
    Scientist,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// The form of the hidden law, as a model with the ranges of its constants.
    TrueForm,
}

impl Manifest {
    pub fn parse(label: &str, text: &str) -> Result<Self> {
        read_toml(label, text)
    }

    /// A universe file is its own manifest. Its digest stands in for a version.
    pub(crate) fn of_universe_file(name: String, description: String) -> Self {
        Self {
            name,
            kind: Kind::Universe,
            version: String::new(),
            description,
            capabilities: Vec::new(),
            stand_in: false,
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Universe => "universe",
            Self::Sensor => "sensor",
            Self::Scientist => "scientist",
        }
    }
}
