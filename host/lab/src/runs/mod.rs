//! What is stored in the folder of runs.

pub mod check;
mod index;
pub mod list;
mod stored;
pub mod view;

use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use sealab_sdk::Error;
use sealab_study::Folder;

use crate::Lab;
use crate::form::Fields;
use crate::reply::Refusal;
pub use index::Index;
pub use stored::Stored;

/// The ledger that a request names, if it lies in the folder and may be shown.
pub fn resolve(lab: &Lab, query: &Fields) -> Result<PathBuf, Refusal> {
    let root = &lab.terms.out;
    let is_inside = |path: &PathBuf| {
        path.starts_with(root)
            && path.is_file()
            && path.extension().is_some_and(|own| own.eq_ignore_ascii_case("jsonl"))
    };
    // A study's episodes are shown by its own page, which waits for it to close.
    let path = root
        .join(query.text("path"))
        .canonicalize()
        .ok()
        .filter(|path| is_inside(path) && !path.ancestors().any(Folder::holds));
    let path = path.ok_or(Refusal::gone("run"))?;
    match index::Row::read(&path).is_withheld(&lab.jobs.withheld()) {
        true => Err(Refusal(
            StatusCode::CONFLICT,
            Error::invalid("that episode, or its twin, is still being played"),
        )),
        false => Ok(path),
    }
}

/// How a request names a ledger.
pub fn name_of(lab: &Lab, path: &Path) -> String {
    path.strip_prefix(&lab.terms.out).unwrap_or(path).to_string_lossy().into()
}

pub fn address(route: &str, name: &str) -> String {
    format!(
        "{route}?{}",
        serde_urlencoded::to_string([("path", name)]).expect("it is a pair of texts")
    )
}
