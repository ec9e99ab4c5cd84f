//! Serves an episode's effects with plugins, a camera and a ledger, and checks ledgers afterwards.

mod compute;
mod inquiry;
mod observer;
mod report;
mod session;
mod setup;
mod universe;
mod verify;

pub use inquiry::{Inquiry, Solved};
pub use report::{Plugins, Report};
pub use session::{Session, Watcher, play};
pub use setup::Setup;
pub use universe::LoadedUniverse;
pub use verify::{Subject, Verified, verify};
