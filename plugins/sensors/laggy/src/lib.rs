//! A cheap position encoder, with latency, quantisation and drift.

use sealab_sdk::{Error, Footage, Input, Options, Result, Sensed, Sensor, SensorCard, View};

struct Laggy {
    /// How many readings late it is.
    delay: usize,
    /// The spacing of the values that it can show.
    step: f64,
    /// How far its zero wanders from one reading to the next.
    drift: f64,
}

impl Laggy {
    fn open(options: &mut Options) -> Result<Self> {
        let delay = options.take("delay")?.unwrap_or(1);
        let step: f64 = options.take("step")?.unwrap_or(2.0);
        let drift: f64 = options.take("drift")?.unwrap_or(0.1);
        if !(step > 0.0 && drift >= 0.0) {
            return Err(Error::invalid("`step` must be over 0, and `drift` 0 or more"));
        }
        Ok(Self { delay, step, drift })
    }
}

impl Sensor for Laggy {
    fn describe(&self) -> Result<SensorCard> {
        let reports =
            format!("Values to the nearest {}. They may be late, and may drift.", self.step);
        Ok(SensorCard { input: Input::Truth, reports })
    }

    fn sense(&self, view: View, _: &mut dyn Footage) -> Result<Sensed> {
        let mut truth = view.truth()?;
        // Readings of a static universe have no order in time, so none can be late.
        let delay = if truth.times.is_empty() { 0 } else { self.delay };
        for (name, column) in &mut truth.values {
            // The host's seed makes the drift differ between experiments, yet repeat on a rerun.
            let (mut random, mut zero) = (truth.seed.derive(name).random(), 0.0);
            let read = |row: usize| {
                zero += self.drift * random.normal();
                let late = row.checked_sub(delay).map_or(f64::NAN, |earlier| column[earlier]);
                ((late + zero) / self.step).round() * self.step
            };
            *column = (0..column.len()).map(read).collect();
        }
        Ok(truth.values.into())
    }
}

sealab_sdk::export!(Sensor, Laggy::open);
