//! The options that say which worlds are played and how they are seen, whoever plays them.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use sealab_camera::Level;
use sealab_driver::{LoadedUniverse, Player, Setup};
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Error, Result};

#[derive(clap::Args)]
pub struct Worlds {
    /// A registered name, or the path of a universe file [default: orbit].
    pub universe: Option<String>,
    /// How experiments are seen [default: tracker; noisy_oracle if there is nothing to film].
    #[arg(long)]
    sensor: Option<String>,
    /// How degraded the film is, from 0 to 3.
    #[arg(long, value_name = "LEVEL", default_value = "0", value_parser = super::camera_level)]
    camera: Level,
    /// Give every world this form of the law, instead of drawing one.
    #[arg(long)]
    form: Option<String>,
    /// Draw worlds from this shared key, instead of your own secret one.
    #[arg(long, value_name = "TEXT", value_parser = key)]
    key: Option<String>,
    /// The folder for ledgers.
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
}

impl Worlds {
    /// The scientist is opened last, as it may take longest.
    pub fn setup(
        &self,
        registry: &Registry,
        scientist: impl FnOnce() -> Result<Player>,
        max_usd: f64,
    ) -> Result<Setup> {
        let universe = LoadedUniverse::new(
            registry.open(Kind::Universe, self.universe.as_deref().unwrap_or("orbit"))?,
        )?;
        self.form.iter().try_for_each(|form| universe.world(&[], 0, Some(form)).map(drop))?;
        let usual = universe.usual_sensor();
        let sensor = registry.open(Kind::Sensor, self.sensor.as_deref().unwrap_or(usual))?;
        let scientist = scientist()?;
        let key =
            self.key.clone().map_or_else(|| registry.home.key(), |text| Ok(text.into_bytes()))?;
        let mut setup = Setup::new(universe, sensor, scientist, key, self.out.clone())?;
        (setup.camera, setup.form) = (self.camera, self.form.clone());
        setup.with_services(&registry.home, max_usd)
    }
}

pub fn key(text: &str) -> Result<String> {
    match text.is_empty() || text.contains(char::is_control) {
        true => Err(Error::invalid("a key is one line of text")),
        false => Ok(text.into()),
    }
}

pub fn seed_range(text: &str) -> Result<RangeInclusive<u64>> {
    let ends = text.split_once("..").and_then(|(first, end)| {
        Some((first.trim().parse::<u64>().ok()?, end.trim().parse::<u64>().ok()?))
    });
    match ends {
        Some((first, end)) if first < end => Ok(first..=end - 1),
        Some(_) => Err(Error::invalid("the range is empty, as its end is left out")),
        None => Err(Error::invalid("expected two whole numbers, as in `0..100`")),
    }
}
