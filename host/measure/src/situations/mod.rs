//! The kinds of motion that are told apart, each with its laws and their first guesses.

mod arc;
pub(crate) mod circle;
pub(crate) mod flight;
mod rhythm;
pub(crate) mod swing;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Situation {
    ConstantVelocity,
    /// Along a straight line.
    UniformAcceleration,
    /// Along a parabola.
    FreeFlight,
    FreeFlightWithDrag,
    Circular,
    Swinging,
}

impl Situation {
    pub fn describe(self) -> &'static str {
        match self {
            Self::ConstantVelocity => "constant velocity",
            Self::UniformAcceleration => "uniform acceleration",
            Self::FreeFlight => "free flight",
            Self::FreeFlightWithDrag => "free flight with drag",
            Self::Circular => "circular motion",
            Self::Swinging => "swinging",
        }
    }
}
