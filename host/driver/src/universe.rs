//! A universe plugin whose description and answers are checked.

use sealab_camera::{Camera, Film};
use sealab_episode::World;
use sealab_registry::Plugin;
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{
    Batch, Blueprint, Composition, Error, ErrorKind, Model, Result, Runs, Seed, Series, Trial,
    Values,
};

pub struct LoadedUniverse {
    pub plugin: Plugin,
    pub blueprint: Blueprint,
}

impl LoadedUniverse {
    pub fn new(plugin: Plugin) -> Result<Self> {
        let blueprint: Blueprint = plugin.call(Call::Describe, &NoHost)?;
        blueprint.check().map_err(|error| plugin.blame(error))?;
        Ok(Self { plugin, blueprint })
    }

    /// The world of a key and a seed, with a chosen form or a drawn one.
    pub fn world(&self, key: &[u8], seed: u64, form: Option<&str>) -> Result<World> {
        self.grow(&World::seeded(key, &self.blueprint.name, seed, form))
    }

    /// The world that this one's world seed gives, which takes no key.
    pub fn grow(&self, world: &World) -> Result<World> {
        world.grow(&self.blueprint, |seed, form| {
            let call = Call::Compose { seed, form: form.map(str::to_owned) };
            let composition: Composition = self.plugin.call(call, &NoHost)?;
            composition.check(form).map_err(|error| {
                self.plugin.blame(Error::failed(error.message).within("a composed world"))
            })?;
            Ok(composition)
        })
    }

    /// One form as a model, which gives the observed names and nothing else.
    pub fn model<'a>(&'a self, form: &'a str) -> impl Model + 'a {
        move |batch: &Batch| {
            let observe = &self.blueprint.observe;
            let call = Call::Run { form: form.into(), batch: batch.clone() };
            // The host sends only sound batches, so whatever goes wrong is the universe's doing.
            let mut runs: Runs = self
                .plugin
                .call(call, &NoHost)
                .map_err(|error| Error { kind: ErrorKind::Failed, ..error })?;
            batch.check_answer(&runs, observe).map_err(|error| self.plugin.blame(error))?;
            for run in runs.iter_mut().flatten().filter(|run| run.len() > observe.len()) {
                run.retain(|name, _| observe.contains(name));
            }
            Ok(runs)
        }
    }

    /// The truth of one trial.
    pub fn run(&self, form: &str, constants: &Values, trial: Trial) -> Result<Series> {
        Ok(self
            .model(form)
            .simulate(&Batch::exact(constants.clone(), vec![trial]))?
            .remove(0)
            .remove(0))
    }

    /// Films a timed trial, at whatever moments the camera's shutter needs.
    pub fn film<'a>(
        &self,
        form: &str,
        constants: &Values,
        trial: &Trial,
        camera: &'a Camera,
        noise: Seed,
    ) -> Result<Film<'a>> {
        let (Trial::Timed { controls, times }, false) = (trial, self.blueprint.bodies.is_empty())
        else {
            return Err(self.not_filmed());
        };
        let exposures =
            Trial::Timed { controls: controls.clone(), times: camera.sample_times(times.len()) };
        Ok(camera.film(self.run(form, constants, exposures)?, times.len(), noise))
    }

    pub fn usual_sensor(&self) -> &'static str {
        if self.blueprint.bodies.is_empty() { "noisy_oracle" } else { "tracker" }
    }

    pub fn not_filmed(&self) -> Error {
        Error::invalid(format!(
            "universe `{}` has no bodies, so it cannot be filmed",
            self.blueprint.name
        ))
    }
}
