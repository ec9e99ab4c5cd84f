//! One instance, from a user's table.

use sealab_sdk::{Column, Error, Findings, Notebook, Result, Table, json};

use crate::commands::MAX_DIMENSION;
use crate::{Certificate, Points, solve};

/// The most points, times the most of them that can be independent.
const MAX_WORK: usize = 150_000_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    FirstColumn,
    FirstRow,
    Nothing,
}

pub fn solve_table(
    notebook: &Notebook<'_>,
    path: &str,
    leave_out: &[Part],
    with_certificate: bool,
) -> Result<Findings> {
    let columns = without(notebook.table(path)?, leave_out).map_err(|error| error.within(path))?;
    let (count, dimension) = (columns.first().map_or(0, |column| column.len()), columns.len());
    if count == 0
        || dimension > MAX_DIMENSION
        || count * count.min(dimension * (dimension + 1) / 2) > MAX_WORK
    {
        return Err(Error::invalid(format!("{path} has {count} points in {dimension} dimensions"))
            .hint(format!("it takes at most {MAX_DIMENSION} dimensions d, and n points with n times the lesser of n and d(d+1)/2 from 1 to {MAX_WORK}")));
    }
    let coordinates =
        Vec::from_iter((0..count).flat_map(|row| columns.iter().map(move |column| column[row])));
    if let Some(index) = coordinates.iter().position(|value| !value.is_finite()) {
        let (point, axis) = (index / dimension + 1, index % dimension + 1);
        return Err(Error::invalid(format!(
            "{path}: coordinate {axis} of point {point} is missing, or is not a finite number"
        )));
    }
    let solution = solve(&Points { dimension, coordinates });
    let feasible = solution.is_feasible();
    let points = format!("these points (n = {count}, d = {dimension})");
    let (verdict, summary) = match feasible {
        Some(true) => ("feasible", format!("An ellipsoid passes through {points}.")),
        Some(false) => ("infeasible", format!("No ellipsoid passes through {points}.")),
        None => (
            "undecided",
            format!(
                "Neither answer could be certified for {points}. They lie too near the edge, or are too ill-conditioned."
            ),
        ),
    };
    let values = json!({ "feasible": feasible, "verdict": verdict, "n": count, "d": dimension });
    notebook.record(path, json!({ "verdict": verdict, "certificate": solution.certificate }))?;
    let mut findings = Findings::new(summary, values);
    if let Some(certificate) = solution.certificate.filter(|_| with_certificate) {
        findings.values.insert("certificate".into(), json!(certificate));
        // As text, so that no digit is lost.
        let row = |values: &[f64]| values.iter().map(|value| json!(format!("{value:e}"))).collect();
        findings.tables.push(match &certificate {
            Certificate::Matrix(matrix) => Table {
                title: "A positive definite S with x'Sx = 1 at every point".into(),
                columns: (1..=dimension).map(|axis| axis.to_string()).collect(),
                rows: matrix.iter().map(|own| row(own)).collect(),
            },
            Certificate::Weights(weights) => Table::new(
                "A y for each point, with Σ y < 0 and Σ y xx' positive semidefinite",
                &["y"],
                weights.chunks(1).map(row),
            ),
        });
    }
    Ok(findings)
}

/// Exporters number rows and columns, and such numbers would pass for coordinates.
fn without(mut columns: Vec<Column>, parts: &[Part]) -> Result<Vec<Column>> {
    let counts = |values: &[f64], first: f64| {
        values.len() > 1
            && (0..).zip(values).all(|(index, value)| *value == first + f64::from(index))
    };
    let (column, row) = (
        columns.first().map_or(&[][..], |own| own),
        Vec::from_iter(columns.iter().filter_map(|own| own.first().copied())),
    );
    let is_index =
        columns.len() > 1 && column.len() > 2 && (counts(column, 0.0) || counts(column, 1.0));
    if parts.is_empty() && (is_index || counts(&row, 0.0) && row.len() > 2) {
        let (part, role) = if is_index { ("column", "a coordinate") } else { ("row", "a point") };
        return Err(Error::invalid(format!(
            "its first {part} counts up by one, and may be no more than a numbering"
        ))
        .hint(format!(
            "add `--leave-out first-{part}` or, if it is {role}, `--leave-out nothing`"
        )));
    }
    columns.drain(..usize::from(parts.contains(&Part::FirstColumn)).min(columns.len()));
    let first = usize::from(parts.contains(&Part::FirstRow));
    Ok(columns.iter().map(|column| column.iter().skip(first).copied().collect()).collect())
}
