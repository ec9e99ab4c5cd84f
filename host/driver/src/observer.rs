//! Runs an experiment and shows it to the sensor, as truth or as film.

use std::collections::BTreeMap;

use sealab_camera::{Camera, Level, Photos, to_scene};
use sealab_episode::{Segmentation, World};
use sealab_registry::Transport;
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{
    Blueprint, Column, Error, Input, Limits, Readings, Result, Seed, Sensed, Series, Track, Trial,
    Truth, Values, View, json,
};

use crate::{LoadedUniverse, Screening, Shelf};

/// The noise of a position for which the universe gives none, in pixels.
const POSITION_NOISE: f64 = 3.0;
/// The noise of any other observable, as a share of its span in a typical run.
const RELATIVE_NOISE: f64 = 0.01;

/// How a universe is seen.
#[derive(Clone, Copy)]
pub struct Rig<'a> {
    pub universe: &'a LoadedUniverse,
    pub screening: Screening<'a>,
    /// What the sensor's card asks for.
    pub input: Input,
    pub camera: Level,
    pub photos: &'a Photos,
    /// Without them a prompt is a tap.
    pub gives_boxes: bool,
    /// Gives the same experiments other noise.
    pub repeat: u32,
}

/// Observes one world.
pub struct Observer<'a> {
    rig: Rig<'a>,
    /// How often each setting of the controls has been run.
    repeats: BTreeMap<Vec<u64>, usize>,
    camera: Option<Camera>,
    noise: Option<Values>,
    /// The sensor's calls of SAM, since they were last taken.
    pub bought: Vec<Segmentation>,
}

pub struct Observation {
    pub truth: Series,
    /// What a scientist is told.
    pub readings: Readings,
    /// All that a sensor of frames reported, even of bodies that were out of view.
    pub tracks: BTreeMap<String, Track>,
}

impl<'a> Observer<'a> {
    pub fn new(rig: Rig<'a>) -> Self {
        Self { rig, repeats: BTreeMap::new(), camera: None, noise: None, bought: Vec::new() }
    }

    pub fn observe(&mut self, world: &World, trial: &Trial) -> Result<Observation> {
        let seed = self.noise_seed(world, trial);
        let mut observation = self.sense(world, trial, seed)?;
        if self.rig.screening.sensor.hides_confidence {
            observation.readings.confidence.clear();
            observation.tracks.values_mut().for_each(|track| track.confidence = None);
        }
        Ok(observation)
    }

    /// The readings alone, from the shelf if this sensor has seen the clip before.
    pub(crate) fn read(
        &mut self,
        world: &World,
        trial: &Trial,
        shelf: Option<&Shelf>,
    ) -> Result<Readings> {
        let Rig { screening: Screening { sensor, .. }, input, camera, .. } = self.rig;
        let is_quick = input != Input::Frames && sensor.package.transport() == Transport::Builtin;
        let Some(shelf) = shelf.filter(|_| !is_quick) else {
            return Ok(self.observe(world, trial)?.readings);
        };
        let seed = self.noise_seed(world, trial);
        let clip = json!([
            sensor.package.digest,
            sensor.own_options(),
            u8::from(camera),
            seed,
            trial.rows()
        ])
        .to_string();
        let mut readings = match shelf.get(&clip) {
            Some((readings, bought)) => {
                self.bought = bought;
                readings
            }
            None => {
                let readings = self.sense(world, trial, seed)?.readings;
                shelf.put(clip, &readings, &self.bought);
                readings
            }
        };
        readings.confidence.retain(|_, _| !sensor.hides_confidence);
        Ok(readings)
    }

    fn noise_seed(&mut self, world: &World, trial: &Trial) -> Seed {
        let earlier = self
            .repeats
            .entry(World::controls_of(trial))
            .and_modify(|count| *count += 1)
            .or_default();
        world.noise_seed(trial, *earlier, self.rig.repeat)
    }

    fn sense(&mut self, world: &World, trial: &Trial, seed: Seed) -> Result<Observation> {
        let Rig { universe, screening, input, .. } = self.rig;
        let truth = universe.run(&world.form, &world.constants, trial.clone())?;
        let hidden = hidden_rows(&universe.blueprint, &truth);
        let mut tracks = BTreeMap::new();
        let readings = match input {
            Input::Frames => {
                tracks = self.show_film(world, trial, seed)?;
                from_tracks(&universe.blueprint, &tracks, trial.rows())
            }
            _ => match self.show_truth(world, trial, truth.clone(), &hidden, seed)? {
                Sensed::Readings(readings) => Ok(readings),
                Sensed::Tracks(_) => Err(Error::failed("it must answer the truth with readings")),
            },
        };
        let readings = readings.and_then(|readings| censor(readings, &hidden));
        Ok(Observation {
            truth,
            readings: readings.map_err(|error| screening.sensor.blame(error))?,
            tracks,
        })
    }

    fn show_truth(
        &mut self,
        world: &World,
        trial: &Trial,
        mut values: Series,
        hidden: &Hidden,
        seed: Seed,
    ) -> Result<Sensed> {
        values.iter_mut().for_each(|(name, column)| blank(column, &hidden[name]));
        let times = match trial {
            Trial::Timed { times, .. } => times.clone(),
            Trial::Static { .. } => Vec::new(),
        };
        let noise = self.noise.take().map_or_else(|| usual_noise(self.rig.universe, world), Ok)?;
        let noise = self.noise.insert(noise).clone();
        let Rig { universe, screening, input, camera, .. } = self.rig;
        let bodies = universe
            .blueprint
            .bodies
            .iter()
            .map(|(name, body)| (name.clone(), body.observables().map(Into::into).collect()))
            .filter(|(_, names): &(_, Vec<String>)| !names.is_empty())
            .collect();
        let camera = (input == Input::TruthAndLevel).then(|| camera.into());
        let truth = Truth { times, values, noise, bodies, camera, seed };
        screening.sensor.call(Call::Sense(View::Truth(truth)), &NoHost)
    }

    fn show_film(
        &mut self,
        world: &World,
        trial: &Trial,
        seed: Seed,
    ) -> Result<BTreeMap<String, Track>> {
        let Rig { universe, screening, camera: level, photos, gives_boxes, .. } = self.rig;
        let camera = self.camera.get_or_insert_with(|| {
            Camera::with_photos(&universe.blueprint.scene(), level, world.stream("scenery"), photos)
        });
        let mut film = universe.film(&world.form, &world.constants, trial, camera, seed)?;
        let mut clip = film.clip();
        clip.prompts.iter_mut().filter(|_| !gives_boxes).for_each(|prompt| prompt.bounds = None);
        screening.show(&clip, &mut film, &mut self.bought)
    }
}

/// For each observed name, the rows in which no sensor may report it.
type Hidden = BTreeMap<String, Vec<bool>>;

fn hidden_rows(blueprint: &Blueprint, truth: &Series) -> Hidden {
    let rows_of = |(name, column): (&String, &Column)| {
        let bodies: Vec<_> = blueprint
            .bodies
            .values()
            .filter(|body| body.observables().any(|own| own == name))
            .collect();
        let out_of_frame =
            |row| !bodies.is_empty() && !bodies.iter().any(|body| body.in_frame(truth, row));
        (
            name.clone(),
            (0..column.len()).map(|row| !column[row].is_finite() || out_of_frame(row)).collect(),
        )
    };
    truth.iter().map(rows_of).collect()
}

/// Checks the shape of a sensor's readings, and removes those that it may not report.
fn censor(mut readings: Readings, hidden: &Hidden) -> Result<Readings> {
    if let Some(name) = hidden.keys().find(|name| !readings.values.contains_key(*name)) {
        return Err(Error::failed(format!("it gave no readings of `{name}`")));
    }
    let columns = readings
        .values
        .iter()
        .chain(&readings.confidence)
        .map(|(name, column)| (name, column.len()));
    for (name, found) in columns.chain(
        readings.border.iter().chain(&readings.swap).map(|(name, flags)| (name, flags.len())),
    ) {
        match hidden.get(name).map(Vec::len) {
            None => {
                return Err(Error::failed(format!("it reported `{name}`, which is not observed")));
            }
            Some(rows) if rows != found => {
                return Err(Error::failed(format!(
                    "it gave {found} values for `{name}`, not {rows}"
                )));
            }
            Some(_) => {}
        }
    }
    for (name, column) in readings.values.iter_mut().chain(&mut readings.confidence) {
        blank(column, &hidden[name]);
    }
    for (name, flags) in readings.border.iter_mut().chain(&mut readings.swap) {
        flags.iter_mut().zip(&hidden[name]).for_each(|(flag, hidden)| *flag &= !hidden);
    }
    Ok(readings)
}

fn blank(column: &mut Column, hidden: &[bool]) {
    column
        .iter_mut()
        .zip(hidden)
        .filter(|(value, hidden)| **hidden || !value.is_finite())
        .for_each(|(value, _)| *value = f64::NAN);
}

/// Converts tracks in image pixels to the observed names, in scene pixels.
fn from_tracks(
    blueprint: &Blueprint,
    tracks: &BTreeMap<String, Track>,
    rows: usize,
) -> Result<Readings> {
    let values = blueprint.observe.iter().map(|name| (name.clone(), Column::gaps(rows))).collect();
    let mut readings = Readings { values, ..Readings::default() };
    for (name, track) in tracks {
        let body = blueprint
            .bodies
            .get(name)
            .ok_or_else(|| Error::failed(format!("it tracked `{name}`, which is no body")))?;
        for (axis, coordinate) in [&body.x, &body.y].into_iter().enumerate() {
            let Some(name) = coordinate.observable() else { continue };
            let column: Column =
                track.x.iter().zip(track.y.iter()).map(|(&x, &y)| to_scene([x, y])[axis]).collect();
            // Of bodies that share a coordinate, the best seen speaks for it.
            if column.present().count() > readings.values[name].present().count() {
                readings.values.insert(name.into(), column);
                readings
                    .confidence
                    .extend(track.confidence.clone().map(|confidence| (name.into(), confidence)));
                readings.border.extend(track.border.clone().map(|border| (name.into(), border)));
                readings.swap.extend(track.swap.clone().map(|swap| (name.into(), swap)));
            }
        }
    }
    Ok(readings)
}

/// The noise of each observable in this world. No choice of experiment can lower it.
fn usual_noise(universe: &LoadedUniverse, world: &World) -> Result<Values> {
    let blueprint = &universe.blueprint;
    let positions = blueprint.bodies.values().flat_map(|body| body.observables());
    let mut noise: Values = positions
        .map(|name| (name.to_owned(), POSITION_NOISE))
        .chain(blueprint.noise.clone())
        .collect();
    if noise.len() == blueprint.observe.len() {
        return Ok(noise);
    }
    let brief = blueprint.brief(
        String::new(),
        Limits { experiments: 9, seconds: 4.0, settings: 6, ..Limits::default() },
    );
    let run = |experiment| universe.run(&world.form, &world.constants, brief.trial(&experiment)?);
    let runs: Vec<Series> =
        brief.space_filling_design(0.into()).into_iter().map(run).collect::<Result<_>>()?;
    for name in &blueprint.observe {
        let mut spans: Vec<f64> = runs.iter().map(|run| run[name].span()).collect();
        spans.sort_by(f64::total_cmp);
        noise.entry(name.clone()).or_insert(RELATIVE_NOISE * spans[spans.len() / 2]);
    }
    Ok(noise)
}
