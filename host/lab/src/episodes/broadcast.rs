//! Shows an episode while it is played, and keeps back whatever could tell of its law.

use std::path::Path;
use std::sync::Mutex;

use maud::{Markup, html};
use sealab_driver::{Reel, Report, Setup, Watcher, measurements, play};
use sealab_episode::{Entry, Opening};
use sealab_report::Replay;
use sealab_sdk::Result;
use sealab_statistics::rounded;

use super::film::clip;
use crate::jobs::Job;
use crate::reply::Patch;
use crate::runs::Stored;
use crate::{Lab, lock};

/// One of a job's episodes.
pub struct Screen {
    pub side: usize,
    pub commitment: String,
    pub is_withheld: bool,
    /// Only if its sensor sees film, which would otherwise tell more than the readings.
    pub reel: Option<Reel>,
}

pub struct Broadcast<'a> {
    job: &'a Job,
    side: usize,
    setup: &'a Setup,
    seed: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    shown: Vec<Entry>,
    is_holding: bool,
}

/// A column for each side.
pub fn sides(count: usize) -> Markup {
    html! { div.sides { @for side in 0..count { article.episode id={ "side-" (side) } {} } } }
}

pub fn heading(Opening { universe, sensor, scientist, camera, .. }: &Opening) -> Markup {
    html! {
        h2 {
            (scientist.label()) span.faint { " on " } (universe.label()) span.faint { " through " } (sensor.label())
            @if let Some(level) = camera { span.faint { ", camera " (level) } }
            @if [universe, sensor, scientist].iter().any(|own| own.stand_in) { span.tag.warning { "stand-in" } }
        }
    }
}

pub fn laws(report: &Report) -> Markup {
    html! {
        div.sides {
            @for (title, law) in [("The sealed law", &report.law), ("The true law", &report.true_law)] {
                @if let Some(law) = law { div { h3 { (title) } pre { @for line in law.trim().lines() { (briefly(line)) "\n" } } } }
            }
        }
    }
}

/// A constant is written with all its digits, of which people need five.
fn briefly(line: &str) -> String {
    let constant = line.split_once(" = ").and_then(|(name, value)| {
        Some((name, value.parse::<f64>().ok().filter(|own| own.fract() != 0.0)?))
    });
    constant.map_or(line.into(), |(name, value)| format!("{name} = {}", rounded(value, 5)))
}

impl<'a> Broadcast<'a> {
    pub fn new(job: &'a Job, side: usize, setup: &'a Setup, seed: u64) -> Self {
        Self { job, side, setup, seed, state: Mutex::default() }
    }

    /// Has any twin play the world, if this episode earned a grade, and only then shows the rest of
    /// both. So a world that ends in a fault is never revealed.
    pub fn conclude(
        &self,
        lab: &Lab,
        report: &Report,
        twin: Option<&'a Setup>,
        status: &str,
    ) -> Result<Option<Report>> {
        let twin = twin
            .filter(|_| report.grade().is_some())
            .map(|setup| Self::new(self.job, 1, setup, self.seed));
        let twins = twin
            .as_ref()
            .inspect(|_| self.job.say(status))
            .map(|twin| play(twin.setup, self.seed, twin))
            .transpose()?;
        for (side, report) in [(self, report)].into_iter().chain(twin.iter().zip(&twins)) {
            side.show_the_rest(lab, &report.ledger)?;
        }
        self.setup
            .services
            .as_ref()
            .and_then(|services| services.halted().cloned())
            .map_or(Ok(twins), Err)
    }

    fn show_the_rest(&self, lab: &Lab, ledger: &Path) -> Result<()> {
        let (stored, shown) = (Stored::read(lab, ledger)?, lock(&self.state).shown.len());
        self.release(&stored.entries, true);
        let clip = &|index, measurement: &_| self.clip(&stored.entries, index, measurement);
        self.job.show(Patch::append(&self.within("> ol"), stored.replay(clip).steps(shown)));
        self.job.show(Patch::fill(&self.within("> p"), html! {}));
        self.job.show(Patch::append(&self.within(""), stored.footer()));
        Ok(())
    }

    /// Lets requests have the film of these entries and, once it is over, the ledger.
    fn release(&self, entries: &[Entry], is_over: bool) {
        for screen in lock(&self.job.screens).iter_mut().filter(|own| own.side == self.side) {
            screen.is_withheld = !is_over;
            screen.reel.iter_mut().for_each(|reel| {
                reel.trials = measurements(entries).map(|own| own.trial.clone()).collect()
            });
        }
    }

    fn clip(
        &self,
        entries: &[Entry],
        index: usize,
        measurement: &sealab_sdk::Measurement,
    ) -> Markup {
        let address = format!("/lab/film?job={}&side={}&clip={index}", self.job.id, self.side);
        html! { @if self.setup.is_filmed() { (clip(&address, entries, measurement)) } }
    }

    fn within(&self, selector: &str) -> String {
        format!("#side-{} {selector}", self.side)
    }

    fn open(&self, opening: &Opening) {
        let (side, commitment) = (self.side, opening.commitment.clone());
        let reel = self.setup.is_filmed().then(|| self.setup.reel(self.seed).ok()).flatten();
        lock(&self.job.screens).push(Screen { side, commitment, is_withheld: true, reel });
        self.job.show(Patch::fill(&self.within(""), html! { (heading(opening)) ol.steps {} p.faint { @if side > 0 { "The rest is kept back until both have sealed." } } }));
    }
}

impl Watcher for Broadcast<'_> {
    fn recorded(&self, entry: &Entry) {
        let State { shown, is_holding } = &mut *lock(&self.state);
        *is_holding |= match entry {
            Entry::Open(_) => false,
            // A twin's readings and thoughts tell more of the law than the first side has earned.
            _ if self.side > 0 => true,
            Entry::Seal(_) | Entry::Forfeit { .. } | Entry::Fault { .. } => true,
            // A scientist that was told the form can repeat it.
            Entry::Chat(_) | Entry::Python(_) | Entry::Note(_) | Entry::Refusal { .. } => {
                shown.contains(&Entry::TrueForm {})
            }
            _ => false,
        };
        if *is_holding {
            return;
        }
        shown.push(entry.clone());
        if let Entry::Open(opening) = entry {
            self.open(opening);
        }
        self.release(shown, false);
        let replay = Replay {
            clip: &|index, measurement| self.clip(shown, index, measurement),
            ..Replay::of(shown)
        };
        self.job.show(match replay.further_tile() {
            Some(tile) => Patch::append(&self.within("> ol > li:last-child .tiles"), tile),
            None => Patch::append(&self.within("> ol"), replay.steps(shown.len() - 1)),
        });
    }

    fn cancelled(&self) -> bool {
        self.job.cancelled()
    }
}
