//! An episode's experiments, filmed again for people to watch.

use std::sync::Arc;

use sealab_camera::{Camera, Level};
use sealab_episode::World;
use sealab_sdk::{Error, Footage, Result, Trial};

use crate::LoadedUniverse;

#[derive(Clone)]
pub struct Reel {
    pub universe: Arc<LoadedUniverse>,
    pub world: World,
    pub camera: Level,
    pub repeat: u32,
    pub trials: Vec<Trial>,
}

impl Reel {
    /// Gives `watch` the very frames that the sensor saw of one experiment, and their count.
    pub fn show<T>(
        &self,
        index: usize,
        watch: impl FnOnce(&mut dyn Footage, usize) -> Result<T>,
    ) -> Result<T> {
        let Self { universe, world, trials, .. } = self;
        let trial =
            trials.get(index).ok_or_else(|| Error::invalid("there is no such experiment"))?;
        let earlier = trials[..index]
            .iter()
            .filter(|own| World::controls_of(own) == World::controls_of(trial));
        let noise = world.noise_seed(trial, earlier.count(), self.repeat);
        let camera = Camera::new(&universe.blueprint.scene(), self.camera, world.stream("scenery"));
        // A universe's own words might name its law.
        let unfilmed = |_| Error::failed("the experiment cannot be filmed again");
        watch(
            &mut universe
                .film(&world.form, &world.constants, trial, &camera, noise)
                .map_err(unfilmed)?,
            trial.rows(),
        )
    }
}
