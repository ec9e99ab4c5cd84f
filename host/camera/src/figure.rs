//! Shaded, anti-aliased shapes, drawn from their distance fields.

use std::ops::Range;

use multiversion::multiversion;

use crate::photos::Sprite;
use crate::picture::{
    Aligned, Area, HEIGHT, Picture, Rgb, Row, WIDTH, ease, groups, hull, mix, to_byte,
};

const LANES: usize = 16;
/// The direction of the lamp: up and to the left of the picture, and high above the bench.
const LAMP: [f32; 3] = [-0.36, -0.48, 0.8];
/// The surface normal that mirrors the lamp into the camera.
const MIRROR: [f32; 3] = [-0.19, -0.253, 0.9486];

/// The share of the light that a shadow takes.
const SHADE: f32 = 0.27;

/// The red, green and blue of the pixels painted at once.
type Group = [[f32; LANES]; 3];

/// A rectangle with round corners, which is also a disc or a rod. In image pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub centre: [f32; 2],
    /// The unit vector along its first side.
    pub axis: [f32; 2],
    pub half: [f32; 2],
    pub corner: f32,
}

#[derive(Clone, Copy)]
pub(crate) enum Finish<'a> {
    /// An even colour whose edge fades over `feather` pixels.
    Flat {
        opacity: f32,
        feather: f32,
    },
    /// Lit as a solid whose top curves down over its outer `bevel` pixels.
    Solid {
        bevel: f32,
        gloss: f32,
    },
    /// A user's photo, with its centroid at the outline's centre.
    Photo(&'a Sprite),
    ShadowOf(&'a Sprite),
}

#[derive(Clone, Copy)]
pub(crate) struct Figure<'a> {
    pub outline: Outline,
    pub colour: Rgb,
    pub finish: Finish<'a>,
}

impl Outline {
    pub fn block(centre: [f32; 2], half: [f32; 2], corner: f32) -> Self {
        Self { centre, axis: [1.0, 0.0], half, corner }
    }

    pub fn disc(centre: [f32; 2], radius: f32) -> Self {
        Self::block(centre, [radius; 2], radius)
    }

    pub fn rod(from: [f32; 2], to: [f32; 2], radius: f32) -> Self {
        let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
        let length = (dx * dx + dy * dy).sqrt();
        Self {
            centre: [from[0] + dx / 2.0, from[1] + dy / 2.0],
            axis: if length > 1e-3 { [dx / length, dy / length] } else { [1.0, 0.0] },
            half: [length / 2.0 + radius, radius],
            corner: radius,
        }
    }

    pub fn turned(self, angle: f32) -> Self {
        Self { axis: [libm::cosf(angle), libm::sinf(angle)], ..self }
    }

    /// The point at these distances from the centre, along and across the axis.
    pub fn point(&self, along: f32, across: f32) -> [f32; 2] {
        let ([x, y], [cos, sin]) = (self.centre, self.axis);
        [x + along * cos - across * sin, y + along * sin + across * cos]
    }

    pub fn flat(self, colour: Rgb, opacity: f32) -> Figure<'static> {
        Figure { outline: self, colour, finish: Finish::Flat { opacity, feather: 1.5 } }
    }

    pub fn solid(self, colour: Rgb, bevel: f32, gloss: f32) -> Figure<'static> {
        Figure { outline: self, colour, finish: Finish::Solid { bevel, gloss } }
    }

    /// The shadow that it casts from `height` pixels above the bench.
    pub fn shadow(self, height: f32) -> Figure<'static> {
        let centre = [0, 1].map(|i| self.centre[i] - LAMP[i] / LAMP[2] * height);
        let finish = Finish::Flat { opacity: SHADE, feather: 2.0 + height };
        Figure { outline: Self { centre, ..self }, colour: [0.0; 3], finish }
    }

    /// How far a point is outside, and the direction in which that grows.
    #[inline(always)]
    fn field(&self, x: f32, y: f32) -> (f32, [f32; 2]) {
        let ([dx, dy], [cos, sin]) = ([x - self.centre[0], y - self.centre[1]], self.axis);
        let (along, across) = (dx * cos + dy * sin, dy * cos - dx * sin);
        let u = along.abs() - self.half[0] + self.corner;
        let v = across.abs() - self.half[1] + self.corner;
        let (out_u, out_v) = (u.max(0.0), v.max(0.0));
        let length = (out_u * out_u + out_v * out_v).sqrt();
        let unit = 1.0 / (length + 1e-6);
        let (du, dv) = ((out_u * unit).copysign(along), (out_v * unit).copysign(across));
        (length + u.max(v).min(0.0) - self.corner, [du * cos - dv * sin, du * sin + dv * cos])
    }
}

/// The rectangle that the figures touch.
pub(crate) fn extent(exposures: &[Vec<Figure>]) -> Area {
    let mut area = Area::default();
    for figure in exposures.iter().flatten() {
        let (columns, rows) = (figure.extent(0, WIDTH), figure.extent(1, HEIGHT));
        if !columns.is_empty() && !rows.is_empty() {
            area = Area { columns: hull(area.columns, columns), rows: hull(area.rows, rows) };
        }
    }
    area
}

/// Draws each exposure's figures over `picture`, in order, and leaves the mean of the exposures.
#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
pub(crate) fn expose(picture: &mut Picture, exposures: &[Vec<Figure>]) {
    let share = 1.0 / exposures.len() as f32;
    let Aligned([paint, change]) = &mut Aligned([[Group::default(); WIDTH / LANES]; 2]);
    let mut spans = Vec::new();
    for y in extent(exposures).rows {
        let row = &mut picture[y];
        let mut changed = 0..0;
        for figures in exposures {
            spans.clear();
            spans.extend(figures.iter().map(|figure| figure.span(y)));
            let touched = spans.iter().cloned().fold(0..0, hull);
            for group in touched.clone() {
                paint[group] = load(row, group);
            }
            for (figure, span) in figures.iter().zip(&spans) {
                for group in span.clone() {
                    figure.paint(&mut paint[group], group * LANES, y);
                }
            }
            for group in touched.clone() {
                let under = load(row, group);
                for (c, change) in change[group].iter_mut().enumerate() {
                    (0..LANES).for_each(|i| change[i] += paint[group][c][i] - under[c][i]);
                }
            }
            changed = hull(changed, touched);
        }
        for group in changed {
            let (under, change) = (load(row, group), std::mem::take(&mut change[group]));
            for (c, channel) in row.iter_mut().enumerate() {
                let pixels = &mut channel[group * LANES..][..LANES];
                (0..LANES).for_each(|i| pixels[i] = to_byte(under[c][i] + change[c][i] * share));
            }
        }
    }
}

#[inline(always)]
fn load(row: &Row, group: usize) -> Group {
    let mut values = Group::default();
    for (values, channel) in values.iter_mut().zip(row) {
        let pixels = &channel[group * LANES..][..LANES];
        (0..LANES).for_each(|i| values[i] = f32::from(pixels[i]));
    }
    values
}

impl Figure<'_> {
    /// Half the sides of a rectangle that holds the figure with its fading edge.
    fn reach(&self) -> [f32; 2] {
        let feather = match self.finish {
            Finish::Flat { feather, .. } => feather,
            Finish::Solid { .. } => 1.0,
            Finish::Photo(sprite) | Finish::ShadowOf(sprite) => return sprite.reach(),
        };
        self.outline.half.map(|half| half + feather / 2.0)
    }

    /// The columns (`side` 0) or rows (`side` 1) that it touches.
    fn extent(&self, side: usize, limit: usize) -> Range<usize> {
        let (Outline { centre, axis, .. }, [along, across]) = (self.outline, self.reach());
        let reach = along * axis[side].abs() + across * axis[1 - side].abs();
        pixels(centre[side] - reach, centre[side] + reach, limit)
    }

    /// The groups that it touches in one row.
    fn span(&self, y: usize) -> Range<usize> {
        let (Outline { centre, axis: [cos, sin], .. }, [along, across]) =
            (self.outline, self.reach());
        let dy = y as f32 - centre[1];
        if dy.abs() > along * sin.abs() + across * cos.abs() {
            return 0..0;
        }
        let (mut low, mut high) = (f32::MIN, f32::MAX);
        for (slope, offset, reach) in [(cos, dy * sin, along), (-sin, dy * cos, across)] {
            if slope.abs() > 1e-6 {
                let (middle, reach) = (centre[0] - offset / slope, reach / slope.abs());
                (low, high) = (low.max(middle - reach), high.min(middle + reach));
            }
        }
        groups(pixels(low, high, WIDTH), LANES)
    }

    #[inline(always)]
    fn paint(&self, group: &mut Group, left: usize, y: usize) {
        let Self { outline, colour, finish } = *self;
        let field = |lane: usize| outline.field(left as f32 + lane as f32, y as f32);
        let mut blend = |lane: usize, colour: Rgb, cover: f32| {
            (0..3).for_each(|c| group[c][lane] = mix(group[c][lane], colour[c], cover));
        };
        match finish {
            Finish::Flat { opacity, feather } => {
                for lane in 0..LANES {
                    blend(lane, colour, opacity * ease(0.5 - field(lane).0 * feather.recip()));
                }
            }
            Finish::Solid { bevel, gloss } => {
                for lane in 0..LANES {
                    let (outside, [dx, dy]) = field(lane);
                    let tilt = (1.0 + outside * bevel.recip()).clamp(0.0, 1.0);
                    let normal = [dx * tilt, dy * tilt, (1.0 - tilt * tilt).sqrt()];
                    let light = 0.6 + 0.47 * dot(normal, LAMP).max(0.0);
                    let glint = (1.0 - 30.0 * (1.0 - dot(normal, MIRROR))).max(0.0);
                    let lit = colour.map(|value| mix(value * light, 255.0, gloss * glint * glint));
                    blend(lane, lit, (0.5 - outside).clamp(0.0, 1.0));
                }
            }
            Finish::Photo(sprite) | Finish::ShadowOf(sprite) => {
                for lane in 0..LANES {
                    let [x0, y0] = outline.centre;
                    let (own, cover) = sprite.at([(left + lane) as f32 - x0, y as f32 - y0]);
                    match finish {
                        Finish::Photo(_) => blend(lane, own, cover),
                        _ => blend(lane, colour, SHADE * cover),
                    }
                }
            }
        }
    }
}

/// The pixels whose centres lie from `low` to `high`, of those in `0..limit`.
fn pixels(low: f32, high: f32, limit: usize) -> Range<usize> {
    limit.min((low + 1.0) as usize)..limit.min((high + 1.0) as usize)
}

#[inline(always)]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
