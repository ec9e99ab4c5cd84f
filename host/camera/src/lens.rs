//! Loss of resolution: shrinking by area and enlarging again by linear interpolation.

use std::array::from_fn;

use multiversion::multiversion;

use crate::picture::{Aligned, Area, HEIGHT, Picture, WIDTH, groups, high_product};

/// How far light spreads, in pixels, at any scale from 0.4 up.
pub(crate) const REACH: usize = 4;
const LANES: usize = 32;
const TAPS: usize = 2 * REACH + 1;

/// Both steps as one filter, whose weights differ from pixel to pixel. It needs no small picture
/// in between, so it can redo any part of a frame on its own.
pub(crate) struct Lens {
    across: [Vec<u16>; TAPS],
    down: [Vec<u16>; TAPS],
}

impl Lens {
    pub fn new(scale: f64) -> Self {
        Self { across: weights(WIDTH, scale), down: weights(HEIGHT, scale) }
    }

    /// Fills an area of `soft` from `sharp`, which holds [`REACH`] more rows on either side.
    pub fn soften(&self, sharp: &Picture, soft: &mut Picture, area: &Area) {
        filter(self, sharp, soft, area);
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn filter(lens: &Lens, sharp: &Picture, soft: &mut Picture, area: &Area) {
    let wanted = groups(area.columns.clone(), LANES);
    let needed = wanted.start.saturating_sub(1)..(wanted.end + 1).min(WIDTH / LANES);
    let across = lens.across.each_ref().map(|weights| weights.as_chunks::<LANES>().0);
    let Aligned(padded) = &mut Aligned([[[0; LANES]; WIDTH / LANES + 2]; 3]);
    for y in area.rows.clone() {
        let down = lens.down.each_ref().map(|weights| weights[y]);
        let rows: [_; TAPS] =
            from_fn(|tap| &sharp[(y + tap).saturating_sub(REACH).min(HEIGHT - 1)]);
        for (channel, padded) in padded.iter_mut().enumerate() {
            for group in needed.clone() {
                let sources = rows.map(|row| &row[channel].as_chunks::<LANES>().0[group]);
                for (i, sum) in padded[group + 1].iter_mut().enumerate() {
                    *sum = (0..TAPS).map(|tap| down[tap] * u16::from(sources[tap][i])).sum();
                }
            }
        }
        for (padded, pixels) in padded.iter().zip(&mut soft[y]) {
            for group in wanted.clone() {
                let sums =
                    &padded.as_flattened()[(group + 1) * LANES - REACH..][..LANES + TAPS - 1];
                let weights = across.map(|weights| &weights[group]);
                let mut softened = [0; LANES];
                for (i, pixel) in softened.iter_mut().enumerate() {
                    let term = |tap: usize| high_product(sums[i + tap], weights[tap][i] << 8);
                    *pixel = ((128 + (0..TAPS).map(term).sum::<u16>()) >> 8) as u8;
                }
                pixels.as_chunks_mut().0[group] = softened;
            }
        }
    }
}

/// `weights[tap][pixel]` is the share that `pixel` takes from `pixel + tap - REACH`, in 256ths.
fn weights(size: usize, scale: f64) -> [Vec<u16>; TAPS] {
    let last = (size as f64 * scale).round() - 1.0;
    let pitch = size as f64 / (last + 1.0);
    let share = |pixel: usize, source: f64| {
        let overlap = |cell: f64| {
            (((cell + 1.0) * pitch).min(source + 1.0) - (cell * pitch).max(source)).max(0.0) / pitch
        };
        let place = ((pixel as f64 + 0.5) / pitch - 0.5).clamp(0.0, last);
        let (cell, fraction) = (place.floor(), place.fract());
        let inside = (0.0..size as f64).contains(&source);
        if inside { overlap(cell) * (1.0 - fraction) + overlap(cell + 1.0) * fraction } else { 0.0 }
    };
    let mut weights = [const { Vec::new() }; TAPS];
    for pixel in 0..size {
        // Rounding the running total makes the weights sum to exactly one.
        let (mut total, mut given) = (0.0, 0);
        for (tap, weights) in weights.iter_mut().enumerate() {
            total += share(pixel, (pixel + tap) as f64 - REACH as f64);
            let due = (256.0 * total + 0.5) as u16;
            weights.push(due - std::mem::replace(&mut given, due));
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spreads_light_without_moving_it() {
        for (scale, least_spread) in [(0.6, 0.6), (0.45, 1.1)] {
            let weights = weights(WIDTH, scale);
            let moment = |n| {
                let term = |tap: usize, x: usize| {
                    f64::from(weights[tap][x]) / 256.0 * (tap as f64 - REACH as f64).powi(n)
                };
                (20..620).flat_map(|x| (0..TAPS).map(move |tap| term(tap, x))).sum::<f64>() / 600.0
            };
            assert_eq!(moment(0), 1.0);
            assert!(moment(1).abs() < 0.005, "{}", moment(1));
            assert!(moment(2) > least_spread, "{}", moment(2));
        }
    }
}
