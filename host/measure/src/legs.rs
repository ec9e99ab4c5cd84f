//! Cuts a path at its bounces and other breaks, into legs that share one acceleration.

use std::ops::Range;

use crate::path::{Path, Point};
use crate::ranking::inflation;
use crate::regression::{Regression, kinematic, median};
use crate::situations::flight;
use crate::{Quantity, Situation};

/// The search for cuts takes the square of this.
const MAX_ROWS: usize = 800;
const MIN_ROWS: usize = 5;
/// A lens bends a path by this share of its extent, which is no reason for a cut.
const FLOOR: f64 = 0.002;
/// What a new leg costs, and a row that is in none, in variances of a reading.
const LEG_COST: f64 = 60.0;
const STRAY_COST: f64 = 20.0;
/// A leg that covers less than this share of the extent is at rest.
const STILL: f64 = 0.04;
/// Friction makes the way up differ from the way down, by up to this share.
const ALIKE: f64 = 0.3;
/// Legs whose velocities meet within this share of their top speed are one.
const SMOOTH: f64 = 0.2;
/// The share of the moving rows that the legs must hold: without an impact, and with one.
const MIN_SHARE: [f64; 2] = [0.7, 0.4];
/// An acceleration, or a difference of two, is real if it is this many standard errors from none.
const SIGNIFICANT: f64 = 4.0;

pub(crate) struct Legs {
    /// In order of time. What does not share their acceleration is in none.
    pub legs: Vec<Leg>,
    pub acceleration: Point,
    /// The mean square miss of a reading, with each leg's own parabola.
    pub variance: f64,
}

pub(crate) struct Leg {
    pub path: Path,
    /// The position, velocity and acceleration at its first row.
    pub start: [Point; 3],
    /// The variance of a reading over that of the acceleration.
    weight: f64,
}

/// The meeting of two legs, at which the object turned back.
pub(crate) struct Impact {
    /// The index of the leg that follows it.
    pub leg: usize,
    pub place: Point,
    /// The direction of the blow.
    pub normal: Point,
    pub restitution: f64,
}

impl Legs {
    pub fn of(path: &Path) -> Option<Self> {
        let (path, extent) = (path.thinned(MAX_ROWS), path.extent());
        let noise = path.noise().hypot(FLOOR * extent);
        let moving = cut(&path, noise).into_iter().filter_map(|rows| Leg::new(&path, rows));
        let moving = rejoined(&path, moving).into_iter();
        let moving = Vec::from_iter(moving.filter(|leg| leg.path.extent() > STILL * extent));
        let rows = |legs: &[Leg]| legs.iter().map(|leg| leg.path.len()).sum::<usize>() as f64;
        let agree = |a: &Leg, b: &Leg| {
            let doubt = noise * (1.0 / a.weight + 1.0 / b.weight).sqrt();
            (a.start[2] - b.start[2]).norm() < (ALIKE * a.start[2].norm()).max(SIGNIFICANT * doubt)
        };
        // The leg that most of the distance agrees with, and of several such the surest.
        let support = |leg: &Leg| -> f64 {
            moving.iter().filter(|other| agree(leg, other)).map(|other| other.path.extent()).sum()
        };
        let sure = moving.iter().map(|leg| leg.weight).fold(0.0, f64::max);
        let typical = (moving.iter().filter(|leg| leg.weight > 0.01 * sure))
            .max_by(|a, b| support(a).total_cmp(&support(b)).then(a.weight.total_cmp(&b.weight)))?;
        let kept = Vec::from_iter(moving.iter().map(|leg| agree(typical, leg)));
        let all = rows(&moving);
        let legs = Vec::from_iter(moving.into_iter().zip(kept).filter_map(|(l, k)| k.then_some(l)));

        let weight: f64 = legs.iter().map(|leg| leg.weight).sum();
        let acceleration = legs.iter().map(|leg| leg.start[2] * leg.weight).sum::<Point>() / weight;
        let squares: f64 = legs.iter().flat_map(Leg::misses).map(|miss| miss.norm_squared()).sum();
        let spare = (rows(&legs) - 3.0 * legs.len() as f64) * path.dimensions as f64;
        let found = Self { acceleration, variance: squares / spare, legs };
        let least = MIN_SHARE[usize::from(!found.impacts().is_empty())];
        (rows(&found.legs) >= least * all).then_some(found)
    }

    pub fn situation(&self) -> Situation {
        let Quantity { value, stderr } = self.strength();
        let longest = self.legs.iter().max_by(|a, b| a.path.extent().total_cmp(&b.path.extent()));
        let accelerated = longest.filter(|_| value > SIGNIFICANT * stderr);
        accelerated.map_or(Situation::ConstantVelocity, |leg| flight::accelerated(&leg.path))
    }

    /// The size of the acceleration. Legs that disagree widen its error.
    pub fn strength(&self) -> Quantity {
        let direction = self.acceleration.try_normalize(0.0).unwrap_or(Point::x());
        let misses = Vec::from_iter(self.legs.iter().flat_map(Leg::misses));
        let within = self.variance * inflation(&misses, 0.0);
        let weight: f64 = self.legs.iter().map(|leg| leg.weight).sum();
        let apart =
            |leg: &Leg| leg.weight * (leg.start[2] - self.acceleration).dot(&direction).powi(2);
        let between =
            self.legs.iter().map(apart).sum::<f64>() / (self.legs.len() - 1).max(1) as f64;
        Quantity { value: self.acceleration.norm(), stderr: (within.max(between) / weight).sqrt() }
    }

    pub fn impacts(&self) -> Vec<Impact> {
        let impact =
            |(index, [before, after]): (usize, &[Leg; 2])| {
                // The two parabolas are nearest at the moment of the blow.
                let (from, to) = (before.path.times[before.path.len() - 2], after.path.times[1]);
                let apart = |time: f64| (before.at(time).0 - after.at(time).0).norm();
                let moments = (0..=200).map(|step| from + (to - from) * f64::from(step) / 200.0);
                let moment = moments.min_by(|a, b| apart(*a).total_cmp(&apart(*b)))?;
                let ((place, arriving), (_, leaving)) = (before.at(moment), after.at(moment));
                let normal = (leaving - arriving).try_normalize(0.0)?;
                let restitution = -leaving.dot(&normal) / arriving.dot(&normal);
                let is_brief = to - from < before.path.duration().max(after.path.duration());
                let is_blow = (leaving - arriving).norm() > 0.5 * arriving.norm()
                    && arriving.norm() * before.path.duration() > 0.3 * before.path.extent();
                let meets = apart(moment) < 0.1 * before.path.extent();
                (is_brief && is_blow && meets && (0.05..1.1).contains(&restitution))
                    .then_some(Impact { leg: index + 1, place, normal, restitution })
            };
        self.legs.array_windows().enumerate().filter_map(impact).collect()
    }
}

impl Leg {
    fn new(path: &Path, rows: Range<usize>) -> Option<Self> {
        // The row next to a cut may have been taken during the blow.
        let spare = usize::from(rows.len() >= 2 * MIN_ROWS);
        let from = rows.start + if rows.start > 0 { spare } else { 0 };
        Self::along(path.select(from..rows.end - if rows.end < path.len() { spare } else { 0 }))
    }

    fn along(path: Path) -> Option<Self> {
        let mean = |power| path.rows().map(|(t, _)| t.powi(power)).sum::<f64>() / path.len() as f64;
        let [m1, m2, m3, m4] = [1, 2, 3, 4].map(mean);
        // The variance of t² that no line explains.
        let curved = m4 - m2 * m2 - (m3 - m1 * m2).powi(2) / (m2 - m1 * m1);
        let (start, weight) = (path.parabola()?.coefficients, 0.25 * curved * path.len() as f64);
        (weight > 0.0).then_some(Self { path, start, weight })
    }

    /// The position and the velocity at a time.
    pub fn at(&self, time: f64) -> (Point, Point) {
        let ([position, velocity, acceleration], t) = (self.start, time - self.path.times[0]);
        (position + (velocity + 0.5 * t * acceleration) * t, velocity + t * acceleration)
    }

    /// Whether the motion goes on into `next` with no jump, no blow and much the same force.
    fn runs_into(&self, next: &Self) -> bool {
        let meeting = 0.5 * (self.path.times[self.path.len() - 1] + next.path.times[0]);
        let [(here, arriving), (there, leaving)] = [self, next].map(|leg| leg.at(meeting));
        let last = next.at(next.path.times[0] + next.path.duration()).1;
        let slight = SMOOTH * self.start[1].norm().max(arriving.norm()).max(last.norm());
        let shorter = self.path.duration().min(next.path.duration());
        let (force, next_force) = (self.start[2], next.start[2]);
        let alike = 2.0 * ALIKE * force.norm().max(next_force.norm());
        (leaving - arriving).norm() < slight
            && (there - here).norm() < slight * shorter
            && (force - next_force).norm() < alike.max(slight / shorter)
    }

    fn misses(&self) -> impl Iterator<Item = Point> {
        self.path.times.iter().zip(&self.path.points).map(|(time, point)| self.at(*time).0 - point)
    }
}

/// Joins neighbours that were cut apart only because a parabola fits them a little badly.
fn rejoined(path: &Path, legs: impl Iterator<Item = Leg>) -> Vec<Leg> {
    let row = |time: f64| path.times.partition_point(|other| *other < time);
    let mut joined: Vec<Leg> = Vec::new();
    for leg in legs {
        let Some(before) = joined.last_mut() else {
            joined.push(leg);
            continue;
        };
        let rows = before.path.times.iter().chain(&leg.path.times).map(|time| row(*time));
        match before.runs_into(&leg).then(|| Leg::along(path.select(rows))).flatten() {
            Some(both) => *before = both,
            None => joined.push(leg),
        }
    }
    joined
}

pub(crate) fn restitution(impacts: &[Impact]) -> f64 {
    median(impacts.iter().map(|impact| impact.restitution))
}

/// The cheapest way to cover a path with parabolas and stray rows, by dynamic programming.
fn cut(path: &Path, noise: f64) -> Vec<Range<usize>> {
    // For each number of rows: their least cost, and where their last leg began.
    let mut best: Vec<(f64, Option<usize>)> = vec![(0.0, None)];
    for end in 1..=path.len() {
        let mut cheapest = (best[end - 1].0 + STRAY_COST, None);
        let mut regression = Regression::default();
        for from in (0..end).rev() {
            let since = path.times[from] - path.times[end - 1];
            regression.add(kinematic(since), path.points[from] - path.points[end - 1]);
            let Some(parabola) = regression.solve().filter(|_| end - from >= MIN_ROWS) else {
                continue;
            };
            let cost = best[from].0 + LEG_COST + parabola.rss / (noise * noise);
            if cost < cheapest.0 {
                cheapest = (cost, Some(from));
            }
        }
        best.push(cheapest);
    }
    let (mut legs, mut end) = (Vec::new(), path.len());
    while end > 0 {
        legs.extend(best[end].1.map(|from| from..end));
        end = best[end].1.unwrap_or(end - 1);
    }
    legs.reverse();
    legs
}
