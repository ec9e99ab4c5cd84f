//! Deals the runs of a batch into lanes.

use super::lanes::WIDTH;
use crate::{Batch, Trial, Values};

/// The run in one lane.
pub(super) struct Job<'a> {
    /// Which of the batch's sets of constants it has.
    pub set: usize,
    pub constants: &'a Values,
    pub trial: &'a Trial,
    /// The first of the lanes with which it shares its steps.
    pub leader: usize,
}

/// Runs of one trial are neighbours, since they tend to need the same steps.
///
/// In a batch with a tolerance, sets that each change one constant of the set before them are
/// taken for finite differences. Their runs share steps, so that the errors of those cancel.
pub(super) fn chunks(batch: &Batch) -> Vec<Vec<Job<'_>>> {
    let mut families: Vec<Vec<usize>> = Vec::new();
    for (set, constants) in batch.constants.iter().enumerate() {
        let changes = |first: usize| {
            batch.constants[first].values().zip(constants.values()).filter(|(a, b)| a != b).count()
        };
        match families.last_mut() {
            Some(family)
                if batch.tolerance.is_some() && family.len() < WIDTH && changes(family[0]) == 1 =>
            {
                family.push(set)
            }
            _ => families.push(vec![set]),
        }
    }

    let mut chunks: Vec<Vec<Job<'_>>> = Vec::new();
    for (trial, family) in
        batch.trials.iter().flat_map(|trial| families.iter().map(move |family| (trial, family)))
    {
        let mut chunk = chunks
            .pop_if(|chunk| chunk.len() + family.len() <= WIDTH)
            .unwrap_or_else(|| Vec::with_capacity(WIDTH));
        let leader = chunk.len();
        chunk.extend(family.iter().map(|&set| Job {
            set,
            constants: &batch.constants[set],
            trial,
            leader,
        }));
        chunks.push(chunk);
    }
    chunks
}
