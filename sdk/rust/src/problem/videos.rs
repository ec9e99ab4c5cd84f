//! Videos, and the instruments that a problem sets on them. Places are in the video's own pixels.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Found, Operation, Task, Track};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VideoFile {
    Path(String),
    /// A file of the problem's own.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VideoCard {
    /// The SHA-256 of the file, by which other calls name it.
    pub id: String,
    pub size: [usize; 2],
    /// The width of a pixel over its height.
    pub pixel_aspect: f64,
    pub times: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstrumentCard {
    /// With its options, as it must be named.
    pub name: String,
    pub digest: String,
    pub operations: Vec<Operation>,
    pub nouns: Vec<String>,
    /// False for one that costs money or loads a model, until its user names it.
    pub is_usable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Examination {
    pub video: String,
    pub sensor: String,
    pub frames: Range<usize>,
    pub work: Work,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// What is at this place in the first of the frames.
    Follow {
        point: [f64; 2],
        bounds: Option<[f64; 4]>,
    },
    Task(Task),
}

impl Work {
    pub fn operation(&self) -> Operation {
        if let Self::Task(task) = self { task.operation } else { Operation::Track }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Examined {
    Track(Track),
    Found(Found),
    /// The instrument called the task invalid, for this reason.
    Abstained(String),
    /// It failed in any other way, and may be tried again.
    Crashed(String),
}

/// What to draw on one frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Annotation {
    pub frame: usize,
    /// Each has its left, top, right and bottom.
    pub boxes: Vec<[f64; 4]>,
    pub trail: Vec<[f64; 2]>,
}

/// One that `annotate` has saved, and that the findings' page shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Picture {
    /// In the folder `pictures`, beside the ledger.
    pub file: String,
    pub caption: String,
}
