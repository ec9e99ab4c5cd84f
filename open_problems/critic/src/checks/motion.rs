//! How one object moves.

use std::f64::consts::{PI, TAU};

use sealab_statistics::{mean, rounded};

use super::turns::{principal, turning_points};
use super::{Judged, Judgement};
use crate::plan::{Direction, Shape};
use crate::subject::{Path, Point, Row, distance};

/// A jump is so many times as fast as any of so many steps on each side of it.
const JUMP: f64 = 2.0;
const NEIGHBOURS: usize = 3;
/// A move in one direction is at least this share of the whole path.
const NOTICEABLE: f64 = 0.1;
/// A path has a shape if it strays from it by this share of its extent, and lacks it at twice that.
const STRAY: f64 = 0.015;

pub fn continuous(path: &Path<'_>) -> Judged {
    let steps = Vec::from_iter(
        path.rows
            .array_windows()
            .map(|[a, b]: &[Row; 2]| (distance(a.place, b.place), b.time - a.time)),
    );
    let excess = |index: usize| {
        let others = (index.saturating_sub(NEIGHBOURS)..steps.len().min(index + NEIGHBOURS + 1))
            .filter(|&own| own != index);
        let mut speeds = Vec::from_iter(others.map(|own| steps[own].0 / steps[own].1));
        speeds.sort_by(f64::total_cmp);
        // Something that jumps may jump straight back, so the fastest step is no measure.
        steps[index].0 - JUMP * speeds[speeds.len() - 2] * steps[index].1
    };
    let worst = (0..steps.len())
        .max_by(|&a, &b| excess(a).total_cmp(&excess(b)))
        .expect("it has several rows");
    let ([from, to], picture) =
        ([path.rows[worst], path.rows[worst + 1]], path.picture(&[worst, worst + 1]));
    if excess(worst) < 2.0 * path.travel() {
        path.require_good()?;
        return Ok(Judgement::new(
            true,
            "no step is far longer than those around it".into(),
            picture,
        ));
    }
    // A tracker alone may have gone over to something else, and much can happen in a long gap.
    let is_sure = to.frame - from.frame <= NEIGHBOURS
        && path
            .subject
            .sightings
            .as_ref()
            .is_some_and(|own| [from, to].iter().all(|row| own.whole_at(row.frame).is_some()));
    let measured = format!(
        "it jumps {:.0} px at {:.2} s{}",
        steps[worst].0,
        to.time,
        if is_sure { "" } else { ", or its track does" }
    );
    Ok(Judgement::new(is_sure.then_some(false), measured, picture).between(from.frame, to.frame))
}

/// By its furthest excursion, so that going up and then down does not cancel.
pub fn moves(
    path: &Path<'_>,
    direction: Option<Direction>,
    least: Option<f64>,
    scale: Option<f64>,
) -> Judged {
    let (rows, mut best, mut start) = (path.rows, (0.0, 0, 0), 0);
    let progress = |from: usize, to: usize| {
        let [x, y] = [0, 1].map(|axis| rows[to].place[axis] - rows[from].place[axis]);
        direction.map_or(x.hypot(y), |direction| [-x, x, -y, y][direction as usize])
    };
    for row in 0..rows.len() {
        match progress(start, row) {
            ..0.0 => start = row,
            gone if gone > best.0 => best = (gone, start, row),
            _ => {}
        }
    }
    let ((gone, from, to), per_unit) = (best, scale.unwrap_or(1.0));
    let needed =
        least.map_or(path.travel().max(NOTICEABLE * path.extent()), |least| least * per_unit);
    let holds = ((gone - needed).abs() > 3.0 * path.noise).then_some(gone > needed);
    if holds == Some(false) {
        path.require_good()?;
    }
    let unit = if scale.is_some() { "m" } else { "px" };
    let measured = format!(
        "it goes {} {unit}, and {} would count",
        rounded(gone / per_unit, 3),
        rounded(needed / per_unit, 3)
    );
    Ok(Judgement::new(holds, measured, path.picture(&[from, to]))
        .between(rows[from].frame, rows[to].frame))
}

pub fn shape(path: &Path<'_>, shape: Shape) -> Judged {
    path.require_good()?;
    let (picture, extent) = (path.picture(&[0, path.rows.len() - 1]), path.extent());
    if extent < 2.0 * path.travel() {
        return Ok(Judgement::new(false, format!("it stays within {extent:.1} px"), picture));
    }
    let (allowed, [along, across]) = ((STRAY * extent).max(3.0 * path.noise), principal(path));
    let (off_line, turns) = (
        rms(across.iter().copied()),
        turning_points(&along, path.travel().max(NOTICEABLE * extent)).len(),
    );
    let (name, stray, lacks) = match shape {
        Shape::BackAndForth => {
            return Ok(Judgement::new(turns >= 2, format!("it turns back {turns} times"), picture));
        }
        Shape::Straight => ("line", off_line, None),
        Shape::Parabola => {
            ("parabola", off_parabola(path), (off_line < allowed).then_some("it keeps to a line"))
        }
        Shape::Circle => {
            let (stray, swept) = off_circle(path);
            (
                "circle",
                stray,
                (swept < 1.5 * PI).then_some("it goes less than three quarters of the way round"),
            )
        }
    };
    let measured =
        format!("it strays {stray:.1} px from the best {name}, and {allowed:.1} is allowed");
    let holds = (!(allowed..2.0 * allowed).contains(&stray)).then_some(stray < allowed);
    Ok(lacks.map_or(Judgement::new(holds, measured, picture.clone()), |why| {
        Judgement::new(false, why.into(), picture)
    }))
}

fn off_parabola(path: &Path<'_>) -> f64 {
    let times = Vec::from_iter(
        path.rows.iter().map(|row| row.time - path.rows[0].time).map(|time| [time, time * time]),
    );
    let [x, y] =
        [0, 1].map(|axis| rms(regress(&times, &Vec::from_iter(path.along(axis))).1.into_iter()));
    x.hypot(y)
}

/// With the angle that it sweeps.
fn off_circle(path: &Path<'_>) -> (f64, f64) {
    let places = Vec::from_iter(path.rows.iter().map(|row| row.place));
    let centre = regress(&places, &Vec::from_iter(places.iter().map(|[x, y]| x * x + y * y)))
        .0
        .map(|slope| 0.5 * slope);
    let radii = || places.iter().map(|&place| distance(place, centre));
    let (radius, angle) = (mean(radii()), |[x, y]: Point| (y - centre[1]).atan2(x - centre[0]));
    let turns =
        places.array_windows().map(|&[a, b]| (angle(b) - angle(a) + PI).rem_euclid(TAU) - PI);
    let swept = turns.sum::<f64>().abs();
    if swept.is_finite() {
        (rms(radii().map(|own| own - radius)), swept)
    } else {
        (f64::INFINITY, 0.0)
    }
}

/// The two slopes of least squares with a constant, and its residuals.
fn regress(inputs: &[Point], outputs: &[f64]) -> (Point, Vec<f64>) {
    let (centre, level) = (
        [0, 1].map(|axis| mean(inputs.iter().map(|own| own[axis]))),
        mean(outputs.iter().copied()),
    );
    let rows =
        || inputs.iter().zip(outputs).map(|([u, v], z)| [u - centre[0], v - centre[1], z - level]);
    let sum = |a: usize, b: usize| rows().map(|row| row[a] * row[b]).sum::<f64>();
    let determinant = sum(0, 0) * sum(1, 1) - sum(0, 1).powi(2);
    let slopes = [[0, 1], [1, 0]].map(|[own, other]| {
        (sum(own, 2) * sum(other, other) - sum(other, 2) * sum(0, 1)) / determinant
    });
    (slopes, rows().map(|[u, v, z]| z - slopes[0] * u - slopes[1] * v).collect())
}

fn rms(values: impl Iterator<Item = f64>) -> f64 {
    mean(values.map(|own| own * own)).sqrt()
}
