//! Anything that predicts observables from constants and controls, a batch at a time.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Error, Result};

/// Numbers by name: controls or constants.
pub type Values = BTreeMap<String, f64>;

/// Columns of equal length by name, with a row for each row of a [`Trial`].
pub type Series = BTreeMap<String, Column>;

/// What a [`Batch`] gives: `runs[c][t]` is trial `t` under the constants `c`.
pub type Runs = Vec<Vec<Series>>;

/// Numbers in which NaN marks a gap. JSON spells a gap `null`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Column(pub Vec<f64>);

/// One use of an apparatus: how it is set, and when it is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Trial {
    /// One run from `t = 0`, read at `times`, which ascend.
    Timed { controls: Values, times: Vec<f64> },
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
                    let message = format!("expected {rows} values of `{name}`, found {found}");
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

impl Column {
    /// A column that is all gaps.
    pub fn gaps(rows: usize) -> Self {
        Self(vec![f64::NAN; rows])
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        rows.iter().map(|&row| self[row]).collect()
    }

    /// The values that are not gaps.
    pub fn present(&self) -> impl Iterator<Item = f64> + '_ {
        self.iter().copied().filter(|value| value.is_finite())
    }

    pub fn is_complete(&self) -> bool {
        self.iter().all(|value| value.is_finite())
    }

    /// The largest value less the smallest, or 0 when there is none.
    pub fn span(&self) -> f64 {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for value in self.present() {
            (low, high) =
                (if value < low { value } else { low }, if value > high { value } else { high });
        }
        (high - low).max(0.0)
    }
}

/// Gaps equal one another, so that equal readings compare equal.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.len() == other.len() && self.iter().zip(other.iter()).all(same)
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = Vec::<Option<f64>>::deserialize(deserializer)?;
        Ok(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}

impl Deref for Column {
    type Target = Vec<f64>;

    fn deref(&self) -> &Vec<f64> {
        &self.0
    }
}

impl DerefMut for Column {
    fn deref_mut(&mut self) -> &mut Vec<f64> {
        &mut self.0
    }
}

impl From<Vec<f64>> for Column {
    fn from(values: Vec<f64>) -> Self {
        Self(values)
    }
}

impl FromIterator<f64> for Column {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}
