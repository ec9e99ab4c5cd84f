//! Plays episodes on several threads, and hands over their reports in the order of the seeds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use sealab_driver::{Report, Services, Setup, Watcher, in_parallel, play};
use sealab_sdk::{Error, Result};

use crate::progress::Progress;

/// Reports that finished before an earlier seed did, and what to do with each in its turn.
struct Queue<F> {
    next: u64,
    waiting: BTreeMap<u64, Report>,
    deliver: F,
}

pub fn play_all(
    setup: &Setup,
    seeds: RangeInclusive<u64>,
    jobs: usize,
    deliver: impl FnMut(&Report) -> Result<()> + Send,
) -> Result<()> {
    let planned = (seeds.end() - seeds.start()).saturating_add(1);
    let progress = Progress::start(planned)?;
    let queue = Mutex::new(Queue { next: *seeds.start(), waiting: BTreeMap::new(), deliver });
    let is_halted = || setup.services.as_deref().and_then(Services::halted).is_some();
    // Every seed that is taken is played, as reports wait for those of earlier seeds.
    let seeds = seeds.take_while(|_| !progress.cancelled() && !is_halted());
    let work = |seed| {
        let report = play(setup, seed, &progress)?;
        progress.bar.inc(1);
        let mut queue = queue.lock().map_err(|_| Error::failed("another worker panicked"))?;
        progress.bar.suspend(|| queue.add(report))
    };
    in_parallel(seeds, jobs, |seed| work(seed).inspect_err(|_| progress.cancel()))?;
    if progress.cancelled() {
        Err(Error::failed("the run was cancelled; finished episodes keep their ledgers"))
    } else {
        Ok(())
    }
}

impl<F: FnMut(&Report) -> Result<()>> Queue<F> {
    fn add(&mut self, report: Report) -> Result<()> {
        self.waiting.insert(report.seed, report);
        while let Some(report) = self.waiting.remove(&self.next) {
            self.next = self.next.saturating_add(1);
            (self.deliver)(&report)?;
        }
        Ok(())
    }
}
