//! Finds compact patches of a named colour in each frame, with no help from motion.

use std::ops::Range;

use sealab_imaging::{Blob, Image, Pixel, blobs};
use sealab_sdk::{Clip, Detection, Error, Footage, Found, Instrument, Result, Task};

/// In degrees, from a red that is a little blue.
const HUES: [(&str, Range<f32>); 7] = [
    ("red", -22.0..14.0),
    ("orange", 14.0..42.0),
    ("yellow", 42.0..70.0),
    ("green", 70.0..170.0),
    ("blue", 170.0..255.0),
    ("purple", 255.0..300.0),
    ("pink", 300.0..338.0),
];
const GREYS: [&str; 2] = ["white", "black"];
/// Of a hue: the least chroma in levels, and the least as a share of the brightness.
const VIVID: [f32; 2] = [40.0, 0.42];
/// The smallest and the largest patch, as shares of the frame.
const AREAS: Range<f32> = 1.5e-4..0.4;
/// Patches that are no things, in this share of the frames, leave an absence in doubt.
const DOUBT: f64 = 0.2;
/// A patch fills this much of its box, which is at most so many times as long as wide.
const COMPACT: f32 = 0.45;
const LONGEST: f32 = 10.0;
/// Where a box's corners are looked for, as a share of its sides. A disc ends at 0.15.
const INSET: f32 = 0.08;

pub struct Colours;

impl Instrument for Colours {
    fn examine(&self, clip: &Clip, task: &Task, footage: &mut dyn Footage) -> Result<Found> {
        let names = || HUES.iter().map(|(name, _)| *name).chain(GREYS);
        let wanted = match task.colour.as_deref() {
            Some(name) => vec![
                names()
                    .position(|own| own == name)
                    .ok_or_else(|| Error::unknown("colour", name, names()))?,
            ],
            None => (0..HUES.len()).collect(),
        };
        let mut unread = 0;
        let look = |index: usize| {
            let data = footage.frames(index..index + 1)?.remove(0).planes.remove(0).data;
            let (image, mut found) =
                (Image { width: clip.width, height: clip.height, data }, Vec::new());
            for &colour in &wanted {
                let has_it = |pixel: Pixel| colour_at(&image, pixel) == Some(colour);
                let patches = blobs(&image.area(), 1, |pixel| f32::from(has_it(pixel)));
                let is_wanted = |patch: &&Blob| {
                    shape_of(patch, &image, &has_it)
                        .is_some_and(|own| task.shape.as_deref().is_none_or(|shape| shape == own))
                };
                found.extend(patches.iter().filter(is_wanted).map(detection));
                let is_unread = |patch: &Blob| {
                    patch.mass > 0.5 * AREAS.start * (clip.width * clip.height) as f32
                        && shape_of(patch, &image, &has_it).is_none()
                };
                unread += usize::from(colour >= HUES.len() || patches.iter().any(is_unread));
            }
            Ok(found)
        };
        let frames: Vec<Vec<_>> = (0..clip.times.len()).map(look).collect::<Result<_>>()?;
        // Nothing found would count as nothing there. Light and shade can hide anything grey.
        if frames.iter().all(Vec::is_empty) && unread as f64 > DOUBT * frames.len() as f64 {
            return Err(Error::invalid("it finds none, but cannot rule out one that is grey, tiny, huge or of no plain shape").hint("a `tap` may do"));
        }
        Ok(Found { frames, ..Found::default() })
    }
}

/// That of four pixels together, against noise.
#[inline]
fn colour_at(image: &Image, [x, y]: Pixel) -> Option<usize> {
    let (right, below) = ((x + 1).min(image.width - 1), (y + 1).min(image.height - 1));
    let four = [[x, y], [right, y], [x, below], [right, below]].map(|pixel| image.at(pixel));
    let [red, green, blue] =
        [0, 1, 2].map(|channel| 0.25 * four.iter().map(|own| own[channel]).sum::<f32>());
    let brightness = red.max(green).max(blue);
    let chroma = brightness - red.min(green).min(blue);
    if chroma < VIVID[0].max(VIVID[1] * brightness) {
        return [brightness > 170.0 && chroma < 0.25 * brightness, brightness < 50.0]
            .iter()
            .position(|is| *is)
            .map(|grey| HUES.len() + grey);
    }
    let sixths = match brightness {
        _ if brightness == red => (green - blue) / chroma,
        _ if brightness == green => 2.0 + (blue - red) / chroma,
        _ => 4.0 + (red - green) / chroma,
    };
    let hue = 60.0 * if 60.0 * sixths < HUES[0].1.start { sixths + 6.0 } else { sixths };
    HUES.iter().position(|(_, range)| range.contains(&hue))
}

/// `None` for a speck, a streak or a backdrop.
fn shape_of(
    Blob { mass, bounds, .. }: &Blob,
    image: &Image,
    has_it: &dyn Fn(Pixel) -> bool,
) -> Option<&'static str> {
    let [width, height] = [bounds.columns.len() as f32, bounds.rows.len() as f32];
    let is_thing = AREAS.contains(&(mass / (image.width * image.height) as f32))
        && *mass > COMPACT * width * height
        && width.max(height) < LONGEST * width.min(height);
    let ends = |range: &Range<usize>| {
        let inset = (INSET * range.len() as f32).round() as usize;
        [range.start + inset, range.end - 1 - inset]
    };
    let corners =
        || ends(&bounds.columns).into_iter().flat_map(|x| ends(&bounds.rows).map(|y| [x, y]));
    is_thing.then(|| {
        if corners().filter(|&corner| has_it(corner)).count() >= 3 { "box" } else { "round" }
    })
}

fn detection(Blob { centre, mass, bounds }: &Blob) -> Detection {
    let sides = [bounds.columns.start, bounds.rows.start, bounds.columns.end, bounds.rows.end];
    Detection {
        centre: centre.map(|own| f64::from(own) + 0.5),
        bounds: sides.map(|own| own as f64),
        area: f64::from(*mass),
        ..Detection::default()
    }
}

sealab_sdk::export!(Sensor, |_options| Ok(Colours));
