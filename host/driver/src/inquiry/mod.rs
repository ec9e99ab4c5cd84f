//! One run of an open problem.

mod archive;
mod asking;
mod book;
mod clerk;
mod examining;
mod files;

use std::path::{Path, PathBuf};

use sealab_episode::Outcome;
use sealab_registry::{Plugin, Registry};
use sealab_sdk::protocol::Call;
use sealab_sdk::{Error, Findings, Result, Score, Seed};

use crate::{Report, Watcher};
use book::Page;
pub(crate) use book::verify;
use clerk::Clerk;
pub use examining::{PICTURES, Videos};

/// The keys that the host adds to a problem's own in its JSON.
const HOST_KEYS: [&str; 6] = ["problem", "summary", "tables", "charts", "ledger", "head"];

pub struct Inquiry<'a> {
    pub problem: &'a Plugin,
    pub arguments: &'a [String],
    pub registry: &'a Registry,
    /// The key of its episodes. A problem sees grades, so it must not be the user's own.
    pub key: Seed,
    pub max_usd: f64,
    pub videos: &'a dyn Videos,
    pub watcher: &'a dyn Watcher,
}

pub struct Solved {
    pub findings: Findings,
    /// With its head. A run that only prints some words, such as its help, has none.
    pub ledger: Option<(PathBuf, String)>,
}

impl Inquiry<'_> {
    /// Runs the problem in a folder under `out`, which also gets the ledgers of its episodes.
    pub fn run(&self, out: &Path) -> Result<Solved> {
        let clerk = Clerk::new(self, out);
        let answer = self.problem.call(Call::Solve { arguments: self.arguments.to_vec() }, &clerk);
        let findings =
            answer.and_then(|findings| check(findings).map_err(|error| self.problem.blame(error)));
        let findings = findings.map_err(|error| clerk.halted().unwrap_or(error));
        let is_talk = match &findings {
            Ok(findings) => {
                *findings == Findings { summary: findings.summary.clone(), ..Findings::default() }
            }
            Err(error) => error.kind == sealab_sdk::ErrorKind::Invalid,
        };
        if is_talk && !clerk.has_written() {
            return Ok(Solved { findings: findings?, ledger: None });
        }
        let mut book = clerk.book()?;
        book.write(
            &findings
                .clone()
                .map_or_else(|error| Page::Fault { reason: error.message }, Page::Findings),
        )?;
        Ok(Solved {
            findings: findings?,
            ledger: Some((book.path().into(), book.ledger.head().into())),
        })
    }

    /// Whether the user gave this word, alone or after an `=`.
    fn was_given(&self, word: &str) -> bool {
        self.arguments.iter().any(|own| {
            own == word
                || own.starts_with("--")
                    && own.split_once('=').is_some_and(|(_, value)| value == word)
        })
    }
}

pub fn holds_a_problems_episodes(path: &Path) -> bool {
    path.ends_with(clerk::EPISODES) && path.with_file_name(book::LEDGER).exists()
}

/// A fault is an error.
fn score_of(report: &Report) -> Result<Score> {
    let fault = || {
        Error::failed(format!(
            "an episode faulted: {}",
            report.reason.as_deref().unwrap_or_default()
        ))
    };
    let grade = report.grade().ok_or_else(fault)?;
    Ok(Score {
        forfeit: grade.outcome == Outcome::Forfeit,
        error: grade.error,
        pass: grade.pass,
        stretch_error: grade.stretch_error,
        strict: grade.strict,
        coverage: grade.coverage,
        interval_score: grade.interval_score,
        reward: grade.reward,
    })
}

fn check(findings: Findings) -> Result<Findings> {
    if let Some(key) = HOST_KEYS.into_iter().find(|key| findings.values.contains_key(*key)) {
        return Err(Error::failed(format!(
            "its findings have a value named `{key}`, which the host uses"
        )));
    }
    if let Some(table) = findings
        .tables
        .iter()
        .find(|table| table.rows.iter().any(|row| row.len() != table.columns.len()))
    {
        return Err(Error::failed(format!(
            "its table {:?} has a row that does not fit its columns",
            table.title
        )));
    }
    let mut traces = findings.charts.iter().flat_map(|chart| &chart.traces);
    match traces.find(|own| {
        own.x.len() != own.y.len()
            || own.low.len() != own.high.len()
            || ![0, own.x.len()].contains(&own.low.len())
    }) {
        Some(trace) => Err(Error::failed(format!(
            "the columns of its trace {:?} differ in length",
            trace.name
        ))),
        None => Ok(findings),
    }
}
