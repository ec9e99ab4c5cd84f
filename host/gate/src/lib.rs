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
mod purchase;
mod segment;

use std::path::PathBuf;
use std::sync::OnceLock;

use sealab_registry::Home;
use sealab_sdk::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use account::{Account, Answer};
use book::Book;
pub use book::{Paid, Purse, Total};
use cache::Cache;
pub use catalogue::{Catalogue, FramePrice, Model, Price, Provider};
use courier::Courier;
pub use keys::find_key;
pub use segment::{Reel, Segmented};

/// What one run may spend unless its user says otherwise, in US dollars.
pub const DEFAULT_RUN_CAP: f64 = 5.0;

pub struct Gate {
    pub catalogue: Catalogue,
    book: Book,
    cache: Cache,
    courier: Courier,
    /// The folder that lists the videos which providers still hold.
    uploads: PathBuf,
    halt: OnceLock<Error>,
}

impl Gate {
    pub fn open(home: &Home, purse: impl Into<Purse>) -> Result<Self> {
        Ok(Self {
            catalogue: Catalogue::read(home)?,
            book: Book::new(home.data.join("spend.jsonl"), purse.into()),
            cache: Cache::new(home.data.join("replies")),
            courier: Courier::new()?,
            uploads: home.data.join("uploads"),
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

    /// What `work` first gave for this hash, and whether that was replayed.
    fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        hash: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, bool)> {
        if let Some(reply) = self.cache.get(hash).map_err(|error| self.halt(error))? {
            return Ok((reply, true));
        }
        let reply = work()?;
        self.cache.put(hash, &reply).map_err(|error| self.halt(error))?;
        Ok((reply, false))
    }

    /// Stops the run, and gives the fault of the episode that found the reason.
    fn halt(&self, reason: Error) -> Error {
        Error::failed(&self.halt.get_or_init(|| reason).message)
    }
}
