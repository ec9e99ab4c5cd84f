//! What is left of each miss once the other readings have explained what they can.

use super::distortion::{DISTORTIONS, OFFSET};
use super::evidence::{Bench, Evidence, MISS, Products};
use super::shape::{Rungs, Shape};

/// A reading's miss less what the other readings explain, in units of its observable's jitter.
#[derive(Clone, Copy)]
pub(super) struct Surprise {
    /// A gap where the law is undefined.
    pub value: f64,
    /// The variance of what the others explain.
    pub doubt: f64,
}

impl Evidence<'_> {
    /// `bench` has just judged `shape`, whose products by segment are `filtered`.
    pub fn surprises(&self, filtered: &Products, shape: Shape, bench: &Bench) -> Vec<Surprise> {
        let mut surprises = Vec::with_capacity(self.sample.readings());
        for (segment, gram) in self.sample.segments.iter().zip(&filtered.grams) {
            let shared = &bench.distorted.grams[segment.observable];
            let mut sizes: [f64; DISTORTIONS] =
                std::array::from_fn(|column| shape.distortion * shared.at(column, MISS));
            let explained: f64 = (0..DISTORTIONS).map(|at| sizes[at] * gram.at(OFFSET, at)).sum();
            sizes[OFFSET] += shape.bias * (gram.at(OFFSET, MISS) - explained)
                / (1.0 + shape.bias * gram.at(OFFSET, OFFSET));

            let per_scale = 1.0 / bench.variances[segment.observable].sqrt();
            let rest = |index: usize| {
                let parts =
                    sizes.iter().zip(self.distortions).map(|(size, column)| size * column[index]);
                (self.misses[index] - parts.sum::<f64>()) * per_scale
            };
            let rest: Vec<f64> = segment.span.clone().map(rest).collect();
            let drifts = Rungs::drift(shape.drift).leave_one_out(&self.run(segment), &rest);
            surprises.extend(
                rest.iter().zip(drifts).map(|(miss, drift)| Surprise {
                    value: miss - drift.mean,
                    doubt: drift.variance,
                }),
            );
        }
        surprises
    }
}
