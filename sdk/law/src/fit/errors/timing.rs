//! When the readings were taken, and a first guess at how their errors drift.

use super::evidence::Evidence;
use super::shape::Rungs;
use crate::fit::objective::Sample;

/// The interval before each reading, and the length of the longest run, in median intervals.
pub(super) fn intervals(sample: &Sample<'_>) -> (Vec<f64>, f64) {
    let (mut intervals, mut longest) = (vec![f64::MAX; sample.readings()], 0.0f64);
    for segment in &sample.segments {
        let times = sample.times(segment);
        for (index, pair) in segment.span.clone().skip(1).zip(times.windows(2)) {
            intervals[index] = pair[1] - pair[0];
            longest = longest.max(pair[1] - times[0]);
        }
    }
    let mut steps: Vec<f64> =
        intervals.iter().copied().filter(|step| 0.0 < *step && *step < f64::MAX).collect();
    if steps.is_empty() {
        return (intervals, 0.0);
    }
    let middle = steps.len() / 2;
    let usual = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
    intervals.iter_mut().for_each(|step| *step = (*step / usual).min(1e100));
    (intervals, longest / usual)
}

/// From how little neighbouring misses differ, beside how far they stray from their trial's mean.
pub(super) fn guess_drift(evidence: &Evidence<'_>, longest_memory: i32) -> Rungs {
    let Evidence { sample, weights, misses, .. } = *evidence;
    let (mut shared, mut own) = (0.0, f64::MIN_POSITIVE);
    for segment in &sample.segments {
        let per_spread = sample.objective.observables[segment.observable].spread.powi(-2);
        let counted = || segment.span.clone().filter(|&index| weights[index] > 0.0);
        let mean = counted().map(|index| weights[index] * misses[index]).sum::<f64>()
            / counted().map(|index| weights[index]).sum::<f64>();
        for (last, next) in counted().zip(counted().skip(1)) {
            let weight = per_spread * weights[last].min(weights[next]);
            shared += weight * (misses[last] - mean) * (misses[next] - mean);
            own += weight * 0.5 * (misses[last] - misses[next]).powi(2);
        }
    }
    let variance = shared / own;
    // Misses with hardly any jitter are those of a wrong law, which last.
    Rungs::near(variance, if variance > 10.0 { longest_memory } else { longest_memory.min(2) })
}
