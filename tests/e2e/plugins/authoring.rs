//! `plugin new`, `plugin check` and `doctor`, as an author meets them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Shell, UNIVERSES, repository, universe};

const KINDS: [&str; 4] = ["universe", "sensor", "scientist", "problem"];

/// Checks and runs a new plugin, with the commands that `plugin new` printed.
fn follow(shell: &Shell, made: &serde_json::Value) {
    for step in made["next"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|step| step.as_str().unwrap().strip_prefix("sealab "))
    {
        let results = shell.json(step);
        assert!(
            results
                .iter()
                .all(|result| result.get("outcome").is_none_or(|outcome| outcome == "graded")),
            "{results:?}"
        );
    }
}

fn lines_of(shell: &Shell, made: &serde_json::Value) -> usize {
    fs::read_to_string(shell.path(made["source"].as_str().unwrap())).unwrap().lines().count()
}

#[test]
fn a_new_universe_file_works_and_passes_its_test() {
    let shell = Shell::new();
    let made = shell.json("plugin new universe swing").remove(0);
    assert!(lines_of(&shell, &made) <= 25);
    follow(&shell, &made);
    let test = Command::new("sh")
        .arg(shell.path("swing/test.sh"))
        .env("SEALAB", env!("CARGO_BIN_EXE_sealab"))
        .env("SEALAB_HOME", shell.path("home"))
        .output();
    assert!(test.unwrap().status.success());

    for (line, cause) in [
        ("universe swing", "not an empty folder"),
        ("sensor x --lang toml", "cannot be written"),
        ("sensor a.b", "cannot name"),
    ] {
        let finished = shell.run(&format!("plugin new {line}"));
        assert!(finished.code == 2 && finished.stderr.contains(cause), "{}", finished.stderr);
    }
}

#[test]
#[ignore = "slow"]
fn new_python_plugins_work() {
    let shell = Shell::new();
    for kind in KINDS {
        // One name lets them share one environment.
        let made = shell.json(&format!("plugin new {kind} {kind}/mine --lang python")).remove(0);
        assert!(kind != "scientist" || lines_of(&shell, &made) <= 25);
        follow(&shell, &made);
    }

    let mut test = Command::new("python3");
    test.args(["-B", "-c", "import test_mine; test_mine.test_conforms()"])
        .current_dir(shell.path("problem/mine"));
    assert_eq!(
        Shell::finish(
            test.env("SEALAB", env!("CARGO_BIN_EXE_sealab")).env("SEALAB_HOME", shell.path("home"))
        )
        .code,
        0
    );

    let digest = shell.json("plugin add scientist/mine").remove(0)["digest"].clone();
    assert!(
        fs::read_to_string(shell.path("home/plugins/mine/requirements.lock"))
            .unwrap()
            .contains("numpy==")
    );
    assert_eq!(
        shell.json("run --sensor oracle --scientist mine")[0]["plugins"]["scientist"]["digest"],
        digest
    );

    let source = fs::read_to_string(shell.path("scientist/mine/scientist.py")).unwrap();
    shell.write("scientist/mine/scientist.py", format!("{source}\nprint('a stray line')\n"));
    let line = "run --sensor oracle --scientist scientist/mine --json";
    let (quiet, verbose) = (shell.run(line), shell.run(&format!("{line} --verbose")));
    assert!(
        quiet.results()[0]["outcome"] == "graded"
            && quiet.stderr.is_empty()
            && verbose.stderr.contains("mine: a stray line")
    );
}

#[test]
#[ignore = "slow"]
fn new_rust_plugins_build_outside_the_checkout_and_work() {
    let shell = Shell::new();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scaffold");
    let made = shell.json("plugin new universe mine --lang rust").remove(0);
    assert!(lines_of(&shell, &made) <= 50);
    std::os::unix::fs::symlink(&target, shell.path("mine/target")).unwrap();
    // The versions that are already fetched.
    fs::copy(repository().join("Cargo.lock"), shell.path("mine/Cargo.lock")).unwrap();
    let cargo = |words: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(words)
            .current_dir(shell.path("mine"))
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_PROFILE_DEV_DEBUG", "0");
        let finished = Shell::finish(
            cargo
                .env("SEALAB", env!("CARGO_BIN_EXE_sealab"))
                .env("SEALAB_HOME", shell.path("home")),
        );
        assert!(
            finished.code == 0 && !finished.stderr.contains("warning:"),
            "{}{}",
            finished.stdout,
            finished.stderr
        );
    };

    // The other kinds take turns in the same crate, so that the SDK is built once.
    for kind in KINDS {
        let mut made = shell.json(&format!("plugin new {kind} {kind}/mine --lang rust")).remove(0);
        for file in ["src/lib.rs", "plugin.toml"] {
            shell.write(
                &format!("mine/{file}"),
                fs::read(shell.path(&format!("{kind}/mine/{file}"))).unwrap(),
            );
        }
        cargo(&["build"]);
        made["next"] = serde_json::from_str(
            &made["next"].to_string().replace(&format!("{kind}/mine"), "mine"),
        )
        .unwrap();
        follow(&shell, &made);
    }
    // Only the test builds this edit.
    shell.write("mine/src/lib.rs", fs::read(shell.path("mine/src/lib.rs")).unwrap());
    cargo(&["test", "--test", "conformance"]);

    shell.write("mine/src/edited.rs", "");
    assert!(shell.run("problem ./mine").stderr.contains("changed after the plugin was built"));
    fs::remove_file(shell.path("mine/src/edited.rs")).unwrap();

    fs::rename(shell.path("mine"), shell.path("moved")).unwrap();
    assert!(
        shell.run("problem ./moved").stderr.contains("not trusted"),
        "the author's trust is for one place only"
    );
}

#[test]
#[ignore = "slow"]
fn the_built_ins_and_the_examples_conform() {
    let shell = Shell::new();
    let examples = [
        shell.example("plugins/universes/billiards", "wasm"),
        shell.example("plugins/sensors/laggy", "native"),
    ];
    let others = ["oracle", "noisy_oracle", "classical", "tracker", "reference", "idle"];
    for plugin in UNIVERSES.into_iter().chain(others).chain(examples.iter().map(String::as_str)) {
        assert!(shell.json(&format!("plugin check {plugin} --trust laggy")).len() >= 3);
    }
}

fn failures(shell: &Shell, plugin: &str) -> Vec<String> {
    let finished = shell.run(&format!("plugin check {plugin} --json"));
    assert_eq!(finished.code, 1, "{}{}", finished.stdout, finished.stderr);
    finished
        .results()
        .iter()
        .filter(|check| check["ok"] == false)
        .map(|check| check["check"].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_kit_finds_each_way_that_a_universe_is_unfair() {
    let (shell, slide) = (Shell::new(), fs::read_to_string(universe("slide")).unwrap());
    let twin = "[forms.gluey]\nconstants = { s = [0.2, 0.4] }\nlaw = \"x'' = -x' * s; y'' = 0\"\n[forms.syrupy]";
    let edits = [
        ("law = ", "lore = ", "opens"),
        ("A sled", "With some stickiness, a sled", "brief keeps secrets"),
        ("-stickiness * x'", "stickiness * x^3", "finite output"),
        ("-stickiness * x'", "stickiness * x^3", "tests well posed"),
        ("x = 50", "x = 600", "experiments in view"),
        ("[controls]", "noise = { x = 2000 }\n[controls]", "reference passes"),
        (
            "x'' = -stickiness * x'",
            "x = 50 + stickiness * push * (abs(t - 0.2) < 0.05)",
            "idle fails",
        ),
        ("[forms.syrupy]", twin, "forms distinguishable"),
    ];
    for (old, new, check) in edits {
        assert!(slide.contains(old));
        shell.write("slide.toml", slide.replace(old, new));
        let failed = failures(&shell, "slide.toml");
        assert!(failed.iter().any(|name| name == check), "{new} failed {failed:?}");
    }
}

#[test]
#[ignore = "slow"]
fn the_kit_finds_bad_shapes_gaps_and_chance() {
    let shell = Shell::new();
    let cases = [
        ("universe", "shape", "shapes"),
        ("sensor", "shape", "shapes"),
        ("sensor", "nan", "finite output"),
        ("scientist", "nan", "shapes"),
        ("problem", "shape", "shapes"),
    ];
    for (kind, way, check) in cases {
        let plugin = shell.unruly(
            kind,
            "process",
            if kind == "problem" { "capabilities = ['episodes']" } else { "" },
        );
        assert_eq!(failures(&shell, &format!("{plugin}:by={way}")), [check]);
    }
    for kind in KINDS {
        let plugin = shell.unruly(
            kind,
            "process",
            if kind == "problem" { "capabilities = ['episodes']" } else { "" },
        );
        assert!(
            failures(&shell, &format!("{plugin}:by=chance")).contains(&"determinism".into()),
            "{kind}"
        );
    }
}

#[test]
fn doctor_says_what_is_there_and_how_to_get_the_rest() {
    let shell = Shell::new();
    let present = shell.json("doctor");
    assert!(
        present.len() == 4 && present[..3].iter().all(|tool| tool["present"] == true),
        "{present:?}"
    );
    insta::assert_snapshot!(Shell::finish(shell.command("doctor").env("PATH", "/nowhere")).stdout);
}

/// A block of code that follows `<!-- PATH -->` in a guide is that file, whole.
#[test]
fn the_guides_show_the_real_files() {
    let mut shown = 0;
    let guides = fs::read_dir(repository().join("docs/guides")).unwrap();
    for guide in
        guides.map(|guide| guide.unwrap().path()).chain([repository().join("docs/agents.md")])
    {
        let text = fs::read_to_string(guide).unwrap();
        for (path, rest) in
            text.split("<!-- ").skip(1).filter_map(|block| block.split_once(" -->\n```"))
        {
            let code = rest.split_once('\n').unwrap().1.split("```").next().unwrap();
            assert_eq!(
                code,
                fs::read_to_string(repository().join(path)).unwrap(),
                "the guide's copy of {path} is stale"
            );
            shown += 1;
        }
    }
    assert!(shown >= 4);
}
