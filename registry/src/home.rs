//! This user's own folders, and the secret key that is kept there.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sealab_sdk::{Error, Result, Seed};

use crate::tool::at;

const KEY_FORMAT: &str = "sealab-key-1:";
/// The file by which a folder's author has trusted whatever they build in it.
const AUTHOR_MARK: &str = ".sealab-author";

#[derive(Clone, Debug)]
pub struct Home {
    /// The key and the installed plugins.
    pub data: PathBuf,
    /// Only what can be made again.
    pub cache: PathBuf,
}

impl Home {
    /// `SEALAB_HOME`, or else the platform's folders.
    pub fn find() -> Result<Self> {
        if let Some(folder) = std::env::var_os("SEALAB_HOME").filter(|path| !path.is_empty()) {
            return Ok(Self::at(&std::path::absolute(&folder).map_err(at(Path::new(&folder)))?));
        }
        let folders = directories::ProjectDirs::from("", "", "sealab");
        let folders = folders.ok_or_else(|| {
            Error::invalid("this user has no home folder").hint("set SEALAB_HOME")
        })?;
        Ok(Self { data: folders.data_dir().into(), cache: folders.cache_dir().into() })
    }

    pub fn at(folder: &Path) -> Self {
        Self { data: folder.into(), cache: folder.join("cache") }
    }

    /// The secret from which this user's worlds are drawn. Its first use makes it.
    pub fn key(&self) -> Result<Vec<u8>> {
        let path = self.data.join("key");
        let failure = |cause: io::Error| {
            Error::failed(format!("cannot use the key in {}: {cause}", path.display()))
                .hint("set SEALAB_HOME to a folder that you can write to, or give `--key`")
        };
        if !path.exists() {
            let secret = hex::encode(fresh_secret()?.0);
            create_private(&path, &format!("{KEY_FORMAT}{secret}\n")).map_err(failure)?;
        }
        let text = fs::read_to_string(&path).map_err(failure)?;
        match text.trim().strip_prefix(KEY_FORMAT) {
            Some(secret) if secret.len() == 64 => Ok(secret.into()),
            _ => Err(Error::invalid(format!("the key in {} is damaged", path.display()))
                .hint("restore it, or remove it to get a new key and new worlds")),
        }
    }

    /// Marks a folder as this user's own work. Nobody else can make the mark, and a copy of
    /// the folder elsewhere does not carry it.
    pub fn mark_as_authored(&self, folder: &Path) -> Result<()> {
        fs::write(folder.join(AUTHOR_MARK), self.author_mark(folder)?).map_err(at(folder))
    }

    pub(crate) fn is_authored(&self, folder: &Path) -> bool {
        let found = crate::package::read_text(&folder.join(AUTHOR_MARK));
        found.is_ok_and(|found| self.author_mark(folder).is_ok_and(|mark| mark == found))
    }

    /// The folder `name` in the cache, which `fill` makes if it is missing. It appears whole or
    /// not at all, even if several runs race.
    pub(crate) fn cached(
        &self,
        name: &str,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.cache.join(name);
        if !folder.exists() {
            let draft = draft_beside(&folder)?;
            fill(draft.path())?;
            fs::rename(&draft, &folder)
                .or_else(|cause| if folder.exists() { Ok(()) } else { Err(cause) })
                .map_err(at(&folder))?;
        }
        folder.canonicalize().map_err(at(&folder))
    }

    fn author_mark(&self, folder: &Path) -> Result<String> {
        let path = folder.canonicalize().map_err(at(folder))?;
        let mark = Seed::keyed(&self.key()?, "author").derive(path.as_os_str().as_encoded_bytes());
        Ok(format!("sealab-author-1:{}\n", hex::encode(mark.0)))
    }
}

/// 256 bits from the operating system.
pub fn fresh_secret() -> Result<Seed> {
    let mut bits = [0; 32];
    getrandom::fill(&mut bits)
        .map_err(|cause| Error::failed(format!("no source of randomness: {cause}")))?;
    Ok(Seed(bits))
}

/// A temporary folder that can be renamed to `path`.
pub(crate) fn draft_beside(path: &Path) -> Result<tempfile::TempDir> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).map_err(at(parent))
}

/// Only the owner can read the file, and of runs that race to make it, one wins whole.
pub fn create_private(path: &Path, text: &str) -> io::Result<()> {
    match synced_draft(path, text)?.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}

/// A temporary file that holds `text` on disk, and can be renamed to `path`.
pub(crate) fn synced_draft(path: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Whole numbers of this size survive any reader of JSON.
pub fn random_seed() -> Result<u64> {
    Ok(u64::from_le_bytes(*fresh_secret()?.0.first_chunk().expect("it has 32")) >> 11)
}
