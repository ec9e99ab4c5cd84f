//! The files that users ask for.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use sealab_report::PAGE_OPENING;
use sealab_sdk::{Error, Result};

use crate::output::note;

/// It takes the place of an earlier report, whole or not at all.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_added_extension(format!("{}.draft", std::process::id()));
    std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path)).map_err(|cause| {
        let _ = std::fs::remove_file(&draft);
        Error::failed(format!("cannot write {}: {cause}", path.display()))
    })
}

pub fn html_file(text: &str) -> Result<PathBuf> {
    report_file(text, &["html", "htm"], PAGE_OPENING)
}

/// Whether a page that nobody named may go there. If it may not, the user is told.
pub fn is_free_for_page(path: &Path) -> bool {
    let refused = html_file(&path.to_string_lossy()).err();
    refused.inspect(|error| note(format!("{}: {}", path.display(), error.message))).is_none()
}

/// A free name, or that of an earlier report, which is known by its `opening`.
pub fn report_file(text: &str, endings: &[&str], opening: &str) -> Result<PathBuf> {
    let mut start = Vec::new();
    let read =
        File::open(text).and_then(|file| file.take(opening.len() as u64).read_to_end(&mut start));
    place(text, endings, read.is_ok() && opening.as_bytes().starts_with(&start))
}

pub fn new_file(text: &str, ending: &str) -> Result<PathBuf> {
    place(text, &[ending], false)
}

/// Refuses a file before any time is spent on what would go in it.
fn place(text: &str, endings: &[&str], may_replace: bool) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    let folder = path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."));
    let ends_in =
        |ending: &&str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    Err(Error::invalid(match () {
        () if !endings.iter().any(ends_in) => {
            format!("the file's name must end in `.{}`", endings[0])
        }
        () if !may_replace && path.symlink_metadata().is_ok() => {
            "it already exists, and is not replaced".into()
        }
        () if !folder.is_dir() => format!("there is no folder {}", folder.display()),
        () => return Ok(path),
    }))
}
