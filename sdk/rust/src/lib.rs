//! All that the author of a sealab plugin needs: one trait for each kind, and [`export!`].

mod brief;
#[cfg(not(target_family = "wasm"))]
mod conformance;
mod export;
mod forecast;
mod instrument;
mod options;
mod order;
mod plugin;
mod problem;
pub mod protocol;
mod random;
mod scene;
mod scientist;
mod sensor;
mod services;
mod toml_text;
#[doc(hidden)]
pub mod transport;
mod universe;

pub use brief::{Advice, Brief, Control, Experiment, Limits};
#[cfg(not(target_family = "wasm"))]
pub use conformance::assert_conforms;
#[doc(hidden)]
pub use export::internal;
pub use forecast::{Weighted, forecast};
pub use instrument::{Detection, Found, Instrument, Operation, Sound, Task};
pub use libm;
pub use options::Options;
pub use order::quantile;
pub use plugin::{Constructor, Plugin};
pub use problem::{
    Annotation, Archive, Ask, Asked, Chart, Earlier, EpisodePlan, Examination, Examined, Findings,
    InstrumentCard, Note, Notebook, PastEpisode, Picture, Problem, Quote, Retest, Retested, Score,
    Table, Text, Trace, Value, VideoCard, VideoFile, Work, json,
};
pub use random::{Random, Seed};
pub use scene::{
    Anchor, Body, Colour, Coordinate, FRAME_HEIGHT, FRAME_RATE, FRAME_WIDTH, Look, Rail, Scene,
    Scenery, Shape, Tether, frame_times,
};
pub use scientist::{
    Alternative, Answer, Lab, Measurement, Prediction, Query, Question, Response, Scientist, Seal,
    Theory, TrueForm,
};
pub use sealab_law as law;
pub use sealab_law::{Batch, Column, Error, ErrorKind, Model, Result, Runs, Series, Trial, Values};
pub use sensor::{
    Clip, Footage, Frame, Input, Plane, Prompt, Readings, Segment, Sensed, Sensor, SensorCard,
    Track, Truth, View,
};
pub use services::{Api, Chat, Completion, Event, Tool};
pub use toml_text::{MAX_FILE_BYTES, read_toml};
pub use universe::{Blueprint, Composition, Form, TestPlan, Universe, UniverseFile, is_plain_name};
