//! Serves a problem's notebook.

use std::cell::{OnceCell, RefCell, RefMut};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use sealab_registry::{Capability, Kind, Plugin, fresh_secret};
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{
    Chat, Earlier, EpisodePlan, Error, Picture, Quote, Result, Retest, Retested, Score, Text,
    is_plain_name,
};

use super::archive::Index;
use super::book::{Book, Page, key_of};
use super::{Inquiry, score_of};
use crate::setup::{dated_name, identity};
use crate::{LoadedUniverse, Player, Services, Setup, in_parallel, play, usual_jobs};

pub(super) const EPISODES: &str = "episodes";

pub(super) struct Clerk<'a> {
    pub inquiry: &'a Inquiry<'a>,
    out: &'a Path,
    book: RefCell<Option<Book>>,
    archive: RefCell<Index>,
    /// Opened at their first use.
    services: OnceCell<Result<Arc<Services>>>,
    /// The latest episode's plugins, which the next one is likely to use too.
    setup: RefCell<Option<([String; 3], Setup)>>,
    /// How many requests of models it has made.
    chats: RefCell<HashMap<String, u32>>,
    /// The files that its user typed and that it has read, each with its folder.
    pub given_texts: RefCell<Vec<(PathBuf, String)>>,
    pub sensors: RefCell<HashMap<String, Arc<Plugin>>>,
    pub own_videos: RefCell<Vec<tempfile::NamedTempFile>>,
}

impl<'a> Clerk<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, out: &'a Path) -> Self {
        Self {
            inquiry,
            out,
            book: None.into(),
            archive: RefCell::default(),
            services: OnceCell::new(),
            setup: None.into(),
            chats: RefCell::default(),
            given_texts: RefCell::default(),
            sensors: RefCell::default(),
            own_videos: RefCell::default(),
        }
    }

    pub fn has_written(&self) -> bool {
        self.book.borrow().is_some()
    }

    /// A new one, unless the problem has resumed one.
    pub fn book(&self) -> Result<RefMut<'_, Book>> {
        if !self.has_written() {
            self.open_book(dated_name(
                &self.inquiry.problem.package.manifest.name,
                &hex::encode(fresh_secret()?.0),
            ))?;
        }
        Ok(RefMut::map(self.book.borrow_mut(), |book| book.as_mut().expect("it is open")))
    }

    /// Why no more can be bought, in the gate's own words.
    pub fn halted(&self) -> Option<Error> {
        self.services.get()?.as_ref().ok()?.halted().cloned()
    }

    fn open_book(&self, folder: String) -> Result<Earlier> {
        let Inquiry { problem, arguments, .. } = self.inquiry;
        let opening = Page::Problem {
            sealab: env!("CARGO_PKG_VERSION").into(),
            problem: identity(problem),
            arguments: arguments.to_vec(),
        };
        let (book, earlier) = Book::open(self.out.join(folder), &opening)?;
        self.book.replace(Some(book));
        Ok(earlier)
    }

    fn resume(&self, name: &str) -> Result<Earlier> {
        if self.has_written() || !(name.is_empty() || is_plain_name(name)) {
            return Err(Error::invalid(
                "`resume` comes once, before anything is written, and takes letters, digits, `_` or `-`",
            ));
        }
        self.open_book(
            format!("{}-{name}", self.inquiry.problem.package.manifest.name)
                .trim_end_matches('-')
                .into(),
        )
    }

    fn require(&self, capability: Capability, name: &str) -> Result<()> {
        match self.inquiry.problem.package.manifest.asks_for(capability) {
            true => Ok(()),
            false => {
                Err(Error::failed(format!("it used `{name}`, which its manifest does not ask for")))
            }
        }
    }

    pub fn open(&self, kind: Kind, name: &str) -> Result<Plugin> {
        let registry = self.inquiry.registry;
        if self.inquiry.was_given(name) {
            registry.open(kind, name)
        } else {
            registry.open_registered(kind, name)
        }
    }

    fn services(&self) -> Result<Arc<Services>> {
        let open = || {
            Services::with_gate(&self.inquiry.registry.home, self.inquiry.max_usd.into())
                .map(Arc::new)
        };
        self.services.get_or_init(open).clone()
    }

    /// Only plugins that the user named may spend money.
    pub fn services_for(&self, plugins: &[(&str, &Plugin)]) -> Result<Option<Arc<Services>>> {
        let paying = Vec::from_iter(plugins.iter().filter(|(_, plugin)| Services::may_pay(plugin)));
        if let Some((name, _)) = paying.iter().find(|(name, _)| !self.inquiry.was_given(name)) {
            return Err(Error::invalid(format!(
                "`{name}` may spend money, and is none of its arguments"
            )));
        }
        let runs_code =
            plugins.iter().any(|(_, plugin)| plugin.package.manifest.asks_for(Capability::Python));
        let services = (runs_code || !paying.is_empty()).then(|| self.services()).transpose()?;
        services.iter().try_for_each(|services| {
            paying.iter().try_for_each(|(_, plugin)| services.models_named_for(plugin).map(drop))
        })?;
        Ok(services)
    }

    fn chat(&self, chat: Chat) -> Result<Reply> {
        let (services, watcher) = (self.services()?, self.inquiry.watcher);
        let gate = services.gate.as_ref().expect("these services have one");
        // A run that is resumed replays what it bought.
        let earlier = *self
            .chats
            .borrow_mut()
            .entry(chat.request.to_string())
            .and_modify(|count| *count += 1)
            .or_default();
        let mut account = gate.account(format!(
            "{} {earlier}",
            std::path::absolute(self.book()?.path()).unwrap_or_default().display()
        ));
        let model = chat.request["model"].as_str().filter(|name| self.inquiry.was_given(name));
        account.granted.extend(model.map(|name| gate.catalogue.find(name)).transpose()?);
        let answer = account.chat(chat, &|| watcher.cancelled())?;
        self.book()?.write(&Page::Chat(answer.exchange.into()))?;
        answer.completion.map(Reply::from)
    }

    fn play(&self, plan: EpisodePlan) -> Result<Score> {
        let names = [&plan.universe, &plan.sensor, &plan.scientist].map(String::clone);
        let set_up = || {
            let universe = LoadedUniverse::new(self.open(Kind::Universe, &plan.universe)?)?;
            let (sensor, scientist) = (
                self.open(Kind::Sensor, &plan.sensor)?,
                self.open(Kind::Scientist, &plan.scientist)?,
            );
            let services =
                self.services_for(&[(&plan.sensor, &sensor), (&plan.scientist, &scientist)])?;
            let out = self.book()?.folder.join(EPISODES);
            Setup::new(universe, sensor, scientist, self.inquiry.key.0.into(), out)
                .map(|setup| Setup { services, ..setup })
        };
        let kept = self.setup.take().filter(|(kept, _)| *kept == names);
        let mut setup = kept.map_or_else(set_up, |(_, setup)| Ok(setup))?;
        setup.camera = plan.camera.try_into()?;
        let report = play(&setup, plan.seed, self.inquiry.watcher)?;
        self.setup.replace(Some((names, setup)));
        let score = score_of(&report)?;
        self.book()?
            .write(&Page::Episode { plan, score: score.clone(), head: report.head })
            .map(|()| score)
    }

    fn retest(&self, retests: &[Retest]) -> Result<Vec<Retested>> {
        let (mut book, archive, watcher) =
            (self.book()?, self.archive.borrow(), self.inquiry.watcher);
        let mut asked = std::collections::HashSet::new();
        let missing =
            retests.iter().filter(|own| book.result_of(own).is_none() && asked.insert(key_of(own)));
        let (missing, mut players) = (Vec::from_iter(missing), HashMap::new());
        for Retest { scientist: name, .. } in &missing {
            if !players.contains_key(name) {
                let scientist = self.open(Kind::Scientist, name)?;
                players.insert(
                    name,
                    (self.services_for(&[(name, &scientist)])?, Player::from(scientist)),
                );
            }
        }
        let (oracle, out) =
            (Arc::new(self.open(Kind::Sensor, "oracle")?), book.folder.join(EPISODES));
        let (jobs, done) = (
            usual_jobs(players.values().any(|(services, _)| services.is_some())),
            AtomicUsize::new(retests.len() - missing.len()),
        );
        let (archive, shared) = (&*archive, Mutex::new(&mut *book));
        in_parallel(missing.iter(), jobs, |&retest| {
            let (services, player) = players[&retest.scientist].clone();
            let set_up = |universe| {
                Setup::new(universe, oracle.clone(), player, Vec::new(), out.clone())
                    .map(|setup| Setup { services, ..setup })
            };
            let (result, head) = archive.retest(retest, set_up, watcher)?;
            watcher.progressed(
                done.fetch_add(1, Ordering::Relaxed) + 1,
                retests.len(),
                "forecasting",
            );
            shared.lock().expect("nothing panics while writing").write(&Page::Retest {
                retest: retest.clone(),
                result,
                head,
            })
        })?;
        Ok(retests.iter().filter_map(|retest| book.result_of(retest).cloned()).collect())
    }

    fn quote(&self, name: &str) -> Result<Quote> {
        let scientist = self.open(Kind::Scientist, name)?;
        let services = self.services_for(&[(name, &scientist)])?;
        Ok(Quote {
            digest: scientist.package.digest.clone(),
            usd: services.map_or(Ok(Some(0.0)), |services| services.usual_cost(&scientist))?,
        })
    }
}

impl Host for Clerk<'_> {
    fn call(&self, call: Call) -> Result<Reply> {
        self.keep_waiting()?;
        match &call {
            Call::Chat(_) => self.require(Capability::Chat, "chat")?,
            Call::Play(_)
            | Call::Archive { .. }
            | Call::Retest(_)
            | Call::Quote { .. }
            | Call::Ask(_) => self.require(Capability::Episodes, EPISODES)?,
            Call::Instruments { .. }
            | Call::Video(_)
            | Call::Examinations(_)
            | Call::Annotate { .. } => self.require(Capability::Videos, "videos")?,
            _ => {}
        }
        let Inquiry { registry, watcher, .. } = *self.inquiry;
        match call {
            Call::Resume { name } => self.resume(&name).map(Reply::from),
            Call::Predict(note) => {
                self.book()?.write(&Page::Prediction(note)).map(|()| Reply::Done)
            }
            Call::Record(note) => self.book()?.write(&Page::Record(note)).map(|()| Reply::Done),
            Call::Progress { done, total, doing } => {
                watcher.progressed(done, total, &doing);
                Ok(Reply::Done)
            }
            Call::Table { path } => self.table(&path).map(Reply::from),
            Call::Chat(chat) => self.chat(chat),
            Call::Play(plan) => self.play(plan).map(Reply::from),
            Call::Archive { path } => self
                .archive
                .borrow_mut()
                .add(self.given_path(&path)?, registry, watcher)
                .map(Reply::from),
            Call::Retest(retests) => self.retest(&retests).map(Reply::from),
            Call::Quote { scientist } => self.quote(&scientist).map(Reply::from),
            Call::Text { path } => self.text(&path).map(|text| Text(text).into()),
            Call::Digest { path } => sealab_registry::digest_of_file(self.given_path(&path)?)
                .map(|text| Text(text).into()),
            Call::Universes { names } => self.universes(names).map(Reply::from),
            Call::Ask(asks) => self.ask(&asks).map(Reply::from),
            Call::Instruments { names } => self.instruments(&names).map(Reply::from),
            Call::Video(file) => self.video(&file).map(Reply::from),
            Call::Examinations(all) => self.examine(&all).map(Reply::from),
            Call::Annotate { video, annotations } => {
                let files = self.annotate(&video, &annotations)?.into_iter();
                Ok(Vec::from_iter(files.map(|file| Picture { file, ..Picture::default() })).into())
            }
            call => Err(call.refusal()),
        }
    }

    fn keep_waiting(&self) -> Result<()> {
        self.inquiry.watcher.check().map_err(|error| Error::closed(error.message))
    }
}
