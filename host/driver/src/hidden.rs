//! The world behind an episode, which only the host sees until the reveal.

use sealab_episode::{Reveal, World};
use sealab_sdk::{Batch, Error, Question, Readings, Result, Runs, Seed, Trial, TrueForm};

use crate::compute::Meter;
use crate::observer::Observer;
use crate::{Setup, Watcher};

const MAX_DRAWS: usize = 256;
/// No user can type it, so no episode has these worlds.
const PRIOR_KEY: &[u8] = b"\0prior";

pub(crate) struct Hidden<'a> {
    pub world: World,
    setup: &'a Setup,
    salt: Seed,
    pub observer: Observer<'a>,
}

impl<'a> Hidden<'a> {
    pub fn new(setup: &'a Setup, world: World, salt: Seed, watcher: &'a dyn Watcher) -> Self {
        Self { world, setup, salt, observer: Observer::new(setup.rig(watcher)) }
    }

    pub fn observe(&mut self, trial: &Trial) -> Result<Readings> {
        self.observer.read(&self.world, trial, self.setup.shelf.as_deref())
    }

    pub fn true_form(&self) -> Result<TrueForm> {
        let blueprint = &self.setup.universe.blueprint;
        let form = self.world.true_form(blueprint)?;
        Ok(TrueForm {
            constants: form.constants.clone(),
            theory: blueprint.theory(form),
            design: blueprint.design.clone(),
        })
    }

    /// Runs the true form with a scientist's constants.
    pub fn simulate(&self, batch: &Batch, meter: &Meter) -> Result<Runs> {
        let universe = &self.setup.universe;
        within_ranges(batch, &universe.blueprint, &self.world)?;
        meter.simulate(&universe.model(&self.world.form), 1, batch)
    }

    /// What other worlds do in these tests. They follow from the repeat alone.
    pub fn prior(&self, draws: usize, questions: Vec<Question>, meter: &Meter) -> Result<Runs> {
        if !(1..=MAX_DRAWS).contains(&draws) {
            return Err(Error::invalid(format!("the prior gives from 1 to {MAX_DRAWS} draws")));
        }
        let (universe, trials) = (
            &self.setup.universe,
            Vec::from_iter(questions.into_iter().map(|question| question.trial)),
        );
        let run = |draw: usize| {
            meter.check()?;
            let world = universe.world(
                PRIOR_KEY,
                u64::from(self.setup.repeat) << 32 | draw as u64,
                None,
            )?;
            Ok(meter
                .simulate(
                    &universe.model(&world.form),
                    1,
                    &Batch::exact(world.constants.clone(), trials.clone()),
                )?
                .remove(0))
        };
        (0..draws).map(run).collect()
    }

    pub fn reveal(&self) -> Reveal {
        let universe_file = self.setup.universe.plugin.package.text().map(str::to_owned);
        Reveal { world: self.world.clone(), salt: self.salt, universe_file }
    }
}

/// Keeps a scientist from breaking a universe with values it was not built for, which would
/// turn a poor grade into a fault.
fn within_ranges(batch: &Batch, blueprint: &sealab_sdk::Blueprint, world: &World) -> Result<()> {
    let inside = |values: &[f64], [low, high]: [f64; 2]| {
        values.iter().all(|value| (low..=high).contains(value))
    };
    for (name, &range) in &world.true_form(blueprint)?.constants {
        if !batch
            .constants
            .iter()
            .all(|set| set.get(name).is_some_and(|&value| inside(&[value], range)))
        {
            return Err(Error::invalid(format!(
                "the true form needs `{name}`, from {} to {}",
                range[0], range[1]
            )));
        }
    }
    for (name, control) in &blueprint.controls {
        let [low, high] = blueprint.stretch_range(name);
        let range = [low.min(control.min), high.max(control.max)];
        let is_set = |trial: &Trial| match trial {
            Trial::Timed { controls, .. } => {
                controls.get(name).is_some_and(|&value| inside(&[value], range))
            }
            Trial::Static { settings } => {
                settings.get(name).is_some_and(|column| inside(column, range))
            }
        };
        if !batch.trials.iter().all(is_set) {
            return Err(Error::invalid(format!(
                "the true form needs the control `{name}`, from {} to {}",
                range[0], range[1]
            )));
        }
    }
    match batch
        .trials
        .iter()
        .all(|trial| matches!(trial, Trial::Static { .. }) == blueprint.is_static)
    {
        true => Ok(()),
        false => Err(Error::invalid(
            "the true form takes `settings` in a static universe, and `times` in any other",
        )),
    }
}
