//! Finds plugins by name or by path, and opens them.

mod builtin;
mod manifest;
mod package;
mod plugin;
mod reference;

use std::path::Path;

use sealab_sdk::{Error, Result};

pub use manifest::{Capability, Kind, Manifest};
pub use package::{Package, digest_of_text};
pub use plugin::{Instance, Plugin};
use reference::Reference;

/// The plugins that have a registered name.
pub struct Registry {
    packages: Vec<Package>,
}

impl Registry {
    /// The plugins that are linked into this program.
    pub fn builtin() -> Result<Self> {
        let mut packages = builtin::packages()?;
        packages.sort_by(|a, b| {
            (a.manifest.kind, &a.manifest.name).cmp(&(b.manifest.kind, &b.manifest.name))
        });
        Ok(Self { packages })
    }

    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    /// Opens the plugin that a user named: a name or a path, with any options after a colon.
    pub fn open(&self, kind: Kind, reference: &str) -> Result<Plugin> {
        let Reference { target, options } = Reference::parse(reference)?;
        let package = self.find(kind, target)?;
        Plugin::open(package, options)
    }

    fn find(&self, kind: Kind, target: &str) -> Result<Package> {
        let of_kind = || self.packages.iter().filter(|package| package.manifest.kind == kind);
        if let Some(package) = of_kind().find(|package| package.manifest.name == target) {
            return Ok(package.clone());
        }
        let path = Path::new(target);
        if !(path.exists() || target.contains(std::path::is_separator) || target.ends_with(".toml"))
        {
            return Err(Error::unknown(
                kind.name(),
                target,
                of_kind().map(|package| &package.manifest.name),
            ));
        }
        let package = Package::read(path)?;
        match package.manifest.kind {
            found if found == kind => Ok(package),
            found => Err(Error::invalid(format!(
                "{target} is a {}, not a {}",
                found.name(),
                kind.name()
            ))),
        }
    }
}
