//! A scientist that finds the form of the law, from the brief and its readings alone.
//!
//! [`chart`] chooses the states, [`signal`] smooths their readings, and [`screen`] searches sums of
//! [`terms`] by regression. [`inquiry`] fits the best sums to the trajectories and ranks them,
//! [`design`] picks the next experiment, and [`verdict`] seals.

mod chart;
mod contact;
mod design;
mod hypothesis;
mod inquiry;
mod linear;
mod proposal;
mod recordings;
mod screen;
mod signal;
mod summary;
mod survey;
mod terms;
mod text;
mod verdict;

use sealab_sdk::law::Dataset;
use sealab_sdk::{Brief, Error, Lab, Measurement, Options, Result, Scientist, Seed};

use hypothesis::Hypothesis;
use inquiry::Effort;
use survey::survey;

/// Between experiments, a law need only be good enough to plan the next.
const PLANNING: Effort = Effort { steps: [6, 4], rounds: 1, fits: 3, afresh: false };
const CONCLUDING: Effort = Effort { steps: [14, 10], rounds: 4, fits: 6, afresh: true };
/// A recording comes with no earlier laws.
const RECORDED: Effort = Effort { steps: [40, 16], ..CONCLUDING };
/// The experiments that are run before any law is sought.
const BLIND: usize = 2;
/// The parts into which a recording is cut if no law can follow it whole.
const PARTS: usize = 5;

pub struct Discoverer {
    /// Seeds the candidates for each experiment.
    design: Seed,
}

impl Discoverer {
    pub fn open(options: &mut Options) -> Result<Self> {
        Ok(Self { design: options.take::<u64>("design")?.unwrap_or(0).into() })
    }

    fn experiment<'a>(
        &self,
        lab: &Lab<'_>,
        brief: &'a Brief,
        mut data: Vec<Dataset>,
    ) -> Result<Vec<Hypothesis<'a>>> {
        let mut hypotheses = Vec::new();
        for number in 0..brief.limits.experiments {
            if number >= BLIND {
                hypotheses = survey(brief, &data, &hypotheses, PLANNING);
            }
            let experiment = design::next_experiment(brief, &data, &hypotheses, self.design);
            data.push(lab.experiment(experiment)?.dataset());
        }
        Ok(survey(brief, &data, &hypotheses, CONCLUDING))
    }
}

impl Scientist for Discoverer {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let brief = lab.brief()?;
        let recorded: Vec<Dataset> = lab.measurements()?.iter().map(Measurement::dataset).collect();
        let hypotheses = match brief.limits.experiments {
            0 => explain_recordings(&brief, &recorded),
            _ => self.experiment(lab, &brief, Vec::new())?,
        };
        if hypotheses.is_empty() {
            return Err(Error::failed("there are too few readings to find a law")
                .hint("it needs at least 7 rows in a row with a value for everything observed"));
        }
        lab.seal(verdict::seal_of(&hypotheses, &lab.questions()?)?)
    }
}

fn explain_recordings<'a>(brief: &'a Brief, recorded: &[Dataset]) -> Vec<Hypothesis<'a>> {
    let (whole, cut) = (recordings::segments(recorded, 1), recordings::segments(recorded, PARTS));
    if whole.is_empty() {
        return Vec::new();
    }
    let mut hypotheses = survey(brief, &whole, &[], RECORDED);
    let rows = |data: &[Dataset]| data.iter().map(|dataset| dataset.trial.rows()).sum::<usize>();
    let is_explained = hypotheses.first().is_some_and(|best| best.follows);
    if !is_explained && cut.len() > whole.len() && rows(&cut) == rows(&whole) {
        hypotheses.extend(survey(brief, &cut, &hypotheses, RECORDED));
        hypotheses.sort_by(|a, b| a.score.total_cmp(&b.score));
    }
    hypotheses
}

sealab_sdk::export!(Scientist, Discoverer::open);
