//! `sealab fit` and `sealab discover`, and the options that they share.

pub mod discover;
pub mod fit;
pub(super) mod story;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use sealab_analysis::{Fitted, Gaps, plot};
use sealab_sdk::{Error, Result};
use sealab_table::{Decimal, Options, Separator, Table};

use crate::files::new_file;
use crate::output::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading tables")]
pub(super) struct Reading {
    /// A name for each column in order, or `_` to leave it out, as in `t,x,_`.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// The column of time, or `none` [default: the one called `t`, `time` or the like].
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// After a gap in time the motion has gone on (`join`), or a new run begins (`split`).
    /// `auto` splits only if that fits ten times better, and never in `measure`.
    #[arg(long, value_name = "HOW", default_value = "auto")]
    pub gaps: Gaps,
    /// `point` or `comma` [default: as the numbers show].
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// `comma`, `semicolon`, `tab`, `bar` or `space` [default: as the rows show].
    #[arg(long, value_name = "MARK")]
    separator: Option<Separator>,
    /// Pass over this many lines at the top.
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
}

#[derive(clap::Args)]
struct Plotting {
    /// Draw the readings, the law and the residuals to this new SVG file.
    #[arg(long, value_name = "FILE.svg", value_parser = |text: &str| new_file(text, "svg"))]
    plot: Option<PathBuf>,
}

impl Reading {
    pub fn read(&self, path: &Path) -> Result<Table> {
        let options = Options {
            columns: self.columns.iter().map(|name| name.trim().to_owned()).collect(),
            time: self.time.clone(),
            decimal: self.decimal,
            separator: self.separator,
            skip: self.skip,
            numbered: false,
        };
        let table = Table::read(path, &options)?;
        table.notes.iter().for_each(|remark| note(format!("{}: {remark}", table.label)));
        Ok(table)
    }

    /// Says so where a table was taken for more than one run.
    fn note_runs(&self, table: &Table, fitted: &Fitted) {
        let undo = match self.gaps {
            Gaps::Auto => "; `--gaps join` carries one run across gaps in time",
            Gaps::Join | Gaps::Split => "",
        };
        if let (runs @ 2.., label) = (fitted.runs.len(), &table.label) {
            note(format!("{label}: taken as {runs} runs, each with its own initial values{undo}"));
        }
    }
}

impl Plotting {
    fn draw(&self, heading: &str, tables: &[(&str, &Fitted)]) -> Result<()> {
        let Some(path) = &self.plot else { return Ok(()) };
        let svg = plot(heading, tables)?;
        File::create_new(path)
            .and_then(|mut file| file.write_all(svg.as_bytes()))
            .map_err(|cause| Error::failed(format!("cannot write {}: {cause}", path.display())))
    }
}
