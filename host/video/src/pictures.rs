//! What a user looks at to check a tap or a track.

use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use sealab_camera::{jpeg, write_picture, write_video};
use sealab_imaging::{Image, Rgb};
use sealab_sdk::{Annotation, Error, Footage, Frame, Result};

use crate::decode::Decoder;
use crate::probe::{READING, missing_ffmpeg};
use crate::{Followed, Pointer, Video};

/// The spacing of a preview's lines, in the video's pixels.
const GRID: f64 = 100.0;
const MARK: Rgb = [255.0, 0.0, 255.0];
const TRAIL: Rgb = [0.0, 255.0, 255.0];
/// The frames whose places an overlay still shows.
const TRAIL_FRAMES: usize = 60;
/// The longest side of a still, in pixels.
const STILL_SIDE: f64 = 960.0;
const STILLS: &str =
    "-map 0:V:0 -fps_mode passthrough -pix_fmt yuvj420p -q:v 4 -start_number 0 %d.jpg";

struct Overlay<'a> {
    decoder: Decoder<'a>,
    video: &'a Video,
    followed: &'a Followed,
}

/// The pointer's frame as a PNG, with a ring at the pointer and a line at every hundredth pixel.
pub fn write_preview(video: &Video, pointer: Pointer, path: &Path) -> Result<()> {
    let [width, height] = video.shown_size();
    let mut image =
        Image { width, height, data: Decoder::new(video).frame(pointer.frame - video.span.start)? };
    for pixel in image.area().pixels(1) {
        let is_line = |axis: usize| {
            video.to_video(axis, pixel[axis] as f64).round() % GRID < video.zoom(axis)
        };
        if is_line(0) || is_line(1) {
            // Dashes of both show on any picture.
            image.set(pixel, if (pixel[0] + pixel[1]) % 8 < 4 { [255.0; 3] } else { [0.0; 3] });
        }
    }
    ring(&mut image, video, pointer.point, 14.0, MARK);
    write_picture(image.data, [width, height], path)
}

/// The frames that were followed, with a ring on the object and a trail behind it.
pub fn write_overlay(video: &Video, followed: &Followed, path: &Path) -> Result<()> {
    let video = &Video { span: followed.frames[0]..video.span.end, ..video.clone() };
    let decoder = Decoder::new(video);
    let clip = decoder.clip();
    write_video(&mut Overlay { decoder, video, followed }, &clip, path)
}

/// Every frame as a JPEG that is named by its number, for a browser to scrub through.
pub fn write_stills(video: &Video, folder: &Path) -> Result<()> {
    let times = (video.size[0].max(video.size[1]) as f64 / STILL_SIDE).max(1.0);
    let [width, height] = video.size.map(|side| (side as f64 / times).ceil());
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(READING.split(' '))
        .arg("-i")
        .arg(&video.path)
        .args(["-vf", &format!("scale={width}:{height},setpts=N/TB")]);
    let status = ffmpeg
        .args(STILLS.split(' '))
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .map_err(missing_ffmpeg)?
        .status;
    let failure = || Error::failed(format!("ffmpeg cannot show the frames of {}", video.label));
    status.success().then_some(()).ok_or_else(failure)
}

/// A JPEG for each, from one pass through the video.
pub(crate) fn annotated(video: &Video, annotations: &[Annotation]) -> Result<Vec<Vec<u8>>> {
    let (mut decoder, [width, height]) = (Decoder::new(video), video.shown_size());
    let (mut order, mut jpegs) =
        (Vec::from_iter(0..annotations.len()), vec![Vec::new(); annotations.len()]);
    order.sort_by_key(|&index| annotations[index].frame);
    let frame_of = |index: usize| annotations[index].frame.min(video.times.len() - 1);
    for alike in order.chunk_by(|&a, &b| frame_of(a) == frame_of(b)) {
        let data = decoder.frame(frame_of(alike[0]))?;
        for &index in alike {
            let (Annotation { boxes, trail, .. }, mut image) =
                (&annotations[index], Image { width, height, data: data.clone() });
            trail.iter().for_each(|&place| ring(&mut image, video, place, 0.5, TRAIL));
            boxes.iter().for_each(|&sides| outline(&mut image, video, sides));
            jpegs[index] = jpeg(&image.data, [width, height])?;
        }
    }
    Ok(jpegs)
}

fn outline(image: &mut Image, video: &Video, sides: [f64; 4]) {
    let [left, top, right, bottom] =
        [0, 1, 2, 3].map(|side| video.to_sensor(side % 2, sides[side]) as f32);
    let (centre, half) = (
        [0.5 * (left + right), 0.5 * (top + bottom)],
        [0.5 * (right - left), 0.5 * (bottom - top)],
    );
    for pixel in image.around(centre, half.map(|half| half + 5.0)).pixels(1) {
        let beyond = |axis: usize| (pixel[axis] as f32 - centre[axis]).abs() - half[axis];
        if (2.5..5.0).contains(&beyond(0).max(beyond(1))) {
            image.set(pixel, MARK);
        }
    }
}

impl Footage for Overlay<'_> {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>> {
        let (video, track, [width, height]) =
            (self.video, &self.followed.track, self.video.shown_size());
        let radius = 0.5 * track.width.unwrap_or(20.0) / video.zoom(1) + 5.0;
        let marked = |index: usize| {
            let mut image = Image { width, height, data: self.decoder.frame(index)? };
            for earlier in index.saturating_sub(TRAIL_FRAMES)..index {
                ring(&mut image, video, [track.x[earlier], track.y[earlier]], 0.5, TRAIL);
            }
            ring(&mut image, video, [track.x[index], track.y[index]], radius as f32, MARK);
            Ok(Frame::from_rgb(image.data))
        };
        range.map(marked).collect()
    }
}

/// A gap draws nothing.
fn ring(image: &mut Image, video: &Video, centre: [f64; 2], radius: f32, colour: Rgb) {
    let centre = [0, 1].map(|axis| video.to_sensor(axis, centre[axis]) as f32);
    for pixel in image.around(centre, [radius + 2.0; 2]).pixels(1) {
        if ((pixel[0] as f32 - centre[0]).hypot(pixel[1] as f32 - centre[1]) - radius).abs() < 1.3 {
            image.set(pixel, colour);
        }
    }
}
