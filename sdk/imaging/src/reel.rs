//! A clip's frames, read one at a time.

use std::collections::BTreeMap;
use std::rc::Rc;

use sealab_sdk::{Clip, Error, Footage, Result};

use crate::image::Image;

const SAMPLES: usize = 9;

/// Footage with a few frames kept, spread evenly from the first to the last.
pub struct Reel<'a> {
    clip: &'a Clip,
    footage: &'a mut dyn Footage,
    samples: Samples,
}

/// Frames by index.
pub type Samples = BTreeMap<usize, Rc<Image>>;

impl<'a> Reel<'a> {
    pub fn open(clip: &'a Clip, footage: &'a mut dyn Footage) -> Result<Self> {
        let mut reel = Self { clip, footage, samples: Samples::new() };
        for index in sample_indices(clip.times.len()) {
            let image = reel.frame(index)?;
            reel.samples.insert(index, image);
        }
        Ok(reel)
    }

    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    pub fn frame(&mut self, index: usize) -> Result<Rc<Image>> {
        if let Some(image) = self.samples.get(&index) {
            return Ok(Rc::clone(image));
        }
        let Clip { width, height, ref times, .. } = *self.clip;
        if index >= times.len() {
            return Err(Error::invalid(format!("no frame {index} in a clip of {}", times.len())));
        }
        let frame = self.footage.frames(index..index + 1)?.pop();
        let colour = frame.and_then(|frame| frame.planes.into_iter().next());
        let data = colour.map(|plane| plane.data).unwrap_or_default();
        if data.is_empty() || data.len() != width.saturating_mul(height).saturating_mul(3) {
            return Err(Error::invalid(format!(
                "expected {width} by {height} colour pixels in frame {index}, found {} bytes",
                data.len()
            )));
        }
        Ok(Rc::new(Image { width, height, data }))
    }
}

/// The frames that a [`Reel`] reads first and keeps, in a clip of `count`. Each comes once.
pub fn sample_indices(count: usize) -> impl Iterator<Item = usize> {
    let samples = SAMPLES.min(count).max(1);
    (0..samples).map(move |sample| sample * count.saturating_sub(1) / (samples - 1).max(1))
}
