//! Readings that were recorded elsewhere, cut to a size and a shape that the search can use.

use sealab_sdk::law::Dataset;
use sealab_sdk::{Brief, Column, Series, Trial, Values};

use crate::chart::control;
use crate::signal::{blank_spikes, unevenness};
use crate::summary::{deviation, median, quantile};

/// Controls of our own: which segment a trial is, and the time at which it began.
pub const SEGMENT: &str = "__segment";
pub const BEGAN: &str = "__began";
/// The most rows that are used, over all the recordings.
const MAX_ROWS: usize = 2400;
/// The most initial values that are fitted, if each observable has two in each segment.
const MAX_STARTS: usize = 32;
/// A pause of this many usual steps may hide anything, so the motion starts afresh after it.
const PAUSE: f64 = 5.5;
const MIN_ROWS: usize = 7;

/// Whether the readings were recorded from starts that nobody chose. Where the brief has a start or
/// controls, runs in time are experiments like any other, whoever ran them.
pub fn is_recorded(brief: &Brief) -> bool {
    let is_prepared = !(brief.start.trim().is_empty() && brief.controls.is_empty());
    brief.limits.experiments == 0 && (brief.is_static || !is_prepared)
}

/// Timed recordings become segments that each start at 0 from their own initial values. With
/// `parts` above 1, each is also cut into that many, so that a chaotic one can be followed.
pub fn segments(recordings: &[Dataset], parts: usize) -> Vec<Dataset> {
    let (mut segments, allowed) = (Vec::new(), (MAX_ROWS / recordings.len().max(1)).max(100));
    for recording in recordings {
        let rows = read_rows(recording);
        let stride = rows.len().div_ceil(allowed).max(1);
        let Trial::Timed { times, .. } = &recording.trial else {
            segments.push(select(recording, &rows.into_iter().step_by(stride).collect::<Vec<_>>()));
            continue;
        };
        let pause = PAUSE
            * median(
                rows.windows(2)
                    .map(|pair| times[pair[1]] - times[pair[0]])
                    .filter(|step| *step > 0.0),
            );
        let stride = stride.min(longest_stride(&recording.values, stride));
        let mut left = allowed;
        for unbroken in rows.chunk_by(|a, b| times[*b] - times[*a] <= pause) {
            let mut kept: Vec<usize> =
                unbroken.iter().copied().step_by(stride).take(left).collect();
            kept.dedup_by(|a, b| times[*a] == times[*b]);
            left -= kept.len();
            let parts = parts.min(kept.len() / (4 * MIN_ROWS)).max(1);
            let pieces = (0..parts)
                .map(|part| &kept[part * kept.len() / parts..(part + 1) * kept.len() / parts]);
            segments.extend(
                pieces.filter(|rows| rows.len() >= MIN_ROWS).map(|rows| select(recording, rows)),
            );
        }
    }
    let observables = recordings.first().map_or(1, |recording| recording.values.len().max(1));
    if matches!(recordings.first(), Some(Dataset { trial: Trial::Timed { .. }, .. })) {
        segments.truncate((MAX_STARTS / (2 * observables)).max(1));
    }
    for (index, segment) in segments.iter_mut().enumerate() {
        if let Trial::Timed { controls, times } = &mut segment.trial {
            for (name, column) in &mut segment.values {
                blank_spikes(column);
                let confidence = unevenness(column)
                    .map(|scales| scales.iter().map(|scale| 1.0 / (1.0 + scale)).collect());
                if let Some(confidence) = confidence {
                    segment.confidence.entry(name.clone()).or_insert(confidence);
                }
            }
            let began = times[0];
            times.iter_mut().for_each(|time| *time -= began);
            controls.extend(Values::from([(SEGMENT.into(), index as f64), (BEGAN.into(), began)]));
        }
    }
    segments
}

/// A question on the recordings' clock, as a run of the last segment to begin before it.
pub fn continuation(segments: &[Dataset], question: Trial) -> Trial {
    let Trial::Timed { mut controls, mut times } = question else { return question };
    let (began, first) = (|segment| control(segment, BEGAN), times.first().map_or(0.0, |t| *t));
    let earlier = segments.iter().rev().filter(|segment| began(segment) <= first);
    let segment = earlier.max_by(|a, b| began(a).total_cmp(&began(b))).unwrap_or(&segments[0]);
    controls.extend([SEGMENT, BEGAN].map(|name| (name.into(), control(segment, name))));
    times.iter_mut().for_each(|time| *time = (*time - began(segment)).max(0.0));
    Trial::Timed { controls, times }
}

/// The rows that have a reading.
pub fn rows_in(data: &[Dataset]) -> usize {
    data.iter().map(|dataset| read_rows(dataset).len()).sum()
}

pub fn read_rows(dataset: &Dataset) -> Vec<usize> {
    let is_read = |row: &usize| dataset.values.values().any(|column| column[*row].is_finite());
    (0..dataset.trial.rows()).filter(is_read).collect()
}

/// The same dataset with only these rows.
pub fn select(dataset: &Dataset, rows: &[usize]) -> Dataset {
    let of = |series: &Series| {
        series.iter().map(|(name, column)| (name.clone(), column.select(rows))).collect()
    };
    Dataset {
        trial: dataset.trial.select(rows),
        values: of(&dataset.values),
        confidence: of(&dataset.confidence),
    }
}

/// The longest stride, up to about `wanted`, over which nothing changes by much of its spread.
fn longest_stride(values: &Series, wanted: usize) -> usize {
    let is_resolved = |column: &Column, stride: usize| {
        let change = |stride| {
            quantile(column.iter().zip(&column[stride..]).map(|(a, b)| (a - b).abs()), 0.8)
        };
        stride >= column.len()
            || change(stride) <= change(1) + 0.3 * deviation(column.iter().copied())
    };
    let strides = std::iter::successors(Some(2), |stride| Some(2 * stride))
        .take_while(|stride| *stride < 2 * wanted);
    strides
        .take_while(|&stride| values.values().all(|column| is_resolved(column, stride)))
        .last()
        .unwrap_or(1)
}
