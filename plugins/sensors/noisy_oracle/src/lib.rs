//! The truth with independent Gaussian noise.

use sealab_sdk::{Error, Footage, Input, Options, Result, Sensed, Sensor, SensorCard, View};

pub struct NoisyOracle {
    /// Replaces the universe's own noise, for every observable.
    sigma: Option<f64>,
}

impl NoisyOracle {
    fn open(options: &mut Options) -> Result<Self> {
        match options.take::<f64>("sigma")? {
            Some(sigma) if !(sigma.is_finite() && sigma >= 0.0) => {
                Err(Error::invalid(format!("`sigma` must be 0 or more, not {sigma}")))
            }
            sigma => Ok(Self { sigma }),
        }
    }
}

impl Sensor for NoisyOracle {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard {
            input: Input::Truth,
            reports: "Values with independent Gaussian noise.".into(),
        })
    }

    fn sense(&self, view: View, _: &mut dyn Footage) -> Result<Sensed> {
        let mut truth = view.truth()?;
        for (name, column) in &mut truth.values {
            let sigma = self.sigma.unwrap_or(truth.noise[name]);
            let mut random = truth.seed.derive(name).random();
            column.iter_mut().for_each(|value| *value += sigma * random.normal());
        }
        Ok(truth.values.into())
    }
}

sealab_sdk::export!(Sensor, NoisyOracle::open);
