//! The ceiling for a sensor: a fitter that is told the form of the law.

use sealab_sdk::law::{Estimate, Loss, Unknown, fit};
use sealab_sdk::{Batch, Lab, Options, Prediction, Result, Scientist, Seal, Seed};

pub struct Reference {
    /// Seeds the design for a universe that has no fixed one.
    design: Seed,
}

impl Reference {
    fn open(options: &mut Options) -> Result<Self> {
        Ok(Self { design: options.take::<u64>("design")?.unwrap_or(0).into() })
    }
}

impl Scientist for Reference {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let form = lab.true_form()?;
        let design = if form.design.is_empty() {
            lab.brief()?.space_filling_design(self.design)
        } else {
            form.design
        };
        let data = design.into_iter().map(|experiment| Ok(lab.experiment(experiment)?.dataset()));
        let data = data.collect::<Result<Vec<_>>>()?;

        let model = |batch: &Batch| lab.simulate_true_form(batch);
        let unknowns = Unknown::within(&form.constants);
        let found = fit(&model, &data, &unknowns, Loss::Robust)?;

        let trials = lab.questions()?.into_iter().map(|question| question.trial).collect();
        let reach = upper_decile(found.degrees_of_freedom);
        let answers = found.predict(&model, &unknowns, trials)?.into_iter().map(|estimates| {
            estimates
                .into_iter()
                .map(|(name, estimate)| (name, interval(estimate, reach)))
                .collect()
        });
        let forecast = Some(answers.collect());
        lab.seal(match form.theory {
            Some(theory) => Seal { forecast, ..Seal::of(theory, found.constants) },
            None => Seal { forecast, constants: found.constants, ..Seal::default() },
        })
    }
}

fn interval(Estimate { mut value, mut stderr }: Estimate, reach: f64) -> Prediction {
    // The fitted law may diverge on a test where the true one just does not. Any guess there
    // scores better than a forfeit, so the last sound value stands, with a wide interval.
    let (mut last, span) = (0.0, value.span());
    for (value, stderr) in value.iter_mut().zip(stderr.iter_mut()) {
        if !stderr.is_finite() {
            *stderr = span;
        }
        last = if value.is_finite() { *value } else { last };
        *value = last;
    }
    let bound = |sign: f64| {
        value
            .iter()
            .zip(stderr.iter())
            .map(|(value, stderr)| value + sign * reach * stderr)
            .collect()
    };
    Prediction { low: Some(bound(-1.0)), high: Some(bound(1.0)), point: value }
}

/// The 90% point of Student's t, by its expansion about the Gaussian's.
fn upper_decile(degrees_of_freedom: usize) -> f64 {
    let inverse = 1.0 / degrees_of_freedom as f64;
    1.281_552 + inverse * (0.846_585 + inverse * (0.570_890 + inverse * 0.259_024))
}

sealab_sdk::export!(Scientist, Reference::open);

#[cfg(test)]
mod tests {
    use super::{Estimate, interval};

    #[test]
    fn a_forecast_that_diverges_is_still_well_formed() {
        let estimate = Estimate {
            value: vec![1.0, 4.0, f64::NAN].into(),
            stderr: vec![0.5, f64::NAN, f64::NAN].into(),
        };
        let prediction = interval(estimate, 2.0);
        assert_eq!(
            (prediction.point.0, prediction.high.unwrap().0),
            (vec![1.0, 4.0, 4.0], vec![2.0, 10.0, 10.0])
        );
    }

    #[test]
    fn upper_decile_matches_the_tables() {
        for (degrees_of_freedom, tabled) in [(3, 1.638), (10, 1.372), (120, 1.289)] {
            assert!((super::upper_decile(degrees_of_freedom) - tabled).abs() < 2e-3);
        }
    }
}
