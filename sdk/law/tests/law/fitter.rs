use std::cell::Cell;
use std::collections::BTreeMap;

use sealab_law::{
    Batch, Column, Dataset, ErrorKind, Law, Loss, Model, Series, Trial, Unknown, fit, refine,
};

use crate::{at_settings, compile, run, timed, values};

/// Repeatable noise with unit variance: the sum of twelve uniform draws.
pub struct Noise(pub u64);

impl Noise {
    pub fn next(&mut self) -> f64 {
        let mut uniform = || {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (self.0 >> 11) as f64 / (1u64 << 53) as f64
        };
        (0..12).map(|_| uniform()).sum::<f64>() - 6.0
    }
}

pub fn dataset(trial: Trial, x: impl IntoIterator<Item = f64>) -> Dataset {
    Dataset::new(trial, [("x".into(), x.into_iter().collect())].into())
}

fn free(names: &[&str]) -> BTreeMap<String, Unknown> {
    names.iter().map(|name| (name.to_string(), Unknown::default())).collect()
}

pub fn near(guesses: &[(&str, f64)]) -> BTreeMap<String, Unknown> {
    let unknown = |guess| Unknown { guess: Some(guess), range: None };
    guesses.iter().map(|&(name, guess)| (name.into(), unknown(guess))).collect()
}

fn within(ranges: &[(&str, f64, f64)]) -> BTreeMap<String, Unknown> {
    ranges
        .iter()
        .map(|&(name, low, high)| (name.into(), Unknown { guess: None, range: Some([low, high]) }))
        .collect()
}

pub fn oscillator() -> Law {
    compile("x'' = -k * x - b * x'", "x = u; x' = 0", &["k", "b"]).unwrap()
}

fn swing(k: f64, mut error: impl FnMut(usize) -> f64) -> [Dataset; 1] {
    let truth = run(&oscillator(), values(&[("k", k), ("b", 0.3)]), timed(10.0, 5.0));
    [dataset(timed(10.0, 5.0), truth.iter().enumerate().map(|(row, x)| x + error(row)))]
}

#[test]
fn a_straight_line_gets_the_textbook_answer() {
    let law = compile("x = a + b * u", "", &["a", "b"]).unwrap();
    let data = [dataset(at_settings([0.0, 1.0, 2.0, 3.0, 4.0]), [1.0, 3.0, 2.0, f64::NAN, 6.0])];
    let found = fit(&law, &data, &free(&["a", "b"]), Loss::Ordinary).unwrap();
    let (slope, variance) = (10.0 / 8.75, (14.0 - 100.0 / 8.75) / 2.0);
    assert!(
        (found.constants["b"] - slope).abs() < 1e-7 && (found.constants["a"] - 1.0).abs() < 1e-7
    );
    assert!((found.rss - 2.0 * variance).abs() < 1e-10);
    assert!((found.stderr["b"].unwrap().powi(2) - variance / 8.75).abs() < 1e-7);
    assert!((found.covariance[0][1] + 1.75 * variance / 8.75).abs() < 1e-7);
}

#[test]
fn the_search_finds_the_right_frequency_among_many_valleys() {
    let mut noise = Noise(1);
    for k in [2.0, 17.0, 93.0, 260.0, 590.0, 880.0] {
        let data = swing(k, |_| 0.3 * noise.next());
        for unknowns in [within(&[("k", 1.0, 900.0), ("b", 0.0, 1.0)]), free(&["k", "b"])] {
            let found = fit(&oscillator(), &data, &unknowns, Loss::Robust).unwrap();
            assert!((found.constants["k"] / k - 1.0).abs() < 0.02, "{k} was fitted as {found:?}");
        }
    }
}

#[test]
fn outliers_do_not_move_a_robust_fit() {
    let mut noise = Noise(2);
    let data = swing(20.0, |row| if row % 8 == 3 { 40.0 } else { 0.01 * noise.next() });
    let unknowns = within(&[("k", 4.0, 40.0), ("b", 0.0, 1.0)]);
    let miss =
        |loss| (fit(&oscillator(), &data, &unknowns, loss).unwrap().constants["b"] - 0.3).abs();
    assert!(miss(Loss::Robust) < 1e-3 && miss(Loss::Ordinary) > 1e-2);
}

#[test]
fn standard_errors_match_the_scatter_of_repeated_fits() {
    let unknowns = within(&[("k", 4.0, 40.0), ("b", 0.0, 1.0)]);
    let truth = run(&oscillator(), values(&[("k", 20.0), ("b", 0.3)]), timed(7.0, 8.0))[200];
    for memory in [0.0, 0.6] {
        let (mut noise, mut error, mut squares) = (Noise(3), 0.0, [0.0; 2]);
        for _ in 0..200 {
            let data = swing(20.0, |_| {
                error = memory * error + 0.2 * noise.next();
                error
            });
            let found = fit(&oscillator(), &data, &unknowns, Loss::Robust).unwrap();
            let forecast =
                &found.predict(&oscillator(), &unknowns, vec![timed(7.0, 8.0)]).unwrap()[0]["x"];
            squares[0] +=
                ((found.constants["k"] - 20.0) / found.stderr["k"].unwrap()).powi(2) / 200.0;
            squares[1] += ((forecast.value[200] - truth) / forecast.stderr[200]).powi(2) / 200.0;
        }
        assert!(
            squares.iter().all(|square| (0.7..1.4).contains(square)),
            "{squares:?} with memory {memory}"
        );
    }
}

#[test]
fn any_model_can_be_fitted_and_is_kept_within_its_ranges() {
    let model = |batch: &Batch| {
        batch.run_each(|constants, trial| {
            let Trial::Static { settings } = trial else { unreachable!() };
            assert!((0.0..=2.0).contains(&constants["p"]) && constants["c"] == 5.0);
            let x: Column =
                settings["u"].iter().map(|u| constants["c"] * u.powf(constants["p"])).collect();
            Ok(Series::from([("x".into(), x)]))
        })
    };
    let data = [dataset(at_settings([1.0, 2.0, 3.0]), [5.0, 40.0, 135.0])];
    let found =
        fit(&model, &data, &within(&[("p", 0.0, 2.0), ("c", 5.0, 5.0)]), Loss::Robust).unwrap();
    assert_eq!(found.constants, values(&[("p", 2.0), ("c", 5.0)]));
}

#[test]
fn constants_that_only_act_together_have_no_standard_error() {
    let law = compile("x = a * b * u + c", "", &["a", "b", "c"]).unwrap();
    let data = [dataset(at_settings([1.0, 2.0, 3.0, 4.0, 5.0]), [2.1, 3.9, 6.2, 7.9, 10.0])];
    let found = fit(&law, &data, &free(&["a", "b", "c"]), Loss::Ordinary).unwrap();
    assert!(
        found.stderr["a"].is_none() && found.stderr["b"].is_none() && found.stderr["c"].is_some()
    );
}

#[test]
fn a_fit_with_too_little_data_says_so() {
    let only_the_start = Trial::Timed { controls: values(&[("u", 1.0)]), times: vec![0.0; 5] };
    for data in [
        swing(20.0, |row| if row < 2 { 0.0 } else { f64::NAN }),
        [dataset(only_the_start, [1.0; 5])],
    ] {
        let error = fit(&oscillator(), &data, &free(&["k", "b"]), Loss::Robust).unwrap_err();
        assert!(
            error.kind == ErrorKind::Invalid && error.message.contains("too little data"),
            "{error}"
        );
    }
}

#[test]
fn a_fit_that_does_not_converge_says_so() {
    let law = compile("x = sqrt(-1 - a^2) + u", "", &["a"]).unwrap();
    let data = [dataset(at_settings([1.0, 2.0, 3.0]), [1.0, 2.0, 3.0])];
    for loss in [Loss::Robust, Loss::Ordinary] {
        let error = fit(&law, &data, &free(&["a"]), loss).unwrap_err();
        assert!(
            error.kind == ErrorKind::Failed && error.message.contains("did not converge"),
            "{error}"
        );
    }
}

#[test]
fn standard_errors_are_right_within_a_factor_of_two_when_an_event_makes_the_model_a_staircase() {
    // The puck stops dead at a wall, wherever along it the tick finds it.
    let law = "a'' = -b * a'; x'' = -b * x'; when a > 300: a' = 0, x' = 0, a = 301";
    let law = compile(law, "a = 0; a' = 400; x = 0; x' = u", &["b"]).unwrap();
    let (unknowns, mut noise) = (within(&[("b", 0.2, 0.9)]), Noise(4));
    let mut squares = 0.0;
    for world in 0..40 {
        let b = 0.4 + f64::from(world) / 200.0;
        let truth = run(&law, values(&[("b", b)]), timed(600.0, 3.0));
        let data = [dataset(timed(600.0, 3.0), truth.iter().map(|x| x + 3.0 * noise.next()))];
        let found = fit(&law, &data, &unknowns, Loss::Robust).unwrap();
        squares += (found.constants["b"] - b).powi(2) / found.covariance[0][0] / 40.0;
    }
    // The slope of one stair alone would make this thousands.
    assert!((0.25..4.0).contains(&squares), "{squares}");
}

#[test]
fn an_ordinary_fit_reaches_the_very_minimum_of_a_large_residual() {
    // Both slopes of the sum of squares vanish at a = 2, b = 0.5, by the choice of the misses.
    let law = compile("x = a * 4^(b * u)", "", &["a", "b"]).unwrap();
    let data = [dataset(at_settings([0.0, 1.0, 2.0]), [2.0 + 4.0, 4.0 - 4.0, 8.0 + 1.0])];
    let found = fit(&law, &data, &near(&[("a", 1.0), ("b", 1.0)]), Loss::Ordinary).unwrap();
    assert!((found.constants["a"] - 2.0).abs() < 1e-6, "{found:?}");
    assert!((found.constants["b"] - 0.5).abs() < 2e-7, "{found:?}");
}

#[test]
fn refining_finds_constants_whose_guesses_say_nothing_of_their_size() {
    let law = "x'' = -k * x - b * x' - c * (300 * x)^3";
    let law = compile(law, "x = u; x' = 0", &["k", "b", "c"]).unwrap();
    let truth = values(&[("k", 20.0), ("b", 0.3), ("c", 2e-10)]);
    let data = [dataset(timed(10.0, 5.0), run(&law, truth.clone(), timed(10.0, 5.0)).0)];
    // The last guess is a whole swing behind by the end of the run.
    for [k, b, c] in [[20.3, 0.0, 0.0], [20.3, 1e-15, 1e-9], [9.0, 1e-9, 0.0]] {
        let unknowns = near(&[("k", k), ("b", b), ("c", c)]);
        let found = refine(&law, &data, &unknowns, Loss::Robust).unwrap();
        for (name, value) in &truth {
            assert!((found.constants[name] / value - 1.0).abs() < 1e-4, "from {k}: {found:?}");
        }
    }
}

#[test]
fn refining_a_hopeless_law_is_brief_and_gives_a_worse_deviance() {
    let mut noise = Noise(5);
    let data = swing(20.0, |_| 0.3 * noise.next());
    let deviance = |text: &str, loss| {
        let (law, batches) = (compile(text, "x = u; x' = 0", &["k"]).unwrap(), Cell::new(0));
        let counted = |batch: &Batch| {
            batches.set(batches.get() + 1);
            law.simulate(batch)
        };
        let found = refine(&counted, &data, &near(&[("k", 19.0)]), loss).unwrap();
        assert!(batches.get() < 30, "{text} took {batches:?}");
        found.deviance
    };
    for loss in [Loss::Robust, Loss::Ordinary] {
        let ranked = [
            "x'' = -k * x - 0.3 * x'",
            "x'' = -k",
            "x'' = -k * x - 0.3 * x' + 0 * sqrt(4 - t)",
            "x'' = log(-k^2)",
        ];
        let deviances = ranked.map(|law| deviance(law, loss));
        assert!(deviances.is_sorted() && deviances[3].is_finite(), "{deviances:?}");
    }
}
