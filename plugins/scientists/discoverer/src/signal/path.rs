//! The path near which sums of terms are screened.

use std::ops::Range;

use sealab_sdk::{Column, Series};

use super::{Curve, Run, Track, Tracks};
use crate::chart::Chart;
use crate::screen::Points;
use crate::summary::{deviation, mean, median, quantile, scatter, trust};
use crate::text::primed;

/// Rows are thinned to steps of this share of the motion's timescale, while this many are left.
const RESOLUTION: f64 = 0.4;
const ENOUGH_POINTS: usize = 230;

pub struct Path {
    pub stretches: Vec<Stretch>,
    /// The stretches one after another.
    pub points: Points,
    pub noise: Vec<f64>,
    pub spread: Vec<f64>,
    /// The usual time between rows, and the time in which the motion changes much.
    pub step: f64,
    pub timescale: f64,
}

/// An unbroken part of one experiment. Lists have an entry for each coordinate.
pub struct Stretch {
    /// The readings less the curves, and the weight of each.
    pub misses: Vec<Vec<f64>>,
    pub precisions: Vec<Vec<f64>>,
    pub curves: Vec<Curve>,
    /// The true value and velocity in the first row.
    pub known_start: Option<Vec<[f64; 2]>>,
    pub is_simulated: bool,
    inputs: Series,
}

impl Path {
    /// Takes a law's run of each experiment that it follows, and the smoothed readings of the rest.
    /// Nothing if there is too little to go on.
    pub fn new(chart: &Chart, tracks: &Tracks, runs: &[Run]) -> Option<Self> {
        let mut stretches = Vec::new();
        for (index, track) in tracks.tracks.iter().enumerate() {
            let known_start = chart.known_starts.get(index);
            match runs.get(index).filter(|run| chart.is_formula() || tracks.follows(track, run)) {
                Some(run) => {
                    let mut pieces = track.runs(usize::MAX);
                    pieces
                        .iter_mut()
                        .take(1)
                        .filter(|rows| !track.touching[..rows.start].contains(&true))
                        .for_each(|rows| rows.start = 0);
                    let stretch = |rows: Range<usize>| {
                        let curves = (0..run.len())
                            .map(|index| simulated(tracks, track, run, index, &rows))
                            .collect();
                        Stretch {
                            is_simulated: true,
                            ..Stretch::new(track, rows, curves, known_start)
                        }
                    };
                    stretches.extend(pieces.into_iter().map(stretch));
                }
                None => stretches.extend(track.pieces.iter().map(|(rows, curves)| {
                    Stretch::new(track, rows.clone(), curves.clone(), known_start)
                })),
            }
        }
        stretches.retain(|stretch| {
            stretch
                .curves
                .iter()
                .all(|curve| curve.derivatives.iter().flatten().all(|value| value.is_finite()))
        });
        let step = median(
            stretches
                .iter()
                .flat_map(|stretch| stretch.times().windows(2).map(|pair| pair[1] - pair[0])),
        );
        let timescale = |index: usize| {
            let [values, slopes] = [0, 1].map(|primes| {
                joined(&stretches, |stretch| &stretch.curves[index].derivatives[primes])
            });
            deviation(values.iter().copied())
                / mean(slopes.iter().map(|slope| slope * slope)).sqrt()
        };
        let timescale = quantile((0..chart.coordinates.len()).map(timescale), 0.0).max(step);
        let rows: usize = stretches.iter().map(|stretch| stretch.times().len()).sum();
        let stride = if chart.is_formula() {
            1
        } else {
            ((RESOLUTION * timescale / step) as usize).min(rows / ENOUGH_POINTS).max(1)
        };
        stretches.iter_mut().for_each(|stretch| stretch.thin(stride));

        let inputs = stretches.first()?.inputs.keys();
        let mut columns: Series = inputs
            .map(|name| (name.clone(), joined(&stretches, |stretch| &stretch.inputs[name])))
            .collect();
        for (index, coordinate) in chart.coordinates.iter().enumerate() {
            for primes in 0..coordinate.order {
                columns.insert(
                    primed(&coordinate.name, primes),
                    joined(&stretches, |stretch| &stretch.curves[index].derivatives[primes]),
                );
            }
        }
        let (noise, spread, step) =
            (tracks.noise.clone(), tracks.spread.clone(), step * stride as f64);
        Some(Self {
            points: Points::new(columns, &chart.compiled),
            stretches,
            noise,
            spread,
            step,
            timescale,
        })
    }
}

/// One column of every stretch, end to end.
pub fn joined<'a>(stretches: &'a [Stretch], column: impl Fn(&'a Stretch) -> &'a [f64]) -> Column {
    stretches.iter().flat_map(|stretch| column(stretch).iter().copied()).collect()
}

impl Stretch {
    pub fn times(&self) -> &[f64] {
        &self.inputs["t"]
    }

    fn new(
        track: &Track,
        rows: Range<usize>,
        curves: Vec<Curve>,
        known_start: Option<&Vec<[f64; 2]>>,
    ) -> Self {
        let misses = |(readings, curve): (&Vec<f64>, &Curve)| {
            let misses = readings[rows.clone()]
                .iter()
                .zip(&curve.derivatives[0])
                .map(|(reading, value)| reading - value);
            misses.map(|miss| if miss.is_finite() { miss } else { 0.0 }).collect()
        };
        let precisions = |(scales, curve): (&Vec<f64>, &Curve)| {
            scales[rows.clone()]
                .iter()
                .zip(&curve.weights)
                .map(|(scale, weight)| weight / (scale * scale))
                .collect()
        };
        Self {
            misses: track.readings.iter().zip(&curves).map(misses).collect(),
            precisions: track.scales.iter().zip(&curves).map(precisions).collect(),
            curves,
            known_start: known_start.filter(|_| rows.start == 0).cloned(),
            is_simulated: false,
            inputs: track
                .inputs
                .iter()
                .map(|(name, column)| (name.clone(), column[rows.clone()].to_vec().into()))
                .collect(),
        }
    }

    /// Keeps every so many rows, and gives each the readings that are nearest to it.
    fn thin(&mut self, stride: usize) {
        let kept = self.times().len().div_ceil(stride);
        for (misses, precisions) in self.misses.iter_mut().zip(&mut self.precisions) {
            let (mut sums, mut totals) = (vec![0.0; kept], vec![0.0; kept]);
            for (row, (miss, precision)) in misses.iter().zip(&*precisions).enumerate() {
                let later = (row % stride) as f64 / stride as f64;
                for (near, share) in
                    [(row / stride, 1.0 - later), ((row / stride + 1).min(kept - 1), later)]
                {
                    (sums[near], totals[near]) =
                        (sums[near] + share * precision * miss, totals[near] + share * precision);
                }
            }
            *misses = sums
                .iter()
                .zip(&totals)
                .map(|(sum, total)| sum / total.max(f64::MIN_POSITIVE))
                .collect();
            *precisions = totals;
        }
        let derivatives = self.curves.iter_mut().flat_map(|curve| &mut curve.derivatives);
        for column in derivatives.chain(self.inputs.values_mut().map(|column| &mut column.0)) {
            *column = column.iter().copied().step_by(stride).collect();
        }
    }
}

fn simulated(
    tracks: &Tracks,
    track: &Track,
    run: &Run,
    index: usize,
    rows: &Range<usize>,
) -> Curve {
    let derivatives =
        run[index].each_ref().map(|values| values.get(rows.clone()).unwrap_or_default().to_vec());
    let misses = || track.misses(run, index).skip(rows.start).take(rows.len());
    let noise = scatter(misses()).max(tracks.noise[index]);
    Curve { weights: misses().map(|miss| trust(miss / noise)).collect(), derivatives, noise }
}
