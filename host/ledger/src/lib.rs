//! Append-only JSON lines, in which each line carries the hash of the one before.
//!
//! A line is `{"version":1,"index":…,"time":…,"kind":…,"payload":…,"prev":…,"hash":…}`. Its hash is
//! the SHA-256 of its bytes before `,"hash":`, so no change to a line, however small, goes unseen.

mod read;
mod skim;
mod write;

use sha2::{Digest, Sha256};

pub use read::{Chain, first_kind, ledgers_in, read_text};
pub use skim::{Line, ends_of, lines_of};
pub use write::{Writer, make_folder};

/// The version of the format, which every line carries.
pub const VERSION: u32 = 1;
/// The largest ledger, in bytes.
pub const MAX_BYTES: u64 = 256 << 20;
/// What the first line has for `prev`.
const GENESIS: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const HASH_KEY: &str = ",\"hash\":\"";

fn hash(body: &str) -> String {
    hex::encode(Sha256::digest(body))
}
