//! Past episodes, and their tests put to fresh scientists.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use sealab_episode::{Entry, Opening, Outcome, Reveal, Usage, points};
use sealab_ledger::{Chain, first_kind, ledgers_in, read_text};
use sealab_registry::{Registry, digest_of_text};
use sealab_sdk::{Advice, Archive, Column, Error, PastEpisode, Result, Retest, Retested, json};

use super::score_of;
use crate::setup::Revisit;
use crate::{
    LoadedUniverse, Report, Setup, Watcher, in_parallel, measurements, play_recorded,
    revealed_universe, usual_jobs, verify_episode,
};

/// Where each episode that has been listed is, by its id, and its universe if that is installed.
#[derive(Default)]
pub(super) struct Index(HashMap<String, (PathBuf, Option<Arc<LoadedUniverse>>)>);

impl Index {
    pub fn add(
        &mut self,
        path: &Path,
        registry: &Registry,
        watcher: &dyn Watcher,
    ) -> Result<Archive> {
        let (paths, found) = (ledgers_in(path, |_| true)?, Mutex::new((BTreeMap::new(), 0)));
        let universes = Mutex::new(HashMap::<String, Option<Arc<LoadedUniverse>>>::new());
        in_parallel(paths.iter().enumerate(), usual_jobs(false), |(done, path)| {
            watcher.check()?;
            watcher.progressed(done, paths.len(), "reading ledgers");
            let text = read_text(path).map_err(|error| error.within(path.display()))?;
            if first_kind(&text).as_deref() != Some("open") {
                return Ok(());
            }
            let chain =
                Chain::parse(&text).ok().filter(|chain| verify_episode(chain, registry).is_ok());
            let Some((chain, (opening, reveal))) =
                chain.as_ref().and_then(|chain| Some((chain, ends(&chain.entries)?)))
            else {
                found.lock().expect("nothing panics while adding").1 += 1;
                return Ok(());
            };
            // A retest is no work of its own scientist's.
            if opening.brief.limits.experiments > 0 && opening.retest_of.is_none() {
                let name = format!(
                    "{} ({})",
                    opening.universe.label(),
                    opening.universe.digest.get(..8).unwrap_or_default()
                );
                let mut universes = universes.lock().expect("nothing panics while opening");
                if !universes.contains_key(&name) {
                    universes.insert(
                        name.clone(),
                        revealed_universe(opening, reveal, registry)?.map(Arc::new),
                    );
                }
                let episode = PastEpisode {
                    id: chain.head.clone(),
                    world: digest_of_text(
                        &json!([name, reveal.world.world_seed, reveal.world.form]).to_string(),
                    )[..16]
                        .into(),
                    scientist: opening.scientist.label(),
                    sensor: opening.sensor.label(),
                    camera: opening.camera,
                    forfeit: chain
                        .entries
                        .iter()
                        .any(|entry| matches!(entry, Entry::Forfeit { .. })),
                    is_installed: universes[&name].is_some(),
                    sealed: sealed(&chain.entries),
                    universe: name,
                };
                let place = (path.clone(), universes[&episode.universe].clone());
                found
                    .lock()
                    .expect("nothing panics while adding")
                    .0
                    .insert(episode.id.clone(), (episode, place));
            }
            Ok(())
        })?;
        let (found, unfinished) = found.into_inner().expect("nothing panics while adding");
        let mut archive = Archive { episodes: Vec::new(), unfinished };
        for (id, (episode, place)) in found {
            self.0.insert(id, place);
            archive.episodes.push(episode);
        }
        Ok(archive)
    }

    /// `set_up` gives the setup of a universe, with the scientist and a sensor that is never used.
    pub fn retest(
        &self,
        retest: &Retest,
        set_up: impl FnOnce(Arc<LoadedUniverse>) -> Result<Setup>,
        watcher: &dyn Watcher,
    ) -> Result<(Retested, String)> {
        let Some((path, Some(universe))) = self.0.get(&retest.episode) else {
            return Err(Error::invalid(format!(
                "no archive lists the episode `{}`, or its universe is not installed",
                retest.episode
            )));
        };
        let chain = Chain::<Entry>::parse(&read_text(path)?)?;
        let changed = || Error::failed(format!("{} has changed", path.display()));
        let (opening, reveal) =
            ends(&chain.entries).filter(|_| chain.head == retest.episode).ok_or_else(changed)?;
        let recorded =
            Vec::from_iter(measurements(&chain.entries).filter(|_| retest.with_readings).cloned());
        let mut setup = set_up(universe.clone())?;
        (setup.repeat, setup.limits) = (retest.repeat, opening.brief.limits);
        setup.limits.experiments = recorded.len();
        setup.revisit = Some(Arc::new(Revisit {
            head: chain.head.clone(),
            opening: opening.clone(),
            world: reveal.world.clone(),
            advice: retest.advice.clone(),
        }));
        let report = play_recorded(&setup, reveal.world.seed, recorded, watcher)?;
        let (score, usd) = (score_of(&report)?, Usage::of(&report.entries).unwrap_or_default().usd);
        Ok((
            Retested { score, sealed: sealed(&report.entries), misses: misses(&report), usd },
            report.head,
        ))
    }
}

fn ends(entries: &[Entry]) -> Option<(&Opening, &Reveal)> {
    if let [Entry::Open(opening), .., Entry::Reveal(reveal)] = entries {
        Some((opening, reveal))
    } else {
        None
    }
}

fn sealed(entries: &[Entry]) -> Option<Advice> {
    entries
        .iter()
        .find_map(|entry| if let Entry::Seal(seal) = entry { seal.advice() } else { None })
}

fn misses(report: &Report) -> Column {
    let [Entry::Open(opening), .., Entry::Seal(seal), Entry::Truth(truth), _, _] =
        &report.entries[..]
    else {
        return Column::default();
    };
    let asked = report.entries.iter().find_map(|entry| {
        if let Entry::Questions(questions) = entry { Some(&questions[..]) } else { None }
    });
    let questions = asked.filter(|_| report.outcome() == Outcome::Graded).unwrap_or_default();
    let mut misses = Column::default();
    for ((_, answer), facts) in questions
        .iter()
        .zip(points(seal, &opening.brief, questions))
        .zip(truth)
        .filter(|((question, _), _)| !question.stretch)
    {
        for (name, fact) in facts.iter().filter(|(_, fact)| fact.span > 0.0) {
            misses.extend(
                answer[name]
                    .point
                    .iter()
                    .zip(fact.probes.iter())
                    .map(|(own, truth)| ((own - truth) / fact.span).clamp(-1.0, 1.0)),
            );
        }
    }
    misses
}
