//! The options that put a user's own photos into a film.

use std::path::PathBuf;

use sealab_camera::Photos;
use sealab_sdk::Result;

#[derive(clap::Args)]
pub struct OwnPhotos {
    /// Photos to film against, in place of the bench.
    #[arg(long, value_name = "PHOTO", num_args = 1..)]
    background: Vec<PathBuf>,
    /// Photos of things, in place of the bodies that move. A file's name is its noun.
    #[arg(long, value_name = "PHOTO", num_args = 1..)]
    sprite: Vec<PathBuf>,
}

impl OwnPhotos {
    pub fn read(&self) -> Result<Photos> {
        Photos::read(&self.background, &self.sprite)
    }
}
