//! What the ledger keeps of the services that a scientist used.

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
}

/// An agent's code, and what it printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub code: String,
    pub output: String,
}

/// The sum of an episode's exchanges, replayed ones included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Usage {
    pub calls: usize,
    pub replayed: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: f64,
    pub unconfirmed_usd: f64,
    pub seconds: f64,
}

impl Usage {
    /// `None` if no model was called.
    pub fn of(entries: &[Entry]) -> Option<Self> {
        let mut usage = Self::default();
        for entry in entries {
            if let Entry::Chat(exchange) = entry {
                usage += Self {
                    calls: 1,
                    replayed: exchange.replayed.into(),
                    input_tokens: exchange.tokens.input,
                    output_tokens: exchange.tokens.output,
                    usd: exchange.usd,
                    unconfirmed_usd: exchange.unconfirmed_usd,
                    seconds: exchange.seconds,
                };
            }
        }
        (usage.calls > 0).then_some(usage)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.replayed += more.replayed;
        self.input_tokens += more.input_tokens;
        self.output_tokens += more.output_tokens;
        self.usd += more.usd;
        self.unconfirmed_usd += more.unconfirmed_usd;
        self.seconds += more.seconds;
    }
}
