//! What users see when things go well.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{Shell, UNIVERSES, mean, shared, universe};

/// Masks what differs from run to run, and fitted figures, whose last digits may differ between processors.
fn assert_masked(name: &str, text: String) {
    let filters = vec![
        (r"\d{8}-\d{6}-[0-9a-f]{12}", "[when]"),
        (r"[0-9a-f]{64}", "[hash]"),
        (r"(error|coverage)( +)[\d.e-]+ *", "$1$2[figure] "),
        (r"(with .*?= \d+\.\d)\d+", "$1"),
        (r"(, \w+ = \d+\.\d)\d{2,}", "$1"),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(name, text) });
}

#[test]
fn bare_run_tells_the_story_on_one_screen() {
    let shell = Shell::new();
    let finished = shell.run("run --key shared");
    assert!(finished.code == 0 && finished.stderr.is_empty());
    assert!(finished.stdout.contains("scientist discoverer") && finished.stdout.contains("strict"));
    assert!(finished.stdout.lines().count() <= 40, "{}", finished.stdout);
    assert!(finished.stdout.lines().all(|line| line.len() <= 100));
    assert_masked(
        "story",
        shell.transcript("run --scientist reference --key shared --out again")
            + &shell.transcript("verify again"),
    );
}

#[test]
fn many_seeds_give_a_table_in_order() {
    insta::assert_snapshot!(Shell::new().transcript(
        "run tethered_block --sensor oracle --scientist idle --key shared --seeds 3..8"
    ));
}

#[test]
fn json_has_the_documented_keys() {
    let result = Shell::new().json("run projectile --sensor oracle --form mixed").remove(0);
    assert_eq!(result["form"], "mixed");
    insta::assert_snapshot!(
        result.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn help_and_listings() {
    let shell = Shell::new();
    shell.write("attraction.toml", fs::read(universe("attraction")).unwrap());
    let lines = [
        "--help",
        "run --help",
        "plugin list",
        "simulate projectile --form power --set speed=300,angle=0,g=0 --seconds 0.1",
        "simulate attraction.toml --set gap=2,falloff=2",
    ];
    insta::assert_snapshot!(lines.map(|line| shell.transcript(line)).join("\n"));
}

#[test]
fn each_user_has_worlds_of_their_own_unless_they_share_a_key() {
    let law = |options: &str| {
        Shell::new().json(&format!("run --sensor oracle --scientist idle {options}")).remove(0)["true_law"].clone()
    };
    assert_ne!(law(""), law(""));
    assert_eq!(law("--key shared"), law("--key shared"));
}

#[test]
fn the_reference_passes_and_idle_does_not() {
    let (shell, mut pooled) = (Shell::new(), Vec::new());
    for name in UNIVERSES {
        let play = |options: &str| shell.json(&format!("run {name} --key ci {options}"));
        assert!(
            play("--sensor oracle --scientist reference --seeds 0..10").iter().all(|result| result
                ["stretch_error"]
                .as_f64()
                .unwrap()
                < 1e-5)
        );
        assert!(mean(&play("--sensor oracle --scientist idle --seeds 0..40"), "pass") < 0.03);
        assert_eq!(
            mean(&play("--sensor classical --scientist reference --seeds 0..4"), "pass"),
            1.0
        );
        pooled.extend(play("--sensor noisy_oracle --scientist reference --seeds 0..70"));
    }
    assert!(mean(&pooled, "pass") >= 0.99 && (0.75..0.85).contains(&mean(&pooled, "coverage")));
}

#[test]
#[ignore = "slow"]
fn the_magnet_example_runs_as_it_is() {
    let Some(magnet) = shared("examples/magnet.toml") else { return };
    let shell = Shell::new();
    for sensor in ["oracle", "noisy_oracle", "classical", "tracker"] {
        assert_eq!(
            mean(
                &shell.json(&format!("run {magnet} --sensor {sensor} --key ci --seeds 0..2")),
                "pass"
            ),
            1.0
        );
    }
    assert_eq!(shell.json("verify runs").len(), 8);
}

#[test]
fn simulate_films_a_run() {
    let shell = Shell::new();
    assert_eq!(
        shell
            .run("simulate tethered_block --set x0=150 --seconds 0.5 --camera 1 --video block.mp4")
            .stdout
            .lines()
            .count(),
        16
    );
    let probe = Command::new("ffprobe")
        .args("-v error -show_entries stream=codec_name,width,nb_frames -of csv".split(' '))
        .arg(shell.path("block.mp4"))
        .output();
    assert_eq!(String::from_utf8(probe.unwrap().stdout).unwrap().trim(), "stream,h264,640,15");
}

#[test]
fn an_interrupted_run_leaves_only_whole_ledgers() {
    ["-INT", "-TERM"].into_iter().for_each(interrupt_a_run);
}

fn interrupt_a_run(signal: &str) {
    let shell = Shell::new();
    let mut child = shell
        .command("run --sensor oracle --scientist reference --seeds 0..1000000 --json")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill {signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let printed = 1 + lines.count();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(shell.json("verify runs").len(), printed);
}
