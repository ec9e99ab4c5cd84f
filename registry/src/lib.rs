//! Finds plugins by name or by path, installs them, and runs them over any transport.

mod home;
mod install;
mod manifest;
mod package;
mod plugin;
mod reference;
mod tool;
mod transport;

use std::path::Path;

use sealab_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

pub use home::{Home, create_private, fresh_secret, random_seed};
pub use manifest::{Capability, Kind, Manifest};
pub use package::{Package, Transport, digest_of_file, digest_of_text, read_text};
pub use plugin::{Instance, Plugin};
use reference::Reference;
pub use tool::output_of;
pub use transport::{Interpreter, check_interpreter, find_python, find_sandbox};

/// The plugins that have a registered name, and this user's terms for running plugins.
pub struct Registry {
    pub home: Home,
    /// Names of plugins whose code may run outside any sandbox.
    pub trusted: Vec<String>,
    /// Whether to pass on what processes print.
    pub verbose: bool,
    builtin: Vec<Package>,
}

/// What is known of a registered plugin without reading its code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub digest: String,
    pub transport: Transport,
    /// Where it was installed from. A built-in has none.
    pub source: Option<String>,
    /// Whether the user trusted it when adding it.
    pub trusted: bool,
    #[serde(flatten)]
    pub manifest: Manifest,
}

impl Registry {
    pub fn new(home: Home) -> Result<Self> {
        Ok(Self { home, trusted: Vec::new(), verbose: false, builtin: package::builtin()? })
    }

    /// The built-in and the installed plugins, by kind and then by name.
    pub fn list(&self) -> Result<Vec<Listing>> {
        let mut all: Vec<Listing> =
            self.builtin.iter().map(|package| package.listing(None)).collect();
        all.extend(self.installed()?);
        all.sort_by(|a, b| {
            (a.manifest.kind, &a.manifest.name).cmp(&(b.manifest.kind, &b.manifest.name))
        });
        Ok(all)
    }

    /// Opens the plugin that a user named: a name or a path, with any options after a colon.
    /// `kind` is the kind that it must be.
    pub fn open(&self, kind: impl Into<Option<Kind>>, reference: &str) -> Result<Plugin> {
        self.open_from(Path::new(""), kind, reference)
    }

    /// The same, with a path taken from `folder`.
    pub fn open_from(
        &self,
        folder: &Path,
        kind: impl Into<Option<Kind>>,
        reference: &str,
    ) -> Result<Plugin> {
        let (Reference { target, options }, kind) = (Reference::parse(reference)?, kind.into());
        let (path, what) = (&folder.join(target), kind.map_or("plugin", Kind::name));
        let package = match self.registered(kind, target)? {
            Some(package) => package,
            None if path.exists()
                || target.contains(std::path::is_separator)
                || target.ends_with(".toml") =>
            {
                Package::read(path, self)?
            }
            None => return Err(self.unknown(kind, target)),
        };
        match package.manifest.kind {
            found if kind.is_none_or(|kind| kind == found) => Plugin::open(package, options, self),
            found => Err(Error::invalid(format!("{target} is a {}, not a {what}", found.name()))),
        }
    }

    /// Opens a plugin by its registered name, and never by a path.
    pub fn open_registered(&self, kind: Kind, reference: &str) -> Result<Plugin> {
        let Reference { target, options } = Reference::parse(reference)?;
        let package =
            self.registered(Some(kind), target)?.ok_or_else(|| self.unknown(Some(kind), target))?;
        let mut manifest = package.manifest.clone();
        manifest.choose_models(&options);
        if manifest.models.values().any(|source| source.folder.is_some()) {
            return Err(Error::invalid("only the user can name a model's folder"));
        }
        Plugin::open(package, options, self)
    }

    /// The registered plugin that has this digest, if any has.
    pub fn with_digest(&self, digest: &str) -> Result<Option<Package>> {
        let listing = self.list()?.into_iter().find(|listing| listing.digest == digest);
        listing.map_or(Ok(None), |listing| self.registered(None, &listing.manifest.name))
    }

    fn registered(&self, kind: Option<Kind>, name: &str) -> Result<Option<Package>> {
        let is_it = |manifest: &Manifest| {
            manifest.name == name && kind.is_none_or(|kind| kind == manifest.kind)
        };
        if let Some(package) = self.builtin.iter().find(|package| is_it(&package.manifest)) {
            return Ok(Some(package.clone()));
        }
        let listing = self.installed()?.into_iter().find(|listing| is_it(&listing.manifest));
        listing.map(|listing| self.read_installed(&listing)).transpose()
    }

    fn unknown(&self, kind: Option<Kind>, name: &str) -> Error {
        let manifests = self.list().into_iter().flatten().map(|listing| listing.manifest);
        let known = manifests.filter(|manifest| kind.is_none_or(|kind| kind == manifest.kind));
        Error::unknown(kind.map_or("plugin", Kind::name), name, known.map(|manifest| manifest.name))
    }
}
