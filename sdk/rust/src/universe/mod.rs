//! Universes: small worlds whose law is hidden.

mod check;
mod file;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Batch, Body, Brief, Control, Error, Experiment, Limits, Result, Runs, Scene, Scenery, Seed,
    Theory, Value, Values,
};

pub use check::is_plain_name;
pub use file::UniverseFile;

/// A family of worlds. Each world has one form, and a value for each of its constants.
///
/// ```
/// use sealab_sdk::{Batch, Trial, Universe, UniverseFile};
///
/// let file = "name = 'fall'\nobserve = ['y']\nforms.free = { constants.g = [9, 10], law = 'y = -g * t^2 / 2' }";
/// let trial = Trial::Timed { controls: [].into(), times: vec![2.0] };
/// let batch = Batch::exact([("g".into(), 10.0)].into(), vec![trial]);
/// assert_eq!(UniverseFile::parse("fall.toml", file)?.simulate("free", &batch)?[0][0]["y"][0], -20.0);
/// # Ok::<(), sealab_sdk::Error>(())
/// ```
pub trait Universe: Send {
    fn describe(&self) -> Result<Blueprint>;

    /// Runs a batch under one form, giving a column for each observed name.
    ///
    /// Without a tolerance the results must be the same bits on every processor, so take
    /// functions such as `exp` and `sin` from [`libm`](crate::libm).
    fn simulate(&self, form: &str, batch: &Batch) -> Result<Runs>;

    /// Makes one world of a universe whose blueprint lists no forms. `form` is the name of the
    /// form, if the user chose one.
    ///
    /// The same arguments must give the same bits on every processor. A name must always stand
    /// for the same form, as it is all that [`simulate`](Self::simulate) gets, on any instance.
    fn compose(&self, seed: Seed, form: Option<&str>) -> Result<Composition> {
        let _ = (seed, form);
        Err(Error::invalid("it lists no `forms`, and has no `compose` to make them"))
    }
}

/// The hidden part of one world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Composition {
    /// The form's name, which `--form` takes.
    pub name: String,
    pub form: Form,
    /// A value in each of the form's ranges.
    pub constants: Values,
}

/// All about a universe but how to run it. Its fields are the keys of a universe file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blueprint {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub observe: Vec<String>,
    /// Public: how each experiment begins, in the law language.
    #[serde(default)]
    pub start: String,
    #[serde(default)]
    pub controls: BTreeMap<String, Control>,
    /// What the camera films. A universe without bodies is not filmed.
    #[serde(default)]
    pub bodies: BTreeMap<String, Body>,
    #[serde(default)]
    pub scenery: Scenery,
    /// The standard deviation of a measurement of each observable.
    #[serde(default)]
    pub noise: Values,
    /// Whether observables depend on the controls alone. A universe file need not say.
    #[serde(default, rename = "static")]
    pub is_static: bool,
    /// How often in each frame events are checked.
    #[serde(default = "default_substeps")]
    pub substeps: u32,
    /// The experiments that the reference fitter runs.
    #[serde(default)]
    pub design: Vec<Experiment>,
    #[serde(default)]
    pub tests: TestPlan,
    /// Hidden: statements that belong to every form's law.
    #[serde(default)]
    pub law: String,
    /// Hidden. A universe in code may list none, and [compose](Universe::compose) each world's.
    #[serde(default)]
    pub forms: BTreeMap<String, Form>,
    /// Hidden from all but the problem of each name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub problems: BTreeMap<String, Value>,
}

/// One shape that the hidden law can take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    /// Each world draws each constant uniformly from its range.
    pub constants: BTreeMap<String, [f64; 2]>,
    pub law: String,
    /// Initial values of states that only this form has.
    pub start: String,
    /// The law in words, for a universe in code.
    pub summary: String,
}

/// How the tests of each world are drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestPlan {
    pub seconds: f64,
    /// Conditions on the observables, controls and `t` that a test should meet throughout.
    pub keep: Vec<String>,
    /// Wider ranges of the controls, for the stretch tests.
    pub stretch: BTreeMap<String, [f64; 2]>,
    pub stretch_seconds: f64,
    pub stretch_keep: Vec<String>,
}

impl Blueprint {
    /// The public part, with what the sensor says of itself.
    pub fn brief(&self, sensor: String, limits: Limits) -> Brief {
        Brief {
            advice: None,
            universe: self.name.clone(),
            description: self.description.clone(),
            observe: self.observe.clone(),
            start: self.start.clone(),
            controls: self.controls.clone(),
            bodies: self.bodies.clone(),
            is_static: self.is_static,
            substeps: self.substeps,
            tick_rate: None,
            sensor,
            limits,
        }
    }

    pub fn scene(&self) -> Scene {
        Scene { bodies: self.bodies.clone(), scenery: self.scenery.clone() }
    }

    /// Whether each world's form comes from [`Universe::compose`].
    pub fn is_composed(&self) -> bool {
        self.forms.is_empty()
    }

    pub fn form(&self, name: &str) -> Result<&Form> {
        self.forms.get(name).ok_or_else(|| Error::unknown("form", name, self.forms.keys()))
    }

    /// A form's whole law, if it is written in the law language.
    pub fn theory(&self, form: &Form) -> Option<Theory> {
        let parts: Vec<&str> = [form.law.trim(), self.law.trim()]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        (!parts.is_empty())
            .then(|| Theory { law: parts.join("\n"), start: form.start.trim().into() })
    }

    /// The range of one of the controls in the stretch tests.
    pub fn stretch_range(&self, name: &str) -> [f64; 2] {
        let control = &self.controls[name];
        self.tests.stretch.get(name).copied().unwrap_or([control.min, control.max])
    }

    /// The names that a test filter may use, besides `t`.
    pub fn filter_names(&self) -> Vec<String> {
        self.observe.iter().chain(self.controls.keys()).cloned().collect()
    }
}

impl Form {
    /// Each constant, uniformly from its range.
    pub fn draw_constants(&self, seed: Seed) -> Values {
        let draw = |(name, &[low, high]): (&String, &[f64; 2])| {
            (name.clone(), seed.derive(name).random().uniform(low, high))
        };
        self.constants.iter().map(draw).collect()
    }
}

impl Default for TestPlan {
    fn default() -> Self {
        Self {
            seconds: 4.0,
            keep: Vec::new(),
            stretch: BTreeMap::new(),
            stretch_seconds: 8.0,
            stretch_keep: Vec::new(),
        }
    }
}

fn default_substeps() -> u32 {
    8
}
