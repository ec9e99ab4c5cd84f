//! Chooses the next experiment: where the surviving laws disagree, and the bodies stay in view.

use std::collections::BTreeMap;

use sealab_sdk::law::{Dataset, Estimate};
use sealab_sdk::{Brief, Experiment, Seed, Series, Trial};

use crate::hypothesis::Hypothesis;
use crate::summary::{deviation, mean, quantile};

/// Space-filling designs from which the candidates are taken.
const DESIGNS: usize = 6;
/// In a static universe, the candidates for each setting.
const CHOICES: usize = 3;
/// The laws that have a say, and how far they may trail the best.
const VOICES: usize = 3;
const MARGIN: f64 = 15.0;
/// Every so many frames of a candidate are looked at.
const STRIDE: usize = 5;
/// Doubt counts from the first to the second of these shares of an observable's spread. More
/// than that is mostly chaos, which no fit can follow.
const DOUBT: [f64; 2] = [0.01, 0.1];
/// The doubt in a value beyond all readings, as a share of how far beyond it is.
const UNEXPLORED: f64 = 0.3;
/// With nothing known, the first experiment is here in each range: near the middle, where most
/// apparatus works, but not on it, where some stands still.
const FIRST: f64 = 0.62;

/// What the laws expect of one trial.
struct Outlook {
    expected: Series,
    /// In each row, what a reading would teach.
    lessons: Vec<f64>,
}

pub fn next_experiment(
    brief: &Brief,
    data: &[Dataset],
    hypotheses: &[Hypothesis<'_>],
    seed: Seed,
) -> Experiment {
    let design = |number: usize| brief.space_filling_design(seed.derive([number as u8]));
    if brief.is_static {
        let candidates =
            (0..CHOICES).map(|number| design(number).swap_remove(data.len()).settings).collect();
        return Experiment::at_settings(best_settings(candidates, data, hypotheses));
    }
    if data.is_empty() {
        let controls =
            brief.controls.iter().map(|(name, control)| (name.clone(), control.at(FIRST)));
        return Experiment::timed(controls.collect(), brief.limits.seconds);
    }
    let mut candidates: Vec<Experiment> =
        (0..DESIGNS).flat_map(|number| design(DESIGNS * data.len() + number)).collect();
    let thinned = |trial: Trial| trial.select(&Vec::from_iter((0..trial.rows()).step_by(STRIDE)));
    let trials = candidates
        .iter()
        .filter_map(|experiment| brief.trial(experiment).ok())
        .map(thinned)
        .collect();
    let outlooks = outlooks(trials, data, hypotheses);
    let worth = |index: usize| {
        let (novelty, oddness) = placing(brief, data, &candidates[index]);
        outlooks
            .get(index)
            .map_or(novelty - oddness, |outlook| (0.2 + novelty) * outlook.in_view(brief))
    };
    let best = (0..candidates.len()).max_by(|a, b| worth(*a).total_cmp(&worth(*b)));
    candidates.swap_remove(best.unwrap_or(0))
}

/// Row by row, the candidate that would teach most.
fn best_settings(
    candidates: Vec<Series>,
    data: &[Dataset],
    hypotheses: &[Hypothesis<'_>],
) -> Series {
    let outlooks = outlooks(
        candidates.iter().cloned().map(|settings| Trial::Static { settings }).collect(),
        data,
        hypotheses,
    );
    let best = |row: usize| {
        (0..outlooks.len())
            .max_by(|a, b| outlooks[*a].lessons[row].total_cmp(&outlooks[*b].lessons[row]))
            .unwrap_or(0)
    };
    let column = |(name, first): (&String, &sealab_sdk::Column)| {
        (name.clone(), (0..first.len()).map(|row| candidates[best(row)][name][row]).collect())
    };
    candidates[0].iter().map(column).collect()
}

/// One for each trial, or none if there is no law yet.
fn outlooks(trials: Vec<Trial>, data: &[Dataset], hypotheses: &[Hypothesis<'_>]) -> Vec<Outlook> {
    let surviving = hypotheses
        .iter()
        .take(VOICES)
        .filter(|hypothesis| hypothesis.score < hypotheses[0].score + MARGIN);
    let voices: Vec<Vec<BTreeMap<String, Estimate>>> =
        surviving.filter_map(|hypothesis| hypothesis.predict(trials.clone()).ok()).collect();
    let readings = |name: &String| {
        data.iter().flat_map(|dataset| dataset.values[name].present()).collect::<Vec<f64>>()
    };
    let names = || data.iter().take(1).flat_map(|dataset| dataset.values.keys());
    let spreads: BTreeMap<&String, f64> =
        names().map(|name| (name, deviation(readings(name).into_iter()))).collect();
    let reached: BTreeMap<&String, [f64; 2]> = names()
        .map(|name| (name, [0.002, 0.998].map(|share| quantile(readings(name), share))))
        .collect();
    let outlook = |(index, leader): (usize, &BTreeMap<String, Estimate>)| {
        let lesson = |row: usize, name: &String| {
            let estimates = voices.iter().map(|voice| &voice[index][name]);
            let doubt = mean(estimates.map(|own| {
                (own.value[row] - leader[name].value[row]).powi(2) + own.stderr[row].powi(2)
            }))
            .sqrt();
            let ([low, high], value) = (reached[name], leader[name].value[row]);
            // Where no reading has been, the laws may agree and all be wrong.
            let doubt = doubt.max(UNEXPLORED * (low - value).max(value - high));
            (1.0 + ((doubt / spreads[name]).min(DOUBT[1]) / DOUBT[0]).powi(2)).ln()
        };
        let lessons =
            (0..trials[index].rows()).map(|row| mean(leader.keys().map(|name| lesson(row, name))));
        Outlook {
            expected: leader
                .iter()
                .map(|(name, estimate)| (name.clone(), estimate.value.clone()))
                .collect(),
            lessons: lessons.collect(),
        }
    };
    voices.iter().take(1).flat_map(|leader| leader.iter().enumerate()).map(outlook).collect()
}

impl Outlook {
    /// The worth of the rows in which something moves and every body can be seen.
    fn in_view(&self, brief: &Brief) -> f64 {
        let is_useful = |&row: &usize| {
            let columns = || self.expected.values();
            columns().all(|column| column[row].is_finite())
                && columns()
                    .any(|column| (column[row] - column[row - 1]).abs() > 1e-3 * column.span())
                && brief
                    .bodies
                    .values()
                    .filter(|body| body.moves())
                    .all(|body| body.in_frame(&self.expected, row))
        };
        (1..self.lessons.len()).filter(is_useful).map(|row| 1.0 + self.lessons[row]).sum()
    }
}

/// How far an experiment's controls are from all earlier ones, and from the middle of their ranges.
fn placing(brief: &Brief, data: &[Dataset], experiment: &Experiment) -> (f64, f64) {
    let distance = |other: &dyn Fn(&String) -> f64| {
        let shares = brief.controls.iter().map(|(name, control)| {
            (experiment.controls[name] - other(name)) / (control.max - control.min)
        });
        mean(shares.map(|share| share * share)).sqrt().max(0.0)
    };
    let from = |dataset: &Dataset| distance(&|name| crate::chart::control(dataset, name));
    (data.iter().map(from).fold(1.0, f64::min), distance(&|name| brief.controls[name].at(0.5)))
}
