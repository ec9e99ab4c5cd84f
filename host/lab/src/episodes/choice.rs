//! The universe, the sensor and the camera that a form chooses.

use maud::{Markup, html};
use sealab_driver::{LoadedUniverse, Player, Setup};
use sealab_registry::{Kind, Listing};
use sealab_sdk::{Result, frame_times};

use crate::Lab;
use crate::form::{Fields, menu, options};

const LEVELS: [&str; 4] =
    ["0, clean", "1, blurred and noisy", "2, flickering and soft", "3, harsh, with a pillar"];

pub fn menus(listings: &[Listing], universe: &str) -> Markup {
    html! {
        (menu(listings, Kind::Universe, "Universe", universe))
        (menu(listings, Kind::Sensor, "Sensor", "tracker"))
        div.field {
            label for="camera" { "Camera level" }
            select #camera name="camera" { @for (level, name) in LEVELS.iter().enumerate() { option value=(level) selected[level == 1] { (name) } } }
            small { "How poor the film is. A universe with nothing to film is read by " code { "noisy_oracle" } "." }
        }
    }
}

pub fn more() -> Markup {
    html! { (options(Kind::Universe, "difficulty=2")) (options(Kind::Sensor, "sigma=1")) }
}

pub fn setup(lab: &Lab, fields: &Fields, scientist: Player) -> Result<Setup> {
    let terms = &lab.terms;
    let universe = LoadedUniverse::new(fields.plugin(&terms.registry, Kind::Universe)?)?;
    let sensor = match universe.blueprint.bodies.is_empty() && fields.text("sensor") == "tracker" {
        true => terms.registry.open_registered(Kind::Sensor, universe.usual_sensor())?,
        false => fields.plugin(&terms.registry, Kind::Sensor)?,
    };
    let mut setup = Setup::new(universe, sensor, scientist, terms.key.clone(), terms.out.clone())?;
    setup.camera = fields.whole::<u8>("camera")?.unwrap_or(0).try_into()?;
    setup.with_services(&terms.registry.home, terms.max_usd)
}

/// What to ask before these episodes are played, if they would spend money.
pub fn question(lab: &Lab, fields: &Fields, setups: &[Setup]) -> Result<Option<String>> {
    let (mut usd, mut is_paid) = (0.0, false);
    for setup in setups {
        let Some(services) = setup.services.as_ref().filter(|own| own.gate.is_some()) else {
            continue;
        };
        let frames = setup.limits.experiments * frame_times(setup.limits.seconds).len();
        let scientist = setup.scientist.plugin().map_or(Ok(0.0), |own| services.rough_cost(own))?;
        (usd, is_paid) = (usd + scientist + services.segmenting_cost(&setup.sensor, frames)?, true);
    }
    Ok((is_paid && !fields.has("confirmed")).then(|| lab.estimate(usd)))
}

impl Lab {
    pub(crate) fn estimate(&self, usd: f64) -> String {
        let cap = self.terms.max_usd;
        format!(
            "It calls a paid model. The estimate is ${usd:.2}, and it stops before it passes ${cap:.2}."
        )
    }
}
