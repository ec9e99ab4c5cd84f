//! Finds the moment at which an object that was held still is let go.

use crate::path::Path;
use crate::regression::{kinematic, regress};

/// An object has surely left once it is this share of its path's extent away.
const AWAY: f64 = 0.15;
/// The fewest rows at rest, and in motion, from which a release can be told.
const MIN_ROWS: usize = 3;
const MAX_TRIED: usize = 400;
/// What a rest must gain in -2 log likelihood over motion from the very first row.
const DECISIVE: f64 = 16.0;
/// An object at rest strays by less than this share of the extent, or else by its noise.
const STILL: f64 = 0.03;

/// How many rows come before the release. Of the later path, only its extent is used.
pub(crate) fn rows_at_rest(path: &Path) -> usize {
    let extent = path.extent();
    let is_away = |row: usize| (path.points[row] - path.points[0]).norm() > AWAY * extent;
    let left = (1..path.len() - 2).find(|&row| (row..row + 3).all(is_away));
    let Some(left) = left.filter(|left| *left >= MIN_ROWS) else { return 0 };
    let early = path.select(0..left + 2);

    // Still until `moment`, and uniformly accelerated from then on, perhaps after a kick.
    let misfit = |moment: f64| {
        let rows = early.times.iter().zip(&early.points);
        regress(rows.map(|(time, p)| (kinematic((time - moment).max(0.0)), p - early.points[0])))
            .map_or(f64::INFINITY, |solution| solution.rss)
    };
    let last = early.len() - MIN_ROWS;
    let tried = (1..=last).rev().step_by(last.div_ceil(MAX_TRIED));
    let moments = |row: usize| {
        let (before, after) = (early.times[row - 1], early.times[row]);
        [0.0, 0.25, 0.5, 0.75].map(|share| (row, misfit(before + share * (after - before))))
    };
    let Some((rest, least)) = tried.flat_map(moments).min_by(|a, b| a.1.total_cmp(&b.1)) else {
        return 0;
    };
    let gain = early.readings() as f64 * (misfit(early.times[0]) / least).ln();
    let held = early.select(0..rest);
    let is_still = held.extent() <= (STILL * extent).max(6.0 * held.noise());
    if rest > 1 && gain > DECISIVE && is_still { rest } else { 0 }
}
