//! One episode in progress: the single driver of the state machine.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Instant;

use sealab_episode::{Attempt, Effect, Entry, Episode, Exam, Input, Reveal, TestTruth, World};
use sealab_ledger::Writer;
use sealab_registry::{Capability, fresh_secret};
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{Batch, Error, ErrorKind, Measurement, Result, Seed, Trial, TrueForm, law};

use crate::compute::Meter;
use crate::observer::Observer;
use crate::setup::dated_name;
use crate::{Report, Setup};

/// Follows an episode, and can stop it.
pub trait Watcher {
    fn recorded(&self, _entry: &Entry) {}

    /// A cancelled episode ends as a fault.
    fn cancelled(&self) -> bool {
        false
    }
}

impl Watcher for () {}

pub struct Session<'a> {
    setup: &'a Setup,
    watcher: &'a dyn Watcher,
    episode: Episode,
    world: World,
    salt: Seed,
    truth: Vec<TestTruth>,
    observer: Observer<'a>,
    meter: Meter,
    entries: Vec<Entry>,
    /// Once a write has failed, nothing more is written.
    ledger: Result<Writer>,
}

/// A session as the host of a scientist.
struct Seat<'a>(RefCell<Session<'a>>);

/// Plays one episode with a fresh copy of the setup's scientist.
pub fn play(setup: &Setup, seed: u64, watcher: &dyn Watcher) -> Result<Report> {
    let scientist = setup.scientist.take();
    let seat = Seat(RefCell::new(Session::open(setup, seed, watcher)?));
    let ending = match scientist.map(|mut scientist| scientist.call(Call::Investigate, &seat)) {
        // The scientist has been told nothing yet, so a failure to start is not its answer.
        Err(error) => Input::Fault(error.message),
        Ok(Ok(_)) => Input::Forfeit("the scientist stopped without a seal".into()),
        Ok(Err(error)) => Input::Forfeit(setup.scientist.blame(error).message),
    };
    seat.0.into_inner().finish(ending)
}

impl Host for Seat<'_> {
    fn call(&self, call: Call) -> Result<Reply> {
        self.0.borrow_mut().call(call)
    }

    fn keep_waiting(&self) -> Result<()> {
        let session = self.0.borrow();
        if session.episode.is_over() || session.interruption().is_some() {
            Err(Episode::over())
        } else {
            Ok(())
        }
    }
}

impl<'a> Session<'a> {
    /// Draws the world and its tests, and commits to them in a new ledger.
    pub fn open(setup: &'a Setup, seed: u64, watcher: &'a dyn Watcher) -> Result<Self> {
        let blueprint = &setup.universe.blueprint;
        let mut world = World::seeded(&setup.key, &blueprint.name, seed, setup.form.as_deref());
        let exam = setup.universe.grow(&world).and_then(|grown| {
            world = grown;
            Exam::draw(blueprint, &world, &setup.universe.model(&world.form))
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
        let name = dated_name(&blueprint.name, &opening.commitment) + ".jsonl";
        let mut session = Self {
            episode: Episode::new(opening.brief.clone(), exam.questions),
            truth: exam.truth,
            observer: Observer::new(setup),
            meter: Meter::new(setup.limits, blueprint.observe.len()),
            entries: Vec::new(),
            ledger: Ok(Writer::create(setup.out.join(name))?),
            setup,
            watcher,
            world,
            salt,
        };
        session.record(Entry::Open(Box::new(opening)));
        if let Some(reason) = fault {
            session.end(Input::Fault(reason));
        }
        Ok(session)
    }

    /// Serves one of a scientist's calls.
    pub fn call(&mut self, call: Call) -> Result<Reply> {
        if let Some(ending) = self.interruption() {
            return self.drive(ending);
        }
        match call {
            _ if self.episode.is_over() => Err(Episode::over()),
            Call::Brief => Ok(self.episode.brief().clone().into()),
            Call::Experiment(experiment) => self.drive(Input::Experiment(experiment)),
            Call::Measurements => {
                Ok(measurements(&self.entries).cloned().collect::<Vec<_>>().into())
            }
            Call::Questions => self.drive(Input::Questions),
            Call::Seal(seal) => self.drive(Input::Seal(seal)),
            Call::Unreadable { ref method, .. } if method == "experiment" => {
                self.drive(Input::Malformed(Attempt::Experiment, call.refusal()))
            }
            Call::Unreadable { ref method, .. } if method == "seal" => {
                self.drive(Input::Malformed(Attempt::Seal, call.refusal()))
            }
            Call::TrueForm => self.true_form().map(Reply::from),
            Call::SimulateTrueForm(batch) => self.simulate_true_form(&batch),
            call => self.compute(call).or_else(|error| match error.kind {
                ErrorKind::Closed => self.drive(Input::Forfeit(error.message)),
                _ => Err(error),
            }),
        }
    }

    /// Ends the episode in this way, unless it has ended already. An error is a ledger that
    /// could not be written.
    pub fn finish(mut self, ending: Input) -> Result<Report> {
        let ending = self.interruption().unwrap_or(ending);
        self.end(ending);
        let ledger = self.ledger?;
        Ok(Report::new(
            self.entries,
            self.world.seed,
            &self.setup.universe.blueprint,
            ledger.path(),
            ledger.head(),
        ))
    }

    fn interruption(&self) -> Option<Input> {
        match &self.ledger {
            Err(error) => Some(Input::Fault(error.message.clone())),
            Ok(_) if self.watcher.cancelled() => Some(Input::Fault("the run was cancelled".into())),
            Ok(_) => self.meter.check().err().map(|spent| Input::Forfeit(spent.message)),
        }
    }

    /// Runs or fits the scientist's own law.
    fn compute(&self, call: Call) -> Result<Reply> {
        let brief = self.episode.brief();
        match call {
            Call::Simulate { theory, batch } => {
                let law = brief.compile(
                    &theory,
                    batch.constants.iter().take(1).flat_map(|constants| constants.keys()),
                )?;
                self.meter.simulate(&law, law.operations(), &batch).map(Reply::from)
            }
            Call::Fit { theory, unknowns, data, loss } => {
                let law = brief.compile(&theory, unknowns.keys())?;
                let data = data.unwrap_or_else(|| {
                    measurements(&self.entries).map(Measurement::dataset).collect()
                });
                law::fit(
                    &|batch: &Batch| self.meter.simulate(&law, law.operations(), batch),
                    &data,
                    &unknowns,
                    loss,
                )
                .map(Reply::from)
            }
            call => Err(call.refusal()),
        }
    }

    fn true_form(&mut self) -> Result<TrueForm> {
        self.grant_true_form()?;
        let blueprint = &self.setup.universe.blueprint;
        let form = self.world.true_form(blueprint)?;
        Ok(TrueForm {
            constants: form.constants.clone(),
            theory: blueprint.theory(form),
            design: blueprint.design.clone(),
        })
    }

    fn simulate_true_form(&mut self, batch: &Batch) -> Result<Reply> {
        self.grant_true_form()?;
        let universe = &self.setup.universe;
        within_ranges(batch, &universe.blueprint, &self.world)?;
        let runs = self.meter.simulate(&universe.model(&self.world.form), 1, batch);
        runs.map(Reply::from).or_else(|error| match error.kind {
            ErrorKind::Invalid => Err(error),
            ErrorKind::Closed => self.drive(Input::Forfeit(error.message)),
            ErrorKind::Failed => self.drive(Input::Fault(error.message)),
        })
    }

    fn grant_true_form(&mut self) -> Result<()> {
        if !self.setup.scientist.package.manifest.capabilities.contains(&Capability::TrueForm) {
            return self
                .drive(Input::Forfeit(
                    "the scientist used `true_form`, which its manifest does not ask for".into(),
                ))
                .map(drop);
        }
        self.drive(Input::ToldForm).map(drop)
    }

    fn end(&mut self, ending: Input) {
        // The reply is for a scientist, and there is none left to hear it.
        let _ = self.drive(ending);
    }

    /// Feeds the machine one input, and serves effects until it has a reply.
    fn drive(&mut self, input: Input) -> Result<Reply> {
        let mut effects = VecDeque::from(self.episode.step(input));
        loop {
            let answer =
                match effects.pop_front().expect("the last effect of every input is a reply") {
                    Effect::Reply(reply) => return reply,
                    Effect::Record(entry) => {
                        self.record(entry);
                        continue;
                    }
                    Effect::Reveal => {
                        let universe_file =
                            self.setup.universe.plugin.package.text().map(str::to_owned);
                        self.record(Entry::Reveal(Reveal {
                            world: self.world.clone(),
                            salt: self.salt,
                            universe_file,
                        }));
                        continue;
                    }
                    Effect::Observe(trial) => self.observe(&trial),
                    Effect::RunTests => Input::Tested {
                        truth: self.truth.clone(),
                        constants: self.world.constants.clone(),
                    },
                };
            effects.extend(self.episode.step(answer));
        }
    }

    fn observe(&mut self, trial: &Trial) -> Input {
        let started = Instant::now();
        let readings = self.observer.observe(&self.world, trial);
        self.meter.refund(started.elapsed());
        readings.map_or_else(|error| Input::Fault(error.message), Input::Observed)
    }

    fn record(&mut self, entry: Entry) {
        if let Some(error) =
            self.ledger.as_mut().ok().and_then(|ledger| ledger.append(&entry).err())
        {
            self.ledger = Err(error);
        }
        self.watcher.recorded(&entry);
        self.entries.push(entry);
    }
}

pub(crate) fn measurements(entries: &[Entry]) -> impl Iterator<Item = &Measurement> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Experiment(measurement) => Some(measurement),
        _ => None,
    })
}

/// Keeps a scientist from breaking a universe with values it was not built for, which would
/// turn a poor grade into a fault.
fn within_ranges(batch: &Batch, blueprint: &sealab_sdk::Blueprint, world: &World) -> Result<()> {
    let inside = |values: &[f64], [low, high]: [f64; 2]| {
        values.iter().all(|value| (low..=high).contains(value))
    };
    for (name, &range) in &world.true_form(blueprint)?.constants {
        if !batch
            .constants
            .iter()
            .all(|set| set.get(name).is_some_and(|&value| inside(&[value], range)))
        {
            return Err(Error::invalid(format!(
                "the true form needs `{name}`, from {} to {}",
                range[0], range[1]
            )));
        }
    }
    for (name, control) in &blueprint.controls {
        let [low, high] = blueprint.stretch_range(name);
        let range = [low.min(control.min), high.max(control.max)];
        let is_set = |trial: &Trial| match trial {
            Trial::Timed { controls, .. } => {
                controls.get(name).is_some_and(|&value| inside(&[value], range))
            }
            Trial::Static { settings } => {
                settings.get(name).is_some_and(|column| inside(column, range))
            }
        };
        if !batch.trials.iter().all(is_set) {
            return Err(Error::invalid(format!(
                "the true form needs the control `{name}`, from {} to {}",
                range[0], range[1]
            )));
        }
    }
    match batch
        .trials
        .iter()
        .all(|trial| matches!(trial, Trial::Static { .. }) == blueprint.is_static)
    {
        true => Ok(()),
        false => Err(Error::invalid(
            "the true form takes `settings` in a static universe, and `times` in any other",
        )),
    }
}
