//! What users see when they make a mistake.

use std::fs;

use crate::support::{Shell, universe};

fn slide() -> String {
    fs::read_to_string(universe("slide")).unwrap()
}

/// Each transcript must end in exit code 2, and leave no ledger.
fn refusals(shell: &Shell, transcripts: &[String]) -> String {
    transcripts
        .iter()
        .for_each(|transcript| assert!(transcript.ends_with("[exit 2]\n"), "{transcript}"));
    assert!(!shell.path("runs").exists());
    transcripts.join("\n")
}

#[test]
fn bad_arguments() {
    let shell = Shell::new();
    shell.write("attraction.toml", fs::read(universe("attraction")).unwrap());
    let lines = [
        "run orbti",
        "run missing.toml",
        "run --sensor sonar",
        "run --scientist oracle",
        "run --sensor attraction.toml",
        "run --sensor noisy_oracle:sgima=1",
        "run --sensor noisy_oracle:sigma=wide",
        "run --sensor noisy_oracle:sigma=-1",
        "run --sensor noisy_oracle:1",
        "run --form inverse",
        "run --camera 4",
        "run --seeds 5..5",
        "run attraction.toml --sensor classical",
        "simulate orbit --set sped=3",
        "simulate orbit --set speed=fast",
        "simulate orbit --seconds -1",
        "simulate attraction.toml --video film.mp4",
        "simulate orbit --video film.gif",
        "verify nowhere",
        "verify .",
    ];
    insta::assert_snapshot!(refusals(&shell, &lines.map(|line| shell.transcript(line))));
}

#[test]
fn bad_universe_files() {
    let shell = Shell::new();
    let edits = [
        ("x'' = -stickiness * x'; y'' = 0\"", "\"\"\ny'' = 0\nx'' = -stikiness * x'\n\"\"\""),
        ("x' = push", "x' = push +"),
        ("; y' = 0", ""),
        ("; y'' = 0", ""),
        ("[controls]", "[control]"),
        ("min = 50, max = 300", "min = 300, max = 50"),
        ("min = 50", "min = \"50\""),
        ("push = {", "t = {"),
        ("[0.2, 0.4]", "[0.4, 0.2]"),
        ("{ stickiness =", "{ push = [1, 2], stickiness ="),
        ("x = \"x\"", "x = \"z\""),
        ("observe = [\"x\", \"y\"]", "observe = [\"x\", \"y\", \"x'\"]"),
        ("name = \"slide\"", "name = \"../slide\""),
        ("[bodies]", "[tests]\nkeep = [\"x > edge\"]\n[bodies]"),
        ("[controls]", "design = [{ controls = { push = 10 } }]\n[controls]"),
        ("-stickiness * x'", "stickiness * x^3"),
        (
            "-stickiness * x'; y'' = 0",
            "-900 * sin(x) + 900 * stickiness * 3 * cos(20 * t) - x'; y'' = 0",
        ),
    ];
    let transcripts = edits.map(|(old, new)| {
        assert!(slide().contains(old), "{old}");
        shell.write("slide.toml", slide().replace(old, new));
        shell.transcript("run slide.toml --sensor oracle --key k")
    });
    insta::assert_snapshot!(refusals(&shell, &transcripts));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_world() {
    let shell = Shell::new();
    let text = fs::read_to_string(universe("pendulum")).unwrap();
    shell.write("clean.toml", &text);
    shell.write("saved/universe.toml", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let [clean, saved] = ["clean.toml", "saved"]
        .map(|path| shell.json(&format!("run {path} --sensor noisy_oracle")).remove(0));
    assert_eq!(
        (&clean["error"], &clean["true_constants"]),
        (&saved["error"], &saved["true_constants"])
    );
    assert_eq!(shell.json("verify runs").len(), 2);
}

#[test]
fn oversized_and_undecodable_files_are_refused() {
    let shell = Shell::new();
    shell.write("huge.toml", "#".repeat(2 << 20));
    shell.write("utf16.toml", b"\xff\xfen\0a\0");
    shell.write("deep.toml", format!("name = {}", "[".repeat(100_000)));
    for (name, cause) in [("huge", "at most"), ("utf16", "UTF-8"), ("deep", "recurs")] {
        let finished = shell.run(&format!("run {name}.toml"));
        assert!(
            finished.code == 2 && finished.stderr.contains(cause) && finished.stderr.len() < 2000,
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn a_diverging_simulation_prints_what_it_has_and_says_where_it_ended() {
    let shell = Shell::new();
    shell.write("slide.toml", slide().replace("-stickiness * x'", "stickiness * x^2"));
    let finished = shell.run("simulate slide.toml");
    assert!(
        finished.code == 1
            && finished.stderr.contains("diverges")
            && finished.stdout.ends_with(",,\n")
    );
}

#[test]
fn text_in_a_file_cannot_drive_the_terminal() {
    let shell = Shell::new();
    shell.write("slide.toml", slide().replace("A sled", "\\u001b]0;title\\u0007A sled"));
    let output = shell
        .command("run slide.toml --sensor oracle")
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("\x1b[1m") && text.contains("A sled") && !text.contains("\x1b]"));
}
