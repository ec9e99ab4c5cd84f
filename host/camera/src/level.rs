//! How bad the camera is.

use sealab_sdk::{Error, Result};

/// From 0, a perfect camera, to 3, a poor one behind a pillar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(u8);

/// What a level does to a frame, in the order that it does it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flaws {
    /// Exposures averaged into a frame. Odd, so that one falls on the frame's own time.
    pub exposures: usize,
    pub flicker: f64,
    pub scale: Option<f64>,
    pub noise: f64,
    pub pillar: bool,
    pub jpeg_quality: Option<u32>,
    pub repeats: f64,
}

impl Level {
    pub(crate) fn flaws(self) -> Flaws {
        let level = usize::from(self.0);
        Flaws {
            exposures: [1, 3, 5, 7][level],
            flicker: [0.0, 0.0, 0.06, 0.12][level],
            scale: [None, None, Some(0.6), Some(0.45)][level],
            noise: [0.0, 6.0, 12.0, 18.0][level],
            pillar: level == 3,
            jpeg_quality: [None, Some(70), Some(45), Some(30)][level],
            repeats: [0.0, 0.0, 0.0, 0.05][level],
        }
    }
}

impl TryFrom<u8> for Level {
    type Error = Error;

    fn try_from(level: u8) -> Result<Self> {
        match level {
            0..=3 => Ok(Self(level)),
            _ => Err(Error::invalid(format!("expected a camera level from 0 to 3, found {level}"))),
        }
    }
}

impl From<Level> for u8 {
    fn from(level: Level) -> Self {
        level.0
    }
}
