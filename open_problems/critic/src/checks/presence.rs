//! Whether things are there, how many, and whether they stay.

use std::collections::BTreeSet;
use std::ops::Range;

use sealab_sdk::{Annotation, Detection};

use super::{Judged, Judgement, stretches};
use crate::evidence::{Evidence, Reading};
use crate::subject::{LASTING, Path, Subject, distance};

/// A count stands if it is reached in this share of the frames in which anything is seen.
const SUSTAINED: f64 = 0.25;
const LAPSES: f64 = 0.05;
const MAX_QUOTED: usize = 5;

/// With no number wanted, any but none will do.
pub fn count(reading: &Reading, frames: &Range<usize>, wanted: Option<usize>) -> Judged {
    let with = |least: usize| stretches(frames.clone(), |frame| reading.count(frame) >= least);
    let total = |least: usize| with(least).iter().map(Range::len).sum::<usize>();
    let lasts = |least: usize| with(least).iter().any(|own| own.len() >= LASTING.min(frames.len()));
    // Things hide each other, and detections are patchy, so the commonest count would be too low.
    let most = frames.clone().map(|frame| reading.count(frame)).max().unwrap_or(0).min(1000);
    let count = (1..=most)
        .rfind(|&least| lasts(least) && total(least) as f64 >= SUSTAINED * total(1) as f64)
        .unwrap_or(0);
    let holds = match wanted {
        _ if count == 0 && most > 0 => None,
        Some(wanted) if wanted > count && lasts(wanted) => None,
        _ => Some(wanted.map_or(count > 0, |wanted| wanted == count)),
    };
    let frame =
        frames.clone().find(|&frame| reading.count(frame) == count.max(1)).unwrap_or(frames.start);
    let measured = match most {
        0 => format!("none is in any of {} frames", frames.len()),
        _ => format!(
            "{} seen at once, in {} of {} frames",
            count.max(1),
            total(count.max(1)),
            frames.len()
        ),
    };
    Ok(Judgement::new(holds, measured, boxed(frame, reading.detections(frame))))
}

pub fn permanent(path: &Path<'_>, evidence: &Evidence<'_>) -> Judged {
    let (subject, rows) = (path.subject, path.rows);
    let row_at = |frame: usize| rows.partition_point(|row| row.frame <= frame).saturating_sub(1);
    let is_detected = |frame| subject.sightings.as_ref().is_some_and(|own| own.at(frame).is_some());
    let is_missing = |frame| !is_detected(frame) && !subject.is_seen_in(frame);
    // A detector that often misses what the tracker sees cannot vouch for an absence.
    let is_trusted = rows.iter().filter(|row| !is_detected(row.frame)).count() as f64
        <= LAPSES * rows.len() as f64;
    let mut doubt = None;
    for gap in stretches(rows[0].frame + 1..path.frames.end, is_missing)
        .into_iter()
        .filter(|gap| gap.len() >= LASTING)
    {
        let (row, frame) = (row_at(gap.start - 1), gap.start - 1);
        let (last, before) = (rows[row], rows[row.saturating_sub(1)]);
        let step = distance(last.place, before.place) * (gap.start - last.frame) as f64
            / (last.frame - before.frame).max(1) as f64;
        if subject.is_near_the_edge(last.shown, step) {
            continue;
        }
        let is_covered = |other: &Subject| {
            let near = |own: &Detection| {
                distance(own.centre, last.shown) < other.radius() + subject.radius() + step
            };
            other.name != subject.name
                && other.sightings.as_ref().and_then(|own| own.at(frame)).is_some_and(near)
        };
        // What goes behind something dwindles first, unless it crosses its own width in a frame.
        let is_sudden = step < 1.2 * subject.radius()
            && subject.sightings.as_ref().is_some_and(|own| own.whole_at(frame).is_some());
        let what =
            format!("for {} frames from {:.2} s", gap.len(), evidence.video.times[gap.start]);
        let picture = Annotation { frame: gap.start + 1, ..path.picture(&[row]) };
        if is_sudden && is_trusted && !evidence.subjects().any(is_covered) {
            return Ok(Judgement::new(
                false,
                format!("it is whole and in the open, and then gone {what}"),
                picture,
            )
            .between(frame, gap.end - 1));
        }
        doubt.get_or_insert(
            Judgement::new(None, format!("it is lost {what}, and may be hidden"), picture)
                .between(frame, gap.end - 1),
        );
    }
    let stays = format!("it is never missing for {LASTING} frames while in view");
    Ok(doubt.unwrap_or_else(|| Judgement::new(true, stays, path.picture(&[rows.len() - 1]))))
}

pub fn text(reading: &Reading, frames: &Range<usize>, wanted: &str) -> Judged {
    let showing = Vec::from_iter(frames.clone().filter(|&frame| shows(reading, frame, wanted)));
    if let (Some(&first), Some(&last)) = (showing.first(), showing.last()) {
        let measured = format!("it is read in {} of {} frames", showing.len(), frames.len());
        return Ok(Judgement::new(true, measured, boxed(first, reading.detections(first)))
            .between(first, last));
    }
    let lines = BTreeSet::from_iter(
        frames
            .clone()
            .flat_map(|frame| reading.detections(frame))
            .map(|line| format!("\"{}\"", line.text)),
    );
    let read = if lines.is_empty() {
        "nothing".into()
    } else {
        Vec::from_iter(lines.into_iter().take(MAX_QUOTED)).join(", ")
    };
    let frame = frames.clone().find(|&frame| reading.count(frame) > 0).unwrap_or(frames.start);
    Ok(Judgement::new(
        false,
        format!("{} frames read {read}", frames.len()),
        boxed(frame, reading.detections(frame)),
    ))
}

/// Word for word and letter for letter, over any ends of lines.
pub fn shows(reading: &Reading, frame: usize, wanted: &str) -> bool {
    let (words, wanted) = (
        Vec::from_iter(
            reading.detections(frame).iter().flat_map(|line| line.text.split_whitespace()),
        ),
        Vec::from_iter(wanted.split_whitespace()),
    );
    words.windows(wanted.len().max(1)).any(|own| own == wanted)
}

pub fn boxed(frame: usize, detections: &[Detection]) -> Annotation {
    Annotation {
        frame,
        boxes: detections.iter().map(|own| own.bounds).collect(),
        trail: Vec::new(),
    }
}
