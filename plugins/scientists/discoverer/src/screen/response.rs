//! How the readings would change if a small force were added along a path.
//!
//! Near a path `u`, the deviation obeys `d' = J d + force`. With `J = 0` the response is the plain
//! integral of the force. With the Jacobian of a good law it is the true sensitivity, and a
//! regression on it weighs the readings as a fit of trajectories would.

use std::ops::Range;

use nalgebra::DMatrix;

use super::points::Forcing;
use crate::linear::{Basis, LANES, vectorised};

type Lanes = [f64; LANES];

/// A run of points whose deviation grows from one start.
pub struct Window {
    pub points: Range<usize>,
    /// The deviation at the first point, if it is known. Otherwise it is fitted.
    pub start: Option<Vec<f64>>,
}

pub struct Response {
    /// The equations that it covers. Each gives one row for each bin.
    pub equations: Vec<usize>,
    /// For each equation, the state that is read and the state that is forced. Empty in a formula.
    places: Vec<[usize; 2]>,
    states: usize,
    /// Row by row, the matrix that carries a deviation from each point to the next.
    transitions: Vec<f64>,
    half_steps: Vec<f64>,
    /// For each point and equation, its share in the row of its bin.
    weights: Vec<f64>,
    bin: usize,
    windows: Vec<Window>,
    /// For each window, its rows and what its unknown start and offsets could do to them.
    starts: Vec<(Range<usize>, Vec<Vec<f64>>)>,
    pub rows: usize,
}

/// The linearised dynamics from each point to the next.
pub struct Flow {
    pub places: Vec<[usize; 2]>,
    pub transitions: Vec<DMatrix<f64>>,
    pub steps: Vec<f64>,
}

impl Response {
    /// `precisions` has one value for each equation and point. `bin` points make one row.
    pub fn new(
        equations: &[usize],
        flow: Flow,
        windows: Vec<Window>,
        precisions: &[Vec<f64>],
        bin: usize,
    ) -> Self {
        let count = equations.len();
        let (mut weights, mut starts, mut rows) =
            (vec![0.0; count * precisions[0].len()], Vec::new(), 0);
        for window in &windows {
            let first_row = rows;
            for points in bins(&window.points, bin) {
                for (slot, precisions) in precisions.iter().enumerate() {
                    let total =
                        precisions[points.clone()].iter().sum::<f64>().max(f64::MIN_POSITIVE);
                    points.clone().for_each(|point| {
                        weights[point * count + slot] = precisions[point] / total.sqrt()
                    });
                }
                rows += count;
            }
            starts.push((first_row..rows, Vec::new()));
        }
        let mut response = Self {
            equations: equations.into(),
            states: flow.places.last().map_or(0, |[_, forced]| forced + 1),
            places: flow.places,
            transitions: flow
                .transitions
                .iter()
                .flat_map(|matrix| matrix.transpose().data.as_vec().clone())
                .collect(),
            half_steps: flow.steps.iter().map(|step| 0.5 * step).collect(),
            weights,
            bin,
            windows,
            starts,
            rows,
        };
        let unit = |state: usize| response.unforced(|_, other| f64::from(state == other));
        let units: Vec<Vec<f64>> = (0..response.states).map(unit).collect();
        // A sensor may be off by its own amount in each experiment.
        let offset = |slot: usize| response.binned(|own, _| f64::from(own == slot));
        let offsets: Vec<Vec<f64>> = (0..response.places.len()).map(offset).collect();
        for (window, (rows, basis)) in response.windows.iter().zip(&mut response.starts) {
            let unknown = units.iter().filter(|_| window.start.is_none()).chain(&offsets);
            *basis = Basis::of(unknown.map(|column| &column[rows.clone()])).vectors;
            basis.retain(|vector| vector.iter().any(|value| *value != 0.0));
        }
        response
    }

    /// The rows less the numbers that are fitted for unknown starts.
    pub fn freedom(&self) -> f64 {
        let read = self.binned(|_, _| 1.0).into_iter().filter(|row| *row > 0.0).count();
        read.saturating_sub(self.starts.iter().map(|(_, basis)| basis.len()).sum()) as f64
    }

    /// The column of each forcing.
    pub fn of(&self, forcings: &[Forcing]) -> Vec<Vec<f64>> {
        let count = self.equations.len();
        let mut columns = Vec::with_capacity(forcings.len());
        for group in forcings.chunks(LANES) {
            let mut forces = vec![[0.0; LANES]; self.weights.len()];
            for (lane, forcing) in group.iter().enumerate() {
                for (equation, values) in forcing {
                    let Some(slot) = self.equations.iter().position(|own| own == equation) else {
                        continue;
                    };
                    forces[slot..]
                        .iter_mut()
                        .step_by(count)
                        .zip(values)
                        .for_each(|(force, value)| force[lane] = *value);
                }
            }
            let mut rows = propagate(self, &forces, &|_, _| 0.0);
            forget_starts(self, &mut rows);
            columns.extend((0..group.len()).map(|lane| rows.iter().map(|row| row[lane]).collect()));
        }
        columns
    }

    /// What the terms must explain, given the readings less the path, and the path's own rates.
    pub fn target(&self, misses: &[Vec<f64>], rates: Forcing) -> Vec<f64> {
        let from_start =
            self.unforced(|window, state| window.start.as_ref().map_or(0.0, |start| start[state]));
        let binned = self.binned(|slot, point| misses[slot][point]).into_iter();
        let mut rows: Vec<Lanes> =
            binned.zip(from_start).map(|(miss, start)| [miss - start; LANES]).collect();
        forget_starts(self, &mut rows);
        rows.iter().zip(&self.of(&[rates])[0]).map(|(row, rates)| row[0] + rates).collect()
    }

    /// The rows of a value that is given for each equation and point.
    fn binned(&self, value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        let count = self.equations.len();
        let row = |points: Range<usize>, slot: usize| {
            let weighted = points.map(|point| (self.weights[point * count + slot], point));
            weighted
                .filter(|(weight, _)| *weight > 0.0)
                .map(|(weight, point)| weight * value(slot, point))
                .sum()
        };
        let bins = self.windows.iter().flat_map(|window| bins(&window.points, self.bin));
        bins.flat_map(|points| (0..count).map(move |slot| row(points.clone(), slot))).collect()
    }

    fn unforced(&self, start: impl Fn(&Window, usize) -> f64) -> Vec<f64> {
        propagate(self, &vec![[0.0; LANES]; self.weights.len()], &start)
            .iter()
            .map(|row| row[0])
            .collect()
    }
}

fn bins(points: &Range<usize>, bin: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let end = points.end;
    points.clone().step_by(bin).map(move |first| first..end.min(first + bin))
}

vectorised! {
    /// Integrates the deviation by the trapezoid rule, and sums it into rows.
    fn propagate(response: &Response, forces: &[Lanes], start: &dyn Fn(&Window, usize) -> f64) -> Vec<Lanes> {
        let Response { places, transitions, half_steps, weights, states, .. } = response;
        let count = response.equations.len();
        let mut rows = vec![[0.0; LANES]; response.rows];
        let mut bins_left = rows.chunks_exact_mut(count);
        let (mut now, mut before) = (vec![[0.0; LANES]; *states], vec![[0.0; LANES]; *states]);
        for window in &response.windows {
            now.iter_mut().enumerate().for_each(|(state, value)| *value = [start(window, state); LANES]);
            for (points, rows) in bins(&window.points, response.bin).zip(&mut bins_left) {
                for point in points {
                    let (force, weights) = (&forces[point * count..][..count], &weights[point * count..][..count]);
                    if *states == 0 {
                        (0..count).for_each(|slot| add_scaled(&mut rows[slot], weights[slot], &force[slot]));
                        continue;
                    }
                    if point > window.points.start {
                        let (half_step, matrix) = (half_steps[point - 1], &transitions[(point - 1) * states * states..]);
                        for (&[_, forced], force) in places.iter().zip(&forces[(point - 1) * count..]) {
                            add_scaled(&mut now[forced], half_step, force);
                        }
                        std::mem::swap(&mut now, &mut before);
                        for (next, row) in now.iter_mut().zip(matrix.chunks(*states)) {
                            let mut sum = [0.0; LANES];
                            for (share, state) in row.iter().zip(&before) {
                                add_scaled(&mut sum, *share, state);
                            }
                            *next = sum;
                        }
                        for (&[_, forced], force) in places.iter().zip(force) {
                            add_scaled(&mut now[forced], half_step, force);
                        }
                    }
                    for ((row, weight), &[read, _]) in rows.iter_mut().zip(weights).zip(places) {
                        add_scaled(row, *weight, &now[read]);
                    }
                }
            }
        }
        rows
    }
}

vectorised! {
    /// Removes from the rows whatever the unknown starts could explain.
    fn forget_starts(response: &Response, rows: &mut [Lanes]) {
        for (span, basis) in &response.starts {
            let rows = &mut rows[span.clone()];
            for unit in basis {
                let mut along = [0.0; LANES];
                for (share, row) in unit.iter().zip(&*rows) {
                    add_scaled(&mut along, *share, row);
                }
                for (share, row) in unit.iter().zip(&mut *rows) {
                    add_scaled(row, -share, &along);
                }
            }
        }
    }
}

#[inline(always)]
fn add_scaled(sum: &mut Lanes, share: f64, values: &Lanes) {
    *sum = std::array::from_fn(|lane| sum[lane] + share * values[lane]);
}
