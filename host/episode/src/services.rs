//! What the ledger keeps of the services that a scientist or a sensor used.

use sealab_sdk::Value;
use serde::{Deserialize, Serialize};

use crate::Entry;

/// One call of a language model. `docs/models.md` says how to rebuild its request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub provider: String,
    pub endpoint: String,
    /// The version that the provider says it served.
    pub served_model: Option<String>,
    /// The request as it was sent, without its tools and messages.
    pub settings: Value,
    /// `None` if they are those of the call before.
    pub tools: Option<Value>,
    /// How many messages of the call before come first.
    pub kept: usize,
    pub messages: Vec<Value>,
    pub response: Value,
    pub tokens: Tokens,
    /// What it cost, and how long it took, when it was bought.
    pub usd: f64,
    /// The part of `usd` that is the worst case of tries that did not report their cost.
    pub unconfirmed_usd: f64,
    pub seconds: f64,
    pub tries: u32,
    /// Whether it came from the cache.
    pub replayed: bool,
}

/// One call of SAM, made for the experiment that follows it. Its last five fields are as above.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segmentation {
    pub provider: String,
    pub endpoint: String,
    pub served_model: Option<String>,
    pub prompt: String,
    pub reply_sha256: String,
    /// As billed.
    pub frames: u64,
    pub usd: f64,
    pub unconfirmed_usd: f64,
    pub seconds: f64,
    pub tries: u32,
    pub replayed: bool,
}

/// What a call is billed by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    /// The parts of `input` that were read from the provider's cache, and written to it.
    pub cached: u64,
    pub written: u64,
    /// A part of `written`.
    pub written_for_an_hour: u64,
    /// With any reasoning.
    pub output: u64,
    /// Of video, for a model that segments.
    #[serde(default)]
    pub frames: u64,
}

/// An agent's code, and what it printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub code: String,
    pub output: String,
}

/// The sum of some calls of models, replayed ones included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: usize,
    pub replayed: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub frames: u64,
    pub usd: f64,
    pub unconfirmed_usd: f64,
    pub seconds: f64,
}

impl Usage {
    /// `None` if no model was called.
    pub fn of(entries: &[Entry]) -> Option<Self> {
        let of_entry = |entry: &Entry| match entry {
            Entry::Chat(exchange) => Self::from(&**exchange),
            Entry::Segment(segmentation) => Self::from(&**segmentation),
            _ => Self::default(),
        };
        Some(entries.iter().map(of_entry).sum()).filter(|usage: &Self| usage.calls > 0)
    }
}

impl From<&Exchange> for Usage {
    fn from(&Exchange { tokens, usd, unconfirmed_usd, seconds, replayed, .. }: &Exchange) -> Self {
        let (input_tokens, output_tokens, replayed) =
            (tokens.input, tokens.output, replayed.into());
        Self {
            calls: 1,
            replayed,
            input_tokens,
            output_tokens,
            frames: 0,
            usd,
            unconfirmed_usd,
            seconds,
        }
    }
}

impl From<&Segmentation> for Usage {
    fn from(
        &Segmentation { frames, usd, unconfirmed_usd, seconds, replayed, .. }: &Segmentation,
    ) -> Self {
        Self {
            calls: 1,
            replayed: replayed.into(),
            frames,
            usd,
            unconfirmed_usd,
            seconds,
            ..Self::default()
        }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.replayed += more.replayed;
        self.input_tokens += more.input_tokens;
        self.output_tokens += more.output_tokens;
        self.frames += more.frames;
        self.usd += more.usd;
        self.unconfirmed_usd += more.unconfirmed_usd;
        self.seconds += more.seconds;
    }
}
