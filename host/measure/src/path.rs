//! Positions in order of time, without gaps, and the axes that they are fitted in.

use nalgebra::{Rotation2, Vector2};
use sealab_sdk::law::Dataset;
use sealab_sdk::{Column, Series, Trial, Values};

use crate::regression::{Solution, kinematic, median, quantile, regress};

/// With one coordinate, the second is 0.
pub(crate) type Point = Vector2<f64>;

/// What laws call the coordinates along a path and across it.
pub(crate) const AXES: [&str; 2] = ["u", "v"];
/// A path is straight if it is this narrow for its length.
const STRAIGHT: f64 = 0.015;

#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// They rise.
    pub times: Vec<f64>,
    pub points: Vec<Point>,
    pub confidence: Option<Column>,
    /// How many coordinates were read.
    pub dimensions: usize,
}

/// Axes that turn with a path, so that no result depends on how the camera was held.
#[derive(Clone, Copy)]
pub(crate) struct Axes {
    centre: Point,
    pub turn: Rotation2<f64>,
}

impl Path {
    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn readings(&self) -> usize {
        self.len() * self.dimensions
    }

    pub fn duration(&self) -> f64 {
        self.times[self.len() - 1] - self.times[0]
    }

    /// How far a time is beyond the last row, in durations.
    pub fn lead(&self, time: f64) -> f64 {
        (time - self.times[self.len() - 1]) / self.duration()
    }

    /// Each point with its time since the first.
    pub fn rows(&self) -> impl Iterator<Item = (f64, Point)> + Clone {
        self.times.iter().zip(&self.points).map(|(time, point)| (time - self.times[0], *point))
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows = Vec::from_iter(rows);
        Self {
            times: rows.iter().map(|&row| self.times[row]).collect(),
            points: rows.iter().map(|&row| self.points[row]).collect(),
            confidence: self.confidence.as_ref().map(|column| column.select(&rows)),
            dimensions: self.dimensions,
        }
    }

    pub fn thinned(&self, most: usize) -> Self {
        self.select((0..self.len()).step_by(self.len().div_ceil(most)))
    }

    /// The length and the width of the path, which a few wild readings do not change.
    pub fn size(&self) -> Point {
        let (_, own) = self.in_own_axes();
        Point::from_fn(|axis, _| {
            let at = |share| quantile(own.points.iter().map(|point| point[axis]), share);
            at(0.97) - at(0.03)
        })
    }

    pub fn extent(&self) -> f64 {
        self.size().norm()
    }

    pub fn is_straight(&self) -> bool {
        let size = self.size();
        size.y <= (STRAIGHT * size.x).max(5.0 * self.noise())
    }

    /// The standard deviation of a reading, from what a cubic through its neighbours misses.
    pub fn noise(&self) -> f64 {
        let miss = |(times, points): (&[f64; 5], &[Point; 5])| {
            let weights = [0, 1, 2, 3, 4].map(|row| {
                let others = (0..5).filter(|other| *other != row);
                others.map(|other| (times[4] - times[0]) / (times[row] - times[other])).product()
            });
            let sum: Point = points.iter().zip(weights).map(|(point, w): (_, f64)| point * w).sum();
            sum.norm() / weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt()
        };
        let misses = self.times.array_windows().zip(self.points.array_windows()).map(miss);
        median(misses) / self.median_miss()
    }

    /// The median length of a Gaussian miss, in standard deviations.
    pub fn median_miss(&self) -> f64 {
        if self.dimensions == 1 { 0.6745 } else { 1.1774 }
    }

    /// The position, velocity and acceleration at the first row, if the last never changes.
    pub fn parabola(&self) -> Option<Solution> {
        regress(self.rows().map(|(time, point)| (kinematic(time), point)))
    }

    pub fn in_own_axes(&self) -> (Axes, Self) {
        let centre = self.points.iter().sum::<Point>() / self.len() as f64;
        let offsets = || self.points.iter().map(|point| point - centre);
        let doubled = offsets().map(|p| Point::new(p.x * p.x - p.y * p.y, 2.0 * p.x * p.y));
        let doubled: Point = doubled.sum();
        let turn = Rotation2::new(0.5 * doubled.y.atan2(doubled.x));
        let points = offsets().map(|offset| turn.inverse() * offset).collect();
        (Axes { centre, turn }, Self { points, ..self.clone() })
    }

    pub fn columns(&self, names: &[impl AsRef<str>]) -> Series {
        let column = |axis| self.points.iter().map(|point| point[axis]).collect();
        (0..self.dimensions).map(|axis| (names[axis].as_ref().into(), column(axis))).collect()
    }

    /// The readings, with their times counted from the first.
    pub fn dataset(&self, names: &[impl AsRef<str>]) -> Dataset {
        let values = self.columns(names);
        let trusted = |name: &String| Some((name.clone(), self.confidence.clone()?));
        let confidence = values.keys().filter_map(trusted).collect();
        Dataset { trial: trial(&self.times, self.times[0]), values, confidence }
    }
}

impl Axes {
    /// A run of a law, in the coordinates that were read.
    pub fn restore(&self, run: &Series, names: &[String]) -> Series {
        let points = Vec::from_iter(points_of(run).map(|point| self.centre + self.turn * point));
        let column = |axis| points.iter().map(|point| point[axis]).collect();
        names.iter().enumerate().map(|(axis, name)| (name.clone(), column(axis))).collect()
    }
}

pub(crate) fn points_of(run: &Series) -> impl Iterator<Item = Point> {
    let (along, across) = (&run[AXES[0]], run.get(AXES[1]));
    (0..along.len()).map(move |row| Point::new(along[row], across.map_or(0.0, |v| v[row])))
}

pub(crate) fn trial(times: &[f64], origin: f64) -> Trial {
    Trial::Timed { controls: Values::new(), times: times.iter().map(|t| t - origin).collect() }
}
