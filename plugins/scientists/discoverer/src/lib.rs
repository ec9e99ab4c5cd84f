//! A scientist that finds the form of the law, from the brief and its readings alone.
//!
//! [`chart`] chooses the states, [`signal`] smooths their readings, and [`screen`] searches sums of
//! [`terms`] by regression. [`inquiry`] fits the best sums to the trajectories, and [`survey`]
//! repeats that with other states or with [`contact`] until a law explains the readings. [`design`]
//! picks the next experiment, and [`verdict`] seals.

mod chart;
mod contact;
mod design;
mod hypothesis;
mod inquiry;
mod linear;
mod proposal;
mod ranking;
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

use inquiry::Effort;
use ranking::Ranking;
use survey::{deepen, survey};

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

    fn explore<'a>(&self, lab: &Lab<'_>, brief: &'a Brief) -> Result<Ranking<'a>> {
        let (mut data, mut ranking) = (Vec::new(), Ranking::default());
        for number in 0..brief.limits.experiments {
            if number >= BLIND {
                ranking = survey(brief, &data, &ranking, Effort::GLANCE);
            }
            let experiment = design::next_experiment(brief, &data, ranking.all(), self.design);
            data.push(lab.experiment(experiment)?.dataset());
        }
        ranking = survey(brief, &data, &ranking, Effort::FULL);
        if !ranking.is_explained() {
            deepen(&mut ranking, Effort::THOROUGH);
        }
        Ok(ranking)
    }
}

impl Scientist for Discoverer {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let brief = lab.brief()?;
        let ranking = match brief.limits.experiments {
            0 => explain_recordings(&brief, &lab.measurements()?),
            _ => self.explore(lab, &brief)?,
        };
        if ranking.best().is_none() {
            return Err(Error::failed("there are too few readings to find a law").hint(
                "it needs at least 7 rows close together, with a value for everything observed",
            ));
        }
        lab.seal(verdict::seal_of(ranking.all(), &lab.questions()?)?)
    }
}

fn explain_recordings<'a>(brief: &'a Brief, recorded: &[Measurement]) -> Ranking<'a> {
    let recorded: Vec<Dataset> = recorded.iter().map(Measurement::dataset).collect();
    let [whole, cut] = [1, PARTS].map(|parts| recordings::segments(&recorded, parts));
    let mut ranking = survey(brief, &whole, &Ranking::default(), Effort::THOROUGH);
    let rows = |data: &[Dataset]| data.iter().map(|dataset| dataset.trial.rows()).sum::<usize>();
    if !ranking.is_explained() && cut.len() > whole.len() && rows(&cut) == rows(&whole) {
        let in_parts = survey(brief, &cut, &ranking, Effort::FULL);
        ranking.merge(in_parts);
    }
    ranking
}

sealab_sdk::export!(Scientist, Discoverer::open);
