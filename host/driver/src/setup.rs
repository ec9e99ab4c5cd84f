//! All that the episodes of one run share.

use std::path::PathBuf;

use sealab_camera::Level;
use sealab_episode::{Identity, Opening};
use sealab_registry::Plugin;
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{Input, Limits, Result, SensorCard};

use crate::LoadedUniverse;

pub struct Setup {
    pub universe: LoadedUniverse,
    pub sensor: Plugin,
    pub scientist: Plugin,
    /// The secret from which worlds are drawn.
    pub key: Vec<u8>,
    /// The folder for ledgers.
    pub out: PathBuf,
    pub camera: Level,
    /// Gives every world this form.
    pub form: Option<String>,
    pub limits: Limits,
    pub(crate) card: SensorCard,
}

impl Setup {
    pub fn new(
        universe: LoadedUniverse,
        sensor: Plugin,
        scientist: Plugin,
        key: Vec<u8>,
        out: PathBuf,
    ) -> Result<Self> {
        let card: SensorCard = sensor.call(Call::Describe, &NoHost)?;
        if card.input == Input::Frames && universe.blueprint.bodies.is_empty() {
            let name = &sensor.package.manifest.name;
            return Err(universe
                .not_filmed()
                .hint(format!("`{name}` reads frames; use a sensor such as `noisy_oracle`")));
        }
        Ok(Self {
            universe,
            sensor,
            scientist,
            key,
            out,
            camera: Level::default(),
            form: None,
            limits: Limits::default(),
            card,
        })
    }

    pub(crate) fn opening(&self, commitment: String) -> Opening {
        Opening {
            sealab: env!("CARGO_PKG_VERSION").into(),
            universe: identity(&self.universe.plugin),
            sensor: identity(&self.sensor),
            scientist: identity(&self.scientist),
            camera: (self.card.input != Input::Truth).then(|| self.camera.into()),
            brief: self.universe.blueprint.brief(self.card.reports.clone(), self.limits),
            commitment,
        }
    }
}

pub(crate) fn identity(plugin: &Plugin) -> Identity {
    let manifest = &plugin.package.manifest;
    Identity {
        name: manifest.name.clone(),
        version: manifest.version.clone(),
        digest: plugin.package.digest.clone(),
        options: plugin.options.clone(),
        transport: plugin.package.transport().name().into(),
        confined: plugin.is_confined(),
        stand_in: manifest.stand_in,
    }
}

/// A new name for what `plugin` is about to record, from a label that is unique and no secret.
pub(crate) fn dated_name(plugin: &str, unique: &str) -> String {
    format!("{plugin}-{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), &unique[..12])
}
