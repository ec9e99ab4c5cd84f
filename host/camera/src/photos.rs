//! Users' own photos, in place of the bench and of the bodies that move.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Rgba, Rgba32FImage};
use sealab_sdk::{Error, Result, Scene, Seed, Shape};

use crate::picture::{HEIGHT, Picture, Rgb, WIDTH};

/// No body is drawn larger, in pixels.
const SPRITE_SIDE: u32 = 512;

#[derive(Default)]
pub struct Photos {
    backgrounds: Vec<Picture>,
    cutouts: Vec<Cutout>,
}

/// By the name of its body.
pub(crate) type Sprites = BTreeMap<String, Sprite>;

/// A photo at the size of one body, with a clear pixel all round.
pub(crate) struct Sprite {
    pub noun: String,
    pixels: Rgba32FImage,
    centroid: [f32; 2],
}

/// Its colours are multiplied by its opacity, so that what is clear does not bleed into the rest.
struct Cutout {
    noun: String,
    pixels: Rgba32FImage,
    /// Otherwise it is cut to the shape of the body.
    has_outline: bool,
}

impl Photos {
    pub const NONE: &Self = &Self { backgrounds: Vec::new(), cutouts: Vec::new() };

    pub fn read(backgrounds: &[PathBuf], sprites: &[PathBuf]) -> Result<Self> {
        let background = |path: &PathBuf| {
            let photo = read(path)?
                .resize_to_fill(WIDTH as u32, HEIGHT as u32, FilterType::Triangle)
                .into_rgb8();
            Ok(Picture::from_rows(|y| {
                [0, 1, 2]
                    .map(|channel| std::array::from_fn(|x| photo[(x as u32, y as u32)][channel]))
            }))
        };
        Ok(Self {
            backgrounds: backgrounds.iter().map(background).collect::<Result<_>>()?,
            cutouts: sprites.iter().map(|path| Cutout::read(path)).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn background(&self, seed: Seed) -> Option<Picture> {
        pick(&self.backgrounds, seed.derive("background")).next().cloned()
    }

    /// Bodies get different photos, as far as there are enough.
    pub(crate) fn sprites(&self, scene: &Scene, seed: Seed) -> Sprites {
        let movers = scene.looks().filter(|(_, body, _)| body.moves());
        let pairs = movers.zip(pick(&self.cutouts, seed.derive("sprites")));
        pairs.map(|((name, _, look), cutout)| (name.into(), cutout.fitted(look.shape))).collect()
    }
}

/// All in turn for ever, from a random one.
fn pick<T>(all: &[T], seed: Seed) -> impl Iterator<Item = &T> {
    all.iter().cycle().skip(seed.random().index(all.len().max(1)))
}

/// Upright, as a phone shows it.
fn read(path: &Path) -> Result<DynamicImage> {
    let decode = || -> ImageResult<DynamicImage> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut photo = DynamicImage::from_decoder(decoder)?;
        photo.apply_orientation(orientation);
        Ok(photo)
    };
    decode().map_err(|cause| {
        Error::invalid(format!("cannot read the photo {}: {cause}", path.display()))
            .hint("a photo is a JPEG, PNG or WebP file, of at most 512 MiB when unpacked")
    })
}

impl Cutout {
    fn read(path: &Path) -> Result<Self> {
        let photo = read(path)?.into_rgba8();
        let shown = || photo.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 127);
        let span = |of: fn((u32, u32)) -> u32| {
            let places = || shown().map(|(x, y, _)| of((x, y)));
            places().min().zip(places().max()).map(|(first, last)| (first, last + 1 - first))
        };
        let ((left, width), (top, height)) =
            span(|(x, _)| x).zip(span(|(_, y)| y)).ok_or_else(|| {
                Error::invalid(format!("the sprite {} is all transparent", path.display()))
            })?;
        let has_outline = shown().count() < photo.pixels().len();
        let mut photo = imageops::crop_imm(&photo, left, top, width, height).to_image();
        for Rgba([colour @ .., opacity]) in photo.pixels_mut() {
            *colour = colour.map(|value| (u16::from(value) * u16::from(*opacity) / 255) as u8);
        }
        let side = SPRITE_SIDE.min(width.max(height));
        Ok(Self {
            noun: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            pixels: DynamicImage::from(photo).thumbnail(side, side).into_rgba32f(),
            has_outline,
        })
    }

    fn fitted(&self, shape: Shape) -> Sprite {
        let [width, height] =
            shape.half_size().map(|half| ((2.0 * half).round() as u32).clamp(1, SPRITE_SIDE));
        let photo = DynamicImage::from(self.pixels.clone());
        let fit =
            if self.has_outline { DynamicImage::resize } else { DynamicImage::resize_to_fill };
        let photo = fit(&photo, width, height, FilterType::Triangle).into_rgba32f();
        let mut pixels = Rgba32FImage::new(photo.width() + 2, photo.height() + 2);
        let (mut mass, mut moment) = (f32::MIN_POSITIVE, [0.0; 2]);
        for (x, y, Rgba(pixel)) in photo.enumerate_pixels() {
            let cover = match shape {
                Shape::Ball { .. } if !self.has_outline => {
                    let radius = width as f32 / 2.0;
                    let [dx, dy] = [x, y].map(|place| place as f32 + 0.5 - radius);
                    (radius + 0.5 - libm::hypotf(dx, dy)).clamp(0.0, 1.0)
                }
                _ => 1.0,
            };
            pixels[(x + 1, y + 1)] = Rgba(pixel.map(|value| value * cover));
            let weight = cover * pixel[3];
            mass += weight;
            moment = [moment[0] + weight * (x + 1) as f32, moment[1] + weight * (y + 1) as f32];
        }
        Sprite { noun: self.noun.clone(), pixels, centroid: moment.map(|moment| moment / mass) }
    }
}

impl Sprite {
    /// How far it extends from its centroid, on each axis.
    pub fn reach(&self) -> [f32; 2] {
        let sides = [self.pixels.width(), self.pixels.height()];
        [0, 1].map(|axis| self.centroid[axis].max(sides[axis] as f32 - self.centroid[axis]))
    }

    /// Its colour and its opacity at this offset from its centroid.
    pub fn at(&self, offset: [f32; 2]) -> (Rgb, f32) {
        let [x, y] = [0, 1].map(|axis| self.centroid[axis] + offset[axis]);
        match imageops::interpolate_bilinear(&self.pixels, x, y) {
            Some(Rgba([colour @ .., opacity])) if opacity > 0.0 => {
                (colour.map(|value| 255.0 * value / opacity), opacity)
            }
            _ => ([0.0; 3], 0.0),
        }
    }
}
