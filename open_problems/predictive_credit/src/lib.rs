//! Predictive credit: a scientist earns it if what it sealed helps a fresh forecaster more than
//! the bare description does, and more than what was sealed for another world.
//!
//! The `cases` and the rule are sealed. Each case is then forecast under four `arms`, and each
//! scientist and sensor gets its `credit`.

mod arms;
mod cases;
mod credit;
mod findings;

use clap::Parser;
use sealab_sdk::{Error, Findings, Notebook, Problem, Result, Seed, json};

use arms::Arm;

const USUAL_FORECASTER: &str = "prior";

pub struct PredictiveCredit;

/// Does what a scientist sealed help a fresh forecaster to predict its world?
#[derive(Parser)]
#[command(
    bin_name = "sealab problem predictive_credit",
    no_binary_name = true,
    after_help = "Example:\n  sealab problem predictive_credit runs"
)]
struct Arguments {
    /// A folder of ledgers, or a study's.
    runs: String,
    /// Any scientist, such as `llm:model=spark`.
    #[arg(long, default_value = USUAL_FORECASTER)]
    forecaster: String,
    /// How often it is asked under each arm.
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=20))]
    calls: u32,
    /// Give counts and an estimate of the cost, and forecast nothing.
    #[arg(long)]
    dry_run: bool,
}

impl Problem for PredictiveCredit {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        let Arguments { runs, forecaster, calls, dry_run } =
            match Arguments::try_parse_from(arguments) {
                Ok(arguments) => arguments,
                Err(usage) => return Findings::usage(&usage.to_string(), usage.use_stderr()),
            };
        let (quote, archive) = (notebook.quote(&forecaster)?, notebook.archive(&runs)?);
        let (cases, left_out) = cases::choose(&archive);
        if archive.episodes.is_empty() {
            return Err(Error::invalid(format!("{runs} holds no finished episode"))
                .hint("play some with `sealab run --seeds 0..20`"));
        }
        if dry_run {
            return Ok(findings::estimate(
                cases.len(),
                cases.len() * Arm::ALL.len() * calls as usize,
                quote.usd,
                &left_out,
            ));
        }

        let plan = json!({
            "forecaster": forecaster,
            "digest": quote.digest,
            "calls": calls,
            "arms": Arm::ALL,
            "fallback": arms::FALLBACK,
            "rule": credit::RULE,
            "episodes_and_donors": Vec::from_iter(cases.iter().map(|case| [&case.episode.id, &case.donor.id])),
        });
        // The same plan comes back to the same ledger.
        let earlier = notebook.resume(&hex::encode(&Seed::keyed(&[], plan.to_string()).0[..6]))?;
        if earlier.seals.is_empty() {
            notebook.seal("credit/plan", plan)?;
        }
        let outcomes = arms::forecast(notebook, &cases, &forecaster, calls)?;
        let credits = credit::by_group(&cases, &outcomes);
        notebook.record("credit", json!(credits))?;
        Ok(findings::report(&credits, &left_out, &forecaster, forecaster == USUAL_FORECASTER))
    }
}

sealab_sdk::export!(Problem, |_options| Ok(PredictiveCredit));
