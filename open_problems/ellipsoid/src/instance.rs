//! One instance, from a user's table.

use sealab_sdk::{Error, Findings, Notebook, Result, Table, json};

use crate::commands::MAX_DIMENSION;
use crate::{Certificate, Points, solve};

/// The most points, times the most of them that can be independent.
const MAX_WORK: usize = 150_000_000;

pub fn solve_table(
    notebook: &Notebook<'_>,
    path: &str,
    with_certificate: bool,
) -> Result<Findings> {
    let columns = notebook.table(path)?;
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
    let points = format!("these {count} points in {dimension} dimensions");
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
