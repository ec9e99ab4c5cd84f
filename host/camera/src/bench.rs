//! The backdrop: a wooden bench with a sheet of graph paper, under an uneven light.

use std::array::from_fn;

use multiversion::multiversion;
use sealab_sdk::{Random, Seed};

use crate::figure::{Figure, Outline, expose};
use crate::picture::{HEIGHT, Picture, Rgb, Row, WIDTH, ease, mix, to_byte};

const GRID: f32 = 16.0;
const WOODS: [Rgb; 4] =
    [[186.0, 160.0, 122.0], [170.0, 146.0, 116.0], [192.0, 174.0, 142.0], [158.0, 148.0, 134.0]];
const INKS: [Rgb; 3] = [[110.0, 150.0, 186.0], [112.0, 164.0, 146.0], [132.0, 142.0, 160.0]];
const GRAPHITE: Rgb = [52.0, 52.0, 56.0];

pub(crate) fn paint(seed: Seed) -> Picture {
    let random = &mut seed.derive("bench").random();
    let wood = Wood::new(random);
    let mut picture = Picture::from_rows(|y| wood.row(y));

    let centre = [draw(random, 314.0, 326.0), draw(random, 222.0, 230.0)];
    let sheet = Outline::block(centre, [18.0 * GRID + 8.0, 12.5 * GRID + 8.0], 1.0)
        .turned(draw(random, -0.018, 0.018));
    let mut figures = graph_paper(sheet, random);
    figures.extend(tape(sheet, random));
    figures.extend(ruler(random));
    figures.extend(pencil(random));
    expose(&mut picture, &[figures]);

    let light = Light::new(random);
    (0..HEIGHT).for_each(|y| shine(&light, &mut picture[y], y));
    picture
}

fn graph_paper(sheet: Outline, random: &mut Random) -> Vec<Figure<'static>> {
    let white = draw(random, 220.0, 228.0);
    let paper = [white, white - draw(random, 0.0, 3.0), white - draw(random, 3.0, 12.0)];
    let ink = INKS[random.index(INKS.len())];
    let mut figures = vec![sheet.shadow(1.5), sheet.flat(paper, 1.0)];
    let [width, height] = sheet.half.map(|half| half - 8.0);
    let lines = |half: f32| {
        let opacity = |line| if line % 5 == 0 { 0.55 } else { 0.28 };
        (0..=(2.0 * half / GRID) as u32).map(move |line| (line as f32 * GRID - half, opacity(line)))
    };
    let line = |from, to, opacity| Outline::rod(from, to, 0.55).flat(ink, opacity);
    for (x, opacity) in lines(width) {
        figures.push(line(sheet.point(x, -height), sheet.point(x, height), opacity));
    }
    for (y, opacity) in lines(height) {
        figures.push(line(sheet.point(-width, y), sheet.point(width, y), opacity));
    }
    figures
}

/// Masking tape across each corner of the sheet.
fn tape(sheet: Outline, random: &mut Random) -> Vec<Figure<'static>> {
    let strip = |[across, down]: [f32; 2]| {
        let corner = sheet.point(across * (sheet.half[0] - 7.0), down * (sheet.half[1] - 7.0));
        let strip = Outline::block(corner, [draw(random, 22.0, 29.0), 8.0], 0.5)
            .turned(-across * down * draw(random, 0.55, 1.0));
        [strip.shadow(0.5), strip.flat([226.0, 214.0, 176.0], 0.85)]
    };
    [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].into_iter().flat_map(strip).collect()
}

/// A steel rule below the sheet, with a long mark at every other line of the grid.
fn ruler(random: &mut Random) -> Vec<Figure<'static>> {
    const MARKS: u16 = 100;
    let centre = [draw(random, 250.0, 420.0), draw(random, 454.0, 460.0)];
    let rule = Outline::block(centre, [170.0, 12.0], 2.0).turned(draw(random, -0.025, 0.025));
    let mut figures = vec![rule.shadow(2.0), rule.solid([200.0, 203.0, 206.0], 1.5, 0.5)];
    for mark in 0..=MARKS {
        let along = (f32::from(mark) - f32::from(MARKS) / 2.0) * GRID / 5.0;
        let length = [11.0, 4.5, 4.5, 4.5, 4.5, 7.5, 4.5, 4.5, 4.5, 4.5][usize::from(mark % 10)];
        let line = Outline::rod(rule.point(along, -11.0), rule.point(along, length - 11.0), 0.4);
        figures.push(line.flat(GRAPHITE, 0.8));
        if mark % 10 == 0 {
            figures.extend(numeral(usize::from(mark / 10), rule.point(along, 5.5)));
        }
    }
    figures
}

/// A number in seven-segment strokes.
fn numeral(number: usize, [x, y]: [f32; 2]) -> Vec<Figure<'static>> {
    const LIT: [u8; 10] = [0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f];
    const JOINTS: [[f32; 2]; 6] =
        [[-1.5, -3.0], [1.5, -3.0], [1.5, 0.0], [1.5, 3.0], [-1.5, 3.0], [-1.5, 0.0]];
    const SEGMENTS: [[usize; 2]; 7] = [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 0], [5, 2]];
    let digits = number.to_string();
    let mut strokes = Vec::new();
    for (place, digit) in digits.bytes().enumerate() {
        let x = x + 5.5 * (place + 1) as f32 - 5.5 * digits.len() as f32;
        for (bit, ends) in SEGMENTS.iter().enumerate() {
            if LIT[usize::from(digit - b'0')] >> bit & 1 == 1 {
                let [from, to] = ends.map(|joint| [x + JOINTS[joint][0], y + JOINTS[joint][1]]);
                strokes.push(Outline::rod(from, to, 0.45).flat(GRAPHITE, 0.8));
            }
        }
    }
    strokes
}

/// A pencil left along the top of the sheet.
fn pencil(random: &mut Random) -> Vec<Figure<'static>> {
    let centre = [draw(random, 150.0, 490.0), draw(random, 12.0, 22.0)];
    let barrel = Outline::block(centre, [62.0, 3.6], 3.6).turned(draw(random, -0.12, 0.12));
    let part =
        |from, to, radius| Outline::rod(barrel.point(from, 0.0), barrel.point(to, 0.0), radius);
    vec![
        part(-62.0, 66.0, 3.4).shadow(3.5),
        part(66.0, 73.0, 0.8).flat(GRAPHITE, 1.0),
        part(60.0, 68.0, 1.6).solid([216.0, 190.0, 150.0], 1.6, 0.0),
        part(56.0, 63.5, 2.6).solid([216.0, 190.0, 150.0], 2.6, 0.0),
        part(-65.0, -58.0, 3.5).solid([190.0, 190.0, 186.0], 3.5, 0.7),
        barrel.solid([214.0, 180.0, 62.0], 3.6, 0.35),
    ]
}

struct Wood {
    colour: Rgb,
    figure: Texture,
    streaks: Texture,
    pores: Texture,
}

impl Wood {
    fn new(random: &mut Random) -> Self {
        Self {
            colour: WOODS[random.index(WOODS.len())],
            figure: Texture::new(160, 22, random),
            streaks: Texture::new(80, 3, random),
            pores: Texture::new(16, 1, random),
        }
    }

    fn row(&self, y: usize) -> Row {
        let [figure, streaks, pores] = [&self.figure, &self.streaks, &self.pores].map(|t| t.row(y));
        let grain: [f32; WIDTH] =
            from_fn(|x| 0.06 * figure[x] + 0.06 * streaks[x] + 0.03 * pores[x]);
        // Darker grain is also redder.
        let depth = [0.85, 1.0, 1.2];
        from_fn(|c| grain.map(|grain| to_byte(self.colour[c] * (1.0 + depth[c] * grain))))
    }
}

/// The pool of a lamp, and the mottle that it shows in every surface.
struct Light {
    centre: [f32; 2],
    falloff: f32,
    clouds: Texture,
    fibres: Texture,
}

impl Light {
    fn new(random: &mut Random) -> Self {
        Self {
            centre: [draw(random, 180.0, 360.0), draw(random, 120.0, 260.0)],
            falloff: draw(random, 0.4e-6, 0.8e-6),
            clouds: Texture::new(80, 70, random),
            fibres: Texture::new(4, 3, random),
        }
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl+avx512vbmi", "x86_64+avx2"))]
fn shine(light: &Light, row: &mut Row, y: usize) {
    let (clouds, fibres) = (light.clouds.row(y), light.fibres.row(y));
    let dy = y as f32 - light.centre[1];
    for x in 0..WIDTH {
        let dx = x as f32 - light.centre[0];
        let gain =
            1.0 - light.falloff * (dx * dx + dy * dy) + 0.015 * clouds[x] + 0.009 * fibres[x];
        for channel in &mut *row {
            channel[x] = to_byte(f32::from(channel[x]) * gain);
        }
    }
}

/// Random values from -1 to 1 at the corners of cells, blended smoothly across each.
struct Texture {
    /// The blend across one cell.
    ramp: Vec<f32>,
    cell_height: usize,
    corners: Vec<Vec<f32>>,
}

impl Texture {
    fn new(cell_width: usize, cell_height: usize, random: &mut Random) -> Self {
        let mut line = || (0..WIDTH / cell_width + 2).map(|_| draw(random, -1.0, 1.0)).collect();
        Self {
            ramp: (0..cell_width).map(|x| ease(x as f32 / cell_width as f32)).collect(),
            cell_height,
            corners: (0..HEIGHT / cell_height + 2).map(|_| line()).collect(),
        }
    }

    fn row(&self, y: usize) -> [f32; WIDTH] {
        let (above, below) =
            (&self.corners[y / self.cell_height], &self.corners[y / self.cell_height + 1]);
        let down = ease((y % self.cell_height) as f32 / self.cell_height as f32);
        let mut row = [0.0; WIDTH];
        for (cell, pixels) in row.chunks_mut(self.ramp.len()).enumerate() {
            let [left, right] = [cell, cell + 1].map(|i| mix(above[i], below[i], down));
            pixels.iter_mut().zip(&self.ramp).for_each(|(pixel, &s)| *pixel = mix(left, right, s));
        }
        row
    }
}

fn draw(random: &mut Random, low: f64, high: f64) -> f32 {
    random.uniform(low, high) as f32
}
