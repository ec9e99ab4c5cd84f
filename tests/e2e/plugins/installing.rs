//! `plugin add`, `list` and `remove`, and whom the host trusts.

use std::fs;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::support::{Shell, serve, universe};

fn slide() -> Vec<u8> {
    fs::read(universe("slide")).unwrap()
}

fn in_shell(shell: &Shell, script: &str) {
    assert!(
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(shell.path(""))
            .status()
            .unwrap()
            .success()
    );
}

fn refusal(shell: &Shell, line: &str) -> String {
    let finished = shell.run(line);
    assert_eq!(finished.code, 2, "{}{}", finished.stdout, finished.stderr);
    finished.stderr
}

#[test]
fn a_plugin_is_added_run_by_name_verified_and_removed() {
    let shell = Shell::new();
    let folder = shell.example("plugins/universes/billiards", "wasm");
    let added = shell.json(&format!("plugin add {folder}")).remove(0);
    assert_eq!(shell.json(&format!("plugin add {folder}"))[0], added);
    fs::remove_dir_all(shell.path(&folder)).unwrap();

    assert!(shell.json("plugin list").contains(&added));
    assert!(
        fs::read_to_string(shell.path("home/plugins.lock")).unwrap().starts_with("version = 1\n")
    );
    let result = shell.json("run billiards --sensor oracle --scientist idle").remove(0);
    assert_eq!(result["plugins"]["universe"]["digest"], added["digest"]);
    assert_eq!(shell.json("verify runs")[0]["truth_recomputed"], true);

    shell.json("plugin remove billiards");
    assert!(
        refusal(&shell, "run billiards").contains("unknown universe")
            && !shell.path("home/plugins/billiards").exists()
    );
    assert_eq!(shell.json("verify runs")[0]["truth_recomputed"], false);
    assert!(refusal(&shell, "plugin remove billiards").contains("unknown installed plugin"));
    assert!(refusal(&shell, "plugin remove orbit").contains("built in"));
}

#[test]
fn a_changed_artefact_is_refused() {
    let shell = Shell::new();
    shell.write("slide.toml", slide());
    let sources = [
        "slide.toml".into(),
        shell.unruly("universe", "wasm", ""),
        shell.unruly("scientist", "process", ""),
    ];
    sources.iter().for_each(|source| drop(shell.json(&format!("plugin add {source}"))));
    let cases = [
        ("slide/universe.toml", "run slide"),
        ("unruly_universe/plugin.wasm", "run unruly_universe"),
        ("unruly_scientist/unruly.py", "run --scientist unruly_scientist"),
    ];
    for (file, line) in cases {
        in_shell(&shell, &format!("echo >> home/plugins/{file}"));
        assert!(refusal(&shell, line).contains("has changed since it was installed"));
    }
}

#[test]
fn a_name_is_never_taken_over() {
    let shell = Shell::new();
    shell.write("slide.toml", slide());
    shell.json("plugin add slide.toml");
    in_shell(
        &shell,
        "echo '# edited' >> slide.toml; sed 's/\"slide\"/\"orbit\"/' slide.toml > orbit.toml",
    );
    assert!(refusal(&shell, "plugin add slide.toml").contains("plugin remove slide"));
    assert!(refusal(&shell, "plugin add orbit.toml").contains("built-in"));
    assert_eq!(fs::read(shell.path("home/plugins/slide/universe.toml")).unwrap(), slide());
}

#[test]
fn plugins_added_at_once_are_all_kept() {
    let shell = Shell::new();
    let add = |number| {
        shell.write(
            &format!("{number}.toml"),
            String::from_utf8(slide()).unwrap().replace("\"slide\"", &format!("\"slide{number}\"")),
        );
        shell
            .command(&format!("plugin add {number}.toml"))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    Vec::from_iter((0..8).map(add))
        .into_iter()
        .for_each(|mut child| assert!(child.wait().unwrap().success()));
    assert_eq!(
        shell.json("plugin list").iter().filter(|listing| listing["source"].is_string()).count(),
        8
    );
}

#[test]
fn native_code_runs_only_when_trusted_and_never_for_a_listing() {
    let shell = Shell::new();
    shell.write("loud/plugin.toml", "name = 'loud'\nkind = 'sensor'\nversion = '1'");
    shell.write("loud.c", "#include <stdio.h>\n__attribute__((constructor)) static void ran(void) { fopen(\"ran\", \"w\"); }");
    in_shell(&shell, "cc -shared -fPIC loud.c -o loud/plugin.so");
    shell.json("plugin add ./loud");
    shell.json("plugin list");
    for line in ["run --sensor loud", "run --sensor ./loud", "run --sensor loud --trust another"] {
        assert!(refusal(&shell, line).contains("--trust loud"));
    }
    assert!(shell.run("plugin check ./loud").code == 1 && !shell.path("ran").exists());
    assert!(
        refusal(&shell, "run --sensor loud --trust loud").contains("no entry point")
            && shell.path("ran").exists()
    );

    shell.json(&format!(
        "plugin add {} --trust laggy",
        shell.example("plugins/sensors/laggy", "native")
    ));
    shell.json("run --sensor laggy --scientist idle");
    assert!(refusal(&shell, "run --sensor ./laggy-native").contains("not trusted"));

    let both = shell.example("plugins/universes/billiards", "wasm");
    shell.write(&format!("{both}/plugin.so"), "newer, and never loaded");
    shell.json(&format!("run ./{both} --sensor oracle --scientist idle"));
}

#[test]
fn a_plugin_comes_from_a_git_repository() {
    let shell = Shell::new();
    shell.write("repo/universe.toml", slide());
    let commit = "git add -A; git -c user.name=a -c user.email=a@example.org commit -qm more";
    in_shell(
        &shell,
        &format!("cd repo; git init -q; {commit}; git tag v1; ln -s /etc/passwd link; {commit}"),
    );
    let url = format!("file://{}", shell.path("repo").display());
    assert!(refusal(&shell, &format!("plugin add {url}")).contains("holds a link"));
    let added = shell.json(&format!("plugin add {url}#v1")).remove(0);
    assert_eq!(added["source"].as_str().unwrap().len(), url.len() + 41, "the commit is recorded");
    shell.json("run slide --sensor oracle");

    shell.write("source/plugin.toml", "name = 'rusty'\nkind = 'sensor'\nversion = '1'");
    shell.write("source/Cargo.toml", "[package]\nname = 'rusty'");
    in_shell(&shell, &format!("cd source; git init -q; {commit}"));
    assert!(
        refusal(&shell, &format!("plugin add file://{}", shell.path("source").display()))
            .contains("building it runs")
    );
}

#[test]
fn a_download_needs_its_digest() {
    let shell = Shell::new();
    in_shell(
        &shell,
        &format!("tar czf plugin.tar.gz {}", shell.unruly("scientist", "process", "")),
    );
    let archive = fs::read(shell.path("plugin.tar.gz")).unwrap();
    let [of_archive, of_file] =
        [&archive, &slide()].map(|bytes| hex::encode(Sha256::digest(bytes)));
    let site = serve(vec![("/plugin.tar.gz", archive), ("/slide.toml", slide())]);

    assert!(refusal(&shell, &format!("plugin add {site}/plugin.tar.gz")).contains("--sha256"));
    assert!(
        refusal(&shell, &format!("plugin add {site}/plugin.tar.gz --sha256 {of_file}"))
            .contains(&of_archive)
    );
    assert!(
        shell.run(&format!("plugin add {site}/gone --sha256 {of_file}")).stderr.contains("404")
    );
    assert!(!shell.path("home/plugins").exists());

    shell.json(&format!("plugin add {site}/plugin.tar.gz?token=hunter2 --sha256 {of_archive}"));
    shell.json(&format!("plugin add {site}/slide.toml --sha256 {of_file}"));
    assert!(!fs::read_to_string(shell.path("home/plugins.lock")).unwrap().contains("hunter2"));
    assert_eq!(
        shell.json("run slide --sensor oracle --scientist unruly_scientist")[0]["outcome"],
        "graded"
    );
}
