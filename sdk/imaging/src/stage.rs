//! The scene without what moves, in the pixels of a reference frame.

use std::rc::Rc;

use crate::{Image, Pixel, Point, Rgb, Run, Samples, Still, gain, scaled};

use crate::shake::Landmarks;

/// What stands still in a clip, with the shake and the flicker taken out.
pub struct Stage {
    pub backdrop: Image,
    /// Colours that are closer than this may differ by noise alone.
    pub threshold: f32,
    pub is_noisy: bool,
    /// Frames from all over the clip, by index, shifted onto the backdrop.
    pub samples: Samples,
    /// Only if the camera shakes.
    landmarks: Option<Landmarks>,
}

/// A frame as if the camera and the light had not changed.
pub struct Shot<'a> {
    pub stage: &'a Stage,
    frame: &'a Image,
    /// What the frame is multiplied by to be as bright as the backdrop.
    pub gain: f32,
    /// What is added to a place on the stage to find it in the frame.
    pub shift: Point,
}

impl Stage {
    pub fn new(reference: &Image, samples: &Samples) -> Self {
        let landmarks = Landmarks::of(reference);
        let (mut last, mut moved) = ([0.0; 2], 0);
        let locate = |sample: &Rc<Image>| {
            let gain = gain(sample, reference);
            last = landmarks.shift(sample, gain, last);
            moved += usize::from(landmarks.is_shifted(sample, gain, last));
            last
        };
        let shifts: Vec<Point> = samples.values().map(locate).collect();
        let shakes = 3 * moved > shifts.len();
        let steadied = |((&index, sample), shift): ((&usize, &Rc<Image>), Point)| {
            (index, if shakes { Rc::new(sample.shifted(shift)) } else { sample.clone() })
        };
        let samples: Samples = samples.iter().zip(shifts).map(steadied).collect();
        let frames = Vec::from_iter(samples.values().map(|sample| &**sample));
        let still = Still::of(&frames).without_ghosts(&frames);
        let (threshold, is_noisy, backdrop) = (still.threshold(), still.noise > 1.0, still.image);
        Self {
            landmarks: shakes.then(|| Landmarks::of(&backdrop)),
            backdrop,
            threshold,
            is_noisy,
            samples,
        }
    }

    pub fn shakes(&self) -> bool {
        self.landmarks.is_some()
    }

    /// `guess` is the shift of a frame near it in time.
    pub fn shot<'a>(&'a self, frame: &'a Image, guess: Point) -> Shot<'a> {
        let shot = self.steady_shot(frame);
        let shift = self
            .landmarks
            .as_ref()
            .map_or(shot.shift, |marks| marks.shift(frame, shot.gain, guess));
        Shot { shift, ..shot }
    }

    /// Of a frame that lies on the backdrop already, as the samples do.
    pub fn steady_shot<'a>(&'a self, frame: &'a Image) -> Shot<'a> {
        Shot { stage: self, frame, gain: gain(frame, &self.backdrop), shift: [0.0; 2] }
    }
}

impl Shot<'_> {
    /// Only of a [steady shot](Stage::steady_shot).
    #[inline]
    pub fn at(&self, pixel: Pixel) -> Rgb {
        scaled(self.frame.at(pixel), self.gain)
    }

    #[inline(always)]
    pub fn run(&self, first: Pixel, stride: usize) -> Run {
        self.frame.run(first, stride, self.shift, self.gain)
    }

    /// The whole frame, on the backdrop.
    pub fn steadied(&self) -> Image {
        if self.shift == [0.0; 2] { self.frame.clone() } else { self.frame.shifted(self.shift) }
    }
}
