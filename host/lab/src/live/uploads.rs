//! Videos that were sent to the lab, each in a private temporary folder with a picture of every frame.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::StreamExt;
use sealab_sdk::Error;
use sealab_video::{Video, propose, write_stills};
use tempfile::TempDir;

use super::page::marking;
use crate::form::Fields;
use crate::layout::Page;
use crate::reply::{Answer, Patch, Refusal, Reply, blocking};
use crate::{Lab, lock, new_handle};

pub const MAX_BYTES: u64 = 500_000_000;
const MAX_FRAMES: usize = 10_000;
const KEPT: usize = 4;
const MAX_NAME: usize = 100;
/// A sender that stalls for this long loses its place in the queue.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);

#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<Arc<Upload>>>);

pub struct Upload {
    pub id: String,
    pub video: Video,
    folder: TempDir,
}

impl Uploads {
    pub fn find(&self, id: &str) -> Result<Arc<Upload>, Refusal> {
        lock(&self.0).iter().find(|own| own.id == id).cloned().ok_or(Refusal::gone("video"))
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    fn keep(&self, upload: Upload) {
        let mut all = lock(&self.0);
        all.push_front(upload.into());
        all.truncate(KEPT);
    }
}

/// The body is the file itself.
pub async fn receive(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
    body: Body,
) -> Answer {
    let too_large = || {
        let error = Error::invalid(format!("a video has at most {} MB", MAX_BYTES / 1_000_000));
        Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            error.hint("trim it, or give it to `sealab measure`"),
        )
    };
    if body.size_hint().lower() > MAX_BYTES {
        return Err(too_large());
    }
    let place = lab.jobs.place(Page::Live)?;
    let unwritable = |cause| Error::failed(format!("cannot keep the video: {cause}"));
    let folder = tempfile::Builder::new().prefix("sealab-").tempdir().map_err(unwritable)?;
    let path = folder.path().join("video");
    let (mut file, mut parts, mut bytes) =
        (File::create_new(&path).map_err(unwritable)?, body.into_data_stream(), 0);
    let broken = || Error::invalid("the upload broke off");
    while let Some(part) =
        tokio::time::timeout(PATIENCE, parts.next()).await.map_err(|_| broken())?
    {
        let part = part.map_err(|_| broken())?;
        bytes += part.len() as u64;
        if bytes > MAX_BYTES {
            return Err(too_large());
        }
        file.write_all(&part).map_err(unwritable)?;
    }
    blocking(move || {
        let (name, _place) =
            (if query.has("name") { query.text("name") } else { "the video" }, place);
        let video = Video::open_as(&path, name.chars().take(MAX_NAME).collect())?;
        if video.times.len() > MAX_FRAMES {
            return Err(Error::invalid(format!("a video has at most {MAX_FRAMES} frames"))
                .hint("trim it, or give it to `sealab measure`")
                .into());
        }
        let (stills, proposal) = std::thread::scope(|scope| {
            let proposal = scope.spawn(|| propose(&video).ok());
            (write_stills(&video, folder.path()), proposal.join().ok().flatten())
        });
        stills?;
        let upload = Upload { id: new_handle()?, video, folder };
        let form = marking(&lab.terms.registry.list()?, &upload, proposal);
        lab.uploads.keep(upload);
        Ok(Json(Reply::Patches(vec![
            Patch::fill("#marking", form),
            Patch::fill("#stage", maud::html! {}),
        ])))
    })
    .await
}

pub async fn frame(
    State(lab): State<&'static Lab>,
    Path((video, frame)): Path<(String, usize)>,
) -> Result<impl IntoResponse, Refusal> {
    let still = std::fs::read(lab.uploads.find(&video)?.folder.path().join(format!("{frame}.jpg")));
    Ok((
        [(CONTENT_TYPE, "image/jpeg"), (CACHE_CONTROL, "private, max-age=3600")],
        still.map_err(|_| Refusal::gone("frame"))?,
    ))
}
