//! What befalls a row on its way to the encoder: flicker, noise and the pillar.

use std::ops::Range;

use multiversion::multiversion;
use sealab_sdk::{Random, Seed};

use crate::picture::{Rgb, Row, WIDTH, mix};

/// Small enough to stay in the processor's nearest cache.
const POOL: usize = 4096;
const PILLAR_WIDTH: usize = 44;
const PILLAR_OPACITY: f32 = 0.85;
const PILLAR_COLOUR: Rgb = [96.0, 98.0, 102.0];

/// Gaussian noise. A million fresh draws would cost more than all the rest of a frame, so each
/// channel of each row takes the difference of two random stretches of two pools of draws.
pub(crate) struct Noise([Vec<f32>; 2]);

/// A post that stands between the camera and the bench.
pub(crate) struct Pillar {
    columns: Range<usize>,
    light: [f32; PILLAR_WIDTH],
}

impl Noise {
    pub fn new(deviation: f32, seed: Seed) -> Self {
        let mut random = seed.random();
        let scale = f64::from(deviation) * std::f64::consts::FRAC_1_SQRT_2;
        Self(
            [(); 2].map(|()| (0..POOL + WIDTH).map(|_| (scale * random.normal()) as f32).collect()),
        )
    }

    /// The row under a light of strength `gain`, with noise, clipped as a sensor clips.
    pub fn read(&self, row: &Row, gain: f32, random: &mut Random, out: &mut Row<f32>) {
        for (channel, out) in row.iter().zip(out) {
            let [first, second] = self.0.each_ref().map(|pool| &pool[random.index(POOL)..]);
            add(channel, gain, &first[..WIDTH], &second[..WIDTH], out);
        }
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn add(channel: &[u8; WIDTH], gain: f32, first: &[f32], second: &[f32], out: &mut [f32; WIDTH]) {
    for (((out, &value), first), second) in out.iter_mut().zip(channel).zip(first).zip(second) {
        *out = (f32::from(value) * gain + (first - second)).clamp(0.0, 255.0);
    }
}

impl Pillar {
    pub fn new(seed: Seed) -> Self {
        let left = (seed.random().uniform(0.35, 0.6) * WIDTH as f64) as usize;
        let light = std::array::from_fn(|x| {
            let tilt = (2 * x + 1) as f32 / PILLAR_WIDTH as f32 - 1.0;
            0.6 + 0.45 * (1.0 - tilt * tilt).sqrt() - 0.18 * tilt
        });
        Self { columns: left..left + PILLAR_WIDTH, light }
    }

    pub fn cover(&self, row: &mut Row<f32>) {
        for (channel, colour) in row.iter_mut().zip(PILLAR_COLOUR) {
            for (pixel, light) in channel[self.columns.clone()].iter_mut().zip(self.light) {
                *pixel = mix(*pixel, colour * light, PILLAR_OPACITY);
            }
        }
    }
}
