//! Where a table's numbers begin, and how they are written.

use sealab_law::{Error, Result};

use crate::cell::{Cell, Decimal, Notation, quoted};
use crate::rows::{Row, Rows, Separator, sample};
use crate::{MAX_COLUMNS, MAX_PREAMBLE_LINES};

pub(crate) struct Layout<'a> {
    pub separator: Separator,
    pub shape: Shape,
    /// The rows above the numbers that say something.
    pub preamble: Vec<Row<'a>>,
    pub first: Row<'a>,
}

/// Whether each column of a typical row holds numbers.
pub(crate) struct Shape(Vec<bool>);

/// The cells of one row that are in columns of numbers.
#[derive(Default)]
pub(crate) struct Census {
    pub numbers: usize,
    pub texts: usize,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, first_line: usize, separator: Option<Separator>) -> Result<Self> {
        let separator = separator.unwrap_or_else(|| Separator::of(text));
        let shape = Shape::of(Rows::new(sample(text), 1, separator).collect())?;
        let (mut rows, mut preamble) = (Rows::new(text, first_line, separator), Vec::new());
        while let Some(row) = rows.advance() {
            let Census { numbers, texts } = shape.census(row);
            // Only separators that keep blank cells apart let a row stop short.
            let whole =
                row.len() >= shape.width() || (separator != Separator::Space && numbers > 1);
            if numbers > 0 && texts == 0 && whole && !row.is_comment() {
                let layout = Self { separator, first: row.clone(), shape, preamble };
                return layout.check_row_above().map(|()| layout);
            }
            if numbers + texts > 0 || row.is_comment() {
                preamble.push(row.clone());
            }
            if preamble.len() > MAX_PREAMBLE_LINES {
                let message = format!("no row of numbers in the first {MAX_PREAMBLE_LINES} lines");
                return Err(Error::invalid(message).hint("`--skip N` passes over N lines"));
            }
        }
        Err(no_numbers())
    }

    pub fn rows(&self) -> Rows<'a> {
        Rows::new(self.first.rest, self.first.line, self.separator)
    }

    /// The first cell that is a number with only one decimal mark settles it.
    pub fn notation(&self) -> Result<Notation> {
        let found = |decimal| Ok(Notation { decimal, stated: false });
        let (mut rows, mut doubt) = (self.rows(), None);
        while let Some(row) = rows.advance() {
            for text in row.cells().filter(|text| text.contains(['.', ',']) && !row.is_comment()) {
                let read = |decimal| Notation::stated(decimal).read(text);
                match (read(Decimal::Point), read(Decimal::Comma)) {
                    (Cell::Number(_), Cell::Text) => return found(Decimal::Point),
                    (Cell::Text, Cell::Number(_)) => return found(Decimal::Comma),
                    // Points part thousands only where semicolons part cells.
                    (Cell::Number(point), Cell::Number(comma))
                        if text.contains(',') || self.separator == Separator::Semicolon =>
                    {
                        let text = quoted(text);
                        doubt.get_or_insert_with(|| {
                            row.error(format!("{text} may be {point} or {comma}")).hint(format!(
                                "`--decimal point` reads it as {point}, and `--decimal comma` as {comma}"
                            ))
                        });
                    }
                    _ => {}
                }
            }
        }
        doubt.map_or(found(Decimal::Point), Err)
    }

    /// Keeps a spoiled first row from passing for a header or a title.
    fn check_row_above(&self) -> Result<()> {
        let Some(row) = self.preamble.iter().rfind(|row| !row.is_comment()) else { return Ok(()) };
        let Census { numbers, texts } = self.shape.census(row);
        if numbers == 0 || (texts > 0 && row.len() != self.shape.width()) {
            return Ok(());
        }
        let (text, line) = (quoted(row.raw), row.line);
        Err(row.error(format!("{text} is neither a header nor a full row of numbers")).hint(
            format!("mend it, or pass over it with `--skip {line}` and name the columns with `--columns`"),
        ))
    }
}

impl Shape {
    /// From the last block of rows that hold numbers.
    fn of(rows: Vec<Row<'_>>) -> Result<Self> {
        let has_number = |cells: &Vec<Cell>| cells.iter().any(|cell| cell.is_number());
        let block: Vec<Vec<Cell>> = (rows.iter().rev().filter(|row| !row.is_comment()))
            .map(|row| Vec::from_iter(row.cells().map(Cell::guess)))
            .skip_while(|cells| !has_number(cells))
            .filter(|cells| cells.iter().any(|cell| *cell != Cell::Gap))
            .take_while(has_number)
            .collect();
        let as_long = |width: usize| block.iter().filter(move |cells| cells.len() == width);
        let widths = block.iter().map(Vec::len);
        let width = widths.max_by_key(|&width| as_long(width).count()).ok_or_else(no_numbers)?;
        if width > MAX_COLUMNS {
            return Err(Error::invalid(format!("{width} columns; the limit is {MAX_COLUMNS}"))
                .hint("a table has a row for each reading, and a column for each quantity"));
        }
        let holds_numbers = |column: usize| {
            let count =
                |kind: fn(Cell) -> bool| as_long(width).filter(|row| kind(row[column])).count();
            count(Cell::is_number) >= count(|cell| cell == Cell::Text).max(1)
        };
        Ok(Self((0..width).map(holds_numbers).collect()))
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn census(&self, row: &Row<'_>) -> Census {
        let mut census = Census::default();
        for (text, _) in row.cells().zip(&self.0).filter(|(_, numeric)| **numeric) {
            match Cell::guess(text) {
                Cell::Number(_) => census.numbers += 1,
                Cell::Text => census.texts += 1,
                Cell::Gap => {}
            }
        }
        census
    }
}

fn no_numbers() -> Error {
    Error::invalid("there are no rows of numbers")
        .hint("cells are parted by commas, semicolons, tabs, bars or spaces, and hold bare numbers")
}
