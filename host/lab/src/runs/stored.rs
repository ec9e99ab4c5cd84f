//! An episode's ledger, with all that its replay needs.

use std::path::Path;
use std::sync::Arc;

use maud::Markup;
use sealab_driver::{LoadedUniverse, Reel, measurements, revealed_universe};
use sealab_episode::Entry;
use sealab_ledger::{Chain, lines_of, read_text};
use sealab_report::Replay;
use sealab_sdk::{Measurement, Result};

use super::{check, name_of};
use crate::Lab;

pub struct Stored {
    pub name: String,
    pub entries: Vec<Entry>,
    seal_hash: Option<String>,
    /// If it is revealed, and is a file or is installed.
    universe: Option<Arc<LoadedUniverse>>,
}

impl Stored {
    pub fn read(lab: &Lab, path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let entries = Chain::<Entry>::parse(&text)?.entries;
        let universe = match &entries[..] {
            [Entry::Open(opening), .., Entry::Reveal(reveal)] => {
                revealed_universe(opening, reveal, &lab.terms.registry)?
            }
            _ => None,
        };
        let seal = entries.iter().position(|entry| matches!(entry, Entry::Seal(_)));
        let seal_hash = seal.and_then(|index| lines_of(&text).nth(index)?).map(|line| line.hash);
        Ok(Self { name: name_of(lab, path), entries, seal_hash, universe: universe.map(Arc::new) })
    }

    pub fn replay<'a>(&'a self, clip: &'a dyn Fn(usize, &Measurement) -> Markup) -> Replay<'a> {
        let blueprint = self.universe.as_ref().map(|universe| &universe.blueprint);
        Replay { entries: &self.entries, seal_hash: self.seal_hash.as_deref(), blueprint, clip }
    }

    /// If it was filmed, and can be again.
    pub fn reel(&self) -> Option<Reel> {
        let [Entry::Open(opening), .., Entry::Reveal(reveal)] = &self.entries[..] else {
            return None;
        };
        let camera =
            opening.camera.filter(|_| !opening.sensor.stand_in && !opening.brief.bodies.is_empty());
        Some(Reel {
            universe: self.universe.clone()?,
            world: reveal.world.clone(),
            camera: camera?.try_into().ok()?,
            repeat: opening.repeat,
            trials: measurements(&self.entries).map(|own| own.trial.clone()).collect(),
        })
    }

    pub fn footer(&self) -> Markup {
        check::form(&self.name)
    }
}
