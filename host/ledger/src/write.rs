//! Appends to a new ledger.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use sealab_sdk::{Error, Result};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Chain, GENESIS, HASH_KEY, MAX_BYTES, VERSION, hash, read_text};

pub struct Writer {
    file: File,
    path: PathBuf,
    entries: usize,
    bytes: u64,
    head: String,
}

#[derive(Serialize)]
struct Line<'a, T> {
    version: u32,
    index: usize,
    time: Timestamp,
    #[serde(flatten)]
    entry: &'a T,
    prev: &'a str,
}

impl Writer {
    /// Creates the file and its folder. It never replaces a file.
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = path.parent().map_or(Ok(()), make_folder).and_then(|()| File::create_new(&path));
        Ok(Self {
            file: file.map_err(|cause| failure(&path, cause))?,
            path,
            entries: 0,
            bytes: 0,
            head: GENESIS.into(),
        })
    }

    /// Goes on after the entries that are there, if any, and gives them. A last line that a crash
    /// cut short is no entry. Its caller must be the only writer.
    pub fn resume<T: DeserializeOwned>(path: PathBuf) -> Result<(Self, Vec<T>)> {
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .map_err(|cause| failure(&path, cause))?;
        let mut bytes = fs::read(&path).map_err(|cause| failure(&path, cause))?;
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        let Chain { entries, head } = match bytes.is_empty() {
            true => Chain { entries: Vec::new(), head: GENESIS.into() },
            false => Chain::parse(&String::from_utf8_lossy(&bytes))
                .map_err(|error| error.within(path.display()))?,
        };
        file.set_len(bytes.len() as u64).map_err(|cause| failure(&path, cause))?;
        Ok((Self { file, path, entries: entries.len(), bytes: bytes.len() as u64, head }, entries))
    }

    /// Puts a whole ledger with one more entry in place of the one at `path`, or begins one there.
    /// A crash leaves the old or the new. Gives its head.
    pub fn extend(path: &Path, entry: &impl Serialize) -> Result<String> {
        let draft = path.with_extension("draft");
        let old = if path.exists() { read_text(path)? } else { String::new() };
        fs::write(&draft, old).map_err(|cause| failure(path, cause))?;
        let (mut writer, _) = Self::resume::<IgnoredAny>(draft.clone())?;
        writer.append(entry)?;
        writer
            .file
            .sync_all()
            .and_then(|()| fs::rename(draft, path))
            .map_err(|cause| failure(path, cause))?;
        Ok(writer.head)
    }

    /// Hands one entry to the operating system, so that it outlives a crash of this process.
    /// `entry` serialises as an object with a `kind` and a `payload`.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        let line = Line {
            version: VERSION,
            index: self.entries,
            time: Timestamp::now(),
            entry,
            prev: &self.head,
        };
        let mut text = serde_json::to_string(&line).map_err(|cause| failure(&self.path, cause))?;
        text.pop();
        let head = hash(&text);
        text.extend([HASH_KEY, &head, "\"}\n"]);
        let bytes = self.bytes + text.len() as u64;
        if bytes > MAX_BYTES {
            return Err(failure(&self.path, format!("a ledger has at most {MAX_BYTES} bytes")));
        }
        if let Err(cause) = self.file.write_all(text.as_bytes()) {
            // A later entry must not follow half of this one.
            let _ = self.file.set_len(self.bytes).and_then(|()| self.file.seek(SeekFrom::End(0)));
            return Err(failure(&self.path, cause));
        }
        (self.entries, self.bytes, self.head) = (self.entries + 1, bytes, head);
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The hash of the last entry, which commits to all before it.
    pub fn head(&self) -> &str {
        &self.head
    }
}

/// Only its owner can look inside, as ledgers reveal their worlds.
pub fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot write {}: {cause}", path.display()))
}
