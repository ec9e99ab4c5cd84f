//! From text to rows of cells.

use std::str::FromStr;

use csv::{Reader, ReaderBuilder, StringRecord, Terminator};
use sealab_law::Error;

use crate::cell::{Cell, is_comment};

/// The lines at the end of a table from which its form is judged. Titles are at the other end.
const SAMPLE_LINES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Separator {
    Tab = b'\t',
    Semicolon = b';',
    Bar = b'|',
    Comma = b',',
    /// Any run of spaces and tabs.
    Space = b' ',
}

/// Lends one row at a time.
pub(crate) struct Rows<'a> {
    reader: Reader<&'a [u8]>,
    text: &'a str,
    first_line: usize,
    row: Row<'a>,
}

#[derive(Clone)]
pub(crate) struct Row<'a> {
    record: StringRecord,
    separator: Separator,
    pub line: usize,
    /// The row as it was written.
    pub raw: &'a str,
    /// The text from this row on.
    pub rest: &'a str,
}

impl Separator {
    /// Of two that serve equally well, the earlier is meant.
    pub(crate) const ALL: [Self; 5] =
        [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Space];

    /// The separator that leaves the most digits inside numbers.
    pub(crate) fn of(text: &str) -> Self {
        let digits = |separator: &Self| -> usize {
            let rows = Rows::new(sample(text), 1, *separator).collect();
            let split = rows.iter().filter(|row| row.len() > 1 && !row.is_comment());
            let numbers = split.flat_map(Row::cells).filter(|cell| Cell::guess(cell).is_number());
            numbers.flat_map(str::bytes).filter(u8::is_ascii_digit).count()
        };
        match Self::ALL.into_iter().rev().max_by_key(digits).unwrap_or(Self::Tab) {
            // Spaces find all that tabs do, and also the digits in `Run 3` or `Object 1`.
            Self::Space if 3 * digits(&Self::Tab) >= 2 * digits(&Self::Space) => Self::Tab,
            best => best,
        }
    }
}

pub(crate) fn sample(text: &str) -> &str {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || ",;".contains(c));
    text.rmatch_indices('\n').nth(SAMPLE_LINES).map_or(text, |(at, _)| &text[at + 1..])
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, first_line: usize, separator: Separator) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator as u8)
            .terminator(Terminator::Any(b'\n'))
            .from_reader(text.as_bytes());
        let row = Row { record: StringRecord::new(), separator, line: 0, raw: "", rest: "" };
        Self { reader, text, first_line, row }
    }

    pub fn advance(&mut self) -> Option<&Row<'a>> {
        let before = self.reader.position().clone();
        let read = self.reader.read_record(&mut self.row.record);
        read.expect("text in memory can be read, whatever its rows' lengths").then_some(())?;
        // The reader's place is in front of any empty lines that it passes over.
        let (from, to) = (before.byte() as usize, self.reader.position().byte() as usize);
        let raw = self.text[from..to].trim_start_matches('\n');
        let empty_lines = to - from - raw.len();
        self.row.line = self.first_line + before.line() as usize - 1 + empty_lines;
        self.row.raw = raw.trim_end_matches('\n');
        self.row.rest = &self.text[from + empty_lines..];
        Some(&self.row)
    }

    pub fn collect(mut self) -> Vec<Row<'a>> {
        std::iter::from_fn(|| self.advance().cloned()).collect()
    }
}

impl Row<'_> {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        let spaced = self.separator == Separator::Space;
        let pieces = self
            .record
            .iter()
            .flat_map(move |cell| cell.splitn(if spaced { usize::MAX } else { 1 }, '\t'));
        // A quote that follows a space is not one to the reader of CSV.
        let cells = pieces.map(|cell| cell.trim_matches(|c: char| c.is_whitespace() || c == '"'));
        cells.filter(move |cell| !(spaced && cell.is_empty()))
    }

    pub fn len(&self) -> usize {
        self.cells().count()
    }

    pub fn is_comment(&self) -> bool {
        self.cells().next().is_some_and(is_comment)
    }

    pub fn error(&self, message: impl AsRef<str>) -> Error {
        Error::invalid(format!("line {}: {}", self.line, message.as_ref()))
    }
}

impl FromStr for Separator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "tab" | "\t" | "\\t" => Ok(Self::Tab),
            "semicolon" | ";" => Ok(Self::Semicolon),
            "bar" | "|" => Ok(Self::Bar),
            "comma" | "," => Ok(Self::Comma),
            "space" | " " => Ok(Self::Space),
            _ => Err(Error::invalid("expected `tab`, `semicolon`, `bar`, `comma` or `space`")),
        }
    }
}
