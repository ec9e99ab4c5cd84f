//! Puts a problem's questions to fresh scientists.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use sealab_episode::{Entry, Exam, Usage, points};
use sealab_registry::{Kind, Plugin};
use sealab_sdk::{Ask, Asked, Error, Result, Seal};

use super::book::{Page, key_of};
use super::clerk::Clerk;
use crate::recorded::{Recording, sit};
use crate::services::Tab;
use crate::setup::identity;
use crate::{Services, Watcher, in_parallel, usual_jobs};

impl Clerk<'_> {
    /// Side by side, but for any that the ledger has already.
    pub(super) fn ask(&self, asks: &[Ask]) -> Result<Vec<Asked>> {
        let (mut book, watcher, mut seen) = (self.book()?, self.inquiry.watcher, HashSet::new());
        let keyed = Vec::from_iter(asks.iter().map(|ask| (key_of(ask), ask)));
        let missing = Vec::from_iter(
            keyed.iter().filter(|(key, _)| !book.asked.contains_key(key) && seen.insert(key)),
        );
        let mut players: HashMap<&str, (Plugin, Option<Arc<Services>>)> = HashMap::new();
        for (_, Ask { scientist: name, .. }) in &missing {
            if !players.contains_key(&**name) {
                let scientist = self.open(Kind::Scientist, name)?;
                let services = self.services_for(&[(name, &scientist)])?;
                players.insert(name, (scientist, services));
            }
        }
        let jobs = usual_jobs(players.values().any(|(_, services)| services.is_some()));
        let (done, shared) = (AtomicUsize::new(asks.len() - missing.len()), Mutex::new(&mut *book));
        in_parallel(missing.into_iter(), jobs, |(key, ask)| {
            let (scientist, services) = &players[&*ask.scientist];
            let tab = services
                .as_ref()
                .map(|services| Tab::of_scientist(services, scientist, key.clone()));
            let page = sitting(ask, scientist, tab.unwrap_or_default(), watcher)?;
            watcher.progressed(done.fetch_add(1, Ordering::Relaxed) + 1, asks.len(), "asking");
            shared.lock().expect("nothing panics while writing").write(&page)
        })?;
        Ok(keyed.iter().map(|(key, _)| book.asked[key].clone()).collect())
    }
}

/// A fault is an error, and never an answer.
fn sitting(ask: &Ask, scientist: &Plugin, tab: Tab<'_>, watcher: &dyn Watcher) -> Result<Page> {
    let Ask { brief, measurements, questions, query, .. } = ask.clone();
    measurements
        .iter()
        .map(|own| &own.trial)
        .chain(questions.iter().map(|own| &own.trial))
        .try_for_each(|trial| trial.check())?;
    let exam = Exam::ungraded(&brief, questions);
    let (mut entries, reply) =
        sit(scientist, Recording { brief, measurements, exam }, query, tab, watcher)?;
    let mut asked =
        Asked { reply, usd: Usage::of(&entries).unwrap_or_default().usd, ..Asked::default() };
    for entry in &entries {
        match entry {
            Entry::Fault { reason } => return Err(Error::failed(reason)),
            Entry::Forfeit { reason } => asked.failure = Some(reason.clone()),
            Entry::Seal(seal) => {
                asked.seal = Some(Seal {
                    forecast: Some(points(seal, &ask.brief, &ask.questions)),
                    ..seal.clone()
                })
            }
            Entry::Chat(call) => asked.models.extend(call.served_model.clone()),
            _ => {}
        }
    }
    asked.models.dedup();
    entries.retain(|entry| {
        matches!(entry, Entry::Chat(_) | Entry::Python(_) | Entry::Note(_) | Entry::Refusal { .. })
    });
    Ok(Page::Ask { ask: ask.clone().into(), scientist: identity(scientist), entries, asked })
}
