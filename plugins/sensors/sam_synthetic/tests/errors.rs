use sealab_sam_synthetic::SamSynthetic;
use sealab_sdk::{Column, Readings, Sensed, Sensor, Truth, View};

const ROWS: usize = 100;

/// Readings of zeros, which are the errors: of a body at `x` and `y`, and of `heat`.
fn clips(level: u8, timed: bool) -> Vec<Readings> {
    let noise = [("x", 3.0), ("y", 3.0), ("heat", 0.003)];
    let sense = |seed: u64| {
        let truth = Truth {
            times: (0..ROWS).filter(|_| timed).map(|row| row as f64 / 30.0).collect(),
            values: noise.map(|(name, _)| (name.into(), Column(vec![0.0; ROWS]))).into(),
            noise: noise.map(|(name, size)| (name.into(), size)).into(),
            bodies: [("ball".into(), vec!["x".into(), "y".into()])].into(),
            camera: Some(level),
            seed: seed.into(),
        };
        match SamSynthetic.sense(View::Truth(truth), &mut Vec::new()).unwrap() {
            Sensed::Readings(readings) => readings,
            Sensed::Tracks(_) => unreachable!(),
        }
    };
    (0..200).map(sense).collect()
}

/// The mean, over every row in which `value` gives one.
fn mean(clips: &[Readings], value: impl Fn(&Readings, usize) -> Option<f64>) -> f64 {
    let rows = clips.iter().flat_map(|clip| (0..ROWS).map(move |row| (clip, row)));
    let values: Vec<f64> = rows.filter_map(|(clip, row)| value(clip, row)).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn a_body_drops_out_and_jumps_as_one() {
    let clips = clips(3, true);
    let lost = |clip: &Readings, name: &str, row: usize| clip.values[name][row].is_nan();
    let lost_with_x =
        |name| mean(&clips, |clip, row| lost(clip, "x", row).then(|| lost(clip, name, row).into()));
    assert!(lost_with_x("y") == 1.0 && (0.07..0.13).contains(&lost_with_x("heat")));

    let far = |clip: &Readings, name: &str, row: usize| clip.values[name][row].abs() > 60.0;
    let jumps = mean(&clips, |clip, row| Some(far(clip, "x", row).into()));
    let joint = mean(&clips, |clip, row| far(clip, "x", row).then(|| far(clip, "y", row).into()));
    assert!((0.013..0.023).contains(&jumps) && joint > 0.35, "{jumps}, {joint}");
}

#[test]
fn errors_drift_in_time_keep_a_bias_and_scale_with_the_usual_noise() {
    for (timed, name, pixel, drift) in [(true, "x", 1.0, 0.143), (false, "heat", 1e-3, 0.0)] {
        let clips = clips(0, timed);
        let covariance = |lag: usize| {
            let product = |clip: &Readings, row: usize| {
                Some(clip.values[name][row] * clip.values[name].get(row + lag)?)
            };
            mean(&clips, product) / (pixel * pixel)
        };
        assert!((covariance(0) - 1.375).abs() < 0.1, "{}", covariance(0));
        assert!((covariance(1) - covariance(50) - drift).abs() < 0.04);
        assert!((covariance(50) - 0.16).abs() < 0.05);
    }
}

#[test]
fn errors_are_larger_where_confidence_is_low() {
    let clips = clips(0, true);
    let size = |sure: bool| {
        mean(&clips, |clip, row| {
            ((clip.confidence["x"][row] > 0.925) == sure).then(|| clip.values["x"][row].abs())
        })
    };
    assert!(size(false) > 1.3 * size(true));
}
