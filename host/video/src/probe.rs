//! What a video file holds: its size as it is shown, and the true time of every frame.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sealab_sdk::{Error, Result};
use serde::Deserialize;

/// Larger frames are shrunk for the sensor, which bounds its memory.
const LONGEST_SIDE: usize = 1920;
const MAX_SIDE: usize = 8192;
/// A playlist in disguise could otherwise reach the network, or other files.
pub(crate) const READING: &str = "-v error -threads 2 -max_pixels 70000000 -protocol_whitelist file -format_whitelist \
    mov,matroska,avi,asf,flv,gif,apng,ogg,mpeg,mpegts,mpegvideo,m4v,dv,ivf,mxf,nut,yuv4mpegpipe";
const QUERY: &str = "-skip_loop_filter all -select_streams V:0 -of json=c=1 -show_entries \
    stream=width,height,sample_aspect_ratio:frame=best_effort_timestamp_time,width,height\
    :stream_side_data=rotation,crop_top,crop_bottom,crop_left,crop_right";

#[derive(Clone, Debug)]
pub struct Video {
    pub(crate) path: PathBuf,
    pub label: String,
    /// Width and height, turned upright.
    pub size: [usize; 2],
    /// The width of a pixel over its height.
    pub pixel_aspect: f64,
    /// Of each frame as it is played, in seconds from the first.
    pub times: Vec<f64>,
    /// Frames stamped like the one before, as a busy recorder does. Their times are guesses.
    pub(crate) untimed: Vec<usize>,
    /// The file's own time of the first frame.
    pub(crate) start: f64,
    /// The frames that are used.
    pub span: Range<usize>,
}

#[derive(Deserialize)]
struct Probe {
    #[serde(default)]
    streams: Vec<Stream>,
    #[serde(default)]
    frames: Vec<Stamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    width: usize,
    height: usize,
    sample_aspect_ratio: String,
    side_data_list: Vec<SideData>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SideData {
    rotation: Option<f64>,
    crop_top: usize,
    crop_bottom: usize,
    crop_left: usize,
    crop_right: usize,
}

#[derive(Deserialize)]
struct Stamp {
    best_effort_timestamp_time: Option<String>,
    width: usize,
    height: usize,
}

impl Stream {
    /// A version of ffmpeg that applies a container's crop also reports it.
    fn shown_size(&self) -> [usize; 2] {
        self.side_data_list.iter().fold([self.width, self.height], |[width, height], side| {
            [
                width.saturating_sub(side.crop_left + side.crop_right),
                height.saturating_sub(side.crop_top + side.crop_bottom),
            ]
        })
    }
}

impl Video {
    /// Decodes the whole file once, so that damage is found before any work is done.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, path.display().to_string())
    }

    /// The same, under the name by which its user knows it.
    pub fn open_as(path: &Path, label: String) -> Result<Self> {
        // ffmpeg cannot take an absolute path for an option or a protocol.
        let path = path
            .canonicalize()
            .map_err(|cause| Error::invalid(format!("cannot read {label}: {cause}")))?;
        let mut ffprobe = Command::new("ffprobe");
        ffprobe.args(READING.split(' ')).args(QUERY.split(' ')).arg(&path).stdin(Stdio::null());
        let output = ffprobe.output().map_err(missing_ffmpeg)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if let Some(line) =
            complaint.lines().next().or((!output.status.success()).then_some("ffprobe failed"))
        {
            let cause = line
                .rsplit("] ")
                .next()
                .unwrap_or(line)
                .trim_start_matches(&format!("{}: ", path.display()));
            return Err(Error::invalid(format!("{label} is damaged, or is no video: {cause}"))
                .hint("copy it from its source again; if it plays, `ffmpeg -i FILE mended.mp4` may save it"));
        }
        let Probe { streams, frames } =
            serde_json::from_slice(&output.stdout).map_err(|cause| {
                Error::failed(format!("cannot read what ffprobe says of {label}: {cause}"))
            })?;
        let invalid = |why: &str| Error::invalid(format!("{label} {why}"));
        let stream = streams
            .first()
            .filter(|_| frames.len() > 1)
            .ok_or_else(|| invalid("holds no moving picture"))?;
        let mut size = stream.shown_size();
        if !size.iter().all(|side| (8..=MAX_SIDE).contains(side)) {
            return Err(invalid(&format!("must have from 8 to {MAX_SIDE} pixels on each side")));
        }
        // ffmpeg would start counting its frames again.
        if frames.iter().any(|own| (own.width, own.height) != (frames[0].width, frames[0].height)) {
            return Err(invalid("changes its size as it plays")
                .hint("`ffmpeg -i FILE -fps_mode passthrough even.mp4` gives it one size"));
        }
        let mut times = times_of(&frames)
            .ok_or_else(|| invalid("has frames without a time, or out of order"))?;
        let untimed = spread_ties(&mut times);

        let ratio = stream
            .sample_aspect_ratio
            .split_once(':')
            .and_then(|(a, b)| Some(a.parse::<f64>().ok()? / b.parse::<f64>().ok()?));
        let mut pixel_aspect = ratio.filter(|ratio| ratio.is_normal()).unwrap_or(1.0);
        if stream
            .side_data_list
            .iter()
            .filter_map(|side| side.rotation)
            .any(|degrees| (degrees.abs() % 180.0 - 90.0).abs() < 1.0)
        {
            (size, pixel_aspect) = ([size[1], size[0]], 1.0 / pixel_aspect);
        }
        let start = times[0];
        Ok(Self {
            path,
            label,
            size,
            pixel_aspect,
            span: 0..times.len(),
            start,
            untimed,
            times: times.iter().map(|time| time - start).collect(),
        })
    }

    /// Keeps the frames that are played from one time to another, in seconds.
    pub fn trim(&mut self, from: Option<f64>, to: Option<f64>) -> Result<()> {
        // A time is printed to the microsecond, and may have been rounded the wrong way.
        let first = from.map_or(0, |from| self.times.partition_point(|time| *time < from - 1e-5));
        let end =
            to.map_or(self.times.len(), |to| self.times.partition_point(|time| *time <= to + 1e-5));
        if end < first + 2 {
            let (label, length) = (&self.label, self.times[self.times.len() - 1]);
            return Err(Error::invalid("`--from` and `--to` leave fewer than two frames")
                .hint(format!("{label} lasts {length:.2} s")));
        }
        self.span = first..end;
        Ok(())
    }

    /// The times at which the frames were taken, if the camera took `rate` in a second.
    pub fn times_taken(&self, rate: Option<f64>) -> Vec<f64> {
        let mut intervals: Vec<f64> = self.times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        intervals.sort_by(f64::total_cmp);
        // Times are rounded in the file, and frames may have been dropped.
        let usual = intervals[intervals.len() / 2];
        intervals.retain(|interval| (interval / usual - 1.0).abs() < 0.3);
        let played_at = intervals.len() as f64 / intervals.iter().sum::<f64>();
        self.times.iter().map(|time| time * rate.map_or(1.0, |rate| played_at / rate)).collect()
    }

    /// The size of the frames that a sensor gets.
    pub(crate) fn shown_size(&self) -> [usize; 2] {
        let times = self.size[0].max(self.size[1]).div_ceil(LONGEST_SIDE);
        self.size.map(|side| side.div_ceil(times))
    }

    /// How many of the video's pixels make one of the sensor's, along an axis.
    pub(crate) fn zoom(&self, axis: usize) -> f64 {
        self.size[axis] as f64 / self.shown_size()[axis] as f64
    }

    pub(crate) fn to_sensor(&self, axis: usize, place: f64) -> f64 {
        (place + 0.5) / self.zoom(axis) - 0.5
    }

    pub(crate) fn to_video(&self, axis: usize, place: f64) -> f64 {
        (place + 0.5) * self.zoom(axis) - 0.5
    }
}

pub(crate) fn missing_ffmpeg(cause: std::io::Error) -> Error {
    Error::failed(format!("cannot run ffmpeg and ffprobe, which read video files: {cause}"))
        .hint("install ffmpeg 5.1 or later (`sudo apt install ffmpeg`), and put it on the PATH")
}

fn times_of(frames: &[Stamp]) -> Option<Vec<f64>> {
    let mut times: Vec<f64> = Vec::new();
    for frame in frames {
        // Frames that a decoder holds back to the end may have no time, and go on at the same pace.
        let next = || times.last_chunk().map(|[before, last]| 2.0 * last - before);
        times.push(
            frame
                .best_effort_timestamp_time
                .as_ref()
                .and_then(|text| text.parse().ok())
                .or_else(next)?,
        );
    }
    (times.is_sorted() && times.first() < times.last()).then_some(times)
}

/// Spreads frames that share a time over the interval that follows, and lists those that moved.
fn spread_ties(times: &mut [f64]) -> Vec<usize> {
    let stamps = times.to_vec();
    let usual = (stamps[stamps.len() - 1] - stamps[0]) / (stamps.len() - 1) as f64;
    let (mut moved, mut first) = (Vec::new(), 0);
    for tie in stamps.chunk_by(|a, b| a == b) {
        let end = first + tie.len();
        let step = stamps.get(end).map_or(usual, |next| (next - tie[0]) / tie.len() as f64);
        for frame in first + 1..end {
            times[frame] = times[frame - 1] + step;
            moved.push(frame);
        }
        first = end;
    }
    moved
}
