//! Two objects together.

use std::ops::Range;

use sealab_sdk::Annotation;

use super::presence::boxed;
use super::{Judged, Judgement};
use crate::evidence::{Lack, Reading};
use crate::plan::Relation;
use crate::subject::{LASTING, Path, Point, distance};

/// A relation holds throughout if it fails in no more than this share of the frames.
const LAPSES: f64 = 0.1;
/// These are distances of the centres, as shares of that at which the two touch.
const TOUCHING: f64 = 1.12;
const INSIDE: f64 = 0.5;
const NEAR: f64 = 3.0;
/// Over a longer gap, a straight line is no guide to where they went.
const LONGEST_GAP: usize = 8;

pub struct Pair<'a> {
    pub paths: [Path<'a>; 2],
    /// For each frame that has both: their rows, and the first's place less the second's.
    offsets: Vec<([usize; 2], Point)>,
}

impl<'a> Pair<'a> {
    pub fn of(first: Path<'a>, second: Path<'a>) -> Result<Self, Lack> {
        let offsets = Vec::from_iter(first.rows.iter().enumerate().filter_map(|(index, row)| {
            let other = second.rows.binary_search_by_key(&row.frame, |own| own.frame).ok()?;
            Some((
                [index, other],
                [0, 1].map(|axis| row.place[axis] - second.rows[other].place[axis]),
            ))
        }));
        match offsets.len() {
            ..LASTING => Err(Lack::Unknown("the two are hardly ever seen together".into())),
            _ => Ok(Self { paths: [first, second], offsets }),
        }
    }

    pub fn relation(&self, relation: Relation) -> Judged {
        let doubt = 3.0 * self.paths[0].noise.hypot(self.paths[1].noise);
        let margin = |&(_, offset): &(_, Point)| match relation {
            Relation::Near | Relation::InFrontOf => {
                NEAR * self.touching(offset) - distance(offset, [0.0; 2])
            }
            _ => [-offset[0], offset[0], -offset[1], offset[1]][relation as usize],
        };
        // To be beside something is to be past its edge, and to be past its centre is not clearly to fail.
        let edge = if relation == Relation::Near {
            0.0
        } else {
            self.paths[1].subject.half(relation as usize / 2 % 2)
        };
        let share = |sign: f64, least: f64| {
            self.offsets.iter().filter(|own| sign * margin(own) > least).count() as f64
                / self.offsets.len() as f64
        };
        let holds = if share(-1.0, doubt) > LAPSES {
            Some(false)
        } else {
            (share(1.0, doubt.max(edge)) >= 1.0 - LAPSES).then_some(true)
        };
        if holds == Some(true) {
            self.require_good()?;
        }
        let worst = (0..self.offsets.len())
            .min_by(|&a, &b| margin(&self.offsets[a]).total_cmp(&margin(&self.offsets[b])));
        Ok(Judgement::new(
            holds,
            format!(
                "it holds in {:.0}% of {} frames",
                100.0 * share(1.0, doubt.max(edge)),
                self.offsets.len()
            ),
            self.picture(worst.unwrap_or(0)),
        ))
    }

    pub fn solid(&self) -> Judged {
        let (step, share) = self.closest();
        let [from, to] = [step, step + 1].map(|own| self.frame(own));
        // One hides the other for as long as they overlap, and then there is no room to go round.
        let is_close = |index: usize| {
            distance(self.offsets[index].1, [0.0; 2])
                < TOUCHING * self.touching(self.offsets[index].1)
        };
        let holds = if share > INSIDE {
            self.require_good().map(|()| Some(true))?
        } else {
            (to - from <= LONGEST_GAP || is_close(step) && is_close(step + 1)).then_some(false)
        };
        let measured =
            format!("at their closest, they are {share:.2} times as far apart as when they touch");
        Ok(Judgement::new(holds, measured, self.picture(step)).between(from, to))
    }

    /// The first and the last frame of each meeting.
    pub fn contacts(&self) -> Vec<[usize; 2]> {
        let velocity = |step: usize| {
            let (from, to) = (self.offsets.get(step)?.1, self.offsets.get(step + 1)?.1);
            Some([0, 1].map(|axis| {
                (to[axis] - from[axis]) / (self.frame(step + 1) - self.frame(step)) as f64
            }))
        };
        let touches = |step: usize| {
            // A blow between two frames shows only in how they come and go.
            let blow = step
                .checked_sub(1)
                .and_then(velocity)
                .zip(velocity(step + 1))
                .map(|(before, after)| (distance(before, after), distance(before, [0.0; 2])));
            let unseen =
                blow.filter(|(change, speed)| change > speed).map_or(0.0, |(_, speed)| 0.6 * speed);
            self.nearest(step) < TOUCHING + unseen / self.touching(self.offsets[step].1)
        };
        super::stretches(0..self.offsets.len() - 1, touches)
            .into_iter()
            .map(|steps| [self.frame(steps.start), self.frame(steps.end)])
            .collect()
    }

    /// The step in which they are closest, and how close.
    pub fn closest(&self) -> (usize, f64) {
        (0..self.offsets.len() - 1)
            .map(|step| (step, self.nearest(step)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .expect("it has several")
    }

    /// They may have met in any gap.
    pub fn require_unbroken(&self) -> Result<(), Lack> {
        let [first, second] = [0, 1].map(|own| &self.paths[own].frames);
        let seen = (0..self.offsets.len()).map(|index| self.frame(index));
        let ends = Vec::from_iter(
            [first.start.max(second.start)]
                .into_iter()
                .chain(seen)
                .chain([first.end.min(second.end)]),
        );
        let gap = ends
            .array_windows()
            .map(|[from, to]| to - from)
            .max()
            .filter(|frames| *frames > LASTING + 1);
        gap.map_or(Ok(()), |frames| {
            Err(Lack::Unknown(format!("the two are not both in view for {} frames", frames - 1)))
        })
    }

    fn require_good(&self) -> Result<(), Lack> {
        self.paths.iter().try_for_each(Path::require_good)
    }

    pub fn picture(&self, index: usize) -> Annotation {
        let [mut first, second] =
            [0, 1].map(|own| self.paths[own].picture(&[self.offsets[index].0[own]]));
        first.boxes.extend(second.boxes);
        first.trail.extend(second.trail);
        first
    }

    /// On a straight line from one frame to the next.
    fn nearest(&self, step: usize) -> f64 {
        let ([x, y], [next_x, next_y]) = (self.offsets[step].1, self.offsets[step + 1].1);
        let (u, v) = (next_x - x, next_y - y);
        let share = (-(x * u + y * v) / (u * u + v * v).max(1e-9)).clamp(0.0, 1.0);
        let offset = [x + share * u, y + share * v];
        distance(offset, [0.0; 2]) / self.touching(offset)
    }

    fn touching(&self, offset: Point) -> f64 {
        self.paths.iter().map(|path| path.subject.reach(offset)).sum()
    }

    fn frame(&self, index: usize) -> usize {
        self.paths[0].rows[self.offsets[index].0[0]].frame
    }
}

pub fn in_front(readings: [&Reading; 2], frames: &Range<usize>) -> Judged {
    let both = |frame: usize| match readings.map(|own| own.detections(frame)) {
        [[first], [second]] => Some((frame, [first.clone(), second.clone()])),
        _ => None,
    };
    let seen = Vec::from_iter(frames.clone().filter_map(both));
    let (frame, pair) =
        seen.first().ok_or_else(|| Lack::Unknown("no frame has just one of each".into()))?;
    let share = seen.iter().filter(|(_, [first, second])| first.depth < second.depth).count()
        as f64
        / seen.len() as f64;
    Ok(Judgement::new(
        share >= 1.0 - LAPSES,
        format!("it is the nearer in {:.0}% of {} frames", 100.0 * share, seen.len()),
        boxed(*frame, pair),
    ))
}
