//! Finds the titles of the columns among the lines above the numbers.

use crate::layout::Layout;
use crate::naming::is_unit;
use crate::rows::{Row, Rows, Separator};

/// A title for each column, if any line gives them. A row of units becomes part of the titles.
pub(crate) fn titles(layout: &Layout<'_>) -> Option<Vec<String>> {
    let (comments, plain): (Vec<&Row<'_>>, _) =
        layout.preamble.iter().rev().partition(|row| row.is_comment());
    let nearest = |rows: &[&Row<'_>]| {
        let lower = split(rows.first()?, layout)?;
        let upper = rows.get(1).and_then(|row| split(row, layout));
        let are_units = lower.iter().all(|text| text.is_empty() || is_unit(text));
        let Some(upper) = upper.filter(|_| are_units) else { return Some(lower) };
        let with_unit = |(column, name): (usize, String)| match lower.get(column) {
            Some(unit) if unit.starts_with(['(', '[']) => format!("{name} {unit}"),
            Some(unit) if !unit.is_empty() => format!("{name} ({unit})"),
            _ => name,
        };
        Some(upper.into_iter().enumerate().map(with_unit).collect())
    };
    let worded = |row: &&Row<'_>| row.raw.contains(char::is_alphabetic);
    nearest(&plain).or_else(|| nearest(&Vec::from_iter(comments.into_iter().filter(worded))))
}

/// The row as titles, if there is a way to part it into as many as there are columns.
fn split(row: &Row<'_>, layout: &Layout<'_>) -> Option<Vec<String>> {
    let width = layout.shape.width();
    let text = if row.is_comment() {
        row.raw.trim_start().trim_start_matches(['#', '%', '/'])
    } else {
        row.raw
    };
    let by = |separator| -> Vec<String> {
        let mut rows = Rows::new(text, row.line, separator);
        rows.advance().map_or(Vec::new(), |row| row.cells().map(String::from).collect())
    };
    if layout.separator != Separator::Space {
        let own = by(layout.separator);
        // A spreadsheet pads its title with blank cells.
        let is_title = width > 1 && own.iter().skip(1).all(String::is_empty);
        let filled = layout.first.cells().enumerate().filter(|(_, cell)| !cell.is_empty());
        if !is_title && filled.last().is_some_and(|(column, _)| column < own.len()) {
            return Some(own);
        }
        if !row.is_comment() {
            return None;
        }
    }
    let far_apart = text.split("  ").map(str::trim).filter(|title| !title.is_empty());
    let ways = [Separator::Tab, Separator::Semicolon, Separator::Comma].map(by).into_iter();
    let mut ways =
        ways.chain([join_units(by(Separator::Space)), far_apart.map(String::from).collect()]);
    ways.find_map(|mut titles| {
        // A label for the whole line, as in `Data: y x`.
        if titles.first()?.ends_with(':') {
            titles.remove(0);
        }
        (titles.len() == width).then_some(titles)
    })
}

/// Puts each word in brackets back with the name in front of it.
fn join_units(words: Vec<String>) -> Vec<String> {
    let mut titles: Vec<String> = Vec::new();
    let is_open =
        |title: &str| title.matches(['(', '[']).count() > title.matches([')', ']']).count();
    for word in words {
        match titles.last_mut() {
            Some(title)
                if is_open(title) || (word.starts_with(['(', '[']) && !is_bracketed(title)) =>
            {
                *title += &format!(" {word}");
            }
            _ => titles.push(word),
        }
    }
    titles
}

fn is_bracketed(title: &str) -> bool {
    title.starts_with(['(', '['])
}
