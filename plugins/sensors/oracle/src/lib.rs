//! The sensor against which the perception tax is measured.

use sealab_sdk::{Footage, Input, Result, Sensed, Sensor, SensorCard, View};

pub struct Oracle;

impl Sensor for Oracle {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard { input: Input::Truth, reports: "Exact values.".into() })
    }

    fn sense(&self, view: View, _: &mut dyn Footage) -> Result<Sensed> {
        Ok(view.truth()?.values.into())
    }
}

sealab_sdk::export!(Sensor, |_options| Ok(Oracle));
