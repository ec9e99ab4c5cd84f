//! The result of a fit, as `fit --json` prints it.

use std::collections::BTreeMap;

use sealab_sdk::law::{Fit, Law};
use sealab_sdk::{Batch, Error, Model, Result, Series};
use serde::Serialize;

use crate::binding::{Binding, Selection, Variable};
use crate::fit::initial;
use crate::runs::{Run, SMALL_MISFIT};
use crate::search::Unknowns;
use crate::smooth::{median, variation};
use crate::trace::Trace;

/// An outlier misses by this many times the median miss.
const OUTLIER: f64 = 10.0;

#[derive(Clone, Debug, Serialize)]
pub struct Fitted {
    pub constants: BTreeMap<String, Value>,
    pub rss: f64,
    /// `n log(rss / n) + k log n`, for `n` readings and `k` fitted values.
    pub bic: f64,
    pub readings: usize,
    pub degrees_of_freedom: usize,
    pub observed: BTreeMap<String, Agreement>,
    /// Empty for a formula.
    pub runs: Vec<RunSummary>,
    /// The rows that were fitted.
    pub rows: usize,
    #[serde(skip)]
    pub(crate) traces: Vec<Trace>,
    #[serde(skip)]
    pub columns: Vec<ColumnUse>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Value {
    pub value: f64,
    /// Absent where the readings cannot tell this value from the others.
    pub stderr: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fixed: bool,
}

/// How well the law gives one column.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Agreement {
    pub rms: f64,
    /// The share of the variance that the law explains, if the column varies.
    pub r2: Option<f64>,
    /// Readings that miss by far more than the rest, if they make most of `rms`.
    pub outliers: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    pub from: f64,
    pub to: f64,
    /// The states at the time `from`.
    pub initial: BTreeMap<String, Value>,
}

#[derive(Clone, Debug)]
pub struct ColumnUse {
    /// What the law calls it.
    pub name: String,
    pub title: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Time,
    Input,
    Observed,
    Unused,
}

impl Fitted {
    pub(crate) fn new(
        binding: &Binding<'_>,
        law: &Law,
        runs: &[Run],
        unknowns: &Unknowns,
        found: &Fit,
    ) -> Result<Self> {
        let predict = |trials| {
            let tolerance = Some(found.tolerance);
            let batch = Batch { constants: vec![found.constants.clone()], trials, tolerance };
            Ok(law.simulate(&batch)?.remove(0))
        };
        let predicted = predict(runs.iter().map(|run| run.data.trial.clone()).collect())?;
        let agree = |Variable { name, .. }: &Variable<'_>| {
            Ok((name.clone(), Agreement::of(name, runs, &predicted)?))
        };
        let value = |name: &String| Value {
            value: found.constants[name],
            stderr: found.stderr.get(name).copied().flatten(),
            fixed: unknowns[name].range.is_some(),
        };
        let summary = |(index, run): (usize, &Run)| RunSummary {
            from: run.origin,
            to: run.origin + run.duration(),
            initial: (binding.states().into_iter())
                .map(|state| (state.clone(), value(&initial(index, &state))))
                .collect(),
        };
        let readings = found.readings as f64;
        let fitted = unknowns.values().filter(|unknown| unknown.range.is_none()).count() as f64;
        let variance = (found.rss / readings).max(f64::MIN_POSITIVE);
        Ok(Self {
            constants: binding.constants.iter().map(|name| (name.clone(), value(name))).collect(),
            rss: found.rss,
            bic: readings * variance.ln() + fitted * readings.ln(),
            readings: found.readings,
            degrees_of_freedom: found.degrees_of_freedom,
            observed: binding.columns.observed.iter().map(agree).collect::<Result<_>>()?,
            runs: runs
                .iter()
                .enumerate()
                .filter(|_| !binding.dynamics.is_empty())
                .map(summary)
                .collect(),
            rows: runs.iter().map(|run| run.data.trial.rows()).sum(),
            traces: Trace::all(&binding.columns, runs, &predicted, predict)?,
            columns: binding.columns.uses(),
        })
    }

    /// The mean share of variance that is left unexplained.
    pub(crate) fn misfit(&self) -> f64 {
        let shares = self.observed.values().map(|agreement| 1.0 - agreement.r2.unwrap_or(1.0));
        shares.sum::<f64>() / self.observed.len() as f64
    }
}

impl Agreement {
    fn of(name: &str, runs: &[Run], predicted: &[Series]) -> Result<Self> {
        let pairs = (runs.iter().zip(predicted))
            .flat_map(|(run, series)| run.data.values[name].iter().zip(series[name].iter()))
            .filter(|(read, _)| read.is_finite());
        let squares: f64 = pairs.clone().map(|(read, law)| (read - law).powi(2)).sum();
        if !squares.is_finite() {
            return Err(Error::failed(format!(
                "the law diverges or is undefined at some readings of `{name}`"
            )));
        }
        let total = variation(pairs.clone().map(|(read, _)| *read));
        let rms = (squares / pairs.clone().count() as f64).sqrt();
        let misses = pairs.map(|(read, law)| (read - law).abs());
        let usual = median(misses.clone().collect()).unwrap_or(0.0);
        let wild = misses.filter(|miss| *miss > OUTLIER * usual);
        let matter = squares > SMALL_MISFIT * total
            && wild.clone().map(|miss| miss * miss).sum::<f64>() > 0.5 * squares;
        let outliers = if matter { wild.count() } else { 0 };
        Ok(Self { rms, r2: (total > 0.0).then(|| 1.0 - squares / total), outliers })
    }
}

impl Selection<'_> {
    pub(crate) fn uses(&self) -> Vec<ColumnUse> {
        let roles = [
            (Role::Observed, &self.observed[..]),
            (Role::Input, &self.inputs[..]),
            (Role::Time, self.time.as_slice()),
        ];
        let usage = |field: &sealab_table::Field| {
            let used = roles.iter().find_map(|(role, variables)| {
                let variable =
                    variables.iter().find(|variable| variable.field.name == field.name)?;
                Some((*role, &variable.name))
            });
            let (role, name) = used.unwrap_or((Role::Unused, &field.name));
            ColumnUse { name: name.clone(), title: field.title.clone(), role }
        };
        self.table.fields.iter().map(usage).collect()
    }
}
