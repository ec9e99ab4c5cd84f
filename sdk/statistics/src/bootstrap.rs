//! Percentile intervals from resampling whole groups, such as the episodes of one world.

use std::collections::HashMap;

use multiversion::multiversion;
use sealab_sdk::Seed;
use serde::Serialize;

use crate::{mean, median, percentile, ratio};

const RESAMPLES: usize = 2000;
/// Beyond this many groups, resamples are turns of one, which takes far less memory and time.
const MANY: usize = 8000;
/// The numbers of groups whose draws are kept.
const KEPT: usize = 4;

type Group<'a> = &'a [(usize, f64)];
/// How often one group is drawn in each resample.
type Draws<'a> = &'a [u8; RESAMPLES];

struct Resamples {
    counts: Vec<u8>,
    /// Where each group's draws begin among the counts.
    starts: Vec<usize>,
}

/// The same values always give the same interval.
#[derive(Default)]
pub struct Bootstrap {
    /// By the number of groups. Drawing costs more than summing, so all figures share them.
    drawn: HashMap<usize, Resamples>,
}

/// A figure and its 95% interval, which is NaN unless there are two groups.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// The groups that it rests on.
    pub worlds: usize,
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [value, low, high] =
            [self.value, self.low, self.high].map(|figure| crate::rounded(figure, 2));
        if self.low.is_nan() {
            write!(formatter, "{value}")
        } else {
            write!(formatter, "{value} ({low} to {high})")
        }
    }
}

impl Bootstrap {
    /// Each value comes with its group, and those of one group come together.
    pub fn mean(&mut self, values: &[(usize, f64)]) -> Estimate {
        self.estimate(mean(values.iter().map(|(_, value)| *value)), values, means)
    }

    pub fn median(&mut self, values: &[(usize, f64)]) -> Estimate {
        self.estimate(median(values.iter().map(|(_, value)| *value)), values, medians)
    }

    /// The mean of some values over that of others, which have the same groups.
    pub fn ratio(&mut self, above: &[(usize, f64)], below: &[(usize, f64)]) -> Estimate {
        let sum = |values: &[(usize, f64)]| values.iter().map(|(_, value)| value).sum::<f64>();
        let divisors = Vec::from_iter(below.chunk_by(|a, b| a.0 == b.0));
        let ratios = |groups: &[Group<'_>], draws: &[Draws<'_>]| {
            means(groups, draws)
                .into_iter()
                .zip(means(&divisors, draws))
                .map(|(a, b)| ratio(a, b))
                .collect()
        };
        self.estimate(
            if above.is_empty() { f64::NAN } else { ratio(sum(above), sum(below)) },
            above,
            ratios,
        )
    }

    fn estimate(
        &mut self,
        value: f64,
        values: &[(usize, f64)],
        resample: impl Fn(&[Group<'_>], &[Draws<'_>]) -> Vec<f64>,
    ) -> Estimate {
        let groups = Vec::from_iter(values.chunk_by(|a, b| a.0 == b.0));
        let worlds = groups.len();
        if self.drawn.len() == KEPT && !self.drawn.contains_key(&worlds) {
            self.drawn.clear();
        }
        let mut figures = match worlds {
            0 | 1 => Vec::new(),
            _ => resample(
                &groups,
                &self.drawn.entry(worlds).or_insert_with(|| Resamples::new(worlds)).draws(),
            ),
        };
        Estimate {
            value,
            low: percentile(&mut figures, 0.025),
            high: percentile(&mut figures, 0.975),
            worlds,
        }
    }
}

impl Resamples {
    fn new(groups: usize) -> Self {
        let mut random = Seed::from(0).derive("bootstrap").random();
        if groups <= MANY {
            let mut counts = vec![0; groups * RESAMPLES];
            for resample in 0..RESAMPLES {
                (0..groups).for_each(|_| counts[random.index(groups) * RESAMPLES + resample] += 1);
            }
            return Self { counts, starts: (0..groups).map(|group| group * RESAMPLES).collect() };
        }
        // The groups stand in a ring in random order, and each resample turns the counts by one.
        let mut counts = vec![0; groups];
        (0..groups).for_each(|_| counts[random.index(groups)] += 1);
        counts.extend_from_within(..RESAMPLES);
        let mut starts = Vec::from_iter(0..groups);
        (0..groups).for_each(|group| starts.swap(group, random.index(group + 1)));
        Self { counts, starts }
    }

    fn draws(&self) -> Vec<Draws<'_>> {
        self.starts
            .iter()
            .map(|&start| self.counts[start..].first_chunk().expect("there are enough"))
            .collect()
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn means(groups: &[Group<'_>], draws: &[Draws<'_>]) -> Vec<f64> {
    let mut sums = [0.0; RESAMPLES];
    for (group, &draws) in groups.iter().zip(draws) {
        let own: f64 = group.iter().map(|(_, value)| value).sum();
        sums.iter_mut().zip(draws).for_each(|(sum, &times)| *sum += own * f64::from(times));
    }
    sums.iter().zip(sizes(groups, draws)).map(|(sum, size)| sum / f64::from(size)).collect()
}

/// One pass over the sorted values finds the middle of every resample.
#[multiversion(targets("x86_64+avx2"))]
fn medians(groups: &[Group<'_>], draws: &[Draws<'_>]) -> Vec<f64> {
    let mut sorted = Vec::from_iter(
        groups
            .iter()
            .zip(draws)
            .flat_map(|(group, draws)| group.iter().map(move |(_, value)| (*value, draws))),
    );
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Twice the count so far, less the size: it passes 0 at the middle.
    let mut balances = sizes(groups, draws).map(|size| -size);
    let (mut lower, mut upper) = ([0i32; RESAMPLES], [0i32; RESAMPLES]);
    for (_, draws) in &sorted {
        for resample in 0..RESAMPLES {
            balances[resample] += 2 * i32::from(draws[resample]);
            lower[resample] += i32::from(balances[resample] < 0);
            upper[resample] += i32::from(balances[resample] <= 0);
        }
    }
    lower
        .iter()
        .zip(upper)
        .map(|(&lower, upper)| 0.5 * (sorted[lower as usize].0 + sorted[upper as usize].0))
        .collect()
}

#[multiversion(targets("x86_64+avx2"))]
fn sizes(groups: &[Group<'_>], draws: &[Draws<'_>]) -> [i32; RESAMPLES] {
    let mut sizes = [0; RESAMPLES];
    for (group, &draws) in groups.iter().zip(draws) {
        sizes
            .iter_mut()
            .zip(draws)
            .for_each(|(size, &times)| *size += group.len() as i32 * i32::from(times));
    }
    sizes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_resample_has_the_figures_of_its_groups_written_out() {
        let mut random = Seed::from(1).random();
        let values = Vec::from_iter(
            (0..9)
                .flat_map(|group| vec![group; 1 + group % 3])
                .map(|group| (group, random.normal())),
        );
        let resamples = Resamples::new(9);
        let (groups, draws) =
            (Vec::from_iter(values.chunk_by(|a, b| a.0 == b.0)), resamples.draws());
        let (means, medians) = (means(&groups, &draws), medians(&groups, &draws));
        for resample in 0..RESAMPLES {
            let drawn = || {
                values.iter().flat_map(|&(group, value)| vec![value; draws[group][resample].into()])
            };
            assert_eq!(draws.iter().map(|own| own[resample]).sum::<u8>(), 9);
            assert!((means[resample] - mean(drawn())).abs() < 1e-12);
            assert!((medians[resample] - median(drawn())).abs() < 1e-12);
        }
    }

    #[test]
    fn intervals_have_the_width_that_theory_gives_on_either_side_of_many() {
        for groups in [MANY, MANY + 1, 5 * MANY] {
            let (mut random, bootstrap) = (Seed::from(2).random(), &mut Bootstrap::default());
            // Universes take turns, so their values have a period.
            let values = Vec::from_iter(
                (0..groups).map(|group| (group, random.normal() + 2.0 * (group % 2) as f64)),
            );
            let error = 3.92 / (groups as f64).sqrt();
            let density_at_median = (-0.5f64).exp() / std::f64::consts::TAU.sqrt();
            for (estimate, width, slack) in [
                (bootstrap.mean(&values), error * 2f64.sqrt(), 0.07),
                (bootstrap.median(&values), error * 0.5 / density_at_median, 0.25),
            ] {
                assert!(
                    ((estimate.high - estimate.low) / width - 1.0).abs() < slack,
                    "{groups}: {estimate:?}, not {width} wide"
                );
            }
        }
    }
}
