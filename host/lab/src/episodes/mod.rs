//! Episodes as they are played: by a plugin on the Run page, or by a person on the Play page.

mod broadcast;
mod choice;
pub mod film;
mod game;
pub mod play;
pub mod run;

pub use broadcast::{Screen, heading};
