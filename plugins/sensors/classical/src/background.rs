//! The scene without its moving bodies.

use std::collections::BTreeSet;

use sealab_imaging::{Area, Image, Pixel, Rgb, Samples, Still, distance, gain, scaled};

use crate::target::Target;

/// The side of the squares in which the median is repaired. It spans a body's shadow.
const TILE: usize = 8;

pub struct Background {
    pub image: Image,
    /// The usual distance of a frame's colour from the background's.
    noise: f32,
}

/// A frame beside the background.
pub struct Comparison<'a> {
    pub frame: &'a Image,
    pub background: &'a Image,
    /// What the frame is multiplied by to undo flicker.
    pub gain: f32,
}

impl Background {
    /// The median of each pixel over the samples, once they are equally bright.
    pub fn median(samples: &Samples) -> Self {
        let Still { image, noise } =
            Still::of(&Vec::from_iter(samples.values().map(|frame| &**frame)));
        Self { image, noise }
    }

    pub fn is_noisy(&self) -> bool {
        self.noise > 1.0
    }

    pub fn compare<'a>(&'a self, frame: &'a Image) -> Comparison<'a> {
        Comparison { frame, background: &self.image, gain: gain(frame, &self.image) }
    }

    /// Takes out the bodies that were slow enough to sink into the median.
    pub fn remove(&mut self, targets: &[Target], samples: &Samples) {
        let frames: Vec<_> = samples.values().map(|f| (&**f, gain(f, &self.image))).collect();
        let mut seen = Vec::new();
        for pixel in self.suspect_tiles(targets).iter().flat_map(|tile| tile.pixels(1)) {
            seen.clear();
            seen.extend(frames.iter().map(|(frame, gain)| {
                let colour = scaled(frame.at(pixel), *gain);
                let distances = targets.iter().map(|target| distance(colour, target.colour));
                (colour, distances.fold(f32::MAX, f32::min))
            }));
            self.image.set(pixel, least_like_a_body(&seen, 4.0 + 2.0 * self.noise));
        }
        for target in targets.iter().filter(|target| target.plain_at_start) {
            self.paint_over(target);
        }
    }

    /// The tiles in and beside which the median has a body's colour. Decoys are among them, but
    /// stay as they are, since no sample shows anything else there.
    fn suspect_tiles(&self, targets: &[Target]) -> Vec<Area> {
        let frame = self.image.area();
        let mut corners = BTreeSet::new();
        for target in targets {
            // Every pixel counts: where samples overlap, the median may hold just a sliver.
            for (y, row) in self.image.data.chunks(3 * self.image.width).enumerate() {
                for (x, rgb) in row.as_chunks().0.iter().enumerate() {
                    if target.resembles(rgb.map(f32::from)) {
                        corners.insert([x / TILE * TILE, y / TILE * TILE]);
                    }
                }
            }
        }
        let tile = |[x, y]: Pixel| Area { columns: x..x + TILE, rows: y..y + TILE };
        let beside = |corner| tile(corner).grown(TILE, &frame).pixels(TILE);
        let corners: BTreeSet<Pixel> = corners.into_iter().flat_map(beside).collect();
        corners.into_iter().map(|corner| tile(corner).grown(0, &frame)).collect()
    }

    /// Where a body never leaves its starting place, takes what lies around it to lie under it.
    fn paint_over(&mut self, target: &Target) {
        let area = self.image.around(target.start, target.half.map(|half| half + 4.0));
        let remains = area.pixels(1).filter(|&pixel| target.resembles(self.image.at(pixel)));
        if remains.count() as f32 > 0.01 * target.box_area() {
            for pixel in area.pixels(1) {
                if target.unmix(self.image.at(pixel), target.surroundings).share > 0.05 {
                    self.image.set(pixel, target.surroundings);
                }
            }
        }
    }
}

impl Comparison<'_> {
    /// The frame's colour and the background's.
    #[inline]
    pub fn at(&self, pixel: Pixel) -> (Rgb, Rgb) {
        (scaled(self.frame.at(pixel), self.gain), self.background.at(pixel))
    }
}

/// The mean of the colours within `tolerance` of being the farthest from any body's.
fn least_like_a_body(seen: &[(Rgb, f32)], tolerance: f32) -> Rgb {
    let farthest = seen.iter().map(|(_, distance)| *distance).fold(0.0, f32::max);
    let (mut sum, mut count) = ([0.0; 3], 0.0);
    for (colour, _) in seen.iter().filter(|(_, distance)| *distance >= farthest - tolerance) {
        (sum, count) = ([0, 1, 2].map(|channel| sum[channel] + colour[channel]), count + 1.0);
    }
    scaled(sum, 1.0 / count)
}
