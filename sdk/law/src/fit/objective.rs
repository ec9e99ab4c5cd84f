//! The data and the free constants of a fit, and residuals at any points.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fringe::fringe;
use super::{Dataset, MAX_UNKNOWNS, Unknown};
use crate::{Batch, Error, Model, Result, Trial, Values};

/// The share of an observable's magnitude within which a run in time, or a formula, is exact.
const RUN_RESOLUTION: f64 = 1e-6;
const FORMULA_RESOLUTION: f64 = 1e-8;

/// A value for each free constant.
pub(super) type Point = Vec<f64>;

pub(super) struct Objective<'a> {
    model: &'a dyn Model,
    data: &'a [Dataset],
    pub free: Vec<(&'a str, Unknown)>,
    fixed: Values,
    pub observables: Vec<Observable<'a>>,
}

/// The size of one observable's readings, over all the data.
pub(super) struct Observable<'a> {
    name: &'a str,
    pub mean: f64,
    /// The standard deviation, or a stand-in if the readings never change.
    pub spread: f64,
    /// The largest absolute value, and at least the spread.
    pub magnitude: f64,
    /// A smaller miss may be the model's own error.
    pub resolution: f64,
}

/// The part of each dataset that a stage of the search looks at.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The share of each run, from its start. Early on, a wrong frequency is not yet out of phase.
    pub horizon: f64,
    /// Longer datasets are thinned to about this many rows.
    pub max_rows: usize,
}

/// The readings within a window, as one flat list without gaps.
pub(super) struct Sample<'a> {
    pub objective: &'a Objective<'a>,
    trials: Vec<Trial>,
    pub segments: Vec<Segment>,
    /// The row of each reading in its trial.
    pub rows: Vec<usize>,
    pub values: Vec<f64>,
    /// A gap where the sensor gave none.
    pub confidence: Vec<f64>,
    /// How near each reading is to a spell in which the sensor gave none, from 0 to 1.
    pub fringe: Vec<f64>,
}

/// The readings of one observable in one trial.
pub(super) struct Segment {
    pub trial: usize,
    pub observable: usize,
    pub span: Range<usize>,
    pub timed: bool,
}

impl Window {
    pub const WHOLE: Self = Self { horizon: 1.0, max_rows: usize::MAX };
}

impl<'a> Objective<'a> {
    pub fn new(
        model: &'a dyn Model,
        data: &'a [Dataset],
        unknowns: &'a BTreeMap<String, Unknown>,
    ) -> Result<Self> {
        let (mut free, mut fixed) = (Vec::new(), Values::new());
        for (name, unknown) in unknowns {
            let mut numbers = unknown.guess.iter().chain(unknown.range.iter().flatten());
            if !numbers.all(|value| value.is_finite())
                || unknown.range.is_some_and(|[low, high]| low > high)
            {
                return Err(Error::invalid(format!(
                    "`{name}` needs a finite guess, and a range from low to high"
                )));
            }
            match unknown.range {
                Some([low, high]) if low == high => drop(fixed.insert(name.clone(), low)),
                _ => free.push((name.as_str(), *unknown)),
            }
        }
        if free.len() > MAX_UNKNOWNS {
            return Err(Error::invalid(format!("a fit has at most {MAX_UNKNOWNS} free constants")));
        }

        let mut readings: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for Dataset { trial, values, confidence } in data {
            trial.check()?;
            for (name, column) in values.iter().chain(confidence) {
                if column.len() != trial.rows() {
                    let (found, rows) = (column.len(), trial.rows());
                    return Err(Error::invalid(format!(
                        "`{name}` has {found} readings in a trial of {rows} rows"
                    )));
                }
            }
            for (name, column) in values {
                readings.entry(name).or_default().extend(column.present());
            }
        }
        readings.retain(|_, values| !values.is_empty());
        let count: usize = readings.values().map(Vec::len).sum();
        if count <= free.len() {
            let message = format!("too little data: {count} readings for {} constants", free.len());
            return Err(Error::invalid(message)
                .hint("a fit needs more readings than free constants, and gaps do not count"));
        }
        let mut objective = Self { model, data, free, fixed, observables: Vec::new() };
        let resolution = if objective.has_time() { RUN_RESOLUTION } else { FORMULA_RESOLUTION };
        let observable = |(name, values): (_, Vec<f64>)| Observable::new(name, &values, resolution);
        objective.observables = readings.into_iter().map(observable).collect();
        Ok(objective)
    }

    pub fn constants(&self, point: &[f64]) -> Values {
        let free = self.free.iter().zip(point).map(|((name, _), &value)| (name.to_string(), value));
        free.chain(self.fixed.clone()).collect()
    }

    /// For each free constant, the inverse of the variance of a uniform draw from its range.
    pub fn range_precisions(&self) -> impl Iterator<Item = f64> {
        let precision = |[low, high]: [f64; 2]| 12.0 / ((high - low) * (high - low));
        self.free.iter().map(move |(_, unknown)| unknown.range.map_or(0.0, precision))
    }

    pub fn has_time(&self) -> bool {
        self.data.iter().any(|dataset| matches!(dataset.trial, Trial::Timed { .. }))
    }

    pub fn through(&'a self, window: Window) -> Sample<'a> {
        let mut sample = Sample {
            objective: self,
            trials: Vec::new(),
            segments: Vec::new(),
            rows: Vec::new(),
            values: Vec::new(),
            confidence: Vec::new(),
            fringe: Vec::new(),
        };
        for Dataset { trial, values, confidence } in self.data {
            let timed = matches!(trial, Trial::Timed { .. });
            let read = |&row: &usize| values.values().any(|column| column[row].is_finite());
            let mut rows: Vec<usize> = (0..trial.rows()).filter(read).collect();
            if timed {
                let enough = 8 + 2 * self.free.len();
                rows.truncate(enough.max((rows.len() as f64 * window.horizon).ceil() as usize));
            }
            let stride = rows.len().div_ceil(window.max_rows).max(1);
            let rows: Vec<usize> = rows.into_iter().step_by(stride).collect();
            if rows.is_empty() {
                continue;
            }
            for (observable, Observable { name, .. }) in self.observables.iter().enumerate() {
                let Some(column) = values.get(*name) else { continue };
                let (first, confidence) = (sample.values.len(), confidence.get(*name));
                let fringe = if timed { fringe(column) } else { vec![0.0; column.len()] };
                for (place, &row) in
                    rows.iter().enumerate().filter(|(_, row)| column[**row].is_finite())
                {
                    sample.rows.push(place);
                    sample.values.push(column[row]);
                    sample.fringe.push(fringe[row]);
                    sample.confidence.push(confidence.map_or(f64::NAN, |column| column[row]));
                }
                sample.segments.push(Segment {
                    trial: sample.trials.len(),
                    observable,
                    span: first..sample.values.len(),
                    timed,
                });
            }
            sample.trials.push(trial.select(&rows));
        }
        sample
    }
}

impl<'a> Observable<'a> {
    fn new(name: &'a str, values: &[f64], resolution: f64) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let deviation = (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>()
            / count)
            .sqrt();
        let largest = values.iter().fold(0.0f64, |largest, value| largest.max(value.abs()));
        let spread =
            [deviation, largest].into_iter().find(|size| *size > 1e-12 * largest).unwrap_or(1.0);
        let magnitude = largest.max(spread);
        Self { name, mean, spread, magnitude, resolution: resolution * magnitude }
    }
}

impl Sample<'_> {
    pub fn readings(&self) -> usize {
        self.values.len()
    }

    /// The time of each of a segment's readings, or nothing if it is not timed.
    pub fn times(&self, segment: &Segment) -> Vec<f64> {
        match &self.trials[segment.trial] {
            Trial::Timed { times, .. } => {
                self.rows[segment.span.clone()].iter().map(|&row| times[row]).collect()
            }
            Trial::Static { .. } => Vec::new(),
        }
    }

    /// Prediction less reading at each point, all from one batch. NaN where the model has a gap.
    pub fn residuals(&self, points: &[Point], tolerance: f64) -> Result<Vec<Vec<f64>>> {
        let Objective { model, observables, .. } = self.objective;
        let constants = points.iter().map(|point| self.objective.constants(point)).collect();
        let batch = Batch { constants, trials: self.trials.clone(), tolerance: Some(tolerance) };
        let runs = model.simulate(&batch)?;
        let names: Vec<&str> = observables.iter().map(|observable| observable.name).collect();
        batch.check_answer(&runs, &names).map_err(|error| error.within("the model"))?;
        let flatten = |set: Vec<crate::Series>| {
            let mut residuals = Vec::with_capacity(self.readings());
            for Segment { trial, observable, span, .. } in &self.segments {
                let predicted = &set[*trial][names[*observable]];
                residuals.extend(
                    span.clone().map(|index| predicted[self.rows[index]] - self.values[index]),
                );
            }
            residuals
        };
        Ok(runs.into_iter().map(flatten).collect())
    }

    /// The lag-one autocorrelation of `values` along the runs, or 0 if nothing is timed.
    pub fn autocorrelation(&self, values: &[f64]) -> f64 {
        let (mut lagged, mut squared) = (0.0, f64::MIN_POSITIVE);
        for segment in self.segments.iter().filter(|segment| segment.timed) {
            let run = &values[segment.span.clone()];
            lagged += run.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>();
            squared += run.iter().map(|value| value * value).sum::<f64>();
        }
        lagged / squared
    }
}
