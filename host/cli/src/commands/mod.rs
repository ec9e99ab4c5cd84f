//! One module for each command.

mod budget;
pub mod completions;
pub mod doctor;
pub mod instrument;
pub mod measure;
pub mod models;
mod photos;
pub mod plugin;
pub mod problem;
pub mod run;
pub mod serve;
pub mod simulate;
pub mod spend;
pub mod study;
pub mod tables;
pub mod track;
pub mod verify;
mod video;
mod worlds;

use std::process::ExitCode;

use sealab_camera::Level;
use sealab_sdk::{Error, Result};

/// Exit 0, or 1 if a check failed or a run faulted.
fn exit_code(sound: bool) -> ExitCode {
    ExitCode::from(u8::from(!sound))
}

fn positive(text: &str) -> Result<f64> {
    let number =
        text.trim().parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    number.ok_or_else(|| Error::invalid("expected a number above 0"))
}

fn camera_level(text: &str) -> Result<Level> {
    text.parse::<u8>().map_err(|_| Error::invalid("a camera level is 0, 1, 2 or 3"))?.try_into()
}
