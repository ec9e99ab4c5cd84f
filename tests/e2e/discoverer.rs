//! The scientist that finds the form of the law.

use std::fs;

use sealab_discoverer as _;
use sealab_driver::{Recording, consult};
use sealab_episode::{Entry, Exam};
use sealab_registry::Kind;
use sealab_sdk::{Batch, Brief, Model, Trial, Values};
use serde_json::Value;

use crate::support::{Bench, Shell, UNIVERSES, mean, registry, repository, shared, universe};

fn law(result: &Value) -> &str {
    result["law"].as_str().unwrap()
}

#[test]
fn it_passes_through_noise_and_is_strict_on_exact_readings() {
    let shell = Shell::new();
    for name in UNIVERSES {
        let play =
            |sensor| shell.json(&format!("run {name} --sensor {sensor} --key ci --seeds 0..4"));
        let noisy = play("noisy_oracle");
        assert_eq!((mean(&noisy, "pass"), mean(&noisy, "told_form")), (1.0, 0.0), "{name}");
        assert_eq!(mean(&play("oracle"), "strict"), 1.0, "{name}");
    }
}

#[test]
fn it_survives_gaps_jumps_and_drift() {
    let line = "run projectile --sensor sam_synthetic --camera 3 --key ci --seeds 0..6";
    // At this level a world now and then leaves two laws tied.
    assert!(mean(&Shell::new().json(line), "pass") > 0.8);
}

#[test]
#[ignore = "slow"]
fn it_finds_composed_laws_first_order_flows_and_formulas() {
    let shell = Shell::new();
    for name in ["generated:difficulty=1", "drifter", "attraction"] {
        let results =
            shell.json(&format!("run {name} --sensor noisy_oracle --key ci --seeds 0..3"));
        assert_eq!(mean(&results, "pass"), 1.0, "{name}");
    }
}

#[test]
fn it_finds_a_floor_that_the_brief_does_not_mention() {
    let shell = Shell::new();
    shell.write(
        "drop.toml",
        r#"name = "drop"
description = "A ball is let go."
observe = ["y"]
start = "y = height; y' = 0"
controls.height = { min = 250, max = 450 }
bodies.ball = { x = 320, y = "y" }
[forms.floor]
constants = { g = [200, 300], e = [0.8, 0.9] }
law = "y'' = -g; when (y < 60) * (y' < 0): y' = -e * y'"
"#,
    );
    let result = shell.json("run drop.toml --sensor noisy_oracle --key ci").remove(0);
    assert!(result["pass"] == true && law(&result).contains("when"), "{result}");
}

#[test]
fn names_and_descriptions_tell_it_nothing() {
    let shell = Shell::new();
    let path = repository().join("plugins/universes/tethered_block/universe.toml");
    let text = fs::read_to_string(path).unwrap();
    let description = text.lines().find(|line| line.starts_with("description")).unwrap();
    shell.write("plain.toml", &text);
    shell.write(
        "misleading.toml",
        text.replace(description, "description = 'A planet obeys an inverse-square law.'")
            .replace("\nblock =", "\nbeacon =")
            .replace("\"block\"", "\"beacon\""),
    );
    let [plain, misleading] = ["plain", "misleading"]
        .map(|name| shell.json(&format!("run {name}.toml --sensor oracle --key ci")).remove(0));
    assert_eq!(law(&plain), law(&misleading));
}

#[test]
fn it_repeats_with_any_number_of_jobs() {
    let [alone, together] = [1, 2].map(|jobs| {
        let line = format!("run orbit --sensor noisy_oracle --key ci --seeds 0..2 --jobs {jobs}");
        let results = Shell::new().json(&line);
        results
            .iter()
            .map(|result| (law(result).to_owned(), result["error"].clone()))
            .collect::<Vec<_>>()
    });
    assert_eq!(alone, together);
}

/// The brief, the readings and the tests of an episode that `reference` has played.
fn recording(bench: &Bench) -> Recording {
    let (mut brief, mut exam, report) = (None, Exam::default(), bench.play(0));
    for entry in report.entries.clone() {
        match entry {
            Entry::Open(opening) => brief = Some(opening.brief),
            Entry::Questions(questions) => exam.questions = questions,
            Entry::Truth(truth) => exam.truth = truth,
            _ => {}
        }
    }
    Recording { exam, ..Recording::new(brief.unwrap(), report.measurements().cloned().collect()) }
}

fn passes(recording: Recording) -> bool {
    let discoverer = registry().open(Kind::Scientist, "discoverer").unwrap();
    consult(&discoverer, recording, &()).unwrap().grade.unwrap().pass
}

#[test]
fn it_answers_the_questions_of_an_episode_that_another_has_recorded() {
    for name in ["projectile".into(), universe("pendulum"), universe("attraction")] {
        let bench = Bench::with_scientist(&name, "noisy_oracle", "reference");
        assert!(passes(recording(&bench)), "{name}");
    }
}

#[test]
fn it_continues_a_recording_that_has_no_start() {
    let bench = Bench::with_scientist("tethered_block", "noisy_oracle", "reference");
    let (mut recording, world) = (recording(&bench), bench.world(0));
    let mut seen = recording.measurements.remove(1);
    let Trial::Timed { controls, .. } = &mut seen.trial else { panic!("it is timed") };
    let later = |controls| Trial::Timed { controls, times: vec![3.2, 3.5, 4.0] };
    let batch = Batch::exact(world.constants, vec![later(std::mem::take(controls))]);
    let mut runs = bench.setup.universe.model(&world.form).simulate(&batch).unwrap();

    let Exam { questions, truth } = &mut recording.exam;
    questions.truncate(1);
    truth.truncate(1);
    questions[0].trial = later(Values::new());
    truth[0].get_mut("x").unwrap().probes = runs[0][0].remove("x").unwrap();
    let brief = Brief { start: String::new(), controls: [].into(), ..recording.brief };
    assert!(passes(Recording { brief, measurements: vec![seen], ..recording }));
}

#[test]
#[ignore = "slow"]
fn it_explains_a_real_pendulum_and_real_throws() {
    let Some(tables) = shared("data/tables") else { return };
    let shell = Shell::new();
    for (table, observed, least) in [
        ("pendulum_angle_decay.txt --columns t,a,_", "a", 0.95),
        ("tracker_projectile_gaps.txt --columns t,x,y", "y", 0.99),
    ] {
        let found = shell.json(&format!("discover {tables}/{table}")).remove(0);
        let r2 = found["tables"][0]["fit"]["observed"][observed]["r2"].as_f64().unwrap();
        assert!(r2 > least && law(&found).contains(&format!("{observed}'' = -")), "{found}");
    }
}
