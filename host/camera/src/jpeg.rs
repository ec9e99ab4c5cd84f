//! What a trip through baseline JPEG does to a picture: 4:2:0 chroma and quantised cosines.
//! Huffman coding loses nothing, so it is left out.

use std::array::from_fn;
use std::f32::consts::{FRAC_1_SQRT_2, PI};

use multiversion::multiversion;

use crate::picture::{HEIGHT, ROUNDER, Row, WIDTH, interleave, to_byte};

const HALF: usize = WIDTH / 2;

/// The example tables of the JPEG standard, which encoders use as quality 50.
const LUMA: [[u8; 8]; 8] = [
    [16, 11, 10, 16, 24, 40, 51, 61],
    [12, 12, 14, 19, 26, 58, 60, 55],
    [14, 13, 16, 24, 40, 57, 69, 56],
    [14, 17, 22, 29, 51, 87, 80, 62],
    [18, 22, 37, 56, 68, 109, 103, 77],
    [24, 35, 55, 64, 81, 104, 113, 92],
    [49, 64, 78, 87, 103, 121, 120, 101],
    [72, 92, 95, 98, 112, 100, 103, 99],
];
const CHROMA: [[u8; 8]; 8] = [
    [17, 18, 24, 47, 99, 99, 99, 99],
    [18, 21, 26, 66, 99, 99, 99, 99],
    [24, 26, 56, 99, 99, 99, 99, 99],
    [47, 66, 99, 99, 99, 99, 99, 99],
    [99; 8],
    [99; 8],
    [99; 8],
    [99; 8],
];
const RED_IN_LUMA: f32 = 0.299;
const GREEN_IN_LUMA: f32 = 0.587;
const BLUE_IN_LUMA: f32 = 0.114;
const BLUE_PER_CB: f32 = 1.772;
const RED_PER_CR: f32 = 1.402;

type Matrix = [[f32; 8]; 8];
/// A row of blocks, centred on zero. In chroma, Cb fills the left half and Cr the right.
type Strip = [[f32; WIDTH]; 8];

pub(crate) struct Jpeg {
    /// `cosines[frequency][pixel]`, orthonormal.
    cosines: Matrix,
    transposed: Matrix,
    luma_steps: Matrix,
    chroma_steps: Matrix,
}

impl Jpeg {
    /// `quality` is on libjpeg's scale, from 1 to 100.
    pub fn new(quality: u32) -> Self {
        let percent = if quality < 50 { 5000 / quality } else { 200 - 2 * quality };
        let step = |base: u8| ((u32::from(base) * percent + 50) / 100).clamp(1, 255) as f32;
        let cosine = |frequency: usize, pixel: usize| match frequency {
            0 => FRAC_1_SQRT_2 / 2.0,
            _ => libm::cosf(((2 * pixel + 1) * frequency) as f32 * PI / 16.0) / 2.0,
        };
        Self {
            cosines: from_fn(|frequency| from_fn(|pixel| cosine(frequency, pixel))),
            transposed: from_fn(|pixel| from_fn(|frequency| cosine(frequency, pixel))),
            luma_steps: LUMA.map(|row| row.map(step)),
            chroma_steps: CHROMA.map(|row| row.map(step)),
        }
    }

    /// Encodes and decodes the rows that `read` gives, appending their bytes to `rgb`.
    pub fn round_trip(&self, mut read: impl FnMut(usize, &mut Row<f32>), rgb: &mut Vec<u8>) {
        let mut pair = [[[0.0; WIDTH]; 3]; 2];
        let (mut luma, mut chroma) = ([[[0.0; WIDTH]; 8]; 2], [[0.0; WIDTH]; 8]);
        let mut decoded = [[[0; WIDTH]; 3]; 2];
        for top in (0..HEIGHT).step_by(16) {
            let pairs = luma.as_flattened_mut().as_chunks_mut().0;
            for (index, (luma, chroma)) in pairs.iter_mut().zip(&mut chroma).enumerate() {
                read(top + 2 * index, &mut pair[0]);
                read(top + 2 * index + 1, &mut pair[1]);
                split(&pair, luma, chroma);
            }
            luma.iter_mut().for_each(|strip| quantise(self, &self.luma_steps, strip));
            quantise(self, &self.chroma_steps, &mut chroma);
            for (luma, chroma) in luma.as_flattened().as_chunks().0.iter().zip(&chroma) {
                join(luma, chroma, &mut decoded);
                decoded.iter().for_each(|row| interleave(row, rgb));
            }
        }
    }
}

/// Two rows of colour to two of luma and one of chroma.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn split(pair: &[Row<f32>; 2], luma: &mut [[f32; WIDTH]; 2], chroma: &mut [f32; WIDTH]) {
    let (mut blue, mut red) = ([0.0; WIDTH], [0.0; WIDTH]);
    for x in 0..WIDTH {
        for ([r, g, b], luma) in pair.iter().zip(&mut *luma) {
            let y = RED_IN_LUMA * r[x] + GREEN_IN_LUMA * g[x] + BLUE_IN_LUMA * b[x];
            luma[x] = y - 128.0;
            blue[x] += b[x] - y;
            red[x] += r[x] - y;
        }
    }
    for x in 0..HALF {
        chroma[x] = (blue[2 * x] + blue[2 * x + 1]) * (0.25 / BLUE_PER_CB);
        chroma[HALF + x] = (red[2 * x] + red[2 * x + 1]) * (0.25 / RED_PER_CR);
    }
}

/// The reverse of [`split`], with each chroma sample serving four pixels.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn join(luma: &[[f32; WIDTH]; 2], chroma: &[f32; WIDTH], pair: &mut [Row; 2]) {
    let mut tints = [[[0.0; 2]; HALF]; 3];
    for x in 0..HALF {
        let (blue, red) = (chroma[x] * BLUE_PER_CB, chroma[HALF + x] * RED_PER_CR);
        let green = red * (-RED_IN_LUMA / GREEN_IN_LUMA) - blue * (BLUE_IN_LUMA / GREEN_IN_LUMA);
        tints[0][x] = [red + 128.0; 2];
        tints[1][x] = [green + 128.0; 2];
        tints[2][x] = [blue + 128.0; 2];
    }
    for (row, luma) in pair.iter_mut().zip(luma) {
        for (channel, tint) in row.iter_mut().zip(&tints) {
            for ((pixel, luma), tint) in channel.iter_mut().zip(luma).zip(tint.as_flattened()) {
                *pixel = to_byte(luma + tint);
            }
        }
    }
}

/// Rounds the cosine coefficients of each block to multiples of `steps`.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn quantise(jpeg: &Jpeg, steps: &Matrix, strip: &mut Strip) {
    transform_columns(&jpeg.cosines, strip);
    for (row, steps) in strip.iter_mut().zip(steps) {
        let inverses = steps.map(|step| 1.0 / step);
        for pixels in row.as_chunks_mut::<8>().0 {
            let mut coefficients = combine(pixels, &jpeg.transposed);
            for (i, value) in coefficients.iter_mut().enumerate() {
                *value = (*value * inverses[i] + ROUNDER - ROUNDER) * steps[i];
            }
            *pixels = combine(&coefficients, &jpeg.cosines);
        }
    }
    transform_columns(&jpeg.transposed, strip);
}

#[inline(always)]
fn transform_columns(matrix: &Matrix, strip: &mut Strip) {
    for x in 0..WIDTH {
        let column: [f32; 8] = from_fn(|y| strip[y][x]);
        for (row, weights) in strip.iter_mut().zip(matrix) {
            row[x] = (1..8).fold(weights[0] * column[0], |sum, y| sum + weights[y] * column[y]);
        }
    }
}

#[inline(always)]
fn combine(weights: &[f32; 8], rows: &Matrix) -> [f32; 8] {
    let mut sum = [0.0; 8];
    for (weight, row) in weights.iter().zip(rows) {
        for (sum, value) in sum.iter_mut().zip(row) {
            *sum += weight * value;
        }
    }
    sum
}
