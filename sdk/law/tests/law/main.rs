mod calibration;
mod fitter;
mod integrator;
mod language;

use sealab_law::{Batch, Column, Law, Model, Result, Source, Spec, Trial, Values};

/// Compiles a law that observes `x` and has the control `u`.
fn compile(law: &str, start: &str, constants: &[&str]) -> Result<Law> {
    Law::compile(&Spec {
        law: vec![Source::new("law", law)],
        start: vec![Source::new("start", start)],
        controls: vec!["u".into()],
        constants: constants.iter().map(|name| name.to_string()).collect(),
        observe: vec!["x".into()],
        ..Spec::default()
    })
}

fn values(pairs: &[(&str, f64)]) -> Values {
    pairs.iter().map(|&(name, value)| (name.into(), value)).collect()
}

/// Read 30 times a second.
fn timed(u: f64, seconds: f64) -> Trial {
    let times = (0..=(seconds * 30.0) as u32).map(|frame| f64::from(frame) / 30.0).collect();
    Trial::Timed { controls: values(&[("u", u)]), times }
}

fn at_settings(settings: impl IntoIterator<Item = f64>) -> Trial {
    Trial::Static { settings: [("u".into(), settings.into_iter().collect())].into() }
}

fn run(law: &Law, constants: Values, trial: Trial) -> Column {
    law.simulate(&Batch::exact(constants, vec![trial])).unwrap()[0][0]["x"].clone()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
