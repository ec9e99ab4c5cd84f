//! The ceiling for a sensor: a fitter that is told the form of the law.

use sealab_sdk::law::{Loss, Unknown, fit};
use sealab_sdk::{
    Batch, Brief, Experiment, Lab, Limits, Measurement, Options, Result, Scientist, Seal, Seed,
    Weighted, forecast,
};

pub struct Reference {
    /// Seeds the experiments that the universe's fixed design does not give.
    design: Seed,
    /// Spends the whole budget, even if the fixed design is smaller.
    full: bool,
}

impl Reference {
    fn open(options: &mut Options) -> Result<Self> {
        let design = options.take::<u64>("design")?.unwrap_or(0).into();
        Ok(Self { design, full: options.take("full")?.unwrap_or(false) })
    }

    fn design(&self, brief: &Brief, fixed: Vec<Experiment>) -> Vec<Experiment> {
        if !self.full && !fixed.is_empty() {
            return fixed;
        }
        let limits = Limits {
            experiments: brief.limits.experiments.saturating_sub(fixed.len()),
            ..brief.limits
        };
        let seconds = (!brief.is_static).then_some(limits.seconds);
        let longest = fixed.into_iter().map(|experiment| Experiment { seconds, ..experiment });
        longest.chain(Brief { limits, ..brief.clone() }.space_filling_design(self.design)).collect()
    }
}

impl Scientist for Reference {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let form = lab.true_form()?;
        let mut measurements = lab.measurements()?;
        if measurements.is_empty() {
            let design = self.design(&lab.brief()?, form.design);
            measurements = design
                .into_iter()
                .map(|experiment| lab.experiment(experiment))
                .collect::<Result<_>>()?;
        }
        let data = Vec::from_iter(measurements.iter().map(Measurement::dataset));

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
