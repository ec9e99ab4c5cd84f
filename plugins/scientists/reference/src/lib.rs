//! The ceiling for a sensor: a fitter that is told the form of the law.

use sealab_sdk::law::{Loss, Unknown, fit};
use sealab_sdk::{Batch, Lab, Options, Result, Scientist, Seal, Seed, Weighted, forecast};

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
        let forecast = Some(forecast(&[Weighted {
            weight: 1.0,
            degrees_of_freedom: found.degrees_of_freedom,
            estimates: found.predict(&model, &unknowns, trials)?,
        }]));
        lab.seal(match form.theory {
            Some(theory) => Seal { forecast, ..Seal::of(theory, found.constants) },
            None => Seal { forecast, constants: found.constants, ..Seal::default() },
        })
    }
}

sealab_sdk::export!(Scientist, Reference::open);
