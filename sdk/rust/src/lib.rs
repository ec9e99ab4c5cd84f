//! All that the author of a sealab plugin needs: one trait for each kind, and [`export!`].

mod brief;
mod export;
mod options;
mod plugin;
pub mod protocol;
mod random;
mod scene;
mod scientist;
mod sensor;
mod toml_text;
mod universe;

pub use brief::{Brief, Control, Experiment, Limits};
#[doc(hidden)]
pub use export::internal;
pub use libm;
pub use options::Options;
pub use plugin::{Constructor, Plugin};
pub use random::{Random, Seed};
pub use scene::{
    Anchor, Body, Colour, Coordinate, FRAME_HEIGHT, FRAME_RATE, FRAME_WIDTH, Look, Rail, Scene,
    Scenery, Shape, Tether, frame_times,
};
pub use scientist::{
    Answer, Lab, Measurement, Prediction, Question, Scientist, Seal, Theory, TrueForm,
};
pub use sealab_law as law;
pub use sealab_law::{Batch, Column, Error, ErrorKind, Model, Result, Runs, Series, Trial, Values};
pub use sensor::{
    Clip, Footage, Frame, Input, Plane, Prompt, Readings, Sensed, Sensor, SensorCard, Track, Truth,
    View,
};
pub use toml_text::{MAX_FILE_BYTES, read_toml};
pub use universe::{Blueprint, Form, TestPlan, Universe, UniverseFile};
