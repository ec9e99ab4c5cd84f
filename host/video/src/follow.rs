//! Shows a video to a sensor, and gives its track in the video's own pixels and times.

use sealab_driver::Screening;
use sealab_episode::{Identity, Segmentation};
use sealab_measure::Motion;
use sealab_registry::digest_of_file;
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{Error, Input, Prompt, Result, SensorCard, Track, json};

use crate::Video;
use crate::decode::Decoder;

const NAME: &str = "object";
/// The fewest sightings that make a track.
const MIN_SIGHTINGS: usize = 3;
/// In pixels. A shorter track is of something that stands still.
const LEAST_TRAVEL: f64 = 2.0;
/// A place this near the one before is that frame again, as compression has left it.
const SAME_PLACE: f64 = 0.05;
/// Perspective and the lens change the scale by about this share across an ordinary picture.
const DISTORTION: f64 = 0.02;

/// Points an object out, in the video's pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub frame: usize,
    pub point: [f64; 2],
    /// Left, top, right and bottom.
    pub bounds: Option<[f64; 4]>,
}

/// An object's track, from the frame in which it was pointed out.
pub struct Followed {
    pub frames: Vec<usize>,
    pub times: Vec<f64>,
    pub track: Track,
    /// The width of a pixel over its height.
    pub pixel_aspect: f64,
    pub sensor: Identity,
}

/// `capture_rate` is the frames in a second of real time, where the video plays at another rate.
pub fn follow(
    video: &Video,
    pointer: Pointer,
    screening: Screening<'_>,
    capture_rate: Option<f64>,
    bought: &mut Vec<Segmentation>,
) -> Result<Followed> {
    let (mut track, sensor) = (track(video, pointer, screening, bought)?, screening.sensor);
    let video = &Video { span: pointer.frame..video.span.end, ..video.clone() };
    drop_repeats(&mut track);
    if track.x.present().count() < MIN_SIGHTINGS
        || track.x.span().hypot(track.y.span()) < LEAST_TRAVEL
    {
        let Pointer { point: [x, y], frame, .. } = pointer;
        let (sought, advice) = match (sensor.options.get("words"), pointer.bounds) {
            (Some(words), _) => (
                format!("for `{words}` in any frame"),
                "try a shorter noun phrase, or leave `words` out",
            ),
            (None, Some(_)) => (
                format!("in the box in frame {frame}"),
                "draw the box closely around the object, or give a `--tap`",
            ),
            (None, None) => (
                format!("at {x},{y} in frame {frame}"),
                "tap the object in a frame that shows it clear of the hand, or give a `--box`; without either, one is proposed",
            ),
        };
        return Err(Error::invalid(format!(
            "nothing that moves was found {sought} of {}",
            video.label
        ))
        .hint(advice));
    }
    Ok(Followed {
        frames: video.span.clone().collect(),
        times: video.times_taken(capture_rate)[video.span.clone()].to_vec(),
        track,
        pixel_aspect: video.pixel_aspect,
        sensor: sealab_driver::identity(sensor),
    })
}

/// All that the sensor reports, from the pointer's frame on.
pub(crate) fn track(
    video: &Video,
    pointer: Pointer,
    screening: Screening<'_>,
    bought: &mut Vec<Segmentation>,
) -> Result<Track> {
    pointer.check(video)?;
    let sensor = screening.sensor;
    if sensor.call::<SensorCard>(Call::Describe, &NoHost)?.input != Input::Frames {
        return Err(
            sensor.blame(Error::invalid("it does not read frames").hint("use `--sensor tracker`"))
        );
    }
    // What comes before the pointer may be another scene, such as a title.
    let video = &Video { span: pointer.frame..video.span.end, ..video.clone() };
    let mut decoder = Decoder::new(video);
    let mut clip = decoder.clip();
    clip.prompts.push(Prompt {
        body: NAME.into(),
        moves: true,
        point: [0, 1].map(|axis| video.to_sensor(axis, pointer.point[axis])),
        bounds: pointer
            .bounds
            .map(|sides| [0, 1, 2, 3].map(|side| video.to_sensor(side % 2, sides[side]))),
        ..Prompt::default()
    });
    let mut track = screening.show(&clip, &mut decoder, bought)?.remove(NAME).unwrap_or_default();
    for (axis, column) in [&mut track.x, &mut track.y].into_iter().enumerate() {
        column.iter_mut().for_each(|place| *place = video.to_video(axis, *place));
    }
    let untimed = video.untimed.iter().filter_map(|frame| frame.checked_sub(pointer.frame));
    untimed.for_each(|row| make_gap(&mut track, row));
    for (axis, column) in track.shake.iter_mut().flatten().enumerate() {
        column.iter_mut().for_each(|shift| *shift *= video.zoom(axis));
    }
    track.confidence.take_if(|_| sensor.hides_confidence);
    track.width = track.width.map(|width| width * video.zoom(1));
    Ok(track)
}

/// Converters and webcams repeat frames, and editors hold the last. Those show an earlier time.
fn drop_repeats(track: &mut Track) {
    let mut last = [f64::INFINITY; 2];
    for row in 0..track.x.len() {
        let [x, y] = [track.x[row], track.y[row]];
        match (x - last[0]).hypot(y - last[1]) {
            ..SAME_PLACE => make_gap(track, row),
            _ if (x + y).is_finite() => last = [x, y],
            _ => {}
        }
    }
}

/// A row past the end of the track is left out already.
fn make_gap(Track { x, y, confidence, .. }: &mut Track, row: usize) {
    let columns = [x, y].into_iter().chain(confidence);
    columns.filter_map(|column| column.get_mut(row)).for_each(|value| *value = f64::NAN);
}

impl Followed {
    /// As a camera with square pixels that stood still would have seen it.
    pub fn into_motion(self, video: &Video, capture_rate: Option<f64>) -> Result<Motion> {
        let Track { mut x, mut y, shake, border, confidence, .. } = self.track;
        for (column, shifts) in [&mut x, &mut y].into_iter().zip(shake.into_iter().flatten()) {
            column.iter_mut().zip(shifts.iter()).for_each(|(place, shift)| *place -= shift);
        }
        // The edge of the frame cuts the object, and so moves its centre.
        let is_cut = |row: usize| border.as_ref().is_some_and(|border| border[row]);
        let x = x
            .iter()
            .enumerate()
            .map(|(row, x)| if is_cut(row) { f64::NAN } else { x * self.pixel_aspect });
        let source = json!({
            "video": video.label,
            "sha256": digest_of_file(&video.path)?,
            "sensor": self.sensor,
            "frames": [self.frames.first(), self.frames.last()],
            "capture_rate": capture_rate,
        });
        let coordinates = vec![("x".into(), x.collect()), ("y".into(), y)];
        Ok(Motion { times: self.times, coordinates, confidence, distortion: DISTORTION, source })
    }
}

impl Pointer {
    fn check(&self, video: &Video) -> Result<()> {
        let (Self { frame, point: [x, y], .. }, [width, height]) = (self, video.size);
        if !(video.span.start..video.span.end - 1).contains(frame) {
            return Err(Error::invalid(format!(
                "frame {frame} is not one from which {} can be followed",
                video.label
            ))
            .hint(format!(
                "choose one from {} to {}",
                video.span.start,
                video.span.end - 2
            )));
        }
        match (-0.5..=width as f64 - 0.5).contains(x) && (-0.5..=height as f64 - 0.5).contains(y) {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "{x},{y} is outside the frame, which is {width} by {height} pixels"
            ))
            .hint("x counts from the left, and y down from the top")),
        }
    }
}
