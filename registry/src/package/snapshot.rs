//! The files of a plugin's folder, read once, so that what runs is what the digest covers.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use sealab_sdk::{Error, Result};
use walkdir::{DirEntry, WalkDir};

use super::{MAX_PLUGIN_BYTES, read_bytes};
use crate::Home;
use crate::tool::at;

const MAX_FILES: usize = 10_000;
/// Folders that tools make, and that are no part of a plugin.
const LEFT_OUT: [&str; 4] = ["__pycache__", "runs", "target", "venv"];
const OF_A_STUDY: [&str; 3] = ["key", "shards", "report.html"];

/// Files by their path within a folder.
pub(crate) type FileSet = BTreeMap<String, Contents>;

#[derive(Clone, Debug)]
pub(crate) struct Contents {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

/// Authors run sealab from their plugin's folder, so secrets gather there. Hidden files such as
/// `.env`, ledgers and sealab's own folders are left out, and the plugin never sees them.
pub(super) fn read_files(folder: &Path, home: &Home) -> Result<FileSet> {
    let root = folder.canonicalize().map_err(at(folder))?;
    let private: Vec<_> = [&home.data, &home.data.join("key"), &home.cache]
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let belongs = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let generated = entry.file_type().is_dir() && LEFT_OUT.contains(&&*name);
        let is_of_a_study =
            OF_A_STUDY.contains(&&*name) && entry.path().with_file_name("study.jsonl").exists();
        !(name.starts_with('.')
            || generated
            || is_of_a_study
            || private.iter().any(|path| path == entry.path()))
    };

    let (mut files, mut total) = (FileSet::new(), 0);
    for entry in WalkDir::new(&root).min_depth(1).into_iter().filter_entry(belongs) {
        let entry = entry.map_err(at(folder))?;
        let name = entry.path().strip_prefix(&root).unwrap_or(entry.path()).display().to_string();
        if entry.file_type().is_dir() {
            continue;
        }
        // A stranger's link could lead to any of the user's files.
        if !entry.file_type().is_file() {
            return Err(Error::invalid(format!(
                "{name} in {} is a link or a special file",
                folder.display()
            ))
            .hint("a plugin's folder holds only plain files; put a copy in its place"));
        }
        let bytes = read_bytes(entry.path(), MAX_PLUGIN_BYTES)?;
        if is_ledger(&bytes) {
            continue;
        }
        total += bytes.len() as u64;
        if total > MAX_PLUGIN_BYTES || files.len() == MAX_FILES {
            let limit = format!("{MAX_FILES} files or {} MiB", MAX_PLUGIN_BYTES >> 20);
            return Err(Error::invalid(format!("{} holds more than {limit}", folder.display()))
                .hint("give the plugin a folder of its own, and ask for large models under `[models]`"));
        }
        let executable =
            fs::metadata(entry.path()).map_err(at(folder))?.permissions().mode() & 0o111 != 0;
        files.insert(name, Contents { bytes, executable });
    }
    Ok(files)
}

pub(crate) fn write_files(files: &FileSet, folder: &Path) -> Result<()> {
    for (name, Contents { bytes, executable }) in files {
        let path = folder.join(name);
        let permissions = fs::Permissions::from_mode(if *executable { 0o755 } else { 0o644 });
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .and_then(|()| fs::set_permissions(&path, permissions))
            .map_err(at(&path))?;
    }
    Ok(())
}

/// Whether this is a ledger, or what `run --json` prints: both reveal worlds.
fn is_ledger(bytes: &[u8]) -> bool {
    let first_line = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let has = |key: &[u8]| first_line.windows(key.len()).any(|window| window == key);
    first_line.starts_with(b"{\"") && (has(b",\"prev\":\"") || has(b",\"true_law\":"))
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, executable: false }
    }
}
