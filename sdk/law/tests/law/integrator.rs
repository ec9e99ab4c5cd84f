use std::f64::consts::PI;

use proptest::prelude::*;
use sealab_law::{Batch, Column, Model, Trial, Values};

use crate::{at_settings, compile, run, seeded, timed, values};

fn path(law: &str, start: &str, seconds: f64) -> Column {
    run(&compile(law, start, &[]).unwrap(), Values::new(), timed(1.0, seconds))
}

fn worst_miss(path: &Column, exact: impl Fn(f64) -> f64) -> f64 {
    assert!(path.is_complete());
    path.iter()
        .enumerate()
        .map(|(frame, x)| (x - exact(frame as f64 / 30.0)).abs())
        .fold(0.0, f64::max)
}

#[test]
fn runs_match_closed_forms() {
    assert!(worst_miss(&path("x'' = -400 * x", "x = 1; x' = 0", 8.0), |t| (20.0 * t).cos()) < 1e-6);
    assert!(
        worst_miss(&path("x' = x * (1 - x)", "x = 0.1", 8.0), |t| 1.0 / (1.0 + 9.0 * (-t).exp()))
            < 1e-8
    );
    assert!(worst_miss(&path("x' = 7 * t^6", "x = 0", 1.0), |t| t.powi(7)) < 1e-8);
    assert!(
        worst_miss(&path("x = 2 * sin(a); a' = w; w = u + 1", "a = w / 4", 3.0), |t| 2.0
            * (0.5 + 2.0 * t).sin())
            < 1e-8
    );
    assert!(worst_miss(&path("x = u * t^2", "", 3.0), |t| t * t) < 1e-12);
}

#[test]
fn a_narrow_wall_is_not_stepped_over() {
    let path = path("x'' = if(abs(x - 200) < 1, -1e5, 0)", "x = 0; x' = 300", 2.0);
    assert!(path[60] < 0.0, "it ended at {}", path[60]);
}

#[test]
fn dry_friction_sticks_without_stalling_the_run() {
    let path = path("x'' = -pi^2 * x - pi^2 * sign(x')", "x = 4.5; x' = 0", 8.0);
    assert!((path[30] + 2.5).abs() < 1e-3 && (path[240] - 0.5).abs() < 0.01, "{path:?}");
}

#[test]
fn events_assign_at_once_on_the_tick() {
    // x reaches 1 between ticks 23 and 24. Tick 24 is frame 3, which sees the swap.
    let swapped = path("x' = 10.1; y' = 0; when x > 1: x = y, y = x", "x = 0; y = -50", 0.2);
    assert_eq!(swapped[3], -50.0);
    assert!((swapped[4] - (-50.0 + 10.1 / 30.0)).abs() < 1e-9);

    let bouncing = path("x'' = -10; when x < 0: x = 0, x' = -0.5 * x'", "x = 5; x' = 0", 2.0);
    assert!((bouncing[45] - 1.25).abs() < 0.03, "the second peak is {}", bouncing[45]);
}

#[test]
fn a_resting_body_stays_until_the_law_lifts_it() {
    let floor = "when x < 0: x = 0, x' = 0";
    assert_eq!(path(&format!("x'' = -10; {floor}"), "x = 1; x' = 0", 3.0)[20..], [0.0; 71]);
    assert!(path(&format!("x'' = if(t < 2, -10, 10); {floor}"), "x = 1; x' = 0", 3.0)[90] > 4.9);
    assert!(
        path(&format!("x'' = if(s < 2, -10, 10); s' = 1; {floor}"), "x = 1; x' = 0; s = 0", 3.0)
            [90]
            > 4.9
    );
}

#[test]
fn a_diverging_law_has_gaps_from_where_it_diverges() {
    let path = path("x' = x^2", "x = 1", 8.0);
    assert!((path[15] - 2.0).abs() < 1e-8);
    assert!(path[31..].iter().all(|x| x.is_nan()));
}

#[test]
fn a_law_too_fast_to_follow_gives_gaps_and_no_wrong_numbers() {
    for law in ["x'' = -4e8 * x", "x'' = -1e12 * (x' - cos(t))", "x'' = sqrt(-x)"] {
        let path = path(law, "x = 1; x' = 0", 8.0);
        assert!(path[0] == 1.0 && path[1..].iter().all(|x| x.is_nan()), "{law}");
    }
}

#[test]
fn a_run_ends_inside_its_step_budget() {
    // Chatter needs the shortest step throughout, which is more than a long run may take.
    let path = path("x' = -sign(x) + 0.5 * sin(t); y' = 1", "x = 0; y = 100", 60.0);
    assert!(path[300].abs() < 0.01 && path[1800].is_nan());
}

#[test]
fn bad_batches_are_refused() {
    let law = compile("x' = k * u", "x = 0", &["k"]).unwrap();
    let message =
        |constants, trial| law.simulate(&Batch::exact(constants, vec![trial])).unwrap_err().message;
    let at =
        |times: &[f64]| Trial::Timed { controls: values(&[("u", 1.0)]), times: times.to_vec() };
    assert!(message(Values::new(), at(&[0.0])).contains("constant `k`"));
    assert!(message(values(&[("k", 1.0)]), at(&[1.0, 0.5])).contains("ascend"));
    assert!(message(values(&[("k", 1.0)]), at(&[1e9])).contains("at the latest"));
    assert!(message(values(&[("k", 1.0)]), at_settings([1.0])).contains("no time"));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_run_does_not_depend_on_its_batch_or_on_when_it_is_read(controls in prop::collection::vec(0.5..9.0, 1..40)) {
        let law = compile("x'' = -u * abs(x)^1.3 - tanh(x'); when x < 0: x = 0, x' = -x' / 2", "x = u; x' = 0", &[]).unwrap();
        let trials: Vec<Trial> = controls.iter().map(|&u| timed(u, 1.0 + u / 3.0)).collect();
        let together = law.simulate(&Batch::exact(Values::new(), trials.clone())).unwrap().remove(0);
        for (trial, series) in trials.iter().zip(together) {
            prop_assert_eq!(run(&law, Values::new(), trial.select(&[7, 29])), series["x"].select(&[7, 29]));
        }
    }

    #[test]
    fn quick_functions_agree_with_exact_ones(scale in -8.0..8.0f64, offset in 0.0..1.0) {
        let settings = (-50..50).map(|step| (f64::from(step) + offset) * 10f64.powf(scale)).chain([0.0, PI, f64::INFINITY]);
        let trial = at_settings(settings);
        for formula in ["exp(u)", "log(u)", "u^1.7", "(-2)^u", "tanh(u)", "2 + sin(u)", "2 + cos(u)"] {
            let law = compile(&format!("x = {formula}"), "", &[]).unwrap();
            let batch = Batch { constants: vec![Values::new()], trials: vec![trial.clone()], tolerance: Some(1e-9) };
            let (quick, exact) = (law.simulate(&batch).unwrap(), run(&law, Values::new(), trial.clone()));
            for (a, b) in quick[0][0]["x"].iter().zip(exact.iter()) {
                prop_assert!((a - b).abs() <= 1e-12 * b.abs() || (a.is_nan() && b.is_nan()), "{formula}: {a} against {b}");
            }
        }
    }
}
