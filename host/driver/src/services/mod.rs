//! The services that cost money or run code, as all the episodes of a run share them.

mod calls;
mod cores;
mod tab;

use std::sync::OnceLock;

use sealab_episode::Tokens;
use sealab_gate::{Gate, Model, Purse};
use sealab_registry::{Capability, Home, Interpreter, Plugin};
use sealab_sdk::{Error, Result};

use cores::Cores;
pub(crate) use tab::Tab;

/// The options by which a user asks for a model.
const MODEL_OPTIONS: [&str; 2] = ["model", "reviewer"];
const USUAL_MODEL: &str = "spark";
const USUAL_SEGMENTER: &str = "sam-3.1";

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
        let services = match plugins.iter().any(|plugin| Self::may_pay(plugin)) {
            true => Self::with_gate(home, purse)?,
            false => Self::free(home),
        };
        plugins.iter().try_for_each(|plugin| services.models_named_for(plugin).map(drop))?;
        Ok(services)
    }

    pub(crate) fn with_gate(home: &Home, purse: Purse) -> Result<Self> {
        Ok(Self { gate: Some(Gate::open(home, purse)?), ..Self::free(home) })
    }

    fn free(home: &Home) -> Self {
        Self { home: home.clone(), gate: None, interpreter: OnceLock::new(), cores: Cores::new() }
    }

    pub(crate) fn may_pay(plugin: &Plugin) -> bool {
        [Capability::Chat, Capability::Segment]
            .into_iter()
            .any(|paid| plugin.package.manifest.asks_for(paid))
    }

    /// A guess at the cost of one episode. `None` if it calls models, but no option names one.
    pub fn usual_cost(&self, scientist: &Plugin) -> Result<Option<f64>> {
        let is_priced = !Self::may_pay(scientist) || scientist.options.contains_key("model");
        is_priced.then(|| self.rough_cost(scientist)).transpose()
    }

    /// The same, at the prices of the usual model if no option names one.
    pub fn rough_cost(&self, scientist: &Plugin) -> Result<f64> {
        let mut models = self.models_named_for(scientist)?;
        if let Some(gate) = self
            .gate
            .as_ref()
            .filter(|_| Self::may_pay(scientist) && !scientist.options.contains_key("model"))
        {
            models.insert(0, gate.catalogue.find(USUAL_MODEL)?);
        }
        // A tool loop with nothing read from a prompt cache, and one call of a reviewer.
        let tokens = Tokens { input: 20_000, output: 2_000, ..Tokens::default() };
        Ok(models
            .iter()
            .zip([15.0, 1.0])
            .fold(0.0, |sum, (model, calls)| sum + calls * model.cost(&tokens)))
    }

    /// What a sensor pays SAM for these frames, if it sends each once.
    pub fn segmenting_cost(&self, sensor: &Plugin, frames: usize) -> Result<f64> {
        let Some(gate) =
            self.gate.as_ref().filter(|_| sensor.package.manifest.asks_for(Capability::Segment))
        else {
            return Ok(0.0);
        };
        let model = gate
            .catalogue
            .segmenter(sensor.options.get("model").map_or(USUAL_SEGMENTER, String::as_str))?;
        Ok(model.cost(&Tokens { frames: frames as u64, ..Tokens::default() }))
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
