//! Runs the binary as a user would, in a folder and with a home of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sealab_episode::Entry;
use sealab_ledger::Chain;
use serde_json::Value;
use tempfile::TempDir;

pub struct Shell(TempDir);

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    /// Compiled WebAssembly and Python environments are kept between tests, and between runs.
    pub fn new() -> Self {
        let (shell, cache) =
            (Self::with_empty_cache(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        [&cache, &shell.path("home")].into_iter().try_for_each(fs::create_dir_all).unwrap();
        std::os::unix::fs::symlink(cache, shell.path("home/cache")).unwrap();
        shell
    }

    pub fn with_empty_cache() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealab"));
        command.args(line.split_whitespace()).current_dir(&self.0).env_clear();
        // What finds programs and packages on this machine stays.
        let stays = |name: &str| {
            ["PATH", "HOME", "PIP_", "PYENV_", "RUSTUP_", "SSL_"]
                .iter()
                .any(|start| name.starts_with(start))
                || name.to_lowercase().ends_with("_proxy")
        };
        command
            .envs(std::env::vars().filter(|(name, _)| stays(name)))
            .env("SEALAB_HOME", self.path("home"));
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        Self::finish(&mut self.command(line))
    }

    pub fn finish(command: &mut Command) -> Finished {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The results of a command that must succeed.
    pub fn json(&self, line: &str) -> Vec<Value> {
        let finished = self.run(&format!("{line} --json"));
        assert_eq!(finished.code, 0, "{}{}", finished.stdout, finished.stderr);
        finished.results()
    }

    /// The ledger of one of `run`'s results.
    pub fn entries(&self, result: &Value) -> Vec<Entry> {
        Chain::parse(&fs::read_to_string(self.path(result["ledger"].as_str().unwrap())).unwrap())
            .unwrap()
            .entries
    }

    /// The command, its exit code and all that it printed.
    pub fn transcript(&self, line: &str) -> String {
        let Finished { code, stdout, stderr } = self.run(line);
        format!("$ sealab {line}\n{stdout}{stderr}[exit {code}]\n")
    }
}

impl Finished {
    pub fn results(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The mean of a number, or the share of a flag, over results.
pub fn mean(results: &[Value], key: &str) -> f64 {
    let number =
        |result: &Value| result[key].as_bool().map(f64::from).or(result[key].as_f64()).unwrap();
    results.iter().map(number).sum::<f64>() / results.len() as f64
}
