//! The conformance kit. Every check goes through the registry and the driver, as real runs do.

mod universe;

use std::path::Path;

use sealab_driver::{Inquiry, LoadedUniverse, Report, Screening, Setup, play};
use sealab_episode::{Entry, Outcome};
use sealab_registry::{Kind, Plugin, Registry};
use sealab_sdk::{
    Clip, Error, ErrorKind, Frame, Measurement, Operation, Result, Seed, Task, frame_times,
};
use serde::Serialize;
use tempfile::TempDir;

/// Fixed, so that a check gives the same answer to everyone.
const KEY: &[u8] = b"conformance";
/// Where sensors and scientists are tried.
const UNIVERSES: [&str; 3] = ["orbit", "projectile", "tethered_block"];

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub check: &'static str,
    pub ok: bool,
    /// What was measured, or what went wrong.
    pub detail: String,
}

struct Kit<'a> {
    registry: &'a Registry,
    reference: &'a str,
    /// The ledgers of checks are not kept.
    scratch: TempDir,
    report: &'a mut dyn FnMut(Check) -> Result<()>,
}

/// Hands each check to `report` as it is done, and stops after one that the rest depend on fails.
pub fn check(
    registry: &Registry,
    reference: &str,
    report: &mut dyn FnMut(Check) -> Result<()>,
) -> Result<()> {
    let scratch = TempDir::new()
        .map_err(|cause| Error::failed(format!("cannot make a temporary folder: {cause}")))?;
    let mut kit = Kit { registry, reference, scratch, report };
    let plugin = match registry.open(None, reference) {
        Ok(plugin) => plugin,
        Err(error) if Path::new(reference).exists() => {
            return kit.record("opens", Err(error)).map(drop);
        }
        Err(error) => return Err(error),
    };
    let (kind, transport) = (plugin.package.manifest.kind, plugin.package.transport());
    kit.record(
        "opens",
        Ok(format!("{} `{}` ({})", kind.name(), plugin.package.manifest.name, transport.name())),
    )?;
    match kind {
        Kind::Universe => universe::check(&mut kit, plugin),
        Kind::Sensor => {
            let manifest = &plugin.package.manifest;
            manifest
                .operations
                .iter()
                .filter(|own| **own != Operation::Track)
                .try_for_each(|&own| kit.check_operation(&plugin, own))?;
            if manifest.can(Operation::Track) { kit.check_sensor() } else { Ok(()) }
        }
        Kind::Scientist => kit.check_scientist(),
        Kind::Problem => kit.check_problem(&plugin),
    }
}

impl Kit<'_> {
    /// Returns whether the check passed.
    fn record(&mut self, check: &'static str, result: Result<String>) -> Result<bool> {
        let ok = result.is_ok();
        (self.report)(Check { check, ok, detail: result.unwrap_or_else(|error| error.to_string()) })
            .map(|()| ok)
    }

    /// Records a check that also gives what later checks need.
    fn gate<T>(
        &mut self,
        check: &'static str,
        result: Result<T>,
        detail: &str,
    ) -> Result<Option<T>> {
        self.record(check, result.as_ref().map(|_| detail.into()).map_err(Error::clone))?;
        Ok(result.ok())
    }

    fn set_up(&self, universe: &str, sensor: &str, scientist: &str) -> Result<Setup> {
        let open = |kind, name| self.registry.open(kind, name);
        let universe = LoadedUniverse::new(open(Kind::Universe, universe)?)?;
        let setup = Setup::new(
            universe,
            open(Kind::Sensor, sensor)?,
            open(Kind::Scientist, scientist)?,
            KEY.into(),
            self.scratch.path().into(),
        )?;
        // A check spends no money, so only a free model can take part.
        setup.with_services(&self.registry.home, 0.0)
    }

    /// Plays each built-in universe twice with the same instances, to show state that lingers.
    fn play_twice(&self, sensor: &str, scientist: &str) -> Result<Vec<[Report; 2]>> {
        let twice = |universe| {
            let setup = self.set_up(universe, sensor, scientist)?;
            Ok([play_soundly(&setup, 0)?, play_soundly(&setup, 0)?])
        };
        UNIVERSES.into_iter().map(twice).collect()
    }

    /// On a blank clip with no sound, on which it may abstain.
    fn check_operation(&mut self, sensor: &Plugin, operation: Operation) -> Result<()> {
        let clip = Clip { width: 64, height: 48, times: frame_times(0.1), prompts: Vec::new() };
        let mut footage = vec![Frame::from_rgb(vec![128; 3 * 64 * 48]); clip.times.len()];
        let noun = sensor
            .package
            .manifest
            .nouns
            .first()
            .cloned()
            .or((operation == Operation::Event).then(|| "it moves".into()));
        let task = Task { colour: noun.is_none().then(|| "red".into()), noun, ..operation.into() };
        let screening = Screening { sensor, gate: None, take: 0, watcher: &(), is_timed: true };
        let detail = match screening.examine(clip, &task, &mut footage, &mut Vec::new()) {
            Err(error) if error.kind == ErrorKind::Invalid => {
                Ok(format!("`{}` abstains: {}", operation.name(), error.message))
            }
            found => found
                .map(|_| format!("`{}` answers for every frame of a blank clip", operation.name())),
        };
        self.record("operations", detail).map(drop)
    }

    fn check_sensor(&mut self) -> Result<()> {
        let played = self.play_twice(self.reference, "reference");
        let Some(pairs) =
            self.gate("shapes", played, "readings fit every experiment of three universes")?
        else {
            return Ok(());
        };
        let least =
            pairs.iter().map(|[report, _]| share_read(report.measurements())).fold(1.0, f64::min);
        self.record(
            "finite output",
            verdict(
                least >= 0.1,
                format!(
                    "at least {:.0}% of rows have a reading in each universe; 10% is needed",
                    100.0 * least
                ),
            ),
        )?;
        let same =
            pairs.iter().all(|[first, second]| first.measurements().eq(second.measurements()));
        self.record(
            "determinism",
            repeats(same, "readings", "draw randomness from the view's seed, and keep no state"),
        )
        .map(drop)
    }

    fn check_scientist(&mut self) -> Result<()> {
        let sealed =
            self.play_twice("noisy_oracle", self.reference).and_then(|pairs| {
                match pairs.iter().flatten().find(|report| report.outcome() == Outcome::Forfeit) {
                    Some(report) => Err(Error::failed(format!(
                        "it forfeits on {}: {}",
                        report.universe,
                        reason(report)
                    ))),
                    None => Ok(pairs),
                }
            });
        let Some(pairs) =
            self.gate("shapes", sealed, "it seals a well-formed answer in three universes")?
        else {
            return Ok(());
        };
        let is_its_own = |entry: &&Entry| matches!(entry, Entry::Experiment(_) | Entry::Seal(_));
        let same = pairs.iter().all(|[first, second]| {
            first.entries.iter().filter(is_its_own).eq(second.entries.iter().filter(is_its_own))
        });
        self.record(
            "determinism",
            repeats(same, "experiments and seals", "seed every source of randomness"),
        )
        .map(drop)
    }

    fn check_problem(&mut self, problem: &Plugin) -> Result<()> {
        let inquiry = Inquiry {
            problem,
            arguments: &[],
            registry: self.registry,
            key: Seed::keyed(KEY, "problem"),
            max_usd: 0.0,
            videos: &sealab_video::Library::default(),
            watcher: &(),
        };
        let run = || inquiry.run(self.scratch.path()).map(|solved| solved.findings);
        let twice = run().and_then(|first| Ok(first == run()?));
        let Some(same) =
            self.gate("shapes", twice, "it gives well-formed findings with no arguments")?
        else {
            return Ok(());
        };
        self.record("determinism", repeats(same, "findings", "seed every source of randomness"))
            .map(drop)
    }
}

/// An episode in which a fault is an error.
fn play_soundly(setup: &Setup, seed: u64) -> Result<Report> {
    let report = play(setup, seed, &())?;
    if report.outcome() == Outcome::Fault {
        Err(Error::failed(reason(&report)))
    } else {
        Ok(report)
    }
}

fn reason(report: &Report) -> &str {
    report.reason.as_deref().unwrap_or_default()
}

/// The share of readings that are not gaps.
fn share_read<'a>(measurements: impl Iterator<Item = &'a Measurement>) -> f64 {
    let columns = measurements.flat_map(|measurement| measurement.readings.values.values());
    let (read, all) = columns
        .fold((0, 0), |(read, all), column| (read + column.present().count(), all + column.len()));
    read as f64 / all.max(1) as f64
}

fn verdict(passed: bool, detail: String) -> Result<String> {
    if passed { Ok(detail) } else { Err(Error::failed(detail)) }
}

fn repeats(same: bool, what: &str, hint: &str) -> Result<String> {
    match same {
        true => Ok(format!("the same input gives the same {what}")),
        false => Err(Error::failed(format!("the same input gave different {what}")).hint(hint)),
    }
}
