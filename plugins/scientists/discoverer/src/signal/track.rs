//! Each experiment's readings as coordinates, cut into pieces along which they are smooth.

use std::ops::Range;

use sealab_sdk::law::Dataset;
use sealab_sdk::{Series, Trial};

use super::spline::{Curve, smooth};
use super::unevenness;
use crate::chart::Chart;
use crate::recordings::BEGAN;
use crate::summary::{deviation, mean, median};

/// A longer run of missing rows is not bridged.
const MAX_GAP: usize = 6;
const MIN_PIECE: usize = 7;
/// Exact readings are weighed as if their noise were this share of their spread.
const LEAST_NOISE: f64 = 1e-4;

#[derive(Clone)]
pub struct Track {
    /// Its time and controls in each row.
    pub inputs: Series,
    /// A column for each coordinate.
    pub readings: Vec<Vec<f64>>,
    /// For each coordinate, the noise in each row over the usual noise.
    pub scales: Vec<Vec<f64>>,
    /// Rows that are left out, because something is touched in them.
    pub touching: Vec<bool>,
    pub pieces: Vec<(Range<usize>, Vec<Curve>)>,
}

#[derive(Clone)]
pub struct Tracks {
    pub tracks: Vec<Track>,
    /// For each coordinate, the standard deviations of its noise and of its readings.
    pub noise: Vec<f64>,
    pub spread: Vec<f64>,
    /// Whether the readings show no noise to speak of.
    pub are_exact: bool,
}

impl Tracks {
    pub fn new(chart: &Chart, data: &[Dataset]) -> Self {
        let track = |dataset: &Dataset| {
            let readings = chart.coordinates_in(dataset, &chart.constants);
            let scales = |column: &Vec<f64>| {
                let uneven =
                    (chart.is_recorded && chart.is_timed).then(|| unevenness(column)).flatten();
                uneven.unwrap_or(vec![1.0; column.len()])
            };
            let mut track = Track {
                scales: readings.iter().map(scales).collect(),
                inputs: inputs(chart, &dataset.trial),
                readings,
                touching: vec![false; dataset.trial.rows()],
                pieces: Vec::new(),
            };
            track.cut(chart);
            track
        };
        Self::of(data.iter().map(track).collect(), chart)
    }

    /// The same readings, cut where `touching` marks a row.
    pub fn cut_at(&self, chart: &Chart, touching: Vec<Vec<bool>>) -> Self {
        let mut tracks = self.tracks.clone();
        for (track, touching) in tracks.iter_mut().zip(touching) {
            track.touching = touching;
            if track.touching.contains(&true) {
                track.cut(chart);
            }
        }
        Self::of(tracks, chart)
    }

    fn of(tracks: Vec<Track>, chart: &Chart) -> Self {
        let measure = |index: usize| {
            let readings = tracks.iter().flat_map(|track| track.readings[index].iter().copied());
            let spread = [deviation(readings.clone()), mean(readings.map(f64::abs))]
                .into_iter()
                .find(|size| *size > 0.0)
                .unwrap_or(1.0);
            let pieces = tracks.iter().flat_map(|track| &track.pieces);
            let noise =
                median(pieces.flat_map(|(rows, curves)| rows.clone().map(|_| curves[index].noise)));
            (noise.max(LEAST_NOISE * spread), spread)
        };
        let (noise, spread): (Vec<f64>, Vec<f64>) =
            (0..chart.coordinates.len()).map(measure).unzip();
        let are_exact = !chart.is_formula()
            && noise.iter().zip(&spread).all(|(noise, spread)| *noise <= LEAST_NOISE * spread);
        Self { tracks, noise, spread, are_exact }
    }
}

impl Track {
    pub fn times(&self) -> &[f64] {
        &self.inputs["t"]
    }

    /// The runs of rows in which nothing is touched and no more than `max_gap` are missing.
    pub fn runs(&self, max_gap: usize) -> Vec<Range<usize>> {
        let seen: Vec<&Vec<f64>> = self.readings.iter().filter(|column| is_seen(column)).collect();
        let is_read = |row: &usize| {
            !self.touching[*row]
                && !seen.is_empty()
                && seen.iter().all(|column| column[*row].is_finite())
        };
        let read: Vec<usize> = (0..self.touching.len()).filter(is_read).collect();
        let joined =
            |a: &usize, b: &usize| b - a - 1 <= max_gap && !self.touching[*a..*b].contains(&true);
        read.chunk_by(joined)
            .filter(|rows| rows.len() >= MIN_PIECE)
            .map(|rows| rows[0]..rows[rows.len() - 1] + 1)
            .collect()
    }

    /// A coordinate's readings, with gaps in place of outliers.
    pub fn cleaned(&self, coordinate: usize) -> Vec<f64> {
        let mut values = self.readings[coordinate].clone();
        for (rows, curves) in &self.pieces {
            let weighted = values[rows.clone()].iter_mut().zip(&curves[coordinate].weights);
            weighted.filter(|(_, weight)| **weight < 0.03).for_each(|(value, _)| *value = f64::NAN);
        }
        values
    }

    fn cut(&mut self, chart: &Chart) {
        let piece = |rows: Range<usize>| {
            let curve = |(column, scales): (&Vec<f64>, &Vec<f64>)| match chart.is_formula()
                || !is_seen(column)
            {
                true => Curve::through(&column[rows.clone()]),
                false => smooth(
                    &self.times()[rows.clone()],
                    &column[rows.clone()],
                    &scales[rows.clone()],
                ),
            };
            (rows.clone(), self.readings.iter().zip(&self.scales).map(curve).collect())
        };
        let runs = if chart.is_formula() {
            Vec::from_iter(std::iter::once(0..self.touching.len()))
        } else {
            self.runs(MAX_GAP)
        };
        self.pieces = runs.into_iter().map(piece).collect();
    }
}

impl Curve {
    /// The readings themselves: for a formula, which needs no derivatives, or if there are none.
    fn through(values: &[f64]) -> Self {
        let weights = values.iter().map(|value| f64::from(value.is_finite())).collect();
        let flat = vec![0.0; values.len()];
        let values =
            values.iter().map(|&value| if value.is_finite() { value } else { 0.0 }).collect();
        Self { derivatives: [values, flat.clone(), flat], weights, noise: 0.0 }
    }
}

/// A camera gives no reading at all of what belongs to no body.
fn is_seen(column: &[f64]) -> bool {
    column.iter().any(|value| value.is_finite())
}

fn inputs(chart: &Chart, trial: &Trial) -> Series {
    match trial {
        Trial::Static { settings } => settings
            .clone()
            .into_iter()
            .chain([("t".into(), vec![0.0; trial.rows()].into())])
            .collect(),
        Trial::Timed { controls, times } => {
            let began = controls.get(BEGAN).unwrap_or(&0.0);
            let steady = chart
                .controls
                .keys()
                .map(|name| (name.clone(), vec![controls[name]; times.len()].into()));
            steady.chain([("t".into(), times.iter().map(|time| time + began).collect())]).collect()
        }
    }
}
