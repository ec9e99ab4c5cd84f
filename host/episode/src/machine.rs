//! The episode as a state machine: inputs go in, and effects come out for a driver to serve.
//!
//! It is given no secret until the scientist has sealed, so it cannot leak one.

use sealab_sdk::protocol::Reply;
use sealab_sdk::{
    Brief, Error, Experiment, Measurement, Question, Readings, Result, Seal, Trial, Values,
};

use crate::seal::Answers;
use crate::{Attempt, Entry, Grade, TestTruth};

/// The longest reason that is recorded, in characters. A scientist can choose some of its words.
const MAX_REASON: usize = 2000;

pub struct Episode {
    brief: Brief,
    questions: Vec<Question>,
    phase: Phase,
    experiments: usize,
    turns: usize,
    seal_tries: usize,
    told_form: bool,
    effects: Vec<Effect>,
}

enum Phase {
    Exploring,
    Observing(Trial),
    Answering,
    Sealed(Answers),
    Over,
}

#[derive(Clone, Debug)]
pub enum Input {
    Experiment(Experiment),
    Questions,
    Seal(Seal),
    /// An attempt that was refused before it could be read.
    Malformed(Attempt, Error),
    ToldForm,
    /// A `chat`, `segment`, `python` or `note` entry, which changes nothing but the ledger.
    Aside(Entry),
    /// The answer to [`Effect::Observe`].
    Observed(Readings),
    /// The answer to [`Effect::RunTests`].
    Tested {
        truth: Vec<TestTruth>,
        constants: Values,
    },
    Forfeit(String),
    Fault(String),
}

#[derive(Clone, Debug)]
pub enum Effect {
    Record(Entry),
    /// Run this experiment and sense it.
    Observe(Trial),
    RunTests,
    /// Record the reveal.
    Reveal,
    /// Tell the scientist.
    Reply(Result<Reply>),
}

impl Episode {
    pub fn new(brief: Brief, questions: Vec<Question>) -> Self {
        let phase = Phase::Exploring;
        Self {
            brief,
            questions,
            phase,
            experiments: 0,
            turns: 0,
            seal_tries: 0,
            told_form: false,
            effects: Vec::new(),
        }
    }

    pub fn brief(&self) -> &Brief {
        &self.brief
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over)
    }

    /// What a scientist is told once it is. How it ended is not said: a fault may name secrets.
    pub fn over() -> Error {
        Error::closed("the episode is over")
    }

    /// The effects of one input, to be served in order.
    pub fn step(&mut self, input: Input) -> Vec<Effect> {
        match (&self.phase, input) {
            (Phase::Over, _) => self.reply(Err(Self::over())),
            (_, Input::Fault(reason)) => {
                self.phase = Phase::Over;
                self.record(Entry::Fault { reason: shorten(&reason) });
                self.reply(Err(Self::over()));
            }
            (Phase::Observing(trial), Input::Observed(readings)) => {
                let measurement = Measurement { trial: trial.clone(), readings };
                self.phase = Phase::Exploring;
                self.record(Entry::Experiment(measurement.clone()));
                self.end_turn(Ok(measurement.into()));
            }
            (Phase::Sealed(answers), Input::Tested { truth, constants }) => {
                let grade = Grade::of(answers, &self.brief, &self.questions, &truth, &constants);
                self.record(Entry::Truth(truth));
                self.close(grade);
                self.reply(Ok(Reply::Done));
            }
            (Phase::Exploring | Phase::Answering, input) => self.act(input),
            _ => self.reply(Err(Error::failed("the episode is waiting for its host"))),
        }
        std::mem::take(&mut self.effects)
    }

    fn act(&mut self, input: Input) {
        match input {
            Input::Experiment(experiment) => match self.permit(&experiment) {
                Ok(trial) => {
                    self.experiments += 1;
                    self.phase = Phase::Observing(trial.clone());
                    self.effects.push(Effect::Observe(trial));
                }
                Err(reason) => self.refuse(Attempt::Experiment, reason),
            },
            Input::Questions => {
                self.close_experiments();
                self.reply(Ok(self.questions.clone().into()));
            }
            Input::Seal(seal) => {
                // Even a refusal can tell something of the questions.
                self.close_experiments();
                match Answers::of(&seal, &self.brief, &self.questions) {
                    // Recorded readings may come with no questions, and then there is no grade.
                    Ok(_) if self.questions.is_empty() => {
                        self.phase = Phase::Over;
                        self.record(Entry::Seal(seal));
                        self.reply(Ok(Reply::Done));
                    }
                    Ok(answers) => {
                        self.phase = Phase::Sealed(answers);
                        self.record(Entry::Seal(seal));
                        self.effects.push(Effect::RunTests);
                    }
                    Err(reason) => self.refuse(Attempt::Seal, reason),
                }
            }
            Input::Malformed(attempt, reason) => self.refuse(attempt, reason),
            Input::ToldForm => {
                if !std::mem::replace(&mut self.told_form, true) {
                    self.record(Entry::TrueForm {});
                }
                self.reply(Ok(Reply::Done));
            }
            Input::Aside(entry) => {
                self.record(entry);
                self.reply(Ok(Reply::Done));
            }
            Input::Forfeit(reason) => self.forfeit(reason),
            Input::Observed(_) | Input::Tested { .. } | Input::Fault(_) => {
                self.reply(Err(Error::failed("the episode did not ask for that")));
            }
        }
    }

    fn permit(&self, experiment: &Experiment) -> Result<Trial> {
        let most = self.brief.limits.experiments;
        match self.phase {
            Phase::Answering => {
                Err(Error::invalid("experiments closed when the questions were given"))
            }
            _ if self.experiments >= most => {
                Err(Error::invalid(format!("all {most} experiments are used"))
                    .hint("ask for the questions"))
            }
            _ => self.brief.trial(experiment),
        }
    }

    fn close_experiments(&mut self) {
        if let Phase::Exploring = self.phase {
            self.phase = Phase::Answering;
            self.record(Entry::Questions(self.questions.clone()));
        }
    }

    fn refuse(&mut self, attempt: Attempt, reason: Error) {
        self.record(Entry::Refusal { attempt, reason: shorten(&reason.message) });
        self.seal_tries += usize::from(attempt == Attempt::Seal);
        if self.seal_tries >= self.brief.limits.seal_tries {
            return self.forfeit(format!(
                "{} seals were malformed; the last: {}",
                self.seal_tries, reason.message
            ));
        }
        self.end_turn(Err(reason));
    }

    fn end_turn(&mut self, reply: Result<Reply>) {
        self.turns += 1;
        if self.turns >= self.brief.limits.turns {
            return self.forfeit(format!("all {} turns were used without a seal", self.turns));
        }
        self.reply(reply);
    }

    fn forfeit(&mut self, reason: String) {
        let reason = shorten(&reason);
        self.record(Entry::Forfeit { reason: reason.clone() });
        self.close(Grade::forfeit());
        self.reply(Err(Error::closed(format!("the episode is forfeited: {reason}"))));
    }

    fn close(&mut self, grade: Grade) {
        self.phase = Phase::Over;
        self.record(Entry::Grade(grade));
        self.effects.push(Effect::Reveal);
    }

    fn record(&mut self, entry: Entry) {
        self.effects.push(Effect::Record(entry));
    }

    fn reply(&mut self, reply: Result<Reply>) {
        self.effects.push(Effect::Reply(reply));
    }
}

fn shorten(reason: &str) -> String {
    reason.chars().take(MAX_REASON).collect()
}
