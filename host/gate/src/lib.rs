//! The one way to services that cost money: a cache, spending caps, retries and a record.
//!
//! A [`Gate`] serves a whole run, and each episode opens an [`Account`] with it.

mod account;
mod book;
mod cache;
mod catalogue;
mod chat;
mod courier;
mod keys;

use std::sync::OnceLock;

use sealab_registry::Home;
use sealab_sdk::{Error, Result};

pub use account::{Account, Answer};
use book::Book;
pub use book::{Paid, Total};
use cache::Cache;
pub use catalogue::{Catalogue, Model, Price, Provider};
use courier::Courier;
pub use keys::find_key;

/// What one run may spend unless its user says otherwise, in US dollars.
pub const DEFAULT_RUN_CAP: f64 = 5.0;

pub struct Gate {
    pub catalogue: Catalogue,
    book: Book,
    cache: Cache,
    courier: Courier,
    halt: OnceLock<Error>,
}

impl Gate {
    pub fn open(home: &Home, run_cap: f64) -> Result<Self> {
        Ok(Self {
            catalogue: Catalogue::read(home)?,
            book: Book::new(home.data.join("spend.jsonl"), run_cap),
            cache: Cache::new(home.data.join("replies")),
            courier: Courier::new()?,
            halt: OnceLock::new(),
        })
    }

    /// Why no further call can be bought, as when a cap or a quota is reached.
    pub fn halted(&self) -> Option<&Error> {
        self.halt.get()
    }

    pub fn paid(&self) -> Paid {
        self.book.paid_by_run()
    }

    /// All that this user has ever spent, for each provider and model.
    pub fn totals(&self) -> Result<Vec<Total>> {
        self.book.totals()
    }

    /// Stops the run, and gives the fault of the episode that found the reason.
    fn halt(&self, reason: Error) -> Error {
        Error::failed(&self.halt.get_or_init(|| reason).message)
    }
}
