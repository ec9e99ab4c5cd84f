//! Sightings that follow each other closely, and so are likely of one thing.

use std::ops::RangeInclusive;

use sealab_imaging::{Point, distance};

use crate::sighting::Sighting;

/// The frames that a thread may skip.
const SKIP: usize = 3;

pub struct Threads {
    /// The thread of each sighting of each frame.
    numbers: Vec<Vec<usize>>,
    /// The frames of each thread.
    spans: Vec<RangeInclusive<usize>>,
}

impl Threads {
    /// The nearest pairs within `reach` are joined first, and no thread forks.
    pub fn new(sightings: &[Vec<Sighting>], reach: f32) -> Self {
        let mut threads = Self { numbers: Vec::new(), spans: Vec::new() };
        let mut ends: Vec<(usize, Point)> = Vec::new();
        for (frame, seen) in sightings.iter().enumerate() {
            ends.retain(|(number, _)| threads.spans[*number].end() + SKIP >= frame);
            let pair =
                |end: usize, index: usize| (distance(ends[end].1, seen[index].place), end, index);
            let pairs =
                (0..ends.len()).flat_map(|end| (0..seen.len()).map(move |index| (end, index)));
            let mut pairs: Vec<_> = pairs
                .map(|(end, index)| pair(end, index))
                .filter(|(gap, ..)| *gap < reach)
                .collect();
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut numbers = vec![None; seen.len()];
            for (_, end, index) in pairs {
                let (number, span) = (ends[end].0, &mut threads.spans[ends[end].0]);
                if numbers[index].is_none() && *span.end() < frame {
                    (numbers[index], ends[end].1, *span) =
                        (Some(number), seen[index].place, *span.start()..=frame);
                }
            }
            let mut begin = |sighting: &Sighting| {
                ends.push((threads.spans.len(), sighting.place));
                threads.spans.push(frame..=frame);
                threads.spans.len() - 1
            };
            let numbers = numbers
                .into_iter()
                .zip(seen)
                .map(|(number, own)| number.unwrap_or_else(|| begin(own)))
                .collect();
            threads.numbers.push(numbers);
        }
        threads
    }

    /// Whether two sightings, each a frame and an index, are of two things: the later was there
    /// already, or the earlier went on by itself.
    pub fn are_apart(
        &self,
        (then, earlier): (usize, Option<usize>),
        (now, later): (usize, usize),
    ) -> bool {
        let (earlier, later) =
            (earlier.map(|index| self.numbers[then][index]), self.numbers[now][later]);
        let went_on = earlier.is_some_and(|number| *self.spans[number].end() > then + 2 * SKIP);
        earlier != Some(later) && (went_on || *self.spans[later].start() <= then)
    }
}
