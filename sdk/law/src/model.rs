//! Anything that predicts observables from constants and controls, a batch at a time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Column, Error, Result};

/// Numbers by name: controls or constants.
pub type Values = BTreeMap<String, f64>;

/// Columns of equal length by name, with a row for each row of a [`Trial`].
pub type Series = BTreeMap<String, Column>;

/// What a [`Batch`] gives: `runs[c][t]` is trial `t` under the constants `c`.
pub type Runs = Vec<Vec<Series>>;

/// One use of an apparatus: how it is set, and when it is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Trial {
    /// One run from `t = 0`, read at `times`, which ascend.
    Timed {
        controls: Values,
        #[serde(with = "crate::column::in_bulk")]
        times: Vec<f64>,
    },
    /// One reading for each row of `settings`, which has a column for each control.
    Static { settings: Series },
}

/// Every trial under every set of constants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub constants: Vec<Values>,
    pub trials: Vec<Trial>,
    /// The relative error that the caller accepts in exchange for speed. Without it the
    /// results are truth: as accurate as the model gets, and bit-identical on every processor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
}

/// A compiled law, or code that stands in for one.
pub trait Model {
    /// Runs a batch. A run that diverges has gaps from there on; that is no error.
    fn simulate(&self, batch: &Batch) -> Result<Runs>;
}

impl<F: Fn(&Batch) -> Result<Runs>> Model for F {
    fn simulate(&self, batch: &Batch) -> Result<Runs> {
        self(batch)
    }
}

impl Batch {
    /// Trials under one set of constants, at full accuracy.
    pub fn exact(constants: Values, trials: Vec<Trial>) -> Self {
        Self { constants: vec![constants], trials, tolerance: None }
    }

    /// Answers the batch one run at a time, for a model that has no faster way.
    pub fn run_each(&self, run: impl Fn(&Values, &Trial) -> Result<Series>) -> Result<Runs> {
        let under = |constants| self.trials.iter().map(|trial| run(constants, trial)).collect();
        self.constants.iter().map(under).collect()
    }

    /// As [`run_each`](Self::run_each), for a model that runs in time. `run` gets the constants,
    /// the controls and the times, and gives a column for each observed name.
    pub fn run_timed<C: IntoIterator<Item = (impl Into<String>, Vec<f64>)>>(
        &self,
        run: impl Fn(&Values, &Values, &[f64]) -> C,
    ) -> Result<Runs> {
        self.run_each(|constants, trial| match trial {
            Trial::Timed { controls, times } => Ok(run(constants, controls, times)
                .into_iter()
                .map(|(name, column)| (name.into(), column.into()))
                .collect()),
            Trial::Static { .. } => {
                Err(Error::invalid("this model runs in time, but these readings have none"))
            }
        })
    }

    /// Checks that `runs` answers this batch, with a full column for each of `names`.
    pub fn check_answer<S: AsRef<str>>(&self, runs: &Runs, names: &[S]) -> Result<()> {
        let (sets, trials) = (self.constants.len(), self.trials.len());
        if runs.len() != sets || runs.iter().any(|set| set.len() != trials) {
            return Err(Error::failed(format!("expected {sets} lists of {trials} runs each")));
        }
        for (series, trial) in runs.iter().flat_map(|set| set.iter().zip(&self.trials)) {
            for name in names.iter().map(AsRef::as_ref) {
                let (rows, found) = (trial.rows(), series.get(name).map_or(0, |c| c.len()));
                if found != rows || !series.contains_key(name) {
                    let message = match series.contains_key(name) {
                        true => format!("expected {rows} values of `{name}`, found {found}"),
                        false => format!(
                            "a run gives {}, but not `{name}`",
                            crate::listed(series.keys())
                        ),
                    };
                    return Err(Error::failed(message));
                }
            }
        }
        Ok(())
    }
}

impl Trial {
    /// How many readings of each observable the trial gives.
    pub fn rows(&self) -> usize {
        match self {
            Self::Timed { times, .. } => times.len(),
            Self::Static { settings } => settings.values().next().map_or(0, |column| column.len()),
        }
    }

    /// The same trial, read only at `rows`.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Timed { controls, times } => Self::Timed {
                controls: controls.clone(),
                times: rows.iter().map(|&row| times[row]).collect(),
            },
            Self::Static { settings } => Self::Static {
                settings: settings.iter().map(|(name, c)| (name.clone(), c.select(rows))).collect(),
            },
        }
    }

    /// Refuses times that do not ascend from zero, and columns of unequal length.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Timed { times, .. } => {
                if !(times.is_sorted() && times.iter().all(|t| t.is_finite() && *t >= 0.0)) {
                    return Err(Error::invalid("times must be finite, and ascend from 0 or later"));
                }
            }
            Self::Static { settings } => {
                if let Some((name, column)) = settings.iter().find(|(_, c)| c.len() != self.rows())
                {
                    let (found, rows) = (column.len(), self.rows());
                    let message = format!("`{name}` has {found} settings, but others have {rows}");
                    return Err(Error::invalid(message));
                }
            }
        }
        Ok(())
    }
}
