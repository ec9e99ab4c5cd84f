//! What is reported.

use std::collections::BTreeSet;

use sealab_sdk::{Findings, Picture, Table, Value, json};
use sealab_statistics::{mean, percent};

use crate::batch::Outcome;
use crate::checks::Verdict;
use crate::critique::{Critique, Finding};
use crate::plan::Plan;

const CLEAN: &str = "clean";
const VERDICTS: [Verdict; 3] = [Verdict::Supported, Verdict::Contradicted, Verdict::Unknown];
/// On the page of a batch. The others are only in their folder.
const MAX_PICTURES: usize = 60;

pub fn of_clip(critique: &Critique, plan: &Plan, revise: bool) -> Findings {
    let [supported, contradicted, unknown] =
        VERDICTS.map(|verdict| critique.claims.iter().filter(|own| own.verdict == verdict).count());
    let mut summary = format!(
        "Of the claims about {}: {supported} supported, {contradicted} contradicted, {unknown} unknown.",
        critique.video
    );
    let mut values = json!({ "verdict": critique.verdict, "claims": critique.claims, "passes": critique.passes, "plan": { "text": plan.text } });
    if revise {
        let revised = revised(critique, plan);
        summary += &format!("\n\nThe revised prompt:\n{revised}");
        values["revised"] = json!({ "prompt": revised });
    }
    let rows = critique.claims.iter().map(|own| {
        vec![
            json!(own.says),
            json!(own.verdict),
            json!(format!("{}–{}", own.frames[0], own.frames[1])),
            json!(own.measured),
        ]
    });
    Findings {
        tables: vec![Table::new("Claims", &["claim", "verdict", "frames", "measured"], rows)],
        pictures: critique.claims.iter().map(|own| picture("", own)).collect(),
        ..Findings::new(summary, values)
    }
}

pub fn of_batch(names: &[&str], outcomes: &[Outcome], labels: Option<&[String]>) -> Findings {
    let [supported, contradicted, unknown] = VERDICTS
        .map(|verdict| outcomes.iter().flatten().filter(|own| own.verdict == verdict).count());
    let excluded = Vec::from_iter(
        names
            .iter()
            .zip(outcomes)
            .filter_map(|(name, own)| Some(vec![json!(name), json!(own.as_ref().err()?)])),
    );
    let mut summary = format!(
        "Of {} clips: {supported} supported, {contradicted} contradicted, {unknown} unknown, {} left out.",
        names.len(),
        excluded.len()
    );
    let mut values =
        json!({ "clips": Vec::from_iter(outcomes.iter().flatten()), "left_out": excluded });
    let flaws = || {
        outcomes
            .iter()
            .flatten()
            .flat_map(|clip| clip.contradicted().map(move |claim| (clip, claim)))
    };
    let rows = flaws()
        .map(|(clip, claim)| vec![json!(clip.video), json!(claim.says), json!(claim.measured)]);
    let mut tables = vec![
        Table::new("Contradicted", &["clip", "claim", "measured"], rows),
        Table::new("Left out", &["clip", "reason"], excluded),
    ];
    if let Some(labels) = labels {
        let judged = Vec::from_iter(
            outcomes
                .iter()
                .zip(labels)
                .filter_map(|(own, label)| Some((own.as_ref().ok()?.verdict, &**label))),
        );
        let share = |verdict: Verdict, is_counted: &dyn Fn(&str) -> bool| {
            mean(
                judged
                    .iter()
                    .filter(|own| is_counted(own.1))
                    .map(|own| f64::from(own.0 == verdict)),
            )
        };
        let (recall, accusations) = (
            share(Verdict::Contradicted, &|label| label != CLEAN),
            share(Verdict::Contradicted, &|label| label == CLEAN),
        );
        let undecided = share(Verdict::Unknown, &|_| true);
        summary += &format!(
            " It finds {} of the flawed ones, and accuses {} of the clean.",
            percent(recall, 1),
            percent(accusations, 1)
        );
        (values["recall"], values["false_accusations"], values["unknown"]) =
            (json!(recall), json!(accusations), json!(undecided));
        let row = |label: &str| {
            let counts = VERDICTS.map(|verdict| {
                json!(judged.iter().filter(|own| **own == (verdict, label)).count())
            });
            [json!(label)].into_iter().chain(counts).collect::<Vec<Value>>()
        };
        let kinds = BTreeSet::from_iter(judged.iter().map(|own| own.1));
        tables.push(Table::new(
            "By label",
            &["label", "supported", "contradicted", "unknown"],
            kinds.into_iter().map(row),
        ));
    }
    tables.retain(|table| !table.rows.is_empty());
    let pictures = flaws()
        .take(MAX_PICTURES)
        .map(|(clip, claim)| picture(&format!("{}: ", clip.video), claim))
        .collect();
    Findings { tables, pictures, ..Findings::new(summary, values) }
}

fn revised(critique: &Critique, plan: &Plan) -> String {
    let all = || Vec::from_iter(plan.claims.iter().map(|claim| &*claim.says)).join("; ");
    let points = critique.contradicted().map(|own| {
        format!("\nIt must clearly show this: \"{}\". In the last try, {}.", own.says, own.measured)
    });
    plan.prompt.clone().unwrap_or_else(all) + &String::from_iter(points)
}

fn picture(prefix: &str, claim: &Finding) -> Picture {
    let verdict = json!(claim.verdict);
    Picture {
        file: claim.picture.clone(),
        caption: format!(
            "{prefix}\"{}\" is {}: {}.",
            claim.says,
            verdict.as_str().unwrap_or_default(),
            claim.measured
        ),
    }
}
