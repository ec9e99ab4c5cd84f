//! What a trip through baseline JPEG does to a picture: 4:2:0 chroma and quantised cosines.
//! Huffman coding loses nothing, so it is left out.

use std::array::from_fn;

use multiversion::multiversion;

use crate::dct;
use crate::picture::{Aligned, HEIGHT, ROUNDER, Row, WIDTH, interleave};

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

/// Luma's shares of red, green and blue, in 256ths.
const SHARES: [u16; 3] = [77, 150, 29];
/// Cb and Cr are blue less luma and red less luma, divided by these.
const SPANS: [f32; 2] = [1.772, 1.402];

/// A row of blocks, centred on zero. In chroma, Cb fills the left half and Cr the right.
type Strip = [[i16; WIDTH]; 8];

pub(crate) struct Jpeg {
    luma: Table,
    chroma: Table,
}

/// By vertical and then horizontal frequency, with the scales of the transform folded in.
struct Table {
    to_steps: [[f32; 8]; 8],
    from_steps: [[f32; 8]; 8],
}

impl Jpeg {
    /// `quality` is on libjpeg's scale, from 1 to 100.
    pub fn new(quality: u32) -> Self {
        Self { luma: Table::new(&LUMA, quality), chroma: Table::new(&CHROMA, quality) }
    }

    /// Encodes and decodes the rows that `read` gives, appending their bytes to `rgb`.
    pub fn round_trip(&self, mut read: impl FnMut(usize, &mut Row), rgb: &mut Vec<u8>) {
        let Aligned(pair) = &mut Aligned([[[0; WIDTH]; 3]; 2]);
        let Aligned(luma) = &mut Aligned([[[0; WIDTH]; 8]; 2]);
        let Aligned(chroma) = &mut Aligned([[0; WIDTH]; 8]);
        let Aligned(scratch) = &mut Aligned([[0.0; WIDTH]; 8]);
        for top in (0..HEIGHT).step_by(16) {
            let pairs = luma.as_flattened_mut().as_chunks_mut().0;
            for (index, (luma, chroma)) in pairs.iter_mut().zip(&mut *chroma).enumerate() {
                read(top + 2 * index, &mut pair[0]);
                read(top + 2 * index + 1, &mut pair[1]);
                split(pair, luma, chroma);
            }
            luma.iter_mut().for_each(|strip| quantise(&self.luma, strip, scratch));
            quantise(&self.chroma, chroma, scratch);
            for (luma, chroma) in luma.as_flattened().as_chunks().0.iter().zip(&*chroma) {
                join(luma, chroma, pair);
                pair.iter().for_each(|row| interleave(row, rgb));
            }
        }
    }
}

impl Table {
    fn new(base: &[[u8; 8]; 8], quality: u32) -> Self {
        let percent = if quality < 50 { 5000 / quality } else { 200 - 2 * quality };
        let step = |v: usize, u: usize| {
            ((u32::from(base[v][u]) * percent + 50) / 100).clamp(1, 255) as f32
                * dct::scale(v)
                * dct::scale(u)
        };
        Self {
            to_steps: from_fn(|v| from_fn(|u| 1.0 / step(v, u))),
            from_steps: from_fn(|v| from_fn(|u| step(v, u) / 64.0)),
        }
    }
}

/// Two rows of colour to two of luma and one of chroma.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn split(pair: &[Row; 2], luma: &mut [[i16; WIDTH]; 2], chroma: &mut [i16; WIDTH]) {
    let Aligned([blue, red]) = &mut Aligned([[0; WIDTH]; 2]);
    for x in 0..WIDTH {
        for (row, luma) in pair.iter().zip(&mut *luma) {
            let [r, g, b] = [row[0][x], row[1][x], row[2][x]].map(u16::from);
            let y = ((SHARES[0] * r + SHARES[1] * g + SHARES[2] * b + 128) >> 8) as i16;
            luma[x] = y - 128;
            blue[x] += b as i16 - y;
            red[x] += r as i16 - y;
        }
    }
    for ((half, sums), span) in
        chroma.as_chunks_mut::<HALF>().0.iter_mut().zip([blue, red]).zip(SPANS)
    {
        for (out, [left, right]) in half.iter_mut().zip(sums.as_chunks().0) {
            *out = round(f32::from(left + right) * (0.25 / span));
        }
    }
}

/// The reverse of [`split`], with each chroma sample serving four pixels.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn join(luma: &[[i16; WIDTH]; 2], chroma: &[i16; WIDTH], pair: &mut [Row; 2]) {
    let Aligned(tints) = &mut Aligned([[[0; 2]; HALF]; 3]);
    let [of_red, of_green, of_blue] = SHARES.map(f32::from);
    for x in 0..HALF {
        let (blue, red) = (f32::from(chroma[x]) * SPANS[0], f32::from(chroma[HALF + x]) * SPANS[1]);
        let green = red * (-of_red / of_green) - blue * (of_blue / of_green);
        tints[0][x] = [round(red) + 128; 2];
        tints[1][x] = [round(green) + 128; 2];
        tints[2][x] = [round(blue) + 128; 2];
    }
    for (row, luma) in pair.iter_mut().zip(luma) {
        for (channel, tint) in row.iter_mut().zip(&*tints) {
            for ((pixel, luma), tint) in channel.iter_mut().zip(luma).zip(tint.as_flattened()) {
                *pixel = (luma + tint).clamp(0, 255) as u8;
            }
        }
    }
}

/// Rounds the cosine coefficients of each block to whole steps.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn quantise(table: &Table, strip: &mut Strip, scratch: &mut [[f32; WIDTH]; 8]) {
    for x in 0..WIDTH {
        let column = dct::forward(from_fn(|y| f32::from(strip[y][x])));
        (0..8).for_each(|v| scratch[v][x] = column[v]);
    }
    for (v, row) in scratch.iter_mut().enumerate() {
        let (to_steps, from_steps) = (table.to_steps[v], table.from_steps[v]);
        for block in row.as_chunks_mut().0 {
            let exact = dct::forward(*block);
            let rounded = from_fn(|u| (exact[u] * to_steps[u] + ROUNDER - ROUNDER) * from_steps[u]);
            *block = dct::inverse(rounded);
        }
    }
    for x in 0..WIDTH {
        let column = dct::inverse(from_fn(|v| scratch[v][x]));
        (0..8).for_each(|y| strip[y][x] = round(column[y]));
    }
}

#[inline(always)]
fn round(value: f32) -> i16 {
    (value + ROUNDER).to_bits() as i16
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_pixels(quality: u32, colour: impl Fn(usize) -> [u8; 3]) -> Vec<[u8; 3]> {
        let mut rgb = Vec::new();
        let read = |_, row: &mut Row| *row = from_fn(|channel| from_fn(|x| colour(x)[channel]));
        Jpeg::new(quality).round_trip(read, &mut rgb);
        rgb.as_chunks().0[..16].to_vec()
    }

    #[test]
    fn flat_grey_falls_on_the_steps_of_its_quality() {
        // The mean's step is an eighth of the table's first entry: 10, 18 and 27.
        for (quality, expected) in [(70, 153), (45, 153), (30, 152)] {
            assert_eq!(first_pixels(quality, |_| [153; 3]), [[expected; 3]; 16]);
        }
    }

    #[test]
    fn fine_detail_survives_only_at_high_quality() {
        let stripes = |x: usize| [[124; 3], [132; 3]][x % 2];
        assert_eq!(first_pixels(100, stripes), (0..16).map(stripes).collect::<Vec<_>>());
        assert_eq!(first_pixels(30, stripes), [[128; 3]; 16]);
    }

    #[test]
    fn colour_has_half_the_resolution_of_brightness() {
        let colours = [[200, 80, 100], [60, 152, 100]];
        let near = |a: [u8; 3], b: [u8; 3]| (0..3).all(|c| a[c].abs_diff(b[c]) <= 2);
        let wide = first_pixels(100, |x| colours[x / 2 % 2]);
        assert!(near(wide[1], colours[0]) && near(wide[2], colours[1]), "{wide:?}");
        let narrow = first_pixels(100, |x| colours[x % 2]);
        assert!(narrow.iter().all(|&pixel| near(pixel, [130, 116, 100])), "{narrow:?}");
    }
}
