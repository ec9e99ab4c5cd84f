//! A table, with its columns named as a law names them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sealab_law::{Column, Error, Result, is_name, listed};

use crate::body::{Body, Contents};
use crate::cell::{Cell, Notation, quoted};
use crate::layout::Layout;
use crate::naming::{is_time, name_of};
use crate::{Decimal, MAX_BYTES, MAX_LINE_BYTES, Separator, header};

/// What settles a table that could be read in more than one way.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A name for each column, or `_` to leave it out.
    pub columns: Vec<String>,
    /// The name of the column of time, or `none`.
    pub time: Option<String>,
    pub decimal: Option<Decimal>,
    pub separator: Option<Separator>,
    /// Lines to pass over at the top.
    pub skip: usize,
    /// Whether columns that have no name may go by their places.
    pub numbered: bool,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// What messages call the table.
    pub label: String,
    pub fields: Vec<Field>,
    /// The line that each row came from.
    pub lines: Vec<u32>,
    /// Whatever was read in a way that its user may not expect.
    pub notes: Vec<String>,
    /// Whether the user said which column is the time, or that none is.
    pub time_was_chosen: bool,
    time: Result<Option<usize>>,
}

/// One column. Text in it is an error only to whoever asks for its numbers.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// As the header has it, with any unit.
    pub title: String,
    contents: Contents,
}

impl Table {
    /// Reads a file, or standard input for `-`, as UTF-8 or as its byte-order mark says.
    pub fn read(path: &Path, options: &Options) -> Result<Self> {
        let label = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let bytes =
            load(path).map_err(|cause| Error::invalid(format!("cannot read {label}: {cause}")))?;
        Self::parse(&label, &encoding_rs::UTF_8.decode(&bytes).0, options)
    }

    pub fn parse(label: &str, text: &str, options: &Options) -> Result<Self> {
        let table = || {
            let text = plain_lines(text)?;
            let skipped: usize = text.split_inclusive('\n').take(options.skip).map(str::len).sum();
            let first_line = options.skip.saturating_add(1);
            let layout = Layout::of(&text[skipped..], first_line, options.separator)?;
            let notation = options
                .decimal
                .map_or_else(|| layout.notation(), |mark| Ok(Notation::stated(mark)))?;
            let titles = header::titles(&layout).unwrap_or_default();
            let Body { columns, lines, notes } = Body::read(&layout, notation, titles.len())?;
            let mut fields = fields(columns, titles, options, &layout)?;
            let time = match options.time.as_deref() {
                Some(name) => Ok(choose_time(&mut fields, name)?),
                None => find_time(&fields),
            };
            Ok(Self {
                label: label.into(),
                fields,
                lines,
                notes,
                time_was_chosen: options.time.is_some(),
                time,
            })
        };
        table().map_err(|error: Error| error.within(label))
    }

    pub fn field(&self, name: &str) -> Result<&Field> {
        let unknown =
            || Error::unknown("column", name, self.fields.iter().map(|field| &field.name));
        self.fields.iter().find(|field| field.name == name).ok_or_else(unknown)
    }

    /// The column that a law calls `t`.
    pub fn time(&self) -> Result<Option<&Field>> {
        Ok(self.time.clone()?.map(|index| &self.fields[index]))
    }
}

impl Field {
    /// A value for each row, with gaps.
    pub fn numbers(&self) -> Result<&Column> {
        let Some((line, text)) = &self.contents.first_text else {
            return Ok(&self.contents.values);
        };
        let hint = match Cell::guess(text) {
            Cell::Number(_) => {
                "say which mark is the decimal one: `--decimal point` or `--decimal comma`"
            }
            _ => "a cell holds a bare, finite number, or nothing where there is no reading",
        };
        let message =
            format!("line {line}: {} in column `{}` is not a number", quoted(text), self.name);
        Err(Error::invalid(message).hint(hint))
    }

    /// Whether it was meant to hold numbers, and holds any.
    pub fn is_numeric(&self) -> bool {
        let Contents { values, texts, first_text } = &self.contents;
        values.present().count() >= (*texts).max(1)
            || first_text.as_ref().is_some_and(|(_, text)| Cell::guess(text).is_number())
    }
}

fn load(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("a table has at most {} MiB", MAX_BYTES >> 20));
    let (source, size): (Box<dyn Read>, u64) = match path == "-" {
        true => (Box::new(io::stdin()), 0),
        false => (Box::new(File::open(path)?), path.metadata()?.len()),
    };
    let mut bytes =
        Vec::with_capacity(if size > MAX_BYTES { return Err(too_large()) } else { size as usize });
    match source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MAX_BYTES => Ok(bytes),
        _ => Err(too_large()),
    }
}

/// The text with one kind of line end.
fn plain_lines(text: &str) -> Result<Cow<'_, str>> {
    if text.contains('\0') {
        return Err(Error::invalid("this is not text").hint("export the table as CSV, in UTF-8"));
    }
    let text: Cow<'_, str> = match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text.into(),
    };
    match text.split('\n').all(|line| line.len() <= MAX_LINE_BYTES) {
        true => Ok(text),
        false => Err(Error::invalid(format!("a line has over {MAX_LINE_BYTES} bytes"))),
    }
}

fn fields(
    columns: Vec<Contents>,
    titles: Vec<String>,
    Options { columns: names, numbered, .. }: &Options,
    layout: &Layout<'_>,
) -> Result<Vec<Field>> {
    let has_header = !titles.is_empty();
    let titles = titles.into_iter().chain(std::iter::repeat(String::new()));
    let field =
        |(contents, title): (Contents, String)| Field { name: name_of(&title), title, contents };
    let mut fields: Vec<Field> = columns.into_iter().zip(titles).map(field).collect();
    // Separators at the ends of each line make columns that nobody meant.
    let is_void =
        |field: &Field| field.title.is_empty() && field.contents.texts == 0 && !field.is_numeric();
    while fields.len() > names.len() && fields.pop_if(|field| is_void(field)).is_some() {}
    if fields.len() > names.len() && fields.first().is_some_and(is_void) {
        fields.remove(0);
    }

    if names.is_empty() && (has_header || *numbered) {
        number_repeats(&mut fields);
        return Ok(fields);
    }
    if names.len() != fields.len() {
        return Err(unnamed(fields.len(), names.len(), layout));
    }
    for (index, (field, name)) in fields.iter_mut().zip(names).enumerate() {
        if name != "_" && (names[..index].contains(name) || !(is_name(name) || name == "t")) {
            return Err(Error::invalid(format!(
                "`--columns` cannot name a column {}",
                quoted(name)
            ))
            .hint("each name is used once, is letters, digits and `_`, and starts with no digit"));
        }
        field.name.clone_from(name);
    }
    fields.retain(|field| field.name != "_");
    Ok(fields)
}

fn number_repeats(fields: &mut [Field]) {
    let mut taken = std::collections::BTreeSet::new();
    for (index, field) in fields.iter_mut().enumerate() {
        let base =
            if field.name.is_empty() { format!("c{}", index + 1) } else { field.name.clone() };
        let mut names =
            std::iter::once(base.clone()).chain((2..).map(|count| format!("{base}_{count}")));
        field.name =
            names.find(|name| taken.insert(name.clone())).expect("there is no end of names");
    }
}

fn unnamed(columns: usize, given: usize, layout: &Layout<'_>) -> Error {
    let row = quoted(layout.first.raw);
    let example =
        Vec::from_iter((0..columns).map(|index| *["t", "x", "y"].get(index).unwrap_or(&"_")));
    let message = match (given, layout.preamble.last()) {
        (0, None) => format!("no header says what the {columns} columns of {row} are"),
        (0, Some(above)) => {
            format!("{} does not name the {columns} columns of {row}", quoted(above.raw))
        }
        _ => format!("`--columns` has {given} names for the {columns} columns of {row}"),
    };
    layout.first.error(message).hint(format!(
        "name them in order, as in `--columns {}`, where `t` is time and `_` leaves one out",
        example.join(",")
    ))
}

fn find_time(fields: &[Field]) -> Result<Option<usize>> {
    if let Some(index) = fields.iter().position(|field| field.name == "t") {
        return Ok(Some(index));
    }
    // A name from `--columns` overrules the title.
    let says_time = |Field { name, title, .. }: &Field| {
        is_time(if name.starts_with(&name_of(title)) && !title.is_empty() { title } else { name })
    };
    let (timely, names): (Vec<usize>, Vec<&str>) = (fields.iter().enumerate())
        .filter(|(_, field)| says_time(field))
        .map(|(index, field)| (index, field.name.as_str()))
        .unzip();
    match timely[..] {
        [_, _, ..] => Err(Error::invalid(format!("any of {} may be the time", listed(&names)))
            .hint(format!("choose one, as in `--time {}`", names[0]))),
        _ => Ok(timely.first().copied()),
    }
}

/// A column called `t` that is not the time becomes `t_`.
fn choose_time(fields: &mut [Field], name: &str) -> Result<Option<usize>> {
    let index = fields.iter().position(|field| field.name == name || field.title == name);
    if index.is_none() && name != "none" {
        return Err(Error::unknown("column", name, fields.iter().map(|field| &field.name)));
    }
    for (_, field) in fields.iter_mut().enumerate().filter(|(other, _)| Some(*other) != index) {
        if field.name == "t" {
            field.name.push('_');
        }
    }
    Ok(index)
}
