//! Plays episodes on several threads, and hands over their reports in the order of the seeds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use sealab_driver::{Report, Setup, Watcher, play};
use sealab_episode::Entry;
use sealab_sdk::{Error, Result};

/// Set by Ctrl-C, or by an error that ends the run.
static STOPPING: AtomicBool = AtomicBool::new(false);

struct Progress(ProgressBar);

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
    // The first Ctrl-C closes the open ledgers as faults, and a second stops at once.
    let interrupt = || {
        if STOPPING.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(interrupt).map_err(|cause| Error::failed(cause.to_string()))?;

    let planned = (seeds.end() - seeds.start()).saturating_add(1);
    let progress = Progress(crate::commands::progress_bar(planned));
    let queue = Mutex::new(Queue { next: *seeds.start(), waiting: BTreeMap::new(), deliver });
    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().ok()?.next().filter(|_| !progress.cancelled());
    let work = || {
        while let Some(seed) = next_seed() {
            let report = play(setup, seed, &progress)?;
            progress.0.inc(1);
            let mut queue = queue.lock().map_err(|_| Error::failed("another worker panicked"))?;
            progress.0.suspend(|| queue.add(report))?;
        }
        Ok(())
    };
    let work_or_stop = || work().inspect_err(|_| STOPPING.store(true, Ordering::Relaxed));
    std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..planned.min(jobs as u64)).map(|_| scope.spawn(work_or_stop)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| Error::failed("a worker panicked"))?)
    })?;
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

impl Watcher for Progress {
    fn recorded(&self, entry: &Entry) {
        if self.0.length() == Some(1) {
            self.0.set_message(format!("recorded: {}", entry.kind()));
        }
    }

    fn cancelled(&self) -> bool {
        STOPPING.load(Ordering::Relaxed)
    }
}
