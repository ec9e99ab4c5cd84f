//! Connected patches of pixels.

use crate::image::{Area, Pixel};

#[derive(Clone, Debug)]
pub struct Blob {
    pub centre: [f32; 2],
    /// The sum of its weights, in pixels of the image.
    pub mass: f32,
    pub bounds: Area,
}

/// The patches of positive weight in an area, looking at every `stride`th pixel of it.
#[inline]
pub fn blobs(area: &Area, stride: usize, weight: impl Fn(Pixel) -> f32) -> Vec<Blob> {
    // An empty cell after each row, and an empty row at either end, spare every bounds check.
    let width = area.columns.len().div_ceil(stride) + 1;
    let mut cells = vec![0.0; width * (area.rows.len().div_ceil(stride) + 2)];
    let mut seeds = Vec::new();
    for (row, y) in area.rows.clone().step_by(stride).enumerate() {
        for (cell, x) in ((row + 1) * width..).zip(area.columns.clone().step_by(stride)) {
            let weight = weight([x, y]);
            if weight > 0.0 {
                cells[cell] = weight;
                seeds.push(cell);
            }
        }
    }
    let pixel = |cell: usize| {
        [area.columns.start + cell % width * stride, area.rows.start + (cell / width - 1) * stride]
    };
    let (mut blobs, mut open) = (Vec::new(), Vec::new());
    for seed in seeds {
        let (mut mass, mut moment) = (0.0, [0.0; 2]);
        let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
        open.push(seed);
        while let Some(cell) = open.pop() {
            let weight = f64::from(std::mem::take(&mut cells[cell]));
            if weight > 0.0 {
                mass += weight;
                for (axis, place) in pixel(cell).into_iter().enumerate() {
                    moment[axis] += weight * place as f64;
                    (low[axis], high[axis]) = (low[axis].min(place), high[axis].max(place));
                }
                open.extend([cell - width, cell - 1, cell + 1, cell + width]);
            }
        }
        if mass > 0.0 {
            blobs.push(Blob {
                centre: moment.map(|moment| (moment / mass) as f32),
                mass: mass as f32 * (stride * stride) as f32,
                bounds: Area { columns: low[0]..high[0] + 1, rows: low[1]..high[1] + 1 },
            });
        }
    }
    blobs
}
