//! `sealab models`.

use std::process::ExitCode;

use sealab_gate::{Catalogue, find_key};
use sealab_registry::Home;
use sealab_sdk::{Result, json};

use crate::output::{BOLD, DIM, Output, inert};

/// List the models that have a name, with their prices.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sealab models --json")]
pub struct Arguments {}

impl Arguments {
    pub fn execute(self, home: &Home, output: &Output) -> Result<ExitCode> {
        let catalogue = Catalogue::read(home)?;
        output.text(format!(
            "{BOLD}{:26} {:>7} {:>7}{BOLD:#}  {DIM}US dollars for a million tokens{DIM:#}",
            "", "input", "output"
        ))?;
        for (name, provider) in &catalogue.providers {
            let has_key =
                provider.key.as_deref().map(find_key).transpose()?.map(|key| key.is_some());
            let state = match (&provider.key, has_key) {
                (Some(variable), Some(true)) => format!("{variable} is set"),
                (Some(variable), _) => format!("needs {variable}"),
                (None, _) => provider.url.clone(),
            };
            let any = if provider.free { format!("; free, as `{name}/ID`") } else { String::new() };
            output.text(format!(
                "{BOLD}{}{BOLD:#} {DIM}({}){DIM:#}",
                inert(name),
                inert(state + &any)
            ))?;
            for (alias, model) in
                catalogue.models.iter().filter(|(_, model)| model.provider == *name)
            {
                let mut listing = json!(model);
                (listing["name"], listing["has_key"]) = (alias.as_str().into(), has_key.into());
                output.result(&listing, || {
                    let price = model
                        .price
                        .map(|price| format!("{:7.2} {:7.2}", price.input, price.output))
                        .or(model
                            .frame_price
                            .map(|price| format!("{:7.2} for a thousand frames", price.thousand)));
                    let warning = if model.trains { "  may train on your traffic" } else { "" };
                    format!(
                        "  {:24} {}{warning}",
                        inert(alias),
                        price.unwrap_or(
                            if provider.free { "   free" } else { "   needs a price" }.into()
                        )
                    )
                })?;
            }
        }
        output.text(format!(
            "\nAdd models, and change prices and caps, in {}",
            inert(catalogue.path.display())
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}
