//! `sealab problem`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sealab_driver::{Inquiry, Solved};
use sealab_registry::{Kind, Registry, fresh_secret};
use sealab_sdk::{Error, Result, Table, Value};
use serde::Serialize;

use crate::output::{BOLD, Output, columns, inert, rounded};
use crate::progress::Progress;

/// Run an open problem.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sealab problem ./my_problem orbit --json")]
pub struct Arguments {
    /// A registered name, or the path of a plugin.
    name: String,
    /// The problem's own arguments. Of sealab's options, only `--json` and `--out` may follow them.
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// The folder for ledgers.
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
}

#[derive(Serialize)]
struct Outcome<'a> {
    problem: &'a str,
    summary: &'a str,
    #[serde(flatten)]
    values: &'a BTreeMap<String, Value>,
    tables: &'a [Table],
    ledger: &'a Path,
    head: &'a str,
}

impl Arguments {
    pub fn execute(mut self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let output = Output { json: self.take_own_options()? || output.json };
        let problem = registry.open(Kind::Problem, &self.name)?;
        let progress = Progress::start(1)?;
        let inquiry = Inquiry {
            problem: &problem,
            arguments: &self.arguments,
            registry,
            key: fresh_secret()?,
            watcher: &progress,
        };
        let solved = inquiry.run(&self.out)?;
        drop(progress);

        let Solved { findings, ledger, head } = &solved;
        let (summary, values, tables) = (&findings.summary, &findings.values, &findings.tables);
        let outcome = Outcome {
            problem: &problem.package.manifest.name,
            summary,
            values,
            tables,
            ledger,
            head,
        };
        output.result(&outcome, || describe(&outcome)).map(|()| ExitCode::SUCCESS)
    }

    /// clap gives a problem every word after its first argument. Returns whether one was `--json`.
    fn take_own_options(&mut self) -> Result<bool> {
        let (mut words, mut json) = (std::mem::take(&mut self.arguments).into_iter(), false);
        while let Some(word) = words.next() {
            match (word.as_str(), word.strip_prefix("--out=")) {
                ("--json", _) => json = true,
                ("--out", _) => {
                    self.out =
                        words.next().ok_or_else(|| Error::invalid("`--out` needs a folder"))?.into()
                }
                (_, Some(folder)) => self.out = folder.into(),
                _ => self.arguments.push(word),
            }
        }
        Ok(json)
    }
}

fn describe(outcome: &Outcome<'_>) -> String {
    let values: Vec<String> = outcome
        .values
        .iter()
        .map(|(name, value)| format!("{} = {}", inert(name), cell(value)))
        .collect();
    let ledger = format!(
        "{BOLD}Ledger{BOLD:#}\n  {}\n  head {}",
        inert(outcome.ledger.display()),
        outcome.head
    );
    let parts = [inert(outcome.summary), values.join("\n")]
        .into_iter()
        .chain(outcome.tables.iter().map(table))
        .chain([ledger]);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn table(table: &Table) -> String {
    let headings =
        Vec::from_iter(table.columns.iter().map(|title| title.replace('|', "¦"))).join("|");
    let rows = table
        .rows
        .iter()
        .map(|row| row.iter().map(cell).collect())
        .filter(|row: &Vec<_>| !row.is_empty());
    format!("{BOLD}{}{BOLD:#}\n{}", inert(&table.title), columns(&headings, rows.collect()))
}

fn cell(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => inert(text),
        (_, Some(number)) if value.is_f64() => rounded(number, 4),
        _ => inert(value),
    }
}
