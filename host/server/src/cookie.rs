//! Ties a trainer's HTTP requests to its episode.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::Arena;
use crate::arena::Episode;

const PREFIX: &str = "sealab_episode=";
/// Stands for the handle of an episode that has been paid or closed, and so forgotten.
const SETTLED: &str = "settled";

pub(crate) fn episode_of(arena: &Arena, headers: &HeaderMap) -> Option<Arc<Episode>> {
    arena.find(handle_in(headers)?)
}

pub(crate) fn is_settled(headers: &HeaderMap) -> bool {
    handle_in(headers) == Some(SETTLED)
}

/// NeMo Gym keeps only the cookies of the last reply, so every reply sets it, a refusal too.
pub(crate) async fn keep(request: Request, next: Next) -> Response {
    let kept = handle_in(request.headers()).map(cookie);
    let response = next.run(request).await;
    (kept.filter(|_| !response.headers().contains_key(SET_COOKIE)), response).into_response()
}

pub(crate) fn cookie_for(episode: &Episode) -> [(HeaderName, String); 1] {
    cookie(&episode.handle)
}

pub(crate) fn settled_cookie() -> [(HeaderName, String); 1] {
    cookie(SETTLED)
}

fn cookie(handle: &str) -> [(HeaderName, String); 1] {
    [(SET_COOKIE, format!("{PREFIX}{handle}; Path=/; HttpOnly; SameSite=Strict"))]
}

fn handle_in(headers: &HeaderMap) -> Option<&str> {
    let lines = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(';')).find_map(|cookie| cookie.trim().strip_prefix(PREFIX))
}
