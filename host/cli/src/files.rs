//! The files that users ask for.

use std::path::{Path, PathBuf};

use sealab_sdk::{Error, Result};

/// It takes the place of an earlier report, whole or not at all.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_added_extension(format!("{}.draft", std::process::id()));
    std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path)).map_err(|cause| {
        let _ = std::fs::remove_file(&draft);
        Error::failed(format!("cannot write {}: {cause}", path.display()))
    })
}

pub fn html_file(text: &str) -> Result<PathBuf> {
    ending_in(text, &["html", "htm"])
}

/// So that a slip of the hand does not replace a file of another kind.
pub fn ending_in(text: &str, endings: &[&str]) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    match path
        .extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
    {
        true => Ok(path),
        false => Err(Error::invalid(format!("the file's name must end in `.{}`", endings[0]))),
    }
}
