//! A video's frames, streamed from ffmpeg.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use sealab_imaging::sample_indices;
use sealab_sdk::{Clip, Error, Footage, Frame, Result, Sound};

use crate::Video;
use crate::probe::{READING, missing_ffmpeg};

/// Without `passthrough`, frames would be dropped and repeated to make the rate even.
const OUTPUT: &str = "-map 0:V:0 -fps_mode passthrough -f rawvideo -pix_fmt rgb24 pipe:1";
const SOUND: &str = "-map 0:a:0 -ac 1 -f f32le pipe:1";
const SOUND_RATE: f64 = 16_000.0;
const LONGEST_SOUND: f64 = 300.0;
/// The most that one call may ask for, in bytes.
const MAX_BATCH_BYTES: usize = 64 << 20;

/// Counts frames from the start of the video's span. Going back starts ffmpeg again.
pub(crate) struct Decoder<'a> {
    video: &'a Video,
    ffmpeg: Option<Ffmpeg>,
}

struct Ffmpeg {
    child: Child,
    output: UnixStream,
    /// The frames that it has yet to give, in order.
    coming: VecDeque<usize>,
}

impl<'a> Decoder<'a> {
    pub fn new(video: &'a Video) -> Self {
        Self { video, ffmpeg: None }
    }

    /// With no prompts yet.
    pub fn clip(&self) -> Clip {
        let ([width, height], times) =
            (self.video.shown_size(), &self.video.times[self.video.span.clone()]);
        Clip { width, height, times: times.to_vec(), prompts: Vec::new() }
    }

    pub fn frame(&mut self, index: usize) -> Result<Vec<u8>> {
        let (video, [width, height]) = (self.video, self.video.shown_size());
        let count = video.span.len();
        let ffmpeg = match self.ffmpeg.take() {
            Some(ffmpeg) if ffmpeg.coming.binary_search(&index).is_ok() => ffmpeg,
            // A sensor begins with its samples, and the frames between them need not be sent.
            None if index == 0 => {
                let wanted = sample_indices(count).map(|at| format!("eq(n,{at})"));
                let filter = format!("select='{}'", Vec::from_iter(wanted).join("+"));
                Ffmpeg::start(video, &filter, sample_indices(count).collect())?
            }
            stale => {
                drop(stale);
                let filter = format!("trim=start_frame={index}");
                Ffmpeg::start(video, &filter, (index..count).collect())?
            }
        };
        let Ffmpeg { output, coming, .. } = self.ffmpeg.insert(ffmpeg);
        let size = 3 * width * height;
        let mut rgb = Vec::with_capacity(size);
        while let Some(next) = coming.pop_front() {
            rgb.clear();
            if output.take(size as u64).read_to_end(&mut rgb).ok() != Some(size) {
                break;
            }
            if next == index {
                return Ok(rgb);
            }
        }
        self.ffmpeg = None;
        let (frame, label) = (video.span.start + index, &video.label);
        Err(Error::failed(format!("ffmpeg stopped before frame {frame} of {label}"))
            .hint("it takes ffmpeg 5.1 or later"))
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

    fn sound(&mut self) -> Result<Sound> {
        let Video { times, span, start, path, .. } = self.video;
        let (from, seconds) = (start + times[span.start], times[span.end - 1] - times[span.start]);
        if seconds > LONGEST_SOUND {
            return Err(Error::invalid(format!("at most {LONGEST_SOUND} s of sound are read")));
        }
        // Sound is laid out from the first frame, wherever its own track begins.
        let filter = format!(
            "asetpts=PTS-({from})/TB,aresample={SOUND_RATE}:async=1:first_pts=0,atrim=duration={seconds}"
        );
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg
            .args(READING.split(' '))
            .args(["-copyts", "-i"])
            .arg(path)
            .args(["-af", &filter])
            .args(SOUND.split(' '));
        let output = ffmpeg.stdin(Stdio::null()).output().map_err(missing_ffmpeg)?;
        let samples =
            output.stdout.as_chunks().0.iter().map(|bytes| f64::from(f32::from_le_bytes(*bytes)));
        let sound = Sound { rate: SOUND_RATE, samples: samples.collect() };
        output
            .status
            .success()
            .then_some(sound)
            .ok_or_else(|| Error::invalid("the clip has no sound track"))
    }
}

impl Ffmpeg {
    /// `filter` lets the `coming` frames of the span through, and no others.
    fn start(video: &Video, filter: &str, coming: VecDeque<usize>) -> Result<Self> {
        let (first, [width, height]) = (video.span.start, video.shown_size());
        let filters =
            format!("trim=start_frame={first},{filter},scale={width}:{height}:flags=area");
        // Frames cost half as much to read from a socket as from a pipe.
        let (output, input) = UnixStream::pair()
            .map_err(|cause| Error::failed(format!("cannot connect to ffmpeg: {cause}")))?;
        let child = Command::new("ffmpeg")
            .args(READING.split(' '))
            .arg("-i")
            .arg(&video.path)
            .args(["-vf", &filters])
            .args(OUTPUT.split(' '))
            .stdin(Stdio::null())
            .stdout(OwnedFd::from(input))
            .stderr(Stdio::null())
            .spawn()
            .map_err(missing_ffmpeg)?;
        Ok(Self { child, output, coming })
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
