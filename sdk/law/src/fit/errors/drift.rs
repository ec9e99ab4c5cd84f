//! An error that wanders and returns (an Ornstein-Uhlenbeck process), seen through jitter.
//!
//! Kalman's filter handles gaps and uneven times, in time that is linear in the readings.

use std::ops::Range;

use super::gram::Gram;

/// Columns are filtered this many at a time, for the processor's vector instructions.
const LANES: usize = 8;
/// Products are summed over this many readings at a time, in registers.
const STRIDE: usize = 16;

type Row = [f64; LANES];

#[derive(Clone, Copy)]
pub(super) struct Drift {
    /// Over that of the jitter.
    pub variance: f64,
    /// The time in which it forgets itself, in usual intervals between readings.
    pub memory: f64,
}

/// Columns of numbers for each reading, stored by row.
pub(super) struct Table {
    columns: usize,
    rows: Vec<Row>,
}

/// One observable in one trial.
pub(super) struct Run<'a> {
    pub span: Range<usize>,
    /// For each of the sample's readings, how many usual intervals have passed since the last.
    pub intervals: &'a [f64],
    /// For each of the sample's readings, the inverse of the variance of its jitter.
    pub weights: &'a [f64],
}

/// What is expected of the drift at one reading.
#[derive(Clone, Copy, Default)]
pub(super) struct Expected {
    pub mean: f64,
    pub variance: f64,
}

impl Table {
    /// Gaps become zeros, so their readings must have no weight.
    pub fn new(columns: &[&[f64]]) -> Self {
        let blocks = columns.len().div_ceil(LANES);
        let mut rows = vec![[0.0; LANES]; blocks * columns[0].len()];
        for (index, column) in columns.iter().enumerate() {
            for (row, &value) in rows.chunks_exact_mut(blocks).zip(*column) {
                row[index / LANES][index % LANES] = if value.is_finite() { value } else { 0.0 };
            }
        }
        Self { columns: columns.len(), rows }
    }
}

impl Drift {
    /// The products of the table's columns along a run, and the logarithm of the factor by which
    /// the drift has grown the determinant of the covariance.
    pub fn filter(&self, run: &Run<'_>, table: &Table) -> (Gram, f64) {
        let blocks = table.columns.div_ceil(LANES);
        let mut products = vec![[[0.0; LANES]; LANES]; blocks * blocks];
        let log_growth = accumulate(self, run, &table.rows, blocks, &mut products);
        let entry = |a: usize, b: usize| {
            let (a, b) = (a.max(b), a.min(b));
            products[a / LANES * blocks + b / LANES][a % LANES][b % LANES]
        };
        (Gram::from_fn(table.columns, entry), log_growth)
    }

    /// The drift at each of a run's readings, as all the others show it.
    pub fn leave_one_out(&self, run: &Run<'_>, misses: &[f64]) -> Vec<Expected> {
        if self.variance == 0.0 {
            return vec![Expected::default(); misses.len()];
        }
        let (intervals, weights) =
            (&run.intervals[run.span.clone()], &run.weights[run.span.clone()]);
        let sweep = |order: &mut dyn Iterator<Item = (usize, f64)>| {
            let (mut filter, mut mean) = (Filter::new(self), 0.0);
            let mut seen = vec![Expected::default(); misses.len()];
            for (index, interval) in order {
                let step = filter.step(interval, weights[index]);
                mean *= step.kept;
                seen[index] = Expected { mean, variance: step.variance };
                if weights[index] > 0.0 {
                    mean += step.gain * (misses[index] - mean);
                }
            }
            seen
        };
        let earlier = sweep(&mut intervals.iter().copied().enumerate());
        let following = |index: usize| (index, intervals.get(index + 1).copied().unwrap_or(0.0));
        let later = sweep(&mut (0..misses.len()).rev().map(following));
        let join = |(a, b): (Expected, Expected)| {
            let variance = 1.0 / (1.0 / a.variance + 1.0 / b.variance - 1.0 / self.variance);
            Expected { mean: variance * (a.mean / a.variance + b.mean / b.variance), variance }
        };
        earlier.into_iter().zip(later).map(join).collect()
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn accumulate(
    drift: &Drift,
    run: &Run<'_>,
    rows: &[Row],
    blocks: usize,
    products: &mut [[Row; LANES]],
) -> f64 {
    let (mut filter, mut log_growth) = (Filter::new(drift), 0.0);
    let mut means = vec![[0.0; LANES]; blocks];
    let mut surprises = vec![[[0.0; LANES]; STRIDE]; blocks];
    for first in run.span.clone().step_by(STRIDE) {
        let count = STRIDE.min(run.span.end - first);
        let (mut precisions, mut growth) = ([0.0; STRIDE], 1.0);
        for place in 0..count {
            let index = first + place;
            let step = filter.step(run.intervals[index], run.weights[index]);
            (precisions[place], growth) = (step.precision, growth * step.growth);
            for (block, mean) in means.iter_mut().enumerate() {
                let (row, before) = (rows[index * blocks + block], *mean);
                let surprise: Row = std::array::from_fn(|at| row[at] - step.kept * before[at]);
                *mean = std::array::from_fn(|at| step.kept * before[at] + step.gain * surprise[at]);
                surprises[block][place] = surprise;
            }
        }
        log_growth += libm::log(growth);
        for (a, left) in surprises.iter().enumerate() {
            for (b, right) in surprises[..=a].iter().enumerate() {
                for (lane, sums) in products[a * blocks + b].iter_mut().enumerate() {
                    let mut total = *sums;
                    for place in 0..STRIDE {
                        let factor = precisions[place] * left[place][lane];
                        total = std::array::from_fn(|at| total[at] + factor * right[place][at]);
                    }
                    *sums = total;
                }
            }
        }
    }
    log_growth
}

/// The part of Kalman's filter that does not depend on the readings' values.
struct Filter<'a> {
    drift: &'a Drift,
    variance: f64,
    /// The last interval, and the share of the drift that outlasts it.
    decay: (f64, f64),
}

struct Step {
    /// The share of the drift that is left from the last reading.
    kept: f64,
    /// Of the drift, before this reading.
    variance: f64,
    /// Of this reading's surprise.
    precision: f64,
    gain: f64,
    growth: f64,
}

impl<'a> Filter<'a> {
    #[inline(always)]
    fn new(drift: &'a Drift) -> Self {
        Self { drift, variance: drift.variance, decay: (0.0, 1.0) }
    }

    #[inline(always)]
    fn step(&mut self, interval: f64, weight: f64) -> Step {
        if self.drift.variance == 0.0 {
            return Step { kept: 0.0, variance: 0.0, precision: weight, gain: 0.0, growth: 1.0 };
        }
        if (interval - self.decay.0).abs() > 1e-3 * interval {
            self.decay = (interval, libm::exp(-interval / self.drift.memory));
        }
        let kept = self.decay.1;
        let variance = kept * kept * self.variance + (1.0 - kept * kept) * self.drift.variance;
        let growth = 1.0 + variance * weight;
        let shrinking = 1.0 / growth;
        self.variance = variance * shrinking;
        Step { kept, variance, precision: weight * shrinking, gain: self.variance * weight, growth }
    }
}
