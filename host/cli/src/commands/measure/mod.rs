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

/// The standard error of a scale from the object's own width, whose edge is blurred.
const SIZE_ERROR: f64 = 0.05;

/// Get the physics out of one motion, in a video or a table.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sealab measure toss.mp4 --tap 131,208 --frame 2 --scale 400\n  \
    sealab measure swing.txt --columns t,x,_ --length 0.65"
)]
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
    /// The standard error of the rate of the clock [default: 0.1].
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    clock_error: Option<f64>,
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
        let usual = match (self.scale, self.size, self.length) {
            (_, Some(metres), _) => {
                let scale = Some(Scale::PerMetre(width.ok_or_else(unknown)? / metres));
                Calibration { scale_error: SIZE_ERROR, ..Calibration::usual(scale) }
            }
            (units, _, metres) => {
                Calibration::usual(units.map(Scale::PerMetre).or(metres.map(Scale::Length)))
            }
        };
        let share =
            |percent: Option<f64>, usual: f64| percent.map_or(usual, |percent| percent / 100.0);
        Ok(Calibration {
            scale_error: share(self.scale_error, usual.scale_error),
            clock_error: share(self.clock_error, usual.clock_error),
            ..usual
        })
    }
}

fn percent(text: &str) -> Result<f64> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    (number.filter(|number| (0.0..=100.0).contains(number)))
        .ok_or_else(|| Error::invalid("expected a percentage from 0 to 100"))
}
