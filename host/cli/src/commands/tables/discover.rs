//! `sealab discover`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use sealab_analysis::{Candidate, Discovery, Inquest, discover};
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Limits, Result};
use sealab_table::Table;
use serde_json::{Value, json};

use super::story::{self, Story};
use super::{Plotting, Reading};
use crate::output::{DIM, Output, note};
use crate::progress::Progress;

/// Find the law behind tables of your own.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab discover first.csv second.csv --plot found.svg\n  \
    sealab discover throws.txt --columns t,x,y")]
pub struct Arguments {
    /// Text files with the same columns, from one system. `-` is standard input.
    #[arg(required = true, value_name = "TABLE", num_args = 1..=100)]
    tables: Vec<PathBuf>,
    /// The columns to explain [default: all but the time; the last, if there is no time].
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    observe: Vec<String>,
    /// Who studies the tables.
    #[arg(long, default_value = "discoverer")]
    scientist: String,
    /// The time that the scientist has.
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time as u32, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    #[command(flatten)]
    plotting: Plotting,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let tables: Vec<Table> =
            self.tables.iter().map(|path| self.reading.read(path)).collect::<Result<_>>()?;
        let scientist = &registry.open(Kind::Scientist, &self.scientist)?;
        let progress = Progress::start(1)?;
        progress.bar.enable_steady_tick(Duration::from_millis(100));
        let (gaps, seconds) = (self.reading.gaps, self.time_limit.into());
        let inquest =
            Inquest { scientist, observe: self.observe, gaps, seconds, watcher: &progress };
        let found = discover(&tables, &inquest)?;
        drop(progress);

        let mut checked = Vec::new();
        for (table, check) in tables.iter().zip(&found.checks) {
            match check {
                Ok(fitted) => {
                    self.reading.note_runs(table, fitted);
                    checked.push((table.label.as_str(), fitted));
                }
                Err(error) => {
                    note(format!("the law does not fit {}: {}", table.label, error.message))
                }
            }
        }
        self.plotting.draw(&brief(&found.law), &checked)?;
        output.result(&record(&found, &tables), || tell(&found, &tables))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn record(found: &Discovery, tables: &[Table]) -> Value {
    let alternatives = (found.alternatives.iter())
        .map(|(law, weight)| json!({ "law": law.text(), "weight": weight }));
    let tables = (tables.iter().zip(&found.checks))
        .map(|(table, check)| json!({ "table": table.label, "fit": check.as_ref().ok() }));
    json!({
        "law": found.law.text(),
        "alternatives": Vec::from_iter(alternatives),
        "explanation": found.explanation,
        "tables": Vec::from_iter(tables),
        "scientist": found.scientist,
    })
}

fn tell(found: &Discovery, tables: &[Table]) -> String {
    let mut story = Story::default();
    for ((table, columns), check) in tables.iter().zip(&found.columns).zip(&found.checks) {
        story.table(table, columns, check.as_ref().ok().map(|fitted| fitted.rows));
    }
    story.section("Law", story::statements(&brief(&found.law)));
    story.section(
        "Explanation",
        story::statements(found.explanation.as_deref().unwrap_or_default()),
    );
    for (table, check) in tables.iter().zip(&found.checks) {
        let lines = check.iter().flat_map(story::agreement).collect();
        story.section(&format!("Fit to {}", table.label), lines);
    }
    let alternative = |(law, weight): &(Candidate, f64)| {
        let mut share = format!("{:.1}%", 100.0 * weight);
        let line = |line| format!("{DIM}{:>6}{DIM:#}  {line}", std::mem::take(&mut share));
        Vec::from_iter(story::statements(&brief(law)).into_iter().map(line))
    };
    let alternatives = found.alternatives.iter().flat_map(alternative).collect();
    story.section("Alternatives, with their share of belief", alternatives);
    story.end()
}

/// The law with six digits to a number.
fn brief(law: &Candidate) -> String {
    law.written(|value| story::trimmed(value, 6))
}
