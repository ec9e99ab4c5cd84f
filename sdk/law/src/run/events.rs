//! Checks a law's events at every tick, however long the steps are.

use super::dormand_prince::Step;
use super::lanes::{Lanes, Mask};
use super::machine::Machine;
use crate::compile::{Events, Law};
use crate::op::holds;

/// States that differ by this share of their size differ only by rounding.
const ROUNDING: f64 = 1e-13;
const HALVINGS: usize = 32;

pub(super) struct Watch<'a, const W: usize> {
    law: &'a Law,
    events: &'a Events,
    /// Whether the same state always has the same future.
    autonomous: bool,
    next_tick: Lanes<W>,
    /// The tick after the latest event, and the states that it assigned.
    tick_after_event: Lanes<W>,
    assigned: Vec<Lanes<W>>,
}

#[derive(Default)]
pub(super) struct Firing<const W: usize> {
    pub fired: Mask<W>,
    /// Lanes put back just where the event one tick earlier put them, like a body that rests
    /// on another. That repeats for ever, so they need no more steps.
    pub at_rest: Mask<W>,
}

impl<'a, const W: usize> Watch<'a, W> {
    pub fn new(law: &'a Law, events: &'a Events) -> Self {
        Self {
            law,
            events,
            autonomous: ![&law.rates, &events.trigger, &events.jump]
                .iter()
                .any(|tape| tape.reads_time),
            next_tick: Lanes::splat(1.0),
            tick_after_event: Lanes::default(),
            assigned: vec![Lanes::default(); law.states.len()],
        }
    }

    /// Where an event fires within the step, the step ends at that tick, in the assigned state.
    #[inline(always)]
    pub fn check(
        &mut self,
        machine: &mut Machine<W>,
        step: &mut Step<W>,
        end: &mut Lanes<W>,
        accepted: Mask<W>,
    ) -> Firing<W> {
        let Self { law, events, .. } = *self;
        let mut fired = Mask::default();
        loop {
            let time = self.next_tick / Lanes::splat(law.tick_rate);
            let due = accepted.without(fired).such_that(|lane| time.0[lane] <= end.0[lane]);
            if !due.any() {
                break;
            }
            step.evaluate(&events.trigger, time, law, machine, due);
            let condition = &machine.registers[events.trigger.results[0]];
            let firing = due.such_that(|lane| holds(condition.0[lane]));
            if firing.any() {
                *end = firing.choose(time, *end);
                fired = fired.with(firing);
            }
            self.next_tick = due.choose(self.next_tick + Lanes::splat(1.0), self.next_tick);
        }
        if !fired.any() {
            return Firing::default();
        }

        if law.locates_events {
            // A body that rests on another fires at every tick, and has no such moment.
            let fresh = fired
                .such_that(|lane| self.next_tick.0[lane] != self.tick_after_event.0[lane] + 1.0);
            *end = self.locate(machine, step, *end, fresh);
        }
        step.evaluate(&events.jump, *end, law, machine, fired);
        let mut at_rest = fired.such_that(|lane| {
            self.autonomous & (self.next_tick.0[lane] == self.tick_after_event.0[lane] + 1.0)
        });
        for ((state, assigned), &result) in
            step.states.iter_mut().zip(&mut self.assigned).zip(&events.jump.results)
        {
            let value = machine.registers[result];
            at_rest = at_rest.such_that(|lane| {
                (value.0[lane] - assigned.0[lane]).abs() <= ROUNDING * value.0[lane].abs()
            });
            state.after = fired.choose(value, state.after);
            *assigned = fired.choose(value, *assigned);
        }
        self.tick_after_event = fired.choose(self.next_tick, self.tick_after_event);
        Firing { fired, at_rest }
    }

    /// When, in the tick before `time`, the condition came true. That makes a run smooth in its constants.
    fn locate(
        &self,
        machine: &mut Machine<W>,
        step: &Step<W>,
        time: Lanes<W>,
        lanes: Mask<W>,
    ) -> Lanes<W> {
        let trigger = &self.events.trigger;
        // The step's interpolant holds for a little way back, too.
        let mut before =
            (time - Lanes::splat(1.0 / self.law.tick_rate)).max(step.time - step.length);
        let mut after = time;
        for _ in (0..HALVINGS).take_while(|_| lanes.any()) {
            let middle = Lanes::splat(0.5) * (before + after);
            step.evaluate(trigger, middle, self.law, machine, lanes);
            let has_come =
                lanes.such_that(|lane| holds(machine.registers[trigger.results[0]].0[lane]));
            (before, after) = (has_come.choose(before, middle), has_come.choose(middle, after));
        }
        after
    }
}
