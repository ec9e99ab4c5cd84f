//! What the camera films. Scene coordinates are pixels from the bottom-left corner, y up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Series};

pub const FRAME_WIDTH: usize = 640;
pub const FRAME_HEIGHT: usize = 480;
/// Frames, and readings of any sensor, in a second.
pub const FRAME_RATE: f64 = 30.0;

/// The time of each frame in a run of `seconds`: frame `f` is at `f / 30`.
pub fn frame_times(seconds: f64) -> Vec<f64> {
    let frames = ((seconds * FRAME_RATE).round() as usize).max(1);
    (0..frames).map(|frame| frame as f64 / FRAME_RATE).collect()
}

/// The bodies of a universe and the furniture around them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub bodies: BTreeMap<String, Body>,
    pub scenery: Scenery,
}

/// A thing in the scene: where it is, and how it looks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub x: Coordinate,
    pub y: Coordinate,
    /// Makes the body a ball of this radius.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    /// Makes the body a block of this width and height.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<[f64; 2]>,
    #[serde(default, alias = "color", skip_serializing_if = "Option::is_none")]
    pub colour: Option<Colour>,
}

/// One coordinate of a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an observed name or a number")]
pub enum Coordinate {
    Fixed(f64),
    Observed(String),
}

/// A body's appearance, with the defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub shape: Shape,
    pub colour: Colour,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Ball { radius: f64 },
    Block { width: f64, height: f64 },
}

/// Red, green and blue, written `"#rrggbb"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Colour(pub [u8; 3]);

/// What stands on the bench besides the bodies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenery {
    /// Still copies of the moving bodies, near the bottom of the frame.
    pub decoys: usize,
    pub rails: Vec<Rail>,
    pub tethers: Vec<Tether>,
}

/// A straight rail, drawn under the bodies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rail {
    pub from: [f64; 2],
    pub to: [f64; 2],
}

/// A cord that follows its two ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tether {
    pub from: Anchor,
    pub to: Anchor,
}

/// One end of a tether.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected the name of a body or a point [x, y]")]
pub enum Anchor {
    Body(String),
    /// A post at this point.
    Post([f64; 2]),
}

impl Scene {
    /// Each body with its look. Bodies without a colour get distinct ones.
    pub fn looks(&self) -> impl Iterator<Item = (&str, &Body, Look)> {
        const MOVING: [[u8; 3]; 6] = [
            [200, 44, 40],
            [30, 90, 190],
            [24, 130, 70],
            [130, 50, 160],
            [210, 105, 20],
            [16, 120, 135],
        ];
        const FIXED: [u8; 3] = [84, 92, 104];
        let mut palette = MOVING.into_iter().cycle();
        self.bodies.iter().map(move |(name, body)| {
            let unnamed = body.moves().then(|| palette.next()).flatten().unwrap_or(FIXED);
            let shape = match body.size {
                Some([width, height]) => Shape::Block { width, height },
                None => Shape::Ball { radius: body.radius.unwrap_or(12.0) },
            };
            (name.as_str(), body, Look { shape, colour: body.colour.unwrap_or(Colour(unnamed)) })
        })
    }
}

impl Body {
    pub fn moves(&self) -> bool {
        self.observables().next().is_some()
    }

    /// The observed names among its coordinates.
    pub fn observables(&self) -> impl Iterator<Item = &str> {
        [&self.x, &self.y].into_iter().filter_map(Coordinate::observable)
    }

    /// Where the body is in one row of a run.
    pub fn position(&self, run: &Series, row: usize) -> [f64; 2] {
        [&self.x, &self.y].map(|coordinate| match coordinate {
            Coordinate::Fixed(value) => *value,
            Coordinate::Observed(name) => run[name][row],
        })
    }

    /// Whether the body's centre is inside the frame in one row of a run.
    pub fn in_frame(&self, run: &Series, row: usize) -> bool {
        let [x, y] = self.position(run, row);
        (0.0..=FRAME_WIDTH as f64).contains(&x) && (0.0..=FRAME_HEIGHT as f64).contains(&y)
    }
}

impl Shape {
    /// Half its width and its height.
    pub fn half_size(self) -> [f64; 2] {
        match self {
            Self::Ball { radius } => [radius; 2],
            Self::Block { width, height } => [width / 2.0, height / 2.0],
        }
    }

    /// What it looks like from above.
    pub fn word(self) -> &'static str {
        match self {
            Self::Ball { .. } => "circle",
            Self::Block { .. } => "rectangle",
        }
    }
}

impl Coordinate {
    pub fn observable(&self) -> Option<&str> {
        match self {
            Self::Fixed(_) => None,
            Self::Observed(name) => Some(name),
        }
    }
}

impl Default for Scenery {
    fn default() -> Self {
        Self { decoys: 2, rails: Vec::new(), tethers: Vec::new() }
    }
}

impl TryFrom<String> for Colour {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let mut rgb = [0; 3];
        hex::decode_to_slice(text.strip_prefix('#').unwrap_or(&text), &mut rgb).map_err(|_| {
            Error::invalid(format!("expected a colour such as \"#c82c28\", found {text:?}"))
        })?;
        Ok(Self(rgb))
    }
}

impl From<Colour> for String {
    fn from(colour: Colour) -> Self {
        format!("#{}", hex::encode(colour.0))
    }
}
