//! How far a frame is shifted against a reference, judged at the reference's sharpest places.

use crate::{Image, Pixel, Point, median};

/// The frame is parted into about this many cells along its shorter side, each with one landmark.
const CELLS: usize = 12;
/// The search reaches this share of the shorter side from its guess.
const REACH: f32 = 0.04;
/// A landmark that misses by more than this, in levels, is hidden by something that moves.
const HIDDEN: f32 = 30.0;
/// A smaller shift is none, and so is one that leaves more than this share of the misses.
const STILL: f32 = 0.6;
const CLEARLY: f32 = 0.7;
/// A shift must mend this share of the landmarks by this many levels, or it may be the body's own.
const WIDELY: f32 = 0.1;
const MENDED: f32 = 2.0;

pub struct Landmarks {
    marks: Vec<Landmark>,
    reach: i32,
}

struct Landmark {
    place: Point,
    level: f32,
    slope: Point,
}

impl Landmarks {
    pub fn of(reference: &Image) -> Self {
        let side = reference.width.min(reference.height);
        let (cell, margin) = ((side / CELLS).max(4), side / 16 + 3);
        let landmark = |pixel: Pixel| {
            let place = pixel.map(|index| index as f32);
            let at = |dx: f32, dy: f32| level(reference, [place[0] + dx, place[1] + dy]);
            let slope =
                [0.5 * (at(1.0, 0.0) - at(-1.0, 0.0)), 0.5 * (at(0.0, 1.0) - at(0.0, -1.0))];
            Landmark { place, level: at(0.0, 0.0), slope }
        };
        let corners = |size: usize| (margin..size.saturating_sub(margin + cell)).step_by(cell);
        let mut marks = Vec::new();
        for (left, top) in corners(reference.height)
            .flat_map(|top| corners(reference.width).map(move |left| (left, top)))
        {
            // One for each axis, along a line through the cell, so that both shifts are known.
            for axis in 0..2 {
                let line = (0..cell).map(|step| {
                    if axis == 0 {
                        [left + step, top + cell / 2]
                    } else {
                        [left + cell / 2, top + step]
                    }
                });
                marks.extend(
                    line.map(landmark)
                        .max_by(|a, b| a.slope[axis].abs().total_cmp(&b.slope[axis].abs())),
                );
            }
        }
        Self { marks, reach: (REACH * side as f32).ceil() as i32 }
    }

    /// Where the reference's origin is in the frame. `gain` makes them equally bright.
    pub fn shift(&self, frame: &Image, gain: f32, guess: Point) -> Point {
        let mut best = guess.map(f32::round);
        let coarse = (self.reach / 6).max(1);
        for (step, steps, every) in [(coarse, self.reach / coarse, 3), (1, coarse, 3), (1, 1, 1)] {
            let around =
                |centre: f32| (-steps..=steps).map(move |count| centre + (count * step) as f32);
            let tried = around(best[1]).flat_map(|y| around(best[0]).map(move |x| [x, y]));
            // A tie goes to the first, which is no movement.
            let mut least = f32::MAX;
            for shift in [guess.map(f32::round)].into_iter().chain(Vec::from_iter(tried)) {
                let cost = self.cost(frame, gain, shift, every, least);
                if cost < least {
                    (least, best) = (cost, shift);
                }
            }
        }
        (0..4).fold(best, |shift, _| self.refined(frame, gain, shift))
    }

    /// Whether a shift explains a frame clearly better than none, as it need not in a bare scene.
    pub fn is_shifted(&self, frame: &Image, gain: f32, shift: Point) -> bool {
        let cost = |shift| self.cost(frame, gain, shift, 1, f32::MAX);
        let is_mended = |mark: &&Landmark| {
            mark.miss(frame, gain, [0.0; 2]).abs() - mark.miss(frame, gain, shift).abs() > MENDED
        };
        shift[0].hypot(shift[1]) > STILL
            && cost(shift) < CLEARLY * cost([0.0; 2])
            && self.marks.iter().filter(is_mended).count() as f32 > WIDELY * self.marks.len() as f32
    }

    /// The sum over `every`th landmark, which stops once it reaches `enough`.
    fn cost(&self, frame: &Image, gain: f32, shift: Point, every: usize, enough: f32) -> f32 {
        let mut sum = 0.0;
        for mark in self.marks.iter().step_by(every) {
            sum += mark.miss(frame, gain, shift).abs().min(HIDDEN);
            if sum >= enough {
                break;
            }
        }
        sum
    }

    /// One step of Lucas and Kanade's method.
    fn refined(&self, frame: &Image, gain: f32, shift: Point) -> Point {
        let misses: Vec<f32> =
            self.marks.iter().map(|mark| mark.miss(frame, gain, shift)).collect();
        let scale = 3.0 * median(misses.iter().map(|miss| miss.abs())).unwrap_or(0.0) + 1.0;
        let ([mut xx, mut xy, mut yy], [mut x, mut y]) = ([1.0, 0.0, 1.0], [0.0; 2]);
        for (Landmark { slope: [dx, dy], .. }, miss) in self.marks.iter().zip(misses) {
            let weight = 1.0 / (1.0 + (miss / scale).powi(2));
            (xx, xy, yy) = (xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy);
            (x, y) = (x + weight * dx * miss, y + weight * dy * miss);
        }
        let step = [yy * x - xy * y, xx * y - xy * x]
            .map(|sum| (sum / (xx * yy - xy * xy)).clamp(-0.7, 0.7));
        [shift[0] - step[0], shift[1] - step[1]]
    }
}

impl Landmark {
    #[inline]
    fn miss(&self, frame: &Image, gain: f32, shift: Point) -> f32 {
        gain * level(frame, [self.place[0] + shift[0], self.place[1] + shift[1]]) - self.level
    }
}

/// The green around a place, a little smoothed, as the slopes of noise are no landmarks.
#[inline]
fn level(image: &Image, [x, y]: Point) -> f32 {
    let (column, row) = (x as i32, y as i32);
    let is_inner = (1..image.width as i32 - 1).contains(&column)
        && (1..image.height as i32 - 1).contains(&row);
    // The search tries whole pixels, for which this is the same and far quicker.
    if is_inner && [column as f32, row as f32] == [x, y] {
        let own = 3 * (row as usize * image.width + column as usize) + 1;
        let (down, green) = (3 * image.width, |at: usize| u16::from(image.data[at]));
        let square =
            |at: usize| green(at) + green(at + 3) + green(at + down) + green(at + down + 3);
        return 0.125 * f32::from(square(own - down - 3) + square(own));
    }
    let green = |dx: f32, dy: f32| image.channel_between([x + dx, y + dy], 1);
    0.5 * (green(-0.5, -0.5) + green(0.5, 0.5))
}
