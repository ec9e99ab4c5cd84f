//! Serves an episode's effects with plugins, a camera and a ledger, and checks ledgers afterwards.

mod compute;
mod desk;
mod hidden;
mod holdout;
mod inquiry;
mod observer;
mod player;
mod recorded;
mod report;
mod services;
mod session;
mod setup;
mod tools;
mod universe;
mod verify;

pub use desk::Watcher;
pub use holdout::{Graded, Holdout, Sealed};
pub use inquiry::{Inquiry, Solved};
pub use player::Player;
pub use recorded::{Consultation, Recording, consult};
pub use report::{Plugins, Report};
pub use services::Services;
pub use session::{Session, play};
pub use setup::{Setup, identity};
pub use universe::LoadedUniverse;
pub use verify::{Subject, Verified, verify};
