//! Turns the predictions of one or more fitted laws into answers with intervals.

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;

use crate::law::Estimate;
use crate::{Answer, Column, Prediction};

/// The 90% point of the standard Gaussian.
const GAUSSIAN_DECILE: f64 = 1.281_551_565_545;
/// Anything larger has diverged, and sums of such numbers might overflow.
const LARGEST: f64 = 1e150;
const BISECTIONS: usize = 100;

/// What one fitted law predicts, and how far it is believed.
#[derive(Clone, Debug, PartialEq)]
pub struct Weighted {
    /// Weights need not add up to 1.
    pub weight: f64,
    /// Those of the fit. Few widen the interval, as they do Student's.
    pub degrees_of_freedom: usize,
    /// For each question, as `Fit::predict` gives them.
    pub estimates: Vec<BTreeMap<String, Estimate>>,
}

/// The median and the central 80% interval of a mixture of candidates, always finite.
///
/// The truth of a test never diverges, so a candidate has no say where it does. Where all do, the
/// last sound value stands, with a wide interval: any guess scores better than a forfeit.
pub fn forecast(candidates: &[Weighted]) -> Vec<Answer> {
    let answer = |(question, estimates): (usize, &BTreeMap<String, Estimate>)| {
        let predict = |(name, estimate): (&String, &Estimate)| {
            let voices = candidates.iter().filter_map(|candidate| {
                Some((candidate, candidate.estimates.get(question)?.get(name)?))
            });
            (name.clone(), mix(&voices.collect::<Vec<_>>(), estimate.value.len()))
        };
        estimates.iter().map(predict).collect()
    };
    candidates
        .iter()
        .take(1)
        .flat_map(|first| first.estimates.iter().enumerate())
        .map(answer)
        .collect()
}

/// One candidate's belief about one value.
struct Gaussian {
    weight: f64,
    mean: f64,
    deviation: f64,
}

fn mix(voices: &[(&Weighted, &Estimate)], rows: usize) -> Prediction {
    let (mut point, mut low, mut high) = (Column::default(), Column::default(), Column::default());
    for row in 0..rows {
        let mut parts: Vec<Gaussian> = voices
            .iter()
            .filter_map(|(candidate, estimate)| Gaussian::at(row, candidate, estimate))
            .collect();
        if parts.is_empty() {
            let mean = point.last().copied().unwrap_or(0.0);
            parts.push(Gaussian { weight: 1.0, mean, deviation: point.span() });
        }
        low.push(quantile(&parts, -GAUSSIAN_DECILE));
        point.push(quantile(&parts, 0.0).max(low[row]));
        high.push(quantile(&parts, GAUSSIAN_DECILE).max(point[row]));
    }
    Prediction { point, low: Some(low), high: Some(high) }
}

/// The value with as much of the mixture below it as a standard Gaussian has below `score`.
fn quantile(parts: &[Gaussian], score: f64) -> f64 {
    let own = || parts.iter().map(|part| part.mean + score * part.deviation);
    let (mut low, mut high) = (own().fold(f64::MAX, f64::min), own().fold(f64::MIN, f64::max));
    let wanted = share_below(score) * parts.iter().map(|part| part.weight).sum::<f64>();
    for _ in 0..BISECTIONS {
        let middle = 0.5 * (low + high);
        if middle == low || middle == high {
            break;
        }
        let below = parts.iter().map(|part| {
            part.weight * share_below((middle - part.mean) / part.deviation.max(f64::MIN_POSITIVE))
        });
        *(if below.sum::<f64>() < wanted { &mut low } else { &mut high }) = middle;
    }
    high
}

impl Gaussian {
    fn at(row: usize, candidate: &Weighted, estimate: &Estimate) -> Option<Self> {
        let sound = |value: &f64| value.abs() < LARGEST;
        let mean = estimate.value.get(row).copied().filter(sound)?;
        let stderr = estimate.stderr.get(row).copied().filter(sound);
        let stderr = stderr.unwrap_or_else(|| estimate.value.span().min(LARGEST));
        let deviation = stderr * upper_decile(candidate.degrees_of_freedom) / GAUSSIAN_DECILE;
        // A weight that has underflowed still counts where every other candidate diverges.
        Some(Self { weight: candidate.weight.max(1.0 / LARGEST), mean, deviation })
    }
}

fn share_below(score: f64) -> f64 {
    0.5 * libm::erfc(-score / SQRT_2)
}

/// The 90% point of Student's t, by its expansion about the Gaussian's.
fn upper_decile(degrees_of_freedom: usize) -> f64 {
    let inverse = 1.0 / degrees_of_freedom.max(1) as f64;
    GAUSSIAN_DECILE + inverse * (0.846_585 + inverse * (0.570_890 + inverse * 0.259_024))
}

#[cfg(test)]
mod tests {
    use super::{Estimate, Weighted, forecast};

    fn candidate(weight: f64, value: &[f64], stderr: f64) -> Weighted {
        let estimate =
            Estimate { value: value.to_vec().into(), stderr: vec![stderr; value.len()].into() };
        let estimates = vec![[("x".into(), estimate)].into()];
        Weighted { weight, degrees_of_freedom: usize::MAX, estimates }
    }

    #[track_caller]
    fn check(candidates: &[Weighted], row: usize, expected: [f64; 3]) {
        let answer = forecast(candidates).remove(0).remove("x").unwrap();
        let found = [answer.low.unwrap()[row], answer.point[row], answer.high.unwrap()[row]];
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-3), "{found:?}");
    }

    #[test]
    fn one_candidate_gets_students_interval() {
        for (degrees_of_freedom, tabled) in [(3, 1.638), (10, 1.372), (120, 1.289)] {
            let only = Weighted { degrees_of_freedom, ..candidate(0.3, &[5.0], 1.0) };
            check(&[only], 0, [5.0 - tabled, 5.0, 5.0 + tabled]);
        }
    }

    #[test]
    fn an_interval_spans_the_candidates_that_matter() {
        let rivals = [candidate(8.0, &[0.0], 1.0), candidate(2.0, &[100.0], 1.0)];
        check(&rivals, 0, [-1.150, 0.319, 100.0]);
        check(&[candidate(19.0, &[1.0], 0.0), candidate(1.0, &[1e9], 0.0)], 0, [1.0; 3]);
    }

    #[test]
    fn a_forecast_that_diverges_is_still_finite() {
        let rivals = [
            candidate(1.0, &[1.0, f64::NAN, f64::NAN], 0.0),
            candidate(0.0, &[2.0, 4.0, 1e300], 0.0),
        ];
        check(&rivals, 1, [4.0; 3]);
        check(&rivals, 2, [4.0 - 3.845, 4.0, 4.0 + 3.845]);
    }
}
