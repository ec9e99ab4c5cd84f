//! Pictures, rectangles in them, and colours.

use std::ops::Range;

/// Red, green and blue, from 0 to 255.
pub type Rgb = [f32; 3];
/// Column and row.
pub type Pixel = [usize; 2];
/// Column and row, between pixels too.
pub type Point = [f32; 2];

/// Rows from the top, with red, green and blue to a pixel.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub data: Vec<u8>,
}

/// A rectangle of pixels inside an image. It is never empty.
#[derive(Clone, Debug)]
pub struct Area {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Image {
    #[inline]
    pub fn at(&self, [x, y]: Pixel) -> Rgb {
        let [red, green, blue] = self.data.as_chunks::<3>().0[y * self.width + x];
        [red.into(), green.into(), blue.into()]
    }

    /// One channel at any place, interpolated. Beyond the edge it is the edge's.
    #[inline(always)]
    pub fn channel_between(&self, [x, y]: [f32; 2], channel: usize) -> f32 {
        let part = |place: f32, size: usize| {
            let first = (place as i32).clamp(0, size as i32 - 1);
            let next = (first as usize + 1).min(size - 1);
            (first as usize, next, (place - first as f32).clamp(0.0, 1.0))
        };
        let ((left, right, across), (top, bottom, down)) =
            (part(x, self.width), part(y, self.height));
        let at = |x: usize, y: usize| f32::from(self.data[3 * (y * self.width + x) + channel]);
        let along = |y: usize| at(left, y) + across * (at(right, y) - at(left, y));
        along(top) + down * (along(bottom) - along(top))
    }

    pub fn set(&mut self, [x, y]: Pixel, colour: Rgb) {
        self.data.as_chunks_mut().0[y * self.width + x] = colour.map(|value| (value + 0.5) as u8);
    }

    pub fn area(&self) -> Area {
        Area { columns: 0..self.width, rows: 0..self.height }
    }

    /// The pixels within `half` of `centre` on each axis, or the nearest that there are.
    pub fn around(&self, centre: [f32; 2], half: [f32; 2]) -> Area {
        let span = |axis: usize, size: usize| {
            let pixel = |place: f32| ((place + 0.5) as usize).min(size - 1);
            let first = pixel(centre[axis] - half[axis]);
            first..pixel(centre[axis] + half[axis]).max(first) + 1
        };
        Area { columns: span(0, self.width), rows: span(1, self.height) }
    }

    /// The median of each channel over an area.
    pub fn colour(&self, area: &Area) -> Rgb {
        let stride = 1 + area.columns.len().min(area.rows.len()) / 12;
        let pixels: Vec<Rgb> = area.pixels(stride).map(|pixel| self.at(pixel)).collect();
        [0, 1, 2].map(|channel| median(pixels.iter().map(|rgb| rgb[channel])).unwrap_or(0.0))
    }
}

impl Area {
    /// Every `stride`th pixel of every `stride`th row.
    pub fn pixels(&self, stride: usize) -> impl Iterator<Item = Pixel> + use<> {
        let Self { columns, rows } = self.clone();
        rows.step_by(stride).flat_map(move |y| columns.clone().step_by(stride).map(move |x| [x, y]))
    }

    #[inline]
    pub fn holds(&self, [x, y]: Pixel) -> bool {
        self.columns.contains(&x) && self.rows.contains(&y)
    }

    /// Larger by so many pixels on each side, as far as there is room `within`.
    pub fn grown(&self, by: usize, within: &Self) -> Self {
        let grow = |range: &Range<usize>, limit: &Range<usize>| {
            range.start.saturating_sub(by).max(limit.start)..(range.end + by).min(limit.end)
        };
        Self { columns: grow(&self.columns, &within.columns), rows: grow(&self.rows, &within.rows) }
    }

    pub fn touches_edge_of(&self, frame: &Self) -> bool {
        let touches = |a: &Range<usize>, b: &Range<usize>| a.start == b.start || a.end == b.end;
        touches(&self.columns, &frame.columns) || touches(&self.rows, &frame.rows)
    }
}

#[inline]
pub fn squared_distance<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    (0..N).map(|i| (a[i] - b[i]) * (a[i] - b[i])).sum()
}

#[inline]
pub fn distance<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    squared_distance(a, b).sqrt()
}

#[inline]
pub fn scaled(colour: Rgb, gain: f32) -> Rgb {
    [colour[0] * gain, colour[1] * gain, colour[2] * gain]
}

pub fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    quantile(values, 0.5)
}

/// The value of the nearest rank, with no interpolation.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    let rank = (values.len().checked_sub(1)? as f32 * share + 0.5) as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
