//! `sealab run`.

mod story;
mod table;
mod workers;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;

use sealab_camera::Level;
use sealab_driver::{LoadedUniverse, Setup, verify};
use sealab_episode::Outcome;
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Error, Limits, Result};

use crate::output::Output;

/// Play sealed episodes, and grade them.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab run\n  sealab run projectile --camera 2 --seed 7\n  \
    sealab run ./magnet.toml --sensor noisy_oracle:sigma=1 --seeds 0..100 --json")]
pub struct Arguments {
    /// A registered name, or the path of a universe file.
    #[arg(default_value = "orbit")]
    universe: String,
    /// How experiments are seen [default: classical; noisy_oracle if there is nothing to film].
    #[arg(long)]
    sensor: Option<String>,
    /// Who studies the universe.
    #[arg(long, default_value = "discoverer")]
    scientist: String,
    /// How degraded the film is, from 0 to 3.
    #[arg(long, value_name = "LEVEL", default_value = "0", value_parser = super::camera_level)]
    camera: Level,
    /// Which world to play.
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "seeds")]
    seed: u64,
    /// Play the worlds from A up to, but not including, B.
    #[arg(long, value_name = "A..B", value_parser = seed_range)]
    seeds: Option<RangeInclusive<u64>>,
    /// Give every world this form of the law, instead of drawing one.
    #[arg(long)]
    form: Option<String>,
    /// Draw worlds from this shared key, instead of your own secret one.
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// Episodes at once [default: one for each core].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// The time that the scientist has for each episode.
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time as u32, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// The folder for ledgers.
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let setup = self.setup(registry)?;
        let jobs = self.jobs.map_or_else(
            || std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            usize::from,
        );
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
        if self.seeds.is_some() {
            output.text(tally.summary(&setup.out))?;
        }
        Ok(super::exit_code(tally.count(Outcome::Fault) == 0))
    }

    fn setup(&self, registry: &Registry) -> Result<Setup> {
        let universe = LoadedUniverse::new(registry.open(Kind::Universe, &self.universe)?)?;
        self.form.iter().try_for_each(|form| universe.world(&[], 0, Some(form)).map(drop))?;
        let usual = if universe.blueprint.bodies.is_empty() { "noisy_oracle" } else { "classical" };
        let sensor = registry.open(Kind::Sensor, self.sensor.as_deref().unwrap_or(usual))?;
        let scientist = registry.open(Kind::Scientist, &self.scientist)?;
        let key =
            self.key.clone().map_or_else(|| registry.home.key(), |text| Ok(text.into_bytes()))?;
        let mut setup = Setup::new(universe, sensor, scientist, key, self.out.clone())?;
        (setup.camera, setup.form) = (self.camera, self.form.clone());
        setup.limits.time = self.time_limit.into();
        Ok(setup)
    }
}

fn seed_range(text: &str) -> Result<RangeInclusive<u64>> {
    let ends = text.split_once("..").and_then(|(first, end)| {
        Some((first.trim().parse::<u64>().ok()?, end.trim().parse::<u64>().ok()?))
    });
    match ends {
        Some((first, end)) if first < end => Ok(first..=end - 1),
        Some(_) => Err(Error::invalid("the range is empty, as its end is left out")),
        None => Err(Error::invalid("expected two whole numbers, as in `0..100`")),
    }
}
