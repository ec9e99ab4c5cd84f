//! Replies that were paid for, each in a file named by the hash of all that led to it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use sealab_registry::create_private;
use sealab_sdk::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

pub(crate) struct Cache {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    reply: T,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn get<T: DeserializeOwned>(&self, hash: &str) -> Result<Option<T>> {
        let path = self.path(hash);
        let unreadable = |cause: String| {
            Error::failed(format!("cannot read the stored reply {}: {cause}", path.display()))
                .hint("remove that file, and the call is made again")
        };
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| unreadable(cause.to_string()))?,
        };
        match serde_json::from_slice(&bytes).map_err(|cause| unreadable(cause.to_string()))? {
            Stored { version: FORMAT, reply } => Ok(Some(reply)),
            Stored { version, .. } => Err(unreadable(format!("its version is {version}"))),
        }
    }

    /// A reply that is there already stays.
    pub fn put(&self, hash: &str, reply: &impl Serialize) -> Result<()> {
        let path = self.path(hash);
        let text = serde_json::to_string(&Stored { version: FORMAT, reply });
        create_private(&path, &text.expect("a reply is JSON")).map_err(|cause| {
            Error::failed(format!("cannot store a reply in {}: {cause}", path.display()))
        })
    }

    /// Keeps a reply under another name, so that it is bought again.
    pub fn set_aside(&self, hash: &str) {
        let _ = fs::rename(self.path(hash), self.path(hash).with_extension("unread"));
    }

    /// Keeps other threads and processes from buying the same reply, until the file is dropped.
    pub fn wait_for_turn(&self, hash: &str) -> Result<File> {
        let folder = self.folder.join(&hash[..2]);
        let file = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        file.and_then(|file| file.lock().map(|()| file))
            .map_err(|cause| Error::failed(format!("cannot lock {}: {cause}", folder.display())))
    }

    fn path(&self, hash: &str) -> PathBuf {
        self.folder.join(&hash[..2]).join(format!("{}.json", &hash[2..]))
    }
}
