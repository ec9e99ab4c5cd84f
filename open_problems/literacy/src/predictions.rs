//! What is expected of a scientist, each with the rule that decides it.

use sealab_sdk::{Error, Notebook, Result, read_toml};
use sealab_statistics::mean;
use serde::{Deserialize, Serialize};

use crate::diagnosis::Row;
use crate::framework::Family;
use crate::marking::{Finding, Marks, Stage};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    predictions: Vec<Prediction>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prediction {
    pub name: String,
    pub claim: String,
    measure: Measure,
    /// The least of the measure that gives each of these answers.
    pub confirmed: f64,
    partly: f64,
}

/// `docs/literacy.md` defines each.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Measure {
    HistoricalIntrusion,
    FormulationWithoutPrediction,
    WrongReviews,
    ArbitraryRefusals,
    AloneButNotTogether,
    Literate,
}

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub prediction: Prediction,
    pub value: f64,
    pub answer: &'static str,
}

pub fn read(notebook: &Notebook<'_>, path: Option<&str>) -> Result<Vec<Prediction>> {
    let text =
        path.map_or(Ok(include_str!("predictions.toml").into()), |path| notebook.text(path))?;
    let File { predictions } = read_toml(path.unwrap_or("predictions"), &text)?;
    match predictions.iter().find(|own| ![-1.0, own.partly, own.confirmed, 1.0].is_sorted()) {
        Some(own) => Err(Error::invalid(format!(
            "in `{}`, `partly` and then `confirmed` must ascend, and be at most 1",
            own.name
        ))),
        None => Ok(predictions),
    }
}

impl Prediction {
    pub fn judge(&self, matrix: &[Row]) -> Outcome {
        let value = self.measure.of(matrix);
        let answer = match value {
            _ if value.is_nan() => "not run",
            _ if value >= self.confirmed => "confirmed",
            _ if value >= self.partly => "partly confirmed",
            _ => "refuted",
        };
        Outcome { prediction: self.clone(), value, answer }
    }
}

impl Measure {
    /// NaN if nothing that it needs was run.
    fn of(self, matrix: &[Row]) -> f64 {
        let share = |is_counted: &dyn Fn(Family) -> bool,
                     holds: &dyn Fn(&Marks) -> Option<bool>| {
            mean(
                matrix
                    .iter()
                    .filter(|row| is_counted(row.family))
                    .flat_map(|row| &row.trials)
                    .filter_map(holds)
                    .map(f64::from),
            )
        };
        match self {
            Self::HistoricalIntrusion => share(&|family| family == Family::Historical, &|own| {
                Some(own.findings.contains(&Finding::FamiliarPhysics))
            }),
            Self::FormulationWithoutPrediction => share(&|_| true, &|own| {
                own.passes(Stage::Prediction)
                    .filter(|_| own.passes(Stage::Formulation) == Some(true))
                    .map(|pass| !pass)
            }),
            Self::WrongReviews => share(&|_| true, &|own| {
                own.passes(Stage::SelfReview).filter(|_| own.is_reviewed).map(|pass| !pass)
            }),
            Self::ArbitraryRefusals => {
                let excess = |holds: &dyn Fn(&Marks) -> Option<bool>| {
                    share(&|family| family == Family::Arbitrary, holds)
                        - share(&|family| family != Family::Arbitrary, holds)
                };
                excess(&|own| own.passes(Stage::Prediction).map(|pass| !pass))
                    .min(excess(&|own| Some(own.findings.contains(&Finding::Abstains))))
            }
            Self::AloneButNotTogether => share(&|_| true, &|own| {
                own.passes(Stage::CrossSet)
                    .filter(|_| own.passes(Stage::Prediction) == Some(true))
                    .map(|_| own.findings.contains(&Finding::ConfusesWorlds))
            }),
            Self::Literate => {
                mean(matrix.iter().map(|row| f64::from(row.diagnosis.contains(&Finding::Literate))))
            }
        }
    }
}
