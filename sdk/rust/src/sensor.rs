//! Sensors: the only way that a scientist sees an experiment.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Column, Error, Found, Result, Seed, Series, Sound, Task, Values};

/// Turns what happened, or a film of it, into readings.
///
/// ```
/// use sealab_sdk::{Footage, Input, Result, Sensed, Sensor, SensorCard, Truth, View};
///
/// struct Ruler;
///
/// impl Sensor for Ruler {
///     fn describe(&self) -> Result<SensorCard> {
///         Ok(SensorCard { input: Input::Truth, reports: "Whole numbers.".into() })
///     }
///
///     fn sense(&self, view: View, _: &mut dyn Footage) -> Result<Sensed> {
///         let mut values = view.truth()?.values;
///         values.values_mut().flat_map(|own| own.iter_mut()).for_each(|own| *own = own.round());
///         Ok(values.into())
///     }
/// }
///
/// let x = |value: f64| [("x".into(), vec![value].into())].into();
/// let (noise, bodies) = Default::default();
/// let truth = Truth { times: vec![0.0], values: x(2.4), noise, bodies, camera: None, seed: 0.into() };
/// assert_eq!(Ruler.sense(View::Truth(truth), &mut Vec::new())?, Sensed::from(x(2.0)));
/// # Ok::<(), sealab_sdk::Error>(())
/// ```
pub trait Sensor: Send {
    fn describe(&self) -> Result<SensorCard>;

    /// Reads one experiment. `footage` has frames only when the view is [`View::Frames`].
    fn sense(&self, view: View, footage: &mut dyn Footage) -> Result<Sensed>;

    /// Only for one that is an [`Instrument`](crate::Instrument) too.
    fn examine(&self, _clip: &Clip, task: &Task, _footage: &mut dyn Footage) -> Result<Found> {
        Err(Error::invalid(format!("it has no `{}`", task.operation.name())))
    }
}

/// What a sensor needs and what it promises.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SensorCard {
    pub input: Input,
    /// A sentence for the scientist's brief on what the readings are.
    pub reports: String,
}

/// A sensor gets the truth or the frames, never both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Truth,
    /// The truth and the camera level, for a sensor that imitates one that reads frames.
    TruthAndLevel,
    Frames,
}

/// What a sensor is shown of one experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    Truth(Truth),
    Frames(Clip),
}

/// The exact observables of one experiment, with gaps where a body is out of frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Truth {
    /// The time of each row; empty in a static universe.
    pub times: Vec<f64>,
    pub values: Series,
    /// The usual standard deviation of a measurement of each observable.
    pub noise: Values,
    /// The observed names of each body that moves.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bodies: BTreeMap<String, Vec<String>>,
    /// The camera level, 0 to 3, if the card asks for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<u8>,
    /// The source of any randomness. It differs between worlds, experiments and repeats.
    pub seed: Seed,
}

/// A film to be tracked. Positions are image pixels: y down, centres at integers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    pub width: usize,
    pub height: usize,
    /// The time of each frame.
    pub times: Vec<f64>,
    /// One for each body that comes into view.
    pub prompts: Vec<Prompt>,
}

/// Points a body out, as a person would with a tap or a box.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub body: String,
    /// What a person would call it, such as `marble`. A user's video has no words.
    #[serde(default)]
    pub noun: Option<String>,
    /// `circle` or `rectangle`.
    #[serde(default)]
    pub shape: Option<String>,
    /// False for a body that is fixed in place.
    pub moves: bool,
    /// The first frame in which the body is in view.
    pub frame: usize,
    /// The whole pixel nearest to its centre in that frame.
    pub point: [f64; 2],
    /// A loose box around it there: left, top, right, bottom. A tap on a user's video has none.
    pub bounds: Option<[f64; 4]>,
}

/// The frames of a clip, fetched as needed so that memory need not grow with its length.
pub trait Footage {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>>;

    /// SAM's text for the whole clip, which is empty if nothing matched. It needs the `segment`
    /// capability.
    fn segment(&mut self, _request: Segment) -> Result<String> {
        Err(Error::invalid("only the host's footage can be segmented"))
    }

    fn sound(&mut self) -> Result<Sound> {
        Err(Error::invalid("the clip has no sound track"))
    }
}

/// A call of SAM. It sees the clip padded at the right and the bottom to even sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Segment {
    pub model: String,
    /// One noun phrase, or boxes and points in SAM's own notation.
    pub prompt: String,
}

/// One picture, as named planes with `colour` first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub planes: Vec<Plane>,
}

/// Rows from the top, with `channels` bytes to a pixel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plane {
    pub name: String,
    pub channels: usize,
    #[serde(
        serialize_with = "bytes_or_their_count",
        deserialize_with = "serde_bytes::deserialize"
    )]
    pub data: Vec<u8>,
}

/// A sensor's answer: readings for the truth, tracks by body for frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sensed {
    Readings(Readings),
    Tracks(BTreeMap<String, Track>),
}

/// What a scientist learns from one experiment, by observed name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    pub values: Series,
    /// From 0 to 1, where the sensor judges its own readings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub confidence: Series,
    /// True where the edge of the frame cuts the body, which biases the reading.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub border: BTreeMap<String, Vec<bool>>,
    /// True where the sensor took the body for another, or another for it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub swap: BTreeMap<String, Vec<bool>>,
}

/// One body's centre in each frame, in image pixels, with gaps where it was not seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    pub x: Column,
    pub y: Column,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Column>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub border: Option<Vec<bool>>,
    /// True where the sensor took the body for another, or another for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub swap: Option<Vec<bool>>,
    /// The body's width across its motion, in pixels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
    /// If the camera shakes, how far the whole picture is shifted in each frame, along x and y.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shake: Option<[Column; 2]>,
}

impl View {
    /// The view of a sensor whose card asks for the truth.
    pub fn truth(self) -> Result<Truth> {
        match self {
            Self::Truth(truth) => Ok(truth),
            Self::Frames(_) => {
                Err(Error::invalid("it asked for the truth, but its card asks for frames"))
            }
        }
    }

    /// The view of a sensor whose card asks for [`Input::Frames`].
    pub fn clip(self) -> Result<Clip> {
        match self {
            Self::Frames(clip) => Ok(clip),
            Self::Truth(_) => {
                Err(Error::invalid("it asked for a clip, but its card asks for the truth"))
            }
        }
    }
}

impl Frame {
    /// A frame with only a colour plane, from red, green and blue bytes.
    pub fn from_rgb(data: Vec<u8>) -> Self {
        Self { planes: vec![Plane { name: "colour".into(), channels: 3, data }] }
    }

    /// The colour plane's red, green and blue bytes.
    pub fn rgb(&self) -> &[u8] {
        self.planes.first().map_or(&[], |plane| &plane.data)
    }
}

/// Frames held in memory. An empty list serves a sensor that reads the truth.
impl Footage for Vec<Frame> {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>> {
        let missing = || Error::invalid(format!("no frames {range:?} in a clip of {}", self.len()));
        self.get(range.clone()).map(<[Frame]>::to_vec).ok_or_else(missing)
    }
}

impl From<Series> for Sensed {
    fn from(values: Series) -> Self {
        Self::Readings(Readings { values, ..Readings::default() })
    }
}

/// JSON gives only the count, and the bytes follow the line.
fn bytes_or_their_count<S: serde::Serializer>(
    data: &[u8],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        data.len().serialize(serializer)
    } else {
        serializer.serialize_bytes(data)
    }
}
