//! The ways in which an instrument errs alike in every trial.

use crate::fit::objective::Sample;

/// An offset, a gain, a lag and a blur: to second order, all that a linear instrument can do.
/// Then a smear that grows with the speed, whichever way it goes, and a pull in the fringe.
pub(super) const DISTORTIONS: usize = 6;
/// The column of ones, which also carries each trial's own bias.
pub(super) const OFFSET: usize = 0;
/// The pull on the last reading before a spell of gaps.
const FRINGE_PULL: f64 = 2.0;

/// The error that each distortion makes in each reading. All but the last have a mean square of 1
/// per observable.
pub(super) fn distortions(
    sample: &Sample<'_>,
    intervals: &[f64],
    misses: &[f64],
) -> [Vec<f64>; DISTORTIONS] {
    let [mut gain, mut lag, mut blur] = [(); 3].map(|()| vec![0.0; misses.len()]);
    for segment in &sample.segments {
        let span = segment.span.clone();
        let centre = sample.objective.observables[segment.observable].mean;
        span.clone().for_each(|index| gain[index] = sample.values[index] + misses[index] - centre);
        if segment.timed {
            let intervals = &intervals[span.clone()];
            differentiate(&gain[span.clone()], intervals, &mut lag[span.clone()], &mut blur[span]);
        }
    }
    let mut smear = speeds(sample, &lag);
    for column in [&mut gain, &mut lag, &mut blur, &mut smear] {
        normalise(sample, column);
    }
    let pull = sample.fringe.iter().map(|fringe| FRINGE_PULL * fringe).collect();
    [vec![1.0; misses.len()], gain, lag, blur, smear, pull]
}

/// At each reading, how fast all the observables change together, in its own observable's spreads.
fn speeds(sample: &Sample<'_>, rates: &[f64]) -> Vec<f64> {
    let mut speeds = vec![0.0; rates.len()];
    for trial in sample.segments.chunk_by(|a, b| a.trial == b.trial) {
        let readings = || {
            trial.iter().flat_map(|segment| {
                let spread = sample.objective.observables[segment.observable].spread;
                segment.span.clone().map(move |index| (index, sample.rows[index], spread))
            })
        };
        let mut squares = vec![0.0; readings().map(|(_, row, _)| row + 1).max().unwrap_or(0)];
        readings().for_each(|(index, row, spread)| squares[row] += (rates[index] / spread).powi(2));
        readings().for_each(|(index, row, spread)| speeds[index] = spread * squares[row].sqrt());
    }
    speeds
}

/// By the parabola through each three neighbours.
fn differentiate(values: &[f64], intervals: &[f64], first: &mut [f64], second: &mut [f64]) {
    if values.len() < 3 {
        return;
    }
    for index in 0..values.len() {
        let middle = index.clamp(1, values.len() - 2);
        let (before, after) = (intervals[middle], intervals[middle + 1]);
        let rising = (values[middle] - values[middle - 1]) / before;
        let leaving = (values[middle + 1] - values[middle]) / after;
        second[index] = 2.0 * (leaving - rising) / (before + after);
        let since_middle = [-before, 0.0, after][index + 1 - middle];
        first[index] = rising + (0.5 * before + since_middle) * second[index];
    }
    // A run has no earlier motion for its first reading to be blurred with.
    second[0] = 0.0;
}

fn normalise(sample: &Sample<'_>, column: &mut [f64]) {
    column.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    let observables = &sample.objective.observables;
    let mut sums = vec![(0.0, 0.0); observables.len()];
    for segment in &sample.segments {
        let (count, squares) = &mut sums[segment.observable];
        *count += segment.span.len() as f64;
        *squares += column[segment.span.clone()].iter().map(|value| value * value).sum::<f64>();
    }
    for segment in &sample.segments {
        let (count, squares) = sums[segment.observable];
        // The acceleration of uniform motion is the model's own error, and must stay small.
        let size = (squares / count).sqrt().max(observables[segment.observable].resolution);
        column[segment.span.clone()].iter_mut().for_each(|value| *value /= size);
    }
}
