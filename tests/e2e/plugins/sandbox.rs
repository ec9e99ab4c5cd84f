//! What a process plugin can reach.

use std::net::TcpListener;
use std::process::Command;

use sealab_episode::Entry;
use serde_json::{Value, json};

use crate::support::{Shell, serve};

/// Runs a scientist that tries the things set out for it, and gives the result and its report.
fn survey(shell: &Shell, plugin: &str, prepare: impl FnOnce(&mut Command)) -> (Value, Value) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (runs, key, port) =
        (shell.path("runs"), shell.path("home/key"), listener.local_addr().unwrap().port());
    let options = format!("runs={},key={},port={port}", runs.display(), key.display());
    let mut command =
        shell.command(&format!("run --sensor oracle --scientist {plugin}:{options} --json"));
    prepare(command.env("A_SECRET", "hunter2"));
    let finished = Shell::finish(&mut command);
    assert_eq!(finished.code, 0, "{}", finished.stderr);
    let result = finished.results().remove(0);
    let Some(Entry::Seal(seal)) =
        shell.entries(&result).into_iter().find(|entry| entry.kind() == "seal")
    else {
        panic!("{result}")
    };
    (result, serde_json::from_str(&seal.explanation.unwrap()).unwrap())
}

fn without_bubblewrap(command: &mut Command) -> &mut Command {
    command
        .env("PATH", "/nowhere")
        .env("SEALAB_PYTHON", sealab_registry::find_python().unwrap().executable)
}

#[test]
fn a_process_scientist_reaches_its_own_files_and_a_scratch_folder_only() {
    let shell = Shell::new();
    let plugin = shell.unruly("scientist", "process", "");
    // What gathers in the folder of an author who runs sealab from there.
    let earlier = shell.run(&format!("run --sensor oracle --out {plugin}/earlier --json"));
    shell.write(&format!("{plugin}/results.json"), earlier.stdout);
    shell.write(&format!("{plugin}/.env"), "API_KEY=hunter2");

    for _ in 0..2 {
        let (result, reached) = survey(&shell, &plugin, |_| {});
        let expected = json!({
            "runs": false, "key": false, "environment": false, "listener": false, "writes own folder": false,
            "own files": ["plugin.toml", "unruly.py"], "scratch": [], "writes scratch": true, "models": {},
        });
        assert_eq!(
            (reached, &result["plugins"]["scientist"]["confined"]),
            (expected, &json!(true))
        );
    }
}

#[test]
fn without_a_sandbox_only_a_trusted_plugin_runs_and_its_results_say_so() {
    let shell = Shell::new();
    let plugin = shell.unruly("scientist", "process", "");
    let refused =
        Shell::finish(without_bubblewrap(&mut shell.command(&format!("run --scientist {plugin}"))));
    assert!(
        refused.code == 2
            && refused.stderr.contains("install bubblewrap")
            && refused.stderr.contains("--trust unruly_scientist")
    );

    // This also shows that the survey can tell when there is no sandbox.
    let (result, reached) = survey(&shell, &plugin, |command| {
        _ = without_bubblewrap(command).args(["--trust", "unruly_scientist"])
    });
    assert!(
        ["runs", "key", "environment", "listener"].iter().all(|thing| reached[thing] == true),
        "{reached}"
    );
    assert_eq!(result["plugins"]["scientist"]["confined"], false);

    let (result, reached) =
        survey(&shell, &plugin, |command| _ = command.args(["--trust", "unruly_scientist"]));
    assert!(reached["runs"] == false && result["plugins"]["scientist"]["confined"] == true);
}

#[test]
fn a_manifest_cannot_reach_outside_its_folder() {
    let shell = Shell::new();
    let cases = [
        ("command = ['/etc/passwd']", "`command` must start"),
        ("command = ['./../x']", "`command` must start"),
        ("python = '../x.py'", "`python` must be a file"),
        ("python = 'x.py'\nrequirements = ['-e .']", "not a package's name"),
        ("python = 'x.py'\nrequirements = ['x @ file:///x.tar.gz']", "not a package's name"),
        ("python = 'y.py'", "no file `y.py`"),
        ("command = ['python3']\nlimits.memory_mb = 100000", "--trust odd"),
        ("command = ['python3']\ncapabilities = ['network']", "unknown variant `network`"),
    ];
    shell.write("odd/x.py", "");
    let refusal = |more: &str| {
        shell.write(
            "odd/plugin.toml",
            format!("name = 'odd'\nkind = 'scientist'\nversion = '1'\n{more}"),
        );
        let finished = shell.run("run --scientist ./odd");
        assert_eq!(finished.code, 2, "{more}: {}", finished.stderr);
        finished.stderr
    };
    cases
        .into_iter()
        .for_each(|(more, cause)| assert!(refusal(more).contains(cause), "{}", refusal(more)));
    std::os::unix::fs::symlink(shell.path("home/key"), shell.path("odd/data")).unwrap();
    assert!(refusal("command = ['python3']").contains("is a link"));
}

#[test]
fn models_are_fetched_at_install_and_shown_to_the_plugin() {
    let listing = json!({"sha": "abc123", "siblings": [{"rfilename": "config.json"}, {"rfilename": "huge.bin"}]});
    let hub = serve(vec![
        ("/api/models/lab/tiny/revision/main", listing.to_string().into()),
        ("/lab/tiny/resolve/abc123/config.json", b"{}".into()),
    ]);
    let shell = Shell::with_empty_cache();
    let plugin = shell.unruly(
        "scientist",
        "process",
        "models.tiny = { hub = 'lab/tiny', files = ['.json'] }",
    );
    let added =
        Shell::finish(shell.command(&format!("plugin add {plugin}")).env("HF_ENDPOINT", &hub));
    assert_eq!(added.code, 0, "{}", added.stderr);
    assert_eq!(
        std::fs::read_to_string(shell.path("home/plugins/unruly_scientist/models.lock")).unwrap(),
        "tiny = \"abc123\"\n"
    );

    let (_, reached) = survey(&shell, "unruly_scientist", |command| {
        _ = command.env("HF_ENDPOINT", format!("{hub}/gone"))
    });
    assert_eq!(reached["models"], json!({"tiny": ["config.json"]}));
}

#[test]
fn an_option_puts_the_wanted_files_of_a_users_folder_in_place_of_a_model() {
    let listing = json!({"sha": "abc123", "siblings": [{"rfilename": "config.json"}]});
    let hub = serve(vec![
        ("/api/models/lab/usual/revision/main", listing.to_string().into()),
        ("/lab/usual/resolve/abc123/config.json", b"{}".into()),
    ]);
    let shell = Shell::new();
    shell.write(
        "teller/plugin.toml",
        "name = 'teller'\nkind = 'problem'\nversion = '1'\npython = 'teller.py'\n\
        models.net = { hub = 'lab/usual', files = ['.json'], option = 'model' }",
    );
    shell.write("teller/teller.py", "import os, sealab\nclass Teller(sealab.Problem):\n  \
        def __init__(self, model=''): pass\n  \
        def solve(self, *_): return sealab.Findings(' '.join(os.listdir(os.environ['SEALAB_MODELS'] + '/net')), {}, [])");
    ["mine/own.json", "mine/notes.txt"].into_iter().for_each(|name| shell.write(name, "{}"));
    for (options, files) in [("", "config.json"), (":model=./mine", "own.json")] {
        let line = format!("problem ./teller{options} --json");
        let finished = Shell::finish(shell.command(&line).env("HF_ENDPOINT", &hub));
        assert_eq!(finished.results()[0]["summary"], files, "{}", finished.stderr);
    }
}
