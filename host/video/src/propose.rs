//! Finds the object that a user most likely means: compact, and seen alike in many places.

use sealab_imaging::{Image, Reel, Rgb, Still, blobs, distance, gain, probes, scaled};
use sealab_sdk::{Error, Result};

use crate::decode::Decoder;
use crate::{Pointer, Video};

/// The fewest pixels of an object, and the most as a share of the frame.
const SMALLEST: f32 = 10.0;
const LARGEST: f32 = 0.08;
/// The most things of one frame that are compared.
const MAX_THINGS: usize = 30;

/// A patch that differs from the background.
#[derive(Clone, Copy)]
struct Thing {
    centre: [f32; 2],
    mass: f32,
    colour: Rgb,
    /// Near 1 for a solid ball that stands out, and small for an arm or a flicker.
    appeal: f32,
}

/// Points it out in the first frame that shows it on its own.
pub fn propose(video: &Video) -> Result<Pointer> {
    let mut decoder = Decoder::new(video);
    let clip = decoder.clip();
    let mut reel = Reel::open(&clip, &mut decoder)?;
    let frames = Vec::from_iter(reel.samples().values().map(|sample| &**sample));
    let still = Still::of(&frames).without_ghosts(&frames);
    let seen: Vec<Vec<Thing>> =
        reel.samples().values().map(|sample| things(sample, &still)).collect();
    let support = |thing: &Thing| -> f32 {
        let has_moved = |other: &&Thing| distance(other.centre, thing.centre) > thing.mass.sqrt();
        let best_match = |all: &Vec<Thing>| {
            all.iter()
                .filter(has_moved)
                .filter(|other| other.is_like(thing))
                .map(|other| other.appeal)
                .fold(0.0, f32::max)
        };
        thing.appeal * seen.iter().map(best_match).sum::<f32>()
    };
    let best = seen
        .iter()
        .flatten()
        .map(|thing| (support(thing), thing))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    if let Some((_, model)) = best.filter(|(support, _)| *support > 0.0) {
        for index in 0..clip.times.len() - 1 {
            let alike = things(&*reel.frame(index)?, &still)
                .into_iter()
                .filter(|thing| thing.is_like(model) && thing.appeal > 0.6 * model.appeal);
            if let Some(thing) = alike.max_by(|a, b| a.appeal.total_cmp(&b.appeal)) {
                let point =
                    [0, 1].map(|axis| video.to_video(axis, thing.centre[axis].into()).round());
                return Ok(Pointer { frame: video.span.start + index, point, bounds: None });
            }
        }
    }
    Err(Error::invalid(format!("no object that moves stands out in {}", video.label))
        .hint("point it out with `--tap X,Y --frame N`"))
}

fn things(frame: &Image, still: &Still) -> Vec<Thing> {
    let (gain, area) = (gain(frame, &still.image), frame.area());
    let change = |pixel| distance(scaled(frame.at(pixel), gain), still.image.at(pixel));
    let (least, stride) = (3.0 * still.noise + 35.0, 1 + frame.width.max(frame.height) / 900);
    // A title, or another scene, differs all over.
    if 4 * probes(frame).filter(|&pixel| change(pixel) > least).count() > probes(frame).count() {
        return Vec::new();
    }
    let sizes = SMALLEST..LARGEST * (frame.width * frame.height) as f32;
    let patches = blobs(&area, stride, |pixel| f32::from(change(pixel) > least)).into_iter();
    let thing = |blob: sealab_imaging::Blob| {
        let longest = blob.bounds.columns.len().max(blob.bounds.rows.len()) as f32;
        let heart = frame.around(blob.centre, [0.3 * blob.mass.sqrt(); 2]);
        let colour = frame.colour(&heart);
        let contrast = distance(scaled(colour, gain), still.image.colour(&heart));
        let appeal = (blob.mass / (longest * longest)) * (contrast / 100.0).min(1.0) * blob.mass
            / (blob.mass + 40.0);
        Thing { centre: blob.centre, mass: blob.mass, colour, appeal }
    };
    let mut things: Vec<Thing> = patches
        .filter(|blob| sizes.contains(&blob.mass) && !blob.bounds.touches_edge_of(&area))
        .map(thing)
        .collect();
    things.sort_by(|a, b| b.appeal.total_cmp(&a.appeal));
    things.truncate(MAX_THINGS);
    things
}

impl Thing {
    fn is_like(&self, other: &Self) -> bool {
        (0.55..1.8).contains(&(self.mass / other.mass))
            && distance(self.colour, other.colour) < 60.0
    }
}
