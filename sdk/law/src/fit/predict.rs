//! What the uncertainty of a fit means for its predictions.

use std::collections::BTreeMap;

use crate::{Batch, Estimate, Fit, Model, Result, Series, Trial, Unknown};

/// The error of a whole run over the error allowed in one step.
const ERROR_GROWTH: f64 = 10.0;

impl Fit {
    /// Predicts each trial's observables, carrying the covariance through to first order.
    /// `unknowns` are those of the fit, whose ranges the model is kept within.
    pub fn predict(
        &self,
        model: &dyn Model,
        unknowns: &BTreeMap<String, Unknown>,
        trials: Vec<Trial>,
    ) -> Result<Vec<BTreeMap<String, Estimate>>> {
        let (mut constants, mut steps) = (vec![self.constants.clone()], Vec::new());
        for (index, (name, &value)) in self.constants.iter().enumerate() {
            if self.covariance[index][index] > 0.0 {
                // The value of a constant that may well be zero says nothing of its scale.
                let stderr = self.covariance[index][index].sqrt();
                let reach = (value.abs() < stderr).then_some(1e2 * stderr);
                let unknown = unknowns.get(name).copied().unwrap_or_default();
                let step = unknown.nudge(value, reach, self.tolerance);
                let mut nudged = self.constants.clone();
                nudged.insert(name.clone(), value + step);
                constants.push(nudged);
                steps.push((index, step));
            }
        }
        let batch = Batch { constants, trials, tolerance: Some(self.tolerance) };
        let runs = model.simulate(&batch)?;
        let names: Vec<&String> =
            runs.iter().flatten().take(1).flat_map(|run| run.keys()).collect();
        batch.check_answer(&runs, &names)?;

        let estimate = |trial: usize, name: &String| {
            let value = runs[0][trial][name].clone();
            let accuracy = ERROR_GROWTH
                * self.tolerance
                * value.present().fold(0.0, |size, value| value.abs().max(size));
            let stderr = |row: usize| {
                let slope = |(&(index, step), moved): (&(usize, f64), &Vec<Series>)| {
                    (index, (moved[trial][name][row] - value[row]) / step)
                };
                let slopes: Vec<(usize, f64)> = steps.iter().zip(&runs[1..]).map(slope).collect();
                let terms = slopes.iter().flat_map(|&(i, a)| {
                    slopes.iter().map(move |&(j, b)| a * b * self.covariance[i][j])
                });
                (terms.sum::<f64>().abs() + accuracy * accuracy).sqrt()
            };
            (
                name.clone(),
                Estimate { stderr: (0..value.len()).map(stderr).collect(), value: value.clone() },
            )
        };
        Ok((0..batch.trials.len())
            .map(|trial| names.iter().map(|name| estimate(trial, name)).collect())
            .collect())
    }
}
