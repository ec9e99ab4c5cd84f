//! What a prompted body looks like, and where a frame shows something like it.

use sealab_imaging::{Blob, Pixel, Rgb, blobs, scaled, squared_distance};
use sealab_sdk::Prompt;

use crate::background::Comparison;

/// Colours nearer than this cannot be told apart through shading and noise.
const FAINT: f32 = 30.0;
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
    /// False if something hid it at its prompt.
    pub plain_at_start: bool,
}

/// A colour explained as a body over a background.
pub struct Mixture {
    /// How much of it is body, from about 0 to about 1.
    pub share: f32,
    /// The square of what the explanation misses.
    misfit: f32,
}

impl Target<'_> {
    pub fn box_area(&self) -> f32 {
        4.0 * self.half[0] * self.half[1]
    }

    /// A spacing of pixels that cannot miss it.
    pub fn stride(&self) -> usize {
        ((self.half[0].min(self.half[1]) / 1.6) as usize).clamp(1, 8)
    }

    #[inline]
    pub fn resembles(&self, colour: Rgb) -> bool {
        let contrast = squared_distance(self.surroundings, self.colour);
        squared_distance(colour, self.colour) < 0.16 * contrast
    }

    pub fn looks_like(&self, other: &Self) -> bool {
        squared_distance(self.colour, other.colour) < 2.0 * FAINT * FAINT
    }

    /// The blobs of about its size whose colour none of `rivals` explains better.
    pub fn candidates(&self, view: &Comparison, rivals: &[Self]) -> Vec<Blob> {
        let frame = view.frame.area();
        let floor = self.unmix(scaled(self.surroundings, SHADOW), self.surroundings).share;
        let floor = floor.clamp(DEAD_ZONE, 0.6);
        let sure = floor + 0.15;
        let weight =
            |pixel| ((self.share(view, pixel, floor) - floor) / (1.0 - DEAD_ZONE - floor)).min(1.0);
        let refine = |rough: Blob| {
            let parts = blobs(&rough.bounds.grown(self.stride() + 2, &frame), 1, weight);
            parts.into_iter().max_by(|a, b| a.mass.total_cmp(&b.mass))
        };
        let is_mine = |blob: &Blob| {
            let (colour, behind) = self.core(blob.centre, view);
            let mine = self.unmix(colour, behind).misfit;
            let mut theirs = rivals.iter().map(|rival| rival.unmix(colour, behind));
            !theirs.any(|theirs| theirs.share > 0.5 && 2.0 * theirs.misfit + 100.0 < mine)
        };
        blobs(&frame, self.stride(), |pixel| f32::from(self.share(view, pixel, sure) > sure))
            .into_iter()
            .filter(|rough| self.could_be(rough))
            .filter_map(refine)
            .filter(|blob| self.could_be(blob) && is_mine(blob))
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

    /// Its share of a pixel, or 0 where that is plainly under `least`, as it is nearly everywhere.
    #[inline(always)]
    fn share(&self, view: &Comparison, pixel: Pixel, least: f32) -> f32 {
        let (colour, behind) = view.at(pixel);
        let contrast = squared_distance(self.colour, behind);
        let changed = squared_distance(colour, behind) > 0.5 * least * least * contrast;
        if changed && contrast > FAINT * FAINT { self.unmix(colour, behind).share } else { 0.0 }
    }

    /// The colours of the frame and the background, well inside a body at `centre`.
    pub fn core(&self, centre: [f32; 2], view: &Comparison) -> (Rgb, Rgb) {
        let area = view.frame.around(centre, self.half.map(|half| half / 2.0));
        (scaled(view.frame.colour(&area), view.gain), view.background.colour(&area))
    }

    pub fn could_be(&self, blob: &Blob) -> bool {
        let blurred = 4.0 * (self.half[0] + 16.0) * (self.half[1] + 16.0);
        (0.2 * self.box_area()..3.0 * blurred).contains(&blob.mass)
    }
}
