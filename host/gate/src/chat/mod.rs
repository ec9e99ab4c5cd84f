//! Calls of language models, in the three APIs that their clients speak.

mod purchase;
mod reply;
mod request;
mod stream;

pub(crate) use purchase::{Outcome, Receipt, buy, key_for};
pub(crate) use reply::served_model;
pub(crate) use request::Request;
