//! Random instances on both sides of the threshold.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;

use sealab_sdk::{Result, Seed};

use crate::commands::Effort;
use crate::{Points, solve};

#[derive(Clone, Copy)]
pub struct Trial {
    /// Its number of points.
    pub count: usize,
    /// `None` if it is undecided.
    pub fits: Option<bool>,
    pub iterations: usize,
}

/// The number of points in a trial. Any run of trials spreads evenly over some three widths on each
/// side of the threshold, and no predictor has a say in that.
pub fn count_of(dimension: usize, index: usize) -> usize {
    let (d, share) = (dimension as f64, (0.5 + index as f64 * (5f64.sqrt() - 1.0) / 2.0).fract());
    (d * d / 4.0 + 2.0 + (0.7 * d + 1.0) * (2.0 * share - 1.0)).round().max(1.0) as usize
}

/// Hands each trial to `take` in order, on this thread. An error from it stops the rest.
pub fn run(
    dimension: usize,
    count_of: impl Fn(usize) -> usize + Sync,
    indices: Range<usize>,
    Effort { seed, jobs, .. }: Effort,
    mut take: impl FnMut(Trial) -> Result<()>,
) -> Result<()> {
    let (next, (sender, done)) = (AtomicUsize::new(indices.start), channel());
    let stream = Seed::from(seed).derive(format!("ellipsoid {dimension}"));
    let (jobs, count_of) =
        (jobs.unwrap_or(std::thread::available_parallelism().map_or(1, usize::from)), &count_of);
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.min(indices.len())] {
            let mut own = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|index| indices.contains(index));
            scope.spawn(move || {
                own.try_for_each(|index| {
                    let count = count_of(index);
                    let solution = solve(&Points::gaussian(
                        count,
                        dimension,
                        &mut stream.derive((index as u64).to_le_bytes()).random(),
                    ));
                    sender
                        .send((
                            index,
                            Trial {
                                count,
                                fits: solution.is_feasible(),
                                iterations: solution.iterations,
                            },
                        ))
                        .ok()
                })
            });
        }
        let (mut early, mut wanted) = (std::collections::BTreeMap::new(), indices.start);
        for (index, trial) in done {
            early.insert(index, trial);
            while let Some(trial) = early.remove(&wanted) {
                take(trial)?;
                wanted += 1;
            }
        }
        Ok(())
    })
}
