//! Ties a trainer's HTTP requests to its episode.

use std::sync::Arc;

use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};

use crate::Arena;
use crate::arena::Episode;

const PREFIX: &str = "sealab_episode=";

pub(crate) fn episode_of(arena: &Arena, headers: &HeaderMap) -> Option<Arc<Episode>> {
    let lines = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    arena.find(
        lines
            .flat_map(|line| line.split(';'))
            .find_map(|cookie| cookie.trim().strip_prefix(PREFIX))?,
    )
}

/// NeMo Gym keeps only the cookies of the last reply, so every reply sets it.
pub(crate) fn cookie_for(episode: &Episode) -> [(HeaderName, String); 1] {
    [(SET_COOKIE, format!("{PREFIX}{}; Path=/; HttpOnly; SameSite=Strict", episode.handle))]
}
