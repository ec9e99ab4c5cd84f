//! The videos that a problem has opened.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use sealab_driver::{Screening, Videos};
use sealab_episode::Segmentation;
use sealab_registry::digest_of_file;
use sealab_sdk::{Annotation, Error, Examination, Examined, Result, VideoCard, Work};

use crate::decode::Decoder;
use crate::follow::track;
use crate::pictures::annotated;
use crate::{Pointer, Video};

/// By the digests of their files.
#[derive(Default)]
pub struct Library(Mutex<HashMap<String, Video>>);

impl Library {
    fn find(&self, id: &str) -> Result<Video> {
        let known = self.0.lock().expect("nothing panics while adding").get(id).cloned();
        known.ok_or_else(|| Error::failed(format!("no video `{id}` is open")))
    }
}

impl Videos for Library {
    fn open(&self, path: &Path) -> Result<VideoCard> {
        let video = Video::open(path)?;
        let (id, Video { size, pixel_aspect, times, .. }) = (digest_of_file(path)?, video.clone());
        self.0.lock().expect("nothing panics while adding").insert(id.clone(), video);
        Ok(VideoCard { id, size, pixel_aspect, times })
    }

    fn examine(
        &self,
        examination: &Examination,
        screening: Screening<'_>,
        bought: &mut Vec<Segmentation>,
    ) -> Result<Examined> {
        let video = Video { span: examination.frames.clone(), ..self.find(&examination.video)? };
        if video.span.is_empty() || video.span.end > video.times.len() {
            return Err(Error::invalid(format!("{} has no frames {:?}", video.label, video.span)));
        }
        let task = match &examination.work {
            &Work::Follow { point, bounds } => {
                return track(
                    &video,
                    Pointer { frame: video.span.start, point, bounds },
                    screening,
                    bought,
                )
                .map(Examined::Track);
            }
            Work::Task(task) => task,
        };
        let mut decoder = Decoder::new(&video);
        let mut found = screening.examine(decoder.clip(), task, &mut decoder, bought)?;
        for own in found.frames.iter_mut().flatten() {
            for places in [&mut own.centre[..], &mut own.bounds] {
                places
                    .iter_mut()
                    .enumerate()
                    .for_each(|(side, place)| *place = video.to_video(side % 2, *place));
            }
            own.area *= video.zoom(0) * video.zoom(1);
        }
        Ok(Examined::Found(found))
    }

    fn annotate(&self, video: &str, annotations: &[Annotation]) -> Result<Vec<Vec<u8>>> {
        annotated(&self.find(video)?, annotations)
    }
}
