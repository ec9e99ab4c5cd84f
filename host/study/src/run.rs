//! Plays the episodes that a shard lacks, a sitting to a thread.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use sealab_driver::{
    Report, Services, Setup, Shelf, Watcher, in_parallel, measurements, play, play_recorded,
    usual_jobs,
};
use sealab_episode::Entry;
use sealab_gate::Gate;
use sealab_sdk::{Error, Result};

use crate::guests::Guests;
use crate::journal::{Journal, Pen};
use crate::study::Stock;
use crate::{Plan, Role, Row, Study};

/// What its operator chooses for one run of a study. None of it changes a result.
pub struct Terms {
    pub jobs: Option<usize>,
    /// Where seats call in, and the token that any address but loopback needs.
    pub address: SocketAddr,
    pub token: Option<String>,
}

pub trait Follower: Watcher {
    /// The protocol is locked under this hash, and so many of the shard's episodes are done.
    fn begin(&self, hash: &str, done: usize, planned: usize);

    /// `paid` is what this run has been charged so far.
    fn ended(&self, row: &Row, paid: f64);

    fn tell(&self, news: &str);
}

pub(crate) struct Run<'a> {
    pub study: &'a Study,
    pub plan: &'a Plan,
    pub journal: Journal,
    pub follower: &'a dyn Follower,
    stock: Stock,
    pen: Pen,
    services: Arc<Services>,
    failure: OnceLock<Error>,
}

impl<'a> Run<'a> {
    pub fn new(
        study: &'a Study,
        stock: Stock,
        journal: Journal,
        pen: Pen,
        services: Arc<Services>,
        follower: &'a dyn Follower,
    ) -> Self {
        Self {
            study,
            plan: &study.design.plan,
            journal,
            follower,
            stock,
            pen,
            services,
            failure: OnceLock::new(),
        }
    }

    pub fn play_all(&self, terms: &Terms) -> Result<()> {
        let (guests, seats) = Guests::open(self, terms)?;
        let guests = &guests;
        let jobs = terms.jobs.unwrap_or(usual_jobs(self.services.gate.is_some()));
        std::thread::scope(|scope| {
            for seat in seats {
                scope.spawn(move || self.stop_on(guests.serve_seat(seat, scope)));
            }
            let sittings = self.plan.sittings_of(self.study.shard).take_while(|_| self.goes_on());
            let _ = self.stop_on(in_parallel(sittings, jobs, |sitting| {
                self.stop_on(self.sit(sitting, guests))
            }));
        });
        let reason = self.failure.get().or(self.services.halted()).cloned();
        let stopped =
            Error::failed("the study was stopped").hint("run the same command to resume it");
        reason.or(self.follower.cancelled().then_some(stopped)).map_or(Ok(()), Err)
    }

    pub fn goes_on(&self) -> bool {
        !self.cancelled() && self.services.halted().is_none()
    }

    /// An error makes faults of the episodes that are open.
    pub fn stop_on(&self, result: Result<()>) -> Result<()> {
        result.inspect_err(|error| drop(self.failure.set(error.clone())))
    }

    /// Whether an episode has a grade, or was graded just before a crash.
    pub fn is_played(&self, episode: usize) -> bool {
        self.stock.places[episode].is_some()
            || self
                .journal
                .ledger(episode)
                .is_ok_and(|ledger| matches!(ledger.entries.last(), Some(Entry::Reveal(_))))
    }

    /// Has an episode played unless it has been, and then the fit of its readings.
    pub fn settle(
        &self,
        episode: usize,
        shelf: &Arc<Shelf>,
        player: impl FnOnce(&Setup, u64) -> Result<Report>,
    ) -> Result<()> {
        let entries = self.settle_alone(episode, shelf, player)?;
        let is_played = matches!(self.plan.role(episode), Role::Played { .. });
        let Some(fit) =
            self.plan.own_fit(episode).filter(|&fit| is_played && self.stock.places[fit].is_none())
        else {
            return Ok(());
        };
        let entries = match (entries, self.stock.places[episode]) {
            (Some(entries), _) => entries,
            (None, Some(place)) => self.stock.journals[usize::from(place)].ledger(episode)?.entries,
            (None, None) => return Ok(()),
        };
        let recorded = measurements(&entries).cloned().collect();
        self.settle_alone(fit, shelf, |setup, seed| play_recorded(setup, seed, recorded, self))
            .map(drop)
    }

    fn sit(&self, sitting: usize, guests: &Guests<'_>) -> Result<()> {
        let (shelf, slots) = (Arc::default(), &self.plan.slots);
        for (episode, &role) in (sitting * slots.len()..).zip(slots) {
            let scientist = self.plan.scientist(role);
            if !matches!(role, Role::OwnFit { .. }) && !scientist.has_a_seat() {
                self.settle(episode, &shelf, |setup, seed| match &scientist.command {
                    Some(command) => guests.launch(command, episode, setup, seed),
                    None => play(setup, seed, self),
                })?;
            }
        }
        Ok(())
    }

    /// The entries of an episode that has only now got a row with a grade.
    fn settle_alone(
        &self,
        episode: usize,
        shelf: &Arc<Shelf>,
        player: impl FnOnce(&Setup, u64) -> Result<Report>,
    ) -> Result<Option<Vec<Entry>>> {
        if self.stock.places[episode].is_some() || !self.goes_on() {
            return Ok(None);
        }
        let (sitting, slot) = self.plan.place(episode);
        let (universe, seed, repeat) = self.plan.setting(sitting);
        let mut setup = self.study.design.setups[universe][slot].clone();
        (setup.key, setup.repeat) = (self.study.key.clone().into(), repeat);
        (setup.ledger, setup.shelf) =
            (Some(self.journal.ledger_path(episode)), Some(shelf.clone()));
        setup.services = Some(self.services.clone());
        let (entries, head) = match self.journal.salvage(episode)? {
            Some(ledger) => (ledger.entries, ledger.head),
            None => player(&setup, seed).map(|report| (report.entries, report.head))?,
        };
        let is_played = matches!(self.plan.slots[slot], Role::Played { .. });
        let row = Row::of(episode, &entries, &head, is_played.then_some(&*setup.universe))?;
        self.pen.write(&row)?;
        self.follower
            .ended(&row, self.services.gate.as_ref().map(Gate::paid).unwrap_or_default().usd);
        Ok(row.grade.map(|_| entries))
    }
}

impl Watcher for Run<'_> {
    fn cancelled(&self) -> bool {
        self.failure.get().is_some() || self.follower.cancelled()
    }
}
