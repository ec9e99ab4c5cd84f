//! A smooth curve through noisy readings: a penalised quintic spline that ignores outliers.

use crate::summary::{deviation, scatter, trust};

/// B-splines that overlap at any time.
const ORDER: usize = 6;
const THIRD_DIFFERENCE: [f64; 4] = [-1.0, 3.0, -3.0, 1.0];
const READINGS_PER_KNOT: f64 = 1.5;
/// The powers of ten between which the penalty is sought.
const PENALTIES: [f64; 2] = [-8.0, 8.0];
/// A miss of this share of the spread is never an outlier, but a sharp turn in exact readings.
const LEAST_OUTLIER: f64 = 5e-3;
const REWEIGHTINGS: usize = 3;

/// The curve at the time of each reading.
#[derive(Clone)]
pub struct Curve {
    /// Its values, slopes and second derivatives.
    pub derivatives: [Vec<f64>; 3],
    /// How far each reading was believed, from 0 to 1.
    pub weights: Vec<f64>,
    /// The standard deviation of a reading of the usual scale.
    pub noise: f64,
}

/// Row `i` of a symmetric band matrix, from its diagonal rightward.
type Band = Vec<[f64; ORDER]>;

struct Spline<'a> {
    values: &'a [f64],
    /// For each reading, its first B-spline, and the three derivatives of the six from there.
    splines: Vec<(usize, [[f64; ORDER]; 3])>,
    count: usize,
}

/// Needs at least four readings, at ascending times. `scales` give their relative noise.
pub fn smooth(times: &[f64], values: &[f64], scales: &[f64]) -> Curve {
    let spline = Spline::new(times, values);
    let least = LEAST_OUTLIER * deviation(values.iter().copied());
    let mut weights: Vec<f64> = values.iter().map(|value| f64::from(value.is_finite())).collect();
    let mut rounds_left = REWEIGHTINGS;
    loop {
        let precisions: Vec<f64> =
            weights.iter().zip(scales).map(|(weight, scale)| weight / (scale * scale)).collect();
        let (coefficients, variance) = spline.most_likely(&precisions, weights.iter().sum());
        let derivatives = [0, 1, 2].map(|order| spline.evaluate(&coefficients, order));
        let misses =
            || (0..values.len()).map(|row| (values[row] - derivatives[0][row]) / scales[row]);
        let (scale, noise) = (scatter(misses()).max(least).max(f64::MIN_POSITIVE), variance.sqrt());
        let next: Vec<f64> = misses().map(|miss| trust(miss / scale)).collect();
        let settled = next.iter().zip(&weights).all(|(next, last)| (next - last).abs() < 0.5);
        if settled || rounds_left == 0 {
            return Curve { derivatives, weights: next, noise };
        }
        (weights, rounds_left) = (next, rounds_left - 1);
    }
}

impl<'a> Spline<'a> {
    fn new(times: &[f64], values: &'a [f64]) -> Self {
        let intervals = (times.len() as f64 / READINGS_PER_KNOT).ceil();
        let spacing = (times[times.len() - 1] - times[0]) / intervals;
        let at = |time: &f64| {
            let place = (time - times[0]) / spacing;
            let first = place.floor().min(intervals - 1.0);
            (first as usize, [0, 1, 2].map(|order| b_splines(place - first, order, spacing)))
        };
        Self {
            values,
            splines: times.iter().map(at).collect(),
            count: intervals as usize + ORDER - 1,
        }
    }

    /// The coefficients under the penalty of greatest restricted likelihood, and the variance of a
    /// reading of weight 1. `count` readings are believed.
    fn most_likely(&self, weights: &[f64], count: f64) -> (Vec<f64>, f64) {
        let (mut normal, mut right): (Band, _) =
            (vec![[0.0; ORDER]; self.count], vec![0.0; self.count]);
        let readings = self.splines.iter().zip(self.values).zip(weights);
        for (((first, [spline, ..]), value), weight) in
            readings.filter(|(_, weight)| **weight > 0.0)
        {
            add_outer(&mut normal[*first..], spline, *weight);
            right[*first..].iter_mut().zip(spline).for_each(|(sum, b)| *sum += weight * value * b);
        }
        let freedom = (count - 3.0).max(1.0);
        let solve = |decades: f64| {
            let (penalty, mut band) = (10f64.powf(decades), normal.clone());
            (0..self.count - 3)
                .for_each(|row| add_outer(&mut band[row..], &THIRD_DIFFERENCE, penalty));
            let (coefficients, log_determinant) = solve_band(band, right.clone());
            let misses = self.evaluate(&coefficients, 0).into_iter().zip(self.values).zip(weights);
            let misfit: f64 =
                misses.filter(|(_, w)| **w > 0.0).map(|((a, b), w)| w * (a - b) * (a - b)).sum();
            let bend = |c: &[f64]| (c[3] - c[0] + 3.0 * (c[1] - c[2])).powi(2);
            let roughness: f64 = coefficients.windows(4).map(bend).sum();
            let variance = (misfit + penalty * roughness) / freedom + f64::MIN_POSITIVE;
            let deviance =
                freedom * variance.ln() + log_determinant - (self.count - 3) as f64 * penalty.ln();
            (
                if deviance.is_nan() { f64::INFINITY } else { deviance },
                decades,
                (coefficients, variance),
            )
        };
        let mut best = solve(0.5 * (PENALTIES[0] + PENALTIES[1]));
        for step in [4.0, 2.0, 1.0, 0.5] {
            let neighbours = [best.1 - step, best.1 + step].map(solve);
            best = neighbours
                .into_iter()
                .fold(best, |best, next| if next.0 < best.0 { next } else { best });
        }
        best.2
    }

    fn evaluate(&self, coefficients: &[f64], order: usize) -> Vec<f64> {
        let at = |(first, splines): &(usize, [[f64; ORDER]; 3])| {
            splines[order].iter().zip(&coefficients[*first..]).map(|(b, c)| b * c).sum()
        };
        self.splines.iter().map(at).collect()
    }
}

/// A derivative of the uniform B-splines at a fraction of the way through an interval.
fn b_splines(fraction: f64, order: usize, spacing: f64) -> [f64; ORDER] {
    let mut values = [0.0; ORDER];
    values[0] = 1.0;
    for degree in 1..ORDER {
        for index in (0..=degree).rev() {
            let (left, own) = (if index == 0 { 0.0 } else { values[index - 1] }, values[index]);
            let rise = (fraction + (degree - index) as f64) / degree as f64;
            let fall = (index as f64 + 1.0 - fraction) / degree as f64;
            values[index] = if degree < ORDER - order {
                rise * left + fall * own
            } else {
                (left - own) / spacing
            };
        }
    }
    values
}

fn add_outer(band: &mut [[f64; ORDER]], vector: &[f64], weight: f64) {
    for (index, (row, own)) in band.iter_mut().zip(vector).enumerate() {
        row.iter_mut().zip(&vector[index..]).for_each(|(sum, other)| *sum += weight * own * other);
    }
}

/// Solves a positive definite band system, and gives the logarithm of its determinant.
fn solve_band(mut band: Band, mut right: Vec<f64>) -> (Vec<f64>, f64) {
    let count = band.len();
    for index in 0..count {
        let row = band[index];
        for below in 1..ORDER.min(count - index) {
            let share = row[below] / row[0];
            band[index + below]
                .iter_mut()
                .zip(&row[below..])
                .for_each(|(value, by)| *value -= share * by);
            right[index + below] -= share * right[index];
        }
    }
    for (index, row) in band.iter().enumerate().rev() {
        let known: f64 = row[1..].iter().zip(&right[index + 1..]).map(|(a, b)| a * b).sum();
        right[index] = (right[index] - known) / row[0];
    }
    (right, band.chunks(8).map(|rows| rows.iter().map(|row| row[0]).product::<f64>().ln()).sum())
}

#[cfg(test)]
mod tests {
    use sealab_sdk::{Seed, frame_times};

    use super::smooth;

    #[test]
    fn exact_readings_give_their_second_derivative() {
        let times = frame_times(5.0);
        let values: Vec<f64> = times.iter().map(|t| (3.0 * t).sin()).collect();
        let curve = smooth(&times, &values, &[1.0; 150]);
        assert!((5..145).all(|row| (curve.derivatives[2][row] + 9.0 * values[row]).abs() < 1e-3));
    }

    #[test]
    fn jumps_and_gaps_do_not_bend_the_curve() {
        let (times, mut random) = (frame_times(5.0), Seed::from(1).random());
        let truth = |t: &f64| 100.0 * (2.0 * t).cos();
        let mut values: Vec<f64> = times.iter().map(|t| truth(t) + 3.0 * random.normal()).collect();
        (values[40], values[41], values[90]) = (300.0, f64::NAN, -250.0);
        let curve = smooth(&times, &values, &[1.0; 150]);
        assert!(curve.weights[40] < 0.01 && (2.2..3.6).contains(&curve.noise));
        assert!(
            times
                .iter()
                .zip(&curve.derivatives[0])
                .all(|(t, value)| (value - truth(t)).abs() < 5.0)
        );
    }
}
