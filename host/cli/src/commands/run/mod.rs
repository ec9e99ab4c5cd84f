//! `sealab run`.

mod story;
pub(super) mod table;
mod workers;

use std::ops::RangeInclusive;
use std::process::ExitCode;

use sealab_driver::{Player, usual_jobs, verify};
use sealab_episode::Outcome;
use sealab_gate::{Gate, Paid};
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Limits, Result};

use super::budget::Budget;
use super::worlds::{Worlds, seed_range};
use crate::output::{Output, note};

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
    #[command(flatten)]
    budget: Budget,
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
        let mut setup = self.worlds.setup(registry, scientist, self.budget.max_usd)?;
        (setup.limits.time, setup.repeat) = (self.time_limit.into(), self.repeat);
        let services = setup.services.as_ref().expect("the worlds come with them");
        let jobs = self.jobs.map_or(usual_jobs(services.gate.is_some()), usize::from);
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
