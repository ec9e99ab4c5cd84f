//! Loss of resolution: shrinking by area and enlarging again by linear interpolation.

use multiversion::multiversion;

use crate::picture::{Area, HEIGHT, Picture, WIDTH, to_byte};

/// How far light spreads, in pixels, at any scale from 0.4 up.
pub(crate) const REACH: usize = 4;
const TAPS: usize = 2 * REACH + 1;

/// Both steps as one filter, whose weights differ from pixel to pixel. It needs no small picture
/// in between, so it can redo any part of a frame on its own.
pub(crate) struct Lens {
    across: [Vec<f32>; TAPS],
    down: [Vec<f32>; TAPS],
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
    let (columns, wider) = (area.columns.clone(), area.grown(REACH).columns);
    let mut padded = [0.0; WIDTH + 2 * REACH];
    let across = lens.across.each_ref().map(|weights| &weights[columns.clone()]);
    for y in area.rows.clone() {
        for channel in 0..3 {
            let sums = &mut padded[REACH..][wider.clone()];
            sums.fill(0.0);
            for (tap, weights) in lens.down.iter().enumerate() {
                let weight = weights[y];
                if weight > 0.0 {
                    let source = &sharp[y + tap - REACH][channel][wider.clone()];
                    for (sum, &value) in sums.iter_mut().zip(source) {
                        *sum += weight * f32::from(value);
                    }
                }
            }
            let pixels = &mut soft[y][channel][columns.clone()];
            let sums = &padded[columns.start..][..pixels.len() + TAPS - 1];
            for (x, pixel) in pixels.iter_mut().enumerate() {
                let mut sum = 0.0;
                for (tap, weights) in across.iter().enumerate() {
                    sum += weights[x] * sums[x + tap];
                }
                *pixel = to_byte(sum);
            }
        }
    }
}

/// `weights[tap][pixel]` is the share that `pixel` takes from `pixel + tap - REACH`.
fn weights(size: usize, scale: f64) -> [Vec<f32>; TAPS] {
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
    std::array::from_fn(|tap| {
        (0..size).map(|pixel| share(pixel, (pixel + tap) as f64 - REACH as f64) as f32).collect()
    })
}
