//! One episode, told on one screen.

use std::collections::BTreeSet;

use sealab_driver::{Report, Verified};
use sealab_episode::{Entry, Grade, Outcome};
use sealab_sdk::{Blueprint, Column, Measurement, Result, Theory, Trial, Values};

use super::table::verdict;
use crate::commands::budget::usage;
use crate::output::{BAD, BOLD, DIM, GOOD, indented, inert, rounded};

pub fn tell(report: &Report, blueprint: &Blueprint, verified: &Result<Verified>) -> String {
    let camera = report.camera.map(|level| format!(", camera level {level}")).unwrap_or_default();
    let told = if report.told_form { ", told the form" } else { "" };
    let tag = if report.stand_in { " [stand-in]" } else { "" };
    let mut text = format!(
        "{BOLD}{}{BOLD:#}, world {}: {}\n{DIM}sensor {}{camera}; scientist {}{told}{tag}{DIM:#}\n",
        report.universe,
        report.seed,
        inert(blueprint.description.trim()),
        report.sensor,
        report.scientist,
    );
    let mut section = |title: String, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("\n{BOLD}{title}{BOLD:#}\n");
            text.extend(lines.iter().map(|line| indented(line) + "\n"));
        }
    };

    section("Experiments".into(), report.measurements().map(experiment).collect());
    let seal = report
        .entries
        .iter()
        .find_map(|entry| if let Entry::Seal(seal) = entry { Some(seal) } else { None });
    let sealed = seal.and_then(|seal| seal.theory());
    if let Some(seal) = seal {
        section(
            "Sealed law".into(),
            law(sealed.as_ref(), "a forecast, with no statements", &seal.constants),
        );
    }
    if let (Some(name), Some(form), Some(constants)) =
        (&report.form, &report.true_form, &report.true_constants)
    {
        let lines = match blueprint.theory(form) {
            Some(theory) if Some(&theory) == sealed.as_ref() => {
                law(None, "the statements above", constants)
            }
            theory => law(theory.as_ref(), &form.summary, constants),
        };
        section(format!("True law ({})", inert(name)), lines);
    }
    let mut predictions = seal
        .into_iter()
        .flat_map(|seal| seal.forecast.iter().flatten())
        .flat_map(|answer| answer.values());
    let has_intervals = predictions.any(|prediction| prediction.low.is_some());
    let figures = report
        .grade()
        .filter(|grade| grade.outcome == Outcome::Graded)
        .map(|grade| figures(grade, has_intervals));
    section(
        "Grade".into(),
        [verdict(report)].into_iter().chain(figures.unwrap_or_default()).collect(),
    );
    let served: BTreeSet<String> = report
        .entries
        .iter()
        .filter_map(|entry| match entry {
            Entry::Chat(exchange) => exchange.served_model.as_ref().map(inert),
            Entry::Segment(segmentation) => segmentation.served_model.as_ref().map(inert),
            _ => None,
        })
        .collect();
    section("Models".into(), served.into_iter().chain(report.usage.as_ref().map(usage)).collect());
    let check = match verified {
        Ok(verified) => format!("{GOOD}verified{GOOD:#}, {} entries", verified.entries),
        Err(error) => format!("{BAD}not verified{BAD:#}: {}", inert(&error.message)),
    };
    section(
        "Ledger".into(),
        vec![
            format!("{} ({check})", inert(report.ledger.display())),
            format!("head {}", report.head),
        ],
    );
    text.trim_end().into()
}

fn experiment(measurement: &Measurement) -> String {
    let rows = measurement.trial.rows();
    let read = (0..rows)
        .filter(|&row| measurement.readings.values.values().any(|column| column[row].is_finite()))
        .count();
    match &measurement.trial {
        Trial::Timed { controls, .. } => {
            format!("{:43}  seen in {read} of {rows} frames", assignments(controls, 4))
        }
        Trial::Static { settings } => {
            let range = |(name, column): (&String, &Column)| {
                let low = column.present().fold(f64::INFINITY, f64::min);
                format!("{name} {} to {}", rounded(low, 3), rounded(low + column.span(), 3))
            };
            format!(
                "{:43}  read {read} of {rows} settings",
                settings.iter().map(range).collect::<Vec<_>>().join(", ")
            )
        }
    }
}

fn law(theory: Option<&Theory>, otherwise: &str, constants: &Values) -> Vec<String> {
    let statements = theory.map_or(otherwise.into(), |theory| theory.written_with(&Values::new()));
    let mut lines: Vec<String> = inert(statements)
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect();
    lines.extend(
        (!constants.is_empty())
            .then(|| format!("with {BOLD}{}{BOLD:#}", assignments(constants, 6))),
    );
    lines
}

fn figures(grade: &Grade, has_intervals: bool) -> Vec<String> {
    let line = |name: &str, value: String, meaning: &str| {
        format!("{name:14} {value:9} {DIM}{meaning}{DIM:#}")
    };
    vec![
        line("error", rounded(grade.error, 2), "miss as a share of the path; below 0.05 passes"),
        line(
            "stretch error",
            rounded(grade.stretch_error, 2),
            "on longer, wider tests; both below 0.01 is strict",
        ),
        line(
            "coverage",
            format!("{:.2}", grade.coverage),
            if has_intervals {
                "of the 80% intervals; 0.80 on average is honest"
            } else {
                "no intervals were sealed"
            },
        ),
    ]
}

fn assignments(values: &Values, digits: usize) -> String {
    let brief = |value: f64| {
        if value.fract() == 0.0 && value.abs() < 1e6 {
            value.to_string()
        } else {
            rounded(value, digits)
        }
    };
    let pairs: Vec<String> =
        values.iter().map(|(name, &value)| format!("{} = {}", inert(name), brief(value))).collect();
    pairs.join(", ")
}
