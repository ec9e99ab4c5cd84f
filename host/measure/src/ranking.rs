//! Compares laws on one path by BIC.

use crate::fitted::Fitted;
use crate::path::Point;

/// However slowly the misses change, they count as this many readings if there are as many.
const MIN_INDEPENDENT: f64 = 16.0;

/// Laws with their BIC less that of the best, which comes first.
#[derive(Clone)]
pub(crate) struct Ranking(pub Vec<(Fitted, f64)>);

impl Ranking {
    /// A miss below `floor` tells nothing. `None` if there are no laws.
    pub fn of(laws: Vec<Fitted>, floor: f64) -> Option<Self> {
        // Misses that follow one another are fewer pieces of evidence than there are readings.
        let closest = laws.iter().min_by(|a, b| a.variance().total_cmp(&b.variance()))?;
        let readings = closest.path.readings() as f64;
        let independent = readings / inflation(&closest.misses, floor);
        let independent = independent.max(MIN_INDEPENDENT).min(readings);
        let scored = laws.into_iter().map(|law| {
            let misfit = independent * (law.variance() + floor * floor).max(f64::MIN_POSITIVE).ln();
            let penalty = law.form.unknowns.len() as f64 * independent.ln();
            (law, misfit + penalty)
        });
        let mut scored = Vec::from_iter(scored);
        scored.sort_by(|a, b| a.1.total_cmp(&b.1));
        let least = scored[0].1;
        Some(Self(scored.into_iter().map(|(law, bic)| (law, bic - least)).collect()))
    }

    pub fn best(&self) -> &Fitted {
        &self.0[0].0
    }
}

/// The factor by which the correlation of neighbouring misses raises the variance of their mean.
pub(crate) fn inflation(misses: &[Point], floor: f64) -> f64 {
    let lagged: f64 = misses.array_windows().map(|[a, b]| a.dot(b)).sum();
    let squared: f64 = misses.iter().map(|miss| miss.norm_squared() + floor * floor).sum();
    let correlation = (lagged / squared.max(f64::MIN_POSITIVE)).clamp(0.0, 0.99);
    (1.0 + correlation) / (1.0 - correlation)
}
