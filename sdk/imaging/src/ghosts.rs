//! A thing that rests in most frames sinks into their median. This takes such ghosts out again.

use crate::{Blob, Image, Pixel, Rgb, Still, blobs, distance, gain, scaled};

/// The fewest pixels of a ghost.
const SMALLEST: f32 = 12.0;
/// A patch is a ghost if its rim is this many times sharper in the median than in a frame.
const SHARPER: f32 = 2.0;
/// The most that may differ around a ghost, as a multiple of the ghost itself.
const CROWDED: f32 = 1.5;

struct Comparison<'a> {
    frame: &'a Image,
    gain: f32,
    median: &'a Image,
    least: f32,
    stride: usize,
}

impl Still {
    /// Where a frame differs from the median, the one with an edge around that patch shows the thing.
    pub fn without_ghosts(mut self, frames: &[&Image]) -> Self {
        let (least, stride) =
            (1.3 * self.threshold(), 1 + self.image.width.max(self.image.height) / 500);
        for frame in frames {
            let bare = Comparison {
                frame,
                gain: gain(frame, &self.image),
                median: &self.image,
                least,
                stride,
            }
            .bare_pixels();
            bare.into_iter().for_each(|(pixel, colour)| self.image.set(pixel, colour));
        }
        self
    }
}

impl Comparison<'_> {
    /// What the frame shows in place of ghosts.
    fn bare_pixels(&self) -> Vec<(Pixel, Rgb)> {
        let whole = self.frame.area();
        let patches =
            blobs(&whole, self.stride, |pixel| f32::from(self.differs(pixel))).into_iter();
        let ghosts = patches
            .filter(|patch| patch.mass >= SMALLEST && self.is_alone(patch) && self.is_ghost(patch));
        let is_near = |&pixel: &Pixel| {
            self.differs(pixel) || self.neighbours(pixel).any(|other| self.differs(other))
        };
        let pixels = ghosts
            .flat_map(|ghost| ghost.bounds.grown(self.stride + 2, &whole).pixels(1))
            .filter(is_near);
        pixels.map(|pixel| (pixel, self.at(pixel))).collect()
    }

    /// A scrap of something larger, such as a person, can have the rim of a ghost.
    fn is_alone(&self, patch: &Blob) -> bool {
        let around = patch
            .bounds
            .grown(patch.mass.sqrt() as usize / 2 + 4, &self.frame.area())
            .pixels(self.stride);
        ((around.filter(|&pixel| self.differs(pixel)).count() * self.stride.pow(2)) as f32)
            < CROWDED * patch.mass
    }

    fn is_ghost(&self, patch: &Blob) -> bool {
        let (mut in_median, mut in_frame) = (0.0, 0.0);
        for inside in patch.bounds.pixels(self.stride).filter(|&pixel| self.differs(pixel)) {
            for outside in self.neighbours(inside).filter(|&pixel| !self.differs(pixel)) {
                in_median += distance(self.median.at(inside), self.median.at(outside));
                in_frame += distance(self.at(inside), self.at(outside));
            }
        }
        in_median > SHARPER * in_frame
    }

    #[inline]
    fn at(&self, pixel: Pixel) -> Rgb {
        scaled(self.frame.at(pixel), self.gain)
    }

    #[inline]
    fn differs(&self, pixel: Pixel) -> bool {
        distance(self.at(pixel), self.median.at(pixel)) > self.least
    }

    fn neighbours(&self, [x, y]: Pixel) -> impl Iterator<Item = Pixel> {
        let by = self.stride + 2;
        let all = [[x.wrapping_sub(by), y], [x + by, y], [x, y.wrapping_sub(by)], [x, y + by]];
        all.into_iter().filter(|[x, y]| *x < self.frame.width && *y < self.frame.height)
    }
}
