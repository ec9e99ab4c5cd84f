//! Measures a sensor against the truth, on films of known motions.

mod figures;
mod trace;

use std::sync::Mutex;

use sealab_camera::{Level, Photos};
use sealab_driver::{LoadedUniverse, Observer, Rig, Screening, Watcher, in_parallel};
use sealab_episode::Usage;
use sealab_gate::Gate;
use sealab_registry::Plugin;
use sealab_sdk::{Experiment, Input, Limits, Result, Trial, frame_times};

pub use figures::Figures;
pub use trace::Trace;

/// The clips that every sensor is shown.
pub struct Trials<'a> {
    pub universes: &'a [LoadedUniverse],
    pub key: &'a [u8],
    pub seeds: std::ops::RangeInclusive<u64>,
    pub seconds: f64,
    /// How often the first clip of each universe is read.
    pub takes: u32,
    pub photos: &'a Photos,
    pub gate: Option<&'a Gate>,
    pub jobs: usize,
    pub watcher: &'a dyn Watcher,
}

/// A sensor, and how it is shown the clips.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub sensor: &'a Plugin,
    pub input: Input,
    pub camera: Level,
    pub gives_boxes: bool,
}

impl Trials<'_> {
    /// A trace for each body of each clip, and what they cost. `tick` is called after each clip.
    pub fn run(
        &self,
        subject: Subject<'_>,
        tick: &(dyn Fn() + Sync),
    ) -> Result<(Vec<Trace>, Usage)> {
        let clips = self
            .universes
            .iter()
            .flat_map(|universe| self.seeds.clone().map(move |seed| (universe, seed)));
        let done = Mutex::new(Vec::new());
        in_parallel(clips.enumerate(), self.jobs, |(index, (universe, seed))| {
            let read = self.read(subject, universe, seed)?;
            done.lock().expect("nothing panics while adding").push((index, read));
            tick();
            Ok(())
        })?;
        let mut done = done.into_inner().expect("nothing panics while adding");
        done.sort_by_key(|(index, _)| *index);
        let usage = done.iter().map(|(_, (_, usage))| *usage).sum();
        Ok((done.into_iter().flat_map(|(_, (traces, _))| traces).collect(), usage))
    }

    fn read(
        &self,
        subject: Subject<'_>,
        universe: &LoadedUniverse,
        seed: u64,
    ) -> Result<(Vec<Trace>, Usage)> {
        let Subject { sensor, input, camera, gives_boxes } = subject;
        let world = universe.world(self.key, seed, None)?;
        let brief = universe.blueprint.brief(String::new(), Limits::default());
        let Experiment { controls, .. } =
            brief.space_filling_design(world.stream("instrument")).remove(0);
        let trial = Trial::Timed { controls, times: frame_times(self.seconds) };
        let (mut observations, mut usage) = (Vec::new(), Usage::default());
        for take in 0..if seed == *self.seeds.start() { self.takes } else { 1 } {
            let screening =
                Screening { sensor, gate: self.gate, take, watcher: self.watcher, is_timed: true };
            let mut observer = Observer::new(Rig {
                universe,
                screening,
                input,
                camera,
                photos: self.photos,
                gives_boxes,
                repeat: 0,
            });
            self.watcher.check()?;
            observations.push(observer.observe(&world, &trial)?);
            usage += observer.bought.iter().map(Usage::from).sum();
        }
        let scene = universe.blueprint.scene();
        let traces = scene.looks().filter(|(_, body, _)| body.moves());
        Ok((
            traces
                .map(|(name, body, look)| Trace::new(name, body, look.shape, &observations))
                .collect(),
            usage,
        ))
    }
}
