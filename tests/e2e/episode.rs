//! The rules of an episode, as a scientist meets them.

use std::sync::atomic::{AtomicBool, Ordering};

use sealab_driver::{Watcher, play};
use sealab_episode::{Entry, Outcome};
use sealab_sdk::law::Unknown;
use sealab_sdk::{Batch, ErrorKind, Experiment, Seal, Theory, Values};

use crate::support::{Bench, forecast_of, refused, universe, values};

pub fn push(speed: f64, seconds: f64) -> Experiment {
    Experiment::timed(values(&[("push", speed)]), seconds)
}

fn slide() -> Bench {
    Bench::new(&universe("slide"), "oracle")
}

fn reason(report: &sealab_driver::Report, outcome: Outcome) -> &str {
    assert_eq!(report.outcome(), outcome);
    report.reason.as_deref().unwrap()
}

#[test]
fn bad_experiments_are_refused_with_the_reason() {
    let mut refusals = Vec::new();
    slide().script(0, |lab| {
        let misspelt = Experiment::timed(values(&[("psuh", 60.0)]), 1.0);
        let settings = Experiment::at_settings([("push".into(), vec![60.0].into())].into());
        let bad = [
            push(301.0, 1.0),
            push(f64::NAN, 1.0),
            push(60.0, 5.1),
            push(60.0, 0.0),
            misspelt,
            Experiment::default(),
            settings,
        ];
        refusals.extend(bad.map(|experiment| refused(lab.experiment(experiment))));
        (0..6).for_each(|_| assert_eq!(lab.experiment(push(60.0, 5.0)).unwrap().trial.rows(), 150));
        refusals.push(refused(lab.experiment(push(60.0, 1.0))));
    });
    slide().script(0, |lab| {
        assert_eq!(lab.questions().unwrap(), lab.questions().unwrap());
        refusals.push(refused(lab.experiment(push(60.0, 1.0))));
    });
    Bench::new(&universe("attraction"), "oracle").script(0, |lab| {
        let at = |charges, gaps| {
            Experiment::at_settings(
                [
                    ("charge".into(), vec![2.0; charges].into()),
                    ("gap".into(), vec![2.0; gaps].into()),
                ]
                .into(),
            )
        };
        refusals.extend(
            [at(21, 21), at(3, 2), at(0, 0), push(60.0, 1.0)]
                .map(|experiment| refused(lab.experiment(experiment))),
        );
        assert_eq!(lab.experiment(at(20, 20)).unwrap().readings.values["force"].len(), 20);
    });
    insta::assert_snapshot!(refusals.join("\n\n"));
}

#[test]
fn a_scientist_can_fit_run_and_seal_a_law_with_states_of_its_own() {
    let report = slide().script(3, |lab| {
        lab.experiment(push(120.0, 3.0)).unwrap();
        let theory =
            Theory { law: "x' = v; v' = -stickiness * v; y = 200".into(), start: "v = x'".into() };
        let trials = lab.questions().unwrap().into_iter().map(|question| question.trial).collect();
        let fit = lab
            .fit(theory.clone(), [("stickiness".into(), Unknown::default())].into(), None)
            .unwrap();
        assert_eq!(
            lab.simulate(theory.clone(), Batch::exact(fit.constants.clone(), trials)).unwrap()[0]
                .len(),
            6
        );
        lab.seal(Seal::of(theory, fit.constants)).unwrap();
        assert_eq!(lab.brief().unwrap_err().kind, ErrorKind::Closed);
    });
    let grade = report.grade().unwrap();
    assert!(
        grade.stretch_error < 1e-7 && grade.constants["stickiness"] < 1e-7 && !report.told_form,
        "{grade:?}"
    );
}

#[test]
fn a_diverging_law_is_refused_alone_and_capped_beside_a_forecast() {
    let bench = slide();
    let report = bench.script(0, |lab| {
        let diverging = Seal::of("x'' = x^3; y = 0".into(), Values::new());
        assert!(refused(lab.seal(diverging.clone())).contains("diverges"));
        lab.seal(Seal { forecast: Some(bench.cheat(0, lab)), ..diverging }).unwrap();
    });
    let grade = report.grade().unwrap();
    assert_eq!((grade.error, grade.law_error, grade.consistency), (0.0, Some(1.0), Some(1.0)));
}

#[test]
fn running_out_of_turns_time_or_allowance_forfeits() {
    let mut bench = slide();
    let report = bench.script(0, |lab| {
        while lab.experiment(push(0.0, 1.0)).unwrap_err().kind == ErrorKind::Invalid {}
    });
    assert!(reason(&report, Outcome::Forfeit).contains("24 turns"));

    bench.setup.limits.allowance = 10;
    let report = bench.script(0, |lab| {
        let trial = lab.questions().unwrap().remove(0).trial;
        let simulate = |runs| {
            lab.simulate(
                "x' = 1; y' = 0".into(),
                Batch::exact(Values::new(), vec![trial.clone(); runs]),
            )
        };
        assert!(simulate(10).is_ok() && simulate(1).is_err());
    });
    assert!(reason(&report, Outcome::Forfeit).contains("allowance"));

    bench.setup.limits.time = 0.0;
    let report = bench.script(0, |lab| {
        assert!(lab.seal(Seal::of("x' = 0; y' = 0".into(), Values::new())).is_err())
    });
    assert!(reason(&report, Outcome::Forfeit).contains("ran out"));
}

#[test]
fn a_long_law_is_run_in_parts_and_refused_for_too_many_rows() {
    let terms: String = (1..=3000).map(|term| format!(" + 0 * sin({term} * t)")).collect();
    let theory = Theory::from(format!("x = c * push; y = 0{terms}").as_str());
    let trial = |speed: f64, rows| sealab_sdk::Trial::Timed {
        controls: values(&[("push", speed)]),
        times: vec![0.0; rows],
    };
    slide().script(0, |lab| {
        let constants = vec![values(&[("c", 1.0)]), values(&[("c", 10.0)])];
        let batch = Batch {
            constants,
            trials: [1.0, 2.0, 3.0].map(|speed| trial(speed, 1)).into(),
            tolerance: None,
        };
        let runs = lab.simulate(theory.clone(), batch.clone()).unwrap();
        assert_eq!(
            Vec::from_iter(runs.iter().flatten().map(|run| run["x"][0])),
            [1.0, 2.0, 3.0, 10.0, 20.0, 30.0]
        );
        assert!(
            refused(lab.simulate(theory, Batch { trials: vec![trial(1.0, 100_000)], ..batch }))
                .contains("too large")
        );
    });
}

#[test]
fn the_true_form_is_given_only_to_those_who_declare_it_and_is_recorded() {
    let report = slide().script(0, |lab| assert!(lab.true_form().is_err()));
    assert!(reason(&report, Outcome::Forfeit).contains("true_form") && !report.told_form);

    let bench = Bench::with_scientist(&universe("slide"), "oracle", "reference");
    assert!(bench.play(0).told_form);
    bench.script(0, |lab| {
        let trials = vec![lab.questions().unwrap().remove(0).trial];
        assert!(
            refused(lab.simulate_true_form(&Batch::exact(values(&[("stickiness", 9.0)]), trials)))
                .contains("from 0.2 to 0.4")
        );
    });
}

#[test]
fn a_panic_is_a_forfeit_in_a_scientist_and_a_fault_in_a_sensor() {
    let report = Bench::with_scientist("orbit", "oracle", "panicky").play(0);
    assert!(reason(&report, Outcome::Forfeit).contains("out of coffee"));
    for (way, cause) in
        [("panic", "lens fell off"), ("shape", "2 values"), ("frames", "not served")]
    {
        let report =
            Bench::with_scientist("orbit", &format!("broken:by={way}"), "reference").play(0);
        assert!(reason(&report, Outcome::Fault).contains(cause), "{:?}", report.reason);
    }
}

#[test]
fn a_cancelled_episode_is_a_fault() {
    struct AfterOneExperiment(AtomicBool);
    impl Watcher for AfterOneExperiment {
        fn recorded(&self, entry: &Entry) {
            self.0.fetch_or(matches!(entry, Entry::Experiment(_)), Ordering::Relaxed);
        }

        fn cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed)
        }
    }
    let bench = Bench::with_scientist("orbit", "oracle", "reference");
    let report = play(&bench.setup, 0, &AfterOneExperiment(false.into())).unwrap();
    assert!(
        reason(&report, Outcome::Fault).contains("cancelled") && report.measurements().count() == 1
    );
}

#[test]
fn the_reference_fits_universes_in_code_static_ones_and_those_in_other_units() {
    for name in ["coded".into(), universe("attraction"), universe("pendulum")] {
        let report = Bench::with_scientist(&name, "noisy_oracle", "reference").play(1);
        let grade = report.grade().unwrap();
        assert!(
            grade.pass && grade.error > 1e-6 && !grade.constants.is_empty(),
            "{name}: {grade:?}"
        );
        assert!(
            Bench::new(&name, "oracle")
                .play(1)
                .grade()
                .is_some_and(|idle| idle.outcome == Outcome::Graded && !idle.pass)
        );
    }
}

#[test]
fn tests_stay_in_range_and_keep_to_their_filters() {
    let bench = Bench::new("tethered_block", "oracle");
    for seed in 0..20 {
        bench.script(seed, |lab| {
            for (index, (question, answer)) in
                lab.questions().unwrap().iter().zip(bench.cheat(seed, lab)).enumerate()
            {
                let sealab_sdk::Trial::Timed { controls, times } = &question.trial else {
                    panic!()
                };
                assert_eq!(
                    (question.stretch, times[5]),
                    if index < 4 { (false, 119.0 / 30.0) } else { (true, 239.0 / 30.0) }
                );
                assert!(
                    question.stretch
                        || (controls["x0"].abs() <= 154.0 && controls["v0"].abs() <= 210.0)
                );
                assert!(
                    question.stretch || answer["x"].point.iter().all(|x| (15.0..625.0).contains(x))
                );
            }
            lab.seal(forecast_of(bench.cheat(seed, lab))).unwrap();
        });
    }
}
