//! The services that cost money or run code, as all the episodes of a run share them.

mod calls;
mod cores;
mod tab;

use std::sync::OnceLock;

use sealab_gate::{Gate, Model, Purse};
use sealab_registry::{Capability, Home, Interpreter, Plugin};
use sealab_sdk::{Error, Result};

use cores::Cores;
pub(crate) use tab::Tab;

/// The options by which a user asks for a model.
const MODEL_OPTIONS: [&str; 2] = ["model", "reviewer"];

pub struct Services {
    home: Home,
    /// Only if some scientist or sensor may call models.
    pub gate: Option<Gate>,
    interpreter: OnceLock<Result<Interpreter>>,
    cores: Cores,
}

impl Services {
    /// For these scientists and sensors. Refuses an unknown model before any episode.
    pub fn open(plugins: &[&Plugin], home: &Home, purse: Purse) -> Result<Self> {
        let may_pay = |plugin: &&Plugin| {
            [Capability::Chat, Capability::Segment]
                .into_iter()
                .any(|paid| plugin.package.manifest.asks_for(paid))
        };
        let gate = plugins.iter().any(may_pay).then(|| Gate::open(home, purse)).transpose()?;
        let services =
            Self { home: home.clone(), gate, interpreter: OnceLock::new(), cores: Cores::new() };
        plugins.iter().try_for_each(|plugin| services.models_named_for(plugin).map(drop))?;
        Ok(services)
    }

    /// The language models that the user has chosen in a scientist's options.
    pub fn models_named_for(&self, plugin: &Plugin) -> Result<Vec<Model>> {
        let Some(gate) =
            self.gate.as_ref().filter(|_| plugin.package.manifest.asks_for(Capability::Chat))
        else {
            return Ok(Vec::new());
        };
        let names = MODEL_OPTIONS.iter().filter_map(|option| plugin.options.get(*option));
        names.map(|name| gate.catalogue.find(name)).collect()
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
