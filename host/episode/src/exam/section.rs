//! Draws candidates for one kind of test, and screens out those that would be unfair.

use std::collections::{BTreeMap, VecDeque};

use sealab_sdk::law::{Law, Source};
use sealab_sdk::{
    Batch, Blueprint, Column, Error, Model, Random, Result, Series, Trial, Values, frame_times,
};

use super::{PROBES, is_sound, span, tests_of_kind};
use crate::World;

/// Ordinary tests leave out this share at each end of a control's range.
const MARGIN: f64 = 0.15;
/// Draws for each test while the filters apply, and as many again without them.
const DRAWS_PER_TEST: usize = 30;
/// Candidates are taken in order, so how many run at once changes only the speed.
const MAX_AT_ONCE: usize = 16;
/// Most candidates are thrown away, so they are run only roughly.
const TOLERANCE: f64 = 1e-5;
/// A test is unpredictable if changing its constants and controls by `NUDGE` of their ranges
/// moves an observable by more than `MAX_RESPONSE` of its span.
const NUDGE: f64 = 1e-6;
const MAX_RESPONSE: f64 = 5e-3;

pub(super) struct Section<'a> {
    blueprint: &'a Blueprint,
    world: &'a World,
    pub stretch: bool,
    ranges: BTreeMap<&'a String, [f64; 2]>,
    times: Vec<f64>,
    filters: Vec<Law>,
    random: Random,
    drawn: usize,
    passed: usize,
    /// What was wrong with the latest unfair candidate.
    flaw: &'static str,
    /// Candidates that passed the filters, and are not yet known to be predictable.
    waiting: VecDeque<(Trial, Series)>,
}

impl<'a> Section<'a> {
    pub fn new(blueprint: &'a Blueprint, world: &'a World, stretch: bool) -> Result<Self> {
        let plan = &blueprint.tests;
        let ranges = blueprint.controls.iter().map(|(name, control)| match stretch {
            true => (name, blueprint.stretch_range(name)),
            false => (name, [control.at(MARGIN), control.at(1.0 - MARGIN)]),
        });
        let (label, seconds, conditions) = match stretch {
            true => ("stretch tests", plan.stretch_seconds, &plan.stretch_keep),
            false => ("tests", plan.seconds, &plan.keep),
        };
        let filter =
            |text| Law::formula(&Source::new("a test filter", text), blueprint.filter_names());
        Ok(Self {
            blueprint,
            world,
            stretch,
            ranges: ranges.collect(),
            times: frame_times(seconds),
            filters: conditions.iter().map(filter).collect::<Result<_>>()?,
            random: world.stream(label).random(),
            drawn: 0,
            passed: 0,
            flaw: "",
            waiting: VecDeque::new(),
        })
    }

    /// The next `wanted` candidates that pass the filters and are predictable.
    pub fn screen(&mut self, wanted: usize, model: &dyn Model) -> Result<Vec<Trial>> {
        let mut fair = Vec::new();
        while let missing @ 1.. = wanted - fair.len() {
            while self.waiting.len() < missing {
                self.filter_more(missing - self.waiting.len(), model)?;
            }
            let nudged =
                self.waiting.iter().take(missing).map(|(trial, _)| self.nudged(trial)).collect();
            let twins = run_roughly(model, self.nudged_constants()?, nudged)?;
            for ((trial, run), twin) in self.waiting.drain(..missing).zip(twins) {
                match run.iter().all(|(name, column)| is_predictable(column, &twin[name])) {
                    true => fair.push(trial),
                    false => {
                        self.flaw = "was unpredictable: a tiny change of its settings moved it far"
                    }
                }
            }
        }
        Ok(fair)
    }

    /// The next candidate that is wanted, without running any.
    pub fn find(&mut self, is_wanted: impl FnMut(&Trial) -> bool) -> Option<Trial> {
        std::iter::from_fn(|| self.candidate()).find(is_wanted)
    }

    fn filter_more(&mut self, missing: usize, model: &dyn Model) -> Result<()> {
        let (first, likely_needed) = (self.drawn, missing * (self.drawn + 1) / (self.passed + 1));
        let count =
            if self.filters.is_empty() { likely_needed.min(MAX_AT_ONCE) } else { MAX_AT_ONCE };
        let trials: Vec<Trial> = std::iter::from_fn(|| self.candidate()).take(count).collect();
        if trials.is_empty() {
            return Err(self.nothing_left());
        }
        let runs = run_roughly(model, self.world.constants.clone(), trials.clone())?;
        for (number, (trial, run)) in (first..).zip(trials.into_iter().zip(runs)) {
            if !is_sound(&run) {
                let is_defined = run.values().all(Column::is_complete);
                self.flaw = if is_defined { "never changed" } else { "diverged or was undefined" };
            } else if number >= self.filtered_draws() || passes(&self.filters, &trial, &run)? {
                self.waiting.push_back((trial, run));
                self.passed += 1;
            }
        }
        Ok(())
    }

    fn filtered_draws(&self) -> usize {
        DRAWS_PER_TEST * tests_of_kind(self.stretch)
    }

    fn candidate(&mut self) -> Option<Trial> {
        if self.drawn == 2 * self.filtered_draws() {
            return None;
        }
        self.drawn += 1;
        let rows = if self.blueprint.is_static { PROBES } else { 1 };
        let columns = self.ranges.iter().map(|(&name, &[low, high])| {
            (name.clone(), (0..rows).map(|_| self.random.uniform(low, high)).collect::<Column>())
        });
        Some(match self.blueprint.is_static {
            true => Trial::Static { settings: columns.collect() },
            false => Trial::Timed {
                controls: columns.map(|(name, column)| (name, column[0])).collect(),
                times: self.times.clone(),
            },
        })
    }

    fn nudged_constants(&self) -> Result<Values> {
        let ranges = &self.world.true_form(self.blueprint)?.constants;
        Ok(self
            .world
            .constants
            .iter()
            .map(|(name, &value)| (name.clone(), nudge(value, ranges[name])))
            .collect())
    }

    fn nudged(&self, trial: &Trial) -> Trial {
        let mut twin = trial.clone();
        match &mut twin {
            Trial::Timed { controls, .. } => controls
                .iter_mut()
                .for_each(|(name, value)| *value = nudge(*value, self.ranges[name])),
            Trial::Static { settings } => {
                for (name, column) in settings {
                    column.iter_mut().for_each(|value| *value = nudge(*value, self.ranges[name]));
                }
            }
        }
        twin
    }

    fn nothing_left(&self) -> Error {
        let (name, form, draws, flaw) =
            (&self.blueprint.name, &self.world.form, self.drawn, self.flaw);
        let kind = if self.stretch { "stretch tests" } else { "tests" };
        Error::invalid(format!("form `{form}` of `{name}` has too few sound {kind} in {draws} draws; the last bad one {flaw}"))
            .hint(format!("look at runs with `sealab simulate --form {form}`; then mend the law, its ranges or `[tests]`"))
    }
}

fn run_roughly(model: &dyn Model, constants: Values, trials: Vec<Trial>) -> Result<Vec<Series>> {
    Ok(model
        .simulate(&Batch { constants: vec![constants], trials, tolerance: Some(TOLERANCE) })?
        .remove(0))
}

fn passes(filters: &[Law], trial: &Trial, run: &Series) -> Result<bool> {
    let mut settings = run.clone();
    let is_used = |name: &str| filters.iter().any(|filter| filter.uses(name));
    match trial {
        Trial::Static { settings: controls } => settings.extend(controls.clone()),
        Trial::Timed { controls, times } => {
            let used = controls.iter().filter(|(name, _)| is_used(name));
            settings
                .extend(used.map(|(name, &value)| (name.clone(), vec![value; times.len()].into())));
            settings.insert("t".into(), times.clone().into());
        }
    }
    let batch = Batch::exact(Values::new(), vec![Trial::Static { settings }]);
    for filter in filters {
        if !filter.simulate(&batch)?[0][0]["value"].iter().all(|value| value.abs() > 0.0) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Moves a value a little toward the middle of its range.
fn nudge(value: f64, [low, high]: [f64; 2]) -> f64 {
    value + (NUDGE * (high - low)).copysign(0.5 * (low + high) - value)
}

fn is_predictable(column: &Column, twin: &Column) -> bool {
    let span = span(column);
    span == 0.0 || column.iter().zip(twin.iter()).all(|(a, b)| (a - b).abs() <= MAX_RESPONSE * span)
}
