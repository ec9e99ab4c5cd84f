//! The rows of a study, from all its shards, and the numbers that follow from them.

use std::fs;
use std::path::{Path, PathBuf};

use sealab_episode::Entry;
use sealab_sdk::{Error, Result};
use sealab_statistics::mean;
use sealab_study::{Folder, Journal, Measure, Plan, Record, Row};

pub struct Results {
    pub plan: Plan,
    pub hash: String,
    /// Once it is revealed.
    pub key: Option<String>,
    /// Whether imitations count, in spite of being no evidence.
    pub with_stand_ins: bool,
    journals: Vec<Journal>,
    /// By episode, each with the number of its journal.
    rows: Vec<Option<Box<(Row, usize)>>>,
}

/// A scientist with a sensor at one camera level.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Entrance {
    pub view: usize,
    pub scientist: usize,
}

impl Entrance {
    /// Those of one scientist come together.
    pub fn all(plan: &Plan) -> impl Iterator<Item = Self> {
        let of = |scientist| (0..plan.played_views).map(move |view| Self { view, scientist });
        (0..plan.protocol.scientists.len()).flat_map(of)
    }
}

impl Results {
    /// Each path is a study's folder or a shard's copy of it, or holds some of those.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut journals, mut first, mut key) = (Vec::new(), None::<(Record, PathBuf)>, None);
        for path in paths {
            for (folder, mut record) in studies_in(path)? {
                let own = folder.journals()?;
                record
                    .closing
                    .iter()
                    .try_for_each(|closing| closing.check(&own))
                    .map_err(|error| error.within(folder.0.display()))?;
                key = key.or(record.closing.take().map(|closing| closing.key));
                let hash = record.hash.clone();
                let (known, place) = first.get_or_insert((record, folder.0.clone()));
                if known.hash != hash {
                    return Err(Error::invalid(format!(
                        "{} and {} hold different studies",
                        place.display(),
                        folder.0.display()
                    ))
                    .hint("only shards of one locked study can be merged"));
                }
                journals.extend(own);
            }
        }
        let (Record { protocol, hash, .. }, _) =
            first.ok_or_else(|| Error::invalid("no folder was given"))?;
        let plan = Plan::new(protocol)?;
        let mut rows: Vec<Option<Box<(Row, usize)>>> = vec![None; plan.episodes()];
        for (index, journal) in journals.iter().enumerate() {
            journal.read(plan.episodes(), |row| {
                // The first grade stands, and takes the place of any fault.
                let kept = &mut rows[row.episode];
                if kept.as_ref().is_none_or(|kept| kept.0.grade.is_none()) {
                    *kept = Some(Box::new((Row { head: String::new(), ..row }, index)));
                }
                Ok(())
            })?;
        }
        Ok(Self { plan, hash, key, with_stand_ins: false, journals, rows })
    }

    pub(crate) fn row(&self, episode: usize) -> Option<&Row> {
        self.rows.get(episode)?.as_ref().map(|kept| &kept.0)
    }

    pub(crate) fn entries(&self, episode: usize) -> Result<Vec<Entry>> {
        let kept =
            self.rows.get(episode).and_then(Option::as_ref).filter(|kept| kept.0.grade.is_some());
        let kept = kept
            .ok_or_else(|| Error::invalid(format!("the study has no graded episode {episode}")))?;
        Ok(self.journals[kept.1].ledger(episode)?.entries)
    }

    /// Those that count.
    pub(crate) fn entrances(&self) -> impl Iterator<Item = Entrance> {
        Entrance::all(&self.plan)
            .filter(|&entrance| self.with_stand_ins || !self.is_stand_in(entrance))
    }

    /// Those that count.
    pub(crate) fn universes(&self) -> impl Iterator<Item = usize> {
        let all = &self.plan.protocol.universes;
        (0..all.len()).filter(|&universe| self.with_stand_ins || !all[universe].identity.stand_in)
    }

    pub(crate) fn is_stand_in(&self, Entrance { view, scientist }: Entrance) -> bool {
        self.plan.sensor(view).identity.stand_in
            || self.plan.protocol.scientists[scientist].identity.stand_in
    }

    /// Of one universe, or of all that count.
    pub(crate) fn sittings(&self, universe: Option<usize>) -> Vec<usize> {
        let wanted = Vec::from_iter(
            self.universes().filter(|&own| universe.is_none_or(|universe| universe == own)),
        );
        (0..self.plan.sittings())
            .filter(|&sitting| wanted.contains(&self.plan.setting(sitting).0))
            .collect()
    }

    pub(crate) fn episode(&self, sitting: usize, entrance: Entrance) -> usize {
        self.plan.played(sitting, entrance.view, entrance.scientist)
    }

    /// `None` unless every episode that it takes has a grade.
    pub(crate) fn measure(
        &self,
        measure: Measure,
        sitting: usize,
        entrance: Entrance,
    ) -> Option<f64> {
        let (plan, episode) = (&self.plan, self.episode(sitting, entrance));
        let row = self.row(episode)?;
        let grade = row.grade.as_ref()?;
        let error_of = |episode: Option<usize>| Some(self.row(episode?)?.grade.as_ref()?.error);
        // The terms come all together or not at all, so that their means add up.
        let fits = || {
            let fixed = |view| error_of(plan.fixed_fit(sitting, view));
            Some([fixed(plan.oracle()?)?, fixed(entrance.view)?, error_of(plan.own_fit(episode))?])
        };
        match measure {
            Measure::Error => Some(grade.error),
            Measure::StretchError => Some(grade.stretch_error),
            Measure::Pass => Some(grade.pass.into()),
            Measure::Strict => Some(grade.strict.into()),
            Measure::Coverage => Some(grade.coverage),
            Measure::IntervalScore => Some(grade.interval_score),
            Measure::Reward => Some(grade.reward),
            Measure::LawError => grade.law_error,
            Measure::Spearman => row.spearman,
            Measure::Usd => Some(row.usd),
            Measure::Tax => {
                let view = plan
                    .oracle()
                    .filter(|&view| view < plan.played_views && view != entrance.view)?;
                Some(
                    grade.error
                        - error_of(Some(self.episode(sitting, Entrance { view, ..entrance })))?,
                )
            }
            Measure::Floor => fits().map(|[floor, ..]| floor),
            Measure::Measurement => fits().map(|[floor, fixed, _]| fixed - floor),
            Measure::Design => fits().map(|[_, fixed, own]| own - fixed),
            Measure::Reasoning => fits().map(|[.., own]| grade.error - own),
            Measure::Arithmetic => Some(grade.error - grade.law_error?),
        }
    }

    /// The mean over several entrances, if all have a value.
    pub(crate) fn pooled(
        &self,
        measure: Measure,
        sitting: usize,
        entrances: &[Entrance],
    ) -> Option<f64> {
        let values = entrances
            .iter()
            .map(|&entrance| self.measure(measure, sitting, entrance).unwrap_or(f64::NAN));
        Some(mean(values)).filter(|value| !value.is_nan())
    }

    /// The values that these sittings have, each with its world.
    pub(crate) fn sample(
        &self,
        sittings: &[usize],
        value: impl Fn(usize) -> Option<f64>,
    ) -> Vec<(usize, f64)> {
        sittings
            .iter()
            .filter_map(|&sitting| Some((sitting / self.plan.repeats(), value(sitting)?)))
            .collect()
    }
}

fn studies_in(path: &Path) -> Result<Vec<(Folder, Record)>> {
    let study_at = |path: PathBuf| {
        let folder = Folder(path);
        folder.record().map(|record| record.map(|record| (folder, record))).transpose()
    };
    if let Some(study) = study_at(path.into()) {
        return Ok(vec![study?]);
    }
    let entries = fs::read_dir(path)
        .map_err(|cause| Error::invalid(format!("cannot read {}: {cause}", path.display())))?;
    let mut inner = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    inner.sort();
    let found = inner.into_iter().filter_map(study_at).collect::<Result<Vec<_>>>()?;
    if found.is_empty() {
        return Err(Error::invalid(format!("{} holds no study", path.display()))
            .hint("`sealab study FILE --out DIR` makes one"));
    }
    Ok(found)
}
