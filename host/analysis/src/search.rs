//! Brings guesses near on a little of the data, before the fit to all of it.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use sealab_sdk::law::{Dataset, Fit, Law, Loss, Unknown, fit, refine};
use sealab_sdk::{Column, Trial, Values};

use crate::runs::Run;
use crate::smooth::{Curve, median, variation};

/// A long run is averaged down to this many rows, or more if its swings need them.
const ROWS: usize = 1000;
const ROWS_PER_SWING: usize = 20;
/// A wrong frequency is not yet out of phase after this many swings.
const FIRST_SWINGS: usize = 4;
const MIN_ROWS: usize = 20;
const MAX_SEEDED: usize = 8;
/// A share of the variance.
const LITTLE: f64 = 0.01;

pub(crate) type Unknowns = BTreeMap<String, Unknown>;

/// Runs that are cheap to fit.
pub(crate) struct Sketch {
    pub runs: Vec<Run>,
    pub rhythm: Option<Rhythm>,
}

/// The early swings of the quickest readings that go to and fro.
#[derive(Clone, Copy)]
pub(crate) struct Rhythm {
    period: f64,
    horizon: f64,
}

impl Sketch {
    pub fn of(runs: &[Run]) -> Self {
        let (mut brief, mut rhythms) = (Vec::new(), Vec::new());
        for run in runs {
            let curves = run.data.values.values().map(|values| Curve::new(run.times(), values));
            let swings =
                curves.map(|curve| curve.swings()).max_by_key(Vec::len).unwrap_or_default();
            let run = averaged(run, ROWS.max(ROWS_PER_SWING * swings.len()));
            let periods = swings.array_windows().take(FIRST_SWINGS).map(|[a, _, b]| b - a);
            rhythms.extend(median(periods.collect()).map(|period| {
                let enough = *run.times().get(MIN_ROWS).unwrap_or(&run.duration());
                Rhythm {
                    period,
                    horizon: swings
                        .get(FIRST_SWINGS)
                        .map_or(run.duration(), |time| time.max(enough)),
                }
            }));
            brief.push(run);
        }
        Self {
            runs: brief,
            rhythm: rhythms.into_iter().min_by(|a, b| a.period.total_cmp(&b.period)),
        }
    }

    /// Better guesses. The search holds the `measured` ones, which it would otherwise scatter.
    pub fn approach(
        &self,
        law: &Law,
        unknowns: &Unknowns,
        measured: &Values,
        loss: Loss,
    ) -> Unknowns {
        let mut held = unknowns.clone();
        held.extend(measured.iter().map(|(name, &value)| (name.clone(), fixed(value))));
        let longest = self.runs.iter().map(Run::duration).fold(0.0, f64::max);
        let follow = |first: f64| {
            let doubling = std::iter::successors(Some(first), |horizon| {
                (*horizon < longest && *horizon > 0.0).then_some(2.0 * horizon)
            });
            doubling.fold(None, |best: Option<Fit>, horizon| {
                let data = self.until(horizon);
                let near = best.or_else(|| self.search(law, &data, &held, loss))?;
                refine(law, &data, &guessing(unknowns, &near.constants), loss).ok()
            })
        };
        // Early readings can mislead, where they say little of some constant.
        let early = self.rhythm.map(|rhythm| rhythm.horizon).filter(|horizon| *horizon < longest);
        let best =
            best_of(early.into_iter().chain([longest]).filter_map(follow), &self.until(longest));
        best.map_or_else(|| unknowns.clone(), |best| guessing(unknowns, &best.constants))
    }

    /// Any constant without a guess may be the period or the frequency, so each is tried as both.
    fn search(&self, law: &Law, data: &[Dataset], unknowns: &Unknowns, loss: Loss) -> Option<Fit> {
        let data = Vec::from_iter(data.iter().map(uneven));
        let paces = self
            .rhythm
            .iter()
            .flat_map(|&Rhythm { period, .. }| [TAU / period, period, 1.0 / period]);
        let unguessed = unknowns.iter().filter(|(_, unknown)| unknown.guess.is_none());
        let seeded = paces.flat_map(|pace| {
            unguessed.clone().take(MAX_SEEDED).map(move |(name, _)| {
                unknowns.clone().into_iter().chain([(name.clone(), fixed(pace))]).collect()
            })
        });
        let starts = seeded.chain([unknowns.clone()]);
        let from = |start: Unknowns| {
            let near = fit(law, &data, &start, loss).ok()?;
            refine(law, &data, &guessing(unknowns, &near.constants), loss).ok()
        };
        let mut fits = Vec::from_iter(starts.filter_map(from));
        // A negative period, or a phase of many turns, fits as well as the one that is meant.
        let oddness = |fit: &Fit| -> f64 {
            let values = unguessed.clone().map(|(name, _)| fit.constants[name]);
            values.map(|value| value.abs().ln_1p() + f64::from(value < 0.0)).sum()
        };
        fits.sort_by(|a, b| oddness(a).total_cmp(&oddness(b)));
        best_of(fits.into_iter(), &data)
    }

    fn until(&self, horizon: f64) -> Vec<Dataset> {
        let early = |run: &Run| {
            let rows = Vec::from_iter(0..run.times().partition_point(|&time| time <= horizon));
            let values =
                run.data.values.iter().map(|(name, column)| (name.clone(), column.select(&rows)));
            Dataset::new(run.data.trial.select(&rows), values.collect())
        };
        self.runs.iter().map(early).collect()
    }
}

pub(crate) fn fixed(value: f64) -> Unknown {
    Unknown { guess: Some(value), range: Some([value, value]) }
}

/// The best of the fits, up to the first that leaves little unexplained.
fn best_of(fits: impl Iterator<Item = Fit>, data: &[Dataset]) -> Option<Fit> {
    let columns = data.iter().flat_map(|data| data.values.values());
    let little = LITTLE * columns.map(|column| variation(column.present())).sum::<f64>();
    let mut best: Option<Fit> = None;
    for found in fits {
        if found.rss < little {
            return Some(found);
        }
        best = best.filter(|best| best.deviance <= found.deviance).or(Some(found));
    }
    best
}

pub(crate) fn guessing(unknowns: &Unknowns, guesses: &Values) -> Unknowns {
    let guess = |(name, unknown): (&String, &Unknown)| {
        (
            name.clone(),
            Unknown {
                guess: guesses
                    .get(name)
                    .copied()
                    .filter(|_| unknown.range.is_none())
                    .or(unknown.guess),
                ..*unknown
            },
        )
    };
    unknowns.iter().map(guess).collect()
}

fn averaged(run: &Run, rows: usize) -> Run {
    let Trial::Timed { controls, times } = &run.data.trial else { return run.clone() };
    let means = |values: &[f64]| -> Column {
        let mean = |block: &[f64]| {
            let present = block.iter().filter(|value| value.is_finite());
            present.clone().sum::<f64>() / present.count() as f64
        };
        values.chunks((times.len() / rows).max(1)).map(mean).collect()
    };
    let mut times = means(times).0;
    // Rounding can put the means of repeated times out of order.
    times.sort_by(f64::total_cmp);
    let values = run.data.values.iter().map(|(name, column)| (name.clone(), means(column)));
    let trial = Trial::Timed { controls: controls.clone(), times };
    Run { origin: run.origin, data: Dataset::new(trial, values.collect()) }
}

/// The data at uneven times between its rows. At even ones, a frequency and its aliases fit alike.
fn uneven(data: &Dataset) -> Dataset {
    let Trial::Timed { controls, times } = &data.trial else { return data.clone() };
    let between = |values: &[f64]| -> Column {
        let shares = (0..).map(|row| (f64::from(row) * std::f64::consts::GOLDEN_RATIO).fract());
        let inner = values.array_windows().zip(shares).map(|([a, b], share)| a + (b - a) * share);
        inner.chain(values.last().copied()).collect()
    };
    let values = data.values.iter().map(|(name, column)| (name.clone(), between(column)));
    let trial = Trial::Timed { controls: controls.clone(), times: between(times).0 };
    Dataset::new(trial, values.collect())
}
