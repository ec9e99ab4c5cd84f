//! Puts any sensor's confidence on one scale.

use crate::fit::objective::Sample;

/// The logit of each reading's rank by confidence within its observable, or 0 if it has none.
pub(super) fn sureness(sample: &Sample<'_>) -> Vec<f64> {
    let mut judged = vec![Vec::new(); sample.objective.observables.len()];
    for segment in &sample.segments {
        let readings = segment.span.clone().map(|index| (sample.confidence[index], index));
        judged[segment.observable]
            .extend(readings.filter(|(confidence, _)| confidence.is_finite()));
    }
    let mut sureness = vec![0.0; sample.readings()];
    for mut readings in judged {
        readings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        for tied in readings.chunk_by(|a, b| a.0 == b.0) {
            let rank = (below as f64 + 0.5 * tied.len() as f64) / readings.len() as f64;
            tied.iter().for_each(|&(_, index)| sureness[index] = libm::log(rank / (1.0 - rank)));
            below += tied.len();
        }
    }
    sureness
}
