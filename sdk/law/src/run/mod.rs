//! Runs a compiled law on a batch, sixteen runs or rows at a time.

mod chunks;
mod dormand_prince;
mod events;
mod fast_math;
mod integrate;
mod lanes;
mod machine;
mod pace;

use std::collections::BTreeMap;

use crate::compile::{Input, Law};
use crate::{Batch, Column, Error, Model, Result, Runs, Series, Trial, Values};
use chunks::{Job, chunks};
use integrate::{Recording, integrate};
use lanes::{Lanes, Mask, WIDTH};
use machine::Machine;

/// The longest run, in ticks: over an hour at the default rate.
const MAX_TICKS: f64 = 1e6;

impl Model for Law {
    fn simulate(&self, batch: &Batch) -> Result<Runs> {
        batch.trials.iter().try_for_each(Trial::check)?;
        match batch.constants.len() * batch.trials.len() {
            _ if self.states.is_empty() => self.run::<WIDTH>(batch),
            1 => self.run::<1>(batch),
            2..=8 => self.run::<8>(batch),
            _ => self.run::<WIDTH>(batch),
        }
    }
}

impl Law {
    /// `W` is as wide as the batch's widest chunk, or wider.
    fn run<const W: usize>(&self, batch: &Batch) -> Result<Runs> {
        let mut machine = Machine::<W>::new(self, batch.tolerance.is_none());
        let mut runs: Runs = vec![Vec::with_capacity(batch.trials.len()); batch.constants.len()];
        for chunk in chunks(batch) {
            let results: Vec<Vec<Column>> = if self.states.is_empty() {
                let tabulate =
                    |job: &Job<'_>| self.tabulate(&mut machine, job.constants, job.trial);
                chunk.iter().map(tabulate).collect::<Result<_>>()?
            } else {
                self.integrate(&mut machine, &chunk, batch.tolerance)?
            };
            for (job, columns) in chunk.iter().zip(results) {
                runs[job.set].push(Series::from_iter(self.observe.iter().cloned().zip(columns)));
            }
        }
        Ok(runs)
    }

    /// Runs dynamics, one run in each lane.
    fn integrate<const W: usize>(
        &self,
        machine: &mut Machine<W>,
        jobs: &[Job<'_>],
        tolerance: Option<f64>,
    ) -> Result<Vec<Vec<Column>>> {
        let mut recordings = Vec::with_capacity(W);
        for (lane, &Job { constants, trial, leader, .. }) in jobs.iter().enumerate() {
            let Trial::Timed { controls, times } = trial else {
                return Err(Error::invalid(
                    "the law has dynamics, but these readings have no time",
                )
                .hint("give each observed name as a formula, as in `y = ...`"));
            };
            if times.last().is_some_and(|last| last * self.tick_rate > MAX_TICKS) {
                let longest = MAX_TICKS / self.tick_rate;
                return Err(Error::invalid(format!(
                    "a run ends by t = {longest:.0} at the latest"
                )));
            }
            for input in &self.inputs {
                let value = *input.find(if input.is_control { controls } else { constants })?;
                // Spare lanes repeat the last run, to keep slow, stale numbers out of them.
                machine.registers[input.register].0[lane..].fill(value);
            }
            recordings.push(Recording {
                times,
                columns: self.empty_columns(times.len()),
                rows_done: 0,
                leader,
            });
        }
        integrate(self, machine, &mut recordings, tolerance);
        Ok(recordings.into_iter().map(|recording| recording.columns).collect())
    }

    /// Evaluates a formula without dynamics, one row in each lane.
    fn tabulate<const W: usize>(
        &self,
        machine: &mut Machine<W>,
        constants: &Values,
        trial: &Trial,
    ) -> Result<Vec<Column>> {
        let mut varying: Vec<(usize, &[f64])> = Vec::new();
        for input in &self.inputs {
            let fixed = match trial {
                _ if !input.is_control => constants,
                Trial::Timed { controls, .. } => controls,
                Trial::Static { settings } => {
                    varying.push((input.register, input.find(settings)?));
                    continue;
                }
            };
            machine.registers[input.register] = Lanes::splat(*input.find(fixed)?);
        }
        match trial {
            Trial::Timed { times, .. } => varying.push((self.time, times)),
            Trial::Static { settings } if self.outputs.reads_time => {
                let timeless =
                    || Error::invalid("the law uses `t`, but these readings have no time");
                varying.push((self.time, settings.get("t").ok_or_else(timeless)?));
            }
            Trial::Static { .. } => {}
        }

        let mut columns = self.empty_columns(trial.rows());
        for first in (0..trial.rows()).step_by(W) {
            let count = W.min(trial.rows() - first);
            for &(register, values) in &varying {
                machine.registers[register].0[..count]
                    .copy_from_slice(&values[first..first + count]);
            }
            machine.run(&self.setup, Mask::first(count));
            machine.run(&self.outputs.code, Mask::first(count));
            for (column, &result) in columns.iter_mut().zip(&self.outputs.results) {
                column[first..first + count]
                    .copy_from_slice(&machine.registers[result].0.map(finite_or_gap)[..count]);
            }
        }
        Ok(columns)
    }

    fn empty_columns(&self, rows: usize) -> Vec<Column> {
        self.observe.iter().map(|_| Column::gaps(rows)).collect()
    }
}

impl Input {
    fn find<'a, T>(&self, given: &'a BTreeMap<String, T>) -> Result<&'a T> {
        let kind = if self.is_control { "control" } else { "constant" };
        given
            .get(&self.name)
            .ok_or_else(|| Error::invalid(format!("no value for the {kind} `{}`", self.name)))
    }
}

/// Processors differ in the bits of the NaNs that they make, so every gap is the same one.
#[inline(always)]
fn finite_or_gap(value: f64) -> f64 {
    if value.is_finite() { value } else { f64::NAN }
}
