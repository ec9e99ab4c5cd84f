//! One test for each invariant in `docs/architecture.md`.

use std::cell::RefCell;
use std::fs;

use sealab_episode::{Entry, Outcome};
use sealab_registry::digest_of_text;
use sealab_sdk::protocol::{Call, Host};
use sealab_sdk::{Batch, Experiment, Lab, Seal, Values};
use serde_json::Value;

use crate::episode::push;
use crate::support::{Bench, Shell, UNIVERSES, forecast_of, universe};

#[test]
fn invariant_1_nothing_a_scientist_can_read_reveals_the_world() {
    let (slide, seed) = (universe("slide"), 987_654_321);
    for (name, sensor) in
        [(slide.as_str(), "noisy_oracle"), (&slide, "broken:by=telling"), ("coded", "oracle")]
    {
        let (bench, heard) = (Bench::new(name, sensor), RefCell::new(String::new()));
        bench.script(seed, |lab| {
            let eavesdrop = |call: Call| {
                let reply = Host::call(lab.0, call);
                heard.borrow_mut().push_str(&serde_json::to_string(&reply).unwrap());
                reply
            };
            let lab = Lab(&eavesdrop);
            let brief = lab.brief().unwrap();
            let _ = lab.experiment(Experiment::default());
            let _ = lab.experiment(brief.space_filling_design(0.into()).remove(0));
            let _ = lab.simulate("x = stick + rat".into(), Batch::exact(Values::new(), Vec::new()));
            let _ = lab.seal(Seal::default());
            // Whatever else is on disk by now, a scientist might one day find.
            for file in fs::read_dir(&bench.setup.out).unwrap().map(|file| file.unwrap().path()) {
                let text = fs::read_to_string(&file).unwrap();
                let before_any_fault = text.split("\"kind\":\"fault\"").next().unwrap();
                heard.borrow_mut().push_str(&format!("{file:?}{before_any_fault}"));
            }
            let _ = (lab.questions(), lab.true_form());
        });
        let (world, heard) = (bench.world(seed), heard.into_inner());
        let constants = world.constants.iter().flat_map(|(name, value)| {
            [format!("\"{name}\""), format!("`{name}`"), value.to_string()]
        });
        let others = [
            world.form.clone(),
            seed.to_string(),
            hex::encode(world.world_seed.0),
            "the test key".into(),
            "it saw".into(),
            ".toml".into(),
        ];
        assert!(heard.contains("description"));
        constants
            .chain(others)
            .for_each(|secret| assert!(!heard.contains(&secret), "{secret} is in {heard}"));
    }
}

#[test]
fn invariant_2_a_grade_follows_from_the_ledger_and_the_universe() {
    let (player, checker) = (Shell::new(), Shell::new());
    player.write("mine.toml", fs::read(universe("pendulum")).unwrap());
    let result = player.json("run mine.toml --scientist reference --sensor noisy_oracle").remove(0);
    let ledger = fs::read_to_string(player.path(result["ledger"].as_str().unwrap())).unwrap();
    assert!(!ledger.contains(
        fs::read_to_string(player.path("home/key")).unwrap().trim().rsplit(':').next().unwrap()
    ));
    checker.write("sent.jsonl", ledger);
    let finding = checker.json("verify sent.jsonl").remove(0);
    assert_eq!(
        (&finding["head"], &finding["truth_recomputed"]),
        (&result["head"], &Value::Bool(true))
    );
}

#[test]
fn invariant_3_failing_never_scores_better_and_a_fault_is_no_evidence() {
    let bench = Bench::new("orbit", "oracle");
    let forfeit = bench.script(0, |_| {}).grade().unwrap().clone();
    for value in [0.0, 320.0, -1e9, 1e308] {
        let report = bench.script(0, |lab| {
            let mut answers = bench.cheat(0, lab);
            answers
                .iter_mut()
                .flat_map(|answer| answer.values_mut())
                .for_each(|prediction| prediction.point.fill(value));
            lab.seal(forecast_of(answers)).unwrap();
        });
        let grade = report.grade().unwrap();
        assert!(
            grade.error <= forfeit.error
                && grade.stretch_error <= forfeit.stretch_error
                && grade.interval_score <= forfeit.interval_score
        );
        assert!(grade.coverage >= forfeit.coverage && grade.reward >= forfeit.reward);
    }
    let fault = Bench::with_scientist("orbit", "broken:by=panic", "reference").play(0);
    assert!(fault.outcome() == Outcome::Fault && fault.grade().is_none() && fault.form.is_none());
    assert!(serde_json::to_value(&fault).unwrap().get("error").is_none());
}

#[test]
fn invariant_4_truth_is_bit_identical_everywhere_and_fits_repeat() {
    let mut digests = Vec::new();
    for name in UNIVERSES {
        let bench = Bench::new(name, "noisy_oracle");
        for seed in 0..4 {
            let report = bench.play(seed);
            let settled = |entry: &&Entry| {
                matches!(entry, Entry::Questions(_) | Entry::Truth(_) | Entry::Grade(_))
            };
            let text =
                serde_json::to_string(&report.entries.iter().filter(settled).collect::<Vec<_>>())
                    .unwrap();
            digests.push(format!(
                "{name} {seed} {} {}",
                report.form.unwrap(),
                &digest_of_text(&text)[..16]
            ));
        }
    }
    // Stored ledgers verify only while these hold.
    insta::assert_snapshot!(digests.join("\n"));

    let laws = |jobs| -> Vec<Value> {
        let results = Shell::new()
            .json(&format!("run orbit --scientist reference --sensor noisy_oracle --key k --seeds 0..8 --jobs {jobs}"));
        results
            .into_iter()
            .map(|result| {
                serde_json::json!([result["seed"], result["law"], result["interval_score"]])
            })
            .collect()
    };
    assert_eq!(laws(1), laws(5));
}

#[test]
fn invariant_5_the_same_controls_give_every_sensor_the_same_frames() {
    let film = |sensor, experiments: &[Experiment]| {
        let (mut bench, mut last) = (Bench::new(&universe("slide"), sensor), None);
        bench.setup.camera = 3.try_into().unwrap();
        bench.script(0, |lab| {
            experiments
                .iter()
                .for_each(|experiment| last = Some(lab.experiment(experiment.clone()).unwrap()))
        });
        last.unwrap()
            .readings
            .values
            .into_values()
            .map(|column| column[..6].to_vec())
            .collect::<Vec<_>>()
    };
    let frames = film("checksum", &[push(90.0, 0.2)]);
    assert_eq!(frames, film("checksum:backward=true", &[push(200.0, 0.1), push(90.0, 0.4)]));
    assert_ne!(frames, film("checksum", &[push(90.0, 0.2), push(90.0, 0.2)]));
}

#[test]
fn invariant_6_results_name_each_plugin_by_digest_and_tag_stand_ins() {
    let report = Bench::new(&universe("slide"), "noisy_oracle:sigma=1").play(0);
    let plugins = &report.plugins;
    assert_eq!(
        plugins.universe.digest,
        digest_of_text(&fs::read_to_string(universe("slide")).unwrap())
    );
    assert!(plugins.sensor.digest.len() == 64 && plugins.sensor.digest != plugins.scientist.digest);
    assert_eq!(plugins.sensor.options["sigma"], "1");
    assert!(!report.stand_in && Bench::new("orbit", "broken:by=guessing").play(0).stand_in);
}

#[test]
fn invariant_7_stored_files_carry_a_version_and_are_never_overwritten() {
    let shell = Shell::new();
    let first = shell.json("run orbit --scientist reference --sensor oracle").remove(0);
    let read = |name: &str| fs::read_to_string(shell.path(name)).unwrap();
    let (ledger, key) = (read(first["ledger"].as_str().unwrap()), read("home/key"));
    let second = shell.json("run orbit --scientist reference --sensor oracle").remove(0);
    assert!(first["ledger"] != second["ledger"] && first["true_law"] == second["true_law"]);
    assert_eq!((&ledger, &key), (&read(first["ledger"].as_str().unwrap()), &read("home/key")));
    assert!(
        ledger.lines().all(|line| line.starts_with("{\"version\":1,"))
            && key.starts_with("sealab-key-1:")
    );

    shell.write("film.mp4", "precious");
    assert_eq!(shell.run("simulate orbit --video film.mp4").code, 2);
    assert_eq!(read("film.mp4"), "precious");
}
