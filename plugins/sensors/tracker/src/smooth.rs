//! How far sightings lie from a smooth path through those around them.

use sealab_imaging::median;

use crate::route::Route;

/// The sightings on each side through which a path is drawn, and its degree.
const REACHES: [usize; 3] = [5, 10, 20];
const DEGREE: usize = 5;
/// A longer path is too stiff if it leaves this many times the variance of the shortest.
const STIFF: f32 = 2.0;

/// The sightings that the edge does not cut.
pub struct Trail<'a> {
    times: &'a [f64],
    marks: Vec<Mark>,
}

type Mark = (usize, [f32; 2]);

/// A polynomial through some marks, as one of them sees it.
pub struct Fit {
    /// The distance of that mark from it.
    pub miss: f32,
    /// How much that mark pulls it along, from 0 to 1.
    pub leverage: f32,
    /// The mean square distance of the marks from the true path, as far as it shows.
    variance: f32,
}

impl<'a> Trail<'a> {
    pub fn new(route: &Route, times: &'a [f64]) -> Self {
        let whole = |frame: usize| Some((frame, route[frame].filter(|seen| !seen.border)?.place));
        Self { times, marks: (0..route.len()).filter_map(whole).collect() }
    }

    /// For each frame, the miss from the longest path that fits. A short one bends to the very
    /// errors that are sought, and a long one cuts the corner of a bounce.
    pub fn wobbles(&self) -> Vec<Option<f32>> {
        let fit = |mark: &Mark, reach: usize| self.fit(*mark, reach);
        let shortest = Vec::from_iter(self.marks.iter().map(|mark| fit(mark, REACHES[0])));
        let usual = median(shortest.iter().flatten().map(|fit| fit.variance)).unwrap_or(0.0);
        let mut wobbles = vec![None; self.times.len()];
        for (mark, shortest) in self.marks.iter().zip(shortest) {
            wobbles[mark.0] = shortest.map(|shortest| {
                let mut longer = REACHES[1..].iter().rev().filter_map(|&reach| fit(mark, reach));
                let most = STIFF * usual.max(shortest.variance);
                longer.find(|fit| fit.variance < most).unwrap_or(shortest).miss
            });
        }
        wobbles
    }

    /// The shortest path through the trail and a place that is no part of it.
    pub fn through(&self, frame: usize, place: [f32; 2]) -> Option<Fit> {
        self.fit((frame, place), REACHES[0])
    }

    fn fit(&self, own: Mark, reach: usize) -> Option<Fit> {
        let rank = self.marks.partition_point(|mark| mark.0 < own.0);
        let first = rank.saturating_sub(reach).min(self.marks.len().saturating_sub(2 * reach + 1));
        let others = self.marks[first..].iter().filter(|mark| mark.0 != own.0).take(2 * reach);
        let near = Vec::from_iter([&own].into_iter().chain(others));
        let terms = (DEGREE + 1).min(near.len().checked_sub(2).filter(|terms| *terms > 2)?);
        let mut parts: Vec<Vec<f64>> = Vec::new();
        for _ in 0..terms {
            let raised =
                |(value, mark): (&f64, &&Mark)| value * (self.times[mark.0] - self.times[own.0]);
            let part = parts.last().map_or_else(
                || vec![1.0; near.len()],
                |last| last.iter().zip(&near).map(raised).collect(),
            );
            let mut part = without(part, &parts);
            let scale = dot(&part, &part).sqrt().recip();
            part.iter_mut().for_each(|value| *value *= scale);
            parts.push(part);
        }
        let [x, y] = [0, 1]
            .map(|axis| without(near.iter().map(|mark| mark.1[axis].into()).collect(), &parts));
        let fit = Fit {
            miss: x[0].hypot(y[0]) as f32,
            leverage: parts.iter().map(|part| part[0] * part[0]).sum::<f64>() as f32,
            variance: (dot(&x, &x) + dot(&y, &y)) as f32 / (near.len() - terms) as f32,
        };
        fit.miss.is_finite().then_some(fit)
    }
}

/// What is left of `values` beside some orthonormal `parts`.
fn without(mut values: Vec<f64>, parts: &[Vec<f64>]) -> Vec<f64> {
    for part in parts {
        let share = dot(&values, part);
        values.iter_mut().zip(part).for_each(|(value, by)| *value -= share * by);
    }
    values
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
