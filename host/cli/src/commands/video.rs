//! The options of the commands that follow an object through a video.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use sealab_driver::{Screening, Watcher};
use sealab_episode::Usage;
use sealab_gate::Gate;
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Error, Result};
use sealab_video::{Followed, Pointer, Video, follow, propose, write_overlay, write_preview};

use super::budget::{Budget, usage};
use crate::files::new_file;
use crate::output::note;
use crate::progress::Interrupt;

const ENDINGS: &str = "3gp avi flv gif m2ts m4v mkv mov mp4 mpeg mpg mts ogv ts webm wmv";

#[derive(clap::Args)]
#[command(next_help_heading = "Following an object through a video")]
pub struct Following {
    /// A point on the object, in pixels from the left and the top [default: one is proposed].
    #[arg(long, value_name = "X,Y", value_parser = numbers::<2>, allow_hyphen_values = true)]
    tap: Option<[f64; 2]>,
    /// A box around the object, in place of a tap.
    #[arg(long = "box", value_name = "LEFT,TOP,RIGHT,BOTTOM", value_parser = numbers::<4>, conflicts_with = "tap")]
    bounds: Option<[f64; 4]>,
    /// The frame of the tap or box, counted from 0. The track begins there [default: the first].
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Any sensor that reads frames.
    #[arg(long, default_value = "tracker")]
    sensor: String,
    /// Leave out what is played before this time.
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| numbers::<1>(text).map(|[time]| time))]
    from: Option<f64>,
    /// Leave out what is played after this time.
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| numbers::<1>(text).map(|[time]| time))]
    to: Option<f64>,
    /// The frames that the camera took in a second, if the video plays in slow motion.
    #[arg(long, value_name = "FPS", value_parser = super::positive)]
    capture_rate: Option<f64>,
    /// Write a video that shows the track.
    #[arg(long, value_name = "FILE.mp4", value_parser = |text: &str| new_file(text, "mp4"))]
    overlay: Option<PathBuf>,
    #[command(flatten)]
    budget: Budget,
}

pub fn is_video(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| ENDINGS.split(' ').any(|ending| own.eq_ignore_ascii_case(ending)))
}

impl Following {
    pub fn follow(&self, path: &Path, registry: &Registry) -> Result<(Video, Followed)> {
        let sensor = registry.open(Kind::Sensor, &self.sensor)?;
        let spinner = ProgressBar::new_spinner()
            .with_message("reading the video")
            .with_finish(ProgressFinish::AndClear);
        spinner.enable_steady_tick(Duration::from_millis(100));
        let mut video = Video::open(path)?;
        video.trim(self.from, self.to)?;
        let frame = self.frame.unwrap_or(video.span.start);
        let pointer = match (self.tap, self.bounds) {
            (Some(point), _) => Pointer { frame, point, bounds: None },
            (_, Some([left, top, right, bottom])) if left < right && top < bottom => Pointer {
                frame,
                point: [0.5 * (left + right), 0.5 * (top + bottom)],
                bounds: self.bounds,
            },
            (_, Some(_)) => {
                return Err(Error::invalid(
                    "`--box` takes the left and top edges, and then the right and bottom ones",
                ));
            }
            (None, None) => {
                video.span.start = frame.clamp(video.span.start, video.span.end - 2);
                let pointer = propose(&video)?;
                let preview = preview(&video, pointer, path)?;
                let Pointer { frame, point: [x, y], .. } = pointer;
                spinner.suspend(|| note(format!("following `--tap {x},{y} --frame {frame}`; {} shows it, on a grid of 100 px", preview.display())));
                pointer
            }
        };
        spinner.set_message("following the object");
        let gate = self.budget.gate_for([&sensor], &registry.home)?;
        let gate = gate.as_ref();
        // Ctrl-C must leave time to delete an upload.
        let interrupt = gate.map(|_| Interrupt::catch()).transpose()?;
        let watcher = interrupt.as_ref().map_or(&() as &dyn Watcher, |interrupt| interrupt);
        let screening = Screening { sensor: &sensor, gate, take: 0, watcher, is_timed: false };
        let mut bought = Vec::new();
        let followed = follow(&video, pointer, screening, self.capture_rate, &mut bought);
        if !bought.is_empty() {
            spinner
                .suspend(|| note(format!("SAM: {}", usage(&bought.iter().map(Usage::from).sum()))));
        }
        let followed =
            followed.map_err(|error| gate.and_then(Gate::halted).cloned().unwrap_or(error))?;
        self.overlay.iter().try_for_each(|overlay| write_overlay(&video, &followed, overlay))?;
        Ok((video, followed))
    }
}

/// Saves one under a name that is free.
fn preview(video: &Video, pointer: Pointer, path: &Path) -> Result<PathBuf> {
    let stem = path.file_stem().unwrap_or_default().display();
    let names = (1..).map(|number| PathBuf::from(format!("runs/{stem}-preview-{number}.png")));
    let name = names
        .into_iter()
        .find(|name| name.symlink_metadata().is_err())
        .expect("numbers do not run out");
    std::fs::create_dir_all("runs")
        .map_err(|cause| Error::failed(format!("cannot make the folder `runs`: {cause}")))?;
    write_preview(video, pointer, &name).map(|()| name)
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N]> {
    let parts: Option<Vec<f64>> = text
        .split(',')
        .map(|part| part.trim().parse().ok().filter(|number: &f64| number.is_finite()))
        .collect();
    parts.and_then(|parts| parts.try_into().ok()).ok_or_else(|| {
        Error::invalid(if N == 1 {
            "expected a number".into()
        } else {
            format!("expected {N} numbers with commas between them")
        })
    })
}
