//! The ellipsoid fitting problem: how many Gaussian points in d dimensions lie on one ellipsoid
//! about the origin? The conjecture is about d²/4.
//!
//! The `solver` gives each instance a `certificate`. Many `trials` give a `threshold`, which the
//! `predictors` must forecast before it is measured. The `steps` keep both in the `book`.

mod book;
mod certificate;
mod commands;
mod findings;
mod growth;
mod instance;
mod points;
mod predictors;
mod solver;
mod steps;
mod threshold;
mod trials;

pub use certificate::Certificate;
pub use points::Points;
pub use solver::{Solution, solve};

sealab_sdk::export!(Problem, |_options| Ok(commands::Ellipsoid));
