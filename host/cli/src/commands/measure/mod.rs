//! `sealab measure`.

mod source;
mod story;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use sealab_measure::{Calibration, Request, Scale, measure};
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Error, Result};

use super::positive;
use crate::output::{Output, note};
use crate::progress::Progress;
use source::Source;

/// The standard errors of each kind of scale, in percent. An object is seldom as far from the
/// camera as the ruler is, and its own edge is blurred.
const RULER_ERROR: f64 = 3.0;
const SIZE_ERROR: f64 = 5.0;
const LENGTH_ERROR: f64 = 1.0;

/// Get the physics out of one motion, in a video or a table.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab measure toss.mp4 --tap 131,208 --scale 400\n  \
    sealab measure swing.txt --columns t,x,_ --length 0.65")]
pub struct Arguments {
    /// Have this scientist find the law of the forecast [default: choose by BIC].
    #[arg(long)]
    scientist: Option<String>,
    /// The folder for the ledger.
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    units: Units,
}

#[derive(clap::Args)]
#[command(next_help_heading = "SI values")]
struct Units {
    /// The pixels in a metre, or for a table its own units in a metre.
    #[arg(long, value_name = "PX_PER_M", value_parser = positive, group = "ruler")]
    scale: Option<f64>,
    /// The width of the object in a video.
    #[arg(long, value_name = "METRES", value_parser = positive, group = "ruler")]
    size: Option<f64>,
    /// The length of a pendulum, from its pivot to its centre of mass.
    #[arg(long, value_name = "METRES", value_parser = positive, group = "ruler")]
    length: Option<f64>,
    /// The standard error of that scale [default: 3 for --scale, 5 for --size, 1 for --length].
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "ruler")]
    scale_error: Option<f64>,
    /// The standard error of the rate of the clock.
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value_t = 0.1)]
    clock_error: f64,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let scientist =
            self.scientist.map(|name| registry.open(Kind::Scientist, &name)).transpose()?;
        let read = self.source.read(registry)?;
        let calibration = self.units.calibration(read.width)?;
        let progress = Progress::start(1)?;
        progress.bar.enable_steady_tick(Duration::from_millis(100));
        let scientist = scientist.as_ref();
        let request = Request { scientist, calibration, out: &self.out, watcher: &progress };
        let measured =
            measure(&read.motion, &request).map_err(|error| error.within(&read.label))?;
        drop(progress);

        measured.findings.cautions.iter().for_each(note);
        output.result(&measured, || story::tell(&read, &measured))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Units {
    /// `width` is that of the object, in pixels.
    fn calibration(&self, width: Option<f64>) -> Result<Calibration> {
        let unknown = || {
            Error::invalid("`--size` needs the object's width in pixels, which is not known here")
                .hint("give `--scale PX_PER_M`, or use a video with `--sensor tracker`")
        };
        let (scale, usual) = match (self.scale, self.size, self.length) {
            (Some(units), ..) => (Some(Scale::PerMetre(units)), RULER_ERROR),
            (_, Some(metres), _) => {
                (Some(Scale::PerMetre(width.ok_or_else(unknown)? / metres)), SIZE_ERROR)
            }
            (.., Some(metres)) => (Some(Scale::Length(metres)), LENGTH_ERROR),
            _ => (None, 0.0),
        };
        let scale_error = self.scale_error.unwrap_or(usual) / 100.0;
        Ok(Calibration { scale, scale_error, clock_error: self.clock_error / 100.0 })
    }
}

fn percent(text: &str) -> Result<f64> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    (number.filter(|number| (0.0..=100.0).contains(number)))
        .ok_or_else(|| Error::invalid("expected a percentage from 0 to 100"))
}
