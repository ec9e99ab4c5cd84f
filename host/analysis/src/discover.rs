//! Has a scientist find the law behind tables, and checks it against them.

use sealab_driver::{Watcher, consult};
use sealab_episode::Identity;
use sealab_registry::Plugin;
use sealab_sdk::law::{names, substitute};
use sealab_sdk::{Error, Result, Values};
use sealab_table::Table;

use crate::binding::{Selection, source};
use crate::recording::{record, select};
use crate::{ColumnUse, Fitted, Gaps, Request, fit};

/// What a scientist is asked, and on what terms.
pub struct Inquest<'a> {
    pub scientist: &'a Plugin,
    /// The columns to explain. If empty, all but the time, or else the last.
    pub observe: Vec<String>,
    pub gaps: Gaps,
    pub seconds: f64,
    pub watcher: &'a dyn Watcher,
}

pub struct Discovery {
    pub law: Candidate,
    pub alternatives: Vec<(Candidate, f64)>,
    pub explanation: Option<String>,
    pub scientist: Identity,
    /// What the scientist was shown of each table.
    pub columns: Vec<Vec<ColumnUse>>,
    /// The law against each table, with only initial values fitted.
    pub checks: Vec<Result<Fitted>>,
}

/// A law in the names and the time of the first table.
pub struct Candidate {
    law: String,
    constants: Values,
}

/// There must be a table.
pub fn discover(tables: &[Table], inquest: &Inquest<'_>) -> Result<Discovery> {
    let selections = select(tables, &inquest.observe)?;
    let misfit = |found: &Discovery| {
        found.checks.iter().map(|check| check.as_ref().map_or(f64::INFINITY, Fitted::misfit)).sum()
    };
    let attempt = |split| attempt(&selections, inquest, split);
    inquest.gaps.settle(&Vec::from_iter(&selections), attempt, misfit)
}

fn attempt(selections: &[Selection<'_>], inquest: &Inquest<'_>, split: bool) -> Result<Discovery> {
    let mut runs = Vec::new();
    for selection in selections {
        match selection.time {
            Some(_) => runs.extend(selection.in_time(split)?),
            None => runs.push(selection.at_settings()),
        }
    }
    let origin = runs[0].origin;
    let recording = record(&selections[0], runs, inquest.seconds);
    let consulted = consult(inquest.scientist, recording, inquest.watcher)?;
    let seal = consulted.seal;
    let lawless = || inquest.scientist.blame(Error::failed("it sealed no law"));
    let candidate = |law: &str, constants| Candidate::new(law, constants, selections, origin);
    let law = candidate(seal.law.as_ref().ok_or_else(lawless)?, seal.constants)?;
    let gaps = if split { Gaps::Split } else { Gaps::Join };
    let request = Request { gaps, ..Request::new(law.text()) };
    Ok(Discovery {
        law,
        alternatives: (seal.alternatives.into_iter())
            .map(|other| Ok((candidate(&other.law, other.constants)?, other.weight)))
            .collect::<Result<_>>()?,
        explanation: seal.explanation,
        scientist: consulted.scientist,
        columns: selections.iter().map(Selection::uses).collect(),
        checks: selections.iter().map(|selection| fit(selection.table, &request)).collect(),
    })
}

impl Candidate {
    fn new(
        law: &str,
        constants: Values,
        selections: &[Selection<'_>],
        origin: f64,
    ) -> Result<Self> {
        let assigned = names(&[source(law)])?.assigned;
        // A definition that shares its name with a column would be taken for that column.
        let collides = |name: &str| {
            assigned.get(name) == Some(&0)
                && selections[0].observed.iter().all(|variable| variable.name != name)
                && selections.iter().any(|selection| selection.table.field(name).is_ok())
        };
        let law = substitute(&source(law.trim()), |name| match name {
            "t" if origin > 0.0 => Some(format!("(t - {origin})")),
            "t" if origin < 0.0 => Some(format!("(t + {})", -origin)),
            _ => collides(name).then(|| format!("{name}_")),
        })?;
        Ok(Self { law, constants })
    }

    /// With every digit of its numbers written in.
    pub fn text(&self) -> String {
        self.written(|value| format!("{value:?}").trim_end_matches(".0").into())
    }

    pub fn written(&self, spell: impl Fn(f64) -> String) -> String {
        let number = |name: &str| match *self.constants.get(name)? {
            value if value.is_sign_negative() => Some(format!("({})", spell(value))),
            value => Some(spell(value)),
        };
        merge_signs(&substitute(&source(&self.law), number).unwrap_or_else(|_| self.law.clone()))
    }
}

/// Writes `a + (-2)` as `a - 2`, and `a - (-2)` as `a + 2`, unless the number is raised to a power.
fn merge_signs(law: &str) -> String {
    let mut pieces = law.split(" (-");
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let plain = piece.split_once(')').filter(|(number, rest)| {
            let is_base = ["^", "**"].iter().any(|power| rest.trim_start().starts_with(power));
            number.parse::<f64>().is_ok() && !is_base
        });
        let ends_term = |c: char| c.is_alphanumeric() || ")'_".contains(c);
        let before =
            text.strip_suffix(['+', '-']).filter(|text| text.trim_end().ends_with(ends_term));
        text = match plain.zip(before) {
            Some(((number, rest), before)) => {
                format!("{before}{} {number}{rest}", if text.ends_with('+') { '-' } else { '+' })
            }
            None => text + " (-" + piece,
        };
    }
    text
}

#[test]
fn signs_merge_only_where_the_value_stays_the_same() {
    let law = "y = x' + (-2) * x - (-1e-3) + (-2)^x * - (-3) + (-x) + (-1 + x)";
    assert_eq!(merge_signs(law), "y = x' - 2 * x + 1e-3 + (-2)^x * - (-3) + (-x) + (-1 + x)");
}
