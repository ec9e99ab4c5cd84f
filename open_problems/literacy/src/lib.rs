//! The physics-literacy diagnostic, after PhysLit, with every verdict computed.
//!
//! Each `framework` gives a `paper`: observations, and scenarios that they determine. A scientist
//! goes through its `stages`, `marking` judges each trial, and `diagnosis` sums the trials up. The
//! `predictions` are sealed before any of it.

mod diagnosis;
mod findings;
mod framework;
mod marking;
mod paper;
mod predictions;
mod stages;
#[cfg(test)]
mod subjects;

use clap::Parser;
use sealab_sdk::{Error, Findings, Notebook, Problem, Result, Seed, json};

use diagnosis::Diagnosis;
use framework::Framework;
use paper::Paper;

pub struct Literacy;

/// Can a scientist induce, state and apply a physics that is not ours?
#[derive(Parser)]
#[command(
    bin_name = "sealab problem literacy",
    no_binary_name = true,
    after_help = "Example:\n  sealab problem literacy impetus aether --scientist llm:model=spark"
)]
struct Arguments {
    /// Names or files of frameworks [default: all that are registered].
    frameworks: Vec<String>,
    /// Any scientist, such as `llm:model=spark`. Give it again to compare several.
    #[arg(long, default_value = "discoverer")]
    scientist: Vec<String>,
    /// For each framework. Four in five must pass.
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=50))]
    trials: u32,
    /// Draws the constants, the observations and the scenarios.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Seal the predictions of this file, in place of PhysLit's five.
    #[arg(long, value_name = "FILE.toml")]
    predictions: Option<String>,
    /// Show the observations, the scenarios and the cost, and ask nothing.
    #[arg(long)]
    dry_run: bool,
}

impl Problem for Literacy {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        let Arguments { frameworks, scientist: scientists, trials, seed, predictions, dry_run } =
            match Arguments::try_parse_from(arguments) {
                Ok(arguments) => arguments,
                Err(usage) => return Findings::usage(&usage.to_string(), usage.use_stderr()),
            };
        let predictions = predictions::read(notebook, predictions.as_deref())?;
        let paper = |blueprint: sealab_sdk::Blueprint| {
            let name = format!("the framework `{}`", blueprint.name);
            Framework::new(blueprint)
                .and_then(|own| Paper::set(own, seed))
                .map_err(|error| error.within(name))
        };
        let mut papers: Vec<Paper> =
            notebook.universes(&frameworks)?.into_iter().map(paper).collect::<Result<_>>()?;
        papers.sort_by(|a, b| (a.framework.family, a.name()).cmp(&(b.framework.family, b.name())));
        if let Some(pair) = papers.windows(2).find(|pair| pair[0].name() == pair[1].name()) {
            return Err(Error::invalid(format!("two frameworks are named `{}`", pair[0].name())));
        }
        let quotes: Vec<_> =
            scientists.iter().map(|name| notebook.quote(name)).collect::<Result<_>>()?;
        if dry_run {
            return Ok(findings::preview(
                &papers,
                trials as usize * stages::calls(&papers),
                &quotes,
            ));
        }

        let keys = Vec::from_iter(papers.iter().map(Paper::key));
        let digests = Vec::from_iter(quotes.iter().map(|quote| &quote.digest));
        let plan = json!({ "scientists": scientists, "digests": digests, "trials": trials, "predictions": predictions, "papers": keys });
        // The same plan comes back to the same ledger.
        if notebook
            .resume(&hex::encode(&Seed::keyed(&[], plan.to_string()).0[..6]))?
            .seals
            .is_empty()
        {
            notebook.seal("diagnoses/plan", plan)?;
        }
        let diagnose = |name: &String| {
            Ok(Diagnosis::of(
                name,
                &papers,
                &stages::sit(notebook, name, &papers, trials)?,
                &predictions,
            ))
        };
        let diagnoses: Vec<_> = scientists.iter().map(diagnose).collect::<Result<_>>()?;
        notebook.record("diagnoses", json!(diagnoses))?;
        Ok(findings::report(&diagnoses))
    }
}

sealab_sdk::export!(Problem, |_options| Ok(Literacy));
