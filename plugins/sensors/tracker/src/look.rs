//! A body's colours, and how much of a pixel they fill.

use sealab_imaging::{Rgb, Run, distance, scaled, squared_distance};

const MAX_COLOURS: usize = 4;
/// A colour that less of the body has is left out.
const RAREST: f32 = 0.08;
/// Shades of the body that are closer than this count as one colour.
const SAME_COLOUR: f32 = 60.0;
/// Holds back a change of light where hue cannot tell it from the body, in squared levels.
const STEADY_LIGHT: f32 = 1500.0;
/// How much brighter, and how much darker, a shadow or shading may make a pixel.
const DIMMING: [f32; 2] = [-0.15, 0.5];
/// A smaller share of a pixel is noise.
const FAINTEST: f32 = 0.15;

#[derive(Clone)]
pub struct Look {
    colours: Vec<Rgb>,
}

impl Look {
    /// The commonest colours of these pixels. `None` if there are none.
    pub fn of(mut pixels: Vec<Rgb>) -> Option<Self> {
        let (least, mut colours) = (RAREST * pixels.len() as f32, Vec::new());
        while colours.len() < MAX_COLOURS && pixels.len() as f32 > least {
            let near = |centre: Rgb| {
                pixels.iter().copied().filter(move |pixel| distance(*pixel, centre) < SAME_COLOUR)
            };
            let seeds = pixels.iter().copied().step_by(1 + pixels.len() / 24);
            let seed = seeds.max_by_key(|seed| near(*seed).count())?;
            let (colour, count) = (mean(near(seed)), near(seed).count());
            if count as f32 <= least && !colours.is_empty() {
                break;
            }
            colours.push(colour);
            pixels.retain(|pixel| distance(*pixel, seed) >= SAME_COLOUR);
        }
        (!colours.is_empty()).then_some(Self { colours })
    }

    /// How far a colour is from the nearest of the body's.
    pub fn unlikeness(&self, colour: Rgb) -> f32 {
        self.colours
            .iter()
            .map(|own| squared_distance(*own, colour))
            .fold(f32::MAX, f32::min)
            .sqrt()
    }

    /// The share of a pixel that the body covers, if `behind` is what it would hide there.
    #[inline]
    pub fn share(&self, seen: Rgb, behind: Rgb, threshold: f32) -> f32 {
        self.shares(&seen.into(), &behind.into(), threshold)[0]
    }

    #[inline(always)]
    pub fn shares<const N: usize>(
        &self,
        seen: &Run<N>,
        behind: &Run<N>,
        threshold: f32,
    ) -> [f32; N] {
        let (noise, mut has_changed) = (threshold * threshold, false);
        for lane in 0..N {
            let change = minus(seen.at(lane), behind.at(lane));
            has_changed |= dot(change, change) >= noise;
        }
        let (mut misfits, mut shares) = ([f32::MAX; N], [0.0; N]);
        if !has_changed {
            return shares;
        }
        for &colour in &self.colours {
            for lane in 0..N {
                let (misfit, share) = unmix(seen.at(lane), behind.at(lane), colour, noise);
                let is_better = misfit < misfits[lane];
                misfits[lane] = if is_better { misfit } else { misfits[lane] };
                shares[lane] = if is_better { share } else { shares[lane] };
            }
        }
        for (share, misfit) in shares.iter_mut().zip(&misfits) {
            *share = if *share < FAINTEST { 0.0 } else { *share * (2.0 - misfit).clamp(0.0, 1.0) };
        }
        shares
    }
}

/// How badly a mix of `colour` and `behind` fits what is seen, and the colour's share in it. Both
/// may be shaded, so that a shadow is not taken for more of the body. `noise` is in squared levels.
#[inline(always)]
fn unmix(seen: Rgb, behind: Rgb, colour: Rgb, noise: f32) -> (f32, f32) {
    let (change, contrast) = (minus(seen, behind), minus(colour, behind));
    let (cc, cb, bb) = (dot(contrast, contrast), dot(contrast, behind), dot(behind, behind));
    // Least squares for: change = cover * contrast - dimming * behind.
    let (changed, along, darker) =
        (dot(change, change), dot(change, contrast), dot(change, behind));
    let dimming = ((along * cb - darker * cc) / ((bb + STEADY_LIGHT) * cc - cb * cb))
        .clamp(DIMMING[0], DIMMING[1]);
    let cover = ((along + dimming * cb) / cc).clamp(0.0, 1.6);
    let left = minus(change, minus(scaled(contrast, cover), scaled(behind, dimming)));
    let share = cover / (1.0 - dimming);
    // Of colours that fit alike, one that fills the pixel is likelier than one that overfills it.
    let excess = (share - 1.0).max(0.0);
    let misfit = dot(left, left) / (noise + 0.06 * changed) + 0.3 * excess * excess;
    (if (changed < noise) | (cc < noise) { f32::MAX } else { misfit }, share.min(1.0))
}

fn mean(colours: impl Iterator<Item = Rgb>) -> Rgb {
    let (sum, count) = colours.fold(([0.0; 3], 0.0), |(sum, count), colour| {
        ([0, 1, 2].map(|at| sum[at] + colour[at]), count + 1.0)
    });
    sum.map(|sum: f32| sum / count)
}

#[inline]
fn minus(a: Rgb, b: Rgb) -> Rgb {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline]
fn dot(a: Rgb, b: Rgb) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
