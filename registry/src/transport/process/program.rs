//! What a process plugin needs besides its own files: an interpreter, packages and models.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sealab_sdk::{Error, Result};

use super::models;
use super::python::{Environment, find_python};
use crate::package::FileSet;
use crate::tool::at;
use crate::{Home, Manifest};

pub(crate) struct Program {
    pub(super) runner: Runner,
    /// The folder of each model.
    pub(super) models: BTreeMap<String, PathBuf>,
}

pub(super) enum Runner {
    Python(Environment),
    /// An interpreter that is installed on this machine.
    Installed(PathBuf),
    /// One of the plugin's own files.
    Own,
}

impl Program {
    /// Fetches what is missing, and writes what it settled on into lock files among `files`,
    /// where it counts in the digest. None of the plugin's code runs. No lock holds for the models
    /// that are `unpinned`.
    pub(crate) fn prepare(
        manifest: &Manifest,
        unpinned: &[String],
        files: &mut FileSet,
        home: &Home,
    ) -> Result<Self> {
        let own = manifest
            .python
            .as_deref()
            .or(manifest.command.first().and_then(|word| word.strip_prefix("./")));
        if let Some(missing) = own.filter(|file| !files.contains_key(file.trim_start_matches("./")))
        {
            return Err(Error::invalid(format!("plugin `{}` has no file `{missing}`", manifest.name))
                .hint("hidden files, and those in folders named `runs`, `target` or `venv`, are no part of a plugin"));
        }
        let runner = match manifest.command.first().map(String::as_str) {
            None => Runner::Python(Environment::prepare(manifest, files, home)?),
            Some(_) if own.is_some() => Runner::Own,
            // What is on the PATH may be a version manager's script, which is useless in a sandbox.
            Some("python" | "python3") => Runner::Installed(find_python()?.executable),
            Some(name) => {
                let missing = |_| {
                    Error::invalid(format!(
                        "plugin `{}` needs the program `{name}`, which is not installed",
                        manifest.name
                    ))
                };
                Runner::Installed(
                    which::which(name)
                        .map_err(missing)?
                        .canonicalize()
                        .map_err(at(Path::new(name)))?,
                )
            }
        };
        Ok(Self { runner, models: models::fetch_all(manifest, unpinned, files, home)? })
    }
}
