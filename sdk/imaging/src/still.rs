//! What stays the same over several frames.

use multiversion::multiversion;

use crate::{Image, Pixel, distance, median, scaled};

/// The median of each pixel over some frames, once they are equally bright.
pub struct Still {
    pub image: Image,
    /// The usual distance of a frame's colour from the median's.
    pub noise: f32,
}

impl Still {
    /// Colours that are closer than this may differ by noise alone.
    pub fn threshold(&self) -> f32 {
        2.0 * self.noise + 9.0
    }

    /// There must be a frame.
    pub fn of(frames: &[&Image]) -> Self {
        let gains: Vec<f32> = frames.iter().map(|frame| gain(frame, frames[0])).collect();
        let usual = median(gains.iter().copied()).unwrap_or(1.0);
        let levelled = || frames.iter().zip(&gains).map(|(frame, gain)| (*frame, gain / usual));
        let bytes: Vec<_> = levelled().map(|(frame, gain)| (&frame.data[..], gain)).collect();
        let image = Image { data: median_bytes(&bytes), ..*frames[0] };
        let misses = levelled().flat_map(|(frame, gain)| {
            let miss = |pixel| distance(scaled(frame.at(pixel), gain), image.at(pixel));
            probes(frame).step_by(7).map(miss).collect::<Vec<_>>()
        });
        Self { noise: median(misses).unwrap_or(0.0), image }
    }
}

/// What a frame is multiplied by to be as bright as the reference.
pub fn gain(frame: &Image, reference: &Image) -> f32 {
    let brightness = |image: &Image, pixel| 1.0 + image.at(pixel).iter().sum::<f32>();
    let ratios = probes(frame).map(|pixel| brightness(reference, pixel) / brightness(frame, pixel));
    median(ratios).unwrap_or(1.0).clamp(0.5, 2.0)
}

/// Some hundreds of pixels from all over an image.
pub fn probes(image: &Image) -> impl Iterator<Item = Pixel> + use<> {
    image.area().pixels(1 + image.width.min(image.height) / 22)
}

/// The median of each byte over the frames, each times its gain.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn median_bytes(frames: &[(&[u8], f32)]) -> Vec<u8> {
    const RUN: usize = 512;
    let (length, middle) = (frames[0].0.len(), frames.len() / 2);
    let mut medians = Vec::with_capacity(length);
    let mut runs = vec![[0u8; RUN]; frames.len()];
    for start in (0..length).step_by(RUN) {
        for (run, (bytes, gain)) in runs.iter_mut().zip(frames) {
            let gain = (gain * 4096.0 + 0.5) as u32;
            for (out, &byte) in run.iter_mut().zip(&bytes[start..]) {
                *out = ((u32::from(byte) * gain + 2048) >> 12).min(255) as u8;
            }
        }
        // Selection by exchange has no branches, so it sorts a vector of bytes at a time.
        for rank in 0..=middle {
            let (sorted, rest) = runs.split_at_mut(rank + 1);
            let mut least = sorted[rank];
            for other in rest {
                for (low, high) in least.iter_mut().zip(other) {
                    (*low, *high) = ((*low).min(*high), (*low).max(*high));
                }
            }
            sorted[rank] = least;
        }
        medians.extend_from_slice(&runs[middle][..RUN.min(length - start)]);
    }
    medians
}
