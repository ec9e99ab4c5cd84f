//! `sealab verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sealab_driver::{Subject, Verified};
use sealab_episode::Outcome;
use sealab_ledger::{ledgers_in, lines_of, read_text};
use sealab_registry::Registry;
use sealab_sdk::{Error, Result};
use sealab_study::{Folder, verify_any};
use serde::Serialize;

use crate::output::{BAD, GOOD, Output, count, inert};

/// The shortest start of a hash that is too long to forge by search.
const MIN_HEAD_DIGITS: usize = 32;

/// Check ledgers: chain, order, commitment, truth and grade.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sealab verify runs\n  sealab verify runs/LEDGER.jsonl --head HASH"
)]
pub struct Arguments {
    /// A ledger, or a folder to search for `.jsonl` files.
    path: PathBuf,
    /// The published hash of a ledger's last entry, or of a study's protocol. In a folder, some ledger must have it.
    #[arg(long, value_name = "HASH", value_parser = head)]
    head: Option<String>,
}

#[derive(Serialize)]
struct Finding<'a> {
    ledger: &'a Path,
    ok: bool,
    problem: Option<&'a str>,
    head: Option<&'a str>,
    outcome: Option<Outcome>,
    truth_recomputed: bool,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let (ledgers, in_folder) =
            (ledgers_in(&self.path, |path| !Folder::holds(path))?, self.path.is_dir());
        let (mut failures, mut head_found) = (0, false);
        for ledger in &ledgers {
            let verified = verify_any(ledger, registry);
            let is_published = |verified: &Verified| {
                self.head.as_ref().is_none_or(|head| has_head(ledger, verified, head))
            };
            let result = verified.and_then(|verified| match in_folder || is_published(&verified) {
                true => Ok(verified),
                false => {
                    Err(Error::failed(format!("its head is {}, not the one given", verified.head)))
                }
            });
            failures += usize::from(result.is_err());
            head_found |= result.as_ref().is_ok_and(is_published);
            print(
                ledger,
                &result,
                self.head.is_some() && result.as_ref().is_ok_and(is_published),
                output,
            )?;
        }
        if in_folder {
            output.text(format!(
                "{} of {} verified",
                ledgers.len() - failures,
                count(ledgers.len(), "ledger")
            ))?;
            if self.head.is_some() && !head_found {
                return Err(Error::failed(format!(
                    "no sound ledger in {} has the head given",
                    self.path.display()
                )));
            }
        }
        Ok(super::exit_code(failures == 0))
    }
}

/// A study's protocol counts as its head, and so does any entry of a ledger that later runs add to.
fn has_head(ledger: &Path, verified: &Verified, head: &str) -> bool {
    verified.head.starts_with(head)
        || match &verified.subject {
            Subject::Study { protocol, .. } => protocol.starts_with(head),
            Subject::Problem => read_text(ledger).is_ok_and(|text| {
                lines_of(&text).flatten().any(|line| line.hash.starts_with(head))
            }),
            _ => false,
        }
}

fn print(ledger: &Path, result: &Result<Verified>, has_head: bool, output: &Output) -> Result<()> {
    let verified = result.as_ref().ok();
    let finding = Finding {
        ledger,
        ok: result.is_ok(),
        problem: result.as_ref().err().map(|error| error.message.as_str()),
        head: verified.map(|verified| verified.head.as_str()),
        outcome: verified.and_then(|verified| match &verified.subject {
            Subject::Episode { grade, .. } | Subject::Measure { grade } => Some(grade.outcome),
            Subject::Fault => Some(Outcome::Fault),
            Subject::Problem | Subject::Study { .. } => None,
        }),
        truth_recomputed: verified.is_some_and(|verified| {
            matches!(verified.subject, Subject::Episode { truth_recomputed: true, .. })
        }),
    };
    let path = inert(ledger.display());
    output.result(&finding, || match result {
        Err(error) => format!("{BAD}FAILED{BAD:#}  {path}: {}", inert(&error.message)),
        Ok(verified) => format!(
            "{GOOD}ok{GOOD:#}      {path}: {}{}",
            verified,
            if has_head { "; it has the head given" } else { "" }
        ),
    })
}

fn head(text: &str) -> Result<String> {
    let text = text.trim().to_ascii_lowercase();
    match (MIN_HEAD_DIGITS..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_hexdigit())
    {
        true => Ok(text),
        false => Err(Error::invalid(format!(
            "a head is 64 hexadecimal digits, or at least the first {MIN_HEAD_DIGITS}"
        ))),
    }
}
