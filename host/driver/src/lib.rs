//! Serves an episode's effects with plugins, a camera and a ledger, and checks ledgers afterwards.

mod compute;
mod desk;
mod hidden;
mod holdout;
mod inquiry;
mod observer;
mod parallel;
mod player;
mod recorded;
mod reel;
mod report;
mod screening;
mod services;
mod session;
mod setup;
mod shelf;
mod tools;
mod universe;
mod verify;

pub use desk::{Watcher, measurements};
pub use holdout::{Graded, Holdout, Sealed};
pub use inquiry::{Inquiry, PICTURES, Solved, Videos, holds_a_problems_episodes};
pub use observer::{Observation, Observer, Rig};
pub use parallel::{in_parallel, usual_jobs};
pub use player::Player;
pub use recorded::{Consultation, Recording, consult};
pub use reel::Reel;
pub use report::{Plugins, Report};
pub use screening::Screening;
pub use services::Services;
pub use session::{Session, play, play_recorded};
pub use setup::{Setup, identity};
pub use shelf::Shelf;
pub use universe::LoadedUniverse;
pub use verify::{Subject, Verified, revealed_universe, verify, verify_episode};
