//! Brings guesses near on a little of the data, before the fit to all of it.

use std::collections::BTreeMap;

use sealab_sdk::law::{Dataset, Fit, Law, Loss, Unknown, fit, refine};
use sealab_sdk::{Column, Trial, Values};

use crate::runs::Run;
use crate::smooth::Curve;

/// A long run is averaged down to this many rows, or more if its swings need them.
const ROWS: usize = 1000;
const ROWS_PER_SWING: usize = 20;
/// A wrong frequency is not yet out of phase after this many swings.
const FIRST_SWINGS: usize = 4;
const MIN_ROWS: usize = 20;

pub(crate) type Unknowns = BTreeMap<String, Unknown>;

/// Runs that are cheap to fit.
pub(crate) struct Sketch {
    pub runs: Vec<Run>,
    /// How much of each run the first fit looks at, if not all.
    pub first_horizon: Option<f64>,
}

impl Sketch {
    pub fn of(runs: &[Run]) -> Self {
        let mut sketch = Self { runs: Vec::new(), first_horizon: None };
        for run in runs {
            let swings =
                run.data.values.values().map(|values| Curve::new(run.times(), values).swings());
            let swings = swings.max_by_key(Vec::len).unwrap_or_default();
            let run = averaged(run, ROWS.max(ROWS_PER_SWING * swings.len()));
            if swings.len() > FIRST_SWINGS + 1 {
                let horizon =
                    swings[FIRST_SWINGS - 1].max(*run.times().get(MIN_ROWS).unwrap_or(&0.0));
                sketch.first_horizon = Some(horizon.min(sketch.first_horizon.unwrap_or(horizon)));
            }
            sketch.runs.push(run);
        }
        sketch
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
            let mut best: Option<Fit> = None;
            for horizon in doubling {
                let data = self.until(horizon);
                let search =
                    || fit(law, &Vec::from_iter(data.iter().map(uneven)), &held, loss).ok();
                let polish =
                    |near: Fit| refine(law, &data, &guessing(unknowns, &near.constants), loss).ok();
                best = best.or_else(search).and_then(polish);
            }
            best
        };
        // Early readings can mislead, where they say little of some constant.
        let attempts = self.first_horizon.into_iter().chain([longest]).filter_map(follow);
        let mut best: Option<Fit> = None;
        for found in attempts {
            if best.as_ref().is_none_or(|best| found.deviance < best.deviance) {
                best = Some(found);
            }
            if best.as_ref().is_some_and(|best| self.is_explained_by(best)) {
                break;
            }
        }
        best.map_or_else(|| unknowns.clone(), |best| guessing(unknowns, &best.constants))
    }

    fn is_explained_by(&self, fit: &Fit) -> bool {
        let columns = self.runs.iter().flat_map(|run| run.data.values.values());
        fit.rss
            < 0.02 * columns.map(|column| crate::fitted::variation(column.present())).sum::<f64>()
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

fn guessing(unknowns: &Unknowns, guesses: &Values) -> Unknowns {
    let guess = |(name, unknown): (&String, &Unknown)| {
        (name.clone(), Unknown { guess: guesses.get(name).copied(), ..*unknown })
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
