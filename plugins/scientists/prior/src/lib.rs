//! A forecaster that needs no model: it believes any law that it is told.

use sealab_sdk::{
    Answer, Column, ErrorKind, Lab, Prediction, Result, Runs, Scientist, Seal, quantile,
};

const DRAWS: usize = 32;

pub struct Prior;

impl Scientist for Prior {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        if let Some(advice) = lab.brief()?.advice.filter(|advice| advice.law.is_some()) {
            match lab.seal(Seal { law: advice.law, start: advice.start, ..Seal::default() }) {
                // Another world's law may diverge in this one's tests.
                Err(refusal) if refusal.kind == ErrorKind::Invalid => {}
                sealed => return sealed,
            }
        }
        let runs = lab.prior(DRAWS)?;
        lab.seal(Seal {
            forecast: Some((0..runs[0].len()).map(|test| answer(&runs, test)).collect()),
            ..Seal::default()
        })
    }
}

/// The median and the central 80% of the worlds that do not diverge.
fn answer(runs: &Runs, test: usize) -> Answer {
    let predict = |(name, column): (&String, &Column)| {
        let values = |row: usize| {
            runs.iter().map(move |world| world[test][name][row]).filter(|value| value.is_finite())
        };
        let [low, point, high] = [0.1, 0.5, 0.9].map(|share| {
            (0..column.len()).map(|row| quantile(values(row), share).unwrap_or(0.0)).collect()
        });
        (name.clone(), Prediction { point, low: Some(low), high: Some(high) })
    };
    runs[0][test].iter().map(predict).collect()
}

sealab_sdk::export!(Scientist, |_options| Ok(Prior));
