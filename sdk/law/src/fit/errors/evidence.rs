//! How well each shape of error explains the misses, with every random effect integrated out.

use super::distortion::{DISTORTIONS, OFFSET};
use super::drift::{Run, Table};
use super::gram::Gram;
use super::shape::{Rungs, Shape};
use crate::fit::objective::{Sample, Segment};

/// The column of the misses. The distortions come before it, and any slopes after.
pub(super) const MISS: usize = DISTORTIONS;

/// The misses, and all that is known of their errors but the shape.
pub(super) struct Evidence<'a> {
    pub sample: &'a Sample<'a>,
    pub intervals: &'a [f64],
    pub weights: &'a [f64],
    pub distortions: &'a [Vec<f64>; DISTORTIONS],
    pub misses: &'a [f64],
    pub table: Table,
    /// For each observable, how many of its readings the law defines.
    pub counts: &'a [f64],
    /// The prior variance of each constant whose slopes are in the table. Integrating those out
    /// too restricts the likelihood to what a fit cannot absorb.
    pub vagueness: Vec<f64>,
}

/// Products of the table's columns, and the logarithm of the determinant of their covariance.
#[derive(Clone, Default)]
pub(super) struct Products {
    pub grams: Vec<Gram>,
    log_determinant: f64,
}

/// Buffers, and the results of the last shape that was judged with them.
#[derive(Default)]
pub(super) struct Bench {
    work: Gram,
    /// By observable, with the biases absorbed.
    biased: Products,
    /// By observable, with the distortions absorbed too.
    pub distorted: Products,
    /// Of each observable's jitter.
    pub variances: Vec<f64>,
    /// The misses and the slopes, over all observables.
    pub total: Gram,
    /// What the variances are to be multiplied by once the constants are integrated out.
    pub excess: f64,
}

impl Evidence<'_> {
    pub fn run(&self, segment: &Segment) -> Run<'_> {
        Run { span: segment.span.clone(), intervals: self.intervals, weights: self.weights }
    }

    /// By segment, under jitter and drift alone.
    pub fn filter(&self, rungs: Option<Rungs>) -> Products {
        let (drift, mut products) = (Rungs::drift(rungs), Products::default());
        for segment in &self.sample.segments {
            let (gram, log_growth) = drift.filter(&self.run(segment), &self.table);
            products.grams.push(gram);
            products.log_determinant += log_growth;
        }
        products
    }

    /// Fills `bench` with the results for one shape.
    pub fn judge(&self, filtered: &Products, shape: Shape, bench: &mut Bench) {
        self.absorb_biases(filtered, shape.bias, bench);
        self.deviance(shape, bench);
    }

    pub fn absorb_biases(&self, filtered: &Products, bias: f64, bench: &mut Bench) {
        let Bench { work, biased, .. } = bench;
        biased.reset(self.counts.len(), filtered.grams[0].size(), filtered.log_determinant);
        for (segment, gram) in self.sample.segments.iter().zip(&filtered.grams) {
            work.reset(gram.size());
            work.add(gram, 1.0);
            biased.log_determinant += libm::log(work.absorb(OFFSET, bias));
            biased.grams[segment.observable].add(work, 1.0);
        }
    }

    /// Without the terms that no shape changes. `bench` has absorbed the biases of `shape`.
    pub fn deviance(&self, shape: Shape, bench: &mut Bench) -> f64 {
        let Bench { work, biased, distorted, variances, total, excess } = bench;
        let free = self.vagueness.len();
        distorted.reset(self.counts.len(), biased.grams[0].size(), biased.log_determinant);
        total.reset(biased.grams[0].size() - MISS);
        variances.clear();
        let mut deviance = 0.0;
        for (index, gram) in distorted.grams.iter_mut().enumerate() {
            gram.add(&biased.grams[index], 1.0);
            let growth = (0..DISTORTIONS).map(|column| gram.absorb(column, shape.distortion));
            distorted.log_determinant += libm::log(growth.product());
            let (count, observable) =
                (self.counts[index], &self.sample.objective.observables[index]);
            let variance =
                gram.at(MISS, MISS).max(0.0) / count.max(1.0) + observable.resolution.powi(2);
            deviance += count * (1.0 + libm::log(variance));
            total.add(gram, 1.0 / variance);
            variances.push(variance);
        }
        if free > 0 {
            work.reset(1 + free);
            work.add(total, 1.0);
            for (index, &vagueness) in self.vagueness.iter().enumerate() {
                deviance += libm::log(work.absorb(1 + index, vagueness));
            }
            let count: f64 = self.counts.iter().sum();
            let spare = (count - free as f64).max(1.0);
            *excess = (count - (total.at(0, 0) - work.at(0, 0))).max(1e-3 * count) / spare;
            deviance += spare * libm::log(*excess);
        }
        if deviance.is_nan() { f64::INFINITY } else { deviance + distorted.log_determinant }
    }
}

impl Products {
    fn reset(&mut self, count: usize, size: usize, log_determinant: f64) {
        self.grams.resize_with(count, Gram::default);
        self.grams.iter_mut().for_each(|gram| gram.reset(size));
        self.log_determinant = log_determinant;
    }
}
