//! sealab's simulated camera: films the bodies of a scene on a lab bench.
//!
//! Every frame is the same bytes on every processor. The arithmetic is plain IEEE with `libm`
//! for the rest, and vector lanes only ever hold separate pixels, so their width cannot matter.

mod bench;
mod camera;
mod dct;
mod figure;
mod jpeg;
mod lens;
mod level;
mod photos;
mod picture;
mod props;
mod readout;
mod video;

pub use camera::{Camera, Film};
pub use level::Level;
pub use photos::Photos;
pub use picture::{to_image, to_scene};
pub use video::{jpeg, write_picture, write_video};
