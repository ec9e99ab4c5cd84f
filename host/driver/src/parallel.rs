//! Work on several threads, which may spend most of their time waiting.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use sealab_sdk::{Error, Result};

const JOBS_WITH_MODELS: usize = 8;

pub fn usual_jobs(calls_models: bool) -> usize {
    match calls_models {
        true => JOBS_WITH_MODELS,
        false => std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
    }
}

/// Takes the items in order. After an error no more are taken, and the first error is given.
pub fn in_parallel<T>(
    items: impl Iterator<Item = T> + Send,
    jobs: usize,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let (threads, items) = (items.size_hint().1.unwrap_or(jobs).min(jobs), Mutex::new(items));
    let failure = std::sync::OnceLock::new();
    let next = || items.lock().ok().filter(|_| failure.get().is_none())?.next();
    let work_on = || {
        while let Some(item) = next() {
            let _ = work(item).map_err(|error| failure.set(error));
        }
    };
    std::thread::scope(|scope| {
        for worker in Vec::from_iter((0..threads).map(|_| scope.spawn(work_on))) {
            let _ = worker.join().map_err(|_| failure.set(Error::failed("a worker panicked")));
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}
