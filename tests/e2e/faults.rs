//! Faults of PhysTax that sealab must not inherit. The camera's own tests hold 8 and 9 too.

use sealab_episode::{Entry, Outcome};
use sealab_sdk::{Experiment, Prediction, Seed};

use crate::episode::push;
use crate::grades::seal_wrong_form;
use crate::support::{
    Bench, Shell, UNIVERSES, forecast_of, forge, mean, refused, universe, values,
};

#[test]
fn fault_1_a_search_over_seeds_cannot_open_the_commitment() {
    let (bench, seed) = (Bench::new("orbit", "oracle"), 987_654_321);
    let openings = [bench.play(seed), bench.play(seed)].map(|report| {
        assert!(!report.ledger.to_str().unwrap().contains(&seed.to_string()));
        let (Some(Entry::Open(opening)), Some(Entry::Reveal(reveal))) =
            (report.entries.first(), report.entries.last())
        else {
            panic!()
        };
        // Even the right world gives the commitment only with the salt.
        assert_eq!(bench.world(seed).commitment(&reveal.salt), opening.commitment);
        assert_ne!(bench.world(seed).commitment(&Seed([0; 32])), opening.commitment);
        opening.commitment.clone()
    });
    assert_ne!(openings[0], openings[1]);
    let under_another_key = bench.setup.universe.world(b"another key", seed, None).unwrap();
    assert_ne!(under_another_key.constants, bench.world(seed).constants);
}

#[test]
fn fault_4_no_answer_can_choose_its_rows() {
    let bench = Bench::new("orbit", "oracle");
    let planet = || ("planet".to_owned(), Prediction::from(sealab_sdk::Column(vec![320.0; 6])));
    bench.script(0, |lab| {
        let only_the_planet = vec![[planet()].into(); 6];
        assert!(
            refused(lab.seal(forecast_of(only_the_planet)))
                .contains("unknown observed name `planet`")
        );
        let mut without_y = bench.cheat(0, lab);
        without_y[2].remove("y");
        assert!(refused(lab.seal(forecast_of(without_y))).contains("answer 3: `y` is missing"));
    });
    let one_test_wrong = bench.script(0, |lab| {
        let mut answers = bench.cheat(0, lab);
        answers[0].get_mut("x").unwrap().point.fill(1e6);
        lab.seal(forecast_of(answers)).unwrap();
    });
    assert_eq!(
        one_test_wrong.grade().unwrap().error,
        0.25,
        "the fixed planet must not dilute the error"
    );
}

#[test]
fn fault_5_failed_episodes_stay_in_the_pass_rate_with_finite_scores() {
    let shell = Shell::new();
    // Only its tests, and never an experiment, bring this sled into view.
    let text = std::fs::read_to_string(universe("slide"))
        .unwrap()
        .replace("x = 50; y = 200", "x = 50; y = -200");
    shell.write("unseen.toml", text);
    let finished = shell.run("run unseen.toml --sensor oracle --seeds 0..3");
    assert!(
        finished.code == 0
            && finished.stdout.contains("3 forfeit")
            && finished.stdout.contains("pass 0/3"),
        "{}",
        finished.stdout
    );
    let results = shell.json("run unseen.toml --sensor oracle");
    assert_eq!(
        ["error", "stretch_error", "coverage", "interval_score", "reward"]
            .map(|key| mean(&results, key)),
        [1.0, 1.0, 0.0, 10.0, 0.0]
    );
}

#[test]
fn fault_6_empty_truncated_and_rewritten_ledgers_fail() {
    let bench = Bench::new("orbit", "oracle");
    let entries = bench.play(0).entries;
    assert!(forge(&bench, &entries).is_ok());
    (0..entries.len()).for_each(|kept| assert!(forge(&bench, &entries[..kept]).is_err()));

    let mut another_law = entries.clone();
    let Some(Entry::Reveal(reveal)) = another_law.last_mut() else { panic!() };
    reveal.world = bench.world(1);
    assert!(forge(&bench, &another_law).unwrap_err().message.contains("committed"));
}

#[test]
fn fault_7_the_wrong_form_seldom_passes_strictly() {
    for name in UNIVERSES {
        let bench = Bench::new(name, "oracle");
        let grades: Vec<_> = (0..20)
            .map(|seed| {
                bench
                    .script(seed, |lab| seal_wrong_form(&bench, seed, lab))
                    .grade()
                    .unwrap()
                    .clone()
            })
            .collect();
        let (passes, strict) = (
            grades.iter().filter(|grade| grade.pass).count(),
            grades.iter().filter(|grade| grade.strict).count(),
        );
        assert!(strict <= 4 && passes > strict, "{name}: {passes} pass and {strict} are strict");
    }
}

#[test]
fn fault_8_the_tracker_follows_the_marble_and_a_fit_without_data_says_so() {
    let report = Bench::with_scientist("orbit", "classical", "reference").play(0);
    assert!(report.measurements().all(|seen| seen.readings.values["x"].present().count() > 40));
    assert!(report.grade().unwrap().pass);

    let blind = Bench::with_scientist("orbit", "broken:by=blindness", "reference").play(0);
    assert!(
        blind.outcome() == Outcome::Forfeit && blind.reason.unwrap().contains("too little data")
    );
}

#[test]
fn fault_9_readings_through_a_blurring_camera_neither_lead_nor_lag() {
    let read = |sensor| {
        let (mut bench, mut readings) = (Bench::new(&universe("slide"), sensor), None);
        bench.setup.camera = 2.try_into().unwrap();
        bench.script(0, |lab| {
            readings = Some(lab.experiment(push(300.0, 1.5)).unwrap().readings.values)
        });
        readings.unwrap()
    };
    let (seen, truth) = (read("classical"), read("oracle"));
    for name in ["x", "y"] {
        let misses: Vec<f64> = seen[name]
            .iter()
            .zip(truth[name].iter())
            .map(|(a, b)| a - b)
            .filter(|miss| miss.is_finite())
            .collect();
        let bias = misses.iter().sum::<f64>() / misses.len() as f64;
        // A lead of 0.4 frame would be over 3 px here.
        assert!(misses.len() > 40 && bias.abs() < 0.3, "{name} is off by {bias} px");
    }
}

#[test]
fn fault_10_no_sensor_sees_beyond_the_frame() {
    let gaps = ["oracle", "noisy_oracle", "classical", "broken:by=guessing"].map(|sensor| {
        let mut gaps = Vec::new();
        Bench::new("projectile", sensor).script(0, |lab| {
            let throw = Experiment::timed(values(&[("speed", 200.0), ("angle", 20.0)]), 2.0);
            gaps.extend(
                lab.experiment(throw).unwrap().readings.values["y"].iter().map(|y| y.is_nan()),
            );
        });
        gaps
    });
    assert!(!gaps[0][0] && gaps[0][59]);
    assert!(
        gaps.iter().all(|other| other.iter().zip(&gaps[0]).all(|(gap, unseen)| *gap || !unseen))
    );
}

#[test]
fn fault_11_noise_is_fresh_and_a_constant_coordinate_earns_no_coverage() {
    let noisy = Bench::new(&universe("slide"), "noisy_oracle");
    let mut draws = Vec::new();
    for seed in [0, 1] {
        noisy.script(seed, |lab| {
            draws.extend(
                [60.0, 60.0, 70.0]
                    .map(|speed| lab.experiment(push(speed, 1.0)).unwrap().readings.values["y"][0]),
            )
        });
    }
    draws.sort_by(f64::total_cmp);
    draws.dedup();
    assert_eq!(draws.len(), 6);

    let report = noisy.script(0, |lab| {
        let mut answers = noisy.cheat(0, lab);
        answers.iter_mut().for_each(|answer| {
            answer.get_mut("x").unwrap().point.iter_mut().for_each(|x| *x += 1.0)
        });
        lab.seal(forecast_of(answers)).unwrap();
    });
    assert_eq!(report.grade().unwrap().coverage, 0.0);
}
