//! Fits a law to a user's table, or has a scientist find one.

mod binding;
mod discover;
mod fit;
mod fitted;
mod guess;
mod plot;
mod recording;
mod runs;
mod search;
mod smooth;
mod trace;
mod track;
mod units;

pub use discover::{Candidate, Discovery, Inquest, discover};
pub use fit::{Request, fit};
pub use fitted::{Agreement, ColumnUse, Fitted, Role, RunSummary, Value};
pub use plot::plot;
pub use runs::Gaps;
pub use track::{Track, track};
