//! `sealab run`.

mod story;
pub(super) mod table;
mod workers;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use sealab_driver::{Player, verify};
use sealab_episode::Outcome;
use sealab_gate::{DEFAULT_RUN_CAP, Gate, Paid};
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Error, Limits, Result};

use super::worlds::{Worlds, seed_range};
use crate::output::{Output, note};

const JOBS_WITH_MODELS: usize = 8;

/// Play sealed episodes, and grade them.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab run\n  sealab run projectile --camera 2 --seed 7\n  \
    sealab run ./magnet.toml --sensor noisy_oracle:sigma=1 --seeds 0..100 --json\n  \
    sealab run --scientist llm:model=spark --seeds 0..10 --max-usd 2")]
pub struct Arguments {
    #[command(flatten)]
    worlds: Worlds,
    /// Who studies the universe.
    #[arg(long, default_value = "discoverer")]
    scientist: String,
    /// Which world to play.
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "seeds")]
    seed: u64,
    /// Play the worlds from A up to, but not including, B.
    #[arg(long, value_name = "A..B", value_parser = seed_range)]
    seeds: Option<RangeInclusive<u64>>,
    /// Play the same worlds afresh, with other noise and other replies from models.
    #[arg(long, value_name = "N", default_value_t = 0)]
    repeat: u32,
    /// The most that this run may spend on models, in US dollars.
    #[arg(long, value_name = "USD", default_value_t = DEFAULT_RUN_CAP, value_parser = dollars, allow_negative_numbers = true)]
    max_usd: f64,
    /// Episodes at once [default: one for each core; 8 if they call models].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// The time that the scientist has for each episode.
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time as u32, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let scientist = || registry.open(Kind::Scientist, &self.scientist).map(Player::from);
        let mut setup = self.worlds.setup(registry, scientist, self.max_usd)?;
        (setup.limits.time, setup.repeat) = (self.time_limit.into(), self.repeat);
        let services = setup.services.as_ref().expect("the worlds come with them");
        let usual_jobs = match services.gate {
            Some(_) => JOBS_WITH_MODELS,
            None => std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
        };
        let jobs = self.jobs.map_or(usual_jobs, usize::from);
        let mut tally = table::Tally::default();
        workers::play_all(
            &setup,
            self.seeds.clone().unwrap_or(self.seed..=self.seed),
            jobs,
            |report| {
                let first = tally.add(report);
                output.result(report, || match self.seeds {
                    Some(_) => table::row(report, first, setup.universe.blueprint.is_composed()),
                    None => story::tell(
                        report,
                        &setup.universe.blueprint,
                        &verify(&report.ledger, registry),
                    ),
                })
            },
        )?;
        if let Some(seeds) = &self.seeds {
            output.text(tally.summary(seeds.end() - seeds.start() + 1, &setup.out))?;
        }
        if let Some(Paid { usd, unconfirmed_usd }) = services.gate.as_ref().map(Gate::paid)
            && unconfirmed_usd > 0.0
        {
            note(format!(
                "${usd:.4} counts against the caps, of which ${unconfirmed_usd:.4} is the worst case of calls that did not report their cost"
            ));
        }
        if let Some(reason) = services.halted() {
            return Err(reason.clone());
        }
        Ok(super::exit_code(tally.count(Outcome::Fault) == 0))
    }
}

fn dollars(text: &str) -> Result<f64> {
    let amount = text.parse().ok().filter(|amount: &f64| *amount >= 0.0 && amount.is_finite());
    amount.ok_or_else(|| Error::invalid("expected a number of dollars, as in `2.50`"))
}
