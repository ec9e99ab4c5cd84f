//! The linear problem that stands in for a fit of trajectories near a path.

use nalgebra::DMatrix;
use sealab_sdk::Column;

use super::Points;
use super::points::Forcing;
use super::response::{Flow, Response, Window};
use crate::chart::Chart;
use crate::signal::{Path, joined};
use crate::summary::deviation;
use crate::terms::{Kind, Term};
use crate::text::primed;

/// Neighbouring points are summed until there are about this many bins.
const BINS: usize = 150;
/// How many of the motion's own timescales a window lasts: with no Jacobian, and with one.
const WINDOW: [f64; 2] = [6.0, 30.0];
/// A window ends before a deviation has grown this much: on a smoothed path, and on a simulated one.
const MAX_GROWTH: [f64; 2] = [15.0, 300.0];
/// A recording has errors of its own making, so its rows are worth at most this many an equation.
const RECORDED_EVIDENCE: f64 = 60.0;
/// The step for a derivative by a shape, in units of its reach.
const NUDGE: f64 = 1e-6;

pub struct Regression<'a> {
    points: &'a Points,
    pub response: Response,
    pub target: Vec<f64>,
    /// The sum of squares if each reading were missed by its whole spread.
    pub whole: f64,
    /// The most independent readings that its rows can be worth.
    pub evidence: f64,
}

impl<'a> Regression<'a> {
    /// Covers some of the equations. `law` gives the Jacobian, and may be empty.
    pub fn new(chart: &Chart, path: &'a Path, equations: &[usize], law: &[Term]) -> Self {
        let precisions = |&equation: &usize| {
            let relative = joined(&path.stretches, |stretch| &stretch.precisions[equation]);
            relative.iter().map(|precision| precision / path.noise[equation].powi(2)).collect()
        };
        let precisions: Vec<Vec<f64>> = equations.iter().map(precisions).collect();
        let misses: Vec<Vec<f64>> = equations
            .iter()
            .map(|&equation| joined(&path.stretches, |stretch| &stretch.misses[equation]).0)
            .collect();
        let rates = |&equation: &usize| {
            let order = chart.coordinates[equation].order;
            (
                equation,
                joined(&path.stretches, |stretch| &stretch.curves[equation].derivatives[order]).0,
            )
        };

        let states: Vec<(usize, usize)> = equations
            .iter()
            .flat_map(|&equation| {
                (0..chart.coordinates[equation].order).map(move |primes| (equation, primes))
            })
            .collect();
        let flow = flow(chart, path, &states, law);
        let most = if chart.is_formula() {
            usize::MAX
        } else {
            (1.2 * path.timescale / path.step) as usize
        };
        let bin = path.points.count.div_ceil(BINS).min(most).max(1);
        let windows =
            windows(chart, path, &states, &flow, bin, WINDOW[usize::from(!law.is_empty())]);
        let response = Response::new(equations, flow, windows, &precisions, bin);
        let target = response.target(&misses, equations.iter().map(rates).collect());
        let whole = |(&equation, precisions): (&usize, &Vec<f64>)| {
            path.spread[equation].powi(2) * precisions.iter().sum::<f64>()
        };
        let most = if chart.is_recorded {
            RECORDED_EVIDENCE * equations.len() as f64
        } else {
            f64::INFINITY
        };
        Self {
            evidence: response.freedom().min(most),
            points: &path.points,
            response,
            target,
            whole: equations.iter().zip(&precisions).map(whole).sum(),
        }
    }

    /// For each term its column, and then its derivative by each shape. Nothing if it is undefined
    /// somewhere. The derivative by a frequency that is only a grid point is left out.
    pub fn columns<'t>(
        &self,
        terms: impl IntoIterator<Item = &'t Term>,
    ) -> Vec<Option<Vec<Vec<f64>>>> {
        let (mut forcings, mut counts) = (Vec::new(), Vec::new());
        for term in terms {
            let (first, base) = (forcings.len(), self.points.forcing(term));
            for (index, _) in tangent_shapes(term) {
                let mut nudged = term.clone();
                nudged
                    .shapes_mut()
                    .skip(index)
                    .take(1)
                    .for_each(|shape| shape.value = shape.after(NUDGE));
                let mut slope: Forcing = self.points.forcing(&nudged);
                for ((_, moved), (_, base)) in slope.iter_mut().zip(&base) {
                    moved
                        .iter_mut()
                        .zip(base)
                        .for_each(|(moved, base)| *moved = (*moved - base) * (1.0 / NUDGE));
                }
                forcings.push(slope);
            }
            forcings.insert(first, base);
            counts.push(forcings.len() - first);
        }
        let mut columns = self.response.of(&forcings).into_iter();
        let is_sound = |own: &Vec<Vec<f64>>| {
            let squares = |column: &Vec<f64>| crate::linear::dot(column, column);
            squares(&own[0]) > 1e-200 && own.iter().all(|column| squares(column) < 1e200)
        };
        counts
            .into_iter()
            .map(|count| Some(columns.by_ref().take(count).collect()).filter(is_sound))
            .collect()
    }
}

/// The shapes that have a column, with their places among all the term's shapes.
pub fn tangent_shapes(term: &Term) -> impl Iterator<Item = (usize, Kind)> {
    let has_column = term
        .shapes()
        .enumerate()
        .filter(|(_, shape)| shape.fitted || shape.kind != Kind::Frequency);
    has_column.map(|(index, shape)| (index, shape.kind))
}

/// `states` are pairs of an equation and a number of primes.
fn flow(chart: &Chart, path: &Path, states: &[(usize, usize)], law: &[Term]) -> Flow {
    let (times, count) = (path.points.column("t"), states.len());
    let steps: Vec<f64> = times.windows(2).map(|pair| (pair[1] - pair[0]).max(0.0)).collect();
    let is_forced =
        |&(equation, primes): &(usize, usize)| primes + 1 == chart.coordinates[equation].order;
    let forced = states.iter().enumerate().filter(|(_, state)| is_forced(state));
    let places: Vec<[usize; 2]> =
        forced.map(|(index, (_, primes))| [index - primes, index]).collect();
    let slopes: Vec<Vec<Vec<f64>>> = states
        .iter()
        .filter(|_| !law.is_empty())
        .map(|&state| slopes(chart, path, law, state))
        .collect();
    let transition = |(point, &step): (usize, &f64)| {
        let jacobian = DMatrix::from_fn(count, count, |row, column| match slopes.get(column) {
            _ if !is_forced(&states[row]) => f64::from(column == row + 1),
            Some(slopes) => 0.5 * (slopes[states[row].0][point] + slopes[states[row].0][point + 1]),
            None => 0.0,
        }) * step;
        // Padé's approximant of the exponential, which is stable however stiff the law.
        let (even, odd) =
            (DMatrix::identity(count, count) + &jacobian * &jacobian / 12.0, 0.5 * jacobian);
        (&even - &odd).lu().solve(&(&even + &odd)).unwrap_or(even)
    };
    let transitions = steps.iter().enumerate().filter(|_| count > 0).map(transition).collect();
    Flow { places, transitions, steps }
}

/// How each equation's rate changes with one state. The difference spans half a step of the path,
/// so that a sharp feature counts for what it does over the step.
fn slopes(
    chart: &Chart,
    path: &Path,
    law: &[Term],
    (equation, primes): (usize, usize),
) -> Vec<Vec<f64>> {
    let name = primed(&chart.coordinates[equation].name, primes);
    let values = path.points.column(&name);
    let least = 1e-6 * deviation(values.iter().copied()) + f64::MIN_POSITIVE;
    let rates =
        path.stretches.iter().flat_map(|stretch| &stretch.curves[equation].derivatives[primes + 1]);
    let nudges: Vec<f64> = rates.map(|rate| (0.5 * rate * path.step).abs().max(least)).collect();
    let [above, below] = [1.0, -1.0].map(|sign| {
        let moved: Column =
            values.iter().zip(&nudges).map(|(value, nudge)| value + sign * nudge).collect();
        path.points.with(&name, moved).rates(law, chart.coordinates.len())
    });
    let slope = |(above, below): (Vec<f64>, Vec<f64>)| {
        let slopes = above
            .into_iter()
            .zip(below)
            .zip(&nudges)
            .map(|((a, b), nudge)| (a - b) / (2.0 * nudge));
        slopes.map(|slope| if slope.is_finite() { slope } else { 0.0 }).collect()
    };
    above.into_iter().zip(below).map(slope).collect()
}

fn windows(
    chart: &Chart,
    path: &Path,
    states: &[(usize, usize)],
    flow: &Flow,
    bin: usize,
    timescales: f64,
) -> Vec<Window> {
    let unit = |&(equation, primes): &(usize, usize)| {
        path.spread[equation] / path.timescale.powi(primes as i32)
    };
    let units = DMatrix::from_diagonal(&states.iter().map(unit).collect::<Vec<_>>().into());
    let shortest = bin
        * (2 + 2 * chart.coordinates.iter().map(|coordinate| coordinate.order).max().unwrap_or(0));
    let (mut windows, mut first) = (Vec::new(), 0);
    for stretch in &path.stretches {
        let end = first + stretch.times().len();
        let deviation = |known: &Vec<[f64; 2]>| {
            states
                .iter()
                .map(|&(equation, primes)| {
                    known[equation][primes] - stretch.curves[equation].derivatives[primes][0]
                })
                .collect()
        };
        let mut start = stretch.known_start.as_ref().map(deviation);
        let longest = match stretch.is_simulated || states.is_empty() {
            true => usize::MAX,
            false => (end - first).div_ceil(
                ((end - first) as f64 * path.step / (timescales * path.timescale)).ceil().max(1.0)
                    as usize,
            ),
        };
        let (points, mut growth) = (first..end, units.clone());
        for point in points {
            let is_large = |row: usize| {
                growth.row(row).amax()
                    > MAX_GROWTH[usize::from(stretch.is_simulated)] * units[(row, row)]
            };
            let length = point - first;
            if length >= shortest
                && end - point >= shortest
                && (length >= longest || (0..states.len()).any(is_large))
            {
                windows.push(Window { points: first..point, start: start.take() });
                (first, growth) = (point, units.clone());
            }
            if let Some(transition) = flow.transitions.get(point) {
                growth = transition * growth;
            }
        }
        windows.push(Window { points: first..end, start });
        first = end;
    }
    windows
}
