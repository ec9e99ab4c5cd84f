//! When things happen, and in what order.

use std::ops::Range;

use sealab_sdk::{Annotation, Operation};

use super::pairs::Pair;
use super::presence::{boxed, shows};
use super::{Judged, Judgement, stretches, turns};
use crate::evidence::{Evidence, Lack};
use crate::plan::{Event, described};
use crate::subject::{LASTING, Path, Row, distance};

/// Two windows may overlap by this share of the shorter, and still be in order.
const OVERLAP: f64 = 0.25;

/// In seconds.
type Window = [f64; 2];

#[derive(Default)]
pub struct Occurrences {
    windows: Vec<Window>,
    /// Why there may be more, if there may.
    doubt: Option<Lack>,
    remark: String,
    picture: Annotation,
}

pub fn find(
    event: &Event,
    evidence: &Evidence<'_>,
    frames: &Range<usize>,
) -> Result<Occurrences, Lack> {
    let (path, times) = (|name: &str| evidence.subject(name)?.path(frames), &evidence.video.times);
    let timed = |ends: Vec<[usize; 2]>| {
        Vec::from_iter(ends.into_iter().map(|own| own.map(|frame| times[frame])))
    };
    let of_rows = |path: Path<'_>, ends: Vec<[usize; 2]>| Occurrences {
        picture: path.picture(&Vec::from_iter(ends.iter().map(|[first, last]| (first + last) / 2))),
        windows: ends.iter().map(|own| own.map(|row| path.rows[row].time)).collect(),
        doubt: path.require_good().err(),
        remark: String::new(),
    };
    Ok(match event {
        Event::Starts(of) | Event::Stops(of) | Event::Moves(of) => {
            let path = path(of)?;
            let (last, start, rest) = (
                path.rows.len() - 1,
                departure(&path, path.rows.iter()),
                departure(&path, path.rows.iter().rev()),
            );
            let ends = match event {
                Event::Starts(_) => start.map(|row| [row, row + 1]),
                Event::Stops(_) => rest
                    .filter(|rows| rows + 1 >= LASTING * path.stride)
                    .map(|rows| [last - rows - 1, last - rows]),
                _ => start.zip(rest).map(|(row, rows)| [row, (last - rows).max(row)]),
            };
            of_rows(path, Vec::from_iter(ends))
        }
        Event::Bounces(of) => {
            let path = path(of)?;
            let (impacts, unsure) = turns::bounces(&path);
            let mut found = of_rows(path, impacts.iter().map(|row| [row - 1, row + 1]).collect());
            let doubt = Lack::Unknown(format!(
                "{} bounces are clear, and {unsure} turns are too quick or too slight to tell",
                impacts.len()
            ));
            found.doubt = found.doubt.or((unsure > 0).then_some(doubt));
            found
        }
        Event::Contact([of, other]) => {
            let pair = Pair::of(path(of)?, path(other)?)?;
            let (step, share) = pair.closest();
            let remark = format!(
                "; at their closest, they are {share:.2} times as far apart as when they touch"
            );
            Occurrences {
                windows: timed(pair.contacts()),
                doubt: pair.require_unbroken().err(),
                remark,
                picture: pair.picture(step),
            }
        }
        Event::Appears(of) | Event::Disappears(of) => {
            let reading = evidence.reading_of(of, Operation::Count)?;
            let mut seen = stretches(frames.clone(), |frame| reading.count(frame) > 0);
            // A short lapse is the detector's.
            seen.dedup_by(|later, earlier| {
                (later.start - earlier.end < LASTING).then(|| earlier.end = later.end).is_some()
            });
            let changes = seen
                .iter()
                .filter(|own| own.len() >= LASTING)
                .map(|own| if matches!(event, Event::Appears(_)) { own.start } else { own.end });
            let changes = Vec::from_iter(changes.filter(|frame| {
                (frames.start + LASTING..=frames.end.saturating_sub(LASTING)).contains(frame)
            }));
            let frame = changes.first().copied().unwrap_or(frames.start);
            Occurrences {
                windows: timed(changes.iter().map(|&frame| [frame - 1, frame]).collect()),
                picture: boxed(frame, reading.detections(frame)),
                ..Occurrences::default()
            }
        }
        Event::Text(text) => {
            let reading = evidence.reading(&Operation::Text.into())?;
            let shown = stretches(frames.clone(), |frame| shows(reading, frame, text));
            let frame = shown.first().map_or(frames.start, |own| own.start);
            Occurrences {
                windows: timed(shown.iter().map(|own| [own.start, own.end - 1]).collect()),
                picture: boxed(frame, reading.detections(frame)),
                ..Occurrences::default()
            }
        }
        Event::Sound | Event::Described(_) => {
            let task = if let Event::Described(words) = event {
                described(words)
            } else {
                Operation::Sound.into()
            };
            let mut windows = evidence.reading(&task)?.found.windows.clone();
            windows
                .retain(|&[from, to]| to >= times[frames.start] && from <= times[frames.end - 1]);
            windows.sort_by(|a, b| a[0].total_cmp(&b[0]));
            let frame = windows.first().map_or(frames.start, |own| frame_at(times, own[0]));
            Occurrences { windows, picture: boxed(frame, &[]), ..Occurrences::default() }
        }
    })
}

/// With no count wanted, once or more will do.
pub fn happens(
    Occurrences { windows, doubt, remark, picture }: Occurrences,
    wanted: Option<usize>,
    evidence: &Evidence<'_>,
) -> Judged {
    let is_settled = wanted.map_or(!windows.is_empty(), |wanted| windows.len() > wanted);
    doubt.filter(|_| !is_settled).map_or(Ok(()), Err)?;
    let holds = wanted.map_or(!windows.is_empty(), |wanted| windows.len() == wanted);
    let (Some(first), Some(last)) = (windows.first(), windows.last()) else {
        return Ok(Judgement::new(holds, format!("it never happens{remark}"), picture));
    };
    let often =
        if windows.len() == 1 { "once,".into() } else { format!("{} times, first", windows.len()) };
    let [from, to] = [first[0], last[1]].map(|time| frame_at(&evidence.video.times, time));
    Ok(Judgement::new(holds, format!("it happens {often} {}{remark}", said(*first)), picture)
        .between(from, to))
}

/// Of the first time that one event happens, and the times that another does.
pub fn order(
    events: [&Event; 2],
    evidence: &Evidence<'_>,
    frames: &Range<usize>,
    rule: fn(Window, &[Window]) -> Option<bool>,
) -> Judged {
    let [first, second] = [find(events[0], evidence, frames)?, find(events[1], evidence, frames)?];
    for (which, own) in [("first", &first), ("second", &second)] {
        if own.windows.is_empty() {
            return own.doubt.clone().map_or(
                Ok(Judgement::new(
                    false,
                    format!("the {which} never happens"),
                    own.picture.clone(),
                )),
                Err,
            );
        }
    }
    let (one, other, times) = (first.windows[0], second.windows[0], &evidence.video.times);
    let [from, to] = [one[0].min(other[0]), one[1].max(other[1])].map(|time| frame_at(times, time));
    let picture = Annotation {
        frame: frame_at(times, one[0].max(other[0])),
        boxes: [first.picture.boxes, second.picture.boxes].concat(),
        trail: [first.picture.trail, second.picture.trail].concat(),
    };
    let measured = format!("the first is {}, and the second {}", said(one), said(other));
    Ok(Judgement::new(rule(one, &second.windows), measured, picture).between(from, to))
}

/// Two instants that coincide would be in both orders, so they are in neither.
pub fn is_before(first: Window, others: &[Window]) -> Option<bool> {
    let second = others[0];
    let slack = OVERLAP * (first[1] - first[0]).min(second[1] - second[0]);
    let (forward, backward) = (first[1] <= second[0] + slack, second[1] <= first[0] + slack);
    (forward != backward).then_some(forward)
}

pub fn is_during([from, to]: Window, others: &[Window]) -> Option<bool> {
    let slack = OVERLAP * (to - from);
    let is_inside = others.iter().any(|other| other[0] - slack <= from && to <= other[1] + slack);
    (is_inside || others.iter().all(|other| to < other[0] || other[1] < from)).then_some(is_inside)
}

/// The last of these rows that is still at the first one's place, if it ever travels from there.
fn departure<'a>(path: &Path<'_>, rows: impl Iterator<Item = &'a Row>) -> Option<usize> {
    let places = Vec::from_iter(rows.map(|row| row.place));
    let gone = places.iter().position(|&place| distance(place, places[0]) > path.travel())?;
    places[..gone].iter().rposition(|&place| {
        distance(place, places[0]) < (5.0 * path.noise).max(0.15 * path.subject.radius())
    })
}

fn frame_at(times: &[f64], time: f64) -> usize {
    times.partition_point(|own| *own < time).min(times.len() - 1)
}

fn said([from, to]: Window) -> String {
    format!("from {from:.2} to {to:.2} s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_takes_windows_that_barely_overlap() {
        assert_eq!(is_before([0.0, 1.0], &[[0.8, 2.0]]), Some(true));
        assert_eq!(is_before([0.8, 2.0], &[[0.0, 1.0]]), Some(false));
        assert_eq!(is_before([0.0, 1.0], &[[0.7, 2.0]]), None);
        assert_eq!(is_before([1.0, 1.0], &[[1.0, 1.0]]), None);
        let outer = [[0.0, 1.0], [3.0, 5.0]];
        assert_eq!(
            [[3.5, 4.0], [1.5, 2.0], [2.0, 4.0]].map(|own| is_during(own, &outer)),
            [Some(true), Some(false), None]
        );
    }
}
