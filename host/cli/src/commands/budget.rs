//! What a command may spend on models, and what it has.

use sealab_episode::Usage;
use sealab_gate::{DEFAULT_RUN_CAP, Gate};
use sealab_registry::{Capability, Home, Plugin};
use sealab_sdk::{Error, Result};

use crate::output::count;

#[derive(clap::Args)]
pub struct Budget {
    /// The most that this run may spend on models, in US dollars.
    #[arg(long, value_name = "USD", default_value_t = DEFAULT_RUN_CAP, value_parser = dollars, allow_negative_numbers = true)]
    pub max_usd: f64,
}

impl Budget {
    /// `None` if none of these sensors calls SAM.
    pub fn gate_for<'a>(
        &self,
        sensors: impl IntoIterator<Item = &'a Plugin>,
        home: &Home,
    ) -> Result<Option<Gate>> {
        let segments = |sensor: &Plugin| sensor.package.manifest.asks_for(Capability::Segment);
        sensors.into_iter().any(segments).then(|| Gate::open(home, self.max_usd)).transpose()
    }
}

pub fn usage(usage: &Usage) -> String {
    let Usage { calls, replayed, usd, unconfirmed_usd, .. } = usage;
    let bound = if *unconfirmed_usd > 0.0 { "at most " } else { "" };
    let replayed = match replayed {
        0 => String::new(),
        all if all == calls => "; all replayed from the cache, for nothing".into(),
        some => format!("; {some} replayed from the cache, for nothing"),
    };
    let amount = amount([usage.input_tokens, usage.output_tokens], usage.frames);
    format!("{}, {amount}, {bound}${usd:.4}{replayed}", count(*calls, "call"))
}

/// What some calls were billed by.
pub fn amount([input, output]: [u64; 2], frames: u64) -> String {
    let tokens = format!("{input} tokens in and {output} out");
    match (input, frames) {
        (_, 0) => tokens,
        (0, _) => format!("{frames} frames"),
        _ => format!("{tokens}, {frames} frames"),
    }
}

pub fn dollars(text: &str) -> Result<f64> {
    let amount = text.parse().ok().filter(|amount: &f64| *amount >= 0.0 && amount.is_finite());
    amount.ok_or_else(|| Error::invalid("expected a number of dollars, as in `2.50`"))
}
