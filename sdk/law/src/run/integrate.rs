//! Integrates up to sixteen runs at once. Each lane keeps its own clock and step length,
//! so an exact run's result does not depend on the others, nor on when it is read.

use super::dormand_prince::Step;
use super::events::{Firing, Watch};
use super::lanes::{Lanes, Mask, vectorised};
use super::machine::Machine;
use super::pace::Pace;
use crate::Column;
use crate::compile::Law;

/// A run's step budget is this many, and [`STEPS_PER_TICK`] more for each tick of its length.
const BASE_STEPS: f64 = 100_000.0;
const STEPS_PER_TICK: f64 = 4.0;
/// A long law gets fewer base steps: at most this many over its count of operations.
const BASE_OPERATIONS: f64 = 5e7;

/// When one run is read, and its readings so far: a column for each observed name.
pub(super) struct Recording<'a> {
    pub times: &'a [f64],
    pub columns: Vec<Column>,
    pub rows_done: usize,
    /// The first of the lanes with which this one shares its steps.
    pub leader: usize,
}

vectorised! {
    /// Fills a recording for each of the first lanes, whose inputs `machine` holds.
    pub(super) fn integrate<const W: usize>(law: &Law, machine: &mut Machine<W>, recordings: &mut [Recording<'_>], tolerance: Option<f64>) {
        let all = Mask::first(recordings.len());
        machine.run(&law.setup, all);
        let mut step = Step::new(law, machine);
        let mut pace = Pace::new(law, tolerance, &step, recordings.iter().map(|recording| recording.leader));
        let per_lane = |value: fn(&[f64]) -> Option<&f64>| {
            Lanes::from_fn(|lane| *recordings.get(lane).and_then(|r| value(r.times)).unwrap_or(&f64::INFINITY))
        };
        let mut next_reading = per_lane(<[f64]>::first);
        let base_steps = Lanes::splat(BASE_STEPS.min(BASE_OPERATIONS / law.operations() as f64));
        let budget = base_steps + per_lane(<[f64]>::last) * Lanes::splat(STEPS_PER_TICK * law.tick_rate);
        let mut watch = law.events.as_ref().map(|events| Watch::new(law, events));

        // The start is read before any step, since the first step may already fail.
        let at_start = Lanes::splat(f64::MIN_POSITIVE);
        record(law, machine, &step, recordings, &mut next_reading, at_start, all);
        let mut live = all;
        step.restart(law, machine, live);
        for steps in 0.. {
            live = live.such_that(|lane| (next_reading.0[lane] < f64::INFINITY) & (f64::from(steps) < budget.0[lane]));
            if !live.any() {
                break;
            }
            step.length = pace.lengths();
            step.attempt(law, machine, live);
            let verdict = pace.judge(&step, live);
            live = live.without(verdict.diverged);

            let mut end = step.time + step.length;
            let Firing { fired, at_rest } = match &mut watch {
                Some(watch) => watch.check(machine, &mut step, &mut end, verdict.accepted),
                None => Firing::default(),
            };
            record(law, machine, &step, recordings, &mut next_reading, end, verdict.accepted);
            step.accept(verdict.accepted, end);
            if at_rest.any() {
                step.hold_still();
                record(law, machine, &step, recordings, &mut next_reading, Lanes::splat(f64::INFINITY), at_rest);
            }
            if fired.any() {
                step.restart(law, machine, live);
            }
        }
        for (Recording { times, columns, .. }, until) in recordings.iter_mut().zip(pace.trusted_until().0) {
            let trusted = times.partition_point(|&time| time <= until);
            columns.iter_mut().for_each(|column| column[trusted..].fill(f64::NAN));
        }
    }
}

/// Takes every reading that is due before `end`. One due exactly then waits for the next
/// step, and so sees what an event at that moment has assigned.
#[inline(always)]
fn record<const W: usize>(
    law: &Law,
    machine: &mut Machine<W>,
    step: &Step<W>,
    recordings: &mut [Recording<'_>],
    next_reading: &mut Lanes<W>,
    end: Lanes<W>,
    accepted: Mask<W>,
) {
    loop {
        let due = accepted.such_that(|lane| next_reading.0[lane] < end.0[lane]);
        if !due.any() {
            return;
        }
        step.evaluate(&law.outputs, *next_reading, law, machine, due);
        for lane in due.lanes() {
            let recording = &mut recordings[lane];
            for (column, &result) in recording.columns.iter_mut().zip(&law.outputs.results) {
                column[recording.rows_done] =
                    super::finite_or_gap(machine.registers[result].0[lane]);
            }
            recording.rows_done += 1;
            next_reading.0[lane] =
                *recording.times.get(recording.rows_done).unwrap_or(&f64::INFINITY);
        }
    }
}
