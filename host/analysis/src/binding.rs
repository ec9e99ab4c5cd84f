//! Matches the names in a law to the columns of a table.

use std::borrow::Cow;
use std::collections::BTreeMap;

use sealab_sdk::law::{Names, Source, listed, names, substitute};
use sealab_sdk::{Column, Error, Result};
use sealab_table::{Field, Table};

/// A column under the name that a law has for it.
pub(crate) struct Variable<'a> {
    pub name: String,
    pub field: &'a Field,
    /// The field's numbers, or their logarithms.
    pub values: Cow<'a, Column>,
}

/// The columns that a law gives, and those that it reads.
pub(crate) struct Selection<'a> {
    pub table: &'a Table,
    pub observed: Vec<Variable<'a>>,
    pub inputs: Vec<Variable<'a>>,
    pub time: Option<Variable<'a>>,
}

pub(crate) struct Binding<'a> {
    pub law: String,
    pub columns: Selection<'a>,
    pub constants: Vec<String>,
    /// The order of each name that has dynamics.
    pub dynamics: BTreeMap<String, u8>,
}

impl<'a> Variable<'a> {
    pub fn new(table: &Table, name: &str, field: &'a Field) -> Result<Self> {
        let values = field.numbers().map_err(|error| error.within(&table.label))?;
        if values.present().next().is_none() {
            let message = format!("the column `{}` is empty", field.name);
            return Err(Error::invalid(message).within(&table.label));
        }
        Ok(Self { name: name.into(), field, values: Cow::Borrowed(values) })
    }

    fn logarithm(self, table: &Table) -> Result<Self> {
        if let Some(row) = self.values.iter().position(|value| *value <= 0.0) {
            let (line, name, value) = (table.lines[row], &self.field.name, self.values[row]);
            let message = format!("line {line}: `{name}` is {value}, which has no logarithm");
            return Err(Error::invalid(message).within(&table.label));
        }
        Ok(Self {
            values: Cow::Owned(self.values.iter().map(|value| value.ln()).collect()),
            ..self
        })
    }

    pub fn title(&self) -> String {
        let title = if self.field.title.is_empty() { &self.field.name } else { &self.field.title };
        match self.values {
            Cow::Borrowed(_) => title.clone(),
            Cow::Owned(_) => format!("log of {title}"),
        }
    }
}

impl<'a> Binding<'a> {
    pub fn new(table: &'a Table, law: &str) -> Result<Self> {
        let (law, logarithms) = name_logarithms(law);
        let Names { assigned, free } = names(&[source(&law)])?;
        let column_of = |name: &str| logarithms.get(name).cloned().unwrap_or(name.into());
        // Letter case tells `m` from `M`, so it is ignored only when nothing fits otherwise.
        let any_case = !assigned.keys().any(|name| table.field(&column_of(name)).is_ok());
        let in_other_case = |name: &str| {
            table.fields.iter().find(|field| {
                let mentioned = free.contains(&field.name) || assigned.contains_key(&field.name);
                !mentioned && field.name.eq_ignore_ascii_case(name)
            })
        };
        let find = |name: &str| {
            table.field(name).ok().or_else(|| in_other_case(name).filter(|_| any_case))
        };

        let mut columns = Selection { table, observed: vec![], inputs: vec![], time: None };
        for (name, order) in &assigned {
            let Some(field) = find(&column_of(name)) else {
                if let Some(near) = in_other_case(name).filter(|_| *order > 0) {
                    return Err(Error::invalid(format!("{} has no column `{name}`", table.label))
                        .hint(format!("did you mean `{}`? If not, rename one", near.name)));
                }
                continue;
            };
            let variable = Variable::new(table, name, field)?;
            let is_logarithm = logarithms.contains_key(name);
            columns.observed.push(if is_logarithm { variable.logarithm(table)? } else { variable });
        }
        if columns.observed.is_empty() {
            return Err(nothing_observed(
                table,
                &Vec::from_iter(assigned.keys().map(|name| column_of(name))),
            ));
        }

        let dynamics: BTreeMap<String, u8> = assigned
            .iter()
            .filter(|(_, order)| **order > 0)
            .map(|(name, order)| (name.clone(), *order))
            .collect();
        let time = match !dynamics.is_empty() || reads_time(&law)? {
            true => Some(table.time()?.or_else(|| find("t")).ok_or_else(|| timeless(table))?),
            false => table.time().ok().flatten().filter(|field| free.contains(&field.name)),
        };
        columns.time = time.map(|field| Variable::new(table, "t", field)).transpose()?;
        let is_time = |name: &str| {
            free.contains(name) && find(name).zip(time).is_some_and(|(a, b)| a.name == b.name)
        };
        let mut constants = Vec::new();
        for name in free.iter().filter(|name| !is_time(name)) {
            match find(name) {
                Some(field) => columns.inputs.push(Variable::new(table, name, field)?),
                None => constants.push(name.clone()),
            }
        }
        let law = substitute(&source(&law), |name| is_time(name).then(|| "t".into()))?;
        Ok(Self { law, columns, constants, dynamics })
    }

    /// Each name that needs an initial value, such as `x` and `x'`.
    pub fn states(&self) -> Vec<String> {
        let primed = |(name, order): (&String, &u8)| {
            Vec::from_iter((0..*order).map(|primes| name.clone() + &"'".repeat(primes.into())))
        };
        self.dynamics.iter().flat_map(primed).collect()
    }
}

pub(crate) fn source(law: &str) -> Source {
    Source::new("the law", law)
}

/// Each statement with the character that ends it.
pub(crate) fn statements(law: &str) -> impl Iterator<Item = &str> {
    law.split_inclusive(['\n', ';'])
}

pub(crate) fn is_event(statement: &str) -> bool {
    statement.trim_start().strip_prefix("when").is_some_and(|rest| rest.starts_with([' ', '(']))
}

fn reads_time(law: &str) -> Result<bool> {
    Ok(substitute(&source(law), |name| (name == "t").then(String::new))? != law)
}

/// Turns `log(y) = ...` into `log_y = ...`, and says which column each new name stands for.
fn name_logarithms(law: &str) -> (String, BTreeMap<String, String>) {
    let mut columns = BTreeMap::new();
    let rename = |statement: &str| {
        let logarithm = statement.split_once('=').and_then(|(left, right)| {
            let column = left.trim().strip_circumfix("log(", ')')?.trim();
            (!right.starts_with('=')).then_some((column, right))
        });
        let Some((column, right)) = logarithm else { return statement.to_owned() };
        columns.insert(format!("log_{column}"), column.to_owned());
        format!("log_{column} ={right}")
    };
    (statements(law).map(rename).collect(), columns)
}

fn nothing_observed(table: &Table, assigned: &[String]) -> Error {
    let columns = listed(table.fields.iter().map(|field| &field.name));
    let gives = if assigned.is_empty() { "nothing".into() } else { listed(assigned) };
    Error::invalid(format!("the law gives {gives}, and no column of {}", table.label))
        .hint(format!("the columns are {columns}; `--columns` renames them"))
}

fn timeless(table: &Table) -> Error {
    let columns = listed(table.fields.iter().map(|field| &field.name));
    Error::invalid(format!("the law runs in time, but no column of {} is called time", table.label))
        .hint(format!("choose one of {columns} with `--time`"))
}
