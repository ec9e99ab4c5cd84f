//! Tables as the brief and the readings of an episode.

use std::collections::BTreeMap;

use sealab_driver::Recording;
use sealab_sdk::{Brief, Control, Error, Limits, Measurement, Readings, Result, Trial};
use sealab_table::{Field, Table};

use crate::binding::{Selection, Variable};
use crate::runs::{Run, tick_rate};
use crate::trace::extent;

/// Columns that are about the readings, and are not readings themselves.
const BOOKKEEPING: [&str; 9] =
    ["frame", "frames", "index", "id", "row", "trial", "confidence", "error", "uncertainty"];
const DERIVATIVES: [&str; 6] =
    ["v", "a", "velocity", "acceleration", "geschwindigkeit", "beschleunigung"];
const MIN_ROWS: usize = 5;

/// The columns that a scientist is shown. The first table decides, and the rest must have them.
pub(crate) fn select<'a>(tables: &'a [Table], observe: &[String]) -> Result<Vec<Selection<'a>>> {
    let first = &tables[0];
    let time = first.time()?;
    if time.is_none() {
        check_timeless(first)?;
    }
    let quantities = quantities(first, time);
    time.zip(quantities.first())
        .map_or(Ok(()), |(time, name)| check_timed(first, time, first.field(name)?))?;
    let observed = match (observe, time) {
        ([], Some(_)) => quantities.clone(),
        ([], None) => Vec::from_iter(response(&quantities).cloned()),
        _ => observe.to_vec(),
    };
    let inputs =
        Vec::from_iter(quantities.iter().filter(|name| time.is_none() && !observed.contains(name)));
    let repeats = |(index, name): (usize, &String)| {
        observed[..index].contains(name) || time.is_some_and(|time| time.name == *name)
    };
    if observed.is_empty()
        || (time.is_none() && inputs.is_empty())
        || observed.iter().enumerate().any(repeats)
    {
        return Err(Error::invalid("a law needs a column to give, and another that it depends on")
            .hint("`--observe` names each column to give once; to give the time, add `--time none`")
            .within(&first.label));
    }

    let selection = |table: &'a Table| {
        let variable = |name: &String| {
            Variable::new(
                table,
                name,
                table.field(name).map_err(|error| error.within(&table.label))?,
            )
        };
        let timeless =
            || Error::invalid("it has no time, as the first table has").within(&table.label);
        let time = time.map(|_| Variable::new(table, "t", table.time()?.ok_or_else(timeless)?));
        let selection = Selection {
            table,
            observed: observed.iter().map(variable).collect::<Result<_>>()?,
            inputs: inputs.iter().copied().map(variable).collect::<Result<_>>()?,
            time: time.transpose()?,
        };
        match selection.rows().len() {
            MIN_ROWS.. => Ok(selection),
            rows => Err(Error::invalid(format!(
                "too little data: it takes {MIN_ROWS} rows with readings, and there are {rows}"
            ))
            .within(&table.label)),
        }
    };
    tables.iter().map(selection).collect()
}

/// The names of the columns that hold readings of their own.
pub(crate) fn quantities(table: &Table, time: Option<&Field>) -> Vec<String> {
    let has_positions =
        table.fields.iter().any(|field| is_along_axis(&field.name) && !is_rate(&field.name));
    // A tracker's `x-velocity` is only the differences of its `x`.
    let is_derived =
        |name: &str| has_positions && time.is_some() && is_along_axis(name) && is_rate(name);
    let is_quantity = |field: &&Field| {
        let name = field.name.to_lowercase();
        let is_unnamed_count = field.title.is_empty() && name == "c1";
        field.is_numeric()
            && !(BOOKKEEPING.contains(&name.as_str()) || is_unnamed_count || is_derived(&name))
            && time.is_none_or(|time| time.name != field.name)
    };
    table.fields.iter().filter(is_quantity).map(|field| field.name.clone()).collect()
}

/// `runs` are all in time, or all at settings.
pub(crate) fn record(columns: &Selection<'_>, runs: Vec<Run>, seconds: f64) -> Recording {
    let range = |Variable { name, .. }: &Variable<'_>| {
        let settings = runs.iter().filter_map(|run| match &run.data.trial {
            Trial::Static { settings } => settings.get(name),
            Trial::Timed { .. } => None,
        });
        let [min, max] = extent(settings.flat_map(|column| column.present()));
        (name.clone(), Control { min, max, unit: String::new() })
    };
    let titles = columns.time.iter().chain(&columns.inputs).chain(&columns.observed);
    let titles =
        Vec::from_iter(titles.map(|column| format!("{} is {:?}", column.name, column.title())));
    let brief = Brief {
        advice: None,
        universe: "table".into(),
        description: format!("Recorded readings, in which {}.", titles.join(", ")),
        observe: columns.observed.iter().map(|variable| variable.name.clone()).collect(),
        start: String::new(),
        controls: columns.inputs.iter().map(range).collect(),
        bodies: BTreeMap::new(),
        is_static: columns.time.is_none(),
        substeps: 8,
        tick_rate: tick_rate(&runs),
        sensor: "the columns of a table, with errors of unknown size".into(),
        limits: Limits {
            experiments: 0,
            seconds: runs.iter().map(Run::duration).fold(0.0, f64::max),
            time: seconds,
            ..Limits::default()
        },
    };
    let measurement = |Run { data, .. }: Run| Measurement {
        trial: data.trial,
        readings: Readings { values: data.values, ..Readings::default() },
    };
    Recording::new(brief, runs.into_iter().map(measurement).collect())
}

fn is_along_axis(name: &str) -> bool {
    name.split('_').any(|word| ["x", "y", "z"].contains(&word))
}

fn is_rate(name: &str) -> bool {
    name.to_lowercase().split('_').any(|word| DERIVATIVES.contains(&word))
}

/// The last column, or `y` where the others are `x`, `x1` and so on.
fn response(quantities: &[String]) -> Option<&String> {
    let others = || quantities.iter().filter(|name| *name != "y");
    let y = quantities.iter().find(|name| *name == "y");
    y.filter(|_| others().all(|name| name.starts_with('x'))).or(quantities.last())
}

/// Uneven times after a column that only rises may be what was measured, as a period or a fall's is.
fn check_timed(table: &Table, time: &Field, other: &Field) -> Result<()> {
    let place = |wanted: &Field| table.fields.iter().position(|field| field.name == wanted.name);
    if table.time_was_chosen
        || place(time) < place(other)
        || !other.numbers()?.present().is_sorted()
    {
        return Ok(());
    }
    let times = Vec::from_iter(time.numbers()?.present());
    let [shortest, longest] = extent(times.array_windows().map(|[a, b]| b - a));
    match longest > 1.1 * shortest {
        false => Ok(()),
        true => Err(Error::invalid(format!(
            "`{}` may be the time, or what was measured at each `{}`",
            time.name, other.name
        ))
        .hint(format!("say which with `--time {}` or `--time none`", time.name))
        .within(&table.label)),
    }
}

/// `T` is as often a temperature or a period as it is the time.
fn check_timeless(table: &Table) -> Result<()> {
    let rises = |field: &Field| field.numbers().is_ok_and(|values| values.present().is_sorted());
    match table.fields.first() {
        Some(field)
            if field.title == "T"
                && field.name == "T"
                && rises(field)
                && !table.time_was_chosen =>
        {
            Err(Error::invalid("the column `T` may be the time, or something else")
                .hint("say which with `--time T` or `--time none`")
                .within(&table.label))
        }
        _ => Ok(()),
    }
}
