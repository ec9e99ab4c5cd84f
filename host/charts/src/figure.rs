//! Plots in a grid, under one legend.

use maud::{Markup, Render, html};

use crate::Axis;

const WIDTH: f64 = 880.0;
/// About the width of a letter, as text cannot be measured here.
const LETTER: f64 = 6.9;
const MAX_LETTERS: usize = 56;
const LINE: f64 = 22.0;
const FOOT: f64 = 52.0;
/// A page's style can change this, and the colours of `paper` and `grid`.
const INK: &str = "currentColor";
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b", "#7a4f00"];

pub struct Figure {
    /// What each colour stands for.
    pub legend: Vec<String>,
    pub plots: Vec<Plot>,
    pub columns: usize,
    /// Of the inside of each plot, in pixels.
    pub height: f64,
}

pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

pub struct Series {
    /// Its place in the legend. Without one it is black.
    pub colour: Option<usize>,
    pub mark: Mark,
    /// A gap breaks a line. Whiskers and bars go from one point to the next, in pairs.
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Copy)]
pub enum Mark {
    Dots,
    Specks,
    Rings,
    Line,
    Guide,
    Whiskers,
    Bars,
}

impl Render for Figure {
    fn render(&self) -> Markup {
        let (mut keys, mut place) = (Vec::new(), [8.0, 0.5 * LINE]);
        for label in self.legend.iter().map(|label| short(label)) {
            let width = 34.0 + LETTER * label.chars().count() as f64;
            if place[0] + width > WIDTH {
                place = [8.0, place[1] + LINE];
            }
            keys.push((place, label));
            place[0] += width;
        }
        let top = if keys.is_empty() { 0.0 } else { place[1] + 0.8 * LINE };
        let columns = self.columns.clamp(1, self.plots.len().max(1));
        let cell = [WIDTH / columns as f64, LINE + 8.0 + self.height + FOOT];
        let height = top + cell[1] * self.plots.len().div_ceil(columns) as f64;
        sheet(
            [WIDTH, height],
            html! {
                    @for (index, ([x, y], label)) in keys.iter().enumerate() {
                        circle cx=(x + 5.0) cy=(y) r="5" fill=(colour(Some(index))) {}
                        text x=(x + 15.0) y=(y + 4.5) { (label) }
                    }
                    @for (index, plot) in self.plots.iter().enumerate() {
                        @let (x, y) = (cell[0] * (index % columns) as f64, top + cell[1] * (index / columns) as f64);
                        g transform=(format!("translate({x:.1} {y:.1})")) { (plot.draw(cell[0], self.height)) }
                    }
            },
        )
    }
}

impl Figure {
    /// Each plot apart, so that a page can fit them to any width.
    pub fn tiles(&self) -> Markup {
        html! { (legend(&self.legend)) div.tiles { @for plot in &self.plots { (plot.tile(self.columns, self.height)) } } }
    }
}

/// That of tiles.
pub fn legend(labels: &[String]) -> Markup {
    html! {
        @if !labels.is_empty() {
            p.legend {
                @for (index, label) in labels.iter().enumerate() {
                    span { svg viewBox="-1 -1 2 2" aria-hidden="true" { circle r="1" fill=(colour(Some(index))) {} } (short(label)) }
                }
            }
        }
    }
}

fn sheet([width, height]: [f64; 2], drawing: Markup) -> Markup {
    html! {
        svg.chart xmlns="http://www.w3.org/2000/svg" viewBox=(format!("0 0 {width:.0} {height}")) role="img" color="#1d2228"
            font-family="Helvetica Neue, Helvetica, Arial, sans-serif" font-size="13" fill=(INK) {
            rect.paper width="100%" height="100%" fill="#fff" {}
            (drawing)
        }
    }
}

impl Plot {
    /// With linear axes of these titles, which hold all the points.
    pub fn around(title: String, [x, y]: [&str; 2], series: Vec<Series>) -> Self {
        let values =
            |axis: usize| series.iter().flat_map(|own| &own.points).map(move |point| point[axis]);
        Self { title, x: Axis::linear(x, values(0)), y: Axis::linear(y, values(1)), series }
    }

    /// Alone, as wide as one of so many columns.
    pub fn tile(&self, columns: usize, height: f64) -> Markup {
        let width = (WIDTH / columns as f64).round();
        sheet([width, LINE + height + FOOT], self.draw(width, height))
    }

    fn draw(&self, width: f64, height: f64) -> Markup {
        let widest =
            self.y.ticks.iter().map(|(_, label)| short(label).chars().count()).max().unwrap_or(0);
        let left =
            14.0 + LETTER * widest.max(4) as f64 + if self.y.title.is_empty() { 0.0 } else { LINE };
        let (right, top, bottom) = (width - 24.0, LINE + 8.0, LINE + 8.0 + height);
        let tenth = |place: f64| (10.0 * place).round() / 10.0;
        let across = |value| tenth(left + (right - left) * self.x.share(value));
        let up = |value| tenth(bottom - height * self.y.share(value));
        let place =
            |&[x, y]: &[f64; 2]| (x.is_finite() && y.is_finite()).then(|| [across(x), up(y)]);
        html! {
            text x=(left) y=(LINE - 2.0) font-weight="bold" font-size=((1.8 * (width - left) / short(&self.title).chars().count() as f64).min(13.0).floor()) { (short(&self.title)) }
            @for (value, label) in &self.y.ticks {
                path.grid d=(format!("M{left} {}H{right}", up(*value))) stroke="#e6e8eb" {}
                text x=(left - 7.0) y=(up(*value) + 4.5) text-anchor="end" font-size="12" { (short(label)) }
            }
            @for (value, label) in &self.x.ticks {
                path d=(format!("M{} {bottom}v4", across(*value))) stroke=(INK) {}
                text x=(across(*value)) y=(bottom + 18.0) text-anchor="middle" font-size="12" { (short(label)) }
            }
            path d=(format!("M{left} {top}V{bottom}H{right}")) stroke=(INK) fill="none" {}
            text x=(0.5 * (left + right)) y=(bottom + 37.0) text-anchor="middle" { (short(&self.x.title)) }
            text transform=(format!("translate(16 {}) rotate(-90)", 0.5 * (top + bottom))) text-anchor="middle" { (short(&self.y.title)) }
            @for series in &self.series { (series.draw(&Vec::from_iter(series.points.iter().map(place)))) }
        }
    }
}

impl Series {
    fn draw(&self, places: &[Option<[f64; 2]>]) -> Markup {
        let path =
            |part: &[Option<[f64; 2]>]| {
                let steps = part.iter().flatten().enumerate();
                String::from_iter(steps.map(|(index, [x, y])| {
                    format!("{}{x} {y}", if index == 0 { 'M' } else { 'L' })
                }))
            };
        let (colour, mark) = (colour(self.colour), self.mark);
        let stroke = |width: f64, parts: String| {
            html! { path d=(parts) fill="none" stroke=(colour) stroke-width=(width) stroke-dasharray=[matches!(mark, Mark::Guide).then_some("4 4")] {} }
        };
        let dots = |radius: f64, fill: &str, stroke: &str| {
            html! { g fill=(fill) stroke=(stroke) { @for [x, y] in places.iter().flatten() { circle cx=(x) cy=(y) r=(radius) {} } } }
        };
        match mark {
            Mark::Dots => dots(3.5, colour, "none"),
            Mark::Specks => dots(1.5, colour, "none"),
            Mark::Rings => dots(6.0, "none", colour),
            Mark::Line => stroke(1.6, places.split(Option::is_none).map(path).collect()),
            Mark::Guide => stroke(1.0, path(places)),
            Mark::Whiskers => stroke(1.4, places.chunks(2).map(path).collect()),
            Mark::Bars => stroke(13.0, places.chunks(2).map(path).collect()),
        }
    }
}

fn colour(index: Option<usize>) -> &'static str {
    index.map_or(INK, |index| COLOURS[index % COLOURS.len()])
}

/// XML has no way to hold control characters.
fn short(text: &str) -> String {
    let mut shown: String = text
        .chars()
        .filter(|c| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}'))
        .take(MAX_LETTERS)
        .collect();
    shown.extend(text.chars().nth(MAX_LETTERS).map(|_| '…'));
    shown
}
