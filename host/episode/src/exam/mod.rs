//! A world's tests, and what truly happens in them.

mod section;

use std::collections::BTreeMap;

use sealab_sdk::{
    Batch, Blueprint, Body, Brief, Column, Error, Model, Question, Result, Series, Trial,
};
use serde::{Deserialize, Serialize};

use crate::World;
use section::Section;

/// Whether each test is a stretch test, in the order that they are asked.
const STRETCH: [bool; 6] = [false, false, false, false, true, true];
const PROBES: usize = 6;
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

impl Exam {
    /// Questions whose answers somebody else will mark. Their grade means nothing.
    pub fn ungraded(brief: &sealab_sdk::Brief, questions: Vec<Question>) -> Self {
        let blank = |question: &Question| {
            let fact =
                Fact { probes: vec![0.0; question.trial.rows()].into(), span: 1.0, rest: 0.0 };
            brief.observe.iter().map(|name| (name.clone(), fact.clone())).collect()
        };
        Self { truth: questions.iter().map(blank).collect(), questions }
    }

    /// `model` runs the world's form.
    pub fn draw(blueprint: &Blueprint, world: &World, model: &dyn Model) -> Result<Self> {
        let mut sections =
            [Section::new(blueprint, world, false)?, Section::new(blueprint, world, true)?];
        let mut chosen = [Vec::new(), Vec::new()];
        loop {
            for (section, trials) in sections.iter_mut().zip(&mut chosen) {
                trials
                    .extend(section.screen(tests_of_kind(section.stretch) - trials.len(), model)?);
            }
            let runs =
                model.simulate(&Batch::exact(world.constants.clone(), chosen.concat()))?.remove(0);
            if runs.iter().all(is_sound) {
                return Self::of(&chosen.concat(), &runs, blueprint, world, model);
            }
            // Screening is approximate, so now and then it passes a test that truly diverges.
            let mut sound = runs.iter().map(is_sound);
            chosen.iter_mut().for_each(|trials| trials.retain(|_| sound.next() == Some(true)));
        }
    }

    /// Finds the truth of stored questions, which must be among the world's draws. They are not
    /// screened again, so that a ledger does not depend on approximate arithmetic.
    pub fn recompute(
        blueprint: &Blueprint,
        world: &World,
        model: &dyn Model,
        questions: &[Question],
    ) -> Result<Self> {
        let mut sections =
            [Section::new(blueprint, world, false)?, Section::new(blueprint, world, true)?];
        let find = |(question, stretch): (&Question, bool)| {
            sections[usize::from(stretch)].find(|trial| probed(trial) == question.trial)
        };
        let trials: Option<Vec<Trial>> = questions.iter().zip(STRETCH).map(find).collect();
        let Some(trials) = trials.filter(|trials| trials.len() == STRETCH.len()) else {
            return Err(Error::failed("the questions do not follow from the world seed"));
        };
        let runs =
            model.simulate(&Batch::exact(world.constants.clone(), trials.clone()))?.remove(0);
        Self::of(&trials, &runs, blueprint, world, model)
    }

    /// Whether a stored exam has the shape that a grade under this brief needs.
    pub fn fits(&self, brief: &Brief) -> bool {
        let answers = |(question, truth): (&Question, &TestTruth)| {
            let is_known =
                |name: &String| truth.get(name).is_some_and(|fact| fact.probes.len() == PROBES);
            question.trial.rows() == PROBES && brief.observe.iter().all(is_known)
        };
        brief
            .bodies
            .values()
            .flat_map(Body::observables)
            .all(|name| brief.observe.iter().any(|observed| observed == name))
            && self.questions.iter().map(|question| question.stretch).eq(STRETCH)
            && self.truth.len() == STRETCH.len()
            && self.questions.iter().zip(&self.truth).all(answers)
    }

    fn of(
        trials: &[Trial],
        runs: &[Series],
        blueprint: &Blueprint,
        world: &World,
        model: &dyn Model,
    ) -> Result<Self> {
        let at_middle = || {
            let settings = blueprint
                .controls
                .iter()
                .map(|(name, control)| (name.clone(), vec![control.at(0.5)].into()));
            model.simulate(&Batch::exact(
                world.constants.clone(),
                vec![Trial::Static { settings: settings.collect() }],
            ))
        };
        let middle = blueprint.is_static.then(at_middle).transpose()?;
        let truth = trials.iter().zip(runs).map(|(trial, run)| {
            let fact = |(name, column): (&String, &Column)| {
                let rest = middle
                    .as_ref()
                    .and_then(|runs| runs[0][0][name].present().next())
                    .unwrap_or(column[0]);
                (
                    name.clone(),
                    Fact { probes: column.select(&probe_rows(trial)), span: span(column), rest },
                )
            };
            run.iter().map(fact).collect()
        });
        let questions = trials
            .iter()
            .zip(STRETCH)
            .map(|(trial, stretch)| Question { stretch, trial: probed(trial) });
        Ok(Self { questions: questions.collect(), truth: truth.collect() })
    }
}

fn tests_of_kind(stretch: bool) -> usize {
    STRETCH.iter().filter(|kind| **kind == stretch).count()
}

fn probed(trial: &Trial) -> Trial {
    trial.select(&probe_rows(trial))
}

/// Six rows, evenly spaced from an eighth of the way in to the last. A static test has just six.
fn probe_rows(trial: &Trial) -> Vec<usize> {
    let (first, last) = ((trial.rows() / 8) as f64, (trial.rows() - 1) as f64);
    (0..PROBES)
        .map(|probe| (first + (last - first) * probe as f64 / (PROBES - 1) as f64).round() as usize)
        .collect()
}

/// Whether a run can be graded: it is defined throughout, and something in it changes.
fn is_sound(run: &Series) -> bool {
    run.values().all(Column::is_complete) && run.values().any(|column| span(column) > 0.0)
}

fn span(column: &Column) -> f64 {
    let span = column.span();
    if span > ROUNDING * column[0].abs() { span } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use sealab_sdk::{Trial, Values, frame_times};

    #[test]
    fn probes_of_a_four_second_test_are_those_of_phystax() {
        let trial = Trial::Timed { controls: Values::new(), times: frame_times(4.0) };
        assert_eq!(super::probe_rows(&trial), [15, 36, 57, 77, 98, 119]);
    }
}
