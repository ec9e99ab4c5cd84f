//! The progress bar, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sealab_driver::Watcher;
use sealab_episode::Entry;
use sealab_sdk::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output::{inert, note};

const BAR: &str = "{bar:30} {pos}/{len}, {eta} left  {msg}";

pub struct Progress {
    /// On stderr, and drawn only on a terminal.
    pub bar: ProgressBar,
    interrupt: Interrupt,
}

/// Set by a signal, or by an error that ends the run.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From here on Ctrl-C or SIGTERM closes the open ledgers as faults. A second Ctrl-C stops at once.
    pub fn catch() -> Result<Self> {
        let stopping = Arc::<AtomicBool>::default();
        flag::register_conditional_shutdown(SIGINT, 130, stopping.clone())
            .and_then(|_| {
                [SIGINT, SIGTERM]
                    .into_iter()
                    .try_for_each(|signal| flag::register(signal, stopping.clone()).map(drop))
            })
            .map_err(|cause| Error::failed(cause.to_string()))?;
        Ok(Self(stopping))
    }
}

impl Watcher for Interrupt {
    fn cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Progress {
    pub fn start(length: u64) -> Result<Self> {
        let style = style(if length == 1 { "{spinner} {msg}" } else { BAR });
        Ok(Self {
            interrupt: Interrupt::catch()?,
            bar: ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear),
        })
    }

    pub fn cancel(&self) {
        self.interrupt.0.store(true, Ordering::Relaxed);
    }
}

impl Watcher for Progress {
    fn recorded(&self, entry: &Entry) {
        if self.bar.length() == Some(1) {
            self.bar.set_message(format!("recorded: {}", entry.kind()));
        }
    }

    fn progressed(&self, done: usize, total: usize, doing: &str) {
        if self.bar.length() != Some(total as u64) || self.bar.message() != inert(doing) {
            self.bar.set_style(style(BAR));
            self.bar.set_message(inert(doing));
            self.bar.set_length(total as u64);
            self.bar.set_position(done as u64);
            self.bar.reset_eta();
        }
        self.bar.set_position(done as u64);
    }

    fn remarked(&self, remark: &str) {
        self.bar.suspend(|| note(remark));
    }

    fn cancelled(&self) -> bool {
        self.interrupt.cancelled()
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are well formed")
}
