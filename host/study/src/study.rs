//! A study in its folder, from its lock to its close.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use sealab_driver::Services;
use sealab_gate::Purse;
use sealab_registry::{Registry, digest_of_text, fresh_secret};
use sealab_sdk::{Error, Result};

use crate::folder::hold;
use crate::journal::Journal;
use crate::run::Run;
use crate::{Design, Folder, Follower, Shard, Terms, canary, guests};

pub struct Study {
    pub design: Design,
    pub folder: Folder,
    /// Of the protocol.
    pub hash: String,
    pub is_closed: bool,
    pub(crate) shard: Shard,
    pub(crate) key: String,
    is_locked: bool,
    /// On the folder, and on the shard's own.
    holds: Vec<File>,
}

/// What has been played so far.
pub(crate) struct Stock {
    pub journals: Vec<Journal>,
    /// For each episode, the journal in which it has a grade.
    pub places: Vec<Option<u16>>,
    /// For each journal, the bytes of its whole lines and what it has paid.
    totals: Vec<(u64, f64)>,
}

impl Study {
    /// Waits for any other process that would play the same episodes. Nothing is locked in yet.
    pub fn open(
        mut design: Design,
        out: &Path,
        key: Option<String>,
        shard: Option<Shard>,
        waiting: &dyn Fn(),
    ) -> Result<Self> {
        let (folder, shard) = (Folder(out.into()), shard.unwrap_or(Shard::WHOLE));
        // A shard's own first act may be to lock the study, if it was given the key.
        let is_alone = shard == Shard::WHOLE || !folder.ledger().exists();
        if shard != Shard::WHOLE && is_alone && key.is_none() {
            return Err(Error::invalid(format!(
                "no study is locked in {}, so its shards would not share a key",
                out.display()
            ))
            .hint("first run the same command with `--lock` in place of `--shard`"));
        }
        let holds = vec![hold(out, is_alone, waiting)?];
        let record = folder.record()?;
        let key = match (key, &record) {
            (Some(key), _) => key,
            (None, Some(record)) => record
                .closing
                .as_ref()
                .map_or_else(|| folder.key(), |closing| Ok(closing.key.clone()))?,
            (None, None) => hex::encode(fresh_secret()?.0),
        };
        let protocol = &mut design.plan.protocol;
        protocol.key_sha256 = digest_of_text(&key);
        if let Some(record) = &record {
            protocol.check_against(&record.protocol)?;
            if protocol.key_sha256 != record.protocol.key_sha256 {
                return Err(Error::invalid(format!(
                    "the study in {} was locked with another key",
                    out.display()
                )));
            }
        }
        let (is_locked, is_closed) =
            (record.is_some(), record.is_some_and(|record| record.closing.is_some()));
        Ok(Self { hash: protocol.hash(), design, folder, is_closed, shard, key, is_locked, holds })
    }

    /// Writes the protocol and the key, unless they are there.
    pub fn lock(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_locked, true) {
            self.folder.lock_in(&self.design.plan.protocol, &self.key)?;
        }
        Ok(())
    }

    /// Plays what is missing of its shard, and closes the study if then nothing at all is.
    pub fn run(
        &mut self,
        registry: &Registry,
        terms: &Terms,
        follower: &dyn Follower,
    ) -> Result<()> {
        if self.is_closed {
            return Ok(());
        }
        guests::check(&self.design, registry)?;
        let waiting = || follower.tell("waiting for another process, which is playing this shard");
        if self.shard != Shard::WHOLE {
            self.lock()?;
            self.holds.clear();
            self.holds.push(hold(&self.folder.0, false, &waiting)?);
        }
        let journal = self.folder.journal(self.shard)?;
        self.holds.push(hold(&journal.0, true, &waiting)?);
        self.is_closed = self.folder.record()?.is_some_and(|record| record.closing.is_some());
        let stock = self.take_stock()?;
        let plan = &self.design.plan;
        let slots = plan.slots.len();
        let own = || {
            plan.sittings_of(self.shard).flat_map(|sitting| sitting * slots..(sitting + 1) * slots)
        };
        let (planned, missing) =
            (own().count(), own().filter(|&episode| stock.places[episode].is_none()).count());
        if missing > 0 && !self.is_closed {
            let services = Arc::new(Services::open(
                &self.design.plugins(),
                &registry.home,
                self.purse(&stock),
            )?);
            canary::check_sensors(&self.design, registry, services.gate.as_ref(), follower)?;
            self.lock()?;
            follower.begin(&self.hash, planned - missing, planned);
            let known = stock.journals.iter().position(|known| *known == journal);
            let pen = journal.pen(known.map_or(0, |index| stock.totals[index].0))?;
            Run::new(self, stock, journal, pen, services, follower).play_all(terms)?;
        }
        self.close_if_whole()
    }

    /// Reveals the key, however much has been played.
    pub fn close(&mut self) -> Result<()> {
        if !self.is_locked {
            return Err(Error::invalid(format!(
                "no study is locked in {}",
                self.folder.0.display()
            )));
        }
        if !std::mem::replace(&mut self.is_closed, true) {
            self.folder.close(&self.key)?;
        }
        Ok(())
    }

    /// Of shards that share a folder, the last to finish does it.
    fn close_if_whole(&mut self) -> Result<()> {
        if self.shard != Shard::WHOLE {
            self.holds.clear();
            match File::open(&self.folder.0).ok().filter(|folder| folder.try_lock().is_ok()) {
                Some(folder) => self.holds.push(folder),
                None => return Ok(()),
            }
            self.is_closed = self.folder.record()?.is_some_and(|record| record.closing.is_some());
        }
        if self.take_stock()?.places.contains(&None) { Ok(()) } else { self.close() }
    }

    fn take_stock(&self) -> Result<Stock> {
        let (journals, episodes) = (self.folder.journals()?, self.design.plan.episodes());
        let (mut places, mut totals) = (vec![None; episodes], Vec::new());
        for (index, journal) in (0..).zip(&journals) {
            let mut paid = 0.0;
            let length = journal.read(episodes, |row| {
                paid += row.paid;
                places[row.episode] = places[row.episode].or(row.grade.map(|_| index));
                Ok(())
            })?;
            totals.push((length, paid));
        }
        Ok(Stock { journals, places, totals })
    }

    /// An equal share of what was not paid under another way of sharding.
    fn purse(&self, stock: &Stock) -> Purse {
        let siblings = format!("-of-{}", self.shard.count);
        let others = stock
            .journals
            .iter()
            .zip(&stock.totals)
            .filter(|(journal, _)| !journal.name().ends_with(&siblings));
        let left = others.fold(self.design.max_usd, |left, (_, (_, paid))| left - paid);
        Purse {
            cap: left.max(0.0) / self.shard.count as f64,
            name: Some(format!("{}/{}", &self.hash[..16], self.shard)),
        }
    }
}
