//! Video files, through ffmpeg, and single pictures.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::thread;

use jpeg_encoder::{ColorType, Encoder};
use sealab_sdk::{Clip, Error, FRAME_RATE, Footage, Frame, Result};

const INPUT: &str = "-v error -f rawvideo -pixel_format rgb24";
/// The filters convert with the matrix that the tags name. 4:2:0 needs even sides.
const OUTPUT: &str = "-i pipe:0 -vf pad=ceil(iw/2)*2:ceil(ih/2)*2,\
    scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,\
    setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv \
    -c:v libx264 -crf 18 -movflags +faststart -f mp4 -y";
const QUALITY: u8 = 80;
const PICTURE: &str = "-i pipe:0 -c:v png -f image2pipe -y";

/// Writes a clip as an H.264 MP4 at its mean rate of frames. The file appears whole or not at all,
/// and never in place of another.
pub fn write_video(footage: &mut dyn Footage, clip: &Clip, path: &Path) -> Result<()> {
    write(footage, clip, OUTPUT, path)
}

/// Writes one frame as a PNG, on the same terms.
pub fn write_picture(rgb: Vec<u8>, [width, height]: [usize; 2], path: &Path) -> Result<()> {
    let clip = Clip { width, height, times: vec![0.0], prompts: Vec::new() };
    write(&mut vec![Frame::from_rgb(rgb)], &clip, PICTURE, path)
}

/// One frame for people to look at, which needs no ffmpeg.
pub fn jpeg(rgb: &[u8], [width, height]: [usize; 2]) -> Result<Vec<u8>> {
    let mut jpeg = Vec::new();
    let encoded =
        Encoder::new(&mut jpeg, QUALITY).encode(rgb, width as u16, height as u16, ColorType::Rgb);
    encoded.map(|()| jpeg).map_err(|cause| Error::failed(format!("cannot encode a frame: {cause}")))
}

fn write(footage: &mut dyn Footage, clip: &Clip, format: &str, path: &Path) -> Result<()> {
    let unwritable = |cause: io::Error| match cause.kind() {
        ErrorKind::AlreadyExists => Error::invalid(format!("`{}` already exists", path.display()))
            .hint("choose another name, or remove it first"),
        kind => Error::invalid(format!("cannot write `{}`: {kind}", path.display())),
    };
    if path.symlink_metadata().is_ok() {
        return Err(unwritable(ErrorKind::AlreadyExists.into()));
    }
    if clip.times.is_empty() {
        return Err(Error::invalid("a video needs at least one frame"));
    }
    // ffmpeg cannot take an absolute path for an option or a protocol.
    let target = std::path::absolute(path).map_err(unwritable)?;
    let folder = target.parent().unwrap_or(&target);
    // A killed run leaves its draft, so that has a name that people see and understand.
    let draft = tempfile::Builder::new()
        .prefix("unfinished-")
        .make_in(folder, |path| File::create_new(path));
    let draft = draft.map_err(unwritable)?.into_temp_path();
    encode(footage, clip, format, &draft)?;
    draft.persist_noclobber(&target).map_err(|failure| unwritable(failure.error))
}

fn encode(footage: &mut dyn Footage, clip: &Clip, format: &str, path: &Path) -> Result<()> {
    let intervals = clip.times.len() - 1;
    let rate = intervals as f64 / (clip.times[intervals] - clip.times[0]);
    let mut ffmpeg = Command::new("ffmpeg")
        .args(INPUT.split(' '))
        .args(["-video_size", &format!("{}x{}", clip.width, clip.height)])
        .args(["-framerate", &format!("{:.3}", if rate.is_normal() { rate } else { FRAME_RATE })])
        .args(format.split(' '))
        .arg(path)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|cause| {
            Error::failed(format!("cannot run ffmpeg, which writes video files: {cause}"))
                .hint("install ffmpeg and put it on the PATH")
        })?;
    let (input, mut errors) =
        ffmpeg.stdin.take().zip(ffmpeg.stderr.take()).expect("both are piped");
    let mut complaint = Vec::new();
    let fed = thread::scope(|scope| {
        scope.spawn(|| errors.read_to_end(&mut complaint));
        feed(footage, clip, input)
    });
    let status = ffmpeg.wait().map_err(|cause| Error::failed(format!("lost ffmpeg: {cause}")))?;
    if fed? && status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&complaint);
    Err(Error::failed(format!("ffmpeg failed ({status}): {}", complaint.trim()))
        .hint("check that `ffmpeg -encoders` lists libx264, and that the disk has room"))
}

/// Tells whether ffmpeg took every frame.
fn feed(footage: &mut dyn Footage, clip: &Clip, mut input: ChildStdin) -> Result<bool> {
    let expected = clip.width * clip.height * 3;
    for index in 0..clip.times.len() {
        let frames = footage.frames(index..index + 1)?;
        let rgb = frames.first().map_or(&[][..], |frame| frame.rgb());
        if rgb.len() != expected {
            let message =
                format!("expected {expected} bytes in frame {index}, found {}", rgb.len());
            return Err(Error::invalid(message));
        }
        if input.write_all(rgb).is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}
