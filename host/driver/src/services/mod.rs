//! The services that cost money or run code, as all the episodes of a run share them.

mod calls;
mod cores;
mod tab;

use std::sync::OnceLock;

use sealab_gate::{Gate, Model};
use sealab_registry::{Capability, Home, Interpreter, Plugin};
use sealab_sdk::{Error, Result};

use crate::Player;
use cores::Cores;
pub(crate) use tab::Tab;

/// The options by which a user asks for a model.
const MODEL_OPTIONS: [&str; 2] = ["model", "reviewer"];

pub struct Services {
    home: Home,
    /// Only if the scientist or the sensor may call models.
    pub gate: Option<Gate>,
    segments: bool,
    granted: Vec<Model>,
    interpreter: OnceLock<Result<Interpreter>>,
    cores: Cores,
}

impl Services {
    /// Refuses an unknown model before any episode. The run may spend `max_usd`.
    pub fn open(scientist: &Player, sensor: &Plugin, home: &Home, max_usd: f64) -> Result<Self> {
        let (chats, segments) =
            (scientist.rights().chat, sensor.package.manifest.asks_for(Capability::Segment));
        let gate = (chats || segments).then(|| Gate::open(home, max_usd)).transpose()?;
        let mut granted = Vec::new();
        if let Some((gate, plugin)) = gate.as_ref().zip(scientist.plugin().filter(|_| chats)) {
            for name in MODEL_OPTIONS.iter().filter_map(|option| plugin.options.get(*option)) {
                granted.push(gate.catalogue.find(name)?);
            }
        }
        Ok(Self {
            home: home.clone(),
            gate,
            segments,
            granted,
            interpreter: OnceLock::new(),
            cores: Cores::new(),
        })
    }

    /// Why further episodes would only be faults.
    pub fn halted(&self) -> Option<&Error> {
        let gate = self.gate.as_ref().and_then(Gate::halted);
        gate.or_else(|| self.interpreter.get()?.as_ref().err())
    }

    fn interpreter(&self) -> Result<&Interpreter> {
        let prepare = || {
            Interpreter::prepare(&self.home)
                .map_err(|error| error.within("agents' Python cannot run"))
        };
        self.interpreter
            .get_or_init(prepare)
            .as_ref()
            .map_err(|error| Error::failed(&error.message))
    }
}
