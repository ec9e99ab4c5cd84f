//! A problem's own questions to a scientist.

use serde::{Deserialize, Serialize};

use crate::{Brief, Measurement, Query, Question, Seal, Value};

/// One sitting of a fresh scientist, which may run no experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    pub scientist: String,
    /// Another repeat has other replies from models.
    #[serde(default)]
    pub repeat: u32,
    pub brief: Brief,
    #[serde(default)]
    pub measurements: Vec<Measurement>,
    #[serde(default)]
    pub questions: Vec<Question>,
    /// Without one the scientist investigates, and seals.
    #[serde(default)]
    pub query: Option<Query>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// To a query. It is null from a scientist that answers none.
    pub reply: Value,
    /// With its forecast, even if it sealed a law alone.
    pub seal: Option<Seal>,
    /// Why the scientist forfeited, if it did.
    pub failure: Option<String>,
    /// The versions that their providers say they served.
    pub models: Vec<String>,
    pub usd: f64,
}
