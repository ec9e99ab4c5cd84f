//! The charts of a study, each with a panel for each scientist.

use sealab_charts::{Axis, Figure, Mark, Plot, Series};
use sealab_statistics::Estimate;

use crate::{Cell, Summary};

const TAX: &str = "The error through a sensor less that of the same scientist on exact coordinates, in the same \
    world. Dots are medians, and whiskers 95% intervals from resampling worlds. Errors are shares of a test's extent; \
    0.05 passes. What is 0 or less is drawn at the foot.";
const ERROR: &str = "The error through each sensor, as this study has no episodes on the oracle to take from it. Dots \
    are medians, and whiskers 95% intervals from resampling worlds.";
pub(super) const DECOMPOSITION: &str = "The mean error above that of a fitter which knows the law's form and sees exact \
    coordinates. Measurement is what the sensor costs that fitter on a fixed design. Design is the change when it fits \
    the scientist's own readings instead. Reasoning is the rest. A negative term lies left of zero, and the dot is the \
    sum. Each panel has its own scale.";
pub(super) const CALIBRATION: &str = "The mean share of true values inside the sealed 80% intervals, with 95% intervals. \
    A forfeit, or a forecast with no interval, covers nothing.";

pub(super) fn tax(summary: &Summary) -> Option<Figure> {
    let (title, of): (_, fn(&Cell) -> Option<Estimate>) = if has_tax(summary) {
        ("perception tax", |cell| cell.tax)
    } else {
        ("error", |cell| Some(cell.error))
    };
    let values = summary
        .pooled
        .iter()
        .filter_map(of)
        .flat_map(|estimate| [estimate.value, estimate.low, estimate.high]);
    by_level(summary, of, Axis::log(title, values), None)
}

pub(super) fn tax_caption(summary: &Summary) -> &'static str {
    if has_tax(summary) { TAX } else { ERROR }
}

pub(super) fn calibration(summary: &Summary) -> Option<Figure> {
    by_level(summary, |cell| Some(cell.coverage), Axis::linear("coverage", [0.0, 1.0]), Some(0.8))
}

pub(super) fn decomposition(summary: &Summary) -> Option<Figure> {
    let plot = |cells: &[Cell]| {
        let mut series = Vec::from_iter((0..3).map(|term| Series {
            colour: Some(term),
            mark: Mark::Bars,
            points: Vec::new(),
        }));
        let mut sums = Vec::new();
        for (row, parts) in cells
            .iter()
            .enumerate()
            .filter_map(|(row, cell)| Some((row as f64, cell.decomposition.as_ref()?)))
        {
            let mut ends = [0.0; 2];
            for (bars, term) in
                series.iter_mut().zip([&parts.measurement, &parts.design, &parts.reasoning])
            {
                let end = &mut ends[usize::from(term.mean > 0.0)];
                bars.points.extend([[*end, row], [*end + term.mean, row]]);
                *end += term.mean;
            }
            sums.push([ends[0] + ends[1], row]);
        }
        let x = Axis::linear(
            "mean error",
            series.iter().flat_map(|bars| &bars.points).map(|[x, _]| *x),
        );
        series.push(Series {
            colour: None,
            mark: Mark::Guide,
            points: vec![[0.0, -0.5], [0.0, cells.len() as f64]],
        });
        series.push(Series { colour: None, mark: Mark::Dots, points: sums });
        Plot {
            title: cells[0].scientist.clone(),
            x,
            y: Axis::categories("", cells.iter().map(Cell::view)).reversed(),
            series,
        }
    };
    let rows = panels(summary).next()?.len();
    summary
        .pooled
        .iter()
        .any(|cell| cell.decomposition.as_ref().is_some_and(|parts| parts.episodes > 0))
        .then(|| Figure {
            legend: ["measurement", "design", "reasoning"].map(Into::into).into(),
            plots: panels(summary).map(plot).collect(),
            columns: 1,
            height: 20.0 * rows as f64 + 4.0,
        })
}

fn has_tax(summary: &Summary) -> bool {
    summary.pooled.iter().any(|cell| cell.tax.is_some())
}

fn panels(summary: &Summary) -> impl Iterator<Item = &[Cell]> {
    summary.pooled.chunk_by(|a, b| a.scientist == b.scientist)
}

/// A line for each sensor, across the camera levels. Sensors keep their colours from chart to chart.
fn by_level(
    summary: &Summary,
    of: fn(&Cell) -> Option<Estimate>,
    y: Axis,
    aim: Option<f64>,
) -> Option<Figure> {
    let shown = || {
        summary.pooled.iter().filter(|cell| of(cell).is_some_and(|estimate| estimate.worlds > 0))
    };
    let mut levels = Vec::from_iter(shown().map(|cell| cell.camera));
    levels.sort();
    levels.dedup();
    let mut sensors =
        Vec::from_iter(panels(summary).next()?.iter().map(|cell| cell.sensor.clone()));
    sensors.dedup();
    sensors.sort_by_key(|sensor| {
        !summary.pooled.iter().any(|cell| cell.sensor == *sensor && cell.tax.is_some())
    });
    sensors.retain(|sensor| shown().any(|cell| cell.sensor == *sensor));

    let x = Axis::categories(
        "camera level",
        levels.iter().map(|level| level.map_or("no film".into(), |level| level.to_string())),
    );
    let plot = |cells: &[Cell]| {
        let mut series = Vec::from_iter(aim.map(|aim| Series {
            colour: None,
            mark: Mark::Guide,
            points: vec![[-0.5, aim], [levels.len() as f64, aim]],
        }));
        for (colour, sensor) in sensors.iter().enumerate() {
            // Side by side, so that their whiskers do not hide each other.
            let nudge = 0.4 * ((colour as f64 + 0.5) / sensors.len() as f64 - 0.5);
            let at = |(place, level): (usize, &Option<u8>)| {
                let cell =
                    cells.iter().find(|cell| cell.sensor == *sensor && cell.camera == *level)?;
                Some((place as f64 + nudge, of(cell)?))
            };
            let estimates = Vec::from_iter(levels.iter().enumerate().filter_map(at));
            let points = Vec::from_iter(estimates.iter().map(|(x, estimate)| [*x, estimate.value]));
            let whiskers = estimates
                .iter()
                .flat_map(|(x, estimate)| [[*x, estimate.low], [*x, estimate.high]])
                .collect();
            let marks =
                [(Mark::Whiskers, whiskers), (Mark::Line, points.clone()), (Mark::Dots, points)];
            series.extend(marks.map(|(mark, points)| Series {
                colour: Some(colour),
                mark,
                points,
            }));
        }
        Plot { title: cells[0].scientist.clone(), x: x.clone(), y: y.clone(), series }
    };
    let plots = Vec::from_iter(panels(summary).map(plot));
    let columns = if plots.len() == 4 { 2 } else { 3 };
    (!levels.is_empty()).then_some(Figure { legend: sensors, plots, columns, height: 230.0 })
}
