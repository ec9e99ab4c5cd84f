//! What the episodes of one world can share: its tests, and what a sensor made of each clip.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use sealab_episode::{Exam, Segmentation};
use sealab_sdk::{Readings, Result};

#[derive(Default)]
pub struct Shelf {
    pub(crate) exam: OnceLock<Result<Exam>>,
    sensed: Mutex<HashMap<String, (Readings, Vec<Segmentation>)>>,
}

impl Shelf {
    /// The readings of a clip, and the calls of SAM that they took, which count as replayed.
    pub(crate) fn get(&self, clip: &str) -> Option<(Readings, Vec<Segmentation>)> {
        self.sensed.lock().ok()?.get(clip).cloned()
    }

    pub(crate) fn put(&self, clip: String, readings: &Readings, bought: &[Segmentation]) {
        let replays = bought.iter().map(|call| Segmentation { replayed: true, ..call.clone() });
        if let Ok(mut sensed) = self.sensed.lock() {
            sensed.insert(clip, (readings.clone(), replays.collect()));
        }
    }
}
