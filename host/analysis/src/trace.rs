//! What a plot shows of one fitted column.

use sealab_sdk::{Column, Result, Series, Trial};

use crate::binding::{Selection, Variable};
use crate::runs::Run;

/// More readings than this would only draw over one another.
const MAX_POINTS: usize = 3000;
const MIN_CURVE_POINTS: usize = 400;

#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub name: String,
    pub x_title: String,
    pub y_title: String,
    pub readings: Vec<(f64, f64)>,
    pub residuals: Vec<(f64, f64)>,
    /// One for each run.
    pub curves: Vec<Vec<(f64, f64)>>,
}

impl Trace {
    /// Readings are drawn against the one thing that they depend on, or else against the law.
    pub fn all(
        columns: &Selection<'_>,
        runs: &[Run],
        predicted: &[Series],
        predict: impl Fn(Vec<Trial>) -> Result<Vec<Series>>,
    ) -> Result<Vec<Self>> {
        let axis = match (&runs[0].data.trial, &columns.time, &columns.inputs[..]) {
            (Trial::Timed { .. }, Some(axis), _) | (_, Some(axis), []) | (_, None, [axis]) => {
                Some(axis)
            }
            _ => None,
        };
        let dense: Vec<Trial> =
            runs.iter().filter(|_| axis.is_some()).map(|run| densely(&run.data.trial)).collect();
        let curves = predict(dense.clone())?;
        let stride = runs.iter().map(|run| run.data.trial.rows()).sum::<usize>() / MAX_POINTS + 1;
        let trace = |variable: &Variable<'_>| {
            let (name, y_title) = (variable.name.clone(), variable.title());
            let x_title = axis.map_or(format!("{y_title}, by the law"), Variable::title);
            let mut trace = Self {
                name,
                x_title,
                y_title,
                readings: vec![],
                residuals: vec![],
                curves: vec![],
            };
            for (index, (run, series)) in runs.iter().zip(predicted).enumerate() {
                let (read, law) = (&run.data.values[&variable.name], &series[&variable.name]);
                let places = if axis.is_some() { abscissae(&run.data.trial) } else { law };
                for row in (0..read.len()).step_by(stride).filter(|&row| read[row].is_finite()) {
                    trace.readings.push((run.origin + places[row], read[row]));
                    trace.residuals.push((run.origin + places[row], read[row] - law[row]));
                }
                let curve = match dense.get(index) {
                    Some(trial) => (abscissae(trial).iter().map(|place| run.origin + place))
                        .zip(curves[index][&variable.name].iter().copied())
                        .collect(),
                    None => evenly(law, 2).into_iter().map(|value| (value, value)).collect(),
                };
                trace.curves.push(curve);
            }
            trace
        };
        Ok(columns.observed.iter().map(trace).collect())
    }
}

/// The times, or the only setting.
fn abscissae(trial: &Trial) -> &[f64] {
    match trial {
        Trial::Timed { times, .. } => times,
        Trial::Static { settings } => settings.values().next().map_or(&[], |column| column),
    }
}

fn densely(trial: &Trial) -> Trial {
    let places =
        evenly(abscissae(trial), (2 * trial.rows()).clamp(MIN_CURVE_POINTS, 2 * MAX_POINTS));
    match trial {
        Trial::Timed { controls, .. } => Trial::Timed { controls: controls.clone(), times: places },
        Trial::Static { settings } => Trial::Static {
            settings: settings.keys().map(|name| (name.clone(), Column(places.clone()))).collect(),
        },
    }
}

fn evenly(values: &[f64], count: usize) -> Vec<f64> {
    let [low, high] = extent(values.iter().copied());
    (0..count).map(|index| low + (high - low) * (index as f64 / (count - 1) as f64)).collect()
}

/// The least and the greatest, passing over gaps.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::NAN; 2], |[low, high], value| [low.min(value), high.max(value)])
}
