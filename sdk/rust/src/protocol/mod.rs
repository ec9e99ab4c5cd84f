//! Every call between the host and a plugin, in either direction, and every reply.

mod envelope;

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::law::{Dataset, Fit, Loss, Unknown};
use crate::{
    Annotation, Archive, Ask, Asked, Batch, Blueprint, Brief, Chat, Clip, Column, Completion,
    Composition, Earlier, EpisodePlan, Error, Examination, Examined, Experiment, Findings, Footage,
    Found, Frame, InstrumentCard, Measurement, Note, Picture, Query, Question, Quote, Response,
    Result, Retest, Retested, Runs, Score, Seal, Seed, Segment, Sensed, SensorCard, Sound, Task,
    Text, Theory, Tool, TrueForm, Value, VideoCard, VideoFile, View,
};

pub use envelope::{Encoding, INTERFACE_VERSION, MAX_ENVELOPE_BYTES, Message};

/// A request. The host makes those of the first group, and plugins make the rest in return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
pub enum Call {
    /// The first call of every instance.
    Open {
        name: String,
        /// What the manifest says that the plugin is.
        kind: String,
        options: BTreeMap<String, String>,
    },
    Describe,
    Compose {
        seed: Seed,
        form: Option<String>,
    },
    Run {
        form: String,
        batch: Batch,
    },
    Sense(View),
    Examine {
        clip: Clip,
        task: Task,
    },
    Investigate,
    Answer(Query),
    Solve {
        arguments: Vec<String>,
    },

    Frames(Range<usize>),
    Segment(Segment),
    Sound,
    Brief,
    Experiment(Experiment),
    Measurements,
    Questions,
    Simulate {
        theory: Theory,
        batch: Batch,
    },
    Fit {
        theory: Theory,
        unknowns: BTreeMap<String, Unknown>,
        #[serde(default)]
        data: Option<Vec<Dataset>>,
        #[serde(default)]
        loss: Loss,
    },
    Seal(Seal),
    TrueForm,
    SimulateTrueForm(Batch),
    Prior {
        draws: usize,
    },
    Tools,
    UseTool {
        name: String,
        arguments: Value,
    },
    Chat(Chat),
    Predict(Note),
    Record(Note),
    Resume {
        name: String,
    },
    Progress {
        done: usize,
        total: usize,
        doing: String,
    },
    Table {
        path: String,
    },
    Play(EpisodePlan),
    Archive {
        path: String,
    },
    Retest(Vec<Retest>),
    Quote {
        scientist: String,
    },
    Text {
        path: String,
    },
    Digest {
        path: String,
    },
    Universes {
        names: Vec<String>,
    },
    Ask(Vec<Ask>),
    Instruments {
        names: Vec<String>,
    },
    Video(VideoFile),
    Examinations(Vec<Examination>),
    Annotate {
        video: String,
        annotations: Vec<Annotation>,
    },

    /// Stands for a call whose parameters could not be read.
    #[serde(skip_deserializing)]
    Unreadable {
        method: String,
        reason: String,
    },
}

/// Declares [`Reply`] with a conversion to and from each payload.
macro_rules! replies {
    ($($variant:ident($payload:ty),)*) => {
        /// The answer to a [`Call`] that succeeded.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Reply {
            Done,
            $($variant(Box<$payload>),)*
        }

        $(impl From<$payload> for Reply {
            fn from(payload: $payload) -> Self {
                Self::$variant(Box::new(payload))
            }
        }

        impl TryFrom<Reply> for $payload {
            type Error = Error;

            fn try_from(reply: Reply) -> Result<Self> {
                match reply {
                    Reply::$variant(payload) => Ok(*payload),
                    _ => Err(Error::failed(concat!("the reply is not of the kind `", stringify!($variant), "`"))),
                }
            }
        })*
    };
}

replies! {
    Blueprint(Blueprint),
    Composition(Composition),
    Runs(Runs),
    SensorCard(SensorCard),
    Sensed(Sensed),
    Frames(Vec<Frame>),
    Masks(String),
    Brief(Brief),
    Measurement(Measurement),
    Measurements(Vec<Measurement>),
    Questions(Vec<Question>),
    Fit(Fit),
    TrueForm(TrueForm),
    Tools(Vec<Tool>),
    ToolResult(Value),
    Completion(Completion),
    Earlier(Earlier),
    Columns(Vec<Column>),
    Score(Score),
    Archive(Archive),
    Retested(Vec<Retested>),
    Quote(Quote),
    Findings(Findings),
    Found(Found),
    Sound(Sound),
    Response(Response),
    Text(Text),
    Blueprints(Vec<Blueprint>),
    Asked(Vec<Asked>),
    Instruments(Vec<InstrumentCard>),
    Video(VideoCard),
    Examined(Vec<Examined>),
    Pictures(Vec<Picture>),
}

/// Answers a plugin's calls while it serves one of the host's.
pub trait Host {
    fn call(&self, call: Call) -> Result<Reply>;

    /// Asked often while the plugin works. An error is the reason to stop it.
    fn keep_waiting(&self) -> Result<()> {
        Ok(())
    }
}

/// The host of a call that allows none in return.
pub struct NoHost;

impl<F: Fn(Call) -> Result<Reply>> Host for F {
    fn call(&self, call: Call) -> Result<Reply> {
        self(call)
    }
}

impl Host for NoHost {
    fn call(&self, call: Call) -> Result<Reply> {
        Err(call.refusal())
    }
}

impl Footage for &dyn Host {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>> {
        self.call(Call::Frames(range))?.try_into()
    }

    fn segment(&mut self, request: Segment) -> Result<String> {
        self.call(Call::Segment(request))?.try_into()
    }

    fn sound(&mut self) -> Result<Sound> {
        self.call(Call::Sound)?.try_into()
    }
}

impl Call {
    /// The error for a call that its receiver does not serve.
    pub fn refusal(&self) -> Error {
        match self {
            Self::Unreadable { method, reason } => {
                Error::invalid(format!("bad call of `{method}`: {reason}"))
            }
            _ => Error::invalid("that call is not served here"),
        }
    }
}
