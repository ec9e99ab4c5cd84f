//! A stand-in for SAM: the truth, with the errors of a tracker that follows masks.

mod tracking;

use sealab_sdk::{
    Column, Error, Footage, Input, Readings, Result, Sensed, Sensor, SensorCard, Truth, View,
};
use tracking::{LEVELS, Tracking};

/// The figures are in pixels, for an observable whose usual noise is this.
const USUAL_NOISE: f64 = 3.0;

pub struct SamSynthetic;

impl Sensor for SamSynthetic {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard {
            input: Input::TruthAndLevel,
            reports: "Values as a tracker reads them: with jitter, drift, a bias in each \
                      experiment, gaps and jumps. Each has a confidence from 0 to 1."
                .into(),
        })
    }

    fn sense(&self, view: View, _: &mut dyn Footage) -> Result<Sensed> {
        let truth = view.truth()?;
        let level = LEVELS
            .get(usize::from(truth.camera.unwrap_or(0)))
            .ok_or_else(|| Error::invalid("a camera level is 0, 1, 2 or 3"))?;
        let mut readings = Readings::default();
        for (name, column) in &truth.values {
            let mask = truth.seed.derive("mask").derive(body_of(name, &truth));
            let tracking = Tracking::draw(level, &truth.times, column.len(), mask.random());
            let errors = tracking.errors(truth.seed.derive("error").derive(name).random());
            let pixel = truth.noise[name] / USUAL_NOISE;
            let values: Column =
                column.iter().zip(errors).map(|(value, error)| value + pixel * error).collect();
            readings.values.insert(name.clone(), values);
            readings.confidence.insert(name.clone(), tracking.confidence());
        }
        Ok(Sensed::Readings(readings))
    }
}

/// The coordinates of a body share its mask. Any other observable has one of its own.
fn body_of<'a>(name: &'a String, truth: &'a Truth) -> &'a String {
    truth.bodies.values().find(|names| names.contains(name)).map_or(name, |names| &names[0])
}

sealab_sdk::export!(Sensor, |_| Ok(SamSynthetic));
