//! A study's folder: its ledger, its key, and a journal for each shard.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sealab_ledger::{Chain, Writer, first_kind, read_text};
use sealab_registry::{create_private, digest_of_file, digest_of_text};
use sealab_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::journal::Journal;
use crate::{Protocol, Shard};

const LEDGER: &str = "study.jsonl";
const KEY: &str = "key";
const KEY_FORMAT: &str = "sealab-study-key-1:";
const SHARDS: &str = "shards";

pub struct Folder(pub PathBuf);

/// What a study's ledger holds.
pub struct Record {
    pub protocol: Protocol,
    /// The one to publish before the first episode.
    pub hash: String,
    pub head: String,
    pub closing: Option<Closing>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Closing {
    pub key: String,
    /// The SHA-256 of each shard's rows.
    pub shards: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
enum Page {
    Study { sealab: String, hash: String, protocol: Box<Protocol> },
    Close(Closing),
}

impl Folder {
    /// The folder of this ledger, if it is a study's.
    pub fn of_ledger(path: &Path) -> Option<Self> {
        let is_study = |text: String| first_kind(&text).as_deref() == Some("study");
        (path.ends_with(LEDGER) && read_text(path).is_ok_and(is_study))
            .then(|| Self(path.with_file_name("")))
    }

    pub fn ledger(&self) -> PathBuf {
        self.0.join(LEDGER)
    }

    /// `None` if no study is locked here.
    pub fn record(&self) -> Result<Option<Record>> {
        let path = self.ledger();
        let read = || {
            let Chain { entries, head } = Chain::<Page>::parse(&read_text(&path)?)?;
            let (hash, protocol, closing) = match &entries[..] {
                [Page::Study { hash, protocol, .. }] => (hash, protocol, None),
                [Page::Study { hash, protocol, .. }, Page::Close(closing)] => {
                    (hash, protocol, Some(closing.clone()))
                }
                _ => return Err(Error::failed("its entries are out of order")),
            };
            if protocol.hash() != *hash {
                return Err(Error::failed("its protocol is not the one that was hashed"));
            }
            if closing
                .as_ref()
                .is_some_and(|closing| digest_of_text(&closing.key) != protocol.key_sha256)
            {
                return Err(Error::failed("the revealed key is not the one that was committed to"));
            }
            Ok(Record { protocol: (**protocol).clone(), hash: hash.clone(), head, closing })
        };
        path.exists().then(read).transpose().map_err(|error| error.within(path.display()))
    }

    /// In the order of their names.
    pub fn journals(&self) -> Result<Vec<Journal>> {
        let shards = self.0.join(SHARDS);
        let mut paths = match fs::read_dir(&shards) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
                .map_err(at(&shards))?,
        };
        paths.sort();
        Ok(paths.into_iter().map(Journal).filter(|journal| journal.rows_path().exists()).collect())
    }

    /// Whether this path is one of a study's episodes, which are verified with it.
    pub fn holds(path: &Path) -> bool {
        path.ends_with(SHARDS) && Self::of_ledger(&path.with_file_name(LEDGER)).is_some()
    }

    /// Only its owner can look inside until the study is closed, as ledgers reveal their worlds.
    pub(crate) fn journal(&self, shard: Shard) -> Result<Journal> {
        let (shards, folder) = (self.0.join(SHARDS), self.0.join(format!("{SHARDS}/{shard}")));
        sealab_ledger::make_folder(&shards)
            .and_then(|()| fs::create_dir_all(&folder))
            .map_err(at(&folder))?;
        Ok(Journal(folder))
    }

    pub(crate) fn lock_in(&self, protocol: &Protocol, key: &str) -> Result<()> {
        let path = self.0.join(KEY);
        // One that is here already is from a lock that was never finished.
        let _ = self.key().map(|_| fs::remove_file(&path));
        if path.exists() {
            return Err(Error::invalid(format!("{} is in the way", path.display()))
                .hint("give the study a folder of its own"));
        }
        create_private(&path, &format!("{KEY_FORMAT}{key}\n")).map_err(at(&path))?;
        let page = Page::Study {
            sealab: env!("CARGO_PKG_VERSION").into(),
            hash: protocol.hash(),
            protocol: protocol.clone().into(),
        };
        Writer::extend(&self.ledger(), &page).map(drop)
    }

    pub(crate) fn key(&self) -> Result<String> {
        let path = self.0.join(KEY);
        let text = fs::read_to_string(&path).map_err(at(&path)).map_err(|error| {
            error.hint("copy the whole folder of a locked study, or give `--key`")
        })?;
        let key = text.trim_end_matches(['\r', '\n']).strip_prefix(KEY_FORMAT);
        key.map(Into::into)
            .ok_or_else(|| Error::invalid(format!("the key in {} is damaged", path.display())))
    }

    /// Commits to the results, and reveals the key.
    pub(crate) fn close(&self, key: &str) -> Result<()> {
        let shards = digests(&self.journals()?)?;
        Writer::extend(&self.ledger(), &Page::Close(Closing { key: key.into(), shards }))?;
        let _ = fs::set_permissions(self.0.join(SHARDS), Permissions::from_mode(0o755));
        Ok(())
    }
}

impl Closing {
    pub fn check(&self, journals: &[Journal]) -> Result<()> {
        match self.shards == digests(journals)? {
            true => Ok(()),
            false => Err(Error::failed("its shards' rows are not those that it was closed with")),
        }
    }
}

fn digests(journals: &[Journal]) -> Result<BTreeMap<String, String>> {
    journals
        .iter()
        .map(|journal| Ok((journal.name(), digest_of_file(&journal.rows_path())?)))
        .collect()
}

/// Holds a folder until the file is dropped or the process dies. `waiting` is called if it is taken.
pub(crate) fn hold(folder: &Path, alone: bool, waiting: &dyn Fn()) -> Result<File> {
    if folder.is_file() {
        return Err(Error::invalid(format!(
            "{} is a file, and a study needs a folder",
            folder.display()
        )));
    }
    let file = fs::create_dir_all(folder).and_then(|()| File::open(folder)).map_err(at(folder))?;
    let held = match if alone { file.try_lock() } else { file.try_lock_shared() } {
        Err(TryLockError::WouldBlock) => {
            waiting();
            if alone { file.lock() } else { file.lock_shared() }
        }
        tried => tried.map_err(Into::into),
    };
    held.map(|()| file).map_err(at(folder))
}

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::failed(format!("{}: {cause}", path.display()))
}
