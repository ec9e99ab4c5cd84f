//! A measurement, from its ledger.

use maud::{Markup, html};
use sealab_charts::{Figure, Mark, Plot, Series};
use sealab_episode::{Grade, TestTruth};
use sealab_ledger::lines_of;
use sealab_measure::{Motion, Quantity};
use sealab_report::along;
use sealab_sdk::{Column, Error, Measurement, Question, Result, Seal, Value};
use sealab_statistics::{median, percent, rounded};
use serde::de::DeserializeOwned;

const SEEN: usize = 0;
const FORECAST: usize = 1;
const HELD_BACK: usize = 2;
const MOST_DOTS: usize = 30;

pub fn of_ledger(text: &str) -> Result<Markup> {
    parts(text).map(|[findings, forecast]| html! { (findings) (forecast) })
}

/// What was found, and the forecast that was sealed.
pub fn parts(text: &str) -> Result<[Markup; 2]> {
    let ((opening, _), (findings, _)) =
        (entry::<Value>(text, "measure")?, entry::<Value>(text, "findings")?);
    let (grade, _) = entry::<Grade>(text, "grade")?;
    let length = if findings["si"] == true {
        "m"
    } else if opening["source"]["video"].is_string() {
        "px"
    } else {
        "units"
    };
    let quantities = findings.as_object().into_iter().flatten().filter_map(|(name, value)| {
        Some((
            name,
            Quantity {
                value: value.as_f64()?,
                stderr: findings[format!("{name}_stderr")].as_f64()?,
            },
        ))
    });
    let words = |value: &Value| value.as_str().unwrap_or_default().replace('_', " ");
    let found = html! {
        div.card.outcome {
            dl.figures {
                div { dt { "Situation" } dd { (words(&findings["situation"])) (words(&findings["failure"])) } }
                @for (name, quantity) in quantities {
                    div.main { dt { (name.replace('_', " ")) } dd { (quantity.digits()) " " (Quantity::unit(name, length)) small { "± " (rounded(quantity.stderr, 2)) } } }
                }
                @if let Some(share) = findings["restitution"].as_f64() { div { dt { "Bounces" } dd { (findings["bounces"]) small { "with restitution " (rounded(share, 2)) } } } }
                @if findings["damping"].is_string() { div { dt { "Damping" } dd { (words(&findings["damping"])) } } }
                div { dt { "Error of the forecast" } dd { (rounded(grade.error, 2)) small class={ "verdict " (verdict(&grade)) } { (verdict(&grade)) } } }
            }
            @for caution in findings["cautions"].as_array().into_iter().flatten() { p.caution { "Note that " (words(caution)) "." } }
            @if length == "px" { p.faint { "Mark a known length to get these in metres." } }
        }
    };
    Ok([found, forecast(text, &grade)?])
}

pub fn speeds(motion: &Motion, pixels_per_metre: Option<f64>) -> Markup {
    let speeds: Column =
        motion.speeds().iter().map(|speed| speed / pixels_per_metre.unwrap_or(1.0)).collect();
    let unit = if pixels_per_metre.is_some() { "m/s" } else { "px/s" };
    let points =
        Vec::from_iter(motion.times.iter().zip(speeds.iter()).map(|(&time, &speed)| [time, speed]));
    let series = [Mark::Line, Mark::Specks].map(|mark| Series {
        colour: Some(0),
        mark,
        points: points.clone(),
    });
    let figure = Figure {
        legend: Vec::new(),
        plots: vec![Plot::around(String::new(), ["time, s", unit], series.into())],
        columns: 2,
        height: 150.0,
    };
    html! {
        dl.figures {
            @for (title, speed) in [("Median speed", median(speeds.present())), ("Top speed", speeds.present().fold(f64::NAN, f64::max))] {
                div { dt { (title) } dd { (rounded(speed, 3)) " " (unit) } }
            }
        }
        div.wide { (figure.tiles()) }
    }
}

fn forecast(text: &str, grade: &Grade) -> Result<Markup> {
    let ((seen, _), (asked, _)) =
        (entry::<Measurement>(text, "experiment")?, entry::<[Question; 1]>(text, "questions")?);
    let ((seal, hash), ([truth], _)) =
        (entry::<Seal>(text, "seal")?, entry::<[TestTruth; 1]>(text, "truth")?);
    let readings = if asked[0].trial.rows() > MOST_DOTS { Mark::Specks } else { Mark::Dots };
    let plot = |(name, column): (&String, &Column)| {
        let line = |colour, mark, values: &Column| Series {
            colour: Some(colour),
            mark,
            points: along(&asked[0].trial, values),
        };
        let answer = seal.forecast.iter().flatten().filter_map(|answer| answer.get(name));
        let sealed = answer.flat_map(|own| {
            let ends = own.low.iter().chain(&own.high).map(|end| line(FORECAST, Mark::Guide, end));
            ends.chain([line(FORECAST, Mark::Line, &own.point)])
        });
        let before =
            Series { colour: Some(SEEN), mark: readings, points: along(&seen.trial, column) };
        let after = truth.get(name).map(|fact| line(HELD_BACK, readings, &fact.probes));
        Plot::around(
            name.clone(),
            ["time from its release, s", ""],
            [before].into_iter().chain(sealed).chain(after).collect(),
        )
    };
    let legend =
        ["seen", "sealed forecast, with its 80% band", "held back"].map(String::from).into();
    Ok(html! {
        h2 { "The second half, sealed before it was read" }
        div.wide { (Figure { legend, plots: seen.readings.values.iter().map(plot).collect(), columns: 2, height: 190.0 }.tiles()) }
        p.faint { (percent(grade.coverage, 0)) " of the held-back readings lie in the band. The seal's hash is " code { (hash) } "." }
    })
}

fn verdict(grade: &Grade) -> &'static str {
    if grade.pass { "pass" } else { "fail" }
}

/// With its hash.
fn entry<T: DeserializeOwned>(text: &str, kind: &str) -> Result<(T, String)> {
    let line = lines_of(text).flatten().find(|line| line.kind == kind);
    let entry = line.and_then(|line| Some((T::deserialize(line.payload).ok()?, line.hash)));
    entry.ok_or_else(|| Error::failed(format!("its ledger has no `{kind}`")))
}
