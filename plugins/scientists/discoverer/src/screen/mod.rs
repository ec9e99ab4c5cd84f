//! Screens thousands of sums of terms by linear regression, without running any of them.

mod points;
mod regression;
mod response;
mod search;
mod shelf;
mod sketch;

pub use points::{Compiled, Points};
pub use regression::Regression;
pub use search::Search;
use sketch::Sketch;
