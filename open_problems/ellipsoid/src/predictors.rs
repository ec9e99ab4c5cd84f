//! Forecasts of the threshold in dimensions that have not been measured.

use sealab_sdk::law::{Law, Source, Spec};
use sealab_sdk::{
    Batch, Error, Model, Notebook, Result, Trial, Value, is_plain_name, json, quantile,
};

use crate::growth::{Growth, width_law};
use crate::threshold::{Curve, Threshold};

const QUESTION: &str = "For n independent standard Gaussian points in d dimensions, the chance that some ellipsoid \
    about the origin passes through them all is close to 1 / (1 + exp((n - n50) / width)). Below are measurements in \
    small dimensions. Predict n50 and width in each of the dimensions asked for. Reply with one JSON object.";

pub struct Predictor {
    pub name: String,
    /// How it was made, for the ledger.
    pub basis: Value,
    /// One for each target.
    pub curves: Vec<Curve>,
}

/// A user's own, as formulas in d.
pub struct Conjecture {
    pub name: String,
    pub centre: String,
    pub width: String,
}

/// The conjecture, the count of a half of the unknowns, and three fits to the calibration.
pub fn usual(calibration: &[Threshold], targets: &[usize]) -> Vec<Predictor> {
    let basis = json!({ "calibration": Vec::from_iter(calibration.iter().map(|own| own.d)) });
    let predictor = |name: &str, curve: &dyn Fn(f64) -> Curve| Predictor {
        name: name.into(),
        basis: basis.clone(),
        curves: targets.iter().map(|&d| curve(d as f64)).collect(),
    };
    let (share, widths) = (
        quantile(calibration.iter().map(|own| own.width / own.d as f64), 0.5).unwrap_or(0.0),
        width_law(calibration),
    );
    let fitted = Growth::ALL.map(|growth| {
        let line = growth.fit(calibration);
        predictor(growth.formula(), &|d| Curve {
            centre: d * d / 4.0 + line.at(growth.of(d)),
            width: widths.at(d.ln()).exp(),
        })
    });
    let fixed = [
        predictor("d²/4", &|d| Curve { centre: d * d / 4.0, width: 0.0 }),
        predictor("d(d+1)/4", &|d| Curve { centre: d * (d + 1.0) / 4.0, width: share * d }),
    ];
    fixed.into_iter().chain(fitted).collect()
}

pub fn of_model(
    notebook: &Notebook<'_>,
    model: &str,
    calibration: &[Threshold],
    targets: &[usize],
) -> Result<Predictor> {
    let closed = |fields: Value| {
        let required = Vec::from_iter(
            fields.as_object().into_iter().flat_map(|fields| fields.keys().cloned()),
        );
        json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false })
    };
    let curve = closed(json!({ "n50": { "type": "number" }, "width": { "type": "number" } }));
    let schema = closed(targets.iter().map(|d| (format!("d{d}"), curve.clone())).collect());
    let rows = calibration.iter().map(|own| {
        format!(
            "\nd = {}: n50 = {:.2} ± {:.2}, width = {:.2} ± {:.2}",
            own.d, own.n50, own.n50_stderr, own.width, own.width_stderr
        )
    });
    let question =
        format!("{QUESTION}{}\nDimensions: {targets:?}\nSchema: {schema}", String::from_iter(rows));
    let reply = notebook.chat(json!({
        "model": model,
        "stream": true,
        "messages": [{ "role": "user", "content": question }],
        "response_format": { "type": "json_schema", "json_schema": { "name": "thresholds", "strict": true, "schema": schema } },
    }))?;
    let answer: Value = reply["choices"][0]["message"]["content"]
        .as_str()
        .and_then(|text| text.parse().ok())
        .unwrap_or_default();
    let number = |d: &usize, key: &str| answer[format!("d{d}")][key].as_f64().unwrap_or(f64::NAN);
    let curves = targets
        .iter()
        .map(|d| Curve { centre: number(d, "n50"), width: number(d, "width") })
        .collect();
    Predictor {
        name: format!("model {model}"),
        basis: json!({ "served_model": reply["model"] }),
        curves,
    }
    .checked(targets)
}

impl Conjecture {
    pub fn predictor(self, targets: &[usize]) -> Result<Predictor> {
        if !is_plain_name(&self.name) {
            return Err(Error::invalid("`--name` must be 1 to 64 letters, digits, `_` or `-`"));
        }
        let (centres, widths) =
            (evaluate("centre", &self.centre, targets)?, evaluate("width", &self.width, targets)?);
        let curves = centres
            .into_iter()
            .zip(widths)
            .map(|(centre, width)| Curve { centre, width })
            .collect();
        Predictor {
            name: self.name,
            basis: json!({ "centre": self.centre, "width": self.width }),
            curves,
        }
        .checked(targets)
    }
}

impl Predictor {
    fn checked(self, targets: &[usize]) -> Result<Self> {
        let is_sound = |Curve { centre, width }: &Curve| {
            centre.is_finite() && width.is_finite() && *width >= 0.0
        };
        match self.curves.iter().position(|curve| !is_sound(curve)) {
            Some(index) => Err(Error::invalid(format!(
                "`{}` gives no finite centre, or no width from 0 up, for d = {}",
                self.name, targets[index]
            ))),
            None => Ok(self),
        }
    }
}

fn evaluate(name: &str, formula: &str, targets: &[usize]) -> Result<Vec<f64>> {
    let law = Law::compile(&Spec {
        law: vec![Source::new(format!("--{name}"), format!("{name} = {formula}"))],
        controls: vec!["d".into()],
        observe: vec![name.into()],
        ..Spec::default()
    })?;
    let settings = [("d".into(), targets.iter().map(|&d| d as f64).collect())].into();
    Ok(law.simulate(&Batch::exact(Default::default(), vec![Trial::Static { settings }]))?[0][0]
        [name]
        .to_vec())
}
