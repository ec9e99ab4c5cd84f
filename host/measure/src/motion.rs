//! What is measured: one object's positions in time.

use sealab_sdk::{Column, Error, Result, Value};

use crate::path::{Path, Point};

/// Half of these just fix a parabola, with a reading to spare.
pub(crate) const MIN_ROWS: usize = 8;
/// Squares and higher powers of anything larger could overflow.
const LARGEST: f64 = 1e30;

#[derive(Clone, Debug)]
pub struct Motion {
    /// In seconds. They may be uneven, but never go back.
    pub times: Vec<f64>,
    /// One or two, by name and in one unit. A row with a gap in either is left out.
    pub coordinates: Vec<(String, Column)>,
    /// From 0 to 1, for each row.
    pub confidence: Option<Column>,
    /// The share by which a distance may be wrong, as through a lens: 0 if nothing is known of it.
    pub distortion: f64,
    /// Where the readings came from, for the ledger.
    pub source: Value,
}

impl Motion {
    pub fn names(&self) -> Vec<String> {
        self.coordinates.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The rows that have a time and a position. Of those at one time, the first stands.
    pub(crate) fn path(&self) -> Result<Path> {
        let dimensions = self.coordinates.len();
        if !(1..=2).contains(&dimensions) {
            let message = format!("a motion has one or two coordinates, not {dimensions}");
            return Err(Error::invalid(message));
        }
        let columns = || self.coordinates.iter().map(|(_, column)| column);
        if columns().chain(&self.confidence).any(|column| column.len() != self.times.len()) {
            return Err(Error::invalid("a motion has a value in each column for each time"));
        }
        let values = |row: usize| columns().map(move |c| c[row]).chain([self.times[row]]);
        let is_read = |row: &usize| values(*row).all(f64::is_finite);
        let mut rows = Vec::from_iter((0..self.times.len()).filter(is_read));
        rows.dedup_by_key(|row| self.times[*row]);
        if !rows.is_sorted_by_key(|&row| self.times[row]) {
            return Err(Error::invalid("time goes back").hint("sort the rows by their time"));
        }
        if let Some(value) = rows.iter().flat_map(|&row| values(row)).find(|v| v.abs() > LARGEST) {
            return Err(Error::invalid(format!("the reading {value:e} is too large"))
                .hint("leave its cell blank, or use a larger unit"));
        }
        check_length(rows.len(), "with a time and a position")?;
        let read = |axis: usize, row: usize| self.coordinates.get(axis).map_or(0.0, |c| c.1[row]);
        Ok(Path {
            times: rows.iter().map(|&row| self.times[row]).collect(),
            points: rows.iter().map(|&row| Point::new(read(0, row), read(1, row))).collect(),
            confidence: self.confidence.as_ref().map(|column| column.select(&rows)),
            dimensions,
        })
    }
}

pub(crate) fn check_length(rows: usize, which: &str) -> Result<()> {
    match rows {
        MIN_ROWS.. => Ok(()),
        _ => Err(Error::invalid(format!(
            "too little data: it takes {MIN_ROWS} rows {which}, and there are {rows}"
        ))
        .hint("follow the object for longer, or film it at a higher frame rate")),
    }
}
