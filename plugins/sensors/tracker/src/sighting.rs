//! The places in one frame where a body may be.

use multiversion::multiversion;
use sealab_imaging::{Area, LANES, Pixel, Point, Shot};

use crate::learn::Body;

const MAX_SIGHTINGS: usize = 24;
/// A box is within something far larger if one of 2.2 times its sides holds this many times more.
const CROWDED: f32 = 3.2;
/// A patch with less than this share of the body's box is no sighting.
const FAINTEST: f32 = 0.1;
/// A window grows over a blur while the strip beyond it is this full, beside its inside.
const STREAK: f32 = 0.1;
/// The long blur of a thinner body than this is too faint to tell from clutter, in pixels.
const SPECK: f32 = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// On the stage.
    pub place: Point,
    /// The pixels that it covers. Blur spreads them, but keeps their sum.
    pub mass: f32,
    /// The variance of its pixels along x, between x and y, and along y.
    pub spread: [f32; 3],
    pub border: bool,
}

impl Sighting {
    /// The diameter of a disc that is as narrow as it. Blur leaves that as it is.
    pub fn width(&self) -> f32 {
        self.diameter(-1.0)
    }

    pub fn length(&self) -> f32 {
        self.diameter(1.0)
    }

    fn diameter(&self, sign: f32) -> f32 {
        let [xx, xy, yy] = self.spread;
        4.0 * (0.5 * (xx + yy) + sign * (0.5 * (xx - yy)).hypot(xy)).max(0.0).sqrt()
    }
}

/// Keeps its memory from frame to frame.
#[derive(Default)]
pub struct Scanner {
    coarse: Grid,
    fine: Grid,
}

/// The body's share of every `stride`th pixel of an area, with running sums for adding up boxes.
#[derive(Default)]
struct Grid {
    origin: Pixel,
    size: [usize; 2],
    stride: usize,
    shares: Vec<f32>,
    sums: Vec<f32>,
}

impl Scanner {
    /// What there is of the body at one place.
    pub fn examine(&mut self, shot: &Shot<'_>, body: &Body, place: Point) -> Sighting {
        self.fine.examine(shot, body, place).0
    }

    /// The fullest places first.
    pub fn scan(&mut self, shot: &Shot<'_>, body: &Body) -> Vec<Sighting> {
        let (thickness, backdrop) = (body.thickness(), &shot.stage.backdrop);
        self.coarse.fill(shot, body, &backdrop.area(), (0.6 * thickness).max(1.0) as usize);
        let coarse = &self.coarse;
        let least = FAINTEST * 4.0 * body.half[0] * body.half[1];
        let worth = |cell: usize| {
            let place = coarse.place(cell);
            // What is part of something far larger, such as a hand, ranks below what stands alone.
            let [inner, outer] =
                [1.0, 2.2].map(|times| coarse.mass(place, body.half.map(|half| times * half)));
            (inner > least && outer < CROWDED * inner)
                .then_some(((inner - 0.4 * (outer - inner)) * inner / outer, place))
        };
        let filled = (0..coarse.shares.len()).filter(|&cell| coarse.shares[cell] > 0.0);
        let mut peaks: Vec<(f32, Point)> = filled.filter_map(worth).collect();
        let mut found: Vec<Sighting> = Vec::new();
        for _ in 0..2 * MAX_SIGHTINGS {
            let best = peaks
                .iter()
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|_| found.len() < MAX_SIGHTINGS);
            let Some(&(_, peak)) = best else { break };
            let (sighting, window) = self.fine.examine(shot, body, peak);
            peaks.retain(|(_, other)| {
                !is_near(*other, peak, body.half) && !is_near(*other, sighting.place, window)
            });
            if sighting.mass > least
                && !found.iter().any(|other| is_near(other.place, sighting.place, body.half))
            {
                found.push(sighting);
            }
        }
        found
    }
}

fn is_near(a: Point, b: Point, half: Point) -> bool {
    (0..2).all(|axis| (a[axis] - b[axis]).abs() <= half[axis])
}

#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn fill_row(
    shot: &Shot<'_>,
    body: &Body,
    [left, y]: Pixel,
    stride: usize,
    shares: &mut [f32],
    above: &[f32],
    sums: &mut [f32],
) {
    let (stage, mut along) = (shot.stage, 0.0);
    for start in (0..shares.len()).step_by(LANES) {
        let (first, cells) = ([left + start * stride, y], start..shares.len().min(start + LANES));
        let behind = stage.backdrop.run(first, stride, [0.0; 2], 1.0);
        let own = body.look.shares(&shot.run(first, stride), &behind, stage.threshold);
        shares[cells.clone()].copy_from_slice(&own[..cells.len()]);
        let cells = sums[cells.clone()].iter_mut().zip(&above[cells]);
        if own == [0.0; LANES] {
            cells.for_each(|(sum, above)| *sum = above + along);
        } else {
            for ((sum, above), share) in cells.zip(own) {
                along += share;
                *sum = above + along;
            }
        }
    }
}

impl Grid {
    /// What lies around a peak, and the window that holds it.
    fn examine(&mut self, shot: &Shot<'_>, body: &Body, peak: Point) -> (Sighting, Point) {
        let reach = body.half.map(|half| 2.2 * half + 8.0);
        let thickness = body.thickness();
        let stride = (thickness / 14.0).max(1.0) as usize;
        let mut around = |centre: Point| {
            self.fill(shot, body, &shot.stage.backdrop.around(centre, reach), stride);
            self.settle(centre, body.half, shot)
        };
        let (sighting, window) = around(peak);
        // A peak at one end of a long blur leaves the other end outside the grid.
        let is_whole = is_near(sighting.place, peak, [0, 1].map(|axis| reach[axis] - window[axis]));
        if is_whole || thickness < SPECK { (sighting, window) } else { around(sighting.place) }
    }

    fn fill(&mut self, shot: &Shot<'_>, body: &Body, area: &Area, stride: usize) {
        (self.origin, self.stride) = ([area.columns.start, area.rows.start], stride);
        self.size = [area.columns.len(), area.rows.len()].map(|side| side.div_ceil(stride));
        let width = self.size[0] + 1;
        self.shares.resize(self.size[0] * self.size[1], 0.0);
        self.sums.resize(width * (self.size[1] + 1), 0.0);
        self.sums[..width].fill(0.0);
        for (row, shares) in self.shares.chunks_mut(self.size[0]).enumerate() {
            let first = [self.origin[0], self.origin[1] + row * stride];
            let (above, sums) = self.sums[row * width..][..2 * width].split_at_mut(width);
            sums[0] = 0.0;
            fill_row(shot, body, first, stride, shares, &above[1..], &mut sums[1..]);
        }
    }

    fn place(&self, cell: usize) -> Point {
        let index = [cell % self.size[0], cell / self.size[0]];
        [0, 1].map(|axis| (self.origin[axis] + index[axis] * self.stride) as f32)
    }

    /// The first cell within a box, and the first beyond it, on each axis.
    fn cells(&self, centre: Point, half: Point) -> [[usize; 2]; 2] {
        let cell = |axis: usize, place: f32| {
            (((place - self.origin[axis] as f32) / self.stride as f32 + 1.0).max(0.0) as usize)
                .min(self.size[axis])
        };
        [0, 1].map(|axis| {
            [cell(axis, centre[axis] - half[axis]), cell(axis, centre[axis] + half[axis])]
        })
    }

    fn mass(&self, centre: Point, half: Point) -> f32 {
        let [[left, right], [top, bottom]] = self.cells(centre, half);
        let sum = |x: usize, y: usize| self.sums[y * (self.size[0] + 1) + x];
        (sum(right, bottom) - sum(left, bottom) - sum(right, top) + sum(left, top))
            * (self.stride * self.stride) as f32
    }

    /// Moves a window onto the centroid of what is in it, and widens it over any blur.
    fn settle(&self, start: Point, half: Point, shot: &Shot<'_>) -> (Sighting, Point) {
        let (mut window, mut place) = (half.map(|half| 1.15 * half + 2.0), start);
        for _ in 0..8 {
            let (before, inside) = ((place, window), self.mass(place, window));
            for axis in 0..2 {
                let mut wider = window;
                wider[axis] += 0.2 * half[axis] + 1.0;
                let fullness = (self.mass(place, wider) - inside) / (wider[axis] - window[axis]);
                if fullness > STREAK * inside / window[axis] && wider[axis] < 2.0 * half[axis] + 6.0
                {
                    window = wider;
                }
            }
            place = self.moments(place, window).place;
            if window == before.1 && (place[0] - before.0[0]).hypot(place[1] - before.0[1]) < 0.3 {
                break;
            }
        }
        let sighting = self.moments(place, window.map(|half| half + 2.0));
        (Sighting { border: self.touches_edge(&sighting, window, shot), ..sighting }, window)
    }

    fn moments(&self, centre: Point, half: Point) -> Sighting {
        let [[left, right], [top, bottom]] = self.cells(centre, half);
        let [mut mass, mut x, mut y, mut xx, mut xy, mut yy] = [1e-6f32, 0.0, 0.0, 0.0, 0.0, 0.0];
        for row in top..bottom {
            let dy = (self.origin[1] + row * self.stride) as f32 - centre[1];
            for (column, &share) in (left..right).zip(&self.shares[row * self.size[0] + left..]) {
                let dx = (self.origin[0] + column * self.stride) as f32 - centre[0];
                (mass, x, y) = (mass + share, x + share * dx, y + share * dy);
                (xx, xy, yy) = (xx + share * dx * dx, xy + share * dx * dy, yy + share * dy * dy);
            }
        }
        let (x, y) = (x / mass, y / mass);
        Sighting {
            place: [centre[0] + x, centre[1] + y],
            mass: mass * (self.stride * self.stride) as f32,
            spread: [xx / mass - x * x, xy / mass - x * y, yy / mass - y * y],
            border: false,
        }
    }

    /// Whether any of it lies in the frame's outermost pixels.
    fn touches_edge(&self, sighting: &Sighting, window: Point, shot: &Shot<'_>) -> bool {
        let (backdrop, depth) = (&shot.stage.backdrop, self.stride as f32 + 0.5);
        let last = [backdrop.width, backdrop.height].map(|side| side as f32 - 1.0);
        (0..2).any(|axis| {
            let edges = [(-shot.shift[axis]).max(0.0), last[axis] - shot.shift[axis].max(0.0)];
            edges
                .into_iter()
                .filter(|edge| (edge - sighting.place[axis]).abs() < window[axis] + depth)
                .any(|edge| {
                    let (mut centre, mut half) = (sighting.place, window);
                    (centre[axis], half[axis]) = (edge, depth);
                    self.mass(centre, half) > 1.5
                })
        })
    }
}
