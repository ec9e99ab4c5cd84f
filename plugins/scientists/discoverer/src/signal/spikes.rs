//! Single readings that are plainly no measurement, such as a probe's code for a failure.

use crate::summary::quantile;

/// The steps on each side from which the usual step is judged.
const REACH: usize = 8;
/// A spike stands this many usual steps clear of both its neighbours.
const HEIGHT: f64 = 8.0;

/// Makes gaps of them, before they can pass for the noise or the spread of a short recording.
pub fn blank_spikes(values: &mut [f64]) {
    let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    for row in 1..steps.len() {
        let near = &steps[row.saturating_sub(REACH)..steps.len().min(row + REACH)];
        let usual = quantile(near.iter().map(|step| step.abs()), 0.7);
        let (rise, fall) = (steps[row - 1], steps[row]);
        if rise * fall < 0.0 && usual > 0.0 && rise.abs().min(fall.abs()) > HEIGHT * usual {
            values[row] = f64::NAN;
        }
    }
}
