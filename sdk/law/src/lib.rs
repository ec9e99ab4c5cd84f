mod error;
mod model;

pub use error::{Error, ErrorKind, Result, did_you_mean, listed};
pub use model::{Batch, Column, Model, Runs, Series, Trial, Values};
