//! The hypotheses that have been fitted to one set of readings, the best first.

use crate::hypothesis::Hypothesis;

/// Laws of one size whose sums of squares agree to this share are one law, written in two ways.
const SAME_FIT: f64 = 1e-5;

#[derive(Clone, Default)]
pub struct Ranking<'a>(Vec<Hypothesis<'a>>);

impl<'a> Ranking<'a> {
    pub fn all(&self) -> &[Hypothesis<'a>] {
        &self.0
    }

    pub fn best(&self) -> Option<&Hypothesis<'a>> {
        self.0.first()
    }

    /// Whether the best hypothesis follows the readings.
    pub fn is_explained(&self) -> bool {
        self.best().is_some_and(|best| best.follows)
    }

    /// Keeps the better of two fits of one law.
    pub fn add(&mut self, new: Hypothesis<'a>) {
        let is_same = |old: &Hypothesis<'_>| {
            old.key == new.key
                || (old.fit.constants.len() == new.fit.constants.len()
                    && (old.fit.rss / new.fit.rss - 1.0).abs() < SAME_FIT)
        };
        if new.score.is_finite() && !self.0.iter().any(|old| is_same(old) && old.score <= new.score)
        {
            self.0.retain(|old| !is_same(old));
            self.0.insert(self.0.partition_point(|old| old.score <= new.score), new);
        }
    }

    pub fn raise_costs(&mut self, share: f64) {
        self.0.iter_mut().for_each(|each| each.score += share * each.proposal.cost());
        self.0.sort_by(|a, b| a.score.total_cmp(&b.score));
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|hypothesis| self.add(hypothesis));
    }

    /// Merges the hypotheses of another case, and tells whether one of them takes the lead.
    pub fn challenge(&mut self, mut other: Self) -> bool {
        // One more state can trim the misses of any law, so against one that follows it must be simpler.
        if let Some(best) = self.best().filter(|best| best.follows) {
            other.0.retain(|rival| rival.proposal.cost() < best.proposal.cost());
        }
        let upset = other
            .best()
            .is_some_and(|rival| self.best().is_none_or(|best| rival.score < best.score));
        self.merge(other);
        upset
    }
}
