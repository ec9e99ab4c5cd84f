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
use recordings::{is_recorded, read_rows, rows_in, select};
use survey::{start_over, survey};

/// The terms to try grow as the square of this.
const MAX_QUANTITIES: usize = 12;
/// The experiments that are run before any law is sought.
const BLIND: usize = 2;
/// The parts into which a recording is cut if no law can follow it whole.
const PARTS: usize = 5;
/// No new experiment can expose a term that only mimics a recording's instrument, so in the end its
/// terms cost this share more: if a law follows the readings, and if none does.
const WARINESS: [f64; 2] = [0.4, 1.0];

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
            let dataset = lab.experiment(experiment)?.dataset();
            // Where a formula gives no reading it may be undefined, and so may the terms that make it.
            data.push(if brief.is_static {
                select(&dataset, &read_rows(&dataset))
            } else {
                dataset
            });
        }
        Ok(explain_experiments(brief, &data, &ranking))
    }
}

impl Scientist for Discoverer {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let brief = lab.brief()?;
        let inputs = if brief.is_static { brief.controls.len() } else { 0 };
        if brief.observe.len().max(inputs) > MAX_QUANTITIES {
            return Err(Error::invalid(format!(
                "it takes at most {MAX_QUANTITIES} observed quantities, and as many inputs"
            )));
        }
        let recorded: Vec<Dataset> = lab.measurements()?.iter().map(Measurement::dataset).collect();
        let ranking = match brief.limits.experiments {
            0 if rows_in(&recorded) == 0 => Ranking::default(),
            0 if is_recorded(&brief) => explain_recordings(&brief, &recorded),
            0 => explain_experiments(&brief, &recorded, &Ranking::default()),
            _ => self.explore(lab, &brief)?,
        };
        if ranking.best().is_none() {
            return Err(Error::failed("there is too little data to find a law").hint(
                "it needs at least 7 rows close together, with a value for everything observed",
            ));
        }
        lab.seal(verdict::seal_of(ranking.all(), &lab.questions()?, rows_in(&recorded))?)
    }
}

fn explain_experiments<'a>(
    brief: &'a Brief,
    data: &[Dataset],
    earlier: &Ranking<'a>,
) -> Ranking<'a> {
    let mut ranking = survey(brief, data, earlier, Effort::FULL);
    if !ranking.is_explained() {
        start_over(&mut ranking);
    }
    ranking
}

fn explain_recordings<'a>(brief: &'a Brief, recorded: &[Dataset]) -> Ranking<'a> {
    let [whole, cut] = [1, PARTS].map(|parts| recordings::segments(recorded, parts));
    let mut ranking = survey(brief, &whole, &Ranking::default(), Effort::THOROUGH);

    if !ranking.is_explained() && cut.len() > whole.len() && rows_in(&cut) == rows_in(&whole) {
        let in_parts = survey(brief, &cut, &ranking, Effort::FULL);
        ranking.merge(in_parts);
    }
    if ranking.best().is_some_and(|best| best.case.chart.is_timed && !best.case.tracks.are_exact) {
        ranking.raise_costs(if ranking.is_explained() { WARINESS[0] } else { WARINESS[1] });
    }
    ranking
}

sealab_sdk::export!(Scientist, Discoverer::open);
