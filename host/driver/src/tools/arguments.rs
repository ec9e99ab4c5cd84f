//! Reads the arguments of each tool, in which an empty text or list stands for none.

use std::collections::BTreeMap;

use sealab_sdk::law::{Loss, Unknown};
use sealab_sdk::protocol::Call;
use sealab_sdk::{
    Answer, Batch, Error, Result, Seal, Series, Theory, Trial, Value, Values, frame_times, json,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const MAX_SIMULATED_ROWS: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Code {
    pub code: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sealing {
    explanation: String,
    law: String,
    start: String,
    constants: Vec<Constant>,
    forecast: Vec<Answer>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Simulation {
    law: String,
    start: String,
    constants: Vec<Constant>,
    controls: Values,
    times: Vec<f64>,
    settings: Series,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fitting {
    law: String,
    start: String,
    constants: Vec<Sought>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `name` and `value`")]
struct Constant {
    name: String,
    value: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a `name`")]
struct Sought {
    name: String,
    #[serde(alias = "value")]
    guess: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
}

/// A model's arguments come as text, which is read here so that bad JSON is refused like all else.
pub(super) fn read<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    let mut arguments = match arguments {
        Value::String(text) => serde_json::from_str(&text)
            .map_err(|cause| Error::invalid(format!("that is not JSON: {cause}")))?,
        arguments => arguments,
    };
    let fields = arguments
        .as_object_mut()
        .ok_or_else(|| Error::invalid("the arguments must be a JSON object"))?;
    fields.retain(|_, value| !value.is_null());
    // A strict schema cannot describe a map, but `fit` gives one, and models hand it on as it is.
    if let Some(Value::Object(constants)) = fields.get("constants") {
        let listed = constants.iter().map(|(name, value)| json!({ "name": name, "value": value }));
        fields["constants"] = listed.collect();
    }
    serde_path_to_error::deserialize(arguments)
        .map_err(|cause| Error::invalid(format!("bad arguments: {cause}")))
}

pub(super) fn seal(arguments: Value) -> Result<Seal> {
    let Sealing { explanation, law, start, constants, mut forecast } = read(arguments)?;
    for prediction in forecast.iter_mut().flat_map(Answer::values_mut) {
        prediction.low.take_if(|bound| bound.is_empty());
        prediction.high.take_if(|bound| bound.is_empty());
    }
    let given = |text: String| Some(text).filter(|text| !text.trim().is_empty());
    Ok(Seal {
        law: given(law),
        start: given(start),
        constants: values(constants)?,
        forecast: Some(forecast).filter(|forecast| !forecast.is_empty()),
        explanation: given(explanation),
        alternatives: Vec::new(),
    })
}

pub(super) fn simulation(arguments: Value) -> Result<Call> {
    let Simulation { law, start, constants, controls, times, settings } = read(arguments)?;
    let trial = match settings.is_empty() {
        true => Trial::Timed {
            controls,
            times: if times.is_empty() { frame_times(3.0) } else { times },
        },
        false => Trial::Static { settings },
    };
    if trial.rows() > MAX_SIMULATED_ROWS {
        return Err(Error::invalid(format!("`simulate` gives at most {MAX_SIMULATED_ROWS} rows")));
    }
    let batch = Batch::exact(values(constants)?, vec![trial]);
    Ok(Call::Simulate { theory: Theory { law, start }, batch })
}

pub(super) fn fitting(arguments: Value) -> Result<Call> {
    let Fitting { law, start, constants } = read(arguments)?;
    let unknown = |Sought { name, guess, low, high }| match low.is_some() == high.is_some() {
        true => Ok((name, Unknown { guess, range: low.zip(high).map(Into::into) })),
        false => Err(Error::invalid(format!("the range of `{name}` needs both `low` and `high`"))),
    };
    let unknowns = by_name(constants.into_iter().map(unknown).collect::<Result<_>>()?)?;
    Ok(Call::Fit { theory: Theory { law, start }, unknowns, data: None, loss: Loss::Robust })
}

fn values(constants: Vec<Constant>) -> Result<Values> {
    by_name(constants.into_iter().map(|Constant { name, value }| (name, value)).collect())
}

fn by_name<T>(pairs: Vec<(String, T)>) -> Result<BTreeMap<String, T>> {
    let mut all = BTreeMap::new();
    for (name, value) in pairs {
        if all.insert(name.clone(), value).is_some() {
            return Err(Error::invalid(format!("the constant `{name}` is given twice")));
        }
    }
    Ok(all)
}
