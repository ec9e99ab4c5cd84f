//! The `sealab` command.

mod commands;
mod files;
mod output;
mod progress;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use sealab_registry::{Home, Registry};
use sealab_sdk::{ErrorKind, Result};

use output::Output;
// Naming a plugin's crate links it, and `export!` does the rest.
use {
    sealab_classical as _, sealab_colours as _, sealab_critic as _, sealab_detr as _,
    sealab_discoverer as _, sealab_ellipsoid as _, sealab_generated as _, sealab_idle as _,
    sealab_literacy as _, sealab_llm as _, sealab_noisy_oracle as _, sealab_onsets as _,
    sealab_oracle as _, sealab_predictive_credit as _, sealab_prior as _, sealab_reference as _,
    sealab_sam as _, sealab_sam_synthetic as _, sealab_tesseract as _, sealab_tracker as _,
    sealab_universes as _,
};

// An episode makes many small allocations, which take a seventh of its time with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tests scientists on small universes whose law is hidden.
#[derive(Parser)]
#[command(name = "sealab", version)]
struct Cli {
    /// Print one JSON object for each result.
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Let the plugin of this name run outside any sandbox, with all your rights.
    #[arg(long, global = true, value_name = "NAME", display_order = 101)]
    trust: Vec<String>,
    /// Show what process plugins print.
    #[arg(long, global = true, display_order = 102)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(commands::run::Arguments),
    Study(commands::study::Arguments),
    Report(commands::study::report::Arguments),
    Simulate(commands::simulate::Arguments),
    Fit(commands::tables::fit::Arguments),
    Discover(commands::tables::discover::Arguments),
    Track(commands::track::Arguments),
    Measure(Box<commands::measure::Arguments>),
    Instrument(commands::instrument::Arguments),
    Verify(commands::verify::Arguments),
    Problem(commands::problem::Arguments),
    Mcp(commands::serve::Mcp),
    Serve(commands::serve::Serve),
    Models(commands::models::Arguments),
    Spend(commands::spend::Arguments),
    /// Make, check, install and list plugins.
    #[command(
        subcommand,
        after_help = "Examples:\n  sealab plugin list\n  sealab plugin new scientist mine"
    )]
    Plugin(commands::plugin::Command),
    Doctor(commands::doctor::Arguments),
    Completions(commands::completions::Arguments),
}

fn main() -> ExitCode {
    dispatch(Cli::parse()).unwrap_or_else(|error| match error.kind {
        // Whoever was reading has stopped, as `head` does.
        ErrorKind::Closed => ExitCode::SUCCESS,
        kind => {
            output::error(&error);
            ExitCode::from(if kind == ErrorKind::Invalid { 2 } else { 1 })
        }
    })
}

fn dispatch(Cli { json, trust, verbose, command }: Cli) -> Result<ExitCode> {
    let (mut registry, output) = (Registry::new(Home::find()?)?, &Output { json });
    (registry.trusted, registry.verbose) = (trust, verbose);
    match command {
        Command::Run(arguments) => arguments.execute(&registry, output),
        Command::Study(arguments) => arguments.execute(&registry, output),
        Command::Report(arguments) => arguments.execute(output),
        Command::Simulate(arguments) => arguments.execute(&registry, output),
        Command::Fit(arguments) => arguments.execute(output),
        Command::Discover(arguments) => arguments.execute(&registry, output),
        Command::Track(arguments) => arguments.execute(&registry, output),
        Command::Measure(arguments) => arguments.execute(&registry, output),
        Command::Instrument(arguments) => arguments.execute(&registry, output),
        Command::Verify(arguments) => arguments.execute(&registry, output),
        Command::Problem(arguments) => arguments.execute(&mut registry, output),
        Command::Mcp(arguments) => arguments.execute(&registry, output),
        Command::Serve(arguments) => arguments.execute(registry, output),
        Command::Models(arguments) => arguments.execute(&registry.home, output),
        Command::Spend(arguments) => arguments.execute(&registry.home, output),
        Command::Doctor(arguments) => arguments.execute(&registry.home, output),
        Command::Completions(arguments) => arguments.execute(),
        Command::Plugin(command) => command.execute(&registry, output),
    }
}
