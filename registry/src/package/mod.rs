//! A plugin at rest: its manifest, its digest and its code. Reading one runs none of its code.

mod artefact;
mod builtin;
mod snapshot;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sealab_sdk::{Constructor, Error, MAX_FILE_BYTES, Result, Universe, UniverseFile};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::transport::Program;
use crate::{Home, Listing, Manifest, Registry, manifest};
pub(crate) use artefact::{ARTEFACT_STEM, find_artefact};
pub(crate) use builtin::{builtin, embedded_files};
pub(crate) use snapshot::{FileSet, write_files};

pub(crate) const UNIVERSE_FILE_NAME: &str = "universe.toml";
/// The most that a plugin's own files may add up to, in bytes.
pub(crate) const MAX_PLUGIN_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Package {
    pub manifest: Manifest,
    /// SHA-256 of all that decides what the plugin does, in hexadecimal.
    pub digest: String,
    /// Whether its code may run outside a sandbox.
    pub(crate) trusted: bool,
    pub(crate) code: Code,
    /// The files that installing it copies.
    pub(crate) files: Arc<FileSet>,
}

#[derive(Clone)]
pub(crate) enum Code {
    Builtin(Constructor),
    UniverseFile {
        text: Arc<str>,
        universe: Arc<UniverseFile>,
    },
    Native(PathBuf),
    /// The module is the package's file of this name.
    Wasm(String),
    Process(Arc<Program>),
    /// A built-in Python plugin, whose packages and models are fetched only when it is used.
    Unprepared,
}

/// How the host reaches a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    Builtin,
    File,
    Native,
    Wasm,
    Process,
}

impl Package {
    /// Reads a universe file, or a folder that holds a `plugin.toml` or a `universe.toml`.
    pub(crate) fn read(path: &Path, registry: &Registry) -> Result<Self> {
        let folder = match path.parent() {
            Some(parent) if path.ends_with(manifest::FILE_NAME) => Path::new(".").join(parent),
            _ => path.into(),
        };
        if folder.join(manifest::FILE_NAME).exists() {
            return Self::read_folder(&folder, registry);
        }
        let file = if path.is_dir() { &path.join(UNIVERSE_FILE_NAME) } else { path };
        if path.is_dir() && !file.exists() {
            return Err(Error::invalid(format!(
                "{} holds no `plugin.toml` and no `universe.toml`",
                path.display()
            ))
            .hint("`sealab plugin new` makes a plugin's folder"));
        }
        Self::universe_file(&file.display().to_string(), read_text(file)?)
    }

    /// `label` names the file in errors.
    pub fn universe_file(label: &str, text: String) -> Result<Self> {
        let universe = UniverseFile::parse(label, &text)?;
        let blueprint = universe.describe()?;
        Ok(Self {
            manifest: Manifest::of_universe_file(blueprint.name, blueprint.description),
            digest: digest_of_text(&text),
            trusted: false,
            files: Arc::new([(UNIVERSE_FILE_NAME.into(), text.clone().into_bytes().into())].into()),
            code: Code::UniverseFile { text: text.into(), universe: Arc::new(universe) },
        })
    }

    /// The text of a universe file.
    pub fn text(&self) -> Option<&str> {
        if let Code::UniverseFile { text, .. } = &self.code { Some(text) } else { None }
    }

    pub fn transport(&self) -> Transport {
        match self.code {
            Code::Builtin(_) => Transport::Builtin,
            Code::UniverseFile { .. } => Transport::File,
            Code::Native(_) => Transport::Native,
            Code::Wasm(_) => Transport::Wasm,
            Code::Process(_) | Code::Unprepared => Transport::Process,
        }
    }

    /// With all that it needs to run under these options, which counts in its digest.
    pub(crate) fn prepared(
        mut self,
        options: &BTreeMap<String, String>,
        home: &Home,
    ) -> Result<Self> {
        let chosen = self.manifest.choose_models(options);
        if matches!(self.code, Code::Unprepared) || !chosen.is_empty() {
            let files = Arc::make_mut(&mut self.files);
            self.code =
                Code::Process(Arc::new(Program::prepare(&self.manifest, &chosen, files, home)?));
            self.digest = digest_of_files(files);
        }
        Ok(self)
    }

    pub(crate) fn listing(&self, source: Option<String>) -> Listing {
        let (digest, manifest) = (self.digest.clone(), self.manifest.clone());
        Listing { digest, transport: self.transport(), source, trusted: self.trusted, manifest }
    }

    pub(crate) fn read_manifest(folder: &Path) -> Result<(Manifest, String)> {
        let path = folder.join(manifest::FILE_NAME);
        let text = read_text(&path)?;
        Ok((Manifest::parse(&path.display().to_string(), &text)?, text))
    }

    fn read_folder(folder: &Path, registry: &Registry) -> Result<Self> {
        let (manifest, text) = Self::read_manifest(folder)?;
        let trusted =
            registry.trusted.contains(&manifest.name) || registry.home.is_authored(folder);
        let (code, files) = if manifest.is_process() {
            let mut files = snapshot::read_files(folder, &registry.home)?;
            (
                Code::Process(Arc::new(Program::prepare(
                    &manifest,
                    &[],
                    &mut files,
                    &registry.home,
                )?)),
                files,
            )
        } else {
            let path = find_artefact(folder, trusted)?;
            let ending = path.extension().unwrap_or_default().display().to_string();
            let name = format!("{ARTEFACT_STEM}.{ending}");
            let files = [
                (manifest::FILE_NAME.into(), text.into_bytes().into()),
                (name.clone(), read_bytes(&path, MAX_PLUGIN_BYTES)?.into()),
            ];
            (if ending == "wasm" { Code::Wasm(name) } else { Code::Native(path) }, files.into())
        };
        Ok(Self {
            manifest,
            digest: digest_of_files(&files),
            trusted,
            code,
            files: Arc::new(files),
        })
    }
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::File => "file",
            Self::Native => "native",
            Self::Wasm => "wasm",
            Self::Process => "process",
        }
    }
}

/// The digest of a universe file, as `sha256sum` gives it.
pub fn digest_of_text(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

pub fn digest_of_file(path: &Path) -> Result<String> {
    let hash = || -> io::Result<String> {
        let (mut file, mut hasher) = (BufReader::new(File::open(path)?), Sha256::new());
        while let chunk @ [_, ..] = file.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            file.consume(length);
        }
        Ok(hex::encode(hasher.finalize()))
    };
    hash().map_err(|cause| Error::invalid(format!("cannot read {}: {cause}", path.display())))
}

pub(crate) fn digest_of_files(files: &FileSet) -> String {
    let mut hasher = Sha256::new();
    for part in files.iter().flat_map(|(name, file)| [name.as_bytes(), &file.bytes]) {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// Reads a small file that a person wrote.
pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read_bytes(path, MAX_FILE_BYTES as u64)?).map_err(|cause| {
        Error::invalid(format!("{} is not UTF-8 text: {cause}", path.display()))
            .hint("save it as UTF-8")
    })
}

fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::invalid(format!("cannot read {}: {cause}", path.display())))?;
    if bytes.len() as u64 > most {
        return Err(Error::invalid(format!(
            "{} is too large: at most {most} bytes are read",
            path.display()
        )));
    }
    Ok(bytes)
}
