//! The episodes that a problem plays, and those that it reads.

use serde::{Deserialize, Serialize};

use crate::{Advice, Column};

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

/// The episodes in a folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Archive {
    /// Those that have a grade, in the order of their `id`.
    pub episodes: Vec<PastEpisode>,
    /// Faults, and ledgers that are cut short or do not verify.
    pub unfinished: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastEpisode {
    /// The head of its ledger.
    pub id: String,
    /// With its options, and the start of its digest.
    pub universe: String,
    /// Equal for episodes of one world. It tells nothing of the world.
    pub world: String,
    pub scientist: String,
    pub sensor: String,
    pub camera: Option<u8>,
    pub forfeit: bool,
    /// Whether its universe is here to play it again.
    pub is_installed: bool,
    /// Its law and its explanation, if it sealed either.
    pub sealed: Option<Advice>,
}

/// The tests of a past episode, put to a fresh scientist that may run no experiment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retest {
    pub episode: String,
    pub scientist: String,
    /// What its brief says besides.
    pub advice: Option<Advice>,
    /// Whether it gets that episode's readings.
    pub with_readings: bool,
    /// Another repeat has other replies from models.
    pub repeat: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retested {
    pub score: Score,
    pub sealed: Option<Advice>,
    /// At each probe of the ordinary tests, the forecast less the truth, as a share of the truth's
    /// span and at most 1 in size. A forfeit has none.
    pub misses: Column,
    pub usd: f64,
}
