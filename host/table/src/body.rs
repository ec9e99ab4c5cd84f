//! Reads the rows of numbers into columns.

use sealab_law::{Column, Error, Result};

use crate::MAX_CELLS;
use crate::cell::{Cell, Notation, quoted};
use crate::layout::Layout;
use crate::rows::{Row, Separator};

const SUMMARIES: [&str; 8] =
    ["total", "totals", "sum", "summe", "mean", "average", "avg", "mittelwert"];

#[derive(Default)]
pub(crate) struct Body {
    pub columns: Vec<Contents>,
    /// The line of each row.
    pub lines: Vec<u32>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub values: Column,
    pub texts: usize,
    /// The line and the text of the first cell that is no number.
    pub first_text: Option<(usize, String)>,
}

impl Body {
    /// `named` is how many columns the header has titles for.
    pub fn read(layout: &Layout<'_>, notation: Notation, named: usize) -> Result<Self> {
        let width = layout.shape.width().max(named);
        let mut body = Self { columns: vec![Contents::default(); width], ..Self::default() };
        let (mut rows, mut cells) = (layout.rows(), Vec::new());
        let (mut footer, mut first_short) = (None::<Row<'_>>, None);
        while let Some(row) = rows.advance() {
            cells.clear();
            cells.extend(row.cells().map(|text| notation.read(text)));
            let has_text = cells.contains(&Cell::Text);
            if has_text || !cells.iter().any(|cell| cell.is_number()) {
                check_quotes(row, layout)?;
                let census = layout.shape.census(row);
                let is_blank = census.numbers + census.texts == 0;
                if row.is_comment() || (is_blank && !cells.iter().any(|cell| cell.is_number())) {
                    continue;
                }
                if (census.numbers == 0 && !is_blank) || is_summary(row) {
                    footer.get_or_insert_with(|| row.clone());
                    continue;
                }
            }
            if let Some(stray) = footer {
                return Err(interruption(&stray));
            }
            let is_short = cells.len() < layout.shape.width();
            if cells.iter().skip(width).any(|cell| *cell != Cell::Gap)
                || (is_short && (layout.separator == Separator::Space || named == 0))
            {
                return Err(ragged(row, width, layout.separator));
            }
            if is_short {
                first_short.get_or_insert(row.line);
            }
            body.push(row, &cells, has_text)?;
        }
        body.notes.extend(first_short.map(|line| {
            format!("rows that stop short, as line {line} does, are read as ending in blank cells")
        }));
        body.notes.extend(
            footer.map(|row| format!("left out from line {} on: {}", row.line, quoted(row.raw))),
        );
        Ok(body)
    }

    fn push(&mut self, row: &Row<'_>, cells: &[Cell], has_text: bool) -> Result<()> {
        self.lines.push(row.line as u32);
        if self.lines.len() * self.columns.len() > MAX_CELLS {
            return Err(Error::invalid(format!("a table has at most {MAX_CELLS} cells")));
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.values.push(match cells.get(index) {
                Some(Cell::Number(value)) => *value,
                _ => f64::NAN,
            });
        }
        if has_text {
            for ((column, cell), text) in self.columns.iter_mut().zip(cells).zip(row.cells()) {
                if *cell == Cell::Text {
                    column.texts += 1;
                    column.first_text.get_or_insert_with(|| (row.line, text.into()));
                }
            }
        }
        Ok(())
    }
}

fn is_summary(row: &Row<'_>) -> bool {
    let label = row.cells().find(|text| !text.is_empty()).unwrap_or_default();
    SUMMARIES.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':')))
}

/// A stray quote would otherwise swallow the rows below it.
fn check_quotes(row: &Row<'_>, layout: &Layout<'_>) -> Result<()> {
    let is_row = |line: &str| {
        let cells = line.split(char::from(layout.separator as u8));
        cells.clone().count() >= layout.shape.width() && cells.map(Cell::guess).any(Cell::is_number)
    };
    match row.cells().any(|text| text.lines().skip(1).any(is_row)) {
        true => Err(row.error("a quote opens here, and is not closed on this line")),
        false => Ok(()),
    }
}

fn interruption(row: &Row<'_>) -> Error {
    let line = row.line - 1;
    row.error(format!("{} interrupts the rows of numbers", quoted(row.raw))).hint(format!(
        "put `#` in front of a remark; if the table only begins here, add `--skip {line}`"
    ))
}

fn ragged(row: &Row<'_>, width: usize, separator: Separator) -> Error {
    let hint = match separator {
        Separator::Space => "between spaces a blank cell cannot be seen; write it as `NaN`",
        Separator::Comma => "numbers with commas in them need quotes, or another separator",
        _ => "if the columns are only lined up, add `--separator space`",
    };
    let (text, cells) = (quoted(row.raw), row.len());
    row.error(format!("{text} has {cells} cells, where other rows have {width}")).hint(hint)
}
