//! The web lab. Every page and fragment is rendered here, and its scripts only move them about.
//!
//! A form starts one of the `jobs`, whose feed then fills the page. `episodes` has the Run and Play
//! pages, `live` measures videos, and `runs` shows what is stored.

mod assets;
mod episodes;
mod form;
mod jobs;
mod layout;
mod live;
mod reply;
mod runs;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::HeaderValue;
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::{get, post};
use sealab_registry::{Registry, fresh_secret};
use sealab_sdk::Result;

const MAX_FORM_BYTES: usize = 64 << 10;
const HEADERS: [(&str, &str); 3] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// What its operator has settled.
pub struct Terms {
    pub registry: Registry,
    /// The secret from which worlds are drawn.
    pub key: Vec<u8>,
    /// The folder for ledgers. No request reads outside it.
    pub out: PathBuf,
    /// For each run.
    pub max_usd: f64,
}

pub struct Lab {
    terms: Terms,
    jobs: jobs::Jobs,
    index: runs::Index,
    uploads: live::Uploads,
}

impl Lab {
    /// It lives as long as the program, as its jobs borrow it on many threads.
    pub fn new(terms: Terms) -> &'static Self {
        let (jobs, index, uploads) = Default::default();
        Box::leak(Box::new(Self { terms, jobs, index, uploads }))
    }

    pub fn routes(&'static self) -> Router {
        let with_headers = async |mut response: Response| {
            for (name, value) in HEADERS {
                response.headers_mut().insert(name, HeaderValue::from_static(value));
            }
            response
        };
        Router::new()
            .route("/", get(episodes::run::page))
            .route("/lab/run", post(episodes::run::start))
            .route("/play", get(episodes::play::page))
            .route("/lab/play", post(episodes::play::start))
            .route("/lab/play/{job}/{action}", post(episodes::play::act))
            .route("/lab/film", get(episodes::film::frames))
            .route("/runs", get(runs::list::page))
            .route("/runs/view", get(runs::view::page))
            .route("/runs/ledger", get(runs::view::download))
            .route("/lab/verify", post(runs::check::verify))
            .route("/live", get(live::page::page))
            .route("/lab/videos", post(live::uploads::receive))
            .route("/lab/videos/{video}/{frame}", get(live::uploads::frame))
            .route("/lab/measure", post(live::measuring::start))
            .route("/lab/jobs/{job}", get(jobs::feed))
            .route("/lab/jobs/{job}/cancel", post(jobs::cancel))
            .route("/lab/jobs/{job}/track.csv", get(live::measuring::table))
            .route("/lab/assets/{name}", get(assets::file))
            .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
            .layer(map_response(with_headers))
            .with_state(self)
    }

    /// Ends its open episodes as faults, and deletes the uploads.
    pub fn close(&self) {
        self.jobs.close();
        self.uploads.clear();
    }
}

fn new_handle() -> Result<String> {
    Ok(hex::encode(&fresh_secret()?.0[..16]))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
