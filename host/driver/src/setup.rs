//! All that the episodes of one run share.

use std::path::PathBuf;
use std::sync::Arc;

use sealab_camera::{Level, Photos};
use sealab_episode::{Identity, Opening, World};
use sealab_registry::{Home, Plugin, Transport};
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{Advice, Brief, Error, Input, Limits, Operation, Result, SensorCard, Tool, Value};

use crate::tools::{show_brief, tools};
use crate::{LoadedUniverse, Player, Reel, Rig, Screening, Services, Shelf, Watcher};

#[derive(Clone)]
pub struct Setup {
    pub universe: Arc<LoadedUniverse>,
    pub sensor: Arc<Plugin>,
    pub scientist: Player,
    /// Without them, a scientist's call of a model or of Python is a fault.
    pub services: Option<Arc<Services>>,
    /// The secret from which worlds are drawn.
    pub key: Vec<u8>,
    /// The folder for ledgers.
    pub out: PathBuf,
    /// The ledger of its one episode, in place of a new one in `out` for each.
    pub ledger: Option<PathBuf>,
    /// Only for setups that all play one world.
    pub shelf: Option<Arc<Shelf>>,
    pub camera: Level,
    /// Gives every world this form.
    pub form: Option<String>,
    /// Gives the same worlds other noise, and other replies from models.
    pub repeat: u32,
    pub limits: Limits,
    pub(crate) card: SensorCard,
    pub(crate) revisit: Option<Arc<Revisit>>,
}

/// A past episode, whose world and sensor stand in place of the setup's.
pub(crate) struct Revisit {
    pub head: String,
    pub opening: Opening,
    pub world: World,
    pub advice: Option<Advice>,
}

impl Setup {
    pub fn new(
        universe: impl Into<Arc<LoadedUniverse>>,
        sensor: impl Into<Arc<Plugin>>,
        scientist: impl Into<Player>,
        key: Vec<u8>,
        out: PathBuf,
    ) -> Result<Self> {
        let (universe, sensor): (Arc<LoadedUniverse>, Arc<Plugin>) =
            (universe.into(), sensor.into());
        if !sensor.package.manifest.can(Operation::Track) {
            return Err(sensor.blame(
                Error::invalid("it is an instrument that tracks nothing")
                    .hint("`sealab problem critic` uses it"),
            ));
        }
        let mut card: SensorCard = sensor.call(Call::Describe, &NoHost)?;
        if sensor.hides_confidence {
            card.reports += " In this episode no confidence is given.";
        }
        if card.input == Input::Frames && universe.blueprint.bodies.is_empty() {
            let name = &sensor.package.manifest.name;
            return Err(universe
                .not_filmed()
                .hint(format!("`{name}` reads frames; use a sensor such as `noisy_oracle`")));
        }
        Ok(Self {
            universe,
            sensor,
            scientist: scientist.into(),
            services: None,
            key,
            out,
            ledger: None,
            shelf: None,
            camera: Level::default(),
            form: None,
            repeat: 0,
            limits: Limits::default(),
            card,
            revisit: None,
        })
    }

    /// Opens the services that its sensor and its scientist may call, for at most `max_usd`.
    pub fn with_services(self, home: &Home, max_usd: f64) -> Result<Self> {
        let plugins = Vec::from_iter(self.scientist.plugin().into_iter().chain([&*self.sensor]));
        let services = Services::open(&plugins, home, max_usd.into())?;
        Ok(Self { services: Some(services.into()), ..self })
    }

    /// The same through another sensor, which shares its services and so its cap.
    pub fn through(&self, sensor: Plugin) -> Result<Self> {
        let Self { universe, scientist, key, out, .. } = self.clone();
        let Self { sensor, card, .. } = Self::new(universe, sensor, scientist, key, out)?;
        Ok(Self { sensor, card, ..self.clone() })
    }

    pub fn is_filmed(&self) -> bool {
        self.card.input == Input::Frames
    }

    /// Of one world, with no experiments yet.
    pub fn reel(&self, seed: u64) -> Result<Reel> {
        let world = self.universe.world(&self.key, seed, self.form.as_deref())?;
        Ok(Reel {
            universe: self.universe.clone(),
            world,
            camera: self.camera,
            repeat: self.repeat,
            trials: Vec::new(),
        })
    }

    /// The tools of every episode.
    pub fn tools(&self) -> Vec<Tool> {
        tools(&self.brief(), self.scientist.rights())
    }

    /// What `get_brief` gives in every episode.
    pub fn shown_brief(&self) -> Value {
        show_brief(&self.brief())
    }

    /// Whether an experiment needs no film, and no code but the host's own.
    pub fn is_quick(&self) -> bool {
        let is_own = |plugin: &Plugin| {
            matches!(plugin.package.transport(), Transport::Builtin | Transport::File)
        };
        !self.is_filmed() && is_own(&self.universe.plugin) && is_own(&self.sensor)
    }

    pub(crate) fn rig<'a>(&'a self, watcher: &'a dyn Watcher) -> Rig<'a> {
        let Self { universe, sensor, camera, repeat, .. } = self;
        let gate = self.services.as_ref().and_then(|services| services.gate.as_ref());
        Rig {
            universe,
            screening: Screening { sensor, gate, take: *repeat, watcher, is_timed: true },
            input: self.card.input,
            camera: *camera,
            photos: Photos::NONE,
            gives_boxes: true,
            repeat: *repeat,
        }
    }

    fn brief(&self) -> Brief {
        self.universe.blueprint.brief(self.card.reports.clone(), self.limits)
    }

    pub(crate) fn opening(&self, commitment: String) -> Opening {
        let mut opening = Opening {
            sealab: env!("CARGO_PKG_VERSION").into(),
            universe: identity(&self.universe.plugin),
            sensor: identity(&self.sensor),
            scientist: self.scientist.identity(),
            camera: (self.card.input != Input::Truth).then(|| self.camera.into()),
            repeat: self.repeat,
            brief: self.brief(),
            retest_of: None,
            commitment,
        };
        if let Some(Revisit { head, opening: past, advice, .. }) = self.revisit.as_deref() {
            (opening.sensor, opening.camera, opening.retest_of) =
                (past.sensor.clone(), past.camera, Some(head.clone()));
            (opening.brief.sensor, opening.brief.advice) =
                (past.brief.sensor.clone(), advice.clone());
        }
        opening
    }
}

pub fn identity(plugin: &Plugin) -> Identity {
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
