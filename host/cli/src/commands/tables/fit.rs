//! `sealab fit`.

use std::path::PathBuf;
use std::process::ExitCode;

use sealab_analysis::{Fitted, Request, Role, fit};
use sealab_sdk::law::{Loss, did_you_mean};
use sealab_sdk::{Error, Result};

use super::story::{self, Story};
use super::{Plotting, Reading};
use crate::commands::simulate::setting;
use crate::output::{Output, rounded};

/// Fit the constants of a law to a table of your own.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sealab fit decay.csv --law \"y = a * exp(-k * x)\" --guess k=0.01\n  \
    sealab fit swing.txt --columns t,x,_ --law \"x'' = -k * sin(x) - c * x'\" --plot swing.svg"
)]
pub struct Arguments {
    /// A text file with a column for each quantity, or `-` for standard input.
    table: PathBuf,
    /// Formulas or dynamics for some columns. Any name that is no column is a constant.
    #[arg(long, value_name = "TEXT")]
    law: String,
    /// Where the search begins, for constants and for initial values such as x and x'.
    #[arg(long, value_name = "NAME=V,...", value_delimiter = ',', value_parser = setting)]
    guess: Vec<(String, f64)>,
    /// Constants and initial values that are known, and not fitted.
    #[arg(long, value_name = "NAME=V,...", value_delimiter = ',', value_parser = setting)]
    fix: Vec<(String, f64)>,
    /// Discount outliers, weigh each column by its noise, and allow for correlated errors.
    #[arg(long)]
    robust: bool,
    #[command(flatten)]
    plotting: Plotting,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn execute(self, output: &Output) -> Result<ExitCode> {
        let table = self.reading.read(&self.table)?;
        let request = Request {
            law: self.law,
            guesses: self.guess.into_iter().collect(),
            fixed: self.fix.into_iter().collect(),
            loss: if self.robust { Loss::Robust } else { Loss::Ordinary },
            gaps: self.reading.gaps,
        };
        let fitted = fit(&table, &request)?;
        self.reading.note_runs(&table, &fitted);
        refuse_lookalikes(&fitted, &request)?;

        let values = fitted
            .constants
            .iter()
            .map(|(name, found)| format!("{name} = {}", rounded(found.value, 5)));
        let heading = format!("{}\n{}", request.law.trim(), Vec::from_iter(values).join(", "));
        self.plotting.draw(heading.trim_end(), &[(&table.label, &fitted)])?;
        output.result(&fitted, || {
            let mut story = Story::default();
            story.table(&table, &fitted.columns, Some(fitted.rows));
            story.section("Law", story::statements(&request.law));
            story.section("Constants", story::values(&fitted.constants));
            story.runs(&fitted);
            let title = if self.robust { "Robust fit" } else { "Least-squares fit" };
            story
                .section(title, [story::agreement(&fitted), vec![story::totals(&fitted)]].concat());
            story.end()
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A misspelt column would be fitted as a constant, and nothing else would say so.
fn refuse_lookalikes(fitted: &Fitted, request: &Request) -> Result<()> {
    let unused = fitted.columns.iter().filter(|column| column.role == Role::Unused);
    let is_meant =
        |name: &String| request.guesses.contains_key(name) || request.fixed.contains_key(name);
    for name in fitted.constants.keys().filter(|name| !is_meant(name)) {
        if let Some(question) = did_you_mean(name, unused.clone().map(|column| &column.name)) {
            return Err(Error::invalid(format!("`{name}` is no column; {question}"))
                .hint(format!("if it is a constant, add `--guess {name}=1`")));
        }
    }
    Ok(())
}
