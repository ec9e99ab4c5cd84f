//! Finds the library of a plugin that is written in Rust.

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::path::{Path, PathBuf};

use sealab_sdk::{Error, Result, read_toml};
use serde::Deserialize;
use walkdir::WalkDir;

use super::read_text;
use crate::tool::at;

/// A plugin that is shipped built is `plugin.wasm` or `plugin.so`, beside its manifest.
pub(crate) const ARTEFACT_STEM: &str = "plugin";

#[derive(Deserialize)]
struct CargoManifest {
    package: Named,
    lib: Option<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

/// Of the libraries shipped in `folder` and those that cargo has built from it, the newest.
/// Without trust WebAssembly comes first, as nothing else may run.
pub(crate) fn find_artefact(folder: &Path, trusted: bool) -> Result<PathBuf> {
    let absolute = folder.canonicalize().map_err(at(folder))?;
    let mut candidates = Vec::from(
        [DLL_EXTENSION, "wasm"].map(|ending| absolute.join(ARTEFACT_STEM).with_extension(ending)),
    );
    let cargo = folder.join("Cargo.toml");
    if cargo.exists() {
        let CargoManifest { package, lib } =
            read_toml(&cargo.display().to_string(), &read_text(&cargo)?)?;
        let package = package.name.unwrap_or_default().replace('/', "_");
        let name = lib.and_then(|lib| lib.name).unwrap_or(package.clone()).replace(['-', '/'], "_");
        let libraries = [
            ("", format!("{DLL_PREFIX}{name}.{DLL_EXTENSION}")),
            ("wasm32-unknown-unknown", format!("{name}.wasm")),
        ];
        let workspaces = absolute.ancestors().filter(|folder| folder.join("Cargo.toml").exists());
        let chosen = std::env::var_os("CARGO_TARGET_DIR").map(|path| absolute.join(path));
        for target in chosen.into_iter().chain(workspaces.map(|workspace| workspace.join("target")))
        {
            for (platform, file) in &libraries {
                for profile in ["debug", "release"].map(|own| target.join(platform).join(own)) {
                    // Only `cargo build` links its library into the profile's folder, not `cargo test`.
                    let builds = profile.join("build").join(&package).read_dir().into_iter();
                    candidates.extend(
                        builds.flatten().flatten().map(|build| build.path().join("out").join(file)),
                    );
                    candidates.push(profile.join(file));
                }
            }
        }
    }
    let built = candidates
        .into_iter()
        .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    let may_run = |path: &Path| trusted || path.extension().is_some_and(|ending| ending == "wasm");
    let (time, path) = built.max_by_key(|(time, path)| (may_run(path), *time)).ok_or_else(|| {
        let error = Error::invalid(format!("the plugin in {} has no code to run", folder.display()));
        match cargo.exists() {
            true => error.hint("run `cargo build --release` there; `--target wasm32-unknown-unknown` makes it WebAssembly"),
            false => error.hint("put a `plugin.wasm` beside `plugin.toml`, or give `python` or `command` in it"),
        }
    })?;

    // The times of a shipped library mean nothing, as copying sets them.
    let is_newer = |file: &PathBuf| {
        file.metadata().and_then(|file| file.modified()).is_ok_and(|edited| edited > time)
    };
    let sources =
        WalkDir::new(folder.join("src")).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let mut sources = sources
        .filter(|file| file.extension().is_some_and(|ending| ending == "rs" || ending == "toml"));
    match sources.find(is_newer).filter(|_| path.parent() != Some(&absolute)) {
        Some(edited) => Err(Error::invalid(format!(
            "{} was changed after the plugin was built",
            edited.display()
        ))
        .hint("build it again with cargo")),
        None => Ok(path),
    }
}
