//! Noise that changes along a recording, as it does when it is a share of the value.

use crate::summary::{mean, median};

/// The rows on each side over which the noise is judged.
const REACH: usize = 20;
/// Noise that varies by less than this factor is taken to be even, and no more than its square
/// is believed.
const FACTOR: f64 = 4.0;

/// The noise in each row over the usual noise. Nothing if it is even, or too slight to judge.
pub fn unevenness(values: &[f64]) -> Option<Vec<f64>> {
    let bends: Vec<f64> = values.windows(3).map(|rows| rows[0] - 2.0 * rows[1] + rows[2]).collect();
    // Second differences of noise alternate in sign, and those of a smooth curve do not.
    let is_noisy = mean(bends.windows(2).map(|pair| (pair[0] * pair[1]).signum())) < -0.2;
    if !is_noisy || bends.len() < 4 * REACH {
        return None;
    }
    let near = |row: usize| {
        median(
            bends[row.saturating_sub(REACH)..bends.len().min(row + REACH)]
                .iter()
                .map(|bend| bend.abs()),
        )
    };
    let sizes: Vec<f64> = (0..values.len()).map(near).collect();
    let usual = median(sizes.iter().copied());
    let ratio = |size: &f64| {
        if (size / usual).is_finite() {
            (size / usual).clamp(FACTOR.powi(-2), FACTOR.powi(2))
        } else {
            1.0
        }
    };
    let ratios: Vec<f64> = sizes.iter().map(ratio).collect();
    let (least, most) =
        ratios.iter().fold((1.0, 1.0), |(least, most), ratio| (ratio.min(least), ratio.max(most)));
    (most > FACTOR * least).then_some(ratios)
}
