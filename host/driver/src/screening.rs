//! Shows a clip to a sensor, and serves what it asks for in return.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use sealab_camera::write_video;
use sealab_episode::Segmentation;
use sealab_gate::{Gate, Reel, Segmented};
use sealab_registry::{Capability, Plugin};
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{
    Clip, Column, Error, Footage, Found, Result, Segment, Sensed, Task, Track, View, json,
};
use sha2::{Digest, Sha256};

use crate::Watcher;

/// The most calls of `segment` for one clip.
const MAX_SEGMENTATIONS: usize = 32;

#[derive(Clone, Copy)]
pub struct Screening<'a> {
    pub sensor: &'a Plugin,
    /// Without one, a call of `segment` is a fault.
    pub gate: Option<&'a Gate>,
    /// Another take of the same clip is bought afresh.
    pub take: u32,
    pub watcher: &'a dyn Watcher,
    /// Whether the sensor's limit on time holds. It does not for a clip whose length its user chose.
    pub is_timed: bool,
}

struct Projector<'a> {
    screening: Screening<'a>,
    clip: &'a Clip,
    footage: RefCell<&'a mut dyn Footage>,
    digest: OnceCell<Result<String>>,
    bought: RefCell<&'a mut Vec<Segmentation>>,
    /// A sensor may carry on after one, but what it then reports is no evidence.
    failure: OnceCell<Error>,
    earlier: usize,
    /// The last reply, if it was bought just now.
    fresh: RefCell<Option<String>>,
}

impl Screening<'_> {
    /// Tracks whose columns all fit the clip. What was bought is added to `bought`, even on failure.
    pub fn show(
        self,
        clip: &Clip,
        footage: &mut dyn Footage,
        bought: &mut Vec<Segmentation>,
    ) -> Result<BTreeMap<String, Track>> {
        let sensor = self.sensor;
        let Sensed::Tracks(tracks) =
            self.project(Call::Sense(View::Frames(clip.clone())), clip, footage, bought)?
        else {
            return Err(sensor.blame(Error::failed("it must answer frames with tracks")));
        };
        let rows = clip.times.len();
        match tracks.iter().find(|(_, track)| !has_rows(track, rows)) {
            Some((name, _)) => Err(sensor.blame(Error::failed(format!(
                "its track of `{name}` does not have {rows} frames"
            )))),
            None => Ok(tracks),
        }
    }

    /// The same for an instrument's task.
    pub fn examine(
        self,
        clip: Clip,
        task: &Task,
        footage: &mut dyn Footage,
        bought: &mut Vec<Segmentation>,
    ) -> Result<Found> {
        let found: Found = self.project(
            Call::Examine { clip: clip.clone(), task: task.clone() },
            &clip,
            footage,
            bought,
        )?;
        found
            .check(task.operation, clip.times.len())
            .map(|()| found)
            .map_err(|error| self.sensor.blame(error))
    }

    fn project<T: TryFrom<Reply, Error = Error>>(
        self,
        call: Call,
        clip: &Clip,
        footage: &mut dyn Footage,
        bought: &mut Vec<Segmentation>,
    ) -> Result<T> {
        let projector = Projector {
            screening: self,
            clip,
            footage: RefCell::new(footage),
            digest: OnceCell::new(),
            earlier: bought.len(),
            bought: RefCell::new(bought),
            failure: OnceCell::new(),
            fresh: RefCell::default(),
        };
        let sensed = match self.is_timed {
            true => self.sensor.call(call, &projector),
            false => self.sensor.call_without_hurry(call, &projector),
        };
        projector.failure.into_inner().map_or(Ok(()), Err)?;
        // Otherwise a damaged reply would be replayed for ever.
        if let Some((gate, hash)) = self.gate.zip(projector.fresh.into_inner())
            && sensed.is_err()
            && !self.watcher.cancelled()
        {
            gate.reject(&hash);
        }
        sensed
    }
}

impl Host for Projector<'_> {
    fn call(&self, call: Call) -> Result<Reply> {
        match call {
            Call::Frames(range) => self.footage.borrow_mut().frames(range).map(Into::into),
            Call::Sound => self.footage.borrow_mut().sound().map(Into::into),
            Call::Segment(request) => self
                .segment(&request)
                .map(Into::into)
                .map_err(|error| self.failure.get_or_init(|| error).clone()),
            call => Err(call.refusal()),
        }
    }

    fn keep_waiting(&self) -> Result<()> {
        self.screening.watcher.check()
    }
}

impl Projector<'_> {
    fn segment(&self, request: &Segment) -> Result<String> {
        let Screening { sensor, gate, take, watcher, .. } = self.screening;
        let refuse = |why: &str| Err(sensor.blame(Error::failed(why)));
        if !sensor.package.manifest.asks_for(Capability::Segment) {
            return refuse("it used `segment`, which its manifest does not ask for");
        }
        if self.bought.borrow().len() - self.earlier >= MAX_SEGMENTATIONS {
            return refuse(&format!(
                "it called `segment` over {MAX_SEGMENTATIONS} times for one clip"
            ));
        }
        let Some(gate) = gate else { return refuse("`segment` is not served here") };
        let digest = self.digest.get_or_init(|| self.digest()).clone()?;
        let write = &mut |path: &_| write_video(*self.footage.borrow_mut(), self.clip, path);
        let reel = Reel { digest: &digest, frames: self.clip.times.len(), take, write };
        let Segmented { record, text, hash } =
            gate.segment(request, reel, &|| watcher.cancelled())?;
        self.fresh.replace((!record.replayed).then_some(hash));
        self.bought.borrow_mut().push(record);
        Ok(text)
    }

    /// Of the frames themselves, as an encoder need not give the same bytes twice.
    fn digest(&self) -> Result<String> {
        let Clip { width, height, times, .. } = self.clip;
        let mut hasher = Sha256::new_with_prefix(json!([width, height, times]).to_string());
        for index in 0..times.len() {
            self.keep_waiting()?;
            let frames = self.footage.borrow_mut().frames(index..index + 1)?;
            frames.iter().for_each(|frame| hasher.update(frame.rgb()));
        }
        Ok(hex::encode(hasher.finalize()))
    }
}

fn has_rows(Track { x, y, confidence, border, swap, shake, .. }: &Track, rows: usize) -> bool {
    let columns = [x, y].into_iter().chain(confidence).chain(shake.iter().flatten());
    let flags = border.iter().chain(swap).map(Vec::len);
    columns.map(|column: &Column| column.len()).chain(flags).all(|length| length == rows)
}
