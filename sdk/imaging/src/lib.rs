//! What sensors that read frames have in common: pictures, a clip's still background, and blobs.

mod blob;
mod ghosts;
mod image;
mod reel;
mod run;
mod shake;
mod stage;
mod still;

pub use blob::{Blob, blobs};
pub use image::{
    Area, Image, Pixel, Point, Rgb, distance, median, quantile, scaled, squared_distance,
};
pub use reel::{Reel, Samples, sample_indices};
pub use run::{LANES, Run};
pub use stage::{Shot, Stage};
pub use still::{Still, gain, probes};
