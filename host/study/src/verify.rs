//! Checks a study: its ledger, and every episode against its protocol, its key and its row.

use std::sync::OnceLock;

use sealab_driver::{
    LoadedUniverse, Subject, Verified, in_parallel, measurements, revealed_universe, usual_jobs,
    verify_episode,
};
use sealab_episode::{Entry, World};
use sealab_registry::Registry;
use sealab_sdk::{Error, Result};

use crate::journal::Journal;
use crate::{Folder, Plan, Record, Role, Row};

struct Audit<'a> {
    plan: Plan,
    key: Option<String>,
    registry: &'a Registry,
    /// `None` for one that is not installed.
    universes: Vec<OnceLock<Result<Option<LoadedUniverse>>>>,
}

fn verify(folder: &Folder, registry: &Registry) -> Result<Verified> {
    let Record { protocol, hash, head, closing } =
        folder.record()?.ok_or_else(|| Error::failed("it is gone"))?;
    let journals = folder.journals()?;
    closing.iter().try_for_each(|closing| closing.check(&journals))?;
    let universes = protocol.universes.iter().map(|_| OnceLock::new()).collect();
    let audit = Audit {
        plan: Plan::new(protocol)?,
        key: closing.map(|closing| closing.key),
        registry,
        universes,
    };
    let (mut places, mut graded) = (vec![None; audit.plan.episodes()], Vec::new());
    for journal in &journals {
        journal.read(places.len(), |row| {
            if row.grade.is_some() {
                places[row.episode].get_or_insert(journal);
                graded.push((journal, row));
            }
            Ok(())
        })?;
    }
    in_parallel(graded.iter(), usual_jobs(false), |(journal, row)| {
        audit
            .check(journal, row, &places)
            .map_err(|error| error.within(format!("episode {}", row.episode)))
    })?;
    let subject =
        Subject::Study { protocol: hash, episodes: graded.len(), is_closed: audit.key.is_some() };
    Ok(Verified { head, entries: 1 + usize::from(audit.key.is_some()), subject })
}

impl Audit<'_> {
    fn check(&self, journal: &Journal, row: &Row, places: &[Option<&Journal>]) -> Result<()> {
        let (plan, ledger, role) =
            (&self.plan, journal.ledger(row.episode)?, self.plan.role(row.episode));
        verify_episode(&ledger, self.registry)?;
        let [Entry::Open(opening), .., Entry::Reveal(reveal)] = &ledger.entries[..] else {
            return Err(Error::failed("its row has a grade, but its ledger is a fault"));
        };
        let (universe, seed, repeat) = plan.setting(plan.place(row.episode).0);
        let planned =
            [&plan.protocol.universes[universe], plan.sensor(role.view()), plan.scientist(role)]
                .map(|entrant| &entrant.identity);
        let terms = (plan.views[role.view()].camera, repeat, plan.protocol.limits);
        if planned != [&opening.universe, &opening.sensor, &opening.scientist]
            || terms != (opening.camera, opening.repeat, opening.brief.limits)
        {
            return Err(Error::failed("it was not played as the protocol says"));
        }
        let (world, drawn) = (&reveal.world, |key: &String| {
            World::seeded(key.as_bytes(), &opening.brief.universe, seed, None)
        });
        if world.seed != seed
            || world.form_chosen
            || self.key.as_ref().is_some_and(|key| drawn(key).world_seed != world.world_seed)
        {
            return Err(Error::failed("its world does not follow from the study's key"));
        }
        if let Role::OwnFit { .. } = role {
            let played = row.episode - 1;
            let fitted = |journal: &Journal| {
                journal
                    .ledger(played)
                    .is_ok_and(|own| measurements(&own.entries).eq(measurements(&ledger.entries)))
            };
            if !(fitted(journal) || places[played].is_some_and(fitted)) {
                return Err(Error::failed("it does not fit the readings of the episode before it"));
            }
        }
        let universe = self.universes[universe]
            .get_or_init(|| revealed_universe(opening, reveal, self.registry));
        let universe = universe.as_ref().map_err(Error::clone)?.as_ref();
        let mut expected = Row::of(
            row.episode,
            &ledger.entries,
            &ledger.head,
            universe.filter(|_| matches!(role, Role::Played { .. })),
        )?;
        if universe.is_none() {
            expected.spearman = row.spearman;
        }
        if expected == *row {
            Ok(())
        } else {
            Err(Error::failed("its row is not what its ledger gives"))
        }
    }
}

/// A ledger of any kind. A study's is checked with its whole folder.
pub fn verify_any(ledger: &std::path::Path, registry: &Registry) -> Result<Verified> {
    match Folder::of_ledger(ledger) {
        Some(folder) => verify(&folder, registry),
        None => sealab_driver::verify(ledger, registry),
    }
}
