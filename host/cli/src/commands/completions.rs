//! `sealab completions`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::{Shell, generate};
use sealab_sdk::Result;

use crate::output::write_failure;

/// Print a script that makes your shell complete these commands.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  source <(sealab completions bash)\n  sealab completions fish > ~/.config/fish/completions/sealab.fish"
)]
pub struct Arguments {
    shell: Shell,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        // `generate` panics if its reader goes away.
        let mut script = Vec::new();
        generate(self.shell, &mut crate::Cli::command(), "sealab", &mut script);
        std::io::stdout().write_all(&script).map(|()| ExitCode::SUCCESS).map_err(write_failure)
    }
}
