//! The single driver of the state machine, with or without a world behind it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Instant;

use sealab_episode::{Attempt, Effect, Entry, Episode, Exam, Input, TestTruth};
use sealab_ledger::Writer;
use sealab_registry::{Instance, Plugin};
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{
    Batch, Brief, Error, ErrorKind, Measurement, Query, Question, Response, Result, Trial, Value,
    law,
};

use crate::compute::Meter;
use crate::hidden::Hidden;
use crate::player::Rights;
use crate::services::Tab;
use crate::tools::tools;

const CANCELLED: &str = "the run was cancelled";

/// Follows an episode, and can stop it.
pub trait Watcher: Sync {
    fn recorded(&self, _entry: &Entry) {}

    /// A problem has done so much of one stage of its work.
    fn progressed(&self, _done: usize, _total: usize, _doing: &str) {}

    /// Something that its user should know, but that stops nothing.
    fn remarked(&self, _remark: &str) {}

    /// A cancelled episode ends as a fault.
    fn cancelled(&self) -> bool {
        false
    }

    /// An error if the run is cancelled.
    fn check(&self) -> Result<()> {
        if self.cancelled() { Err(Error::failed(CANCELLED)) } else { Ok(()) }
    }
}

impl Watcher for () {}

pub(crate) struct Desk<'a> {
    pub rights: Rights,
    pub tab: Tab<'a>,
    pub watcher: &'a dyn Watcher,
    episode: Episode,
    truth: Vec<TestTruth>,
    meter: Meter,
    /// Recorded readings have no world behind them.
    pub hidden: Option<Hidden<'a>>,
    pub entries: Vec<Entry>,
    /// Once a write has failed, nothing more is written.
    pub ledger: Result<Option<Writer>>,
}

/// A desk as the host of a scientist.
struct Seat<'a, 'b>(RefCell<&'b mut Desk<'a>>);

impl Host for Seat<'_, '_> {
    fn call(&self, call: Call) -> Result<Reply> {
        self.0.borrow_mut().call(call)
    }

    fn keep_waiting(&self) -> Result<()> {
        if self.0.borrow().is_due() { Err(Episode::over()) } else { Ok(()) }
    }
}

impl<'a> Desk<'a> {
    pub fn new(rights: Rights, brief: Brief, exam: Exam, watcher: &'a dyn Watcher) -> Self {
        Self {
            meter: Meter::new(brief.limits, brief.observe.len()),
            episode: Episode::new(brief, exam.questions),
            truth: exam.truth,
            hidden: None,
            entries: Vec::new(),
            ledger: Ok(None),
            tab: Tab::default(),
            rights,
            watcher,
        }
    }

    pub fn brief(&self) -> &Brief {
        self.episode.brief()
    }

    /// Whether the episode is over, or would be at the next call.
    pub fn is_due(&self) -> bool {
        self.episode.is_over() || self.interruption().is_some()
    }

    /// Serves a scientist until it returns. Gives the ending for an episode that is still open.
    pub fn seat(&mut self, plugin: &Plugin, scientist: Result<Instance>) -> Input {
        let seat = Seat(RefCell::new(self));
        match scientist.map(|mut scientist| scientist.call(Call::Investigate, &seat)) {
            // The scientist has been told nothing yet, so a failure to start is not its answer.
            Err(error) => Input::Fault(error.message),
            Ok(Ok(_)) => Input::Forfeit("the scientist stopped without a seal".into()),
            Ok(Err(error)) => Input::Forfeit(plugin.blame(error).message),
        }
    }

    /// The same for a problem's query, whose reply needs no seal. If there is none, the episode is ended.
    pub fn interview(
        &mut self,
        plugin: &Plugin,
        scientist: Result<Instance>,
        query: Query,
    ) -> Value {
        let seat = Seat(RefCell::new(self));
        let ending = match scientist
            .map(|mut own| own.call(Call::Answer(query), &seat).and_then(Response::try_from))
        {
            Err(error) => Input::Fault(error.message),
            Ok(Ok(Response(reply))) if !self.is_due() => return reply,
            Ok(reply) => Input::Forfeit(
                reply.err().map(|error| plugin.blame(error).message).unwrap_or_default(),
            ),
        };
        self.end(ending);
        Value::Null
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
            Call::TrueForm => self.grant_true_form()?.true_form().map(Reply::from),
            Call::SimulateTrueForm(batch) => self.simulate_true_form(&batch),
            Call::Prior { draws } => self.prior(draws),
            Call::Tools => Ok(tools(self.brief(), self.rights).into()),
            Call::UseTool { name, arguments } => self.use_tool(&name, arguments).map(Reply::from),
            Call::Chat(chat) => self.chat(chat),
            Call::Record(note) => self.note(note),
            call => self.compute(call).or_else(|error| match error.kind {
                ErrorKind::Closed => self.drive(Input::Forfeit(error.message)),
                _ => Err(error),
            }),
        }
    }

    /// Takes these as the episode's experiments, and closes experiments.
    pub fn repeat(&mut self, recorded: Vec<Measurement>) {
        for Measurement { trial, readings } in recorded {
            if let [Effect::Observe(_)] = self.episode.step(Input::Experiment(trial.into()))[..] {
                let _ = self.drive(Input::Observed(readings));
            }
        }
        let _ = self.drive(Input::Questions);
    }

    /// Ends the episode in this way, unless it has ended already or was interrupted.
    pub fn end(&mut self, ending: Input) {
        // The reply is for a scientist, and there is none left to hear it.
        let _ = self.drive(self.interruption().unwrap_or(ending));
    }

    pub fn record(&mut self, entry: Entry) {
        if let Ok(Some(ledger)) = &mut self.ledger
            && let Err(error) = ledger.append(&entry)
        {
            self.ledger = Err(error);
        }
        self.watcher.recorded(&entry);
        self.entries.push(entry);
    }

    fn interruption(&self) -> Option<Input> {
        match &self.ledger {
            Err(error) => Some(Input::Fault(error.message.clone())),
            Ok(_) if self.watcher.cancelled() => Some(Input::Fault(CANCELLED.into())),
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

    fn simulate_true_form(&mut self, batch: &Batch) -> Result<Reply> {
        self.grant_true_form()?;
        let runs = self.hidden.as_ref().ok_or_else(no_world)?.simulate(batch, &self.meter);
        self.judge(runs).map(Reply::from)
    }

    fn prior(&mut self, draws: usize) -> Result<Reply> {
        self.grant_true_form()?;
        let questions: Vec<Question> = self.drive(Input::Questions)?.try_into()?;
        let runs = self.hidden.as_ref().ok_or_else(no_world)?.prior(draws, questions, &self.meter);
        self.judge(runs).map(Reply::from)
    }

    /// Ends the episode if a service has failed, or the budget for it is spent.
    pub fn judge<T>(&mut self, result: Result<T>) -> Result<T> {
        self.meter.refund(std::mem::take(&mut self.tab.waited));
        result.map_err(|error| {
            let ending = match error.kind {
                ErrorKind::Invalid => return error,
                ErrorKind::Closed => Input::Forfeit(error.message),
                ErrorKind::Failed => Input::Fault(error.message),
            };
            self.drive(ending).err().unwrap_or_else(Episode::over)
        })
    }

    fn grant_true_form(&mut self) -> Result<&Hidden<'a>> {
        self.drive(if self.rights.true_form { Input::ToldForm } else { unasked("true_form") })?;
        self.hidden.as_ref().ok_or_else(no_world)
    }

    /// Feeds the machine one input, and serves effects until it has a reply.
    pub fn drive(&mut self, input: Input) -> Result<Reply> {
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
                        if let Some(reveal) = self.hidden.as_ref().map(Hidden::reveal) {
                            self.record(Entry::Reveal(reveal));
                        }
                        continue;
                    }
                    Effect::Observe(trial) => self.observe(&trial),
                    Effect::RunTests => Input::Tested {
                        truth: self.truth.clone(),
                        constants: self
                            .hidden
                            .as_ref()
                            .map(|hidden| hidden.world.constants.clone())
                            .unwrap_or_default(),
                    },
                };
            effects.extend(self.episode.step(answer));
        }
    }

    fn observe(&mut self, trial: &Trial) -> Input {
        let started = Instant::now();
        let Some(hidden) = &mut self.hidden else { return Input::Fault(no_world().message) };
        let readings = self.tab.while_sensing(|| hidden.observe(trial));
        self.meter.refund(started.elapsed());
        for segmentation in std::mem::take(&mut hidden.observer.bought) {
            self.record(Entry::Segment(Box::new(segmentation)));
        }
        readings.map_or_else(|error| Input::Fault(error.message), Input::Observed)
    }
}

pub fn measurements(entries: &[Entry]) -> impl Iterator<Item = &Measurement> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Experiment(measurement) => Some(measurement),
        _ => None,
    })
}

pub(crate) fn unasked(capability: &str) -> Input {
    Input::Forfeit(format!(
        "the scientist used `{capability}`, which its manifest does not ask for"
    ))
}

fn no_world() -> Error {
    Error::invalid("these readings are recorded, and their true law is not known")
}
