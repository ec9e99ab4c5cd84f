//! `sealab report`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sealab_report::{CSV_OPENING, FIGURE_OPENING, Results, Summary, main_figure, page, write_csv};
use sealab_sdk::Result;

use super::text;
use crate::files::{html_file, report_file, save};
use crate::output::{Output, write_failure};

/// Report on a study, finished or not, and merge its shards.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab report runs/tax --html tax.html --csv tax.csv\n  \
    sealab report node1/mine node2/mine --json")]
pub struct Arguments {
    /// A study's folder, and any copies of it that hold other shards.
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Write a page that needs no other file.
    #[arg(long, value_name = "FILE.html", value_parser = html_file)]
    html: Option<PathBuf>,
    /// Write a row for each episode. `-` is standard output.
    #[arg(long, value_name = "FILE.csv", value_parser = |text: &str| if text == "-" { Ok(text.into()) } else { report_file(text, &["csv"], CSV_OPENING) })]
    csv: Option<PathBuf>,
    /// Write the page's first figure.
    #[arg(long, value_name = "FILE.svg", value_parser = |text: &str| report_file(text, &["svg"], FIGURE_OPENING))]
    figure: Option<PathBuf>,
    /// The episode that the page replays, by its number in the CSV [default: a typical one].
    #[arg(long, value_name = "N", requires = "html")]
    episode: Option<usize>,
    /// Count episodes with stand-ins too, and tag them.
    #[arg(long)]
    stand_ins: bool,
}

impl Arguments {
    pub fn execute(self, output: &Output) -> Result<ExitCode> {
        let mut results = Results::read(&self.folders)?;
        results.with_stand_ins = self.stand_ins;
        let summary = Summary::of(&results);
        self.html
            .iter()
            .try_for_each(|path| save(path, page(&results, &summary, self.episode)?.as_bytes()))?;
        self.figure.iter().try_for_each(|path| save(path, main_figure(&summary)?.as_bytes()))?;
        if let Some(path) = &self.csv {
            let mut table = Vec::new();
            write_csv(&results, &mut table).map_err(write_failure)?;
            if path == Path::new("-") {
                return std::io::stdout()
                    .write_all(&table)
                    .map(|()| ExitCode::SUCCESS)
                    .map_err(write_failure);
            }
            save(path, &table)?;
        }
        output.result(&summary, || text::summary(&summary)).map(|()| ExitCode::SUCCESS)
    }
}
