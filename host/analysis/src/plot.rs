//! Draws readings, the fitted law and the residuals as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use sealab_sdk::{Error, Result};

use crate::Fitted;
use crate::trace::{Trace, extent};

const WIDTH: u32 = 1400;
const CURVE_HEIGHT: u32 = 400;
const RESIDUAL_HEIGHT: u32 = 220;
const LINE_HEIGHT: u32 = 28;
const MAX_HEADING_LINES: usize = 12;
const MAX_LINE_CHARACTERS: usize = 110;
const FONT: (&str, u32) = ("sans-serif", 21);
const GRID: RGBColor = RGBColor(232, 232, 232);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// A pair of panels for each observed column, with a colour for each table, under `heading`.
pub fn plot(heading: &str, tables: &[(&str, &Fitted)]) -> Result<String> {
    let heading = heading.lines().take(MAX_HEADING_LINES).map(|line| (line, BLACK));
    let key =
        tables.iter().zip(COLOURS.into_iter().cycle()).map(|((label, _), colour)| (*label, colour));
    let lines: Vec<(&str, RGBColor)> = heading.chain(key).collect();
    let first = tables.first().map_or(&[][..], |(_, fitted)| &fitted.traces);
    let top = LINE_HEIGHT * (lines.len() as u32 + 1);
    let height = top + (CURVE_HEIGHT + RESIDUAL_HEIGHT) * first.len() as u32;

    let mut svg = String::new();
    let draw = |root: Area<'_>| -> Drawn {
        root.fill(&WHITE)?;
        for (index, (line, colour)) in lines.iter().enumerate() {
            let place = (20, (LINE_HEIGHT / 2 + LINE_HEIGHT * index as u32) as i32);
            root.draw_text(&printable(line), &("monospace", 23).into_font().color(colour), place)?;
        }
        let panels = root.split_vertically(top).1.split_evenly((first.len().max(1), 1));
        for (Trace { name, .. }, area) in first.iter().zip(&panels) {
            let traces = tables.iter().flat_map(|(_, fitted)| &fitted.traces);
            column(area, &Vec::from_iter(traces.filter(|trace| trace.name == *name)))?;
        }
        root.present()
    };
    draw(SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area())
        .map_err(|cause| Error::failed(format!("cannot draw the plot: {cause}")))?;
    Ok(svg)
}

fn column(area: &Area<'_>, traces: &[&Trace]) -> Drawn {
    let (upper, lower) = area.split_vertically(CURVE_HEIGHT);
    let readings = || traces.iter().flat_map(|trace| &trace.readings);
    let residuals = traces.iter().flat_map(|trace| &trace.residuals);
    let across = padded(readings().map(|point| point.0), 0.02);
    let heights = padded(readings().map(|point| point.1), 0.08);
    let misses = padded(residuals.flat_map(|point| [point.1, -point.1]), 0.08);
    let radius = if readings().count() > 500 { 2 } else { 4 };

    let panel = |area, heights: &Range<f64>, titles: [&str; 2], ticks| {
        let shrunk = |range: &Range<f64>| range.start / unit(range)..range.end / unit(range);
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .margin_right(60)
            .x_label_area_size(if titles[0].is_empty() { 28 } else { 60 })
            .y_label_area_size(120)
            .build_cartesian_2d(shrunk(&across), shrunk(heights))?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .y_labels(ticks)
            .x_label_formatter(&|value| tick(value * unit(&across), &across))
            .y_label_formatter(&|value| tick(value * unit(heights), heights))
            .x_desc(printable(titles[0]))
            .y_desc(printable(titles[1]))
            .draw()
            .map(|()| chart)
    };
    let mut above = panel(&upper, &heights, ["", &traces[0].y_title], 8)?;
    let mut below = panel(&lower, &misses, [&traces[0].x_title, "residual"], 5)?;
    let placed = |&(x, y): &(f64, f64), heights| (x / unit(&across), y / unit(heights));
    let axis = [across.start, across.end].map(|x| placed(&(x, 0.0), &misses));
    below.draw_series([PathElement::new(axis, BLACK)])?;
    for (trace, colour) in traces.iter().zip(COLOURS.iter().cycle()) {
        let dot = |place| Circle::new(place, radius, colour.mix(0.7).filled());
        above.draw_series(trace.readings.iter().map(|point| dot(placed(point, &heights))))?;
        below.draw_series(trace.residuals.iter().map(|point| dot(placed(point, &misses))))?;
        let visible =
            trace.curves.iter().flat_map(|curve| curve.split(|(_, y)| !heights.contains(y)));
        let path =
            |part: &[(f64, f64)]| Vec::from_iter(part.iter().map(|point| placed(point, &heights)));
        above.draw_series(visible.map(|part| PathElement::new(path(part), BLACK.mix(0.8))))?;
    }
    Ok(())
}

/// What an axis is drawn in, as the library cannot place ticks on a tiny range.
fn unit(range: &Range<f64>) -> f64 {
    10f64.powf((range.end - range.start).log10().floor())
}

fn padded(values: impl Iterator<Item = f64>, share: f64) -> Range<f64> {
    let [low, high] = extent(values);
    // Ticks cannot be placed on a range that is lost in rounding.
    let margin = (share * (high - low)).max(1e-12 * high.abs());
    if margin > 1e-300 && margin.is_finite() { low - margin..high + margin } else { -1.0..1.0 }
}

/// A tick's value, with just enough digits to tell it from its neighbours.
fn tick(value: f64, range: &Range<f64>) -> String {
    let unit = (range.end - range.start).log10().floor() - 2.0;
    if value.abs() < 10f64.powf(unit) {
        return "0".into();
    }
    let digits = (value.abs().log10().floor() - unit).clamp(0.0, 15.0) as usize;
    let value: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    let (plain, short) = (value.to_string(), format!("{value:e}"));
    // The step between ticks decides, so that all on one axis are written alike.
    if (-6.0..4.0).contains(&unit) { plain } else { short }
}

/// XML has no way to hold control characters. The backend escapes the rest.
fn printable(text: &str) -> String {
    let is_allowed = |c: &char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut shown: String = text.chars().filter(is_allowed).take(MAX_LINE_CHARACTERS).collect();
    shown.extend(text.chars().nth(MAX_LINE_CHARACTERS).map(|_| '…'));
    shown
}
