//! Data goes to stdout, and messages to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use sealab_sdk::{Error, Result};
pub use sealab_statistics::{percent, rounded};
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();
const PAGE_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints one result, as JSON or as the text that `describe` gives.
    pub fn result(&self, value: &impl Serialize, describe: impl FnOnce() -> String) -> Result<()> {
        if !self.json {
            return self.text(describe());
        }
        let line =
            serde_json::to_string(value).map_err(|cause| Error::failed(cause.to_string()))?;
        writeln!(io::stdout(), "{line}").map_err(write_failure)
    }

    /// Prints text that only people read, such as a heading.
    pub fn text(&self, text: impl Display) -> Result<()> {
        if self.json {
            Ok(())
        } else {
            writeln!(anstream::stdout(), "{text}").map_err(write_failure)
        }
    }
}

pub fn write_failure(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Error::closed("the output was closed"),
        _ => Error::failed(format!("cannot write the output: {cause}")),
    }
}

pub fn error(error: &Error) {
    anstream::eprintln!("{BAD}error:{BAD:#} {}", inert(&error.message));
    if let Some(hint) = &error.hint {
        anstream::eprintln!("{HINT}hint:{HINT:#} {}", inert(hint));
    }
}

/// Something that its user should know, but that stops nothing.
pub fn note(text: impl Display) {
    anstream::eprintln!("{HINT}note:{HINT:#} {}", inert(text));
}

/// Text from a file or a plugin, without the characters that could drive a terminal.
pub fn inert(text: impl Display) -> String {
    text.to_string().replace('\r', "").replace(|c: char| c.is_control() && c != '\n', " ")
}

/// A line under a heading, folded to the width of a page.
pub fn indented(line: &str) -> String {
    let layout = textwrap::Options::new(PAGE_WIDTH)
        .initial_indent("  ")
        .subsequent_indent("      ")
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    // A line breaks between terms, and not within one.
    let glued = ["=", "*", "/"].iter().fold(line.to_owned(), |line, sign| {
        line.replace(&format!(" {sign} "), &format!("\u{a0}{sign}\u{a0}"))
    });
    textwrap::fill(&glued, layout).replace('\u{a0}', " ")
}

/// A table under headings that `|` parts. Its first column is text, and an empty one is left out.
pub fn columns(headings: &str, rows: Vec<Vec<String>>) -> String {
    /// Wider cells push their row out of line, instead of widening every row.
    const MAX_WIDTH: usize = 40;
    /// A column with words of more bytes than this stands to the left.
    const PHRASE: usize = 14;
    let headings = Vec::from_iter(headings.split('|').map(String::from));
    let width = |column: usize| {
        let widest = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(1);
        (widest > 0).then(|| widest.max(headings[column].chars().count()).min(MAX_WIDTH))
    };
    let widths = Vec::from_iter((0..headings.len()).map(width));
    let is_phrase = |cell: &String| cell.starts_with(char::is_alphabetic) && cell.len() > PHRASE;
    let phrases = Vec::from_iter(
        (0..headings.len()).map(|column| rows.iter().any(|row| is_phrase(&row[column]))),
    );
    let line = |row: &Vec<String>| {
        let cells = row.iter().map(|cell| inert(cell).replace('\n', " ")).zip(&widths).enumerate();
        let padded = cells.filter_map(|(column, (cell, width))| {
            width.map(|width| {
                if column == 0 || phrases[column] {
                    format!("  {cell:width$}")
                } else {
                    format!("  {cell:>width$}")
                }
            })
        });
        String::from_iter(padded).trim_end().to_owned()
    };
    let body = String::from_iter(rows.iter().map(|row| format!("\n{}", line(row))));
    format!("{DIM}{}{DIM:#}{body}", line(&headings))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
