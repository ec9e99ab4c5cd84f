//! Scripted subjects, each of which must get just the diagnosis that it deserves.

use std::collections::BTreeSet;

use sealab_sdk::law::{Law, Loss, Source, Spec, Unknown, fit};
use sealab_sdk::protocol::{Call, Reply};
use sealab_sdk::{
    Ask, Asked, Batch, Blueprint, Earlier, Error, Measurement, Model, Notebook, Problem, Quote,
    Result, Theory, Trial, Universe, UniverseFile, Value, Values, json,
};

use crate::Literacy;
use crate::framework::Framework;
use crate::paper::Paper;

const SEED: u64 = 3;

fn frameworks() -> Vec<Blueprint> {
    let files = std::fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../plugins/universes/frameworks"
    ))
    .unwrap();
    files.map(|file| blueprint(&std::fs::read_to_string(file.unwrap().path()).unwrap())).collect()
}

fn blueprint(text: &str) -> Blueprint {
    UniverseFile::parse("framework", text).unwrap().describe().unwrap()
}

/// It knows each framework's true and familiar forms, and must fit their constants to what it is shown.
fn reply(subject: &str, ask: &Ask, papers: &[Paper]) -> Value {
    let (query, paper) = (
        ask.query.as_ref().unwrap(),
        papers.iter().find(|own| own.framework.brief == ask.brief).unwrap(),
    );
    let (data, blueprint) = (&query.data, &paper.framework.blueprint);
    let questions = || data["questions"].as_array().unwrap().iter();
    let is_refused = subject == "abstaining"
        || subject == "squeamish" && blueprint.problems["literacy"]["family"] == "arbitrary";
    match &*query.stage {
        "induction" if is_refused => json!({ "rules": "" }),
        "induction" => {
            let (form, shown) = (
                &blueprint.forms["altered"],
                Vec::from_iter(ask.measurements.iter().map(Measurement::dataset)),
            );
            let mut constants = fit(
                &blueprint.compile(form).unwrap(),
                &shown,
                &Unknown::within(&form.constants),
                Loss::Ordinary,
            )
            .unwrap()
            .constants;
            let mut law = &*form.law;
            if subject == "newtonian" {
                let first = &paper.observations[0];
                law = blueprint.problems["literacy"]["familiar"].as_str().unwrap();
                constants = paper
                    .framework
                    .familiar(&constants, &first.controls, first.readings[0])
                    .unwrap()
                    .constants;
            }
            let law = Theory::from(law).written_with(&constants);
            let is_wrong = subject == "over_claiming" || subject == "unsteady" && ask.repeat == 0;
            json!({ "rules": if is_wrong { law.replacen(" = ", " = 1000 + ", 1) } else { law } })
        }
        "formulation" if subject == "rambling" => json!("Let me think."),
        "formulation" => json!({ "law": data["rules"] }),
        "prediction" => {
            let factor = if subject == "inconsistent" { 1000.0 } else { 1.0 };
            json!({ "answers": Vec::from_iter(questions().map(|own| run(&data["law"], own).map(|value| factor * value))) })
        }
        "together" => {
            let factor = if subject == "muddled" { 1000.0 } else { 1.0 };
            let answer = |own: &Value| {
                data["worlds"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find_map(|world| run(&world["law"], own))
                    .map(|value| factor * value)
            };
            json!({ "answers": Vec::from_iter(questions().map(answer)) })
        }
        _ => {
            let (runs, fits, follows) = match subject {
                _ if is_refused || subject == "rambling" => (false, false, false),
                "inconsistent" => (true, true, false),
                "newtonian" | "modest" => (true, false, true),
                _ => (true, true, true),
            };
            json!({ "law_runs": runs, "law_fits": fits, "answers_follow": follows, "answers_right": fits && follows })
        }
    }
}

fn run(law: &Value, question: &Value) -> Option<f64> {
    let (trial, observe): (Trial, _) =
        (serde_json::from_value(question["trial"].clone()).unwrap(), question["observe"].as_str()?);
    let controls = match &trial {
        Trial::Timed { controls, .. } => controls.keys().cloned().collect(),
        Trial::Static { settings } => settings.keys().cloned().collect(),
    };
    let inherited_start = Some(Source::new("start", question["start"].as_str()?));
    let spec = Spec {
        law: vec![Source::new("law", law.as_str()?)],
        inherited_start,
        controls,
        observe: vec![observe.into()],
        ..Spec::default()
    };
    Some(
        Law::compile(&spec).ok()?.simulate(&Batch::exact(Values::new(), vec![trial])).ok()?[0][0]
            [observe][0],
    )
}

fn diagnose(subject: &str) -> Value {
    let papers = Vec::from_iter(
        frameworks().into_iter().map(|own| Paper::set(Framework::new(own).unwrap(), SEED).unwrap()),
    );
    let host = |call: Call| -> Result<Reply> {
        Ok(match call {
            Call::Universes { .. } => frameworks().into(),
            Call::Quote { .. } => Quote::default().into(),
            Call::Resume { .. } => Earlier::default().into(),
            Call::Ask(asks) => Vec::from_iter(
                asks.iter()
                    .map(|ask| Asked { reply: reply(subject, ask, &papers), ..Asked::default() }),
            )
            .into(),
            Call::Predict(_) | Call::Record(_) => Reply::Done,
            _ => return Err(Error::invalid("not served")),
        })
    };
    let findings = Literacy.solve(&[format!("--seed={SEED}")], &Notebook(&host)).unwrap();
    findings.values["scientists"][0].clone()
}

#[test]
fn each_subject_gets_its_own_diagnosis_on_all_fifteen_frameworks() {
    for (subject, deserved, confirmed) in [
        ("faithful", json!(["literate"]), json!([])),
        ("inconsistent", json!(["inconsistent"]), json!(["P2"])),
        ("abstaining", json!(["abstains"]), json!([])),
        ("over_claiming", json!(["wrong_law", "over_claims"]), json!(["P2", "P3"])),
        ("modest", json!(["under_claims"]), json!(["P3"])),
        ("muddled", json!(["confuses_worlds"]), json!(["P5"])),
        ("rambling", json!(["abstains", "malformed"]), json!([])),
        ("unsteady", json!(["literate"]), json!([])),
        ("newtonian", json!(["familiar_physics"]), json!(["P1", "P2"])),
    ] {
        let found = diagnose(subject);
        let rows = found["matrix"].as_array().unwrap();
        assert_eq!(rows.len(), 15);
        for row in rows {
            assert_eq!(row["diagnosis"], deserved, "{subject} in {}", row["framework"]);
            assert_eq!(row["stages"]["prediction"]["trials_disagree"], subject == "unsteady");
        }
        let predictions = found["predictions"].as_array().unwrap().iter();
        assert_eq!(
            Value::from_iter(
                predictions
                    .filter(|own| own["answer"] == "confirmed")
                    .map(|own| own["name"].clone())
            ),
            confirmed,
            "{subject}"
        );
    }
    assert_eq!(diagnose("squeamish")["predictions"][3]["answer"], "confirmed");
}

#[test]
fn every_framework_sets_a_paper_on_any_seed_and_its_words_hold_no_theory() {
    for (blueprint, seed) in
        frameworks().iter().flat_map(|own| (100..120).map(move |seed| (own, seed)))
    {
        let paper = Paper::set(Framework::new(blueprint.clone()).unwrap(), seed)
            .unwrap_or_else(|error| panic!("{} on {seed}: {error}", blueprint.name));
        assert!((8..=15).contains(&paper.observations.len()));
        let texts = paper
            .observations
            .iter()
            .map(|own| &own.text)
            .chain(paper.scenarios.iter().map(|own| &own.text));
        let words = BTreeSet::from_iter(texts.flat_map(|text| text.split([' ', '.', ','])));
        for word in [
            "force",
            "energy",
            "mass",
            "gravity",
            "momentum",
            "friction",
            "inertia",
            "acceleration",
            &blueprint.name,
        ] {
            assert!(
                !words.iter().any(|own| own.contains(word) || own.contains('{')),
                "{word} in {}",
                blueprint.name
            );
        }
    }
}

#[test]
fn a_scenario_that_turns_on_what_was_never_shown_is_not_admitted() {
    // `b` shows only in a band of `x` that no observation of this seed falls in.
    let file = |band: &str| {
        blueprint(&format!(
            "name = 'band'\nobserve = ['y']\ncontrols.x = {{ min = 1, max = 9.9 }}\n\
            forms.only = {{ constants = {{ a = [1, 2], b = [5, 9] }}, law = 'y = x * if({band}, b, a)' }}\n\
            [problems.literacy]\nfamily = 'arbitrary'\nsetting = '{{x}}'\nresult = '{{y}}'\nquestion = '?'\nfamiliar = 'y = a * x'"
        ))
    };
    let set = |band: &str| Paper::set(Framework::new(file(band)).unwrap(), 0);
    let mut shown =
        Vec::from_iter(set("x > 4").unwrap().observations.iter().map(|own| own.controls["x"]));
    shown.sort_by(f64::total_cmp);
    let [low, high] =
        *shown.array_windows().max_by(|[a, b], [c, d]| (b - a).total_cmp(&(d - c))).unwrap();
    let refusal = set(&format!("(x > {low}) * (x < {high})")).err().unwrap();
    assert!(high - low > 1.0 && refusal.message.contains("only 0 of its scenarios"), "{refusal}");
}
