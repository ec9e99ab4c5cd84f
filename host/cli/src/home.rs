//! This user's own files.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sealab_sdk::{Error, Result};

const KEY_FORMAT: &str = "sealab-key-1:";

/// `SEALAB_HOME`, or else the platform's folder for sealab's data.
pub fn data_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("SEALAB_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let usual = || Some(directories::ProjectDirs::from("", "", "sealab")?.data_dir().to_owned());
    chosen
        .or_else(usual)
        .ok_or_else(|| Error::invalid("this user has no home folder").hint("set SEALAB_HOME"))
}

/// The secret from which this user's worlds are drawn. The first run makes it.
pub fn key() -> Result<Vec<u8>> {
    let path = data_folder()?.join("key");
    let failure = |cause: io::Error| {
        Error::failed(format!("cannot use the key in {}: {cause}", path.display()))
            .hint("set SEALAB_HOME to a folder that you can write to, or give `--key`")
    };
    if !path.exists() {
        let secret = hex::encode(sealab_driver::fresh_secret()?.0);
        create_private(&path, &format!("{KEY_FORMAT}{secret}\n")).map_err(failure)?;
    }
    let text = fs::read_to_string(&path).map_err(failure)?;
    match text.trim().strip_prefix(KEY_FORMAT) {
        Some(secret) if secret.len() == 64 => Ok(secret.into()),
        _ => Err(Error::invalid(format!("the key in {} is damaged", path.display()))
            .hint("restore it, or remove it to get a new key and new worlds")),
    }
}

/// Only the owner can read the file, and of runs that race to make it, one wins whole.
fn create_private(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}
