//! Universes that compose a law for each world, and the universe files that come with sealab.

use std::collections::BTreeSet;
use std::fs;

use sealab_episode::{Entry, World};
use sealab_sdk::{Seal, Seed};
use serde_json::Value;

use crate::support::{Bench, Shell, forge, mean, repository};

const EXOTIC: [&str; 9] =
    ["chirp", "circling", "cushion", "hill", "patchy", "pulsing", "rings", "vortex", "wave"];
const PLAY: &str = "--sensor noisy_oracle --scientist reference --key shared";

fn worlds(difficulty: u8, count: u64) -> Vec<World> {
    let bench = Bench::new(&format!("generated:difficulty={difficulty}"), "oracle");
    (0..count).map(|seed| bench.world(seed)).collect()
}

fn harmonics() -> Shell {
    let shell = Shell::new();
    shell.write("mine/harmonics.py", include_str!("../plugins/harmonics.py"));
    shell.write(
        "mine/plugin.toml",
        "name = 'harmonics'\nkind = 'universe'\nversion = '1'\npython = 'harmonics.py'",
    );
    shell
}

#[test]
fn worlds_vary_and_grow_harder() {
    for (difficulty, forces, least_forms, exotic) in
        [(1, 1..=2, 15, 0..=0), (2, 2..=3, 45, 0..=0), (3, 3..=4, 55, 12..=28)]
    {
        let forms = Vec::from_iter(worlds(difficulty, 60).into_iter().map(|world| world.form));
        let is_exotic = |form: &&String| form.split(['+', '.']).any(|part| EXOTIC.contains(&part));
        assert!(forms.iter().all(|form| forces.contains(&form.split('+').count())), "{forms:?}");
        assert!(BTreeSet::from_iter(&forms).len() >= least_forms, "{forms:?}");
        assert!(exotic.contains(&forms.iter().filter(is_exotic).count()), "{forms:?}");
    }
}

#[test]
fn worlds_have_the_same_bits_everywhere() {
    let summary =
        |world: &World| format!("{} {}", world.form, &world.commitment(&Seed([0; 32]))[..16]);
    let all = Vec::from_iter((1..=3).flat_map(|difficulty| worlds(difficulty, 4)));
    insta::assert_snapshot!(Vec::from_iter(all.iter().map(summary)).join("\n"));
}

#[test]
fn the_reference_passes_and_the_revealed_law_is_the_true_one() {
    for difficulty in 1..=3 {
        let name = format!("generated:difficulty={difficulty}");
        let bench = Bench::with_scientist(&name, "noisy_oracle", "reference");
        for seed in 0..6 {
            let report = bench.play(seed);
            assert!(report.grade().unwrap().pass, "{:?}", report.form);
            let law = report.true_law.unwrap();
            let echo = bench.script(seed, |lab| {
                lab.seal(Seal::of(law.as_str().into(), Default::default())).unwrap()
            });
            assert!(echo.grade().unwrap().stretch_error < 1e-6, "{law}");
        }
    }
}

#[test]
fn every_force_can_be_told_from_none() {
    let bench = Bench::new("generated:difficulty=3", "oracle");
    for seed in 0..4 {
        let world = bench.world(seed);
        let law = world.composed.as_ref().unwrap().law.clone();
        for number in 1..=world.form.split('+').count() {
            let (forces, sums) = law.split_once("x'' =").unwrap();
            let sums =
                sums.replace(&format!("ax{number}"), "0").replace(&format!("ay{number}"), "0");
            let theory = format!("{forces}x'' ={sums}").as_str().into();
            let seal = Seal::of(theory, world.constants.clone());
            let report = bench.script(seed, |lab| lab.seal(seal).unwrap());
            assert!(report.grade().unwrap().error > 0.02, "force {number} of {}", world.form);
        }
    }
}

#[test]
fn nothing_before_the_seal_tells_of_the_law() {
    let mut briefs = Vec::new();
    for (difficulty, seed) in [(1, 0), (2, 1), (3, 2)] {
        let bench = Bench::new(&format!("generated:difficulty={difficulty}"), "noisy_oracle");
        let mut heard = String::new();
        bench.script(seed, |lab| {
            let brief = lab.brief().unwrap();
            lab.experiment(brief.space_filling_design(0.into()).remove(0)).unwrap();
            lab.questions().unwrap();
            let ledger = fs::read_dir(&bench.setup.out).unwrap().next().unwrap().unwrap().path();
            heard = format!("{ledger:?}{}", fs::read_to_string(&ledger).unwrap());
            briefs.push(brief);
        });
        let world = bench.world(seed);
        let values = world.constants.values().map(f64::to_string);
        let parts = world.form.split(['+', '.']).map(str::to_owned);
        assert!(heard.contains("questions"));
        for secret in values.chain(parts).chain(["x''".into()]) {
            assert!(!heard.contains(&secret), "{secret} is in {heard}");
        }
    }
    assert!(briefs.iter().all(|brief| *brief == briefs[0]));
}

#[test]
fn a_forged_law_fails_even_with_a_new_commitment() {
    let bench = Bench::new("generated:difficulty=2", "oracle");
    let mut entries = bench.play(0).entries;
    let Some(Entry::Reveal(reveal)) = entries.last_mut() else { panic!() };
    reveal.world.composed.as_mut().unwrap().law += " + 1";
    let commitment = reveal.world.commitment(&reveal.salt);
    assert!(forge(&bench, &entries).unwrap_err().message.contains("committed to"));

    let Entry::Open(opening) = &mut entries[0] else { panic!() };
    opening.commitment = commitment;
    assert!(forge(&bench, &entries).unwrap_err().message.contains("follow from the world seed"));
}

#[test]
fn a_form_can_be_played_and_simulated_by_its_name() {
    let shell = Shell::new();
    let first = shell.json(&format!("run generated:difficulty=3 {PLAY}")).remove(0);
    let form = first["form"].as_str().unwrap();
    let again = shell.json(&format!("run generated --form {form} --seeds 0..2 {PLAY}"));
    assert!(again.iter().all(|result| result["form"] == form));
    assert_ne!(again[0]["true_constants"], again[1]["true_constants"]);
    assert_eq!(shell.json("verify runs").len(), 3);

    let set = "k1=4,east=100,speed=0,north=0";
    let run = shell.json(&format!("simulate generated --form spring --set {set}")).remove(0);
    assert!((run["x"][30].as_f64().unwrap() - 320.0 - 100.0 * 2f64.cos()).abs() < 1e-5);

    let drawn = shell.run("simulate generated:difficulty=2 --seed 5");
    let options = drawn.stderr.strip_prefix("composed:").unwrap();
    assert_eq!(shell.run(&format!("simulate generated {options}")).stdout, drawn.stdout);
}

#[test]
fn bad_options_and_forms_are_refused() {
    let shell = Shell::new();
    shell.write("bare.toml", "name = 'bare'\nobserve = ['x']");
    let arguments = [
        "generated:difficulty=0",
        "generated:difficulty=hard",
        "generated:dificulty=2",
        "generated --form sprung",
        "generated --form spring.bent",
        "generated --form drag.shifted",
        "generated --form repulsion+repulsion+repulsion+repulsion+slope",
        "generated --form air+air+air+air+air+air+air",
        "bare.toml",
    ];
    insta::assert_snapshot!(
        arguments.map(|rest| shell.transcript(&format!("run {rest}"))).join("\n")
    );
    assert!(!shell.path("runs").exists());
}

#[test]
fn a_python_universe_composes_too() {
    let shell = harmonics();
    let results = shell.json(&format!("run ./mine --seeds 0..4 {PLAY}"));
    assert_eq!(mean(&results, "pass"), 1.0);
    assert_ne!(results[0]["form"], results[1]["form"]);
    assert!(results[0]["true_law"].as_str().unwrap().starts_with("# A sum of sines.\nwave"));
    shell.json("plugin add ./mine");
    assert_eq!(mean(&shell.json("verify runs"), "truth_recomputed"), 1.0);
    assert_eq!(mean(&shell.json("plugin check ./mine"), "ok"), 1.0);
}

#[test]
fn a_flawed_composer_faults_or_fails_its_check() {
    let shell = harmonics();
    let fault = shell.run(&format!("run ./mine:flaw=outside {PLAY} --json")).results().remove(0);
    assert_eq!(fault["outcome"], "fault");
    assert!(fault["reason"].as_str().unwrap().contains("out of its range"), "{fault}");
    shell.json("verify runs");

    for (flaw, check) in [("unseeded", "determinism"), ("ambiguous", "forms named")] {
        let checks = shell.run(&format!("plugin check ./mine:flaw={flaw} --json")).results();
        let failed = |result: &Value| result["check"] == check && result["ok"] == false;
        assert!(checks.iter().any(failed), "{checks:?}");
    }
}

#[test]
#[ignore = "slow"]
fn every_built_in_universe_passes_its_check() {
    let (shell, folder) = (Shell::new(), repository().join("plugins/universes"));
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let names = files
        .filter(|entry| entry.path().join("universe.toml").exists())
        .map(|entry| entry.file_name().into_string().unwrap());
    let names = Vec::from_iter(names.chain((1..=3).map(|it| format!("generated:difficulty={it}"))));
    assert!(names.contains(&"pendulum".into()));
    for name in names {
        assert_eq!(mean(&shell.json(&format!("plugin check {name}")), "ok"), 1.0, "{name}");
    }
}
