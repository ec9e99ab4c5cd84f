//! What befalls a row on its way to the encoder: flicker, noise and the pillar.

use std::ops::Range;

use multiversion::multiversion;
use sealab_sdk::{Random, Seed};

use crate::picture::{Rgb, Row, WIDTH, high_product};

/// Small enough to stay in the processor's nearest cache.
const POOL: usize = 4096;
/// Bits kept below the point until a pixel is rounded.
const FRACTION: u32 = 6;
const PILLAR_WIDTH: usize = 44;
const PILLAR_OPACITY: f32 = 0.85;
const PILLAR_COLOUR: Rgb = [96.0, 98.0, 102.0];

/// Gaussian noise. A million fresh draws would cost more than all the rest of a frame, so each
/// channel of each row takes the difference of two random stretches of two pools of draws.
pub(crate) struct Noise([Vec<i16>; 2]);

/// A post that stands between the camera and the bench.
pub(crate) struct Pillar {
    columns: Range<usize>,
    /// What it adds to each channel, in 256ths.
    paint: [[u16; PILLAR_WIDTH]; 3],
}

impl Noise {
    pub fn new(deviation: f64, seed: Seed) -> Self {
        let mut random = seed.random();
        let scale = deviation * std::f64::consts::FRAC_1_SQRT_2 * f64::from(1 << FRACTION);
        Self(
            [(); 2].map(|()| (0..POOL + WIDTH).map(|_| (scale * random.normal()) as i16).collect()),
        )
    }

    /// The row under a light of strength `gain`, with noise, clipped as a sensor clips.
    pub fn read(&self, row: &Row, gain: f64, random: &mut Random, out: &mut Row) {
        for (channel, out) in row.iter().zip(out) {
            let [first, second] =
                self.0.each_ref().map(|pool| &pool[random.index(POOL)..][..WIDTH]);
            add(channel, (gain * f64::from(256 << FRACTION)) as u16, first, second, out);
        }
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn add(channel: &[u8; WIDTH], gain: u16, first: &[i16], second: &[i16], out: &mut [u8; WIDTH]) {
    let (first, second) = (&first[..WIDTH], &second[..WIDTH]);
    for x in 0..WIDTH {
        let lit = high_product(u16::from(channel[x]) << 8, gain) as i16 + (1 << FRACTION) / 2;
        out[x] = ((lit + first[x] - second[x]) >> FRACTION).clamp(0, 255) as u8;
    }
}

impl Pillar {
    pub fn new(seed: Seed) -> Self {
        let left = (seed.random().uniform(0.35, 0.6) * WIDTH as f64) as usize;
        let light: [f32; PILLAR_WIDTH] = std::array::from_fn(|x| {
            let tilt = (2 * x + 1) as f32 / PILLAR_WIDTH as f32 - 1.0;
            0.6 + 0.45 * (1.0 - tilt * tilt).sqrt() - 0.18 * tilt
        });
        let paint = |colour| light.map(|light| (256.0 * PILLAR_OPACITY * colour * light) as u16);
        Self { columns: left..left + PILLAR_WIDTH, paint: PILLAR_COLOUR.map(paint) }
    }

    pub fn cover(&self, row: &mut Row) {
        let through = (256.0 * (1.0 - PILLAR_OPACITY)) as u16;
        for (channel, paint) in row.iter_mut().zip(&self.paint) {
            for (pixel, paint) in channel[self.columns.clone()].iter_mut().zip(paint) {
                *pixel = ((u16::from(*pixel) * through + paint + 128) >> 8) as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;

    #[test]
    fn noise_is_gaussian_with_the_deviation_of_its_level() {
        for (level, expected) in [(1, 6.0), (2, 12.0), (3, 18.0)] {
            let noise = Noise::new(Level::try_from(level).unwrap().flaws().noise, Seed::from(1));
            let (mut random, mut row, mut errors) =
                (Seed::from(2).random(), [[0; WIDTH]; 3], vec![]);
            for _ in 0..100 {
                noise.read(&[[100; WIDTH]; 3], 1.1, &mut random, &mut row);
                errors
                    .extend(row.as_flattened().iter().map(|&v| (f64::from(v) - 110.0) / expected));
            }
            let moment = |n| errors.iter().map(|e| e.powi(n)).sum::<f64>() / errors.len() as f64;
            assert!(moment(1).abs() < 0.05, "mean {}", moment(1));
            assert!((moment(2).sqrt() - 1.0).abs() < 0.03, "variance {}", moment(2));
            assert!((moment(4) / moment(2).powi(2) - 3.0).abs() < 0.15, "tails {}", moment(4));
        }
    }
}
