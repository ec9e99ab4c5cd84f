//! `sealab problem`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sealab_driver::{Inquiry, Solved};
use sealab_registry::{Kind, Registry, fresh_secret};
use sealab_report::{findings_page, headlines, shown};
use sealab_sdk::{Chart, Error, Findings, Result, Table, Value};
use serde::Serialize;

use super::budget::Budget;
use crate::files::{html_file, is_free_for_page, save};
use crate::output::{BOLD, Output, columns, inert};
use crate::progress::Progress;

const PAGE: &str = "report.html";

/// Run an open problem.
#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    after_help = "Examples:\n  sealab problem ellipsoid\n  sealab problem ellipsoid --help\n  \
    sealab problem predictive_credit runs --html credit.html"
)]
pub struct Arguments {
    /// A registered name, or the path of a plugin.
    #[arg(required_unless_present = "help")]
    name: Option<String>,
    /// The problem's own arguments. The options below, and `--json`, may stand among them.
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
    #[command(flatten)]
    own: Own,
    /// Print this help or, after a name, the problem's.
    #[arg(short, long, display_order = 200)]
    help: bool,
}

#[derive(clap::Args)]
struct Own {
    /// The folder for ledgers.
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
    /// Write the findings as a page [default: beside the ledger, if they have charts or pictures].
    #[arg(long, value_name = "FILE.html", value_parser = html_file)]
    html: Option<PathBuf>,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Serialize)]
struct Outcome<'a> {
    problem: &'a str,
    summary: &'a str,
    #[serde(flatten)]
    values: &'a BTreeMap<String, Value>,
    tables: &'a [Table],
    charts: &'a [Chart],
    ledger: Option<&'a Path>,
    head: Option<&'a str>,
}

impl Arguments {
    pub fn execute(mut self, registry: &mut Registry, output: &Output) -> Result<ExitCode> {
        let Some(name) = self.name.take() else {
            <crate::Cli as clap::Parser>::parse_from(["sealab", "help", "problem"]);
            unreachable!("clap prints the help and exits");
        };
        self.arguments.extend(self.help.then(|| "--help".into()));
        let output = Output { json: self.take_own_options(registry)? || output.json };
        let (problem, progress) = (registry.open(Kind::Problem, &name)?, Progress::start(1)?);
        let (key, max_usd) = (fresh_secret()?, self.own.budget.max_usd);
        let inquiry = Inquiry {
            problem: &problem,
            arguments: &self.arguments,
            registry,
            key,
            max_usd,
            videos: &sealab_video::Library::default(),
            watcher: &progress,
        };
        let Solved { findings, ledger } = &inquiry.run(&self.own.out)?;
        drop(progress);

        let (name, (ledger, head)) = (
            &problem.package.manifest.name,
            ledger.as_ref().map(|(path, head)| (&**path, &**head)).unzip(),
        );
        let beside = ledger
            .filter(|_| !findings.charts.is_empty() || !findings.pictures.is_empty())
            .map(|ledger| ledger.with_file_name(PAGE));
        let page = self.own.html.or_else(|| beside.filter(|path| is_free_for_page(path)));
        page.iter().try_for_each(|path| {
            save(path, findings_page(name, findings, ledger.zip(head)).as_bytes())
        })?;
        let Findings { summary, values, tables, charts, .. } = findings;
        let outcome = Outcome { problem: name, summary, values, tables, charts, ledger, head };
        let ending = ledger.zip(head).map(|(ledger, head)| {
            format!("{BOLD}Ledger{BOLD:#}\n  {}\n  head {head}", inert(ledger.display()))
        });
        let parts = [inert(summary), inert(Vec::from_iter(headlines(findings)).join("\n"))]
            .into_iter()
            .chain(tables.iter().map(table))
            .chain(ending);
        let parts = parts.chain(page.map(|path| format!("The page is {}", inert(path.display()))));
        output
            .result(&outcome, || Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n"))
            .map(|()| ExitCode::SUCCESS)
    }

    /// clap gives a problem every word after its first argument. Returns whether one was `--json`.
    fn take_own_options(&mut self, registry: &mut Registry) -> Result<bool> {
        let (mut words, mut json) = (std::mem::take(&mut self.arguments).into_iter(), false);
        while let Some(word) = words.next() {
            let (option, value) = word
                .split_once('=')
                .map_or((&*word, None), |(option, value)| (option, Some(value.to_owned())));
            let value = || {
                value
                    .or_else(|| words.next())
                    .ok_or_else(|| Error::invalid(format!("`{option}` needs a value")))
            };
            let within = |error: Error| error.within(format!("`{option}`"));
            match option {
                "--json" => json = true,
                "--verbose" => registry.verbose = true,
                "--trust" => registry.trusted.push(value()?),
                "--out" => self.own.out = value()?.into(),
                "--html" => self.own.html = Some(html_file(&value()?).map_err(within)?),
                "--max-usd" => {
                    self.own.budget.max_usd = super::budget::dollars(&value()?).map_err(within)?
                }
                _ => self.arguments.push(word),
            }
        }
        Ok(json)
    }
}

fn table(table: &Table) -> String {
    let headings =
        Vec::from_iter(table.columns.iter().map(|title| title.replace('|', "¦"))).join("|");
    let rows =
        table.rows.iter().filter(|row| !row.is_empty()).map(|row| row.iter().map(shown).collect());
    format!("{BOLD}{}{BOLD:#}\n{}", inert(&table.title), columns(&headings, rows.collect()))
}
