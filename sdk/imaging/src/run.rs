//! Pixels along a row, read together so that they fill vector lanes.

use crate::image::{Image, Pixel, Rgb};

pub const LANES: usize = 16;

/// The reds, the greens and the blues of some pixels.
#[derive(Clone, Copy)]
pub struct Run<const N: usize = LANES>(pub [[f32; N]; 3]);

impl<const N: usize> Run<N> {
    #[inline(always)]
    pub fn at(&self, lane: usize) -> Rgb {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]]
    }

    #[inline(always)]
    fn add(&mut self, words: [u32; N], weight: f32) {
        for (channel, values) in self.0.iter_mut().enumerate() {
            for (value, word) in values.iter_mut().zip(&words) {
                *value += weight * (word >> (8 * channel) & 255) as i32 as f32;
            }
        }
    }
}

impl From<Rgb> for Run<1> {
    #[inline]
    fn from([red, green, blue]: Rgb) -> Self {
        Self([[red], [green], [blue]])
    }
}

impl Image {
    /// Every `stride`th colour from `first + shift` on, interpolated and times `gain`. Beyond the
    /// edge they are the edge's.
    #[inline(always)]
    pub fn run(&self, first: Pixel, stride: usize, shift: [f32; 2], gain: f32) -> Run {
        let (left, up) = (shift[0].floor(), shift[1].floor());
        let (x, y) = (first[0] as isize + left as isize, first[1] as isize + up as isize);
        let (right, down, mut run) = (shift[0] - left, shift[1] - up, Run([[0.0; LANES]; 3]));
        run.add(self.words(x, y, stride), gain * (1.0 - right) * (1.0 - down));
        if right + down > 0.0 {
            run.add(self.words(x + 1, y, stride), gain * right * (1.0 - down));
            run.add(self.words(x, y + 1, stride), gain * (1.0 - right) * down);
            run.add(self.words(x + 1, y + 1, stride), gain * right * down);
        }
        run
    }

    /// Each with a pixel in its three lowest bytes.
    #[inline(always)]
    fn words(&self, x: isize, y: isize, stride: usize) -> [u32; LANES] {
        let start = 3 * self.width * y.clamp(0, self.height as isize - 1) as usize;
        let (row, mut words) = (&self.data[start..][..3 * self.width], [0; LANES]);
        let word = |bytes: &[u8]| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        if x >= 0 && x as usize + LANES * stride < self.width {
            let bytes = &row[3 * x as usize..];
            for (lane, own) in words.iter_mut().enumerate() {
                *own = word(&bytes[3 * lane * stride..][..4]);
            }
        } else {
            for (lane, own) in words.iter_mut().enumerate() {
                let at =
                    3 * (x + (lane * stride) as isize).clamp(0, self.width as isize - 1) as usize;
                *own = word(&[row[at], row[at + 1], row[at + 2], 0]);
            }
        }
        words
    }

    /// The picture whose pixels lie at `shift` from those of this one.
    pub fn shifted(&self, shift: [f32; 2]) -> Self {
        let mut moved = self.clone();
        shift_into(self, shift, &mut moved.data);
        moved
    }
}

#[multiversion::multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn shift_into(image: &Image, shift: [f32; 2], data: &mut [u8]) {
    for (y, row) in data.chunks_mut(3 * image.width).enumerate() {
        for (index, pixels) in row.as_chunks_mut::<3>().0.chunks_mut(LANES).enumerate() {
            let run = image.run([index * LANES, y], 1, shift, 1.0);
            for (lane, pixel) in pixels.iter_mut().enumerate() {
                // Adding 2^23 leaves the nearest whole number in the lowest bits.
                let byte = |channel: usize| (run.0[channel][lane] + 8_388_608.0).to_bits() as u8;
                *pixel = [byte(0), byte(1), byte(2)];
            }
        }
    }
}
