//! `sealab spend`.

use std::process::ExitCode;

use sealab_gate::{Gate, Total};
use sealab_registry::Home;
use sealab_sdk::{Result, json};

use super::budget::amount;
use crate::output::{BOLD, DIM, Output, count, inert};

/// Show what all your runs have spent on models, beside each provider's cap.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sealab spend --json")]
pub struct Arguments {}

impl Arguments {
    pub fn execute(self, home: &Home, output: &Output) -> Result<ExitCode> {
        let gate = Gate::open(home, 0.0)?;
        let totals = gate.totals()?;
        for models in totals.chunk_by(|a, b| a.provider == b.provider) {
            let (name, sum) =
                (&models[0].provider, |of: fn(&Total) -> f64| models.iter().map(of).sum::<f64>());
            let (usd, unconfirmed) = (sum(|total| total.usd), sum(|total| total.unconfirmed_usd));
            let cap = gate.catalogue.providers.get(name).map(|provider| provider.cap);
            let result = json!({ "provider": name, "usd": usd, "unconfirmed_usd": unconfirmed, "cap": cap, "models": models });
            output.result(&result, || {
                let cap = cap.map(|cap| format!(" of ${cap}")).unwrap_or_default();
                let mut lines = vec![format!("{BOLD}{}{BOLD:#}: ${usd:.4}{cap}", inert(name))];
                lines.extend(models.iter().map(|Total { model, calls, input_tokens, output_tokens, frames, usd, .. }| {
                    format!("  {}: ${usd:.4}, {}, {}", inert(model), count(*calls as usize, "request"), amount([*input_tokens, *output_tokens], *frames))
                }));
                if unconfirmed >= 5e-5 {
                    lines.push(format!("  {DIM}${unconfirmed:.4} of that is the worst case of calls that were cut off or are under way{DIM:#}"));
                }
                lines.join("\n")
            })?;
        }
        if totals.is_empty() {
            output.text("nothing has been spent")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
