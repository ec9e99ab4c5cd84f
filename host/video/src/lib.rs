//! Users' own videos: read through ffmpeg a frame at a time, and shown to any sensor that reads frames.

mod decode;
mod follow;
mod library;
mod pictures;
mod probe;
mod propose;

pub use follow::{Followed, Pointer, follow};
pub use library::Library;
pub use pictures::{write_overlay, write_preview, write_stills};
pub use probe::Video;
pub use propose::propose;
