//! A plugin at rest: its manifest, its digest and its code.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use sealab_sdk::{Constructor, Error, MAX_FILE_BYTES, Result, Universe, UniverseFile};
use sha2::{Digest, Sha256};

use crate::Manifest;

#[derive(Clone)]
pub struct Package {
    pub manifest: Manifest,
    /// SHA-256 of the plugin's source, in hexadecimal.
    pub digest: String,
    pub(crate) code: Code,
}

#[derive(Clone)]
pub(crate) enum Code {
    Builtin(Constructor),
    UniverseFile { text: Arc<str>, universe: Arc<UniverseFile> },
}

impl Package {
    /// Reads a universe file, or a folder that holds one as `universe.toml`.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { &path.join("universe.toml") } else { path };
        Self::universe_file(&path.display().to_string(), read_text(path)?)
    }

    /// `label` names the file in errors.
    pub fn universe_file(label: &str, text: String) -> Result<Self> {
        let universe = UniverseFile::parse(label, &text)?;
        let blueprint = universe.describe()?;
        Ok(Self {
            manifest: Manifest::of_universe_file(blueprint.name, blueprint.description),
            digest: digest_of_text(&text),
            code: Code::UniverseFile { text: text.into(), universe: Arc::new(universe) },
        })
    }

    /// The text of a universe file.
    pub fn text(&self) -> Option<&str> {
        match &self.code {
            Code::UniverseFile { text, .. } => Some(text),
            Code::Builtin(_) => None,
        }
    }
}

/// The digest of a universe file, as `sha256sum` gives it.
pub fn digest_of_text(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// A digest of the names and contents of files, in whatever order they come.
pub(crate) fn digest_of_files(mut files: Vec<(String, &[u8])>) -> String {
    files.sort();
    let mut hasher = Sha256::new();
    for part in files.iter().flat_map(|(name, contents)| [name.as_bytes(), contents]) {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_string(&mut text))
        .map_err(|cause| Error::invalid(format!("cannot read {}: {cause}", path.display())))?;
    Ok(text)
}
