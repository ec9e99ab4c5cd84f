//! `sealab track`.

use std::path::PathBuf;
use std::process::ExitCode;

use sealab_registry::Registry;
use sealab_sdk::{Result, json};
use sealab_video::Followed;

use super::video::Following;
use crate::output::{Output, note};

/// Follow an object through a video of your own, and print its places as CSV.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sealab track throw.mp4 --tap 131,208 --frame 2 > throw.csv\n  \
    sealab track throw.mp4 --overlay checked.mp4"
)]
pub struct Arguments {
    /// A video in any usual format.
    video: PathBuf,
    #[command(flatten)]
    following: Following,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let (_, Followed { frames, times, track, pixel_aspect, .. }) =
            self.following.follow(&self.video, registry)?;
        if track.shake.is_some() {
            note(
                "the camera shakes, and these places shake with it; `--json` gives its shift, which `measure` takes out",
            );
        }
        if pixel_aspect != 1.0 {
            note(format!(
                "the pixels are not square: multiply x by {pixel_aspect:.4} to measure it as y is"
            ));
        }
        output.text("frame,t,x,y,confidence")?;
        for (row, (frame, t)) in frames.into_iter().zip(times).enumerate() {
            let (x, y, confidence) =
                (track.x[row], track.y[row], track.confidence.as_ref().map(|column| column[row]));
            let [border, swap] = [&track.border, &track.swap]
                .map(|flags| flags.as_ref().is_some_and(|flags| flags[row]));
            let shake = track.shake.as_ref().map(|[x, y]| [x[row], y[row]]);
            let result = json!({ "frame": frame, "t": t, "x": x, "y": y, "confidence": confidence, "border": border, "swap": swap, "shake": shake });
            // The edge of the picture pulls a place inward, so a table is better off without it.
            let cell = |value: Option<f64>| {
                value
                    .filter(|value| value.is_finite() && !border)
                    .map(|value| format!("{value:.3}"))
                    .unwrap_or_default()
            };
            output.result(&result, || {
                format!("{frame},{t:.6},{}", [Some(x), Some(y), confidence].map(cell).join(","))
            })?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
