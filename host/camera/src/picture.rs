//! Pixels, held a channel at a time so that loops over a row vectorise.

use std::ops::{Index, IndexMut, Range};

use multiversion::multiversion;
pub(crate) use sealab_sdk::{FRAME_HEIGHT as HEIGHT, FRAME_WIDTH as WIDTH};

/// Image pixels (column, row; y down, centres at integers) to scene coordinates.
pub fn to_scene([column, row]: [f64; 2]) -> [f64; 2] {
    [column + 0.5, HEIGHT as f64 - 0.5 - row]
}

/// Scene coordinates (from the bottom-left corner, y up) to image pixels.
pub fn to_image([x, y]: [f64; 2]) -> [f64; 2] {
    [x - 0.5, HEIGHT as f64 - 0.5 - y]
}

pub(crate) type Rgb = [f32; 3];
/// The red, green and blue of one row.
pub(crate) type Row = [[u8; WIDTH]; 3];

/// Starts on a cache line, so that no vector straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub T);

/// A frame, or a band of its rows, indexed by row of the frame.
#[derive(Clone)]
pub(crate) struct Picture {
    top: usize,
    rows: Vec<Aligned<Row>>,
}

/// A rectangle of pixels inside the frame.
#[derive(Clone, Debug, Default)]
pub(crate) struct Area {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Picture {
    pub fn from_rows(row: impl FnMut(usize) -> Row) -> Self {
        Self { top: 0, rows: (0..HEIGHT).map(row).map(Aligned).collect() }
    }

    pub fn band(&self, rows: Range<usize>) -> Self {
        Self { top: rows.start, rows: rows.map(|y| Aligned(self[y])).collect() }
    }

    pub fn get(&self, y: usize) -> Option<&Row> {
        self.rows.get(y.wrapping_sub(self.top)).map(|row| &row.0)
    }
}

impl Index<usize> for Picture {
    type Output = Row;

    fn index(&self, y: usize) -> &Row {
        &self.rows[y - self.top].0
    }
}

impl IndexMut<usize> for Picture {
    fn index_mut(&mut self, y: usize) -> &mut Row {
        &mut self.rows[y - self.top].0
    }
}

impl Area {
    pub const FRAME: Self = Self { columns: 0..WIDTH, rows: 0..HEIGHT };

    pub fn grown(&self, by: usize) -> Self {
        let grow = |range: &Range<usize>, limit: usize| {
            range.start.saturating_sub(by)..limit.min(range.end + by)
        };
        Self { columns: grow(&self.columns, WIDTH), rows: grow(&self.rows, HEIGHT) }
    }
}

/// The smallest range that holds both.
pub(crate) fn hull(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

/// The groups of `lanes` pixels that hold some of `columns`.
pub(crate) fn groups(columns: Range<usize>, lanes: usize) -> Range<usize> {
    if columns.is_empty() { 0..0 } else { columns.start / lanes..columns.end.div_ceil(lanes) }
}

/// Appends a row to a frame's bytes, pixel by pixel.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
pub(crate) fn interleave(row: &Row, rgb: &mut Vec<u8>) {
    let Aligned(pixels) = &mut Aligned([[0; 3]; WIDTH]);
    for (x, pixel) in pixels.iter_mut().enumerate() {
        *pixel = [row[0][x], row[1][x], row[2][x]];
    }
    rgb.extend_from_slice(pixels.as_flattened());
}

/// The upper half of a product, which is one vector instruction.
#[inline(always)]
pub(crate) fn high_product(a: u16, b: u16) -> u16 {
    ((u32::from(a) * u32::from(b)) >> 16) as u16
}

/// Rounds and saturates. Unlike a cast, this vectorises.
#[inline(always)]
pub(crate) fn to_byte(value: f32) -> u8 {
    (value.clamp(0.0, 255.0) + ROUNDER).to_bits() as u8
}

/// Adding this leaves a small float no bits for a fraction, which rounds it to the nearest whole.
pub(crate) const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

#[inline(always)]
pub(crate) fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Rises smoothly from 0 to 1 as `value` does.
#[inline(always)]
pub(crate) fn ease(value: f32) -> f32 {
    let value = value.clamp(0.0, 1.0);
    value * value * (3.0 - 2.0 * value)
}
