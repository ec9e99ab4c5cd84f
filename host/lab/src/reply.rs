//! What the lab answers its scripts.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::Markup;
use sealab_sdk::{Error, ErrorKind, json};
use serde::Serialize;

pub type Answer = Result<Json<Reply>, Refusal>;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The form is to be sent again, as `confirmed`, if its user agrees to this.
    Ask(String),
    /// Its feed is to be followed.
    Job(String),
    Patches(Vec<Patch>),
}

/// Markup for the element that a selector finds.
#[derive(Clone, Serialize)]
pub struct Patch {
    target: String,
    html: String,
    append: bool,
}

pub struct Refusal(pub StatusCode, pub Error);

impl Patch {
    pub fn fill(target: &str, markup: Markup) -> Self {
        Self { target: target.into(), html: markup.into_string(), append: false }
    }

    pub fn append(target: &str, markup: Markup) -> Self {
        Self { append: true, ..Self::fill(target, markup) }
    }
}

impl Refusal {
    pub fn gone(what: &str) -> Self {
        Self(
            StatusCode::NOT_FOUND,
            Error::invalid(format!("that {what} is not here, or is here no longer")),
        )
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let is_bad_input = error.kind == ErrorKind::Invalid;
        Self(
            if is_bad_input { StatusCode::BAD_REQUEST } else { StatusCode::UNPROCESSABLE_ENTITY },
            error,
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": spoken(&self.1) }))).into_response()
    }
}

/// Without a hint that is about the command line.
pub fn spoken(error: &Error) -> String {
    let hint = error.hint.iter().filter(|hint| !hint.contains("`--"));
    let sentence = |part: &String| match part
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()))
    {
        true => {
            part.get(..1).unwrap_or_default().to_uppercase() + part.get(1..).unwrap_or_default()
        }
        false => part.clone(),
    };
    Vec::from_iter([&error.message].into_iter().chain(hint).map(sentence)).join("\n")
}

/// Runs work that reads files or computes, off the server's own threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let crashed = |_| {
        Refusal(StatusCode::INTERNAL_SERVER_ERROR, Error::failed("the lab crashed on this request"))
    };
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}
