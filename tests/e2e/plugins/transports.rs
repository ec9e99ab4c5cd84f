//! The same plugin gives the same results, however the host reaches it.

use std::fs;
use std::process::Command;

use sealab_episode::Entry;
use serde_json::{Value, json};

use crate::support::{Bench, Shell, TRANSPORTS, artefact, mean, repository};

#[test]
fn a_universe_has_the_same_bits_built_in_native_and_as_webassembly() {
    let is_settled = |entry: &Entry| {
        matches!(
            entry,
            Entry::Experiment(_)
                | Entry::Questions(_)
                | Entry::Seal(_)
                | Entry::Truth(_)
                | Entry::Grade(_)
        )
    };
    let bench = Bench::with_scientist("billiards", "noisy_oracle", "reference");
    let built_in: Vec<Vec<Entry>> = (0..2)
        .map(|seed| bench.play(seed).entries.into_iter().filter(is_settled).collect())
        .collect();

    let shell = Shell::new();
    for transport in ["native", "wasm"] {
        let folder = shell.example("plugins/universes/billiards", transport);
        let mut command = shell.command(&format!(
            "run {folder} --sensor noisy_oracle --scientist reference --seeds 0..2 --trust billiards --json"
        ));
        let results = Shell::finish(command.args(["--key", "the test key"])).results();
        assert_eq!((results.len(), mean(&results, "pass")), (2, 1.0));
        for (result, expected) in results.iter().zip(&built_in) {
            assert_eq!(result["plugins"]["universe"]["transport"], transport);
            assert_eq!(result["plugins"]["universe"]["confined"], transport == "wasm");
            assert_eq!(
                &shell.entries(result).into_iter().filter(is_settled).collect::<Vec<_>>(),
                expected
            );
        }
    }
}

#[test]
fn two_native_plugins_load_side_by_side() {
    let shell = Shell::new();
    let (universe, sensor) = (
        shell.example("plugins/universes/billiards", "native"),
        shell.example("plugins/sensors/laggy", "native"),
    );
    let result = shell.json(&format!("run {universe} --sensor {sensor}:delay=3,step=5 --scientist idle --trust billiards --trust laggy")).remove(0);
    assert_eq!(
        [&result["universe"], &result["sensor"], &result["outcome"]],
        ["billiards", "laggy", "graded"]
    );

    let result = shell.json(&format!("run {universe} --sensor {sensor}:delay=3,step=5,drift=0 --scientist reference --trust billiards --trust laggy")).remove(0);
    let Some(Entry::Experiment(first)) =
        shell.entries(&result).into_iter().find(|entry| entry.kind() == "experiment")
    else {
        panic!()
    };
    let striker = &first.readings.values["x0"];
    assert!(striker[2].is_nan() && striker[3] == 60.0 && striker.present().all(|x| x % 5.0 == 0.0));
}

#[test]
fn every_kind_works_on_every_transport() {
    let shell = Shell::new();
    let results = TRANSPORTS.map(|transport| {
        let [universe, sensor, scientist] =
            ["universe", "sensor", "scientist"].map(|kind| shell.unruly(kind, transport, ""));
        let problem = shell.unruly("problem", transport, "capabilities = ['episodes']");
        let run = |line: String, kind: &str| {
            shell.json(&format!("--trust unruly_{kind} {line}")).remove(0)
        };
        let readings = |result: &Value| {
            json!(
                shell
                    .entries(result)
                    .iter()
                    .filter(|entry| entry.kind() == "experiment")
                    .collect::<Vec<_>>()
            )
        };

        let by_universe = run(format!("run {universe} --scientist reference --key k"), "universe");
        let by_sensor = run(
            format!("run --sensor {sensor} --camera 1 --scientist reference --key k"),
            "sensor",
        );
        let by_scientist =
            run(format!("run --sensor oracle --scientist {scientist} --key k"), "scientist");
        let by_problem = run(format!("problem {problem} projectile --out elsewhere"), "problem");
        assert!(
            by_universe["pass"] == true
                && by_scientist["outcome"] == "graded"
                && by_problem["pass"] == true
        );
        assert!(readings(&by_sensor)[0]["payload"]["readings"]["values"]["x"][0].is_f64());
        json!([
            by_universe["error"],
            readings(&by_sensor),
            by_scientist["error"],
            by_problem["tables"]
        ])
    });
    assert!(results[0] == results[1] && results[1] == results[2]);
    assert_eq!((shell.json("verify runs").len(), shell.json("verify elsewhere").len()), (9, 6));
}

#[test]
fn the_example_problem_seals_measures_and_reports() {
    let shell = Shell::new();
    let problem = shell.example("open_problems/noise_scaling", "native");
    let result = shell.json(&format!("problem --trust noise_scaling {problem}")).remove(0);
    assert!(
        result["confirmed"] == true && result["tables"][0]["rows"].as_array().unwrap().len() == 3
    );

    let path = result["ledger"].as_str().unwrap();
    let ledger = fs::read_to_string(shell.path(path)).unwrap();
    assert!(ledger.lines().nth(1).unwrap().contains("\"kind\":\"prediction\""));
    assert_eq!(
        shell.json(&format!("verify runs --head {}", result["head"].as_str().unwrap())).len(),
        28
    );
    shell.write(path, ledger.split_inclusive('\n').take(5).collect::<String>());
    assert_eq!(shell.run(&format!("verify {path}")).code, 1);
}

#[test]
fn the_example_scientist_in_python_passes() {
    let folder = repository().join("plugins/scientists/curve_fitter");
    let results = Shell::new().json(&format!(
        "run projectile --sensor oracle --key k --seeds 0..2 --scientist {}",
        folder.display()
    ));
    assert_eq!((mean(&results, "pass"), mean(&results, "told_form")), (1.0, 0.0));
    assert_eq!(results[0]["plugins"]["scientist"]["confined"], true);
}

#[test]
fn only_a_library_exports_the_native_entry_symbol() {
    let exports = |path: &std::path::Path| {
        String::from_utf8(Command::new("nm").arg("-D").arg(path).output().unwrap().stdout).unwrap()
    };
    let symbol = "root_bmodule_bloader";
    assert!(exports(&artefact("laggy", "native")).contains(symbol));
    assert!(!exports(env!("CARGO_BIN_EXE_sealab").as_ref()).contains(symbol));
}

#[test]
fn a_command_without_webassembly_does_not_start_it() {
    let shell = Shell::with_empty_cache();
    shell.json(&format!("plugin add {}", shell.example("plugins/universes/billiards", "wasm")));
    shell.json("plugin list");
    shell.json("run --sensor oracle");
    assert!(!shell.path("home/cache").exists());
}
