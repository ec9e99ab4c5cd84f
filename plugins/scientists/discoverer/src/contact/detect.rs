//! Finds the surfaces at which bodies stop dead or turn sharply.

use super::{Contact, Gauge, Surface};
use crate::chart::Chart;
use crate::linear::least_squares;
use crate::signal::{Track, Tracks};
use crate::summary::{median, quantile};

/// Readings within this many standard deviations of each other may be of one place.
const SAME_PLACE: f64 = 3.5;
/// The fewest rows at rest that make a stop.
const MIN_REST: usize = 4;
/// A stop within this many pixels of a marked body is taken to be against it.
const NEAR_BODY: f64 = 90.0;
/// The rows on each side of a turn that show its shape.
const ARM: usize = 7;
/// How far the change of speed at the turns must stand above the noise, in standard deviations.
const MIN_SHARPNESS: f64 = 1.3;

/// A least value of a clearance, seen as two straight arms and a common bend.
struct Turn {
    track: usize,
    row: usize,
    level: f64,
    /// The clearance lost in a row before it, and gained in a row after.
    speeds: [f64; 2],
    bend: f64,
}

/// A surface at which a body turns.
struct Suspect {
    sharpness: f64,
    contact: Contact,
    /// The tracks and rows that touch it.
    rows: Vec<(usize, usize)>,
}

/// The surfaces that stop a body for good, and how many rows of each track come before that.
pub fn stops(chart: &Chart, tracks: &Tracks) -> (Vec<Contact>, Vec<usize>) {
    let mut kept: Vec<usize> = tracks.tracks.iter().map(|track| track.times().len()).collect();
    let mut contacts = Vec::new();
    for surface in Surface::all(chart)
        .into_iter()
        .filter(|surface| !matches!(surface.gauge, Gauge::FromBody(_)))
    {
        let body = chart
            .bodies
            .iter()
            .find(|body| body.contains(&surface.body[0]))
            .unwrap_or(&surface.body);
        let noise = tracks.noise[surface.body[0]];
        let clearances: Vec<Vec<f64>> =
            tracks.tracks.iter().map(|track| surface.clearance(track)).collect();
        let rest = |index: usize| {
            let (row, is_abrupt) = rest_of(&tracks.tracks[index], body, &tracks.noise)?;
            Some((median(clearances[index][row..].iter().copied()), is_abrupt))
        };
        let lowest = quantile(clearances.iter().flatten().copied(), 0.002);
        let uncut = (0..kept.len()).filter(|&index| kept[index] == clearances[index].len());
        let rests: Vec<(f64, bool)> = uncut
            .filter_map(rest)
            .filter(|(level, _)| *level < lowest + (SAME_PLACE + 1.0) * noise)
            .collect();
        let level = median(rests.iter().map(|(level, _)| *level));
        let is_marked = matches!(&surface.gauge, Gauge::FromPlace(place) if chart.is_marked(&surface.body, place));
        let is_against_body = is_marked && (SAME_PLACE * noise..NEAR_BODY).contains(&level);
        if is_against_body || rests.iter().filter(|(_, is_abrupt)| *is_abrupt).count() >= 2 {
            for (kept, clearance) in kept.iter_mut().zip(&clearances) {
                let is_touching = |row: &usize| clearance[*row] < level + 2.0 * noise;
                let touch = (0..*kept).skip_while(is_touching).find(is_touching);
                *kept = touch.map_or(*kept, |row| row.saturating_sub(1).max(1));
            }
            // The law shows the level as a number, so it keeps no digits that are only noise.
            let scale = 10f64.powf((1.0 - noise.log10()).ceil().min(7.0));
            let numbers = vec![surface.side * (level * scale).round() / scale];
            contacts.push(Contact { numbers, surface });
        }
    }
    (contacts, kept)
}

/// The row from which a body stays put to the end, and whether it arrived at full speed.
fn rest_of(track: &Track, body: &[usize], noise: &[f64]) -> Option<(usize, bool)> {
    let columns: Vec<Vec<f64>> = body.iter().map(|&index| track.cleaned(index)).collect();
    let rows = columns[0].len();
    let ends: Vec<f64> = columns
        .iter()
        .map(|column| median(column[rows.saturating_sub(MIN_REST + 1)..].iter().copied()))
        .collect();
    let away = |row: usize| {
        (0..body.len())
            .map(|axis| ((columns[axis][row] - ends[axis]) / noise[body[axis]]).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let is_away = |row: usize| away(row) > SAME_PLACE + 0.5;
    let first = 1 + (1..rows).rev().find(|&row| is_away(row) && is_away(row - 1))?;
    // At a steady speed the distance doubles with the time left, and in a gentle stop it grows faster.
    let is_abrupt =
        first >= 8 && away(first - 4) > 3.0 * SAME_PLACE && away(first - 8) < 2.6 * away(first - 4);
    (rows - first >= MIN_REST).then_some((first, is_abrupt))
}

/// The surfaces at which a body may have bounced, and for each track the rows that touch them.
/// A smooth turn can look the same, so only a fit can confirm them.
pub fn bounces(chart: &Chart, tracks: &Tracks) -> (Vec<Contact>, Vec<Vec<bool>>) {
    let mut suspects: Vec<Suspect> =
        Surface::all(chart).into_iter().filter_map(|surface| suspect(surface, tracks)).collect();
    suspects.sort_by(|a, b| b.sharpness.total_cmp(&a.sharpness));
    let mut touching: Vec<Vec<bool>> =
        tracks.tracks.iter().map(|track| vec![false; track.times().len()]).collect();
    let mut contacts = Vec::new();
    for Suspect { contact, rows, .. } in suspects {
        // A bounce shows in several gauges, and most sharply in its own.
        if 3 * rows.iter().filter(|(track, row)| touching[*track][*row]).count() < 2 * rows.len() {
            rows.into_iter().for_each(|(track, row)| touching[track][row] = true);
            contacts.push(contact);
        }
    }
    (contacts, touching)
}

fn suspect(surface: Surface, tracks: &Tracks) -> Option<Suspect> {
    let between_bodies = matches!(surface.gauge, Gauge::FromBody(_));
    let noise = tracks.noise[surface.body[0]] * if between_bodies { 2f64.sqrt() } else { 1.0 };
    let clearances: Vec<Vec<f64>> =
        tracks.tracks.iter().map(|track| surface.clearance(track)).collect();
    let mut turns: Vec<Turn> = clearances
        .iter()
        .enumerate()
        .flat_map(|(track, values)| {
            (0..values.len()).filter_map(move |row| Turn::at(track, values, row))
        })
        .collect();
    let lowest = quantile(clearances.iter().flatten().copied(), 0.001);
    turns.retain(|turn| {
        (turn.level - lowest).abs() < (SAME_PLACE + 1.0) * noise + 0.7 * turn.speeds[0].abs()
    });
    let is_sharp = |turn: &&Turn| {
        turn.speeds[0] > 0.0 && turn.speeds[0] + turn.speeds[1] > 1.4 * turn.bend * ARM as f64
    };
    let sharp: Vec<&Turn> = turns.iter().filter(is_sharp).collect();
    let [before, after] =
        [0, 1].map(|arm| sharp.iter().map(|turn| turn.speeds[arm] * turn.speeds[0]).sum::<f64>());
    // With arms of this length, the sum of a turn's speeds is about as uncertain as one reading.
    let sharpness = sharp.iter().map(|turn| turn.speeds[0] + turn.speeds[1]).sum::<f64>()
        / noise
        / (sharp.len() as f64).sqrt();
    if !(sharpness > MIN_SHARPNESS && 2 * sharp.len() >= turns.len()) {
        return None;
    }
    let level = median(sharp.iter().map(|turn| turn.level));
    let mut rows: Vec<(usize, usize)> = turns
        .iter()
        .flat_map(|turn| (turn.row - 1..=turn.row + 1).map(|row| (turn.track, row)))
        .collect();
    for (track, values) in clearances.iter().enumerate() {
        let margin = 2.5 * noise + 0.01 * tracks.spread[surface.body[0]];
        rows.extend(
            (0..values.len()).filter(|&row| values[row] < level + margin).map(|row| (track, row)),
        );
    }
    let numbers = [surface.side * level, (after / before).clamp(0.05, 1.0)]
        .into_iter()
        .chain(between_bodies.then_some(0.5))
        .collect();
    let is_round = matches!(surface.gauge, Gauge::FromPlace(_));
    // Where a round wall and a flat one fit alike, the flat one is the likelier.
    let sharpness = if is_round { 0.75 * sharpness } else { sharpness };
    Some(Suspect { sharpness, contact: Contact { surface, numbers }, rows })
}

impl Turn {
    fn at(track: usize, values: &[f64], row: usize) -> Option<Self> {
        let near = |reach: usize| {
            (row.saturating_sub(reach)..values.len().min(row + reach + 1))
                .filter(|&row| values[row].is_finite())
        };
        let is_least = values[row].is_finite()
            && near(ARM - 2).all(|other| (values[other], other) >= (values[row], row));
        let rows: Vec<usize> = near(ARM).filter(|_| is_least).collect();
        if rows.iter().filter(|other| **other < row).count() < 3
            || rows.iter().filter(|other| **other > row).count() < 3
        {
            return None;
        }
        let target: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
        let fit = |shift: i32| {
            let vertex = row as f64 + 0.2 * f64::from(shift);
            let column = |shape: fn(f64) -> f64| {
                rows.iter().map(|&row| shape(row as f64 - vertex)).collect()
            };
            let (c, squares) = least_squares(
                &[|_| 1.0, |lag: f64| (-lag).max(0.0), |lag: f64| lag.max(0.0), |lag| lag * lag]
                    .map(column),
                &target,
            );
            (
                squares,
                Self {
                    track,
                    row: vertex.round() as usize,
                    level: c[0],
                    speeds: [c[1], c[2]],
                    bend: c[3],
                },
            )
        };
        (-7..=7).map(fit).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, turn)| turn)
    }
}
