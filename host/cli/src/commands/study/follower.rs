//! What a study says while it runs.

use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock};

use sealab_driver::Watcher;
use sealab_episode::Outcome;
use sealab_study::{Follower, Row};
use serde::Serialize;

use crate::output::{inert, note};
use crate::progress::Progress;

const FAULTS_TOLD: usize = 5;

#[derive(Default)]
pub struct Commentary {
    /// Until it is there, Ctrl-C simply ends the process.
    progress: OnceLock<Progress>,
    tally: Mutex<Tally>,
}

/// What this run has played, fits included.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    graded: usize,
    forfeit: usize,
    pub fault: usize,
    usd: f64,
}

impl Commentary {
    pub fn finish(self) -> Tally {
        let tally = *self.tally();
        drop(self);
        if tally.usd > 0.0 {
            note(format!("this run paid ${:.4}", tally.usd));
        }
        tally
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("nothing panics while counting")
    }
}

impl Watcher for Commentary {
    fn cancelled(&self) -> bool {
        self.progress.get().is_some_and(Watcher::cancelled)
    }
}

impl Follower for Commentary {
    fn begin(&self, hash: &str, done: usize, planned: usize) {
        let resuming = if done > 0 {
            format!("; resuming after {done} of {planned} episodes and fits")
        } else {
            String::new()
        };
        self.tell(&format!("the protocol is locked as {hash}{resuming}"));
        if let Ok(progress) = Progress::start(planned as u64) {
            progress.progressed(done, planned, "starting");
            let _ = self.progress.set(progress);
        }
    }

    fn ended(&self, row: &Row, paid: f64) {
        let mut tally = self.tally();
        match row.grade.as_ref().map_or(Outcome::Fault, |grade| grade.outcome) {
            Outcome::Graded => tally.graded += 1,
            Outcome::Forfeit => tally.forfeit += 1,
            Outcome::Fault => tally.fault += 1,
        }
        tally.usd = tally.usd.max(paid);
        if row.grade.is_none() && tally.fault <= FAULTS_TOLD && !self.cancelled() {
            self.tell(&format!(
                "episode {} is a fault: {}",
                row.episode,
                row.reason.as_deref().unwrap_or_default()
            ));
        }
        if let Some(progress) = self.progress.get().filter(|progress| !progress.bar.is_hidden()) {
            progress.bar.set_message(tally.to_string());
            progress.bar.inc(1);
        }
    }

    fn tell(&self, news: &str) {
        let say = || eprintln!("{}", inert(news));
        self.progress.get().map_or_else(say, |progress| progress.bar.suspend(say));
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { graded, forfeit, fault, usd } = self;
        write!(formatter, "{graded} graded, {forfeit} forfeit, {fault} fault, ${usd:.2} spent")
    }
}
