//! Serves an episode's effects with plugins, a camera and a ledger, and checks ledgers afterwards.

mod compute;
mod observer;
mod report;
mod session;
mod setup;
mod universe;
mod verify;

pub use report::{Plugins, Report};
pub use session::{Session, Watcher, play};
pub use setup::Setup;
pub use universe::LoadedUniverse;
pub use verify::{Verified, verify};

/// 256 bits from the operating system.
pub fn fresh_secret() -> sealab_sdk::Result<sealab_sdk::Seed> {
    let mut bits = [0; 32];
    getrandom::fill(&mut bits)
        .map_err(|cause| sealab_sdk::Error::failed(format!("no source of randomness: {cause}")))?;
    Ok(sealab_sdk::Seed(bits))
}
