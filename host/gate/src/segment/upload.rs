//! Videos that were sent to a provider, which keeps them until they are deleted.
//!
//! Each has a slip on disk, locked while it is in use. So one that a crash leaves behind is deleted
//! after the next call.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use sealab_registry::digest_of_text;
use serde::{Deserialize, Serialize};

use crate::Gate;
use crate::courier::{Body, Delivery, Mishap, Parcel, Trouble};
use crate::purchase::pause_after;

const FORMAT: u32 = 1;
const DELETE_TRIES: u32 = 3;

pub(super) struct Uploads<'a> {
    gate: &'a Gate,
    url: &'a str,
    headers: Vec<(&'static str, String)>,
    key: Option<&'a str>,
    /// Its id, and its locked slip.
    in_use: Option<(String, Option<File>)>,
}

#[derive(Serialize, Deserialize)]
struct Slip {
    version: u32,
    url: String,
    id: String,
}

impl<'a> Uploads<'a> {
    pub fn new(
        gate: &'a Gate,
        url: &'a str,
        headers: Vec<(&'static str, String)>,
        key: Option<&'a str>,
    ) -> Self {
        Self { gate, url, headers, key, in_use: None }
    }

    /// Sends the video, unless an earlier try has.
    pub async fn id_of(&mut self, video: &Path) -> Result<String, Mishap> {
        if let Some((id, _)) = &self.in_use {
            return Ok(id.clone());
        }
        let is_plain =
            |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let id = self.send("files", Body::Video(video)).await.and_then(|delivery| {
            match delivery {
                Delivery::Whole(file) => file["id"].as_str().filter(is_plain).map(str::to_owned),
                Delivery::Stream(_) => None,
            }
            .ok_or_else(|| Mishap::cut("it gave the video no id"))
        });
        // An upload is free, however it ends.
        let id = id.map_err(|mishap| match mishap.kind {
            Trouble::Cut => Mishap { kind: Trouble::Outage, ..mishap },
            _ => mishap,
        })?;
        self.in_use = Some((id.clone(), self.write_slip(&id).ok()));
        Ok(id)
    }

    /// Deletes this video, and any that no running call is using.
    pub async fn delete_all(mut self) {
        if let Some((id, slip)) = self.in_use.take() {
            if !self.delete(&id).await {
                eprintln!(
                    "note: the video `{id}` is still at {}; the next call tries again to delete it",
                    self.url
                );
                return;
            }
            let _ = fs::remove_file(self.slip_of(&id)).map(|()| slip);
        }
        for path in fs::read_dir(&self.gate.uploads)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            let Some(file) = File::open(&path).ok().filter(|file| file.try_lock().is_ok()) else {
                continue;
            };
            if let Ok(Slip { version: FORMAT, url, id }) = serde_json::from_reader(&file)
                && url == self.url
                && self.delete(&id).await
            {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Whether it is gone.
    async fn delete(&self, id: &str) -> bool {
        for tries in 1..=DELETE_TRIES {
            match self.send(&format!("files/{id}"), Body::Delete).await {
                Ok(_) | Err(Mishap { kind: Trouble::NotFound, .. }) => return true,
                Err(mishap) => match pause_after(&mishap, tries).filter(|_| tries < DELETE_TRIES) {
                    Some(pause) => tokio::time::sleep(pause).await,
                    None => break,
                },
            }
        }
        false
    }

    async fn send(&self, route: &str, body: Body<'_>) -> Result<Delivery, Mishap> {
        let url = &format!("{}/{route}", self.url);
        self.gate.courier.send(&Parcel { url, headers: &self.headers, body, key: self.key }).await
    }

    fn write_slip(&self, id: &str) -> io::Result<File> {
        fs::create_dir_all(&self.gate.uploads)?;
        let mut file = File::create(self.slip_of(id))?;
        file.lock()?;
        let slip = Slip { version: FORMAT, url: self.url.into(), id: id.into() };
        file.write_all(&serde_json::to_vec(&slip)?).map(|()| file)
    }

    fn slip_of(&self, id: &str) -> std::path::PathBuf {
        self.gate.uploads.join(digest_of_text(&format!("{} {id}", self.url)))
    }
}
