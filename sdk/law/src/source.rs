//! The text of a law, and errors that point into it.

use std::ops::Range;

use crate::Error;

/// The longest text that the parser reads, in bytes.
pub const MAX_SOURCE_BYTES: usize = 100_000;
/// Characters of a long line shown on either side of an error.
const CONTEXT: usize = 60;

/// Statements in the law language, and where they came from.
#[derive(Clone, Debug)]
pub struct Source {
    label: String,
    text: String,
    first_line: usize,
}

impl Source {
    /// `label` names the text in errors: a file, or words such as "the sealed law".
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into(), first_line: 1 }
    }

    /// Numbers the lines as those of a larger file.
    pub fn starting_at_line(self, first_line: usize) -> Self {
        Self { first_line, ..self }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// An error that shows the line which holds `span`, and underlines it.
    pub fn error(&self, span: Range<usize>, message: impl AsRef<str>) -> Error {
        let start = self.text.floor_char_boundary(span.start);
        let (before, rest) = self.text.split_at(start);
        let number = self.first_line + before.matches('\n').count();
        let before = before.rsplit('\n').next().unwrap_or_default();
        let rest = rest.lines().next().unwrap_or_default();
        let column = before.chars().count();

        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let shown =
            before.chars().skip(column.saturating_sub(CONTEXT)).chain(rest.chars().take(CONTEXT));
        let line: String = shown.map(printable).collect();
        let marked = rest.char_indices().take_while(|(offset, _)| *offset < span.len()).count();
        let gutter = " ".repeat(number.to_string().len());
        Error::invalid(format!(
            "{}\n{gutter}--> {}:{number}:{}\n{gutter} |\n{number} | {line}\n{gutter} | {}{}",
            message.as_ref(),
            self.label,
            column + 1,
            " ".repeat(column.min(CONTEXT)),
            "^".repeat(marked.clamp(1, CONTEXT)),
        ))
    }
}
