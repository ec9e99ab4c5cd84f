//! `sealab study`.

mod follower;
pub mod report;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use sealab_registry::Registry;
use sealab_report::{Results, Summary, is_planned, page};
use sealab_sdk::{Result, json};
use sealab_study::{Design, Shard, Study, Terms};

use super::serve::Listening;
use crate::files::{is_free_for_page, save};
use crate::output::{Output, inert, note};
use follower::Commentary;

const PAGE: &str = "report.html";

/// Run a pre-registered study, or resume one.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab study perception_tax --out runs/tax\n  \
    sealab study mine.toml --dry-run\n  \
    sealab study mine.toml --out runs/mine --lock\n  \
    sealab study mine.toml --out runs/mine --shard 0/8")]
pub struct Arguments {
    /// A study's TOML file, or `perception_tax`.
    file: String,
    /// The study's own folder [default: runs/NAME].
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Give counts and an estimate of the cost, and play nothing.
    #[arg(long, group = "step")]
    dry_run: bool,
    /// Only write the protocol and the key, and print the hash to publish.
    #[arg(long, group = "step")]
    lock: bool,
    /// Play only the Ith of N parts of a locked study. I may count from 0 or from 1.
    #[arg(long, value_name = "I/N", group = "step")]
    shard: Option<Shard>,
    /// End the study for good and reveal its key, though episodes are missing.
    #[arg(long, group = "step")]
    close: bool,
    /// Draw the worlds from this key, as to reproduce a study [default: a new secret one].
    #[arg(long, value_name = "TEXT", value_parser = super::worlds::key)]
    key: Option<String>,
    /// The most that the whole study may spend, in US dollars [default: its file's, or 5].
    #[arg(long, value_name = "USD", value_parser = super::budget::dollars, allow_negative_numbers = true)]
    max_usd: Option<f64>,
    /// Worlds at once [default: one for each core; 8 if they call models].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    listening: Listening,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let mut design = Design::read(&self.file, registry)?;
        design.max_usd = self.max_usd.unwrap_or(design.max_usd);
        let protocol = &design.plan.protocol;
        for hypothesis in protocol.hypotheses.iter().filter(|own| !is_planned(own, &design.plan)) {
            sealab_report::refuse_misspelling(hypothesis, &design.plan)?;
            note(format!(
                "`{}` names a cell or a measure that this study does not have, so it will not be run",
                hypothesis.name
            ));
        }
        if self.dry_run {
            let estimate = design.estimate(&registry.home)?;
            return output
                .result(&estimate, || text::estimate(&estimate))
                .map(|()| ExitCode::SUCCESS);
        }
        let out = self.out.unwrap_or_else(|| PathBuf::from("runs").join(&protocol.name));
        let waiting =
            || note(format!("waiting for another process, which is using {}", out.display()));
        let mut study = Study::open(design, &out, self.key, self.shard, &waiting)?;
        if self.lock {
            study.lock()?;
            let locked = json!({ "protocol": study.hash, "ledger": study.folder.ledger() });
            return output.result(&locked, || study.hash.clone()).map(|()| ExitCode::SUCCESS);
        }
        let commentary = Commentary::default();
        let ended = match self.close {
            true => study.close(),
            false => {
                let (address, token) = self.listening.address_and_token();
                study.run(
                    registry,
                    &Terms { jobs: self.jobs.map(Into::into), address, token },
                    &commentary,
                )
            }
        };
        let tally = commentary.finish();
        ended?;
        let reported = || {
            Results::read(std::slice::from_ref(&out))
                .map(|results| (Summary::of(&results), results))
        };
        let report = (self.shard.is_none() || study.is_closed).then(reported).transpose()?;
        let path = out.join(PAGE);
        let has_page = study.is_closed && is_free_for_page(&path);
        if let Some((summary, results)) = report.as_ref().filter(|_| has_page && !path.exists()) {
            save(&path, page(results, summary, None)?.as_bytes())?;
        }
        let is_sound = if self.shard.is_some() { tally.fault == 0 } else { study.is_closed };
        let shown = match report.filter(|_| self.shard.is_none()) {
            Some((summary, _)) => output.result(&summary, || text::summary(&summary)),
            None => output.result(&tally, || tally.to_string()),
        };
        if !is_sound {
            note(
                "the same command plays the faults again, and `--close` ends the study without them",
            );
            return Ok(ExitCode::FAILURE);
        }
        shown?;
        has_page
            .then(|| output.text(format!("\nThe page is {}", inert(path.display()))))
            .transpose()?;
        Ok(ExitCode::SUCCESS)
    }
}
