//! A video's frames, streamed from ffmpeg.

use std::io::Read;
use std::ops::Range;
use std::process::{Child, Command, Stdio};

use sealab_sdk::{Clip, Error, Footage, Frame, Result};

use crate::Video;
use crate::probe::{READING, missing_ffmpeg};

/// Without `passthrough`, frames would be dropped and repeated to make the rate even.
const OUTPUT: &str = "-map 0:V:0 -fps_mode passthrough -f rawvideo -pix_fmt rgb24 pipe:1";
/// The most that one call may ask for, in bytes.
const MAX_BATCH_BYTES: usize = 64 << 20;

/// Counts frames from the start of the video's span. Going back starts ffmpeg again.
pub(crate) struct Decoder<'a> {
    video: &'a Video,
    ffmpeg: Option<Ffmpeg>,
    next: usize,
}

struct Ffmpeg(Child);

impl<'a> Decoder<'a> {
    pub fn new(video: &'a Video) -> Self {
        Self { video, ffmpeg: None, next: 0 }
    }

    /// With no prompts yet.
    pub fn clip(&self) -> Clip {
        let ([width, height], times) =
            (self.video.shown_size(), &self.video.times[self.video.span.clone()]);
        Clip { width, height, times: times.to_vec(), prompts: Vec::new() }
    }

    pub fn frame(&mut self, index: usize) -> Result<Vec<u8>> {
        let (video, [width, height]) = (self.video, self.video.shown_size());
        if self.ffmpeg.is_none() || index < self.next {
            let filters = format!(
                "trim=start_frame={},scale={width}:{height}:flags=area",
                video.span.start + index
            );
            let mut command = Command::new("ffmpeg");
            command
                .args(READING.split(' '))
                .arg("-i")
                .arg(&video.path)
                .args(["-vf", &filters])
                .args(OUTPUT.split(' '));
            let child =
                command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
            (self.ffmpeg, self.next) = (Some(Ffmpeg(child.map_err(missing_ffmpeg)?)), index);
        }
        let output =
            self.ffmpeg.as_mut().and_then(|ffmpeg| ffmpeg.0.stdout.as_mut()).expect("it was piped");
        let mut rgb = vec![0; 3 * width * height];
        while self.next <= index {
            output.read_exact(&mut rgb).map_err(|_| {
                Error::failed(format!(
                    "ffmpeg stopped before frame {} of {}",
                    video.span.start + self.next,
                    video.label
                ))
                .hint("it takes ffmpeg 5.1 or later")
            })?;
            self.next += 1;
        }
        Ok(rgb)
    }
}

impl Footage for Decoder<'_> {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>> {
        let (count, [width, height]) = (self.video.span.len(), self.video.shown_size());
        let most = MAX_BATCH_BYTES / (3 * width * height);
        if range.end > count || range.len() > most {
            return Err(Error::invalid(format!(
                "no frames {range:?}: the clip has {count}, and gives {most} at a time"
            )));
        }
        range.map(|index| self.frame(index).map(Frame::from_rgb)).collect()
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
