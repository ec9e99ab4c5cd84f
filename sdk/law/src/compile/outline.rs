//! Sorts statements into definitions, dynamics and events, and refuses redefinitions.

use std::collections::BTreeMap;

use super::Spec;
use crate::syntax::{Assignment, Expression, Name, RESERVED, Statement};
use crate::{Result, Source, syntax};

/// Assignments by the plain name that they define or move.
pub(super) struct Outline<'a> {
    pub assignments: BTreeMap<&'a str, &'a Assignment<'a>>,
    pub events: Vec<(&'a Expression<'a>, &'a [Assignment<'a>])>,
}

pub(super) fn parse_all<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
) -> Result<Vec<Statement<'a>>> {
    let mut statements = Vec::new();
    for source in sources {
        statements.extend(syntax::parse_statements(source)?);
    }
    Ok(statements)
}

impl<'a> Outline<'a> {
    pub fn new(statements: &'a [Statement<'a>], spec: &Spec) -> Result<Self> {
        let mut outline = Self { assignments: BTreeMap::new(), events: Vec::new() };
        for statement in statements {
            match statement {
                Statement::When { condition, effects } => outline.events.push((condition, effects)),
                Statement::Assign(assignment) => {
                    check_target(assignment, spec, 2)?;
                    let Name { base, .. } = assignment.target.name;
                    if let Some(earlier) = outline.assignments.insert(base, assignment) {
                        let hint = format!("an earlier statement gives `{}`", earlier.target.name);
                        return Err(assignment
                            .target
                            .error(format!("`{base}` is defined twice"))
                            .hint(hint));
                    }
                }
            }
        }
        Ok(outline)
    }

    /// Each state with the statement that moves it. `x'' = ...` has the states `x` and `x'`.
    pub fn states(&self) -> impl Iterator<Item = (Name<'a>, &'a Assignment<'a>)> {
        self.assignments.iter().flat_map(|(&base, &assignment)| {
            (0..assignment.target.name.order).map(move |order| (Name { base, order }, assignment))
        })
    }
}

/// The formulas of a `start`, by the name that each gives a value.
pub(super) fn initial_values<'a>(
    statements: impl Iterator<Item = &'a Statement<'a>>,
    spec: &Spec,
) -> Result<BTreeMap<Name<'a>, &'a Expression<'a>>> {
    let mut formulas = BTreeMap::new();
    for statement in statements {
        let assignment = match statement {
            Statement::Assign(assignment) => assignment,
            Statement::When { effects, .. } => {
                return Err(effects[0].target.error("an event belongs in the law, not in `start`"));
            }
        };
        check_target(assignment, spec, 1)?;
        let name = assignment.target.name;
        if formulas.insert(name, &assignment.value).is_some() {
            return Err(assignment.target.error(format!("`{name}` already has an initial value")));
        }
    }
    Ok(formulas)
}

fn check_target(assignment: &Assignment<'_>, spec: &Spec, highest_order: usize) -> Result<()> {
    let target = &assignment.target;
    let Name { base, order } = target.name;
    let among = |names: &[String]| names.iter().any(|name| name == base);
    let taken = match () {
        () if RESERVED.contains(&base) => "part of the language",
        () if among(&spec.controls) => "a control",
        () if among(&spec.constants) => "a constant",
        () if order > highest_order => {
            let hint = "a law sets `x`, `x'` or `x''`, and `start` sets `x` or `x'`";
            return Err(target.error(format!("`{}` has too many primes", target.name)).hint(hint));
        }
        () => return Ok(()),
    };
    Err(target
        .error(format!("`{base}` is {taken}, and cannot be redefined"))
        .hint("choose another name"))
}
