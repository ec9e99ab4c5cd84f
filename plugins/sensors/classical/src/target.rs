//! What a prompted body looks like, and where a frame shows something like it.

use sealab_sdk::{Prompt, Result};

use crate::background::{Background, Comparison};
use crate::blob::{Blob, blobs};
use crate::image::{Rgb, distance, median, scaled, squared_distance};
use crate::reel::Reel;

/// How much looser than its body a prompt's box is taken to be, in pixels.
const SLACK: f32 = 4.5;
/// Colours nearer than this cannot be told apart through shading and noise.
const FAINT: f32 = 30.0;
/// A body in plain view differs from all that surrounds it by at least this.
const PLAIN: f32 = 60.0;
/// Shares this near to 0 or 1 are noise.
const DEAD_ZONE: f32 = 0.12;
/// The light left in a shadow.
const SHADOW: f32 = 0.72;

#[derive(Clone)]
pub struct Target<'a> {
    pub prompt: &'a Prompt,
    pub start: [f32; 2],
    /// Half its width and height.
    pub half: [f32; 2],
    pub colour: Rgb,
    /// The colour that it was seen against.
    pub surroundings: Rgb,
}

/// A colour explained as a body over a background.
pub struct Mixture {
    /// How much of it is body, from about 0 to about 1.
    pub share: f32,
    /// The square of what the explanation misses.
    misfit: f32,
}

impl<'a> Target<'a> {
    pub fn learn_all(
        prompts: &[&'a Prompt],
        reel: &mut Reel,
        background: &Background,
    ) -> Result<Vec<Self>> {
        let mut sights = Vec::new();
        for &prompt in prompts {
            let ([left, top, right, bottom], [x, y]) = (prompt.bounds, prompt.point);
            let (frame, size) = (reel.frame(prompt.frame)?, background.image.width as f32);
            // The edge of the frame may cut either side of the box short.
            let half = [(x - left).max(right - x), (y - top).max(bottom - y)];
            let half = half.map(|half| (half as f32 - SLACK).max(0.7).min(size));
            let start = [x as f32, y as f32];
            let unseen = Self { prompt, start, half, colour: [0.0; 3], surroundings: [0.0; 3] };
            sights.push(unseen.seen_at(start, &background.compare(&frame)));
        }
        let plain = sights.iter().filter(|(_, contrast)| *contrast >= PLAIN);
        let known: Vec<Rgb> = plain.map(|(target, _)| target.colour).collect();
        let learn = |(target, contrast): (Self, f32)| match contrast < PLAIN {
            true => target.emerging(reel, background, &known).unwrap_or(target),
            false => target,
        };
        Ok(sights.into_iter().map(learn).collect())
    }

    pub fn box_area(&self) -> f32 {
        4.0 * self.half[0] * self.half[1]
    }

    /// A spacing of pixels that cannot miss it.
    pub fn stride(&self) -> usize {
        ((self.half[0].min(self.half[1]) / 2.5) as usize).clamp(1, 8)
    }

    #[inline]
    pub fn resembles(&self, colour: Rgb) -> bool {
        let contrast = squared_distance(self.surroundings, self.colour);
        squared_distance(colour, self.colour) < 0.16 * contrast
    }

    /// The blobs of about its size whose colour none of `rivals` explains better.
    pub fn candidates(&self, view: &Comparison, rivals: &[Self]) -> Vec<Blob> {
        let frame = view.frame.area();
        let floor = self.unmix(scaled(self.surroundings, SHADOW), self.surroundings).share;
        let floor = floor.clamp(DEAD_ZONE, 0.6);
        let share = |pixel, least: f32| {
            let (colour, behind) = view.at(pixel);
            let contrast = squared_distance(self.colour, behind);
            let changed = squared_distance(colour, behind) > 0.5 * least * least * contrast;
            if changed && contrast > FAINT * FAINT { self.unmix(colour, behind).share } else { 0.0 }
        };
        let sure = floor + 0.15;
        let weight = |pixel| ((share(pixel, floor) - floor) / (1.0 - DEAD_ZONE - floor)).min(1.0);
        let refine = |rough: Blob| {
            let parts = blobs(&rough.bounds.grown(self.stride() + 4, &frame), 1, weight);
            parts.into_iter().max_by(|a, b| a.mass.total_cmp(&b.mass))
        };
        let is_mine = |blob: &Blob| {
            let core = view.frame.around(blob.centre, self.half.map(|half| half / 2.0));
            let colour = scaled(view.frame.colour(&core), view.gain);
            let behind = view.background.colour(&core);
            let mine = self.unmix(colour, behind).misfit;
            let mut theirs = rivals.iter().map(|rival| rival.unmix(colour, behind));
            !theirs.any(|theirs| theirs.share > 0.5 && 2.0 * theirs.misfit + 100.0 < mine)
        };
        blobs(&frame, self.stride(), |pixel| f32::from(share(pixel, sure) > sure))
            .into_iter()
            .filter(|rough| self.could_be(rough))
            .filter_map(refine)
            .filter(is_mine)
            .collect()
    }

    /// Fits `colour` as a sum of the body's and the background's, each as bright as it likes, so
    /// that neither shading nor shadow moves the centroid. A fourth channel, the same in all three,
    /// lets brightness decide where hue cannot.
    #[inline]
    pub fn unmix(&self, colour: Rgb, behind: Rgb) -> Mixture {
        const FOURTH: f32 = 50.0;
        let dot = |a: Rgb, b: Rgb| a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + FOURTH * FOURTH;
        let (body, scale) = (self.colour, 1.0 / dot(behind, behind));
        let (body_along, colour_along) = (dot(body, behind), dot(colour, behind));
        let agreement = dot(colour, body) - colour_along * body_along * scale;
        let of_body = agreement / (dot(body, body) - body_along * body_along * scale).max(1.0);
        let of_behind = (colour_along - of_body * body_along) * scale;
        Mixture {
            share: of_body / (of_body + of_behind).max(0.1),
            misfit: dot(colour, colour) - colour_along * colour_along * scale - of_body * agreement,
        }
    }

    fn could_be(&self, blob: &Blob) -> bool {
        let blurred = 4.0 * (self.half[0] + 16.0) * (self.half[1] + 16.0);
        (0.2 * self.box_area()..3.0 * blurred).contains(&blob.mass)
    }

    /// The target as it looks at a point, and its least contrast with the four sides of it.
    fn seen_at(&self, [x, y]: [f32; 2], view: &Comparison) -> (Self, f32) {
        let colour_at =
            |centre, half| scaled(view.frame.colour(&view.frame.around(centre, half)), view.gain);
        let core = self.half.map(|half| half / 2.0);
        let colour = colour_at([x, y], core);
        let [dx, dy] = self.half.map(|half| half + 12.0);
        let inside = |[x, y]: &[f32; 2]| {
            (0.0..view.frame.width as f32).contains(x)
                && (0.0..view.frame.height as f32).contains(y)
        };
        let sides = [[x - dx, y], [x + dx, y], [x, y - dy], [x, y + dy]].into_iter().filter(inside);
        let sides: Vec<Rgb> = sides.map(|centre| colour_at(centre, [4.0; 2])).collect();
        let contrast = sides.iter().map(|&side| distance(side, colour)).fold(f32::MAX, f32::min);
        let surroundings =
            [0, 1, 2].map(|i| median(sides.iter().map(|side| side[i])).unwrap_or(0.0));
        (Self { colour, surroundings, ..*self }, contrast)
    }

    /// For a body hidden at its prompt: the first plain sight of something of its size that has
    /// moved, and that has none of the `known` colours of other bodies.
    fn emerging(&self, reel: &Reel, background: &Background, known: &[Rgb]) -> Option<Self> {
        reel.samples().range(self.prompt.frame..).find_map(|(_, frame)| {
            let view = background.compare(frame);
            let changed = |pixel| {
                let (colour, behind) = view.at(pixel);
                f32::from(distance(colour, behind) > PLAIN)
            };
            let mut found = blobs(&frame.area(), self.stride(), changed);
            found.retain(|blob| self.could_be(blob) && blob.mass > 0.5 * self.box_area());
            found.sort_by_key(|blob| distance(blob.centre, self.start) as u32);
            found.iter().find_map(|blob| {
                let (target, contrast) = self.seen_at(blob.centre, &view);
                let is_new = known.iter().all(|&other| distance(other, target.colour) > FAINT);
                (contrast >= PLAIN && is_new).then_some(target)
            })
        })
    }
}
