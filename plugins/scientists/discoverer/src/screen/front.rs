//! The sums that a search has fitted, and how they are scored.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Scored, Sketch};
use crate::signal::log_squares;
use crate::terms::key_of;

/// A sum that trails a cheaper one by more than this is not fitted or followed.
pub const MARGIN: f64 = 10.0;
/// However correlated the residuals, they count as this many independent ones.
const LEAST_EVIDENCE: f64 = 24.0;

pub struct Front {
    /// The best fit of each sum by its key, and whether its neighbours have been tried.
    found: BTreeMap<String, (Rc<Sketch>, bool)>,
    /// By rising cost, each sum that scores better than all before it, as its cost and its score.
    stairs: Vec<(f64, f64)>,
    /// How many independent readings the residuals of the best sum are worth.
    evidence: f64,
    freedom: f64,
    whole: f64,
}

impl Front {
    /// Takes the most that a regression's rows are worth, and its whole sum of squares.
    pub fn new(freedom: f64, whole: f64) -> Self {
        Self {
            found: BTreeMap::new(),
            stairs: Vec::new(),
            evidence: freedom.min(LEAST_EVIDENCE),
            freedom,
            whole,
        }
    }

    /// A front that scores alike, but holds only this sum.
    pub fn of_only(&self, sketch: &Rc<Sketch>) -> Self {
        let mut front = Self { found: BTreeMap::new(), stairs: Vec::new(), ..*self };
        front.add(sketch);
        front
    }

    /// Lower is better: -2 log likelihood, and the cost of the terms.
    pub fn score(&self, squares: f64, cost: f64) -> f64 {
        self.evidence * log_squares(squares, self.whole) + cost
    }

    pub fn score_of(&self, key: &str) -> Option<f64> {
        self.found.get(key).map(|(sketch, _)| self.rate(sketch))
    }

    /// The best score among the sums that cost no more.
    pub fn best_within(&self, cost: f64) -> f64 {
        let affordable = self.stairs.partition_point(|(own, _)| *own <= cost);
        self.stairs[..affordable].last().map_or(f64::INFINITY, |(_, score)| *score)
    }

    pub fn add(&mut self, sketch: &Rc<Sketch>) {
        let key = key_of(&sketch.terms);
        let gain = self.score_of(&key).map_or(f64::INFINITY, |old| old - self.rate(sketch));
        if gain > 0.0 {
            let is_tried = gain < MARGIN && self.found[&key].1;
            self.found.insert(key, (sketch.clone(), is_tried));
            self.build_stairs();
        }
    }

    /// The best sum whose neighbours are untried, with costs multiplied by `thrift`.
    pub fn take_most_promising(&mut self, thrift: f64) -> Option<Rc<Sketch>> {
        self.weigh_evidence();
        let open = self.found.iter().filter(|(_, (sketch, is_tried))| {
            !is_tried && self.rate(sketch) < self.best_within(sketch.cost) + MARGIN
        });
        // The neighbours of a runner-up are mostly those of the sum that beats it.
        let priority = |sketch: &Sketch| {
            let is_beaten = self.rate(sketch) > self.best_within(sketch.cost);
            (is_beaten, self.score(sketch.squares, thrift * sketch.cost))
        };
        let best = open.min_by(|(_, (a, _)), (_, (b, _))| {
            priority(a).partial_cmp(&priority(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        let key = best?.0.clone();
        let (sketch, is_tried) = self.found.get_mut(&key)?;
        *is_tried = true;
        Some(sketch.clone())
    }

    pub fn sums(mut self) -> Vec<Scored> {
        self.weigh_evidence();
        self.found
            .values()
            .map(|(sketch, _)| Scored { score: self.rate(sketch), terms: sketch.terms.clone() })
            .collect()
    }

    fn rate(&self, sketch: &Sketch) -> f64 {
        self.score(sketch.squares, sketch.cost)
    }

    fn weigh_evidence(&mut self) {
        let best = self
            .found
            .values()
            .map(|(sketch, _)| sketch)
            .min_by(|a, b| self.rate(a).total_cmp(&self.rate(b)));
        let correlation = best.map_or(1.0, |best| best.correlation.max(0.0));
        self.evidence = (self.freedom * (1.0 - correlation) / (1.0 + correlation))
            .max(LEAST_EVIDENCE)
            .min(self.freedom);
        self.build_stairs();
    }

    fn build_stairs(&mut self) {
        self.stairs =
            self.found.values().map(|(sketch, _)| (sketch.cost, self.rate(sketch))).collect();
        self.stairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.stairs.dedup_by(|dearer, cheaper| dearer.1 >= cheaper.1);
    }
}
