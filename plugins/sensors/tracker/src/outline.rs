//! The extent of the thing under a tap, without the string or the fingers that hold it.

use sealab_imaging::{Area, Pixel, Point, blobs, distance};

/// A part that is thinner than this share of the thickest is not the thing.
const THINNEST: f32 = 0.6;
/// The thing reaches at most this many times its own thickness from its middle.
const LONGEST: f32 = 6.0;
/// A tap may miss by this many pixels.
const SLIP: f32 = 8.0;

pub struct Outline {
    pub centre: Point,
    pub half: Point,
    /// The centre and the radius of the largest disc within it.
    pub heart: (Point, f32),
}

/// A number for each pixel of an area, with a border of zeros.
struct Depths {
    area: Area,
    values: Vec<f32>,
}

impl Outline {
    /// `None` if nothing `is_inside` near the tap.
    pub fn around(tap: Point, area: &Area, is_inside: impl Fn(Pixel) -> bool) -> Option<Self> {
        let depths = Depths::new(area, is_inside);
        let from = |point: Point, pixel: Pixel| distance([pixel[0] as f32, pixel[1] as f32], point);
        // The largest disc that holds the tap, or else the one that comes nearest to it.
        let worth = |pixel: &Pixel| {
            depths.at(*pixel) - 3.0 * (from(tap, *pixel) - depths.at(*pixel)).max(0.0)
        };
        let near = area
            .pixels(1)
            .filter(|&pixel| depths.at(pixel) > 0.0 && from(tap, pixel) < depths.at(pixel) + SLIP);
        let middle = near.max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
        let (heart, depth) = (middle.map(|index| index as f32), depths.at(middle));
        let is_core = |pixel: Pixel| {
            depths.at(pixel) > THINNEST * depth && from(heart, pixel) < LONGEST * depth
        };
        let cores = blobs(area, 1, |pixel| f32::from(is_core(pixel)))
            .into_iter()
            .filter(|blob| blob.bounds.holds(middle));
        let core = cores.max_by(|a, b| a.mass.total_cmp(&b.mass))?;
        let half = [core.bounds.columns.len(), core.bounds.rows.len()]
            .map(|side| 0.5 * side as f32 + (THINNEST * depth).floor());
        Some(Self { centre: core.centre, half, heart: (heart, depth) })
    }
}

impl Depths {
    /// The distance of each pixel from the outside, after holes are filled.
    fn new(area: &Area, is_inside: impl Fn(Pixel) -> bool) -> Self {
        let (width, height) = (area.columns.len() + 2, area.rows.len() + 2);
        let mut depths = Self { area: area.clone(), values: vec![0.0; width * height] };
        let mut inside = vec![false; width * height];
        area.pixels(1).for_each(|pixel| inside[depths.index(pixel)] = is_inside(pixel));
        depths.values.fill(f32::MAX);
        let mut open = vec![0];
        while let Some(index) = open.pop() {
            if index < inside.len() && !inside[index] && depths.values[index] > 0.0 {
                depths.values[index] = 0.0;
                open.extend([
                    index + 1,
                    index + width,
                    index.wrapping_sub(1),
                    index.wrapping_sub(width),
                ]);
            }
        }
        let (values, inner) = (&mut depths.values, width + 1..width * (height - 1) - 1);
        let steps = [(1, 1.0), (width, 1.0), (width - 1, 1.41), (width + 1, 1.41)];
        for index in inner.clone() {
            steps.iter().for_each(|(by, length)| {
                values[index] = values[index].min(values[index - by] + length)
            });
        }
        for index in inner.rev() {
            steps.iter().for_each(|(by, length)| {
                values[index] = values[index].min(values[index + by] + length)
            });
        }
        depths
    }

    fn at(&self, pixel: Pixel) -> f32 {
        self.values[self.index(pixel)]
    }

    fn index(&self, [x, y]: Pixel) -> usize {
        (y - self.area.rows.start + 1) * (self.area.columns.len() + 2) + x - self.area.columns.start
            + 1
    }
}
