//! Has a scientist find the law of the first half, and forecasts the second with it.

use sealab_driver::{Consultation, Recording, Watcher, consult};
use sealab_episode::Identity;
use sealab_registry::Plugin;
use sealab_sdk::law::{self, Loss, Unknown};
use sealab_sdk::{Brief, Error, Measurement, Result, Seal, Trial, Weighted, forecast};

use crate::forecast::add_noise;

/// The scientist's own seal, with its constants refined and a forecast of the readings `asked`.
pub(crate) fn seal(
    scientist: &Plugin,
    brief: &Brief,
    seen: &Measurement,
    asked: &Trial,
    watcher: &dyn Watcher,
) -> Result<(Identity, Seal)> {
    let recording = Recording::new(brief.clone(), vec![seen.clone()]);
    let Consultation { scientist: identity, seal, .. } = consult(scientist, recording, watcher)?;
    let theory = seal.theory().ok_or_else(|| scientist.blame(Error::failed("it sealed no law")))?;
    let model = brief.compile(&theory, seal.constants.keys())?;

    // Only a fit tells how far the constants are in doubt.
    let unknown = |(name, value): (&String, &f64)| {
        (name.clone(), Unknown { guess: Some(*value), range: None })
    };
    let unknowns = seal.constants.iter().map(unknown).collect();
    let fit = law::refine(&model, &[seen.dataset()], &unknowns, Loss::Robust)
        .map_err(|error| scientist.blame(error))?;
    let mut estimates = fit.predict(&model, &unknowns, vec![asked.clone(), seen.trial.clone()])?;
    let spare = (fit.readings - unknowns.len()) as f64 / brief.observe.len() as f64;
    for (name, fitted) in estimates.pop().unwrap_or_default() {
        let misses =
            fitted.value.iter().zip(seen.readings.values[&name].iter()).map(|(a, b)| a - b);
        add_noise(&mut estimates[0], &name, misses, spare);
    }
    let voice = Weighted { weight: 1.0, degrees_of_freedom: fit.degrees_of_freedom, estimates };
    Ok((identity, Seal { forecast: Some(forecast(&[voice])), constants: fit.constants, ..seal }))
}
