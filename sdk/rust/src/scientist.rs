//! Scientists, and the lab that they work in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::law::{Dataset, Fit, Loss, Unknown};
use crate::protocol::{Call, Host};
use crate::{
    Batch, Brief, Column, Experiment, Readings, Result, Runs, Series, Trial, Value, Values,
};

/// Studies one world and seals what it has found. Each episode gets a new one.
///
/// ```
/// use sealab_sdk::protocol::{Call, Reply};
/// use sealab_sdk::{Lab, Result, Scientist, Seal};
///
/// struct Galileo;
///
/// impl Scientist for Galileo {
///     fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
///         lab.seal(Seal::of("x'' = 0; y'' = -g".into(), [("g".into(), 400.0)].into()))
///     }
/// }
///
/// // Any function of a call can stand in for the host.
/// let host = |call| -> Result<Reply> {
///     std::assert_matches!(call, Call::Seal(seal) if seal.constants["g"] == 400.0);
///     Ok(Reply::Done)
/// };
/// Galileo.investigate(&Lab(&host))?;
/// # Ok::<(), sealab_sdk::Error>(())
/// ```
pub trait Scientist: Send {
    /// Returning without a seal, with or without an error, forfeits the episode.
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()>;

    /// Replies to a problem's question. Null means that it answers none, and works by numbers alone.
    fn answer(&mut self, _query: &Query, _lab: &Lab<'_>) -> Result<Value> {
        Ok(Value::Null)
    }
}

/// A problem's typed question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// A plain name for its kind.
    pub stage: String,
    pub prompt: String,
    /// The JSON schema of a reply.
    pub schema: Value,
    /// What the prompt says, for programs.
    #[serde(default)]
    pub data: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Response(pub Value);

/// A scientist's only way to the world. An [`Invalid`](crate::ErrorKind::Invalid) error is a
/// refusal, after which the episode goes on.
pub struct Lab<'a>(pub &'a dyn Host);

/// One experiment, as the sensor saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub trial: Trial,
    pub readings: Readings,
}

/// A test whose observables are to be forecast at each row of its trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// Whether it reaches beyond what experiments could.
    pub stretch: bool,
    pub trial: Trial,
}

/// A scientist's own law, without the values of its constants.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theory {
    pub law: String,
    /// Initial values for states that the brief's `start` does not cover.
    #[serde(default)]
    pub start: String,
}

/// A scientist's final word: a law, a forecast, or both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Seal {
    pub law: Option<String>,
    /// Initial values for the law's own states.
    pub start: Option<String>,
    pub constants: Values,
    /// An answer to each question, in order. Without it the law is run for the points.
    pub forecast: Option<Vec<Answer>>,
    pub explanation: Option<String>,
    /// Runner-up laws, which are shown but not graded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Alternative>,
}

/// A law that a scientist has not ruled out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alternative {
    pub law: String,
    #[serde(default)]
    pub constants: Values,
    /// Its share of the scientist's belief, from 0 to 1.
    pub weight: f64,
}

/// The forecast for one question, by observed name.
pub type Answer = BTreeMap<String, Prediction>;

/// A point for each row of a question and, optionally, a central 80% interval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prediction {
    pub point: Column,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<Column>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<Column>,
}

/// What the `true_form` capability tells: the form of the law, but not its constants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrueForm {
    /// The range of each constant.
    pub constants: BTreeMap<String, [f64; 2]>,
    /// Absent in a universe written in code.
    pub theory: Option<Theory>,
    /// The universe's fixed design, which may be empty.
    pub design: Vec<Experiment>,
}

impl Lab<'_> {
    pub fn brief(&self) -> Result<Brief> {
        self.0.call(Call::Brief)?.try_into()
    }

    /// Spends one of the brief's experiments. It is refused once the questions were asked for.
    pub fn experiment(&self, experiment: Experiment) -> Result<Measurement> {
        self.0.call(Call::Experiment(experiment))?.try_into()
    }

    /// Every measurement so far, with any that the episode opened on.
    pub fn measurements(&self) -> Result<Vec<Measurement>> {
        self.0.call(Call::Measurements)?.try_into()
    }

    /// Gives the tests, and closes experiments for good.
    pub fn questions(&self) -> Result<Vec<Question>> {
        self.0.call(Call::Questions)?.try_into()
    }

    /// Runs the scientist's own law.
    pub fn simulate(&self, theory: Theory, batch: Batch) -> Result<Runs> {
        self.0.call(Call::Simulate { theory, batch })?.try_into()
    }

    /// Fits the scientist's own law to `data`, or else to every experiment so far.
    pub fn fit(
        &self,
        theory: Theory,
        unknowns: BTreeMap<String, Unknown>,
        data: Option<Vec<Dataset>>,
    ) -> Result<Fit> {
        self.0.call(Call::Fit { theory, unknowns, data, loss: Loss::Robust })?.try_into()
    }

    /// Ends the episode, unless the seal is refused as malformed.
    pub fn seal(&self, seal: Seal) -> Result<()> {
        self.0.call(Call::Seal(seal)).map(drop)
    }

    /// Needs the `true_form` capability, whose use the ledger records.
    pub fn true_form(&self) -> Result<TrueForm> {
        self.0.call(Call::TrueForm)?.try_into()
    }

    /// What so many other worlds of this universe do in the tests. It closes experiments, and
    /// needs the `true_form` capability.
    pub fn prior(&self, draws: usize) -> Result<Runs> {
        self.0.call(Call::Prior { draws })?.try_into()
    }

    /// Runs the true form with the caller's constants. Needs the `true_form` capability.
    pub fn simulate_true_form(&self, batch: &Batch) -> Result<Runs> {
        self.0.call(Call::SimulateTrueForm(batch.clone()))?.try_into()
    }
}

impl Measurement {
    /// The readings fit for a fit: those that the edge of the frame has biased become gaps.
    pub fn dataset(&self) -> Dataset {
        let mut values = self.readings.values.clone();
        for (name, flags) in &self.readings.border {
            let readings = values.get_mut(name).into_iter().flat_map(|column| column.iter_mut());
            readings.zip(flags).filter(|(_, cut)| **cut).for_each(|(value, _)| *value = f64::NAN);
        }
        Dataset { trial: self.trial.clone(), values, confidence: self.readings.confidence.clone() }
    }
}

impl Theory {
    /// The law as one text, with its constants written in as definitions.
    pub fn written_with(&self, constants: &Values) -> String {
        let definitions = constants.iter().map(|(name, value)| format!("{name} = {value:?}"));
        let start = self.start.lines().map(|line| format!("# start: {line}"));
        let lines: Vec<String> =
            [self.law.trim().to_owned()].into_iter().chain(definitions).chain(start).collect();
        lines.join("\n")
    }
}

impl From<&str> for Theory {
    fn from(law: &str) -> Self {
        Self { law: law.into(), start: String::new() }
    }
}

impl Seal {
    /// What of it can be passed on, if anything.
    pub fn advice(&self) -> Option<crate::Advice> {
        let law = self.law.as_deref().map(|law| Theory::from(law).written_with(&self.constants));
        let explanation = self.explanation.clone().filter(|text| !text.trim().is_empty());
        (law.is_some() || explanation.is_some()).then(|| crate::Advice {
            law,
            start: self.start.clone(),
            explanation,
        })
    }

    /// Seals a law alone.
    pub fn of(theory: Theory, constants: Values) -> Self {
        let start = Some(theory.start).filter(|start| !start.is_empty());
        Self { law: Some(theory.law), start, constants, ..Self::default() }
    }

    /// Seals a run for each question as a forecast without intervals.
    pub fn of_points(runs: Vec<Series>) -> Self {
        Self {
            forecast: Some(runs.into_iter().map(Prediction::points).collect()),
            ..Self::default()
        }
    }

    pub fn theory(&self) -> Option<Theory> {
        Some(Theory { law: self.law.clone()?, start: self.start.clone().unwrap_or_default() })
    }
}

impl Prediction {
    /// A run as an answer without intervals.
    pub fn points(run: Series) -> Answer {
        run.into_iter().map(|(name, column)| (name, column.into())).collect()
    }
}

impl From<Column> for Prediction {
    fn from(point: Column) -> Self {
        Self { point, low: None, high: None }
    }
}
