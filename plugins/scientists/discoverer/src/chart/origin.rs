//! Initial values that the brief leaves out, learned from the first readings.

use sealab_sdk::Trial;
use sealab_sdk::law::Dataset;

use super::{Chart, Start};
use crate::linear::least_squares;
use crate::recordings::SEGMENT;
use crate::text::primed;

/// The readings from which an initial value and a velocity are estimated.
const FIRST_ROWS: usize = 9;

/// A formula of the start's names and the controls, and its value in each experiment.
type Feature = (String, Vec<f64>);

impl Chart {
    pub(super) fn learn_origin(&mut self, start: &Start, data: &[Dataset]) {
        let readings: Vec<Vec<Vec<f64>>> =
            data.iter().map(|dataset| self.coordinates_in(dataset, &self.constants)).collect();

        let features = self.features(start, data);
        for (index, coordinate) in self.coordinates.clone().into_iter().enumerate() {
            let firsts: Vec<[f64; 2]> = data
                .iter()
                .zip(&readings)
                .map(|(dataset, own)| first_state(dataset, &own[index]))
                .collect();
            for primes in start.order_of(&coordinate.name).unwrap_or(0)..coordinate.order {
                let values: Vec<f64> = firsts.iter().map(|first| first[primes]).collect();
                let stem = format!("{}_{}", coordinate.name, ["start", "push"][primes]);
                let formula = if self.is_recorded {
                    self.one_for_each(&stem, &values)
                } else {
                    self.best_line(&stem, &values, &features)
                };
                self.start.push(format!("{} = {formula}", primed(&coordinate.name, primes)));
            }
        }
        if self.start.is_empty() && self.constants.is_empty() {
            let given = |name: &str, primes, clip: usize| {
                start.values.get(&primed(name, primes)).map_or(0.0, |values| values[clip])
            };
            let of_clip = |clip| {
                self.coordinates
                    .iter()
                    .map(|coordinate| [0, 1].map(|primes| given(&coordinate.name, primes, clip)))
                    .collect()
            };
            self.known_starts =
                (0..data.len()).filter(|_| !start.values.is_empty()).map(of_clip).collect();
        }
    }

    fn one_for_each(&mut self, stem: &str, values: &[f64]) -> String {
        let guess = |value: f64| if value.is_finite() { value } else { 0.0 };
        let choices = values.iter().enumerate().map(|(index, &value)| {
            format!("({SEGMENT} == {index}) * {}", self.constant(stem, guess(value)))
        });
        choices.collect::<Vec<_>>().join(" + ")
    }

    /// A constant plus a multiple of the one feature that explains the values best.
    fn best_line(&mut self, stem: &str, values: &[f64], features: &[Feature]) -> String {
        let lines = features.iter().map(|(text, feature)| (text, fit_line(feature, values)));
        // A few values are easily matched by one of many products, so those must fit much better.
        let doubt = |(text, (_, squares)): &(&String, ([f64; 2], f64))| {
            squares * 5f64.powi(text.matches(['(', '*']).count() as i32)
        };
        match lines.min_by(|a, b| doubt(a).total_cmp(&doubt(b))) {
            Some((text, ([base, slope], _))) => {
                format!("{} + {} * {text}", self.constant(stem, base), self.constant(stem, slope))
            }
            None => self.constant(stem, fit_line(&vec![0.0; values.len()], values).0[0]),
        }
    }

    /// What the start gives and the controls, alone and times the sine or cosine of another.
    fn features(&self, start: &Start, data: &[Dataset]) -> Vec<Feature> {
        let controls = self.controls.keys().map(|name| {
            (name.clone(), data.iter().map(|dataset| control(dataset, name)).collect())
        });
        let varies = |(_, values): &Feature| values.iter().any(|value| *value != values[0]);
        let plain: Vec<Feature> =
            start.values.clone().into_iter().chain(controls).filter(varies).collect();
        let mut features = plain.clone();
        for (angle, angles) in plain.iter().filter(|_| data.len() > 3) {
            let in_degrees = angles.iter().any(|angle| angle.abs() > 10.0);
            let (unit, factor) =
                if in_degrees { (" * pi / 180", 1f64.to_radians()) } else { ("", 1.0) };
            for (function, wave) in [("sin", f64::sin as fn(f64) -> f64), ("cos", f64::cos)] {
                let (text, waves) = (
                    format!("{function}({angle}{unit})"),
                    angles.iter().map(|angle| wave(angle * factor)),
                );
                let scaled = |(name, sizes): &Feature| {
                    (
                        format!("{name} * {text}"),
                        waves.clone().zip(sizes).map(|(a, b)| a * b).collect(),
                    )
                };
                features.extend(plain.iter().filter(|(name, _)| name != angle).map(scaled));
                features.push((text, waves.collect()));
            }
        }
        features
    }
}

/// NaN if the trial has no such control.
pub fn control(dataset: &Dataset, name: &str) -> f64 {
    match &dataset.trial {
        Trial::Timed { controls, .. } => controls.get(name).copied().unwrap_or(f64::NAN),
        Trial::Static { .. } => f64::NAN,
    }
}

/// The value and the slope at `t = 0` of a parabola through the first readings, if there are any.
pub fn first_state(dataset: &Dataset, readings: &[f64]) -> [f64; 2] {
    let Trial::Timed { times, .. } = &dataset.trial else { return [f64::NAN; 2] };
    let rows: Vec<usize> =
        (0..times.len().min(FIRST_ROWS)).filter(|&row| readings[row].is_finite()).collect();
    let powers = [0, 1, 2, 3].map(|power| rows.iter().map(|&row| times[row].powi(power)).collect());
    let (coefficients, _) =
        least_squares(&powers, &rows.iter().map(|&row| readings[row]).collect::<Vec<_>>());
    if rows.len() > 4 { [coefficients[0], coefficients[1]] } else { [f64::NAN; 2] }
}

/// The intercept and the slope of the values against a feature, and the sum of the squared misses.
pub fn fit_line(feature: &[f64], values: &[f64]) -> ([f64; 2], f64) {
    let (feature, values): (Vec<f64>, Vec<f64>) =
        feature.iter().zip(values).filter(|(a, b)| (*a + *b).is_finite()).unzip();
    let (coefficients, squares) = least_squares(&[vec![1.0; values.len()], feature], &values);
    ([coefficients[0], coefficients[1]], squares)
}
