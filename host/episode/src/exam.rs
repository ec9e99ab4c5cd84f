//! Draws a world's tests, and finds what truly happens in them.

use std::collections::BTreeMap;

use sealab_sdk::law::{Law, Source};
use sealab_sdk::{
    Batch, Blueprint, Body, Brief, Column, Error, Model, Question, Random, Result, Series, Trial,
    Values, frame_times,
};
use serde::{Deserialize, Serialize};

use crate::World;

const TESTS: usize = 4;
const STRETCH_TESTS: usize = 2;
const PROBES: usize = 6;
/// Ordinary tests leave out this share at each end of a control's range.
const MARGIN: f64 = 0.15;
/// Draws for each test while the filters apply, and as many again without them.
const DRAWS_PER_TEST: usize = 30;
/// A test is unpredictable if changing its constants and controls by `NUDGE` of their ranges
/// moves an observable by more than `MAX_RESPONSE` of its span.
const NUDGE: f64 = 1e-7;
const MAX_RESPONSE: f64 = 5e-3;
/// A span this small beside the values themselves is rounding, not change.
const ROUNDING: f64 = 1e-9;

/// The tests of one world. The truth stays with the host until the seal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exam {
    pub questions: Vec<Question>,
    pub truth: Vec<TestTruth>,
}

/// What happened in one test, by observed name.
pub type TestTruth = BTreeMap<String, Fact>;

/// All that a grade needs to know of one observable in one test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub probes: Column,
    /// The largest value in the whole test less the smallest; 0 if it never changes.
    pub span: f64,
    /// Its value if nothing moved: at `t = 0`, or in a static universe at mid-range.
    pub rest: f64,
}

/// The rules for one kind of test.
struct Section<'a> {
    blueprint: &'a Blueprint,
    world: &'a World,
    truth: &'a dyn Model,
    stretch: bool,
    ranges: BTreeMap<&'a String, [f64; 2]>,
    times: Vec<f64>,
}

impl Exam {
    /// `truth` runs the world's form.
    pub fn draw(blueprint: &Blueprint, world: &World, truth: &dyn Model) -> Result<Self> {
        let mut exam = Self::default();
        Section::new(blueprint, world, truth, false).draw(TESTS, &mut exam)?;
        Section::new(blueprint, world, truth, true).draw(STRETCH_TESTS, &mut exam)?;
        Ok(exam)
    }

    /// Whether a stored exam has the shape that a grade under this brief needs.
    pub fn fits(&self, brief: &Brief) -> bool {
        let names = || {
            brief
                .observe
                .iter()
                .map(String::as_str)
                .chain(brief.bodies.values().flat_map(Body::observables))
        };
        let answers = |(question, truth): (&Question, &TestTruth)| {
            question.trial.rows() == PROBES
                && names().all(|name| {
                    brief.observe.iter().any(|observed| observed == name)
                        && truth.get(name).is_some_and(|fact| fact.probes.len() == PROBES)
                })
        };
        let kinds = self.questions.iter().map(|question| question.stretch);
        kinds.eq((0..TESTS + STRETCH_TESTS).map(|test| test >= TESTS))
            && self.truth.len() == self.questions.len()
            && self.questions.iter().zip(&self.truth).all(answers)
    }
}

impl<'a> Section<'a> {
    fn new(
        blueprint: &'a Blueprint,
        world: &'a World,
        truth: &'a dyn Model,
        stretch: bool,
    ) -> Self {
        let plan = &blueprint.tests;
        let ranges = blueprint.controls.iter().map(|(name, control)| match stretch {
            true => (name, plan.stretch.get(name).copied().unwrap_or([control.min, control.max])),
            false => (name, [control.at(MARGIN), control.at(1.0 - MARGIN)]),
        });
        let times = frame_times(if stretch { plan.stretch_seconds } else { plan.seconds });
        Self { blueprint, world, truth, stretch, ranges: ranges.collect(), times }
    }

    fn draw(&self, wanted: usize, exam: &mut Exam) -> Result<()> {
        let plan = &self.blueprint.tests;
        let conditions = if self.stretch { &plan.stretch_keep } else { &plan.keep };
        let filter =
            |text| Law::formula(&Source::new("a test filter", text), self.blueprint.filter_names());
        let filters: Vec<Law> = conditions.iter().map(filter).collect::<Result<_>>()?;
        let mut random =
            self.world.stream(if self.stretch { "stretch tests" } else { "tests" }).random();

        let (filtered_draws, goal) = (DRAWS_PER_TEST * wanted, exam.questions.len() + wanted);
        let mut draws = 0;
        while let missing @ 1.. = goal - exam.questions.len() {
            if draws >= 2 * filtered_draws {
                return Err(self.nothing_left(draws));
            }
            let trials: Vec<Trial> = (0..missing).map(|_| self.candidate(&mut random)).collect();
            let runs = self.run(self.world.constants.clone(), trials.clone())?;
            let mut kept = Vec::new();
            for (trial, run) in trials.into_iter().zip(runs) {
                let filters = if draws < filtered_draws { &filters[..] } else { &[] };
                draws += 1;
                let sound = run.values().all(Column::is_complete)
                    && run.values().any(|column| span(column) > 0.0);
                if sound && passes(filters, &trial, &run)? {
                    kept.push((trial, run));
                }
            }
            let twins = self.run(
                self.nudged_constants()?,
                kept.iter().map(|(trial, _)| self.nudged(trial)).collect(),
            )?;
            for ((trial, run), twin) in kept.into_iter().zip(twins) {
                if run.iter().all(|(name, column)| predictable(column, &twin[name])) {
                    self.admit(&trial, &run, exam)?;
                }
            }
        }
        Ok(())
    }

    fn candidate(&self, random: &mut Random) -> Trial {
        let rows = if self.blueprint.is_static { PROBES } else { 1 };
        let columns = self.ranges.iter().map(|(&name, &[low, high])| {
            (name.clone(), (0..rows).map(|_| random.uniform(low, high)).collect::<Column>())
        });
        match self.blueprint.is_static {
            true => Trial::Static { settings: columns.collect() },
            false => Trial::Timed {
                controls: columns.map(|(name, column)| (name, column[0])).collect(),
                times: self.times.clone(),
            },
        }
    }

    fn run(&self, constants: Values, trials: Vec<Trial>) -> Result<Vec<Series>> {
        if trials.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.truth.simulate(&Batch::exact(constants, trials))?.remove(0))
    }

    fn nudged_constants(&self) -> Result<Values> {
        let ranges = &self.blueprint.form(&self.world.form)?.constants;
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

    fn admit(&self, trial: &Trial, run: &Series, exam: &mut Exam) -> Result<()> {
        let (rows, at_middle) = match self.blueprint.is_static {
            true => ((0..PROBES).collect(), Some(self.at_middle()?)),
            false => (probe_frames(trial.rows()), None),
        };
        let fact = |(name, column): (&String, &Column)| {
            let rest = at_middle
                .as_ref()
                .and_then(|middle| middle[name].present().next())
                .unwrap_or(column[0]);
            (name.clone(), Fact { probes: column.select(&rows), span: span(column), rest })
        };
        exam.truth.push(run.iter().map(fact).collect());
        exam.questions.push(Question { stretch: self.stretch, trial: trial.select(&rows) });
        Ok(())
    }

    fn at_middle(&self) -> Result<Series> {
        let settings = self
            .blueprint
            .controls
            .iter()
            .map(|(name, control)| (name.clone(), vec![control.at(0.5)].into()));
        Ok(self
            .run(
                self.world.constants.clone(),
                vec![Trial::Static { settings: settings.collect() }],
            )?
            .remove(0))
    }

    fn nothing_left(&self, draws: usize) -> Error {
        let (name, kind) =
            (&self.blueprint.name, if self.stretch { "stretch tests" } else { "tests" });
        Error::invalid(format!(
            "universe `{name}` has too few sound {kind}: nearly all of {draws} draws diverged, were unpredictable or never changed"
        ))
        .hint("look at runs with `sealab simulate`; then narrow the ranges, or shorten the tests under `[tests]`")
    }
}

/// Six frames, evenly spaced from an eighth of the way in to the last.
fn probe_frames(frames: usize) -> Vec<usize> {
    let (first, last) = ((frames / 8) as f64, (frames - 1) as f64);
    (0..PROBES)
        .map(|probe| (first + (last - first) * probe as f64 / (PROBES - 1) as f64).round() as usize)
        .collect()
}

fn passes(filters: &[Law], trial: &Trial, run: &Series) -> Result<bool> {
    if filters.is_empty() {
        return Ok(true);
    }
    let mut settings = run.clone();
    match trial {
        Trial::Static { settings: controls } => settings.extend(controls.clone()),
        Trial::Timed { controls, times } => {
            settings.extend(
                controls
                    .iter()
                    .map(|(name, &value)| (name.clone(), vec![value; times.len()].into())),
            );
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

fn predictable(column: &Column, twin: &Column) -> bool {
    let span = span(column);
    span == 0.0 || column.iter().zip(twin.iter()).all(|(a, b)| (a - b).abs() <= MAX_RESPONSE * span)
}

fn span(column: &Column) -> f64 {
    let span = column.span();
    if span > ROUNDING * column[0].abs() { span } else { 0.0 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn probes_of_a_four_second_test_are_those_of_phystax() {
        assert_eq!(super::probe_frames(120), [15, 36, 57, 77, 98, 119]);
    }
}
