//! For plugin authors: `plugin new` and `plugin check`.

mod conformance;
mod scaffold;

pub use conformance::{Check, check};
pub use scaffold::{Language, Scaffold, scaffold};
