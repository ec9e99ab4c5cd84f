//! Reads a ledger, and checks its chain.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use sealab_sdk::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::{GENESIS, HASH_KEY, MAX_BYTES, VERSION, hash};

/// The entries of an unbroken chain. Whether they are all there is for the caller to judge.
#[derive(Debug)]
pub struct Chain<T> {
    pub entries: Vec<T>,
    /// The hash of the last entry.
    pub head: String,
}

#[derive(Deserialize)]
struct Link {
    version: u32,
    index: usize,
    prev: String,
}

#[derive(Deserialize)]
struct Kinded {
    kind: String,
}

/// The file at `path`, or those under it in the folders that are `wanted`. None is an error.
pub fn ledgers_in(path: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut ledgers = Vec::new();
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || wanted(entry.path())) {
        let entry = entry.map_err(|cause| {
            Error::invalid(format!(
                "cannot read {}: {}",
                cause.path().unwrap_or(path).display(),
                cause.io_error().map(ToString::to_string).unwrap_or_default()
            ))
        })?;
        let named = entry.depth() == 0
            || entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jsonl"));
        if named && !entry.path().is_dir() {
            ledgers.push(entry.into_path());
        }
    }
    if ledgers.is_empty() {
        return Err(Error::invalid(format!("{} holds no ledger", path.display()))
            .hint("ledgers end in `.jsonl`"));
    }
    Ok(ledgers)
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let length = File::open(path).and_then(|file| match file.metadata()?.len() {
        length if length > MAX_BYTES => Ok(length),
        _ => file.take(MAX_BYTES + 1).read_to_string(&mut text).map(|length| length as u64),
    });
    if length.map_err(|cause| Error::failed(format!("cannot read it: {cause}")))? > MAX_BYTES {
        return Err(Error::failed(format!(
            "it is larger than a ledger may be, which is {MAX_BYTES} bytes"
        )));
    }
    Ok(text)
}

/// The kind of the first entry, which tells what a ledger is a ledger of.
pub fn first_kind(text: &str) -> Option<String> {
    serde_json::from_str(lines(text).next()?).ok().map(|first: Kinded| first.kind)
}

/// A byte-order mark and Windows line ends, which copying can add, are no part of any entry.
pub(crate) fn lines(text: &str) -> std::str::Lines<'_> {
    text.trim_start_matches('\u{feff}').lines()
}

/// A line's hash, if that is the one it ends with.
pub(crate) fn own_hash(line: &str) -> Option<String> {
    let (body, claimed) = line.rsplit_once(HASH_KEY)?;
    Some(hash(body)).filter(|own| claimed.strip_suffix("\"}") == Some(own))
}

impl<T: DeserializeOwned> Chain<T> {
    pub fn parse(text: &str) -> Result<Self> {
        let mut chain = Self { entries: Vec::new(), head: GENESIS.into() };
        for (index, line) in lines(text).enumerate() {
            chain
                .push(index, line)
                .map_err(|problem| Error::failed(format!("line {} {problem}", index + 1)))?;
        }
        match chain.entries.len() {
            0 => Err(Error::failed("the ledger is empty")),
            last if !text.ends_with('\n') => {
                Err(Error::failed(format!("line {last} is cut short: it has no line end")))
            }
            _ => Ok(chain),
        }
    }

    fn push(&mut self, index: usize, line: &str) -> Result<(), String> {
        let link: Link = serde_json::from_str(line)
            .map_err(|cause| format!("is not a ledger entry: {cause}"))?;
        if link.version != VERSION {
            return Err(format!(
                "has format version {}, and this sealab reads version {VERSION}",
                link.version
            ));
        }
        let head =
            own_hash(line).ok_or("does not match its hash, so it was edited or reformatted")?;
        if link.index != index || link.prev != self.head {
            return Err(
                "does not follow the line before it, so entries were removed, added or moved"
                    .into(),
            );
        }
        self.entries.push(
            serde_json::from_str(line).map_err(|cause| format!("holds no known entry: {cause}"))?,
        );
        self.head = head;
        Ok(())
    }
}
