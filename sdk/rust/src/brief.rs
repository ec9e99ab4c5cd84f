//! All that a scientist is told before its first experiment, and the rules that follow from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::law::{Law, Source, Spec};
use crate::{Body, Error, FRAME_RATE, Result, Seed, Series, Theory, Trial, Values, frame_times};

/// The public part of a universe, with the sensor and the limits of one episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub universe: String,
    pub description: String,
    pub observe: Vec<String>,
    /// How each experiment begins, in the law language. A scientist's law inherits it.
    pub start: String,
    pub controls: BTreeMap<String, Control>,
    pub bodies: BTreeMap<String, Body>,
    /// Whether observables depend on the controls alone, with no time.
    #[serde(rename = "static")]
    pub is_static: bool,
    /// How often in each frame a law's events are checked.
    pub substeps: u32,
    /// Checks in each unit of time, in place of `substeps`, for recorded readings with no frames.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick_rate: Option<f64>,
    /// What the sensor reports.
    pub sensor: String,
    pub limits: Limits,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
}

/// What somebody else concluded. It may be wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Advice {
    /// With its constants written in.
    pub law: Option<String>,
    pub start: Option<String>,
    pub explanation: Option<String>,
}

/// Something that an experimenter sets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub min: f64,
    pub max: f64,
    #[serde(default)]
    pub unit: String,
}

/// A scientist's budget for one episode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub experiments: usize,
    /// The longest experiment.
    pub seconds: f64,
    /// The most settings in one experiment on a static universe.
    pub settings: usize,
    /// Attempts to experiment or to seal, refused ones included.
    pub turns: usize,
    pub seal_tries: usize,
    /// Runs of a law that the lab computes for `simulate` and `fit`.
    pub allowance: u64,
    /// The wall-clock time of the whole episode, in seconds.
    pub time: f64,
}

/// What a scientist asks to have done: `controls` and `seconds`, or in a static universe `settings`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    pub controls: Values,
    /// 3 if absent.
    pub seconds: Option<f64>,
    /// A column for each control, with a row for each reading.
    pub settings: Series,
}

/// The experiment that gives this trial.
impl From<Trial> for Experiment {
    fn from(trial: Trial) -> Self {
        match trial {
            Trial::Timed { controls, times } => {
                Self::timed(controls, times.len() as f64 / FRAME_RATE)
            }
            Trial::Static { settings } => Self::at_settings(settings),
        }
    }
}

impl Brief {
    /// The trial that an experiment stands for, or the reason that it is not allowed.
    pub fn trial(&self, experiment: &Experiment) -> Result<Trial> {
        let Experiment { controls, seconds, settings } = experiment;
        if !self.is_static {
            if !settings.is_empty() {
                return Err(Error::invalid(
                    "this universe runs in time, so it takes `controls` and `seconds`, not `settings`",
                ));
            }
            let (seconds, longest) = (seconds.unwrap_or(3.0), self.limits.seconds);
            if !(seconds > 0.0 && seconds <= longest) {
                return Err(Error::invalid(format!(
                    "an experiment lasts over 0 and at most {longest} s, not {seconds}"
                )));
            }
            self.check_controls(controls, std::slice::from_ref)?;
            return Ok(Trial::Timed { controls: controls.clone(), times: frame_times(seconds) });
        }
        if !controls.is_empty() || seconds.is_some() {
            return Err(Error::invalid(
                "this universe is static, so it takes `settings`: a list of values for each control",
            ));
        }
        self.check_controls(settings, |column| column)?;
        let trial = Trial::Static { settings: settings.clone() };
        trial.check()?;
        let (rows, most) = (trial.rows(), self.limits.settings);
        if !(1..=most).contains(&rows) {
            return Err(Error::invalid(format!(
                "an experiment reads 1 to {most} settings, not {rows}"
            )));
        }
        Ok(trial)
    }

    /// Experiments that spend the whole budget on a Latin hypercube of the controls.
    pub fn space_filling_design(&self, seed: Seed) -> Vec<Experiment> {
        let Limits { experiments, seconds, settings, .. } = self.limits;
        let rows = if self.is_static { settings } else { 1 };
        let column = |(name, control): (&String, &Control)| {
            let fractions = seed.derive(name).random().stratified(experiments * rows);
            (name.clone(), fractions.into_iter().map(|fraction| control.at(fraction)).collect())
        };
        let columns: Series = self.controls.iter().map(column).collect();
        let experiment = |index: usize| {
            let parts = columns
                .iter()
                .map(|(name, column)| (name.clone(), &column[index * rows..][..rows]));
            match self.is_static {
                true => Experiment::at_settings(
                    parts.map(|(name, part)| (name, part.to_vec().into())).collect(),
                ),
                false => {
                    Experiment::timed(parts.map(|(name, part)| (name, part[0])).collect(), seconds)
                }
            }
        };
        (0..experiments).map(experiment).collect()
    }

    /// Compiles a scientist's own law against this brief.
    pub fn compile<'a>(
        &self,
        theory: &Theory,
        constants: impl IntoIterator<Item = &'a String>,
    ) -> Result<Law> {
        let spec = Spec {
            law: vec![Source::new("law", &theory.law)],
            start: vec![Source::new("start", &theory.start)],
            inherited_start: Some(Source::new("the brief's start", &self.start)),
            controls: self.controls.keys().cloned().collect(),
            constants: constants.into_iter().cloned().collect(),
            observe: self.observe.clone(),
            tick_rate: self.tick_rate.or(Some(FRAME_RATE * f64::from(self.substeps))),
            locates_events: self.tick_rate.is_some(),
        };
        let law = Law::compile(&spec)?;
        if self.is_static && !law.is_static() {
            return Err(Error::invalid(
                "this universe is static, so its law has no dynamics and no `t`",
            ));
        }
        Ok(law)
    }

    fn check_controls<T>(
        &self,
        given: &BTreeMap<String, T>,
        values: impl Fn(&T) -> &[f64],
    ) -> Result<()> {
        if let Some(name) = given.keys().find(|name| !self.controls.contains_key(*name)) {
            return Err(Error::unknown("control", name, self.controls.keys()));
        }
        for (name, Control { min, max, .. }) in &self.controls {
            let hint = || format!("`{name}` goes from {min} to {max}");
            let setting = given.get(name).ok_or_else(|| {
                Error::invalid(format!("the control `{name}` is not set")).hint(hint())
            })?;
            if let Some(value) = values(setting).iter().find(|value| !(min..=max).contains(value)) {
                return Err(
                    Error::invalid(format!("the control `{name}` cannot be {value}")).hint(hint())
                );
            }
        }
        Ok(())
    }
}

impl Control {
    /// The value at a fraction of the way from `min` to `max`.
    pub fn at(&self, fraction: f64) -> f64 {
        (self.min + (self.max - self.min) * fraction).clamp(self.min, self.max)
    }
}

impl Limits {
    /// The longest test, and the longest run that a lab simulates, in seconds.
    pub const LONGEST_RUN: f64 = 60.0;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            experiments: 6,
            seconds: 5.0,
            settings: 20,
            turns: 24,
            seal_tries: 3,
            allowance: 2_000_000,
            time: 600.0,
        }
    }
}

impl Experiment {
    pub fn timed(controls: Values, seconds: f64) -> Self {
        Self { controls, seconds: Some(seconds), ..Self::default() }
    }

    pub fn at_settings(settings: Series) -> Self {
        Self { settings, ..Self::default() }
    }
}
