//! The episode, its world and its grade. Nothing here reads a file, a clock or the network.

mod entry;
mod exam;
mod grade;
mod machine;
mod seal;
mod services;
mod world;

pub use entry::{Attempt, Entry, Identity, Opening, Reveal};
pub use exam::{Exam, Fact, TestTruth};
pub use grade::{Grade, Outcome};
pub use machine::{Effect, Episode, Input};
pub use seal::points;
pub use services::{Exchange, Script, Segmentation, Tokens, Usage};
pub use world::World;
