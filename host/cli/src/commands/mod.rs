//! One module for each command.

pub mod plugin;
pub mod run;
pub mod simulate;
pub mod verify;

use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use sealab_camera::Level;
use sealab_sdk::{Error, Result};

/// Exit 0, or 1 if a check failed or a run faulted.
fn exit_code(sound: bool) -> ExitCode {
    ExitCode::from(u8::from(!sound))
}

fn camera_level(text: &str) -> Result<Level> {
    text.parse::<u8>().map_err(|_| Error::invalid("a camera level is 0, 1, 2 or 3"))?.try_into()
}

/// A bar on stderr, which is drawn only on a terminal.
fn progress_bar(length: u64) -> ProgressBar {
    let template = if length == 1 { "{spinner} {msg}" } else { "{bar:30} {pos}/{len}, {eta} left" };
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    ProgressBar::new(length).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
