//! A problem's findings as one page.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use sealab_charts::{Axis, Figure, Mark, Plot, Series};
use sealab_driver::PICTURES;
use sealab_sdk::{Chart, Findings, Table, Value, is_plain_name};
use sealab_statistics::rounded;

pub fn findings_page(name: &str, findings: &Findings, ledger: Option<(&Path, &str)>) -> String {
    sealab_charts::page(
        name,
        findings_body(name, findings, ledger.map(|(path, _)| path), ledger.map(|(_, head)| head)),
    )
}

/// Its pictures are read from beside the `ledger`.
pub fn findings_body(
    name: &str,
    findings: &Findings,
    ledger: Option<&Path>,
    head: Option<&str>,
) -> Markup {
    html! {
        h1 { (name) }
        p { (findings.summary) }
        p.faint { (Vec::from_iter(headlines(findings)).join("; ")) }
        @for chart in &findings.charts { h2 { (chart.title) } figure { (figure(chart)) } }
        @for table in &findings.tables {
            @let words = Vec::from_iter((0..table.columns.len()).map(|column| has_words(table, column)));
            h2 { (table.title) }
            figure { table.findings {
                thead { tr { @for (column, title) in table.columns.iter().enumerate() { th.words[words[column]] { (title) } } } }
                tbody { @for row in &table.rows { tr { @for (column, value) in row.iter().enumerate() { td.words[words.get(column) == Some(&true)] { (shown(value)) } } } } }
            } }
        }
        div.pictures {
            @for picture in &findings.pictures {
                @if let Some(source) = ledger.and_then(|ledger| embedded(ledger, &picture.file)) {
                    figure { img src=(source) alt=""; figcaption { (picture.caption) } }
                }
            }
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

/// Such a column stands to the left, and one of figures to the right.
fn has_words(table: &Table, column: usize) -> bool {
    table.rows.iter().any(|row| {
        row.get(column)
            .and_then(Value::as_str)
            .is_some_and(|text| text.starts_with(char::is_alphabetic))
    })
}

fn embedded(ledger: &Path, file: &str) -> Option<String> {
    file.strip_suffix(".jpg").filter(|stem| is_plain_name(stem))?;
    let path = ledger.with_file_name(PICTURES).join(file);
    // A link could lead to any file.
    let jpeg =
        std::fs::read(&path).ok().filter(|_| !path.ancestors().take(2).any(Path::is_symlink))?;
    Some(format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)))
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
