//! Many episodes: a line for each, and a summary.

use std::path::Path;

use sealab_driver::Report;
use sealab_episode::{Outcome, Usage};

use crate::commands::budget::usage;
use crate::output::{BAD, BOLD, GOOD, count, inert, rounded};

/// Forfeits count in every figure, and faults in none.
#[derive(Default)]
pub struct Tally {
    errors: Vec<f64>,
    forfeits: usize,
    faults: usize,
    passes: usize,
    strict: usize,
    coverage: f64,
    usage: Usage,
}

pub fn row(report: &Report, with_heading: bool, is_composed: bool) -> String {
    // A composed form's name lists its parts.
    let width = if is_composed { 48 } else { 12 };
    let columns = |cells: [&str; 5]| {
        format!(
            "{:>6}  {:width$}  {:>9}  {:>9}  {:>8}",
            cells[0], cells[1], cells[2], cells[3], cells[4]
        )
    };
    let heading = format!(
        "{BOLD}{}  result{BOLD:#}\n",
        columns(["seed", "form", "error", "stretch", "coverage"])
    );
    let figures = report.grade().map(|grade| {
        [rounded(grade.error, 2), rounded(grade.stretch_error, 2), format!("{:.2}", grade.coverage)]
    });
    let [error, stretch, coverage] = figures.unwrap_or_default();
    let form = inert(report.form.as_deref().unwrap_or_default());
    let line = columns([&report.seed.to_string(), &form, &error, &stretch, &coverage]);
    format!("{}{line}  {}", if with_heading { &heading } else { "" }, verdict(report))
}

/// A word for how the episode went, and the reason if it has one.
pub fn verdict(report: &Report) -> String {
    let reason = inert(report.reason.as_deref().unwrap_or_default()).replace('\n', "\n    ");
    match report.grade() {
        None => format!("{BAD}fault{BAD:#}: {reason}"),
        Some(grade) if grade.outcome == Outcome::Forfeit => {
            format!("{BAD}forfeit{BAD:#}: {reason}")
        }
        Some(grade) if grade.strict => format!("{GOOD}strict pass{GOOD:#}"),
        Some(grade) if grade.pass => format!("{GOOD}pass{GOOD:#}"),
        Some(_) => format!("{BAD}fail{BAD:#}"),
    }
}

impl Tally {
    /// Returns whether this is the first report.
    pub fn add(&mut self, report: &Report) -> bool {
        self.usage += report.usage.unwrap_or_default();
        self.faults += usize::from(report.grade().is_none());
        if let Some(grade) = report.grade() {
            self.errors.push(grade.error);
            self.forfeits += usize::from(grade.outcome == Outcome::Forfeit);
            self.passes += usize::from(grade.pass);
            self.strict += usize::from(grade.strict);
            self.coverage += grade.coverage;
        }
        self.errors.len() + self.faults == 1
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        match outcome {
            Outcome::Graded => self.errors.len() - self.forfeits,
            Outcome::Forfeit => self.forfeits,
            Outcome::Fault => self.faults,
        }
    }

    pub fn summary(&mut self, planned: u64, out: &Path) -> String {
        let scored = self.errors.len();
        let unplayed = match planned - (scored + self.faults) as u64 {
            0 => String::new(),
            left => format!(", {left} not begun"),
        };
        let mut text = format!(
            "\n{BOLD}{}{BOLD:#}: {} graded, {} forfeit, {} fault{unplayed}\n",
            count(planned as usize, "episode"),
            self.count(Outcome::Graded),
            self.forfeits,
            self.faults,
        );
        if scored > 0 {
            let median = sealab_statistics::percentile(&mut self.errors, 0.5);
            text += &format!(
                "pass {}/{scored}, strict {}/{scored}, median error {}, mean coverage {:.2}\n",
                self.passes,
                self.strict,
                rounded(median, 2),
                self.coverage / scored as f64,
            );
        }
        if self.usage.calls > 0 {
            text += &format!("models: {}\n", usage(&self.usage));
        }
        text + &format!("ledgers are in {}", inert(out.display()))
    }
}
