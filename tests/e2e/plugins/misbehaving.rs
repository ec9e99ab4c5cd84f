//! A plugin that misbehaves ends its own episode, by whose fault it was, and nothing else.

use serde_json::Value;

use crate::support::{Shell, TRANSPORTS};

/// Each way to misbehave, the transports that can survive it, and what the reason must mention.
const WAYS: [(&str, &[&str], &[&str]); 11] = [
    ("panic", &TRANSPORTS, &["as requested"]),
    ("flood", &TRANSPORTS, &["a message of over"]),
    ("shape", &TRANSPORTS, &["values", "frames", "columns"]),
    ("loop", &["wasm", "process"], &["no answer in", "ran out"]),
    ("memory", &["wasm", "process"], &["MB of memory", "MemoryError"]),
    ("exit", &["wasm", "process"], &["crashed", "ended without an answer"]),
    ("garbage", &["process"], &["hello?"]),
    ("version", &["process"], &["interface version 99, where version 1"]),
    ("chatter", &["process"], &["no answer in", "ran out"]),
    ("noise", &["process"], &["printed more than"]),
    ("forks", &["process"], &["more than 256 processes", "temporarily unavailable"]),
];

/// Calls `check` with a shell and the plugin's reference for each way, and checks the reason that it gives.
fn for_each_way(kind: &str, more: &str, check: impl Fn(&Shell, &str) -> String) {
    let shell = Shell::new();
    for (way, transports, causes) in WAYS {
        // Only what never ends gets a short time, so that a busy machine cannot change a reason.
        let seconds = if ["loop", "chatter"].contains(&way) { 0.7 } else { 60.0 };
        let megabytes = if way == "memory" { 64 } else { 1024 };
        for transport in transports {
            let folder = shell.unruly(
                kind,
                transport,
                &format!("{more}\nlimits = {{ seconds = {seconds}, memory_mb = {megabytes} }}"),
            );
            let reason = check(&shell, &format!("{folder}:by={way}"));
            assert!(
                causes.iter().any(|cause| reason.contains(cause)),
                "{way} as {transport}: {reason}"
            );
            assert!(reason.len() < 5000);
        }
    }
    shell.json("verify runs");
}

fn reason(result: &Value, outcome: &str) -> String {
    assert_eq!(result["outcome"], outcome, "{result}");
    result["reason"].as_str().unwrap().into()
}

#[test]
fn a_scientist_forfeits() {
    for_each_way("scientist", "", |shell, plugin| {
        reason(
            &shell.json(&format!(
                "run --sensor oracle --scientist {plugin} --trust unruly_scientist"
            ))[0],
            "forfeit",
        )
    });
}

#[test]
fn a_universe_faults_its_own_episodes_and_the_others_go_on() {
    for_each_way("universe", "", |shell, plugin| {
        let finished = shell.run(&format!("run {plugin} --scientist idle --key k --seeds {SEEDS} --jobs 1 --trust unruly_universe --json"));
        let results = finished.results();
        assert!(
            finished.code == 1 && results[1]["outcome"] == "graded",
            "{}{}",
            finished.stdout,
            finished.stderr
        );
        reason(&results[0], "fault")
    });
}

/// With the key `k`, a wild world and then a calm one.
const SEEDS: &str = "0..2";

#[test]
fn a_sensor_faults() {
    for_each_way("sensor", "", |shell, plugin| {
        let finished = shell.run(&format!("run --sensor {plugin} --trust unruly_sensor --json"));
        assert_eq!(finished.code, 1);
        reason(&finished.results()[0], "fault")
    });
}

#[test]
fn a_problem_fails_and_leaves_a_whole_ledger() {
    for_each_way("problem", "capabilities = ['episodes']", |shell, plugin| {
        let finished = shell.run(&format!("problem --trust unruly_problem {plugin}"));
        assert_eq!(finished.code, 1);
        finished.stderr
    });
}

#[test]
fn gaps_cannot_be_sealed_fitted_or_tested() {
    let shell = Shell::new();
    for transport in TRANSPORTS {
        let run = |kind: &str, line: &str| {
            let plugin = shell.unruly(kind, transport, "");
            shell.run(&format!(
                "run {} --trust unruly_{kind} --json",
                line.replace("PLUGIN", &format!("{plugin}:by=nan"))
            ))
        };
        assert!(
            reason(&run("scientist", "--sensor oracle --scientist PLUGIN").results()[0], "forfeit")
                .contains("not a finite number")
        );
        assert!(
            reason(&run("sensor", "--sensor PLUGIN").results()[0], "forfeit")
                .contains("too little data")
        );
        assert!(
            reason(&run("universe", "PLUGIN --form wild").results()[0], "fault")
                .contains("too few sound tests")
        );
    }
}

#[test]
fn a_capability_that_the_manifest_does_not_ask_for_is_not_granted() {
    let shell = Shell::new();
    for transport in TRANSPORTS {
        let play = |more| {
            let plugin = shell.unruly("scientist", transport, more);
            shell.json(&format!("run --sensor oracle --scientist {plugin}:by=capability --trust unruly_scientist")).remove(0)
        };
        let (greedy, honest) = (play(""), play("capabilities = ['true_form']"));
        assert!(reason(&greedy, "forfeit").contains("true_form") && greedy["told_form"] == false);
        assert!(honest["outcome"] == "graded" && honest["told_form"] == true);

        let finished = shell.run(&format!(
            "problem --trust unruly_problem {}",
            shell.unruly("problem", transport, "")
        ));
        assert!(finished.code == 1 && finished.stderr.contains("used `episodes`, which its"));
    }
}

#[test]
fn a_problem_cannot_seal_in_hindsight_or_open_paths_of_its_own_choosing() {
    let shell = Shell::new();
    let problem = shell.unruly("problem", "wasm", "capabilities = ['episodes']");
    shell.write("slide.toml", std::fs::read(crate::support::universe("slide")).unwrap());
    assert!(
        shell.run(&format!("problem {problem}:by=hindsight")).stderr.contains("cannot be sealed")
    );
    assert!(
        shell
            .run(&format!("problem {problem}:by=path"))
            .stderr
            .contains("unknown universe `./slide.toml`")
    );
    shell.json(&format!("problem {problem}:by=path ./slide.toml"));
}

#[test]
fn unreadable_seals_use_up_the_tries_and_the_episode_bounds_a_scientists_time() {
    let shell = Shell::new();
    let play = |transport, rest: &str| {
        shell
            .json(&format!(
                "run --sensor oracle --scientist {}:by={rest}",
                shell.unruly("scientist", transport, "")
            ))
            .remove(0)
    };
    assert!(reason(&play("process", "types"), "forfeit").contains("3 seals were malformed"));
    for transport in ["wasm", "process"] {
        assert!(reason(&play(transport, "loop --time-limit 1"), "forfeit").contains("1 s ran out"));
    }
}

#[test]
fn code_of_another_kind_than_its_manifest_says_is_refused_before_any_episode() {
    let shell = Shell::new();
    shell.json("plugin new sensor mine");
    for folder in [shell.example("plugins/sensors/laggy", "native"), "./mine".into()] {
        let manifest = std::fs::read_to_string(shell.path(&folder).join("plugin.toml")).unwrap();
        shell.write(
            &format!("{folder}/plugin.toml"),
            manifest.replace("\"sensor\"", "\"scientist\""),
        );
        let finished = shell.run(&format!("run --scientist {folder} --trust laggy"));
        assert!(
            finished.code == 2 && finished.stderr.contains("its code is a sensor"),
            "{}",
            finished.stderr
        );
    }
}

/// A component that answers every call with the same bytes, and may import a function more.
fn parrot(reply: &[u8], import: &str) -> Vec<u8> {
    let (length, data) =
        (reply.len(), String::from_iter(reply.iter().map(|byte| format!("\\{byte:02x}"))));
    let text = format!(
        r#"(component {import}
            (core module $m (memory (export "memory") 1)
                (data (i32.const 0) "\08\00\00\00\{length:02x}\00\00\00{data}")
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
                (func (export "call") (param i32 i32) (result i32) i32.const 0))
            (core instance $i (instantiate $m))
            (func (export "call-plugin") (param "envelope" (list u8)) (result (list u8))
                (canon lift (core func $i "call") (memory (core memory $i "memory")) (realloc (core func $i "realloc")))))"#
    );
    wat::parse_str(text).unwrap()
}

#[test]
fn code_that_is_no_plugin_of_this_interface_is_refused_before_any_episode() {
    let shell = Shell::new();
    let done = b"\x82\xa7version\x01\xa2ok\xa4done";
    let cases: [(&str, Vec<u8>, &str); 6] = [
        (
            "wasm",
            parrot(b"\x82\xa7version\x07\xa2ok\xa4done", ""),
            "interface version 7, where version 1",
        ),
        ("wasm", parrot(b"\xc1 garbage", ""), "no message"),
        ("wasm", parrot(done, ""), "not of the kind `Blueprint`"),
        ("wasm", parrot(done, r#"(import "open-file" (func))"#), "open-file"),
        ("wasm", b"not even close".to_vec(), "no sealab plugin"),
        ("so", b"not even close".to_vec(), "no sealab plugin"),
    ];
    for (number, (ending, bytes, cause)) in cases.into_iter().enumerate() {
        shell.write(
            &format!("odd{number}/plugin.toml"),
            "name = 'odd'\nkind = 'universe'\nversion = '1'",
        );
        shell.write(&format!("odd{number}/plugin.{ending}"), bytes);
        let finished = shell.run(&format!("run ./odd{number} --trust odd"));
        assert!(
            finished.code != 0
                && finished.stderr.contains("universe `odd`")
                && finished.stderr.contains(cause),
            "{}",
            finished.stderr
        );
    }
    assert!(!shell.path("runs").exists());
}
