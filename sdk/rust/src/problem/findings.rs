//! What a problem found, for the host to render.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Column, Error, Picture, Result, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Findings {
    /// The conclusion, in a sentence or two.
    pub summary: String,
    /// The keys of `--json`. Those that are neither lists nor objects are also shown to people.
    pub values: BTreeMap<String, Value>,
    pub tables: Vec<Table>,
    /// Drawn on its page.
    pub charts: Vec<Chart>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<Picture>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chart {
    pub title: String,
    /// The titles of x and y.
    pub axes: [String; 2],
    pub traces: Vec<Trace>,
    /// If there are any, they stand at x = 0, 1, 2 and so on.
    pub categories: Vec<String>,
    pub log_y: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trace {
    pub name: String,
    pub x: Column,
    pub y: Column,
    /// The ends of a whisker on each point, or none.
    pub low: Column,
    pub high: Column,
    /// A line, in place of dots.
    pub line: bool,
}

impl Findings {
    /// `values` is an object.
    pub fn new(summary: impl Into<String>, values: Value) -> Self {
        let values = values
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), value.clone()));
        Self { summary: summary.into(), values: values.collect(), ..Self::default() }
    }

    /// What a parser of arguments said in place of giving them: its help, or else an error.
    pub fn usage(text: &str, is_error: bool) -> Result<Self> {
        match is_error {
            true => Err(Error::invalid(text.trim().trim_start_matches("error: "))),
            false => Ok(Self { summary: text.trim().into(), ..Self::default() }),
        }
    }
}

impl Table {
    pub fn new(title: &str, columns: &[&str], rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        Self {
            title: title.into(),
            columns: columns.iter().map(|&title| title.into()).collect(),
            rows: rows.into_iter().collect(),
        }
    }
}

impl Chart {
    pub fn new(title: &str, axes: [&str; 2], traces: Vec<Trace>) -> Self {
        Self { title: title.into(), axes: axes.map(Into::into), traces, ..Self::default() }
    }
}

impl Trace {
    pub fn line(name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let (x, y): (Vec<f64>, Vec<f64>) = points.into_iter().map(|[x, y]| (x, y)).unzip();
        Self { name: name.into(), x: x.into(), y: y.into(), line: true, ..Self::default() }
    }

    /// Each point has its x, its y, and the ends of its whisker.
    pub fn dots(name: &str, points: impl IntoIterator<Item = [f64; 4]>) -> Self {
        let points = Vec::from_iter(points);
        let [x, y, low, high] =
            [0, 1, 2, 3].map(|part| points.iter().map(|point| point[part]).collect());
        Self { name: name.into(), x, y, low, high, line: false }
    }
}
