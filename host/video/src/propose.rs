//! Finds the object that a user most likely means: compact, and seen alike in many places.

use sealab_imaging::{Blob, Image, Reel, Rgb, Stage, blobs, distance, probes, scaled};
use sealab_sdk::{Error, Result};

use crate::decode::Decoder;
use crate::{Pointer, Video};

/// The fewest pixels of an object, and the most as a share of the frame.
const SMALLEST: f32 = 10.0;
const LARGEST: f32 = 0.08;
/// How far beyond noise a thing must differ, in levels. A faint one needs the lower bar, and one on
/// a string or with a shadow the higher.
const BARS: [f32; 2] = [21.5, 6.5];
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

/// The things that clear one bar, in each sample.
struct Survey {
    bar: f32,
    seen: Vec<Vec<Thing>>,
}

/// Points it out in the first frame that shows it on its own.
pub fn propose(video: &Video) -> Result<Pointer> {
    let mut decoder = Decoder::new(video);
    let clip = decoder.clip();
    let mut reel = Reel::open(&clip, &mut decoder)?;
    // The first frame may be a title.
    let middle = reel.samples().values().nth(reel.samples().len() / 2).expect("there are frames");
    let stage = Stage::new(middle, reel.samples());
    let surveys = BARS.map(|bar| Survey {
        bar,
        seen: stage.samples.values().map(|sample| things(sample, &stage, bar)).collect(),
    });
    let best = surveys
        .iter()
        .flat_map(|survey| {
            survey.seen.iter().flatten().map(move |thing| (survey.support(thing), survey, thing))
        })
        .max_by(|a, b| a.0.total_cmp(&b.0));
    if let Some((_, survey, model)) = best.filter(|(support, ..)| *support > 0.0) {
        let mut shift = [0.0; 2];
        for index in 0..clip.times.len() - 1 {
            let frame = reel.frame(index)?;
            let shot = stage.shot(&frame, shift);
            shift = shot.shift;
            let alike = things(&shot.steadied(), &stage, survey.bar).into_iter().filter(|thing| {
                thing.is_like(model) && thing.appeal > 0.6 * model.appeal && !survey.stays(thing)
            });
            if let Some(thing) = alike.max_by(|a, b| a.appeal.total_cmp(&b.appeal)) {
                let point = [0, 1].map(|axis| {
                    video.to_video(axis, (thing.centre[axis] + shift[axis]).into()).round()
                });
                return Ok(Pointer { frame: video.span.start + index, point, bounds: None });
            }
        }
    }
    Err(Error::invalid(format!("no object that moves stands out in {}", video.label))
        .hint("point it out with `--tap X,Y --frame N`"))
}

impl Survey {
    /// How well it stands out, here and elsewhere in other samples.
    fn support(&self, thing: &Thing) -> f32 {
        let is_match =
            |other: &&Thing| other.is_like(thing) && !other.is_at(thing) && !self.stays(other);
        let best_match = |all: &Vec<Thing>| {
            all.iter().filter(is_match).map(|other| other.appeal).fold(0.0, f32::max)
        };
        if self.stays(thing) {
            0.0
        } else {
            thing.appeal * self.seen.iter().map(best_match).sum::<f32>()
        }
    }

    /// What is in one place in most samples is at rest, or is a flaw of the backdrop.
    fn stays(&self, thing: &Thing) -> bool {
        let is_there =
            |all: &&Vec<Thing>| all.iter().any(|other| other.is_at(thing) && other.is_like(thing));
        3 * self.seen.iter().filter(is_there).count() > 2 * self.seen.len()
    }
}

/// In a frame that lies on the backdrop.
fn things(frame: &Image, stage: &Stage, bar: f32) -> Vec<Thing> {
    let (shot, area) = (stage.steady_shot(frame), frame.area());
    let (least, stride) = (1.5 * stage.threshold + bar, 1 + frame.width.max(frame.height) / 900);
    let differs = |pixel| distance(shot.at(pixel), stage.backdrop.at(pixel)) > least;
    // A title, or another scene, differs all over.
    if 4 * probes(frame).filter(|&pixel| differs(pixel)).count() > probes(frame).count() {
        return Vec::new();
    }
    let sizes = SMALLEST..LARGEST * (frame.width * frame.height) as f32;
    let patches = blobs(&area, stride, |pixel| f32::from(differs(pixel))).into_iter();
    let thing = |Blob { centre, mass, bounds }| {
        let longest = bounds.columns.len().max(bounds.rows.len());
        let heart = frame.around(centre, [0.3 * f32::sqrt(mass); 2]);
        let colour = frame.colour(&heart);
        let contrast = distance(scaled(colour, shot.gain), stage.backdrop.colour(&heart));
        // A scrap of a person has more of them around it.
        let step = stride + longest / 16;
        let around = bounds.grown(longest + 6, &area).pixels(step).filter(|&pixel| differs(pixel));
        let alone = (mass / (around.count() * step * step) as f32).min(1.0);
        let (solid, large) = (mass / longest.pow(2) as f32, mass / (mass + 40.0));
        Thing { centre, mass, colour, appeal: solid * (contrast / 100.0).min(1.0) * large * alone }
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
    fn is_at(&self, other: &Self) -> bool {
        distance(self.centre, other.centre) <= other.mass.sqrt()
    }

    fn is_like(&self, other: &Self) -> bool {
        (0.55..1.8).contains(&(self.mass / other.mass))
            && distance(self.colour, other.colour) < 60.0
    }
}
