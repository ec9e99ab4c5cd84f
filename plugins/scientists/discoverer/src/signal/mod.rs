//! From readings to paths: the states at every moment, smoothed or simulated.

mod agreement;
mod path;
mod spikes;
mod spline;
mod track;
mod unevenness;

pub use agreement::{Run, log_squares};
pub use path::{Path, joined};
pub use spikes::blank_spikes;
pub use spline::Curve;
pub use track::{Track, Tracks};
pub use unevenness::unevenness;
