//! Runs the binary as a user would, in a folder and with a home of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Shell(TempDir);

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    pub fn new() -> Self {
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
        command
            .env("SEALAB_HOME", self.path("home"))
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        let output = self.command(line).output().unwrap();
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
