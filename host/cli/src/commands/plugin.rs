//! `sealab plugin`.

use std::process::ExitCode;

use clap::Subcommand;
use sealab_registry::{Manifest, Registry};
use sealab_sdk::Result;
use serde::Serialize;

use crate::output::{BOLD, Output, inert};

#[derive(Subcommand)]
pub enum Command {
    /// List the plugins that have a registered name.
    #[command(after_help = "Example:\n  sealab plugin list --json")]
    List,
}

#[derive(Serialize)]
struct Listing<'a> {
    #[serde(flatten)]
    manifest: &'a Manifest,
    digest: &'a str,
}

impl Command {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        match self {
            Self::List => list(registry, output)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(registry: &Registry, output: &Output) -> Result<()> {
    let width =
        registry.packages().iter().map(|package| package.manifest.name.len()).max().unwrap_or(0);
    for of_kind in registry.packages().chunk_by(|a, b| a.manifest.kind == b.manifest.kind) {
        output.text(format!("{BOLD}{}s{BOLD:#}", of_kind[0].manifest.kind.name()))?;
        for package in of_kind {
            let manifest = &package.manifest;
            let tag = if manifest.stand_in { " [stand-in]" } else { "" };
            let line =
                || format!("  {:width$}  {}{tag}", manifest.name, inert(&manifest.description));
            output.result(&Listing { manifest, digest: &package.digest }, line)?;
        }
    }
    Ok(())
}
