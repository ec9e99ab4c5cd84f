//! Sets instruments on a problem's videos.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use sealab_episode::Segmentation;
use sealab_registry::{Capability, Kind, Manifest, digest_of_text};
use sealab_sdk::{
    Annotation, Error, ErrorKind, Examination, Examined, InstrumentCard, Operation, Result,
    VideoCard, VideoFile,
};

use super::book::{Page, key_of};
use super::clerk::Clerk;
use crate::setup::identity;
use crate::{Screening, in_parallel, usual_jobs};

pub const PICTURES: &str = "pictures";

/// Reads video files, which the driver itself cannot.
pub trait Videos: Sync {
    fn open(&self, path: &Path) -> Result<VideoCard>;

    fn examine(
        &self,
        examination: &Examination,
        screening: Screening<'_>,
        bought: &mut Vec<Segmentation>,
    ) -> Result<Examined>;

    /// A JPEG for each.
    fn annotate(&self, video: &str, annotations: &[Annotation]) -> Result<Vec<Vec<u8>>>;
}

impl Clerk<'_> {
    /// Those that are named come first, and then the registered ones that declare operations.
    pub(super) fn instruments(&self, named: &[String]) -> Result<Vec<InstrumentCard>> {
        let card =
            |name: &String, manifest: &Manifest, digest: &String, is_usable| InstrumentCard {
                name: name.clone(),
                digest: digest.clone(),
                operations: if manifest.operations.is_empty() {
                    vec![Operation::Track]
                } else {
                    manifest.operations.clone()
                },
                nouns: manifest.nouns.clone(),
                is_usable,
            };
        let mut cards = Vec::new();
        for name in named {
            let package = &self.sensor(name)?.package;
            cards.push(card(name, &package.manifest, &package.digest, true));
        }
        for listing in
            self.inquiry.registry.list()?.iter().filter(|own| !own.manifest.operations.is_empty())
        {
            let manifest = &listing.manifest;
            let is_light = !manifest.asks_for(Capability::Segment) && !manifest.has_models();
            cards.push(card(&manifest.name, manifest, &listing.digest, is_light));
        }
        Ok(cards)
    }

    pub(super) fn video(&self, file: &VideoFile) -> Result<VideoCard> {
        match file {
            VideoFile::Path(path) => self.inquiry.videos.open(self.given_path(path)?),
            VideoFile::Bytes(bytes) => {
                let file = tempfile::NamedTempFile::new()
                    .and_then(|file| std::fs::write(&file, bytes).map(|()| file));
                let file =
                    file.map_err(|cause| Error::failed(format!("cannot keep a video: {cause}")))?;
                let card = self.inquiry.videos.open(file.path());
                self.own_videos.borrow_mut().push(file);
                card
            }
        }
    }

    /// The ledger gets the digest of each result, and what was bought for it.
    pub(super) fn examine(&self, examinations: &[Examination]) -> Result<Vec<Examined>> {
        let mut sensors = HashMap::new();
        for Examination { sensor: name, work, .. } in examinations {
            let sensor = self.sensor(name)?;
            let manifest = &sensor.package.manifest;
            let operation = work.operation();
            if !manifest.can(operation) {
                return Err(sensor.blame(Error::invalid(format!(
                    "its manifest does not list `{}`",
                    operation.name()
                ))));
            }
            sensors.insert(name, (self.services_for(&[(name, &sensor)])?, sensor));
        }
        let (videos, watcher) = (self.inquiry.videos, self.inquiry.watcher);
        let results = Mutex::new(vec![None; examinations.len()]);
        in_parallel(examinations.iter().enumerate(), usual_jobs(false), |(index, examination)| {
            let ((services, sensor), mut bought) = (&sensors[&examination.sensor], Vec::new());
            let gate = services.as_ref().and_then(|services| services.gate.as_ref());
            let screening = Screening { sensor, gate, take: 0, watcher, is_timed: false };
            let examined =
                videos.examine(examination, screening, &mut bought).unwrap_or_else(|error| {
                    match error.kind {
                        ErrorKind::Invalid => Examined::Abstained(
                            error
                                .hint
                                .iter()
                                .fold(error.message, |said, hint| format!("{said}; {hint}")),
                        ),
                        _ => Examined::Crashed(error.message),
                    }
                });
            results.lock().expect("nothing panics while adding")[index] = Some((examined, bought));
            watcher.check()
        })?;
        let results =
            results.into_inner().expect("nothing panics while adding").into_iter().flatten();
        let record = |((examined, bought), examination): ((Examined, _), &Examination)| {
            let (sensor, result_sha256) =
                (identity(&sensors[&examination.sensor].1), key_of(&examined));
            self.book()?.write(&Page::Examination {
                examination: examination.clone(),
                sensor,
                result_sha256,
                bought,
            })?;
            Ok(examined)
        };
        let all = results.zip(examinations).map(record).collect();
        self.halted().map_or(all, Err)
    }

    /// Gives the name of each picture's file.
    pub(super) fn annotate(&self, video: &str, annotations: &[Annotation]) -> Result<Vec<String>> {
        let folder = self.book()?.folder.join(PICTURES);
        let save = |(annotation, jpeg): (&Annotation, Vec<u8>)| {
            let name = format!("{}.jpg", &digest_of_text(&(key_of(annotation) + video))[..16]);
            let saved = std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(folder.join(&name), jpeg));
            saved.map(|()| name).map_err(|cause| {
                Error::failed(format!("cannot write in {}: {cause}", folder.display()))
            })
        };
        annotations
            .iter()
            .zip(self.inquiry.videos.annotate(video, annotations)?)
            .map(save)
            .collect()
    }

    fn sensor(&self, name: &str) -> Result<Arc<sealab_registry::Plugin>> {
        let mut sensors = self.sensors.borrow_mut();
        if !sensors.contains_key(name) {
            sensors.insert(name.into(), self.open(Kind::Sensor, name)?.into());
        }
        Ok(sensors[name].clone())
    }
}
