//! A locked virtual environment for each Python plugin.
//!
//! Only wheels are installed, by a pip that lives elsewhere, and the environment's Python never
//! runs outside the sandbox. So no code of a plugin's choosing runs while it is installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::{Dir, include_dir};
use sealab_sdk::{Error, Result};
use serde::Deserialize;

use crate::package::{
    FileSet, digest_of_files, digest_of_text, embedded_files, read_text, write_files,
};
use crate::tool::{at, output_of};
use crate::{Home, Manifest};

static SDK: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/embedded/python-sdk");
const LOCK_FILE: &str = "requirements.lock";
const OLDEST: [u32; 2] = [3, 11];
const DESCRIBE: &str = "import json, os, sys; print(json.dumps(dict(\
    executable=os.path.realpath(sys._base_executable), version=sys.version_info[:2])))";

#[derive(Clone, Debug, Deserialize)]
pub struct Python {
    pub executable: PathBuf,
    pub version: [u32; 2],
}

pub(super) struct Environment {
    pub python: Python,
    pub folder: PathBuf,
    /// The folder that holds the `sealab` package.
    pub sdk: PathBuf,
}

#[derive(Deserialize)]
struct PipReport {
    install: Vec<Installed>,
}

#[derive(Deserialize)]
struct Installed {
    metadata: Pin,
}

#[derive(Deserialize)]
struct Pin {
    name: String,
    version: String,
}

/// The interpreter behind `SEALAB_PYTHON`, or else behind `python3`.
pub fn find_python() -> Result<Python> {
    let hint = "install Python 3.11 or later (`sudo apt install python3-venv`), or set SEALAB_PYTHON to one";
    let program = std::env::var_os("SEALAB_PYTHON").unwrap_or_else(|| "python3".into());
    let description = output_of(Command::new(program).args(["-I", "-S", "-c", DESCRIBE]))
        .map_err(|error| error.hint(hint))?;
    let python: Python = serde_json::from_str(&description)
        .map_err(|cause| Error::failed(format!("that is no Python: {cause}")).hint(hint))?;
    if python.version < OLDEST {
        return Err(
            Error::failed(format!("Python {} is too old", python.version_text())).hint(hint)
        );
    }
    Ok(python)
}

impl Python {
    pub fn version_text(&self) -> String {
        format!("{}.{}", self.version[0], self.version[1])
    }

    /// Fails where the distribution has split `venv` off.
    pub fn check_venv(&self) -> Result<()> {
        let missing = |_| {
            Error::failed("Python lacks its `venv` module").hint("sudo apt install python3-venv")
        };
        output_of(Command::new(&self.executable).args(["-I", "-c", "import ensurepip"]))
            .map(drop)
            .map_err(missing)
    }

    fn module(&self, name: &str) -> Command {
        let mut command = Command::new(&self.executable);
        command.args(["-I", "-m", name]);
        command
    }

    /// A name in the cache for something that depends on this interpreter and on `recipe`.
    fn cache_name(&self, name: &str, recipe: &str) -> String {
        format!("python/{name}-{}", &digest_of_text(&format!("{self:?} {recipe}"))[..16])
    }
}

impl Environment {
    pub fn prepare(manifest: &Manifest, files: &mut FileSet, home: &Home) -> Result<Self> {
        let python = find_python()?;
        let locked = files
            .get(LOCK_FILE)
            .map(|file| String::from_utf8_lossy(&file.bytes).into_owned())
            .unwrap_or_default();
        let pins: Vec<&str> = locked
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect();
        let wanted: Vec<&str> =
            manifest.requirements.iter().map(String::as_str).chain(["numpy"]).collect();
        if let Some(odd) = wanted.iter().chain(&pins).find(|requirement| !is_by_name(requirement)) {
            return Err(Error::invalid(format!("plugin `{}` requires {odd:?}, which is not a package's name and version", manifest.name))
                .hint("write requirements as `scipy` or `scipy>=1.11`; paths, addresses and pip's options are not allowed"));
        }

        let install = |folder: &Path| {
            install(&python, &wanted, &pins, folder, home)
                .map_err(|error| error.within(format!("plugin `{}`", manifest.name)))
        };
        // An environment made without pins serves those pins too, as when its plugin is then added.
        let unpinned = python.cache_name(&manifest.name, &format!("{wanted:?}"));
        let agrees = pins.is_empty()
            || read_text(&home.cache.join(&unpinned).join(LOCK_FILE))
                .is_ok_and(|text| text == locked);
        let name = if agrees {
            unpinned
        } else {
            python.cache_name(&manifest.name, &format!("{wanted:?} {pins:?}"))
        };
        let folder = home.cached(&name, install)?;
        files.insert(LOCK_FILE.into(), read_text(&folder.join(LOCK_FILE))?.into_bytes().into());
        Ok(Self { sdk: unpack_sdk(&python, home)?, python, folder })
    }
}

fn install(
    python: &Python,
    wanted: &[&str],
    pins: &[&str],
    folder: &Path,
    home: &Home,
) -> Result<()> {
    eprintln!("installing {} into a new Python environment", wanted.join(", "));
    let tools = home.cached(&python.cache_name("pip", ""), |folder| {
        python.check_venv().and_then(|()| output_of(python.module("venv").arg(folder))).map(drop)
    })?;
    output_of(python.module("venv").arg("--without-pip").arg(folder))?;
    let (lock, report) = (folder.join(LOCK_FILE), folder.join("report.json"));
    fs::write(&lock, pins.join("\n")).map_err(at(&lock))?;

    let mut pip = Command::new(tools.join("bin/python"));
    pip.args([
        "-I",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-input",
        "--only-binary",
        ":all:",
        "--constraint",
    ])
    .arg(&lock);
    pip.arg("--target")
        .arg(folder.join(format!("lib/python{}/site-packages", python.version_text())));
    // In the new, empty folder no requirement can be taken for the name of a file.
    output_of(pip.arg("--report").arg(&report).args(wanted).current_dir(folder))?;

    let report: PipReport =
        serde_json::from_slice(&fs::read(&report).map_err(at(&report))?).map_err(at(&report))?;
    let mut lines: Vec<String> = report
        .install
        .iter()
        .map(|Installed { metadata: Pin { name, version } }| format!("{name}=={version}\n"))
        .collect();
    lines.sort();
    fs::write(&lock, format!("# Python {}\n{}", python.version_text(), lines.concat()))
        .map_err(at(&lock))
}

fn unpack_sdk(python: &Python, home: &Home) -> Result<PathBuf> {
    let mut files = embedded_files(&SDK, "sealab");
    files.retain(|name, _| name.ends_with(".py"));
    home.cached(&python.cache_name("sdk", &digest_of_files(&files)), |folder| {
        write_files(&files, folder)?;
        // The sandbox cannot write bytecode, and every episode starts a new process.
        output_of(python.module("compileall").arg("-q").arg(folder)).map(drop)
    })
}

fn is_by_name(requirement: &str) -> bool {
    requirement.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !requirement.contains(" -")
        && requirement.chars().all(|c| c.is_ascii_alphanumeric() || "._-[],<>=!~*+ ".contains(c))
}
