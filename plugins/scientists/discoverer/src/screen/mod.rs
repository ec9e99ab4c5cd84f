//! Screens thousands of sums of terms by linear regression, without running any of them.

mod front;
mod points;
mod regression;
mod response;
mod search;
mod shelf;
mod shortlist;
mod sketch;

pub use points::{Compiled, Points};
pub use regression::Regression;
pub use search::{Scored, Search};
use sketch::Sketch;
