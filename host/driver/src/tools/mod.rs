//! The lab as tools for agents: each turns JSON into one of the desk's calls, and its reply into JSON.

mod arguments;
mod list;

use sealab_episode::{Attempt, Entry, Input};
use sealab_sdk::law::{Dataset, Fit};
use sealab_sdk::protocol::Call;
use sealab_sdk::{Brief, Error, Measurement, Question, Result, Runs, Series, Trial, Value, json};

use crate::desk::{Desk, measurements};
pub(crate) use list::tools;

const RULES: &str = include_str!("rules.md");
/// Significant digits of the readings that a model must read. Python gets them all.
const DIGITS: i32 = 7;

impl Desk<'_> {
    pub(crate) fn use_tool(&mut self, name: &str, arguments: Value) -> Result<Value> {
        match name {
            "get_brief" => Ok(show_brief(self.brief())),
            "run_experiment" => {
                let input = arguments::read(arguments).map_or_else(
                    |error| Input::Malformed(Attempt::Experiment, error),
                    Input::Experiment,
                );
                let mut shown = show_measurement(&self.drive(input)?.try_into()?, rounded);
                let left = self.brief().limits.experiments - measurements(&self.entries).count();
                shown["experiments_left"] = left.into();
                Ok(shown)
            }
            "get_questions" => {
                let questions: Vec<Question> = self.call(Call::Questions)?.try_into()?;
                Ok(Value::from_iter([("questions", show_questions(&questions))]))
            }
            "run_python" if self.rights.python => {
                let arguments::Code { code } = arguments::read(arguments)?;
                Ok(json!({ "output": self.python(code, &self.all_that_was_shown())? }))
            }
            "fit" if self.rights.assist => {
                let Fit { constants, stderr, rss, readings, deviance, .. } =
                    self.call(arguments::fitting(arguments)?)?.try_into()?;
                let rms = (rss / readings as f64).sqrt();
                Ok(
                    json!({ "constants": constants, "stderr": stderr, "rms_residual": rms, "deviance": deviance }),
                )
            }
            "simulate" if self.rights.assist => {
                let runs: Runs = self.call(arguments::simulation(arguments)?)?.try_into()?;
                Ok(json!({ "values": show_series(&runs[0][0], rounded) }))
            }
            "seal" => {
                let input = arguments::seal(arguments)
                    .map_or_else(|error| Input::Malformed(Attempt::Seal, error), Input::Seal);
                self.drive(input).map(|_| json!({ "sealed": true }))
            }
            _ => {
                let known = tools(self.brief(), self.rights).into_iter().map(|tool| tool.name);
                Err(Error::unknown("tool", &name.chars().take(64).collect::<String>(), known))
            }
        }
    }

    fn all_that_was_shown(&self) -> Value {
        let experiments = measurements(&self.entries)
            .map(|measurement| show_measurement(measurement, |exact| exact));
        let questions = self.entries.iter().find_map(|entry| match entry {
            Entry::Questions(questions) => Some(show_questions(questions)),
            _ => None,
        });
        json!({ "brief": show_brief(self.brief()), "experiments": Value::from_iter(experiments), "questions": questions.unwrap_or_default() })
    }
}

/// The time limit is left out, so that a run can be resumed with another.
pub(crate) fn show_brief(brief: &Brief) -> Value {
    let Brief { description, observe, start, controls, bodies, is_static, sensor, limits, .. } =
        brief;
    let mut shown = json!({
        "rules": RULES,
        "description": description,
        "static": is_static,
        "observe": observe,
        "controls": controls,
        "start": start,
        "bodies": bodies,
        "sensor": sensor,
        "budget": { "experiments": limits.experiments, "turns": limits.turns, "seal_tries": limits.seal_tries },
    });
    if let Some(advice) = &brief.advice {
        shown["advice_that_may_be_wrong"] = json!(advice);
    }
    shown
}

fn show_measurement(measurement: &Measurement, digits: fn(f64) -> f64) -> Value {
    let Dataset { trial, values, confidence } = measurement.dataset();
    let mut shown = show_trial(&trial, digits);
    shown["values"] = show_series(&values, digits);
    if !confidence.is_empty() {
        shown["confidence"] = show_series(&confidence, digits);
    }
    shown
}

fn show_questions(questions: &[Question]) -> Vec<Value> {
    let show = |question: &Question| {
        let mut shown = show_trial(&question.trial, |exact| exact);
        shown["stretch"] = question.stretch.into();
        shown
    };
    questions.iter().map(show).collect()
}

fn show_trial(trial: &Trial, digits: fn(f64) -> f64) -> Value {
    match trial {
        Trial::Timed { controls, times } => {
            Value::from_iter([("controls", json!(controls)), ("times", show_column(times, digits))])
        }
        Trial::Static { settings } => json!({ "settings": settings }),
    }
}

fn show_series(series: &Series, digits: fn(f64) -> f64) -> Value {
    series.iter().map(|(name, column)| (name, show_column(column, digits))).collect()
}

fn show_column(column: &[f64], digits: fn(f64) -> f64) -> Value {
    column.iter().map(|value| digits(*value)).collect()
}

fn rounded(value: f64) -> f64 {
    // Outside this range a power of ten is not exact, or there is nothing to round.
    match DIGITS - 1 - value.abs().log10().floor().clamp(-99.0, 99.0) as i32 {
        places @ 0..=22 => (value * 10f64.powi(places)).round() / 10f64.powi(places),
        _ => value,
    }
}
