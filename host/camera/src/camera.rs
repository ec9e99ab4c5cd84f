//! The camera, and the film that it makes of one run.

use std::ops::Range;

use sealab_sdk::{
    Body, Clip, Error, FRAME_RATE, Footage, Frame, Look, Prompt, Result, Scene, Seed, Series,
};

use crate::figure::{Figure, expose, extent};
use crate::jpeg::Jpeg;
use crate::lens::{Lens, REACH};
use crate::level::{Flaws, Level};
use crate::photos::{Photos, Sprites};
use crate::picture::{Area, HEIGHT, Picture, Row, WIDTH, interleave, to_image};
use crate::readout::{Noise, Pillar};
use crate::{bench, props};

/// How much looser than its body a prompt's box is on each side, in pixels.
const PROMPT_MARGIN: f64 = 4.0;

/// A camera of one level, pointed at one bench.
pub struct Camera {
    scene: Scene,
    sprites: Sprites,
    flaws: Flaws,
    bench: Picture,
    /// The lens, and the bench as seen through it.
    softened: Option<(Lens, Picture)>,
    pillar: Option<Pillar>,
    jpeg: Option<Jpeg>,
}

/// The frames of one run, rendered when asked for and in any order.
pub struct Film<'a> {
    camera: &'a Camera,
    path: Series,
    frames: usize,
    seed: Seed,
    noise: Option<Noise>,
}

impl Camera {
    pub fn new(scene: &Scene, level: Level, scenery_seed: Seed) -> Self {
        Self::with_photos(scene, level, scenery_seed, Photos::NONE)
    }

    /// The seed picks among the photos.
    pub fn with_photos(scene: &Scene, level: Level, scenery_seed: Seed, photos: &Photos) -> Self {
        let (flaws, sprites) = (level.flaws(), photos.sprites(scene, scenery_seed));
        let mut bench =
            photos.background(scenery_seed).unwrap_or_else(|| bench::paint(scenery_seed));
        expose(
            &mut bench,
            &[props::still(scene, &sprites, &mut scenery_seed.derive("decoys").random())],
        );
        let softened = flaws.scale.map(|scale| {
            let (lens, mut soft) = (Lens::new(scale), bench.clone());
            lens.soften(&bench, &mut soft, &Area::FRAME);
            (lens, soft)
        });
        let pillar = flaws.pillar.then(|| Pillar::new(scenery_seed.derive("pillar")));
        let jpeg = flaws.jpeg_quality.map(Jpeg::new);
        Self { scene: scene.clone(), sprites, flaws, bench, softened, pillar, jpeg }
    }

    /// The ascending times at which [`film`](Self::film) needs the truth. The shutter stays open
    /// for one frame's interval, centred on the frame's time.
    pub fn sample_times(&self, frames: usize) -> Vec<f64> {
        let exposures = self.flaws.exposures;
        let time = |sample| sample as f64 / exposures as f64 / FRAME_RATE;
        (0..self.samples(frames)).map(time).collect()
    }

    /// Films `path`, the observables at the [sample times](Self::sample_times). A body is not
    /// drawn where its position is missing.
    pub fn film(&self, mut path: Series, frames: usize, noise_seed: Seed) -> Film<'_> {
        for name in self.scene.bodies.values().flat_map(Body::observables) {
            path.entry(name.into()).or_default().resize(self.samples(frames), f64::NAN);
        }
        let deviation = self.flaws.noise;
        let noise = (deviation > 0.0).then(|| Noise::new(deviation, noise_seed.derive("noise")));
        Film { camera: self, path, frames, seed: noise_seed, noise }
    }

    fn samples(&self, frames: usize) -> usize {
        (frames * self.flaws.exposures).saturating_sub(self.flaws.exposures / 2)
    }

    /// The bench as the lens shows it, and the band of rows in which the figures change it.
    fn look(&self, exposures: &[Vec<Figure>]) -> (&Picture, Picture) {
        let changed = extent(exposures).grown(REACH);
        let mut sharp = self.bench.band(changed.grown(REACH).rows);
        expose(&mut sharp, exposures);
        let Some((lens, bench)) = &self.softened else { return (&self.bench, sharp) };
        let mut soft = bench.band(changed.rows.clone());
        lens.soften(&sharp, &mut soft, &changed);
        (bench, soft)
    }
}

impl Film<'_> {
    /// What a sensor is told of the film.
    pub fn clip(&self) -> Clip {
        let prompt = |(name, body, look)| self.prompt(name, body, look);
        Clip {
            width: WIDTH,
            height: HEIGHT,
            times: (0..self.frames).map(|frame| frame as f64 / FRAME_RATE).collect(),
            prompts: self.camera.scene.looks().filter_map(prompt).collect(),
        }
    }

    fn prompt(&self, name: &str, body: &Body, look: Look) -> Option<Prompt> {
        let sample = |frame| frame * self.camera.flaws.exposures;
        let frame = (0..self.frames).find(|&frame| body.in_frame(&self.path, sample(frame)))?;
        let [x, y] = to_image(body.position(&self.path, sample(frame)));
        let [dx, dy] = look.shape.half_size().map(|half| half + PROMPT_MARGIN);
        let column = |x: f64| x.round().clamp(0.0, (WIDTH - 1) as f64);
        let row = |y: f64| y.round().clamp(0.0, (HEIGHT - 1) as f64);
        Some(Prompt {
            body: name.into(),
            noun: Some(
                self.camera
                    .sprites
                    .get(name)
                    .map_or(name, |sprite| &sprite.noun)
                    .replace(['_', '-'], " "),
            ),
            shape: Some(look.shape.word().into()),
            moves: body.moves(),
            frame,
            point: [column(x), row(y)],
            bounds: Some([column(x - dx), row(y - dy), column(x + dx), row(y + dy)]),
        })
    }

    fn render(&self, frame: usize) -> Frame {
        let Camera { flaws, pillar, jpeg, .. } = self.camera;
        let stream =
            |name: &str, frame: usize| self.seed.derive(format!("{name} {frame}")).random();
        let is_fresh = |frame: &usize| stream("repeat", *frame).uniform(0.0, 1.0) >= flaws.repeats;
        let frame = (1..=frame).rev().find(is_fresh).unwrap_or(0);

        let (bench, band) = self.camera.look(&self.exposures(frame));
        let row = |y| band.get(y).unwrap_or(&bench[y]);
        let mut rgb = Vec::with_capacity(WIDTH * HEIGHT * 3);
        if let (Some(noise), Some(jpeg)) = (&self.noise, jpeg) {
            let mut random = stream("frame", frame);
            // The lens is linear, so flicker is the same after it as before.
            let gain = 1.0 + random.uniform(-flaws.flicker, flaws.flicker);
            let read = |y, out: &mut Row| {
                noise.read(row(y), gain, &mut random, out);
                pillar.iter().for_each(|pillar| pillar.cover(out));
            };
            jpeg.round_trip(read, &mut rgb);
        } else {
            (0..HEIGHT).for_each(|y| interleave(row(y), &mut rgb));
        }
        Frame::from_rgb(rgb)
    }

    /// What moves, at each instant that the frame averages.
    fn exposures(&self, frame: usize) -> Vec<Vec<Figure<'_>>> {
        let (scene, count) = (&self.camera.scene, self.camera.flaws.exposures);
        let first = (frame * count) as isize - (count / 2) as isize;
        let figures = |sample| {
            let bodies = scene.bodies.iter();
            let places = bodies.map(|(name, body)| (name.as_str(), self.position(body, sample)));
            props::moving(scene, &self.camera.sprites, &places.collect())
        };
        (first..).take(count).map(figures).collect()
    }

    /// Before the start, the path is its own reflection through the starting point, which keeps
    /// the first frame's blur centred.
    fn position(&self, body: &Body, sample: isize) -> [f64; 2] {
        let position = body.position(&self.path, sample.unsigned_abs());
        if sample >= 0 {
            return position;
        }
        let start = body.position(&self.path, 0);
        [0, 1].map(|axis| 2.0 * start[axis] - position[axis])
    }
}

impl Footage for Film<'_> {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>> {
        if range.end > self.frames {
            return Err(Error::invalid(format!(
                "no frames {range:?} in a clip of {}",
                self.frames
            )));
        }
        Ok(range.map(|frame| self.render(frame)).collect())
    }
}
