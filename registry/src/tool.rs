//! Errors of files and of other programs, in sealab's terms.

use std::fmt::Display;
use std::path::Path;
use std::process::{Command, Stdio};

use sealab_sdk::{Error, Result};

/// Lines of a failed program's messages that are shown.
const LAST_LINES: usize = 12;

/// Runs a program to its end, and gives what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program =
        Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| Error::failed(format!("cannot run {program}: {cause}")))?;
    if !output.status.success() {
        return Err(Error::failed(format!("{program} failed: {}", last_lines(&output.stderr))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

pub(crate) fn last_lines(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<&str> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}

/// Turns the failure of an operation on `path` into an error that names it.
pub(crate) fn at<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::failed(format!("{}: {cause}", path.display()))
}
