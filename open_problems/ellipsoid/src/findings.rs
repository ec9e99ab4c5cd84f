//! What each step reports.

use sealab_sdk::{Chart, Findings, Table, Trace, json};
use serde::Serialize;

use crate::book::{Book, Sealed};
use crate::growth::{Growth, SMALLEST_DIMENSION, width_law};
use crate::threshold::{Threshold, decided};
use crate::trials::Trial;

const BINS: usize = 16;
const FEWEST_FOR_A_LAW: usize = 3;

#[derive(Serialize)]
struct Mark<'a> {
    d: usize,
    predictor: &'a str,
    n50: f64,
    width: f64,
    /// Less what was measured.
    centre_error: f64,
    width_error: f64,
    brier: f64,
}

pub fn measured(threshold: Threshold, trials: &[Trial]) -> Findings {
    let Threshold { d, n50, n50_stderr, offset, width, undecided, .. } = threshold;
    let summary = match n50.is_finite() {
        true => format!(
            "In {d} dimensions, half of all sets of {n50:.2} ± {n50_stderr:.2} points fit. That is d²/4 {offset:+.2}, with a width of {width:.2}."
        ),
        false => "These trials show no curve: they are too few, or d is too small.".into(),
    };
    let summary = format!("{summary} Of {} trials, {undecided} are undecided.", trials.len());
    Findings {
        charts: vec![curve_chart(threshold, trials)],
        ..Findings::new(summary, json!(threshold))
    }
}

pub fn chance(d: usize, n: usize, trials: &[Trial]) -> Findings {
    let Threshold { undecided, iterations, .. } = Threshold::of(d, trials);
    let (fits, count) =
        (decided(trials).map(|(_, fit)| fit).sum::<f64>(), (trials.len() - undecided) as f64);
    let (chance, stderr) = (fits / count, (fits * (count - fits) / count.powi(3)).sqrt());
    let values = json!({ "d": d, "n": n, "chance": chance, "chance_stderr": stderr, "trials": trials.len(), "undecided": undecided, "iterations": iterations });
    Findings::new(format!("In {d} dimensions, {n} points fit in {fits} of {count} trials."), values)
}

pub fn calibrated(thresholds: &[Threshold]) -> Findings {
    let summary = format!(
        "{} dimensions are measured, and nothing can now be sealed for them.",
        thresholds.len()
    );
    let values = json!({ "thresholds": thresholds });
    Findings {
        tables: vec![threshold_table(thresholds)],
        charts: vec![offset_chart(thresholds, &[])],
        ..Findings::new(summary, values)
    }
}

pub fn sealed(seals: &[Sealed]) -> Findings {
    let rows = seals
        .iter()
        .map(|own| vec![json!(own.predictor), json!(own.d), places(own.n50), places(own.width)]);
    let summary =
        format!("Sealed: {} in all. Publish the ledger's head, and then run `grade`.", seals.len());
    Findings {
        tables: vec![Table::new("Sealed", &["predictor", "d", "n50", "width"], rows)],
        ..Findings::new(summary, json!({ "seals": seals }))
    }
}

pub fn graded(book: &Book<'_>) -> Findings {
    let thresholds = book.thresholds();
    let mut marks = Vec::new();
    for threshold in &thresholds {
        let trials = book.trials(threshold.d);
        marks.extend(book.seals.iter().filter(|own| own.d == threshold.d).map(|own| Mark {
            d: own.d,
            predictor: &own.predictor,
            n50: own.n50,
            width: own.width,
            centre_error: own.n50 - threshold.n50,
            width_error: own.width - threshold.width,
            brier: own.curve().brier(&trials),
        }));
    }
    let large =
        Vec::from_iter(thresholds.iter().copied().filter(|own| own.d >= SMALLEST_DIMENSION));
    let growths = Growth::ALL.into_iter().filter(|_| large.len() >= FEWEST_FOR_A_LAW);
    let fits = Vec::from_iter(growths.map(|growth| (growth, growth.fit(&large))));
    let (growth, sentence) = match Vec::from_iter(
        fits.iter().filter(|(_, line)| !line.is_rejected()),
    )[..]
    {
        [(growth, _)] => (
            json!(growth),
            format!("Of three laws for n50, only {} fits the measurements.", growth.formula()),
        ),
        _ if fits.is_empty() => (
            json!("undecided"),
            format!(
                "A law for n50 takes {FEWEST_FOR_A_LAW} dimensions from {SMALLEST_DIMENSION} up that show a curve."
            ),
        ),
        [] => (json!("undecided"), "None of three laws for n50 fits the measurements.".into()),
        ref left => {
            let formulas = Vec::from_iter(left.iter().map(|(growth, _)| growth.formula()));
            (
                json!("undecided"),
                format!("It cannot yet be told whether n50 is {}.", formulas.join(" or ")),
            )
        }
    };
    let undecided: usize = thresholds.iter().map(|own| own.undecided).sum();
    let summary = format!(
        "{sentence} That is numerical evidence, not proof. {undecided} trials are undecided."
    );
    let laws = Vec::from_iter(fits.iter().map(
        |(growth, line)| json!({ "growth": growth, "rejected": line.is_rejected(), "fit": line }),
    ));
    let values = json!({ "growth": growth, "width_exponent": (!fits.is_empty()).then(|| width_law(&large).slope), "thresholds": thresholds, "grades": marks, "laws": laws });

    let grade_rows = marks.iter().map(|own| {
        vec![
            json!(own.predictor),
            json!(own.d),
            places(own.n50),
            places(own.centre_error),
            places(own.width),
            places(own.width_error),
            json!(own.brier),
        ]
    });
    let law_rows = fits.iter().map(|(growth, line)| {
        let slope = if *growth == Growth::Constant {
            String::new()
        } else {
            format!("{:.3} ± {:.3}", line.slope, line.slope_stderr)
        };
        vec![
            json!(growth.formula()),
            json!(slope),
            places(line.intercept),
            places(line.chi_squared),
            json!(line.degrees_of_freedom),
            json!(line.is_rejected()),
        ]
    });
    let last = thresholds.last().map(|own| curve_chart(*own, &book.trials(own.d)));
    Findings {
        tables: [
            threshold_table(&thresholds),
            Table::new(
                "The sealed predictors",
                &["predictor", "d", "n50", "its error", "width", "its error", "Brier"],
                grade_rows,
            ),
            Table::new(
                &format!("Laws fitted afterwards, from d = {SMALLEST_DIMENSION}"),
                &["n50", "a", "b", "χ²", "degrees of freedom", "rejected at 1%"],
                law_rows,
            ),
        ]
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .collect(),
        charts: [offset_chart(&thresholds, &book.seals)].into_iter().chain(last).collect(),
        ..Findings::new(summary, values)
    }
}

fn threshold_table(thresholds: &[Threshold]) -> Table {
    let row = |own: &Threshold| {
        let [n50, width] = [(own.n50, own.n50_stderr), (own.width, own.width_stderr)]
            .map(|(value, error)| json!(format!("{value:.2} ± {error:.2}")));
        vec![json!(own.d), n50, places(own.offset), width, json!(own.trials), json!(own.undecided)]
    };
    Table::new(
        "Measured",
        &["d", "n50", "n50 - d²/4", "width", "trials", "undecided"],
        thresholds.iter().map(row),
    )
}

fn offset_chart(thresholds: &[Threshold], seals: &[Sealed]) -> Chart {
    let mut traces = vec![Trace::dots(
        "measured",
        thresholds.iter().map(|own| {
            [own.d as f64, own.offset, own.offset - own.n50_stderr, own.offset + own.n50_stderr]
        }),
    )];
    for seal in seals {
        if traces.iter().all(|trace| trace.name != seal.predictor) {
            let mut own =
                Vec::from_iter(seals.iter().filter(|own| own.predictor == seal.predictor));
            own.sort_by_key(|own| own.d);
            traces.push(Trace::line(
                &seal.predictor,
                own.iter().map(|own| [own.d as f64, own.n50 - (own.d * own.d) as f64 / 4.0]),
            ));
        }
    }
    Chart::new(
        "The threshold, with one standard error, and what was sealed",
        ["dimension d", "n50 - d²/4"],
        traces,
    )
}

fn curve_chart(threshold: Threshold, trials: &[Trial]) -> Chart {
    let mut sorted = Vec::from_iter(decided(trials));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [first, last] =
        [sorted.first(), sorted.last()].map(|end| end.map_or(0.0, |(count, _)| *count));
    let bin = |count: f64| ((count - first) / (last - first + 1.0) * BINS as f64) as usize;
    let shares = sorted.chunk_by(|a, b| bin(a.0) == bin(b.0)).map(|bin| {
        let size = bin.len() as f64;
        let (count, share) = (
            bin.iter().map(|own| own.0).sum::<f64>() / size,
            bin.iter().map(|own| own.1).sum::<f64>() / size,
        );
        let error = (share * (1.0 - share) / size).sqrt();
        [count, share, (share - error).max(0.0), (share + error).min(1.0)]
    });
    let curve = (0..=100)
        .map(|step| first + (last - first) * f64::from(step) / 100.0)
        .map(|count| [count, threshold.curve().chance(count)]);
    let title = format!("The chance of a fit in {} dimensions", threshold.d);
    Chart::new(
        &title,
        ["points n", "share that fit"],
        vec![Trace::dots("measured", shares), Trace::line("logistic fit", curve)],
    )
}

fn places(value: f64) -> sealab_sdk::Value {
    json!(format!("{value:.2}"))
}
