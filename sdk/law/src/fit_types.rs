//! What goes into a fit, and what comes out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Column, Series, Trial, Values};

/// What one trial read, with gaps where it read nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    pub trial: Trial,
    pub values: Series,
    /// How far the sensor trusts each reading. A robust fit learns what that is worth.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub confidence: Series,
}

/// What is known of a constant before the fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Unknown {
    /// Where the search begins: the middle of the range, or else 1, if absent.
    pub guess: Option<f64>,
    /// The search covers this range and stays in it. Equal ends fix the constant.
    pub range: Option<[f64; 2]>,
}

/// How misses are weighed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Learns the errors from the residuals: each observable's noise, outliers, the worth of
    /// confidence, drift in time, each trial's bias, and distortions that all trials share.
    #[default]
    Robust,
    /// The plain sum of squares.
    Ordinary,
}

/// The constants that fit best, and how well the data fix them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub constants: Values,
    /// `None` for a constant that the data cannot tell from the others.
    pub stderr: BTreeMap<String, Option<f64>>,
    /// Rows and columns are in the order of `constants`.
    pub covariance: Vec<Vec<f64>>,
    /// The sum of the squared residuals.
    pub rss: f64,
    /// -2 log likelihood of the readings under the fitted model of their errors. It compares
    /// laws on the same data with the same loss, and has no penalty for their constants.
    pub deviance: f64,
    /// How many readings were fitted.
    pub readings: usize,
    /// Of the Student's distribution that goes with the covariance: the readings less the free
    /// constants, or fewer if the size of a correlated error is in doubt.
    pub degrees_of_freedom: usize,
    /// The relative accuracy at which the model was run.
    pub tolerance: f64,
}

/// Predicted values, with the standard error that the constants' uncertainty gives each.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub value: Column,
    pub stderr: Column,
}

impl Dataset {
    /// Readings without confidence.
    pub fn new(trial: Trial, values: Series) -> Self {
        Self { trial, values, confidence: Series::new() }
    }
}

impl Unknown {
    /// Constants of which only the ranges are known.
    pub fn within(ranges: &BTreeMap<String, [f64; 2]>) -> BTreeMap<String, Self> {
        ranges
            .iter()
            .map(|(name, &range)| (name.clone(), Self { guess: None, range: Some(range) }))
            .collect()
    }
}
