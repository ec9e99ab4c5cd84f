//! The path near which sums of terms are screened.

use std::ops::Range;

use sealab_sdk::{Column, Series};

use super::{Curve, Run, Track, Tracks};
use crate::chart::Chart;
use crate::screen::Points;
use crate::summary::{deviation, mean, median, quantile, scatter, trust};
use crate::text::primed;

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
    pub times: Vec<f64>,
    pub readings: Vec<Vec<f64>>,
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
        let joined = |column: &dyn Fn(&Stretch) -> &[f64]| {
            stretches.iter().flat_map(|stretch| column(stretch).iter().copied()).collect::<Column>()
        };
        let mut columns: Series = stretches
            .first()?
            .inputs
            .keys()
            .map(|name| (name.clone(), joined(&|stretch| &stretch.inputs[name])))
            .collect();
        for (index, coordinate) in chart.coordinates.iter().enumerate() {
            for primes in 0..coordinate.order {
                columns.insert(
                    primed(&coordinate.name, primes),
                    joined(&|stretch| &stretch.curves[index].derivatives[primes]),
                );
            }
        }
        let step = median(
            stretches
                .iter()
                .flat_map(|stretch| stretch.times.windows(2).map(|pair| pair[1] - pair[0])),
        );
        let timescale = |index: usize| {
            let [values, slopes] =
                [0, 1].map(|primes| joined(&|stretch| &stretch.curves[index].derivatives[primes]));
            deviation(values.iter().copied())
                / mean(slopes.iter().map(|slope| slope * slope)).sqrt()
        };
        let timescale = quantile((0..chart.coordinates.len()).map(timescale), 0.0).max(step);
        let (noise, spread) = (tracks.noise.clone(), tracks.spread.clone());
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

impl Stretch {
    fn new(
        track: &Track,
        rows: Range<usize>,
        curves: Vec<Curve>,
        known_start: Option<&Vec<[f64; 2]>>,
    ) -> Self {
        Self {
            times: track.times()[rows.clone()].into(),
            readings: track.readings.iter().map(|column| column[rows.clone()].into()).collect(),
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
    let misses =
        || track.readings[index][rows.clone()].iter().zip(&derivatives[0]).map(|(a, b)| a - b);
    let noise = scatter(misses()).max(tracks.noise[index]);
    Curve { weights: misses().map(|miss| trust(miss / noise)).collect(), derivatives, noise }
}
