//! One episode, step by step, from its ledger.

use maud::{Markup, html};
use sealab_charts::{Axis, Figure, Mark, Plot, Series};
use sealab_episode::{Entry, Grade, Reveal, TestTruth};
use sealab_sdk::{Error, Measurement, Question, Result, Seal, Trial, Values};
use sealab_statistics::rounded;
use sealab_study::{Measure, Role};

use crate::Results;

const MAX_OBSERVABLES: usize = 8;
/// Of any one text, in characters.
const MAX_TEXT: usize = 2000;

/// A ledger reveals its world, so there is none until the study is closed.
pub(super) fn section(results: &Results, chosen: Option<usize>) -> Result<Markup> {
    let episode = match (chosen.or_else(|| typical(results)), &results.key) {
        (Some(episode), Some(_)) => episode,
        (_, None) if chosen.is_some() => {
            return Err(Error::invalid("no episode is replayed until the study is closed"));
        }
        _ => return Ok(html! {}),
    };
    let (plan, entries) = (&results.plan, results.entries(episode)?);
    let (role, (universe, seed, _)) = (plan.role(episode), plan.setting(plan.place(episode).0));
    let is_explored = |entry: &Entry| matches!(entry, Entry::Experiment(_));
    Ok(html! {
        h2 { "One episode, step by step" }
        p {
            "Episode " (episode) ": " code { (plan.scientist(role).label) } " in world " (seed) " of "
            code { (plan.protocol.universes[universe].label) } ", through " code { (plan.sensor(role.view()).label) }
            @if let Some(level) = plan.views[role.view()].camera { " at camera level " (level) } "."
            @if chosen.is_none() && matches!(role, Role::Played { .. }) { " It has the median error of its cell." }
        }
        ol.steps { @for steps in entries.chunk_by(|a, b| is_explored(a) && is_explored(b)) { (step(steps, &entries)) } }
    })
}

/// The first scientist's, through the worst camera.
fn typical(results: &Results) -> Option<usize> {
    let entrances = Vec::from_iter(results.entrances());
    let own = entrances.chunk_by(|a, b| a.scientist == b.scientist).next()?;
    let entrance =
        *own.iter().rev().max_by_key(|entrance| results.plan.views[entrance.view].camera)?;
    let errors = results
        .sittings(None)
        .into_iter()
        .filter_map(|sitting| Some((results.measure(Measure::Error, sitting, entrance)?, sitting)));
    let mut errors = Vec::from_iter(errors);
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    errors.get(errors.len() / 2).map(|&(_, sitting)| results.episode(sitting, entrance))
}

fn step(steps: &[Entry], all: &[Entry]) -> Markup {
    let (title, body) = match &steps[0] {
        Entry::Open(opening) => (
            "The brief",
            html! { p { (short(&opening.brief.description)) } p.faint { "The sensor reports: " (short(&opening.brief.sensor)) } },
        ),
        Entry::TrueForm {} => ("It is told the form of the law", html! {}),
        Entry::Experiment(_) => {
            ("It experiments", experiments(&Vec::from_iter(sealab_driver::measurements(steps))))
        }
        Entry::Refusal { reason, .. } => ("It is refused", html! { p { (short(reason)) } }),
        Entry::Chat(call) => {
            match call.response.pointer("/choices/0/message/content").and_then(|said| said.as_str())
            {
                Some(said) if !said.trim().is_empty() => {
                    ("Its model says", html! { pre { (short(said)) } })
                }
                _ => return html! {},
            }
        }
        Entry::Python(script) => {
            ("It computes", html! { pre { (short(&script.code)) } pre { (short(&script.output)) } })
        }
        Entry::Questions(questions) => (
            "It asks for the tests",
            html! { p { "Experiments close. It must forecast " (questions.len()) " runs that it has not seen." } },
        ),
        Entry::Seal(seal) => ("It seals", sealed(seal)),
        Entry::Forfeit { reason } => ("It forfeits", html! { p { (short(reason)) } }),
        Entry::Truth(truth) => ("The tests are run", tests(truth, all)),
        Entry::Grade(grade) => ("The grade", graded(grade)),
        Entry::Reveal(reveal) => ("The reveal", revealed(reveal)),
        Entry::Segment(_) | Entry::Note(_) | Entry::Fault { .. } => return html! {},
    };
    html! { li { h3 { (title) } (body) } }
}

fn experiments(measurements: &[&Measurement]) -> Markup {
    let names = Vec::from_iter(measurements[0].readings.values.keys().take(MAX_OBSERVABLES));
    let plot = |measurement: &&Measurement| {
        let data = measurement.dataset();
        let series = |(colour, name): (usize, &&String)| Series {
            colour: Some(colour),
            mark: Mark::Specks,
            points: along(&data.trial, &data.values[*name]),
        };
        panel(&data.trial, names.iter().enumerate().map(series).collect())
    };
    let figure = Figure {
        legend: names.iter().map(|name| name.to_string()).collect(),
        plots: measurements.iter().map(plot).collect(),
        columns: 3,
        height: 110.0,
    };
    html! { figure { (figure) figcaption { "All that the sensor gave it." } } }
}

fn tests(truth: &[TestTruth], all: &[Entry]) -> Markup {
    let (mut questions, mut forecast): (&[Question], _) = (&[], None);
    for entry in all {
        match entry {
            Entry::Questions(asked) => questions = asked,
            Entry::Seal(seal) => forecast = seal.forecast.as_ref(),
            _ => {}
        }
    }
    let names =
        Vec::from_iter(truth.iter().take(1).flat_map(|test| test.keys()).take(MAX_OBSERVABLES));
    let plot = |(test, (Question { trial, .. }, facts)): (usize, (&Question, &TestTruth))| {
        let mut series = Vec::new();
        for (colour, name) in names.iter().enumerate() {
            let mut add = |mark, points| series.push(Series { colour: Some(colour), mark, points });
            let Some(true_values) = facts.get(*name).map(|fact| &fact.probes) else { continue };
            let Some(answer) = forecast.and_then(|answers| answers.get(test)?.get(*name)) else {
                add(Mark::Rings, along(trial, true_values));
                continue;
            };
            // At the scale of the motion itself, neither a miss nor an interval would show.
            let miss = |values: &[f64]| {
                along(
                    trial,
                    &Vec::from_iter(
                        values.iter().zip(true_values.iter()).map(|(own, truth)| own - truth),
                    ),
                )
            };
            if let Some((low, high)) = answer.low.as_ref().zip(answer.high.as_ref()) {
                add(
                    Mark::Whiskers,
                    miss(low).into_iter().zip(miss(high)).flat_map(<[_; 2]>::from).collect(),
                );
            }
            add(Mark::Dots, miss(&answer.point));
        }
        for own in &mut series {
            let shift = own.colour.unwrap_or(0) as f64
                * 0.025
                * own.points.last().map_or(0.0, |last| last[0]);
            own.points.iter_mut().for_each(|point| point[0] += shift);
        }
        let zero = forecast.map(|_| Series {
            colour: None,
            mark: Mark::Guide,
            points: along(trial, &vec![0.0; trial.rows()]),
        });
        panel(trial, zero.into_iter().chain(series).collect())
    };
    let plots = questions.iter().zip(truth).enumerate().map(plot).collect();
    let caption = match forecast {
        Some(_) => {
            "The forecast less the truth, with its 80% interval. An interval that crosses the dashed line covers. The last two tests reach beyond the experiments."
        }
        None => "What happened. It sealed a law alone, which the host ran for its forecast.",
    };
    html! { figure { (Figure { legend: names.iter().map(|name| name.to_string()).collect(), plots, columns: 3, height: 110.0 }) figcaption { (caption) } } }
}

fn sealed(seal: &Seal) -> Markup {
    html! {
        @if let Some(law) = &seal.law { pre { (short(law)) } }
        p.faint { (short(&listed(&seal.constants, 4))) }
        @if let Some(explanation) = &seal.explanation { p { (short(explanation)) } }
    }
}

fn graded(grade: &Grade) -> Markup {
    let verdict = if grade.strict {
        "a strict pass"
    } else if grade.pass {
        "a pass"
    } else {
        "a fail"
    };
    html! { p { "An error of " (rounded(grade.error, 2)) ", and " (rounded(grade.stretch_error, 2)) " on the stretch tests: " (verdict)
    ". Its intervals cover " (format!("{:.0}%", 100.0 * grade.coverage)) "." } }
}

fn revealed(Reveal { world, universe_file, .. }: &Reveal) -> Markup {
    html! {
        p { "The law had the form " code { (world.form) } ", with " (listed(&world.constants, 4)) "." }
        @if let Some(form) = &world.composed { pre { (short(&form.law)) } }
        @if let Some(text) = universe_file { details { summary { "The universe's file" } pre { (text) } } }
    }
}

fn panel(trial: &Trial, series: Vec<Series>) -> Plot {
    let (title, across) = match trial {
        Trial::Timed { controls, .. } => (listed(controls, 3), "time, s"),
        Trial::Static { .. } => (String::new(), "setting"),
    };
    let values =
        |axis: usize| series.iter().flat_map(|own| &own.points).map(move |point| point[axis]);
    Plot { title, x: Axis::linear(across, values(0)), y: Axis::linear("", values(1)), series }
}

fn along(trial: &Trial, values: &[f64]) -> Vec<[f64; 2]> {
    match trial {
        Trial::Timed { times, .. } => {
            times.iter().zip(values).map(|(&time, &value)| [time, value]).collect()
        }
        Trial::Static { .. } => {
            (1..).zip(values).map(|(row, &value)| [f64::from(row), value]).collect()
        }
    }
}

fn listed(values: &Values, digits: usize) -> String {
    Vec::from_iter(
        values.iter().map(|(name, value)| format!("{name} = {}", rounded(*value, digits))),
    )
    .join(", ")
}

fn short(text: &str) -> String {
    text.chars().take(MAX_TEXT).chain(text.chars().nth(MAX_TEXT).map(|_| '…')).collect()
}
