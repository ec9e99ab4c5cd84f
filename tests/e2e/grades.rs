//! What each kind of answer scores.

use sealab_driver::Report;
use sealab_sdk::law::Unknown;
use sealab_sdk::{Answer, Lab, Prediction, Seal, Theory, Trial};

use crate::support::{Bench, forecast_of, refused, universe};

const SEED: u64 = 5;

/// Fits the form that the world does not have, to exact readings of the fixed design.
pub fn seal_wrong_form(bench: &Bench, seed: u64, lab: &Lab<'_>) {
    let (blueprint, world) = (&bench.setup.universe.blueprint, bench.world(seed));
    let (_, form) = blueprint.forms.iter().find(|(name, _)| **name != world.form).unwrap();
    blueprint
        .design
        .iter()
        .for_each(|experiment| drop(lab.experiment(experiment.clone()).unwrap()));
    let unknown = |(name, [low, high]): (&String, &[f64; 2])| {
        (name.clone(), Unknown { guess: Some(0.5 * (low + high)), range: None })
    };
    let theory: Theory = blueprint.theory(form).unwrap();
    let fit = lab.fit(theory.clone(), form.constants.iter().map(unknown).collect(), None).unwrap();
    // A wrong form may diverge on a stretch test, which leaves the episode to be forfeited.
    let _ = lab.seal(Seal::of(theory, fit.constants));
}

/// The truth moved by `bias`, with intervals that reach `reach` to either side.
fn blurred(mut answers: Vec<Answer>, bias: f64, reach: f64) -> Seal {
    for prediction in answers.iter_mut().flat_map(Answer::values_mut) {
        let moved = |by: f64| prediction.point.iter().map(|value| value + by).collect();
        *prediction = Prediction {
            point: moved(bias),
            low: Some(moved(bias - reach)),
            high: Some(moved(bias + reach)),
        };
    }
    forecast_of(answers)
}

fn shown(report: &Report) -> String {
    let mut grade = serde_json::to_value(report.grade().unwrap()).unwrap();
    let round = |value: &mut serde_json::Value| {
        value.as_f64().into_iter().for_each(|number| *value = ((number * 1e3).round() / 1e3).into())
    };
    grade.as_object_mut().unwrap().values_mut().for_each(round);
    grade["constants"].as_object_mut().unwrap().values_mut().for_each(round);
    format!(
        "{}\n{}",
        serde_json::to_string_pretty(&grade).unwrap(),
        report.reason.as_deref().unwrap_or_default()
    )
}

fn grade(seal: impl Fn(&Bench, Vec<Answer>) -> Seal) -> String {
    let bench = Bench::new("projectile", "oracle");
    let three_tries = |lab: &Lab<'_>| {
        while lab.questions().is_ok() && lab.seal(seal(&bench, bench.cheat(SEED, lab))).is_err() {}
    };
    shown(&bench.script(SEED, three_tries))
}

fn grade_edited(edit: impl Fn(&mut Vec<Answer>)) -> String {
    grade(|_, mut answers| {
        edit(&mut answers);
        forecast_of(answers)
    })
}

#[test]
fn perfect() {
    insta::assert_snapshot!(grade(|bench, _| {
        let (blueprint, world) = (&bench.setup.universe.blueprint, bench.world(SEED));
        Seal::of(blueprint.theory(&blueprint.forms[&world.form]).unwrap(), world.constants)
    }));
}

#[test]
fn wrong_form() {
    let bench = Bench::new("projectile", "oracle");
    insta::assert_snapshot!(shown(&bench.script(SEED, |lab| seal_wrong_form(&bench, SEED, lab))));
}

#[test]
fn overconfident() {
    insta::assert_snapshot!(grade(|_, answers| blurred(answers, 10.0, 0.1)));
}

#[test]
fn vague() {
    insta::assert_snapshot!(grade(|_, answers| blurred(answers, 10.0, 2000.0)));
}

#[test]
fn absurd() {
    insta::assert_snapshot!(grade(|_, answers| blurred(answers, 1e300, 1.7e308)));
}

#[test]
fn not_a_number() {
    insta::assert_snapshot!(grade_edited(
        |answers| answers[1].get_mut("y").unwrap().point[2] = f64::NAN
    ));
}

#[test]
fn missing_row() {
    insta::assert_snapshot!(grade_edited(|answers| answers.truncate(5)));
}

#[test]
fn extra_row() {
    insta::assert_snapshot!(grade_edited(|answers| answers.push(answers[0].clone())));
}

#[test]
fn figures_match_a_calculation_by_hand() {
    let bench = Bench::new(&universe("slide"), "oracle");
    let (stickiness, mut extents) = (bench.world(0).constants["stickiness"], Vec::new());
    let report = bench.script(0, |lab| {
        for question in &lab.questions().unwrap()[..4] {
            let Trial::Timed { controls, .. } = &question.trial else { panic!() };
            extents
                .push(controls["push"] / stickiness * (1.0 - (-stickiness * 119.0 / 30.0).exp()));
        }
        assert!(refused(lab.seal(Seal::default())).contains("a law, a forecast or both"));
        // Reversed bounds, 4 px wide, that miss by 1 px.
        lab.seal(blurred(bench.cheat(0, lab), 3.0, -2.0)).unwrap();
    });
    let (grade, per_pixel) =
        (report.grade().unwrap(), extents.iter().map(|extent| 0.25 / extent).sum::<f64>());
    let travelled = |frame: f64| {
        (1.0 - (-stickiness * frame / 30.0).exp()) / (1.0 - (-stickiness * 119.0 / 30.0).exp())
    };
    let at_rest = ([15.0, 36.0, 57.0, 77.0, 98.0, 119.0]
        .map(|frame| travelled(frame).powi(2))
        .iter()
        .sum::<f64>()
        / 6.0)
        .sqrt();
    assert!((grade.error - 3f64.hypot(3.0) * per_pixel).abs() < 1e-9);
    assert!((grade.interval_score - (4.0 + 10.0) * per_pixel).abs() < 1e-9);
    assert!((grade.reward - (1.0 - grade.error / at_rest)).abs() < 1e-9);
    assert_eq!(grade.coverage, 0.0);
}
