//! The progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sealab_driver::Watcher;
use sealab_episode::Entry;
use sealab_sdk::{Error, Result};

/// Set by Ctrl-C, or by an error that ends the run.
static STOPPING: AtomicBool = AtomicBool::new(false);

pub struct Progress {
    /// On stderr, and drawn only on a terminal.
    pub bar: ProgressBar,
}

impl Progress {
    /// From here on the first Ctrl-C closes the open ledgers as faults, and a second stops at once.
    pub fn start(length: u64) -> Result<Self> {
        let interrupt = || {
            if STOPPING.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        };
        ctrlc::set_handler(interrupt).map_err(|cause| Error::failed(cause.to_string()))?;
        let template =
            if length == 1 { "{spinner} {msg}" } else { "{bar:30} {pos}/{len}, {eta} left" };
        let style = ProgressStyle::with_template(template).expect("the templates are well formed");
        Ok(Self {
            bar: ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear),
        })
    }

    pub fn cancel(&self) {
        STOPPING.store(true, Ordering::Relaxed);
    }
}

impl Watcher for Progress {
    fn recorded(&self, entry: &Entry) {
        if self.bar.length() == Some(1) {
            self.bar.set_message(format!("recorded: {}", entry.kind()));
        }
    }

    fn cancelled(&self) -> bool {
        STOPPING.load(Ordering::Relaxed)
    }
}
