//! Where a path turns back: its bounces, and whether its swings die down.

use sealab_statistics::{mean, median};

use super::{Judged, Judgement};
use crate::evidence::Lack;
use crate::subject::Path;

/// In radii, the least swing that is told from a wobble.
const HOP: f64 = 0.3;
/// How many times as hard as in the rest of its legs it turns: at an impact, and at most in a swing.
const SHARP: f64 = 3.0;
const SMOOTH: f64 = 1.6;
const PARTS: usize = 5;
/// A turn at a shallower slope than this may be no more than an error of the track.
const GRAZING: f64 = 0.25;
/// A shorter leg cannot show whether its ends are sharp.
const FEWEST_ROWS: usize = 4;
/// Perspective alone can change a swing by this share.
const SLACK: f64 = 0.02;

/// The rows of the impacts, and how many more there may be.
pub fn bounces(path: &Path<'_>) -> (Vec<usize>, usize) {
    let (mut impacts, mut unsure) = (Vec::new(), 0);
    for axis in 0..2 {
        let values = Vec::from_iter(path.along(axis));
        let time = |row: usize| path.rows[row].time;
        let ends = [vec![0], turning_points(&values, hop(path)), vec![values.len() - 1]].concat();
        for &[start, turn, end] in ends.array_windows() {
            if (turn - start).min(end - turn) < FEWEST_ROWS
                || path.rows[turn + 2].frame - path.rows[turn - 2].frame > 6 * path.stride
            {
                unsure += 1;
                continue;
            }
            // Velocities are taken over a share of a leg, which evens out noise and spans a soft blow.
            let rows = ((turn - start).min(end - turn) / PARTS).max(1);
            let velocity = |from: usize| {
                (values[from + rows] - values[from]) / (time(from + rows) - time(from))
            };
            let turning = |from: usize, to: usize| {
                (velocity(to) - velocity(from)).abs() / (time(to) - time(from))
            };
            let elsewhere = (start..turn - 2 * rows)
                .chain(turn + 1..=end - 2 * rows)
                .map(|row| turning(row, row + rows));
            // The impact falls within one of the two steps beside the turn.
            let sharpness = turning(turn - 1 - rows, turn + 1) / median(elsewhere);
            let [first, last] = [turn - 1 - rows, turn + 1 + rows].map(|row| path.rows[row].place);
            let is_deep = (first[axis] + last[axis] - 2.0 * values[turn]).abs()
                > GRAZING * (last[1 - axis] - first[1 - axis]).abs();
            match sharpness {
                SHARP.. if is_deep => impacts.push(turn),
                SMOOTH.. => unsure += 1,
                _ => {}
            }
        }
    }
    impacts.sort_unstable();
    impacts.dedup_by(|later, earlier| *later - *earlier <= 2);
    (impacts, unsure)
}

pub fn damping(path: &Path<'_>) -> Judged {
    // Not the longest axis, as a ball that bounces along would seem to drift on that.
    let axes = [0, 1]
        .map(|axis| Vec::from_iter(path.along(axis)))
        .map(|values| (turning_points(&values, hop(path)), values));
    let swung = |(turns, values): &(Vec<usize>, Vec<f64>)| {
        turns.array_windows().map(|&[a, b]| (values[a] - values[b]).abs()).sum::<f64>()
    };
    let (mut turns, values) =
        axes.into_iter().max_by(|a, b| swung(a).total_cmp(&swung(b))).expect("there are two");
    let step = |row: usize| {
        [row.saturating_sub(1), (row + 1).min(values.len() - 1)]
            .map(|other| (values[other] - values[row]).abs())
            .into_iter()
            .fold(0.0, f64::max)
    };
    let span = values.iter().copied().fold(f64::MIN, f64::max)
        - values.iter().copied().fold(f64::MAX, f64::min);
    // One that is let go from rest starts at a turn.
    if step(0) < SLACK * span {
        turns.insert(0, 0);
    }
    // By how much each reach passes the one before on its side, and how surely that is known.
    let changes = turns.array_windows().map(|&[first, between, second]| {
        let doubt = 4.0 * path.noise
            + SLACK * (values[first] - values[between]).abs()
            + step(first).max(step(second));
        (
            (values[second] - values[first]) * (values[first] - values[between]).signum(),
            doubt,
            [first, second],
        )
    });
    // One side gains what the other loses if the whole motion drifts.
    let all = Vec::from_iter(changes.clone());
    if all.array_windows().any(|[a, b]| a.0 * b.0 < 0.0 && a.0.abs() > a.1 && b.0.abs() > b.1) {
        return Err(Lack::Unknown(
            "its swings drift, so their reach says nothing of their size".into(),
        ));
    }
    let said = |by: f64, rows: [usize; 2], words: &str, holds: bool| {
        let measured =
            format!("at {:.2} s it {words} by {:.1} px", path.rows[rows[1]].time, by.abs());
        Ok(Judgement::new(holds, measured, path.picture(&rows))
            .between(path.rows[rows[0]].frame, path.rows[rows[1]].frame))
    };
    if let Some((by, _, rows)) =
        changes.clone().filter(|(by, doubt, _)| by > doubt).max_by(|a, b| a.0.total_cmp(&b.0))
    {
        return said(by, rows, "passes its last reach", false);
    }
    for side in 0..2 {
        let own = Vec::from_iter(changes.clone().skip(side).step_by(2));
        let (Some(first), Some(last)) = (own.first(), own.last()) else { continue };
        let total: f64 = own.iter().map(|own| own.0).sum();
        if -total > first.1.max(last.1) {
            return said(total, [first.2[0], last.2[1]], "falls short of its first reach", true);
        }
    }
    Err(Lack::Unknown(format!("its {} turns show no clear change", turns.len())))
}

/// The rows at which values turn back, between swings of at least this size.
pub fn turning_points(values: &[f64], least: f64) -> Vec<usize> {
    let (mut turns, mut furthest, mut sign) = (Vec::new(), 0, 0.0);
    for (row, value) in values.iter().enumerate() {
        let change = value - values[furthest];
        if sign * change > 0.0 {
            furthest = row;
        } else if change.abs() > least {
            turns.extend((sign != 0.0).then_some(furthest));
            (furthest, sign) = (row, change.signum());
        }
    }
    turns
}

/// Its places along its longest axis, and across it.
pub fn principal(path: &Path<'_>) -> [Vec<f64>; 2] {
    let centre = [0, 1].map(|axis| mean(path.along(axis)));
    let offsets =
        || path.rows.iter().map(|row| [row.place[0] - centre[0], row.place[1] - centre[1]]);
    let (sine, cosine) = (0.5
        * mean(offsets().map(|[x, y]| 2.0 * x * y))
            .atan2(mean(offsets().map(|[x, y]| x * x - y * y))))
    .sin_cos();
    [[cosine, sine], [-sine, cosine]].map(|[u, v]| offsets().map(|[x, y]| u * x + v * y).collect())
}

fn hop(path: &Path<'_>) -> f64 {
    (HOP * path.subject.radius()).max(8.0 * path.noise)
}
