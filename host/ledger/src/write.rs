//! Appends to a new ledger.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use sealab_sdk::{Error, Result};
use serde::Serialize;
use serde::de::IgnoredAny;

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
        let file =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
        Ok(Self {
            file: file.map_err(|cause| failure(&path, cause))?,
            path,
            entries: 0,
            bytes: 0,
            head: GENESIS.into(),
        })
    }

    /// Puts a whole ledger with one more entry in place of the one at `path`, or begins one there.
    /// A crash leaves the old or the new. Gives its head.
    pub fn extend(path: &Path, entry: &impl Serialize) -> Result<String> {
        let draft = path.with_extension("draft");
        let _ = fs::remove_file(&draft);
        let mut writer = Self::create(draft.clone())?;
        if path.exists() {
            let text = read_text(path)?;
            let Chain::<IgnoredAny> { entries, head } = Chain::parse(&text)?;
            writer.file.write_all(text.as_bytes()).map_err(|cause| failure(path, cause))?;
            (writer.entries, writer.bytes, writer.head) = (entries.len(), text.len() as u64, head);
        }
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
        self.bytes += text.len() as u64;
        if self.bytes > MAX_BYTES {
            return Err(failure(&self.path, format!("a ledger has at most {MAX_BYTES} bytes")));
        }
        self.file.write_all(text.as_bytes()).map_err(|cause| failure(&self.path, cause))?;
        (self.entries, self.head) = (self.entries + 1, head);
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

fn failure(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot write {}: {cause}", path.display()))
}
