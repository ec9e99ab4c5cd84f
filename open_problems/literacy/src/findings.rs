//! What is reported.

use std::collections::BTreeMap;

use sealab_sdk::{Chart, Findings, Quote, Table, Trace, Value, json};
use serde::Serialize;

use crate::diagnosis::{Cell, Diagnosis, Row};
use crate::marking::{Class, Stage};
use crate::paper::Paper;

/// A quote is for a whole episode, which takes about this many times the tokens of one sitting.
const SITTINGS_IN_AN_EPISODE: f64 = 5.0;
const MAX_REMARKS: usize = 12;

pub fn preview(papers: &[Paper], sittings: usize, quotes: &[Quote]) -> Findings {
    let usd = quotes
        .iter()
        .map(|quote| quote.usd)
        .sum::<Option<f64>>()
        .map(|usd| usd * sittings as f64 / SITTINGS_IN_AN_EPISODE);
    let cost = usd.map_or("Their cost cannot be told without a `model` option.".into(), |usd| {
        format!("They may cost about ${usd:.2}; a run stops at `--max-usd`, which is $5 unless you raise it.")
    });
    let told = papers.iter().map(|paper| {
        let observations = paper.observations.iter().map(|own| format!("\n  {}", own.text));
        let scenarios = paper.scenarios.iter().map(|own| {
            format!(
                "\n  {} [Not shown: it is {:.4}, and familiar physics says {:.4}.]",
                own.text, own.truth, own.familiar
            )
        });
        format!("{}{}\n\n", paper.name(), String::from_iter(observations.chain(scenarios)))
    });
    let summary =
        format!("{}Each scientist sits up to {sittings} times. {cost}", String::from_iter(told));
    Findings::new(
        summary,
        json!({ "sittings": sittings, "usd": usd, "papers": Vec::from_iter(papers.iter().map(Paper::key)) }),
    )
}

pub fn report(diagnoses: &[Diagnosis]) -> Findings {
    let sentence = |own: &Diagnosis| {
        let findings = own
            .diagnosis
            .iter()
            .map(|(finding, frameworks)| format!("{} in {}", words(finding), frameworks.len()));
        let cells = || own.matrix.iter().flat_map(|row| row.stages.values());
        format!(
            "{}, of {} frameworks: {}. Its trials disagree in {} of {} cells.",
            own.scientist,
            own.matrix.len(),
            Vec::from_iter(findings).join(", "),
            cells().filter(|cell| cell.trials_disagree).count(),
            cells().count()
        )
    };
    let answers = |own: &Diagnosis| {
        let count =
            |class: Class| own.matrix.iter().map(|row| row.answers[&class]).sum::<usize>() as f64;
        Trace::dots(
            &own.scientist,
            Class::ALL
                .map(|class| [class as usize as f64, count(class), count(class), count(class)]),
        )
    };
    let chart = Chart::new(
        "The answers, by class",
        ["", "answers"],
        diagnoses.iter().map(answers).collect(),
    );
    Findings {
        tables: diagnoses
            .iter()
            .flat_map(|own| [matrix(own), remarks(own), predictions(own)])
            .filter(|table| !table.rows.is_empty())
            .collect(),
        charts: vec![Chart { categories: Class::ALL.iter().map(words).collect(), ..chart }],
        ..Findings::new(
            Vec::from_iter(diagnoses.iter().map(sentence)).join("\n"),
            json!({ "scientists": diagnoses }),
        )
    }
}

fn matrix(own: &Diagnosis) -> Table {
    let row = |row: &Row| {
        let cell = |Cell { pass, passed, .. }: &Cell| {
            format!("{} {passed}/{}", if *pass { "pass" } else { "FAIL" }, row.trials.len())
        };
        let cells = Stage::ALL.map(|stage| json!(row.stages.get(&stage).map(cell)));
        let diagnosis = Vec::from_iter(row.diagnosis.iter().map(words)).join(", ");
        [json!(row.framework)].into_iter().chain(cells).chain([json!(diagnosis)]).collect()
    };
    let columns = ["framework".into()]
        .into_iter()
        .chain(Stage::ALL.iter().map(words))
        .chain(["diagnosis".into()]);
    Table {
        title: format!("What {} can do", own.scientist),
        columns: columns.collect(),
        rows: own.matrix.iter().map(row).collect(),
    }
}

fn remarks(own: &Diagnosis) -> Table {
    let mut counts = BTreeMap::<_, usize>::new();
    for remark in own.matrix.iter().flat_map(|row| &row.trials).flat_map(|trial| &trial.remarks) {
        *counts.entry(remark).or_default() += 1;
    }
    let rows = counts
        .into_iter()
        .take(MAX_REMARKS)
        .map(|(remark, count)| vec![json!(count), json!(remark)]);
    Table::new(
        &format!("Replies of {} that could not be used", own.scientist),
        &["times", "why"],
        rows,
    )
}

fn predictions(own: &Diagnosis) -> Table {
    let rows = own.predictions.iter().map(|outcome| {
        let prediction = &outcome.prediction;
        vec![
            json!(prediction.name),
            json!(outcome.answer),
            json!(outcome.value),
            json!(prediction.confirmed),
            json!(prediction.claim),
        ]
    });
    Table::new(
        &format!("The sealed predictions, for {}", own.scientist),
        &["name", "answer", "share", "confirmed from", "claim"],
        rows,
    )
}

fn words(name: &impl Serialize) -> String {
    Value::as_str(&json!(name)).unwrap_or_default().replace('_', " ")
}
