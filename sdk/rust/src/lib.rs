mod export;
mod options;
mod random;
mod scene;
mod sensor;

pub use export::Plugin;
#[doc(hidden)]
pub use export::internal;
pub use options::Options;
pub use random::{Random, Seed};
pub use scene::{
    Anchor, Body, Colour, Coordinate, FRAME_HEIGHT, FRAME_RATE, FRAME_WIDTH, Look, Rail, Scene,
    Scenery, Shape, Tether, frame_times,
};
pub use sealab_law as law;
pub use sealab_law::{Batch, Column, Error, ErrorKind, Model, Result, Runs, Series, Trial, Values};
pub use sensor::{
    Clip, Footage, Frame, Input, Plane, Prompt, Readings, Sensed, Sensor, SensorCard, Track, Truth,
    View,
};
