//! Installed plugins: a folder for each, and one lock file of their digests.

mod fetch;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use sealab_sdk::{Error, Result, read_toml};
use serde::{Deserialize, Serialize};

use crate::home::{draft_beside, synced_draft};
use crate::package::{find_artefact, read_text, write_files};
use crate::tool::{at, output_of};
use crate::{Listing, Package, Registry};
pub(crate) use fetch::get;

const LOCK_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct LockFile {
    version: u32,
    #[serde(default)]
    plugin: Vec<Listing>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Registry {
    /// Installs a copy of the plugin at a path, a git URL, or an https URL with its SHA-256.
    /// None of its code runs, unless it is trusted source code that must be built.
    pub fn add(&self, source: &str, sha256: Option<&str>) -> Result<Listing> {
        let fetched = fetch::fetch(source, sha256)?;
        if fetched.is_download {
            self.build_if_needed(&fetched.path)?;
        }
        let package = Package::read(&fetched.path, self)?;
        let (listing, name) =
            (package.listing(Some(fetched.origin.clone())), &package.manifest.name);
        if self.builtin.iter().any(|builtin| builtin.manifest.name == *name) {
            return Err(Error::invalid(format!("a built-in plugin is named `{name}`"))
                .hint("give yours another `name`"));
        }

        self.change_lock(|installed| {
            if let Some(place) = installed.iter().position(|other| other.manifest.name == *name) {
                if installed[place].digest != listing.digest {
                    return Err(Error::invalid(format!(
                        "a different plugin named `{name}` is installed"
                    ))
                    .hint(format!("to replace it, first run `sealab plugin remove {name}`")));
                }
                installed.remove(place);
            }
            let folder = self.folder_of(name);
            let draft = draft_beside(&folder)?;
            write_files(&package.files, draft.path())?;
            remove_folder(&folder)?;
            fs::rename(&draft, &folder).map_err(at(&folder))?;
            installed.push(listing.clone());
            Ok(listing)
        })
    }

    pub fn remove(&self, name: &str) -> Result<Listing> {
        if self.builtin.iter().any(|builtin| builtin.manifest.name == name) {
            return Err(Error::invalid(format!("`{name}` is built in, and cannot be removed")));
        }
        self.change_lock(|installed| {
            let names = || installed.iter().map(|listing| &listing.manifest.name);
            let place = names()
                .position(|other| other == name)
                .ok_or_else(|| Error::unknown("installed plugin", name, names()))?;
            remove_folder(&self.folder_of(name))?;
            Ok(installed.remove(place))
        })
    }

    pub(crate) fn installed(&self) -> Result<Vec<Listing>> {
        let path = self.lock_path();
        if !path.exists() {
            return Ok(Vec::new());
        }
        let (label, text) = (path.display().to_string(), read_text(&path)?);
        match read_toml(&label, &text)? {
            Versioned { version: LOCK_VERSION } => {
                read_toml(&label, &text).map(|lock: LockFile| lock.plugin)
            }
            Versioned { version } => Err(Error::invalid(format!(
                "{label} has format version {version}, and this sealab reads version {LOCK_VERSION}"
            ))),
        }
    }

    /// Refuses a plugin that is not, to the byte, the one that was installed.
    pub(crate) fn read_installed(&self, listing: &Listing) -> Result<Package> {
        let name = &listing.manifest.name;
        let package = Package::read(&self.folder_of(name), self)?;
        if package.digest != listing.digest {
            return Err(Error::invalid(format!(
                "plugin `{name}` has changed since it was installed: its digest is {}, not {}",
                package.digest, listing.digest
            ))
            .hint(format!("run `sealab plugin remove {name}`, and add it again")));
        }
        Ok(Package { trusted: package.trusted || listing.trusted, ..package })
    }

    fn build_if_needed(&self, folder: &Path) -> Result<()> {
        if !folder.join("Cargo.toml").exists() || find_artefact(folder, true).is_ok() {
            return Ok(());
        }
        let (manifest, _) = Package::read_manifest(folder)?;
        if manifest.is_process() {
            return Ok(());
        }
        let name = manifest.name;
        if !self.trusted.contains(&name) {
            return Err(Error::invalid(format!(
                "plugin `{name}` is Rust source, and building it runs its author's code"
            ))
            .hint(format!(
                "if you trust its author, add `--trust {name}`; or ask them to ship a `plugin.wasm`"
            )));
        }
        eprintln!("building {name}");
        output_of(Command::new("cargo").args(["build", "--release"]).current_dir(folder)).map(drop)
    }

    /// Changes the list with other processes shut out, and replaces the file in one step.
    fn change_lock<T>(&self, change: impl FnOnce(&mut Vec<Listing>) -> Result<T>) -> Result<T> {
        let (path, folder) = (self.lock_path(), &self.home.data);
        let guard =
            fs::create_dir_all(folder).and_then(|()| File::open(folder)).map_err(at(folder))?;
        guard.lock().map_err(at(folder))?;
        let mut lock = LockFile { version: LOCK_VERSION, plugin: self.installed()? };
        let result = change(&mut lock.plugin)?;
        let text = toml::to_string(&lock).map_err(at(&path))?;
        synced_draft(&path, &text).map_err(at(&path))?.persist(&path).map_err(at(&path))?;
        Ok(result)
    }

    fn lock_path(&self) -> PathBuf {
        self.home.data.join("plugins.lock")
    }

    fn folder_of(&self, name: &str) -> PathBuf {
        self.home.data.join("plugins").join(name)
    }
}

fn remove_folder(folder: &Path) -> Result<()> {
    if folder.exists() { fs::remove_dir_all(folder).map_err(at(folder)) } else { Ok(()) }
}
