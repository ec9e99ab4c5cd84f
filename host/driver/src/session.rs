//! One episode in a world, from its commitment to its report.

use sealab_episode::{Entry, Exam, Input, World};
use sealab_ledger::Writer;
use sealab_registry::fresh_secret;
use sealab_sdk::protocol::{Call, Reply};
use sealab_sdk::{Measurement, Result};

use crate::desk::Desk;
use crate::hidden::Hidden;
use crate::services::Tab;
use crate::setup::dated_name;
use crate::{Report, Setup, Watcher};

pub struct Session<'a> {
    setup: &'a Setup,
    desk: Desk<'a>,
}

/// Plays one episode with a fresh copy of the setup's scientist.
pub fn play(setup: &Setup, seed: u64, watcher: &dyn Watcher) -> Result<Report> {
    play_from(setup, seed, watcher, |_| ())
}

/// The same on experiments that another episode of this world recorded, with none left to run.
pub fn play_recorded(
    setup: &Setup,
    seed: u64,
    recorded: Vec<Measurement>,
    watcher: &dyn Watcher,
) -> Result<Report> {
    play_from(setup, seed, watcher, |desk| desk.repeat(recorded))
}

fn play_from(
    setup: &Setup,
    seed: u64,
    watcher: &dyn Watcher,
    prepare: impl FnOnce(&mut Desk<'_>),
) -> Result<Report> {
    let plugin = setup.scientist.plugin().expect("a guest's calls come through a `Session`");
    let scientist = plugin.take();
    let mut session = Session::open(setup, seed, watcher)?;
    prepare(&mut session.desk);
    let ending = session.desk.seat(plugin, scientist);
    session.finish(ending)
}

impl<'a> Session<'a> {
    /// Draws the world and its tests, and commits to them in a new ledger.
    pub fn open(setup: &'a Setup, seed: u64, watcher: &'a dyn Watcher) -> Result<Self> {
        let blueprint = &setup.universe.blueprint;
        let seeded = || World::seeded(&setup.key, &blueprint.name, seed, setup.form.as_deref());
        let mut world = setup.revisit.as_ref().map_or_else(seeded, |revisit| revisit.world.clone());
        let exam = setup.universe.grow(&world).and_then(|grown| {
            world = grown;
            let draw = || Exam::draw(blueprint, &world, &setup.universe.model(&world.form));
            setup.shelf.as_ref().map_or_else(draw, |shelf| shelf.exam.get_or_init(draw).clone())
        });
        let (exam, fault) = match exam {
            Ok(exam) => (exam, None),
            // A file without sound tests is bad input. Code that gives none has failed.
            Err(error) if setup.universe.plugin.package.text().is_some() => return Err(error),
            Err(error) => (Exam::default(), Some(error.message)),
        };
        let salt = fresh_secret()?;
        let opening = setup.opening(world.commitment(&salt));
        // The name holds nothing from which the world could be found.
        let name = || setup.out.join(dated_name(&blueprint.name, &opening.commitment) + ".jsonl");
        let path = setup.ledger.clone().unwrap_or_else(name);
        let tab = setup
            .services
            .as_ref()
            .map(|services| Tab::open(services, setup, &opening, world.stream("services")));
        let mut desk = Desk::new(setup.scientist.rights(), opening.brief.clone(), exam, watcher);
        desk.tab = tab.unwrap_or_default();
        desk.hidden = Some(Hidden::new(setup, world, salt, watcher));
        desk.ledger = Ok(Some(Writer::create(path)?));
        desk.record(Entry::Open(Box::new(opening)));
        if let Some(reason) = fault {
            desk.end(Input::Fault(reason));
        }
        Ok(Self { setup, desk })
    }

    /// Serves one of a scientist's calls.
    pub fn call(&mut self, call: Call) -> Result<Reply> {
        self.desk.call(call)
    }

    /// Whether the episode is over, or its time has run out.
    pub fn is_due(&self) -> bool {
        self.desk.is_due()
    }

    /// Ends the episode in this way, unless it has ended already. An error is a ledger that
    /// could not be written.
    pub fn finish(mut self, ending: Input) -> Result<Report> {
        self.desk.end(ending);
        let (hidden, ledger) = self.desk.hidden.zip(self.desk.ledger?).expect("`open` gives both");
        let blueprint = &self.setup.universe.blueprint;
        Ok(Report::new(
            self.desk.entries,
            hidden.world.seed,
            blueprint,
            ledger.path(),
            ledger.head(),
        ))
    }
}
