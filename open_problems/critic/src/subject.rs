//! One object through a video: the tracker's places, with the detector's where those are missing.

use std::ops::Range;

use sealab_sdk::{Annotation, Detection, Track, VideoCard};
use sealab_statistics::median;

use crate::evidence::{Lack, Reading};

pub type Point = [f64; 2];

/// So many frames in a row make a sighting, or an absence.
pub const LASTING: usize = 3;
/// A detection with this share of the usual area is not partly hidden.
const WHOLE: f64 = 0.75;
/// A look-alike that is in one place in this share of the frames is scenery.
const RESTING: f64 = 0.8;
/// In more frames than this share, several matches make an object ambiguous.
const CROWDED: f64 = 0.2;
/// A track that has this share of its frames can show that something did not happen.
const GOOD: f64 = 0.7;
const FEWEST_ROWS: usize = 5;
/// In pixels.
const LEAST_NOISE: f64 = 0.3;
const USUAL_RADIUS: f64 = 10.0;

/// The detection that is the object, in each frame from `first`.
pub struct Sightings {
    pub first: usize,
    pub frames: Vec<Option<Detection>>,
    area: f64,
}

pub struct Subject {
    pub name: String,
    /// From the first frame in which it was looked for.
    first: usize,
    rows: Vec<Row>,
    /// The frames that have a place, the repeated ones too.
    seen: Vec<usize>,
    pub sightings: Option<Sightings>,
    /// Half its width and its height, which are equal if it is round.
    half: Point,
    is_round: bool,
    size: Point,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub frame: usize,
    pub time: f64,
    /// In square pixels, y down, without the camera's shake.
    pub place: Point,
    /// As in the picture.
    pub shown: Point,
}

/// A subject's rows within a claim's frames.
pub struct Path<'a> {
    pub subject: &'a Subject,
    pub rows: &'a [Row],
    pub frames: Range<usize>,
    /// The standard deviation of a place.
    pub noise: f64,
    /// The frames from one row to the next, which are several if the video repeats its frames.
    pub stride: usize,
}

impl Sightings {
    pub fn of(name: &str, Reading { first, found }: &Reading) -> Result<Self, Lack> {
        let mut frames = found.frames.clone();
        let seen = |frames: &[Vec<Detection>], least: usize| {
            frames.iter().filter(|own| own.len() >= least).count()
        };
        let is_crowded =
            |frames: &[Vec<Detection>]| seen(frames, 2) as f64 > CROWDED * seen(frames, 1) as f64;
        match seen(&frames, 1) {
            0 => {
                return Err(Lack::Absent(format!(
                    "`{name}` is in none of {} frames",
                    frames.len()
                )));
            }
            1..LASTING => return Err(Lack::Unknown(format!("`{name}` is only glimpsed"))),
            _ => {}
        }
        if is_crowded(&frames) {
            let samples = Vec::from_iter(found.frames.iter().step_by(frames.len().div_ceil(32)));
            let rests = |own: &Detection| {
                let is_there = |others: &&&Vec<Detection>| {
                    others
                        .iter()
                        .any(|other| distance(own.centre, other.centre) < 0.3 * own.area.sqrt())
                };
                samples.iter().filter(is_there).count() as f64 >= RESTING * samples.len() as f64
            };
            frames.iter_mut().for_each(|own| own.retain(|own| !rests(own)));
            if is_crowded(&frames) || seen(&frames, 1) < LASTING {
                return Err(Lack::Unknown(format!(
                    "several things match `{name}`; a `tap` would tell them apart"
                )));
            }
        }
        let frames = Vec::from_iter(
            frames.into_iter().map(|own| own.into_iter().max_by(|a, b| a.area.total_cmp(&b.area))),
        );
        Ok(Self {
            first: *first,
            area: median(frames.iter().flatten().map(|own| own.area)),
            frames,
        })
    }

    pub fn at(&self, frame: usize) -> Option<&Detection> {
        self.frames.get(frame.checked_sub(self.first)?)?.as_ref()
    }

    pub fn whole_at(&self, frame: usize) -> Option<&Detection> {
        self.at(frame).filter(|own| own.area >= WHOLE * self.area)
    }

    pub fn first_whole(&self) -> (usize, Detection) {
        (self.first..)
            .find_map(|frame| Some((frame, self.whole_at(frame)?.clone())))
            .expect("the median one is whole")
    }
}

impl Subject {
    /// `track` begins at the frame `first`.
    pub fn new(
        name: &str,
        video: &VideoCard,
        first: usize,
        track: &Track,
        sightings: Option<Sightings>,
    ) -> Self {
        let detections = || sightings.iter().flat_map(|own| own.frames.iter().flatten());
        let side = |axis: usize| {
            median(detections().map(|own| 0.5 * (own.bounds[axis + 2] - own.bounds[axis])))
                * [video.pixel_aspect, 1.0][axis]
        };
        let is_round = sightings
            .as_ref()
            .is_none_or(|own| own.area * video.pixel_aspect < 3.5 * side(0) * side(1));
        let radius = if sightings.is_some() {
            side(0).min(side(1))
        } else {
            track.width.map_or(USUAL_RADIUS, |width| 0.5 * width)
        };
        let row = |index: usize| {
            let frame = first + index;
            let is_cut = track.border.as_ref().is_some_and(|border| border[index]);
            let tracked = Some([track.x[index], track.y[index]])
                .filter(|[x, y]| (x + y).is_finite() && !is_cut);
            let shown = match (tracked, sightings.as_ref().and_then(|own| own.whole_at(frame))) {
                (Some(place), Some(seen)) if distance(place, seen.centre) > radius => seen.centre,
                (place, seen) => place.or(seen.map(|own| own.centre))?,
            };
            let [x, y] = [0, 1].map(|axis| {
                shown[axis]
                    - track
                        .shake
                        .as_ref()
                        .map(|shake| shake[axis][index])
                        .filter(|own| own.is_finite())
                        .unwrap_or(0.0)
            });
            Some(Row { frame, time: video.times[frame], place: [x * video.pixel_aspect, y], shown })
        };
        let all = Vec::from_iter((0..track.x.len()).filter_map(row));
        let (rows, seen) = (without_repeats(&all), all.iter().map(|row| row.frame).collect());
        let half = if is_round { [radius; 2] } else { [side(0), side(1)] };
        Self {
            name: name.into(),
            first,
            rows,
            seen,
            half,
            is_round,
            size: video.size.map(|side| side as f64),
            sightings,
        }
    }

    pub fn path(&self, frames: &Range<usize>) -> Result<Path<'_>, Lack> {
        let [first, end] =
            [frames.start, frames.end].map(|end| self.rows.partition_point(|row| row.frame < end));
        let rows = &self.rows[first..end];
        if rows.len() < FEWEST_ROWS {
            return Err(Lack::Unknown(format!(
                "`{}` was followed in only {} frames",
                self.name,
                rows.len()
            )));
        }
        let moves = self.rows.array_windows().filter(|[a, b]| distance(a.place, b.place) > 1.0);
        let stride = (median(moves.map(|[a, b]| (b.frame - a.frame) as f64)) as usize).max(1);
        // Smooth motion leaves little in a third difference, and noise √20 times itself.
        let runs = self
            .rows
            .array_windows()
            .filter(|[a, _, _, d]: &&[Row; 4]| d.frame - a.frame == 3 * stride);
        let jerks = runs.flat_map(|[a, b, c, d]| {
            [0, 1].map(|axis| {
                (d.place[axis] - 3.0 * c.place[axis] + 3.0 * b.place[axis] - a.place[axis]).abs()
            })
        });
        let noise = (1.48 * median(jerks) / 20f64.sqrt()).max(LEAST_NOISE);
        Ok(Path {
            subject: self,
            rows,
            frames: frames.start.max(self.first)..frames.end,
            noise,
            stride,
        })
    }

    pub fn is_seen_in(&self, frame: usize) -> bool {
        self.seen.binary_search(&frame).is_ok()
    }

    pub fn half(&self, axis: usize) -> f64 {
        self.half[axis]
    }

    pub fn radius(&self) -> f64 {
        self.half[0].min(self.half[1])
    }

    /// From its centre to its edge, in the direction of an offset.
    pub fn reach(&self, offset: Point) -> f64 {
        let [x, y] =
            [0, 1].map(|axis| self.half[axis] * distance(offset, [0.0; 2]) / offset[axis].abs());
        if self.is_round { self.radius() } else { x.min(y).min(self.half[0].hypot(self.half[1])) }
    }

    /// Whether it could leave the picture from here, in a few steps of this length.
    pub fn is_near_the_edge(&self, shown: Point, step: f64) -> bool {
        (0..2).any(|axis| {
            shown[axis].min(self.size[axis] - shown[axis]) < 2.0 * (self.half[axis] + step)
        })
    }

    pub fn box_at(&self, [x, y]: Point) -> [f64; 4] {
        [x - self.half[0], y - self.half[1], x + self.half[0], y + self.half[1]]
    }
}

impl Path<'_> {
    /// A lost track cannot show that something did not happen.
    pub fn require_good(&self) -> Result<(), Lack> {
        let ([first, second, ..], [.., before, last]) = (self.rows, self.rows) else {
            unreachable!("it has several rows")
        };
        let is_out = |end: &Row, next: &Row| {
            self.subject.is_near_the_edge(end.shown, distance(end.place, next.place))
        };
        let start = if is_out(first, second) { first.frame } else { self.frames.start };
        let end = if is_out(last, before) { last.frame + 1 } else { self.frames.end };
        let seen = (start..end).filter(|&frame| self.subject.is_seen_in(frame)).count();
        let lost = || {
            Lack::Unknown(format!(
                "`{}` was followed in only {seen} of {} frames",
                self.subject.name,
                end - start
            ))
        };
        (seen as f64 >= GOOD * (end - start) as f64).then_some(()).ok_or_else(lost)
    }

    /// The diagonal of the box around it.
    pub fn extent(&self) -> f64 {
        let [x, y] = [0, 1].map(|axis| {
            self.along(axis).fold(f64::MIN, f64::max) - self.along(axis).fold(f64::MAX, f64::min)
        });
        x.hypot(y)
    }

    pub fn along(&self, axis: usize) -> impl Iterator<Item = f64> + Clone {
        self.rows.iter().map(move |row| row.place[axis])
    }

    /// The least displacement that counts as a move.
    pub fn travel(&self) -> f64 {
        (0.75 * self.subject.radius()).max(6.0 * self.noise)
    }

    /// Its trail, with a box around it in these rows, on the frame of the last of them.
    pub fn picture(&self, rows: &[usize]) -> Annotation {
        Annotation {
            frame: self.rows[rows.last().copied().unwrap_or(0)].frame,
            boxes: rows.iter().map(|&row| self.subject.box_at(self.rows[row].shown)).collect(),
            trail: self.rows.iter().map(|row| row.shown).collect(),
        }
    }
}

pub fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// A frame that is shown twice has a moving object stand still, at the wrong time.
fn without_repeats(rows: &[Row]) -> Vec<Row> {
    let step = |to: usize| Some(distance(rows.get(to)?.place, rows.get(to.checked_sub(1)?)?.place));
    let is_repeat = |index: usize| {
        let around =
            |mut steps: Range<usize>| steps.find_map(|to| step(to).filter(|own| *own > 1.0));
        let (before, after) =
            (around(index.saturating_sub(LASTING)..index), around(index + 1..index + 1 + LASTING));
        step(index)
            .zip(before.zip(after))
            .is_some_and(|(own, (before, after))| own < 0.2 * before.min(after))
    };
    (0..rows.len()).filter(|&index| !is_repeat(index)).map(|index| rows[index]).collect()
}
