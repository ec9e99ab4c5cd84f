//! The robust loss on errors like a tracker's.

use sealab_law::{Column, Dataset, Fit, Law, Loss, refine};

use crate::fitter::{Noise, dataset, near, oscillator};
use crate::{compile, run, timed, values};

const WORLDS: u32 = 150;

/// Standard deviations of each part of an error.
#[derive(Clone, Copy, Debug, Default)]
struct Errors {
    jitter: f64,
    drift: f64,
    bias: f64,
    /// The relative error in the gain, which all clips share.
    gain: f64,
    /// The error for each unit of speed, which all clips share too.
    smear: f64,
    /// Of the logarithm of each reading's jitter, which the confidence gives away.
    variety: f64,
    /// Of the error in a spell of eight readings in each clip.
    jump: f64,
}

const PLAIN: Errors =
    Errors { jitter: 0.1, drift: 0.0, bias: 0.0, gain: 0.0, smear: 0.0, variety: 0.0, jump: 0.0 };
const TRACKER: Errors = Errors { drift: 0.07, bias: 0.07, variety: 0.5, jump: 5.0, ..PLAIN };

fn clips(errors: Errors, noise: &mut Noise) -> Vec<Dataset> {
    let gain = 1.0 + errors.gain * noise.next();
    let clip = |start: f64| {
        let truth = run(&oscillator(), values(&[("k", 5.0), ("b", 0.3)]), timed(start, 4.0));
        let [bias, jump, mut drift] =
            [errors.bias, errors.jump, errors.drift].map(|size| size * noise.next());
        let (mut readings, mut confidence) = (Vec::new(), Column::default());
        for (row, x) in truth.iter().enumerate() {
            drift = 0.9 * drift + 0.19f64.sqrt() * errors.drift * noise.next();
            let size = (errors.variety * noise.next()).exp();
            let jump = if (60..68).contains(&row) { jump } else { 0.0 };
            let speed = 15.0 * (truth.get(row + 1).unwrap_or(x) - truth[row.abs_diff(1)]).abs();
            readings.push(
                gain * x
                    + errors.smear * speed
                    + bias
                    + drift
                    + jump
                    + errors.jitter * size * noise.next(),
            );
            confidence.push(1.0 / (1.0 + size));
        }
        let confidence = [("x".into(), confidence)].into();
        Dataset { confidence, ..dataset(timed(start, 4.0), readings) }
    };
    [4.0, -7.0, 10.0, -12.0].map(clip).into()
}

fn fitted(data: &[Dataset]) -> Fit {
    refine(&oscillator(), data, &near(&[("k", 5.02), ("b", 0.31)]), Loss::Robust).unwrap()
}

fn with_a_spurious_term() -> Law {
    compile("x'' = -k * x - b * x' + c * sin(t)", "x = u; x' = 0", &["k", "b", "c"]).unwrap()
}

fn spurious_gain(law: &Law, data: &[Dataset]) -> f64 {
    let unknowns = near(&[("k", 4.99), ("b", 0.3), ("c", 0.0)]);
    fitted(data).deviance - refine(law, data, &unknowns, Loss::Robust).unwrap().deviance
}

#[test]
fn intervals_cover_whatever_the_errors_are_made_of() {
    for errors in [PLAIN, TRACKER, Errors { drift: 0.3, ..PLAIN }, Errors { gain: 0.02, ..PLAIN }] {
        let (mut noise, mut covered) = (Noise(6), 0);
        for _ in 0..WORLDS {
            let found = fitted(&clips(errors, &mut noise));
            let reach = 1.282 + 0.85 / found.degrees_of_freedom as f64;
            for (name, truth) in [("k", 5.0), ("b", 0.3)] {
                let miss = (found.constants[name] - truth).abs();
                covered += u32::from(miss < reach * found.stderr[name].unwrap());
            }
        }
        let coverage = f64::from(covered) / f64::from(2 * WORLDS);
        assert!((0.72..0.9).contains(&coverage), "{coverage} with {errors:?}");
    }
}

#[test]
fn errors_with_the_speed_or_beside_gaps_cost_little_accuracy() {
    let squared_misses = |errors: Errors, pull: f64| {
        let mut noise = Noise(10);
        let squared_miss = |_| {
            let mut data = clips(errors, &mut noise);
            for column in data.iter_mut().flat_map(|clip| clip.values.values_mut()) {
                column[100..].fill(f64::NAN);
                (1..6).for_each(|rows| column[100 - rows] += pull / rows as f64);
            }
            (fitted(&data).constants["k"] - 5.0).powi(2)
        };
        (0..60).map(squared_miss).sum::<f64>()
    };
    assert!(squared_misses(PLAIN, 0.4) < 2.0 * squared_misses(PLAIN, 0.0));
    // Any distortion that shows puts the others in doubt, so a gain of like size is the yardstick.
    let [smeared, scaled] = [Errors { smear: 0.05, ..PLAIN }, Errors { gain: 0.15, ..PLAIN }]
        .map(|errors| squared_misses(errors, 0.0));
    assert!(smeared < 2.0 * scaled, "{smeared} against {scaled}");
}

#[test]
fn confidence_is_worth_what_the_residuals_show() {
    let squared_misses = |variety: f64, told: fn(usize, f64) -> f64| {
        let mut noise = Noise(7);
        let squared_miss = |_| {
            let mut data = clips(Errors { variety, ..PLAIN }, &mut noise);
            for column in data.iter_mut().flat_map(|clip| clip.confidence.values_mut()) {
                *column = column.iter().enumerate().map(|(row, &own)| told(row, own)).collect();
            }
            (fitted(&data).constants["k"] - 5.0).powi(2)
        };
        (0..60).map(squared_miss).sum::<f64>()
    };
    let none = |_, _| f64::NAN;
    assert!(squared_misses(1.0, |_, own| own) < 0.5 * squared_misses(1.0, none));
    let meaningless = |row, _| (row % 10) as f64 / 10.0;
    assert!(squared_misses(0.0, meaningless) < 1.1 * squared_misses(0.0, none));
}

#[test]
fn the_deviance_of_gaussian_noise_is_the_textbook_one() {
    let found = fitted(&clips(PLAIN, &mut Noise(8)));
    let count = found.readings as f64;
    let textbook = count * (1.0 + (std::f64::consts::TAU * found.rss / count).ln());
    assert!((found.deviance - textbook).abs() < 4.0, "{} against {textbook}", found.deviance);
}

#[test]
fn a_spurious_term_gains_about_as_much_as_chi_square() {
    let law = with_a_spurious_term();
    for errors in [PLAIN, TRACKER] {
        let mut noise = Noise(9);
        let gains: Vec<f64> =
            (0..WORLDS).map(|_| spurious_gain(&law, &clips(errors, &mut noise))).collect();
        let mean = gains.iter().sum::<f64>() / f64::from(WORLDS);
        let wild = gains.iter().filter(|gain| !(-2.0..11.0).contains(*gain)).count();
        assert!((0.6..1.8).contains(&mean) && wild <= 5, "{mean} and {wild} with {errors:?}");
    }
}

#[test]
fn laws_that_fit_exact_readings_tie() {
    let gain = spurious_gain(&with_a_spurious_term(), &clips(Errors::default(), &mut Noise(0)));
    assert!(gain.abs() < 0.01, "{gain}");
}
