//! A fit or a discovery, told on one screen.

use std::collections::BTreeMap;

use sealab_analysis::{Agreement, ColumnUse, Fitted, Role, Value};
use sealab_table::Table;

use crate::output::{BOLD, DIM, count, inert, rounded};

/// The most columns that are named as left out.
const MAX_UNUSED: usize = 12;

#[derive(Default)]
pub struct Story(String);

impl Story {
    pub fn section(&mut self, title: &str, lines: Vec<String>) {
        if !lines.is_empty() {
            self.0 += &format!("\n{BOLD}{}{BOLD:#}\n", inert(title));
            self.0.extend(lines.iter().map(|line| format!("  {}\n", line.trim_end())));
        }
    }

    /// How the table was read, and how many of its rows were `used`.
    pub fn table(&mut self, table: &Table, columns: &[ColumnUse], used: Option<usize>) {
        let rows = count(table.lines.len(), "row");
        let rows = match used.filter(|&used| used < table.lines.len()) {
            Some(used) => format!("{used} of {rows}; the rest have blank cells"),
            None => rows,
        };
        let (unused, used): (Vec<&ColumnUse>, Vec<_>) =
            columns.iter().partition(|column| column.role == Role::Unused);
        let width = widest(used.iter().map(|column| &column.name));
        let line = |ColumnUse { name, title, role }: &ColumnUse| {
            let role = format!("{role:?}").to_lowercase();
            let title = if title == name { String::new() } else { inert(title).replace('\n', " ") };
            format!("{name:width$}  {DIM}{}{DIM:#}", format!("{role:8}  {title}").trim_end())
        };
        let mut lines: Vec<String> = used.into_iter().map(line).collect();
        if !unused.is_empty() {
            let names = unused.iter().take(MAX_UNUSED).map(|column| column.name.as_str());
            let names = Vec::from_iter(names.chain((unused.len() > MAX_UNUSED).then_some("…")));
            lines.push(format!("{DIM}not used: {}{DIM:#}", names.join(", ")));
        }
        self.section(&format!("{}: {rows}", table.label), lines);
    }

    pub fn runs(&mut self, fitted: &Fitted) {
        for run in &fitted.runs {
            self.section(&format!("Initial values, at t = {}", run.from), values(&run.initial));
        }
    }

    pub fn end(self) -> String {
        self.0.trim().into()
    }
}

pub fn statements(law: &str) -> Vec<String> {
    inert(law).lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
}

pub fn values(values: &BTreeMap<String, Value>) -> Vec<String> {
    let numbers: Vec<String> = values.values().map(spelled).collect();
    let (names, digits) = (widest(values.keys()), widest(&numbers));
    let line = |((name, value), number): ((&String, &Value), &String)| {
        let doubt = match value.stderr {
            _ if value.fixed => format!("{DIM}fixed{DIM:#}"),
            Some(stderr) => format!("± {}", rounded(stderr, 2)),
            None => "± ?  the readings do not determine it".into(),
        };
        format!("{name:names$} = {BOLD}{number:digits$}{BOLD:#}  {doubt}")
    };
    values.iter().zip(&numbers).map(line).collect()
}

pub fn agreement(fitted: &Fitted) -> Vec<String> {
    let width = widest(fitted.observed.keys());
    let line = |(name, Agreement { rms, r2, outliers }): (&String, &Agreement)| {
        let r2 = r2.map(|r2| format!("R² {r2:.5}")).unwrap_or_default();
        let cause =
            (*outliers > 0).then(|| format!("  mostly from {}", count(*outliers, "outlier")));
        format!(
            "{name:width$}  rms residual {:8}  {r2}{}",
            rounded(*rms, 3),
            cause.unwrap_or_default()
        )
    };
    fitted.observed.iter().map(line).collect()
}

pub fn totals(fitted: &Fitted) -> String {
    let Fitted { rss, bic, readings, degrees_of_freedom, .. } = fitted;
    format!(
        "{DIM}rss {}, BIC {bic:.1}, {readings} readings, {degrees_of_freedom} degrees of freedom{DIM:#}",
        rounded(*rss, 6)
    )
}

/// A rounded number without zeros at its end.
pub fn trimmed(value: f64, digits: usize) -> String {
    let text = rounded(value, digits);
    let (number, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    match number.contains('.') {
        true => format!("{}{exponent}", number.trim_end_matches('0').trim_end_matches('.')),
        false => text,
    }
}

/// Six digits, or as many more as its standard error makes meaningful.
fn spelled(&Value { value, stderr, fixed }: &Value) -> String {
    let meaningful = stderr.map_or(0.0, |stderr| (value / stderr).abs().log10() + 2.0);
    if fixed { value.to_string() } else { rounded(value, (meaningful as usize).clamp(6, 10)) }
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| text.chars().count()).max().unwrap_or(0)
}
