//! The command line that starts a process plugin, under bubblewrap where there is one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use sealab_sdk::{Error, Result};
use tempfile::TempDir;

use super::program::{Program, Runner};
use super::supervisor::{Job, MAX_TASKS};
use super::{find_python, relay};
use crate::package::write_files;
use crate::tool::{at, output_of};
use crate::{Capability, Package, fresh_secret};

const SCRATCH_BYTES: u64 = 512 << 20;
const MAX_OPEN_FILES: u32 = 1024;
/// The system's programs and libraries, without the parts of `/usr` where people keep their work.
const SYSTEM: [&str; 10] = [
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/usr/share/nodejs",
];

/// All that it takes to start one more instance.
pub(in crate::transport) struct Recipe {
    /// Bubblewrap, unless a trusted plugin has to do without.
    sandbox: Option<PathBuf>,
    /// Bubblewrap's arguments for what only this plugin sees.
    mounts: Vec<OsString>,
    words: Vec<OsString>,
    environment: Vec<(&'static str, OsString)>,
    memory: u64,
    gpu: bool,
    has_relay: bool,
    /// What to call the plugin, if what it prints is to be shown.
    echo_as: Option<String>,
    /// A copy of the plugin's files.
    snapshot: TempDir,
}

/// Bubblewrap, if it is installed and this system lets it work.
pub fn find_sandbox() -> Result<PathBuf> {
    static SANDBOX: OnceLock<Result<PathBuf>> = OnceLock::new();
    let probe = || {
        let missing =
            |_| Error::invalid("bubblewrap is not installed").hint("sudo apt install bubblewrap");
        let program = which::which("bwrap").map_err(missing)?;
        output_of(confine(&program, &[], None).arg("/bin/true")).map_err(|error| {
            Error::invalid(error.message).hint("it takes bubblewrap 0.7 or later, util-linux, and a system or container that allows user namespaces")
        })?;
        Ok(program)
    };
    SANDBOX.get_or_init(probe).clone()
}

impl Recipe {
    pub fn new(program: &Program, package: &Package, verbose: bool) -> Result<Self> {
        let manifest = &package.manifest;
        let sandbox = match find_sandbox() {
            Ok(sandbox) => Some(sandbox),
            Err(_) if package.trusted => None,
            Err(Error { message, hint, .. }) => {
                let trust =
                    format!("or, to let it do all that you can, add `--trust {}`", manifest.name);
                return Err(Error::invalid(format!("there is no sandbox to run it in: {message}"))
                    .hint(format!("{}; {trust}", hint.unwrap_or_default())));
            }
        };
        let mut recipe = Self {
            sandbox,
            mounts: Vec::new(),
            words: Vec::new(),
            environment: Vec::new(),
            memory: manifest.memory(package.trusted)?,
            gpu: manifest.asks_for(Capability::Gpu),
            has_relay: manifest.asks_for(Capability::Chat),
            echo_as: verbose.then(|| manifest.name.clone()),
            snapshot: TempDir::new().map_err(at(&std::env::temp_dir()))?,
        };

        let copy = recipe.snapshot.path().join("plugin");
        write_files(&package.files, &copy)?;
        let folder = recipe.show(&copy, "/plugin");
        let own = |word: &String| {
            word.strip_prefix("./").map_or_else(|| word.into(), |file| folder.join(file).into())
        };
        recipe.words = manifest.command.iter().map(own).collect();
        match &program.runner {
            Runner::Own => {}
            Runner::Installed(interpreter) => {
                recipe.words[0] = recipe.show_interpreter(interpreter).into()
            }
            Runner::Python(environment) => {
                recipe.show_interpreter(&environment.python.executable);
                let (python, sdk) = (
                    recipe.show(&environment.folder, "/env").join("bin/python"),
                    recipe.show(&environment.sdk, "/sdk"),
                );
                let file = folder.join(manifest.python.as_deref().unwrap_or_default());
                recipe.words = vec![python.into(), "-m".into(), "sealab".into(), file.into()];
                recipe.environment.push(("PYTHONPATH", sdk.into()));
            }
        }
        if recipe.has_relay {
            let python = recipe.show_interpreter(&find_python()?.executable);
            let arguments = ["-I", "-S", "-c", relay::SCRIPT].map(OsString::from);
            recipe.words.splice(..0, [python.into()].into_iter().chain(arguments));
        }
        recipe.show_models(program)?;
        if recipe.gpu {
            recipe.show_gpu();
        }
        Ok(recipe)
    }

    /// Runs a Python plugin's file as a plain script, whose output is not buffered.
    pub(super) fn without_the_sdk(mut self) -> Self {
        self.words.splice(1..3, ["-u".into()]);
        self
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandbox.is_some()
    }

    pub(super) fn job(&self) -> Result<Job> {
        let (mut command, scratch) = match &self.sandbox {
            Some(bubblewrap) => {
                // Graphics drivers reserve far more memory than they use.
                let mut command =
                    confine(bubblewrap, &self.mounts, (!self.gpu).then_some(self.memory));
                command.args(&self.words);
                (command, None)
            }
            None => {
                let (mut command, scratch) = (
                    Command::new(&self.words[0]),
                    TempDir::new().map_err(at(&std::env::temp_dir()))?,
                );
                command.args(&self.words[1..]).env_clear().current_dir(&scratch);
                (command, Some(scratch))
            }
        };
        let home = scratch.as_ref().map_or(Path::new("/tmp"), TempDir::path);
        command.envs([("HOME", home), ("TMPDIR", home)]).envs(self.environment.iter().cloned());
        // One thread and a fixed hash seed make numerical results repeat.
        command.envs([
            ("PATH", "/usr/bin:/bin"),
            ("LANG", "C.UTF-8"),
            ("PYTHONHASHSEED", "0"),
            ("OMP_NUM_THREADS", "1"),
        ]);
        let relay_token = self.has_relay.then(fresh_secret).transpose()?;
        let relay_token = relay_token.map(|secret| format!("sealab-{}", hex::encode(secret.0)));
        if let Some(token) = &relay_token {
            command.envs([("OPENAI_API_KEY", token), ("ANTHROPIC_API_KEY", token)]);
        }
        Ok(Job {
            command,
            relay_token,
            sandboxed: self.is_sandboxed(),
            memory: self.memory,
            echo_as: self.echo_as.clone(),
            scratch,
        })
    }

    /// Lets the plugin read `path`, and gives the place where it will find it.
    fn show(&mut self, path: &Path, place: impl AsRef<Path>) -> PathBuf {
        self.mounts.extend(["--ro-bind-try".into(), path.into(), place.as_ref().into()]);
        if self.is_sandboxed() { place.as_ref().into() } else { path.into() }
    }

    /// An interpreter in `PREFIX/bin` keeps its library in `PREFIX/lib`.
    fn show_interpreter(&mut self, executable: &Path) -> PathBuf {
        if !SYSTEM.iter().any(|folder| executable.starts_with(folder)) {
            self.show(executable, executable);
            if let Some(library) = executable
                .parent()
                .filter(|folder| folder.ends_with("bin"))
                .map(|bin| bin.with_file_name("lib"))
            {
                self.show(&library, &library);
            }
        }
        executable.into()
    }

    fn show_models(&mut self, program: &Program) -> Result<()> {
        let links = self.snapshot.path().join("models");
        std::fs::create_dir(&links).map_err(at(&links))?;
        for (name, folder) in &program.models {
            let place = self.show(folder, format!("/model-files/{name}"));
            std::os::unix::fs::symlink(place, links.join(name)).map_err(at(&links))?;
        }
        let place = self.show(&links, "/models");
        self.environment.push(("SEALAB_MODELS", place.into()));
        Ok(())
    }

    fn show_gpu(&mut self) {
        let is_graphics = |path: &PathBuf| {
            ["/dev/nvidia", "/dev/dri", "/dev/kfd", "/dev/dxg"]
                .iter()
                .any(|start| path.to_string_lossy().starts_with(start))
        };
        for device in std::fs::read_dir("/dev")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_graphics)
        {
            self.mounts.extend(["--dev-bind".into(), device.clone().into(), device.into()]);
        }
        self.show(Path::new("/sys"), "/sys");
    }
}

/// The start of a command that runs its remaining arguments in the sandbox.
fn confine(bubblewrap: &Path, mounts: &[OsString], memory: Option<u64>) -> Command {
    let mut command = Command::new(bubblewrap);
    // The plugin can read the environment of bubblewrap itself, so that is the one to clear.
    command.env_clear().args([
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
        "--cap-drop",
        "ALL",
        "--hostname",
        "sandbox",
    ]);
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    for scratch in ["/tmp", "/dev/shm"] {
        command.args(["--size", &SCRATCH_BYTES.to_string(), "--tmpfs", scratch]);
    }
    command.args(SYSTEM.iter().flat_map(|path| ["--ro-bind-try", path, path])).args(mounts);
    command.args([
        "--remount-ro",
        "/dev",
        "--remount-ro",
        "/",
        "--chdir",
        "/tmp",
        "--",
        "/usr/bin/prlimit",
        "--core=0",
    ]);
    command.args([
        format!("--nproc={MAX_TASKS}"),
        format!("--nofile={MAX_OPEN_FILES}"),
        format!("--fsize={SCRATCH_BYTES}"),
    ]);
    command.args(memory.map(|bytes| format!("--data={bytes}"))).arg("--");
    command
}
