//! Runs an experiment and shows it to the sensor, as truth or as film.

use std::cell::RefCell;
use std::collections::BTreeMap;

use sealab_camera::{Camera, to_scene};
use sealab_episode::World;
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{
    Blueprint, Column, Error, Footage, Input, Limits, Readings, Result, Seed, Sensed, Series,
    Track, Trial, Truth, Values, View,
};

use crate::Setup;

/// The noise of a position for which the universe gives none, in pixels.
const POSITION_NOISE: f64 = 3.0;
/// The noise of any other observable, as a share of its span in a typical run.
const RELATIVE_NOISE: f64 = 0.01;

pub(crate) struct Observer<'a> {
    setup: &'a Setup,
    /// How often each setting of the controls has been run.
    repeats: BTreeMap<Vec<u64>, usize>,
    camera: Option<Camera>,
    noise: Option<Values>,
}

impl<'a> Observer<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self { setup, repeats: BTreeMap::new(), camera: None, noise: None }
    }

    pub fn observe(&mut self, world: &World, trial: &Trial) -> Result<Readings> {
        let Setup { universe, sensor, card, .. } = self.setup;
        let repeats = self.repeats.entry(World::controls_of(trial)).or_default();
        let seed = world.noise_seed(trial, *repeats, self.setup.repeat);
        *repeats += 1;

        let truth = universe.run(&world.form, &world.constants, trial.clone())?;
        let hidden = hidden_rows(&universe.blueprint, &truth);
        let sensed = match card.input {
            Input::Truth | Input::TruthAndLevel => {
                self.show_truth(world, trial, truth, &hidden, seed)?
            }
            Input::Frames => self.show_film(world, trial, seed)?,
        };
        let readings = match (card.input, sensed) {
            (Input::Truth | Input::TruthAndLevel, Sensed::Readings(readings)) => Ok(readings),
            (Input::Frames, Sensed::Tracks(tracks)) => {
                from_tracks(&universe.blueprint, &tracks, trial.rows())
            }
            _ => {
                Err(Error::failed("it must answer the truth with readings, and frames with tracks"))
            }
        };
        readings.and_then(|readings| censor(readings, &hidden)).map_err(|error| sensor.blame(error))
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
        let noise = self.noise.take().map_or_else(|| usual_noise(self.setup, world), Ok)?;
        let noise = self.noise.insert(noise).clone();
        let Setup { universe, sensor, card, camera, .. } = self.setup;
        let bodies = universe
            .blueprint
            .bodies
            .iter()
            .map(|(name, body)| (name.clone(), body.observables().map(Into::into).collect()))
            .filter(|(_, names): &(_, Vec<String>)| !names.is_empty())
            .collect();
        let camera = (card.input == Input::TruthAndLevel).then(|| (*camera).into());
        let truth = Truth { times, values, noise, bodies, camera, seed };
        sensor.call(Call::Sense(View::Truth(truth)), &NoHost)
    }

    fn show_film(&mut self, world: &World, trial: &Trial, seed: Seed) -> Result<Sensed> {
        let Setup { universe, sensor, camera: level, .. } = self.setup;
        let camera = self.camera.get_or_insert_with(|| {
            Camera::new(&universe.blueprint.scene(), *level, world.stream("scenery"))
        });
        let film = universe.film(&world.form, &world.constants, trial, camera, seed)?;
        let (clip, film) = (film.clip(), RefCell::new(film));
        let projector = |call| match call {
            Call::Frames(range) => film.borrow_mut().frames(range).map(Into::into),
            call => Err(call.refusal()),
        };
        sensor.call(Call::Sense(View::Frames(clip)), &projector)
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
    for (name, found) in
        columns.chain(readings.border.iter().map(|(name, flags)| (name, flags.len())))
    {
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
    for (name, flags) in &mut readings.border {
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
        if track.x.len() != rows || track.y.len() != rows {
            return Err(Error::failed(format!(
                "its track of `{name}` does not have {rows} frames"
            )));
        }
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
            }
        }
    }
    Ok(readings)
}

/// The noise of each observable in this world. No choice of experiment can lower it.
fn usual_noise(setup: &Setup, world: &World) -> Result<Values> {
    let (universe, blueprint) = (&setup.universe, &setup.universe.blueprint);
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
