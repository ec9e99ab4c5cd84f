//! A small plot for each experiment and each test, with a colour for each observed name.

use maud::{Markup, html};
use sealab_charts::{Figure, Mark, Plot, Series};
use sealab_episode::{Entry, TestTruth, points};
use sealab_sdk::{Answer, Batch, Brief, Measurement, Model, Question, Seal, Trial, frame_times};

use super::listed;

const MAX_OBSERVABLES: usize = 8;
const COLUMNS: usize = 3;
const HEIGHT: f64 = 110.0;
/// As a share of the axis, so that one name's whiskers do not hide another's.
const STAGGER: f64 = 0.025;

pub(super) fn legend<'a>(names: impl Iterator<Item = &'a String>) -> Markup {
    sealab_charts::legend(&Vec::from_iter(names.take(MAX_OBSERVABLES).cloned()))
}

pub(super) fn readings(measurement: &Measurement) -> Markup {
    let data = measurement.dataset();
    let series = data.values.values().take(MAX_OBSERVABLES).enumerate();
    let series =
        series.map(|(colour, values)| marks(colour, Mark::Specks, along(&data.trial, values)));
    panel(&data.trial, series.collect()).tile(COLUMNS, HEIGHT)
}

/// The readings less a law's run of each.
pub fn residuals(measurements: &[Measurement], runs: &[sealab_sdk::Series]) -> Markup {
    let plot = |(measurement, run): (&Measurement, &sealab_sdk::Series)| {
        let data = measurement.dataset();
        let series = data.values.iter().take(MAX_OBSERVABLES).enumerate();
        let series = series.map(|(colour, (name, values))| {
            marks(colour, Mark::Specks, along(&data.trial, &less(values, &run[name])))
        });
        panel(&data.trial, [zero(&data.trial)].into_iter().chain(series).collect())
    };
    tiles(runs.iter().take(1).flat_map(|run| run.keys()), measurements.iter().zip(runs).map(plot))
}

pub(super) fn tests(truth: &[TestTruth], all: &[Entry]) -> Markup {
    let asked = all
        .iter()
        .find_map(|entry| if let Entry::Questions(asked) = entry { Some(asked) } else { None });
    let seal =
        all.iter().find_map(|entry| if let Entry::Seal(seal) = entry { Some(seal) } else { None });
    let (Entry::Open(opening), Some(questions), Some(seal)) = (&all[0], asked, seal) else {
        return html! {};
    };
    let answers = points(seal, &opening.brief, questions);
    let tests = || questions.iter().zip(&answers).zip(truth);
    let names = || truth.iter().take(1).flat_map(|test| test.keys());
    html! {
        (tiles(names(), tests().map(|((question, answer), facts)| outcome(question, answer, facts, curve(seal, &opening.brief, question)))))
        p.faint { "Dots are the forecast, and rings what happened. Any lines follow the sealed law. The last two tests reach beyond the experiments." }
        (tiles(names().take(0), tests().map(|((question, answer), facts)| misses(question, answer, facts))))
        p.faint { "Magnified: the forecast less the truth, with its 80% band. A band that crosses the dashed line covers." }
    }
}

pub fn along(trial: &Trial, values: &[f64]) -> Vec<[f64; 2]> {
    match trial {
        Trial::Timed { times, .. } => {
            times.iter().zip(values).map(|(&time, &value)| [time, value]).collect()
        }
        Trial::Static { settings } => {
            let across = |row: usize| {
                only_varied(settings).map_or(row as f64 + 1.0, |name| settings[name][row])
            };
            values
                .iter()
                .take(trial.rows())
                .enumerate()
                .map(|(row, &value)| [across(row), value])
                .collect()
        }
    }
}

/// The sealed law at every frame of a test.
fn curve(seal: &Seal, brief: &Brief, question: &Question) -> Option<(Trial, sealab_sdk::Series)> {
    let Trial::Timed { controls, times } = &question.trial else { return None };
    let trial = Trial::Timed { controls: controls.clone(), times: frame_times(*times.last()?) };
    let law = brief.compile(&seal.theory()?, seal.constants.keys()).ok()?;
    let run = law
        .simulate(&Batch::exact(seal.constants.clone(), vec![trial.clone()]))
        .ok()?
        .pop()?
        .pop()?;
    Some((trial, run))
}

fn outcome(
    Question { trial, .. }: &Question,
    answer: &Answer,
    facts: &TestTruth,
    curve: Option<(Trial, sealab_sdk::Series)>,
) -> Plot {
    let mut series = Vec::new();
    for (colour, (name, fact)) in facts.iter().take(MAX_OBSERVABLES).enumerate() {
        series.extend(curve.iter().filter_map(|(trial, run)| {
            Some(marks(colour, Mark::Line, along(trial, run.get(name)?)))
        }));
        series.extend(forecast(colour, trial, answer, name, &vec![0.0; trial.rows()]));
        series.push(marks(colour, Mark::Rings, along(trial, &fact.probes)));
    }
    panel(trial, series)
}

fn misses(Question { trial, .. }: &Question, answer: &Answer, facts: &TestTruth) -> Plot {
    let mut series = vec![zero(trial)];
    let stagger = STAGGER * series[0].points.last().map_or(0.0, |last| last[0]);
    for (colour, (name, fact)) in facts.iter().take(MAX_OBSERVABLES).enumerate() {
        for mut own in forecast(colour, trial, answer, name, &fact.probes) {
            own.points.iter_mut().for_each(|point| point[0] += colour as f64 * stagger);
            series.push(own);
        }
    }
    panel(trial, series)
}

/// The band and the points of one name, less a `base`.
fn forecast(
    colour: usize,
    trial: &Trial,
    answer: &Answer,
    name: &str,
    base: &[f64],
) -> Vec<Series> {
    let Some(own) = answer.get(name) else { return Vec::new() };
    let places = |values: &[f64]| along(trial, &less(values, base));
    let band = own.low.as_ref().zip(own.high.as_ref()).map(|(low, high)| {
        marks(
            colour,
            Mark::Whiskers,
            places(low).into_iter().zip(places(high)).flat_map(<[_; 2]>::from).collect(),
        )
    });
    band.into_iter().chain([marks(colour, Mark::Dots, places(&own.point))]).collect()
}

fn tiles<'a>(names: impl Iterator<Item = &'a String>, plots: impl Iterator<Item = Plot>) -> Markup {
    let legend = names.take(MAX_OBSERVABLES).cloned().collect();
    Figure { legend, plots: plots.collect(), columns: COLUMNS, height: HEIGHT }.tiles()
}

fn panel(trial: &Trial, series: Vec<Series>) -> Plot {
    match trial {
        Trial::Timed { controls, .. } => Plot::around(listed(controls, 3), ["time, s", ""], series),
        Trial::Static { settings } => {
            let fixed = settings
                .iter()
                .filter(|(_, own)| own.span() == 0.0)
                .filter_map(|(name, own)| Some((name.clone(), *own.first()?)));
            let series = series.into_iter().map(|own| Series {
                mark: if matches!(own.mark, Mark::Specks) { Mark::Dots } else { own.mark },
                ..own
            });
            Plot::around(
                listed(&fixed.collect(), 3),
                [only_varied(settings).map_or("setting", |name| name), ""],
                series.collect(),
            )
        }
    }
}

fn only_varied(settings: &sealab_sdk::Series) -> Option<&String> {
    let mut varied = settings.iter().filter(|(_, own)| own.span() > 0.0).map(|(name, _)| name);
    varied.next().filter(|_| varied.next().is_none())
}

fn marks(colour: usize, mark: Mark, points: Vec<[f64; 2]>) -> Series {
    Series { colour: Some(colour), mark, points }
}

fn zero(trial: &Trial) -> Series {
    Series { colour: None, mark: Mark::Guide, points: along(trial, &vec![0.0; trial.rows()]) }
}

fn less(values: &[f64], base: &[f64]) -> Vec<f64> {
    values.iter().zip(base).map(|(own, base)| own - base).collect()
}
