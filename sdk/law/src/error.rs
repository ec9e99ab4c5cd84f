//! The one error type of laws, plugins and the host.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A result whose error is sealab's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, whose fault it was, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// Tells a caller whether trying something else can help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The request was wrong. A corrected one may succeed.
    Invalid,
    /// The request was sound, but the work could not be done.
    Failed,
    /// The episode is over, and every further call gets this answer.
    Closed,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, message: message.into(), hint: None }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, message: message.into(), hint: None }
    }

    pub fn closed(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Closed, message: message.into(), hint: None }
    }

    /// Adds the remedy, which is shown on a line of its own.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Says where the error arose, in front of its message.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// An error for a `name` that is none of the `known` things of one kind.
    pub fn unknown<S: AsRef<str>>(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let hint = match did_you_mean(name, &known) {
            Some(question) => question,
            None if known.is_empty() => format!("there is no {what} to choose here"),
            None => format!("choose from {}", listed(&known)),
        };
        Self::invalid(format!("unknown {what} `{name}`")).hint(hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

/// Suggests the known name that `name` most likely misspells.
pub fn did_you_mean<S: AsRef<str>>(
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    let name = name.to_lowercase();
    known
        .into_iter()
        .filter(|known| known.as_ref().len().abs_diff(name.len()) <= 2)
        .map(|known| (strsim::osa_distance(&name, &known.as_ref().to_lowercase()), known))
        .filter(|(distance, _)| distance * 3 <= name.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, known)| format!("did you mean `{}`?", known.as_ref()))
}

/// Quotes names for a message, with commas between them.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let quoted: Vec<String> =
        names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    quoted.join(", ")
}
