//! Instruments: sensors that take typed measurements of a clip, such as what is in it.

use serde::{Deserialize, Serialize};

use crate::{Clip, Column, Error, Footage, Input, Result, Sensed, Sensor, SensorCard, View};

/// A sensor that only examines. Its manifest lists its `operations`.
///
/// ```
/// use sealab_sdk::{Clip, Footage, Found, Frame, Instrument, Operation, Result, Task};
///
/// struct RedPixels;
///
/// impl Instrument for RedPixels {
///     fn examine(&self, clip: &Clip, _: &Task, footage: &mut dyn Footage) -> Result<Found> {
///         let count = |frame: &Frame| frame.rgb().chunks(3).filter(|own| own == &[255, 0, 0]).count();
///         let counts = footage.frames(0..clip.times.len())?.iter().map(count).collect();
///         Ok(Found { counts, ..Found::default() })
///     }
/// }
///
/// let clip = Clip { width: 2, height: 1, times: vec![0.0], prompts: Vec::new() };
/// let mut footage = vec![Frame::from_rgb(vec![255, 0, 0, 9, 9, 9])];
/// assert_eq!(RedPixels.examine(&clip, &Operation::Count.into(), &mut footage)?.counts, [1]);
/// # Ok::<(), sealab_sdk::Error>(())
/// ```
pub trait Instrument: Send {
    /// An [`Invalid`](crate::ErrorKind::Invalid) error abstains, and any other is a crash.
    fn examine(&self, clip: &Clip, task: &Task, footage: &mut dyn Footage) -> Result<Found>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Follows what is pointed out, as any sensor of frames does.
    Track,
    Detect,
    /// The same, with each centre and area from a mask.
    Segment,
    /// The same, with each one's `depth`.
    Depth,
    Count,
    /// Detects lines of writing.
    Text,
    /// Gives a window for the onset of each sound.
    Sound,
    /// Gives the windows in which what its `noun` describes is happening.
    Event,
}

/// What is to be measured in every frame of a clip.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Task {
    pub operation: Operation,
    pub noun: Option<String>,
    pub colour: Option<String>,
    /// `round` or `box`.
    pub shape: Option<String>,
}

/// Measurements, and never a verdict. Each operation fills one field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Found {
    /// For each frame.
    pub frames: Vec<Vec<Detection>>,
    pub counts: Vec<usize>,
    /// Each from one of the clip's times to another.
    pub windows: Vec<[f64; 2]>,
}

/// In image pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detection {
    pub centre: [f64; 2],
    /// Left, top, right and bottom.
    pub bounds: [f64; 4],
    pub area: f64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// In any unit that grows with the distance from the camera.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth: Option<f64>,
}

/// One channel from -1 to 1, from the clip's first frame to its last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    /// Samples in a second.
    pub rate: f64,
    pub samples: Column,
}

impl Operation {
    pub fn name(self) -> &'static str {
        ["track", "detect", "segment", "depth", "count", "text", "sound", "event"][self as usize]
    }
}

impl From<Operation> for Task {
    fn from(operation: Operation) -> Self {
        Self { operation, noun: None, colour: None, shape: None }
    }
}

impl Found {
    /// Refuses numbers that are not finite, and an answer that leaves frames out.
    pub fn check(&self, operation: Operation, frames: usize) -> Result<()> {
        let is_sound = |own: &Detection| {
            let has_depth = own.depth.map_or(operation != Operation::Depth, f64::is_finite);
            own.centre.iter().chain(&own.bounds).all(|place| place.is_finite())
                && own.area.is_finite()
                && own.area > 0.0
                && has_depth
        };
        let (is_whole, wanted) = match operation {
            Operation::Count => (self.counts.len() == frames, "a count for each frame"),
            Operation::Sound | Operation::Event => (
                self.windows.iter().all(|[from, to]| (to - from).is_finite() && from <= to),
                "finite windows that run forward",
            ),
            _ => (
                self.frames.len() == frames && self.frames.iter().flatten().all(is_sound),
                "finite detections for each frame",
            ),
        };
        is_whole
            .then_some(())
            .ok_or_else(|| Error::failed(format!("`{}` must give {wanted}", operation.name())))
    }
}

impl<T: Instrument> Sensor for T {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard { input: Input::Frames, reports: String::new() })
    }

    fn sense(&self, _: View, _: &mut dyn Footage) -> Result<Sensed> {
        Err(Error::invalid("it examines clips, and tracks nothing"))
    }

    fn examine(&self, clip: &Clip, task: &Task, footage: &mut dyn Footage) -> Result<Found> {
        Instrument::examine(self, clip, task, footage)
    }
}
