//! What one cell holds.

use std::str::FromStr;

use sealab_law::Error;

const GAP_WORDS: [&str; 7] = ["nan", "-nan", "na", "n/a", "null", "none", "?"];
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"];
/// Marks between thousands that are never decimal marks.
const GROUP_MARKS: [char; 5] = ['\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Gap,
    Number(f64),
    Text,
}

/// How a table writes its numbers.
#[derive(Clone, Copy)]
pub(crate) struct Notation {
    pub decimal: Decimal,
    /// Only the user's word makes `1,234` over a thousand.
    pub stated: bool,
}

impl Notation {
    pub fn stated(decimal: Decimal) -> Self {
        Self { decimal, stated: true }
    }

    pub fn read(self, text: &str) -> Cell {
        let plain = (self.decimal == Decimal::Point).then(|| text.parse().ok()).flatten();
        match plain.or_else(|| self.localised(text)) {
            Some(value) if value.is_finite() => Cell::Number(value),
            _ if is_gap(text) => Cell::Gap,
            _ => Cell::Text,
        }
    }

    fn localised(self, text: &str) -> Option<f64> {
        let (decimal, thousands) = match self.decimal {
            Decimal::Point => ('.', ','),
            Decimal::Comma => (',', '.'),
        };
        let digits = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
        let mut groups = whole.split(|c| c == thousands || GROUP_MARKS.contains(&c));
        let first = groups.next()?;
        let mut plain = String::with_capacity(text.len());
        plain.extend([if text.starts_with(['-', '−']) { "-" } else { "+" }, first]);
        if first != whole {
            let could_be_decimal = digits.len() == first.len() + 4 && digits.contains(thousands);
            let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let sound = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && groups.clone().all(|group| group.len() == 3 && is_digits(group));
            if !sound || (could_be_decimal && !self.stated) {
                return None;
            }
            plain.extend(groups);
        }
        if whole != digits {
            // `1,` is a cell with its separator, not a number.
            fraction.chars().next()?;
            plain.extend([".", fraction]);
        }
        plain.replace('−', "-").parse().ok()
    }
}

impl Cell {
    /// The cell in whichever notation makes it a number.
    pub fn guess(text: &str) -> Self {
        match Notation::stated(Decimal::Point).read(text) {
            Self::Text => Notation::stated(Decimal::Comma).read(text),
            cell => cell,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }
}

pub(crate) fn is_comment(text: &str) -> bool {
    (text.starts_with(['#', '%']) || text.starts_with("//")) && !is_gap(text)
}

/// Blank, a dash, a piece of a ruled line, or a word for a missing value.
fn is_gap(text: &str) -> bool {
    text.chars().all(|c| "-–—=:".contains(c))
        || GAP_WORDS.iter().chain(&SPREADSHEET_ERRORS).any(|word| word.eq_ignore_ascii_case(text))
}

/// A cell as a message quotes it.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_BYTES: usize = 60;
    let shown = &text[..text.floor_char_boundary(MAX_BYTES)];
    format!("`{}{}`", shown.replace('\n', " "), if shown == text { "" } else { "…" })
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Error::invalid("expected `point` or `comma`")),
        }
    }
}
