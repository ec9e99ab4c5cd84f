//! The positions of one moving object, from the columns of a table.

use sealab_sdk::law::listed;
use sealab_sdk::{Column, Error, Result};
use sealab_table::{Field, Table};

use crate::binding::{Selection, Variable};
use crate::recording::quantities;
use crate::{ColumnUse, Gaps};

/// The longest run of a table.
pub struct Track {
    pub times: Vec<f64>,
    pub coordinates: Vec<(String, Column)>,
    pub confidence: Option<Column>,
    /// How many runs the table has.
    pub runs: usize,
    pub columns: Vec<ColumnUse>,
}

/// `observe` may name the coordinates. With a `frame_rate`, frames are the clock.
pub fn track(
    table: &Table,
    observe: &[String],
    gaps: Gaps,
    frame_rate: Option<f64>,
) -> Result<Track> {
    let within = |error: Error| error.within(&table.label);
    let time = clock(table, frame_rate.is_some()).map_err(within)?;
    let names = coordinates(table, time, observe).map_err(within)?;
    let variable = |name: &String| Variable::new(table, name, table.field(name).map_err(within)?);
    let selection = Selection {
        table,
        observed: names.iter().map(variable).collect::<Result<_>>()?,
        inputs: Vec::new(),
        time: Some(Variable::new(table, "t", time)?),
    };
    let runs = selection.stretches(gaps == Gaps::Split)?;
    let rows = runs.iter().rev().max_by_key(|rows| rows.len()).expect("a table has a run");
    let confidence = called(table, &["confidence"]).and_then(|field| field.numbers().ok());
    let coordinate = |column: &Variable<'_>| (column.name.clone(), column.values.select(rows));
    Ok(Track {
        times: rows.iter().map(|&row| selection.times()[row] / frame_rate.unwrap_or(1.0)).collect(),
        coordinates: selection.observed.iter().map(coordinate).collect(),
        confidence: confidence.map(|column| column.select(rows)),
        runs: runs.len(),
        columns: selection.uses(),
    })
}

fn clock(table: &Table, by_frames: bool) -> Result<&Field> {
    let frames = called(table, &["frame", "frames"]);
    match (by_frames, frames) {
        _ if table.time_was_chosen => table.time()?,
        (true, None) => {
            return Err(Error::invalid("a capture rate needs a column `frame`, and there is none")
                .hint("choose the column that counts frames with `--time NAME`"));
        }
        (true, frames) => frames,
        // Elsewhere `T` may be a temperature, but a motion has a time.
        (false, _) => table.time()?.or_else(|| called(table, &["t"])),
    }
    .ok_or_else(|| {
        Error::invalid("no column is the time").hint(match frames {
            Some(_) => "give the frames in a second with `--capture-rate FPS`",
            None => "choose one with `--time NAME`",
        })
    })
}

fn coordinates(table: &Table, time: &Field, observe: &[String]) -> Result<Vec<String>> {
    let mut names = observe.to_vec();
    if names.is_empty() {
        let other_clock = table.time().ok().flatten();
        names = quantities(table, Some(time));
        names.retain(|name| other_clock.is_none_or(|clock| clock.name != *name));
        let is_plane = |name: &String| ["x", "y"].contains(&name.to_lowercase().as_str());
        if names.iter().filter(|name| is_plane(name)).count() == 2 && table.field("z").is_err() {
            names.retain(is_plane);
        }
    }
    match &names[..] {
        [only] if *only != time.name => Ok(names),
        [x, y] if x != y && !names.contains(&time.name) => Ok(names),
        [] => Err(Error::invalid("no column beside the time holds a position")),
        _ => Err(Error::invalid(format!(
            "a motion has one or two coordinates beside its time, not {}",
            listed(&names)
        ))
        .hint("choose them, as in `--observe x,y`")),
    }
}

fn called<'a>(table: &'a Table, names: &[&str]) -> Option<&'a Field> {
    table.fields.iter().find(|field| names.contains(&field.name.to_lowercase().as_str()))
}
