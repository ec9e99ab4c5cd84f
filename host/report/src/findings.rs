//! A problem's findings as one page.

use maud::{Markup, html};
use sealab_charts::{Axis, Figure, Mark, Plot, Series};
use sealab_sdk::{Chart, Findings, Value};
use sealab_statistics::rounded;

pub fn findings_page(name: &str, findings: &Findings, head: Option<&str>) -> String {
    sealab_charts::page(name, findings_body(name, findings, head))
}

pub fn findings_body(name: &str, findings: &Findings, head: Option<&str>) -> Markup {
    html! {
        h1 { (name) }
        p { (findings.summary) }
        p.faint { (Vec::from_iter(headlines(findings)).join("; ")) }
        @for chart in &findings.charts { h2 { (chart.title) } figure { (figure(chart)) } }
        @for table in &findings.tables {
            h2 { (table.title) }
            figure { table.findings {
                thead { tr { @for title in &table.columns { th { (title) } } } }
                tbody { @for row in &table.rows { tr { @for value in row { td { (shown(value)) } } } } }
            } }
        }
        @if let Some(head) = head { p.faint { "The head of its ledger is " code { (head) } "." } }
    }
}

/// Its values that are neither lists nor objects.
pub fn headlines(findings: &Findings) -> impl Iterator<Item = String> {
    let plain = findings.values.iter().filter(|(_, value)| !value.is_array() && !value.is_object());
    plain.map(|(name, value)| format!("{name} = {}", shown(value)))
}

pub fn shown(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) => "-".into(),
        (_, Some(number)) if value.is_f64() => {
            rounded(number, if number.abs() < 100.0 { 4 } else { 6 })
        }
        _ => value.to_string(),
    }
}

fn figure(Chart { axes: [x, y], traces, categories, log_y, .. }: &Chart) -> Figure {
    let mut series = Vec::new();
    for (colour, trace) in traces.iter().enumerate() {
        let mut add = |mark, points| series.push(Series { colour: Some(colour), mark, points });
        let ends = trace.x.iter().zip(trace.low.iter().zip(trace.high.iter()));
        add(Mark::Whiskers, ends.flat_map(|(&x, (&low, &high))| [[x, low], [x, high]]).collect());
        let mark = if trace.line && trace.x.len() > 1 { Mark::Line } else { Mark::Dots };
        add(mark, trace.x.iter().zip(trace.y.iter()).map(|(&x, &y)| [x, y]).collect());
    }
    let values =
        |axis: usize| series.iter().flat_map(|own| &own.points).map(move |point| point[axis]);
    let x = if categories.is_empty() {
        Axis::linear(x, values(0))
    } else {
        Axis::categories(x, categories.iter().cloned())
    };
    let y = if *log_y { Axis::log(y, values(1)) } else { Axis::linear(y, values(1)) };
    let plots = vec![Plot { title: String::new(), x, y, series }];
    Figure {
        legend: traces.iter().map(|trace| trace.name.clone()).collect(),
        plots,
        columns: 1,
        height: 300.0,
    }
}
