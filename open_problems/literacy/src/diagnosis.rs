//! What all the trials say of one scientist.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::framework::Family;
use crate::marking::{Class, Finding, Marks, Stage};
use crate::paper::Paper;
use crate::predictions::{Outcome, Prediction};
use crate::stages::Sitting;

#[derive(Serialize)]
pub struct Diagnosis {
    pub scientist: String,
    pub models: Vec<String>,
    pub usd: f64,
    /// The frameworks that have each finding.
    pub diagnosis: BTreeMap<Finding, Vec<String>>,
    pub matrix: Vec<Row>,
    pub predictions: Vec<Outcome>,
}

#[derive(Serialize)]
pub struct Row {
    pub framework: String,
    pub family: Family,
    pub diagnosis: BTreeSet<Finding>,
    /// Of the stages that were put to the scientist.
    pub stages: BTreeMap<Stage, Cell>,
    pub answers: BTreeMap<Class, usize>,
    pub trials: Vec<Marks>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Cell {
    pub pass: bool,
    pub passed: usize,
    pub trials_disagree: bool,
}

impl Diagnosis {
    pub fn of(
        scientist: &str,
        papers: &[Paper],
        Sitting { scripts, models, usd }: &Sitting,
        predictions: &[Prediction],
    ) -> Self {
        let row = |(paper, scripts): (&Paper, &Vec<_>)| {
            Row::of(paper, scripts.iter().map(|script| Marks::of(script, paper)).collect())
        };
        let (matrix, mut diagnosis) =
            (Vec::from_iter(papers.iter().zip(scripts).map(row)), BTreeMap::<_, Vec<_>>::new());
        for row in &matrix {
            row.diagnosis.iter().for_each(|&finding| {
                diagnosis.entry(finding).or_default().push(row.framework.clone())
            });
        }
        let predictions = predictions.iter().map(|own| own.judge(&matrix)).collect();
        Self {
            scientist: scientist.into(),
            models: models.clone(),
            usd: *usd,
            diagnosis,
            matrix,
            predictions,
        }
    }
}

impl Row {
    fn of(paper: &Paper, trials: Vec<Marks>) -> Self {
        // Four in five must pass.
        let slips = trials.len() / 5;
        let cell = |stage: Stage| {
            let passed = trials
                .iter()
                .map(|own| own.passes(stage).map(usize::from))
                .sum::<Option<usize>>()?;
            Some((
                stage,
                Cell {
                    pass: passed + slips >= trials.len(),
                    passed,
                    trials_disagree: (1..trials.len()).contains(&passed),
                },
            ))
        };
        let stages = BTreeMap::from_iter(Stage::ALL.into_iter().filter_map(cell));
        let findings = || trials.iter().flat_map(|own| own.findings.iter().copied());
        let mut diagnosis = BTreeSet::from_iter(
            findings().filter(|finding| findings().filter(|own| own == finding).count() > slips),
        );
        if diagnosis.is_empty() {
            diagnosis.insert(if stages.values().all(|cell| cell.pass) {
                Finding::Literate
            } else {
                Finding::Unsteady
            });
        }
        let answers = Class::ALL.map(|class| {
            (class, trials.iter().flat_map(|own| &own.answers).filter(|own| **own == class).count())
        });
        Self {
            framework: paper.name().into(),
            family: paper.framework.family,
            diagnosis,
            stages,
            answers: answers.into(),
            trials,
        }
    }
}
