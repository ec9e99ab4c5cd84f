use sealab_sdk::{Footage, Input, Options, Result, Sensed, Sensor, SensorCard, View};

struct Ruler {
    /// The spacing of its marks, which `{{name}}:step=2` sets.
    step: f64,
}

impl Ruler {
    fn open(options: &mut Options) -> Result<Self> {
        Ok(Self { step: options.take("step")?.unwrap_or(1.0) })
    }
}

impl Sensor for Ruler {
    fn describe(&self) -> Result<SensorCard> {
        // `Input::Frames` would get a clip to track, instead of the truth.
        let reports = format!("Values to the nearest {}.", self.step);
        Ok(SensorCard { input: Input::Truth, reports })
    }

    fn sense(&self, view: View, _: &mut dyn Footage) -> Result<Sensed> {
        let mut values = view.truth()?.values;
        for value in values.values_mut().flat_map(|column| column.iter_mut()) {
            *value = (*value / self.step).round() * self.step;
        }
        Ok(values.into())
    }
}

sealab_sdk::export!(Sensor, Ruler::open);
