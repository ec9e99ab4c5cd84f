//! Open problems: research questions put through measure, seal, then grade.

mod asking;
mod episodes;
mod findings;
mod videos;

use serde::{Deserialize, Serialize};
pub use serde_json::{Value, json};

use crate::protocol::{Call, Host};
use crate::{Api, Blueprint, Chat, Column, Completion, Result};
pub use asking::{Ask, Asked};
pub use episodes::{Archive, EpisodePlan, PastEpisode, Retest, Retested, Score};
pub use findings::{Chart, Findings, Table, Trace};
pub use videos::{
    Annotation, Examination, Examined, InstrumentCard, Picture, VideoCard, VideoFile, Work,
};

/// Puts a research question through seal, measure, then grade.
///
/// ```
/// use sealab_sdk::protocol::Reply;
/// use sealab_sdk::{Findings, Notebook, Problem, Result, Seed, json};
///
/// struct FairCoin;
///
/// impl Problem for FairCoin {
///     fn solve(&mut self, _: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
///         notebook.seal("heads", json!([450, 550]))?;
///         let mut random = Seed::from(0).random();
///         let heads: usize = (0..1000).map(|_| random.index(2)).sum();
///         notebook.record("heads", json!(heads))?;
///         Ok(Findings::new("Tossed.", json!({ "is_fair": (450..=550).contains(&heads) })))
///     }
/// }
///
/// let host = |_| -> Result<Reply> { Ok(Reply::Done) };
/// assert_eq!(FairCoin.solve(&[], &Notebook(&host))?.values["is_fair"], true);
/// # Ok::<(), sealab_sdk::Error>(())
/// ```
pub trait Problem: Send {
    /// `arguments` are the words that follow the problem's name on the command line.
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings>;
}

/// A problem's ledger, and all that the host does for it. Any path must be one of its arguments.
pub struct Notebook<'a>(pub &'a dyn Host);

/// A labelled entry in a ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub label: String,
    pub value: Value,
}

/// What earlier runs put in a ledger, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Earlier {
    pub seals: Vec<Note>,
    pub records: Vec<Note>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    /// The scientist's. Put it in the name given to `resume`, so that an edited one is asked again.
    pub digest: String,
    /// What one of its episodes is likely to cost, if that can be told.
    pub usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(pub String);

impl Notebook<'_> {
    /// Goes on in the ledger that every run with this name and the same `--out` shares. It must
    /// come before anything is written.
    pub fn resume(&self, name: &str) -> Result<Earlier> {
        self.0.call(Call::Resume { name: name.into() })?.try_into()
    }

    /// Commits to a prediction. A label can be sealed once, and only before it is recorded. One
    /// like `A/B` is a prediction of `A` too.
    pub fn seal(&self, label: &str, value: Value) -> Result<()> {
        self.0.call(Call::Predict(Note { label: label.into(), value })).map(drop)
    }

    /// Records a measurement.
    pub fn record(&self, label: &str, value: Value) -> Result<()> {
        self.0.call(Call::Record(Note { label: label.into(), value })).map(drop)
    }

    /// Shows how far it has got. An error means that its user has stopped it.
    pub fn progress(&self, done: usize, total: usize, doing: &str) -> Result<()> {
        self.0.call(Call::Progress { done, total, doing: doing.into() }).map(drop)
    }

    /// The columns of a table of numbers, read as `sealab fit` reads one.
    pub fn table(&self, path: &str) -> Result<Vec<Column>> {
        self.0.call(Call::Table { path: path.into() })?.try_into()
    }

    /// A file's text. It may then read the paths that this file quotes, taken from the file's folder.
    pub fn text(&self, path: &str) -> Result<String> {
        self.0.call(Call::Text { path: path.into() })?.try_into().map(|Text(text)| text)
    }

    /// A file's SHA-256.
    pub fn digest(&self, path: &str) -> Result<String> {
        self.0.call(Call::Digest { path: path.into() })?.try_into().map(|Text(text)| text)
    }

    /// The universes of these names, or else all, that have a table for this problem in `problems`.
    pub fn universes(&self, names: &[String]) -> Result<Vec<Blueprint>> {
        self.0.call(Call::Universes { names: names.into() })?.try_into()
    }

    /// Sends a Chat Completions request through the gate. Needs the `chat` capability.
    pub fn chat(&self, request: Value) -> Result<Value> {
        let completion: Completion =
            self.0.call(Call::Chat(Chat { api: Api::Chat, request }))?.try_into()?;
        Ok(completion.response)
    }

    /// Plays an episode. It and the calls below need the `episodes` capability. A fault is an
    /// error, never a score.
    pub fn play(&self, plan: EpisodePlan) -> Result<Score> {
        self.0.call(Call::Play(plan))?.try_into()
    }

    /// Verifies and lists the episodes in a folder.
    pub fn archive(&self, path: &str) -> Result<Archive> {
        self.0.call(Call::Archive { path: path.into() })?.try_into()
    }

    /// Plays these side by side, but for any that its ledger has already.
    pub fn retest(&self, retests: Vec<Retest>) -> Result<Vec<Retested>> {
        self.0.call(Call::Retest(retests))?.try_into()
    }

    pub fn quote(&self, scientist: &str) -> Result<Quote> {
        self.0.call(Call::Quote { scientist: scientist.into() })?.try_into()
    }

    /// Has scientists answer side by side, but for what its ledger has already.
    pub fn ask(&self, asks: Vec<Ask>) -> Result<Vec<Asked>> {
        self.0.call(Call::Ask(asks))?.try_into()
    }

    /// The sensors of these names, and then the registered instruments. It and the calls below
    /// need the `videos` capability.
    pub fn instruments(&self, names: &[String]) -> Result<Vec<InstrumentCard>> {
        self.0.call(Call::Instruments { names: names.into() })?.try_into()
    }

    pub fn video(&self, file: VideoFile) -> Result<VideoCard> {
        self.0.call(Call::Video(file))?.try_into()
    }

    /// Runs these side by side.
    pub fn examine(&self, examinations: Vec<Examination>) -> Result<Vec<Examined>> {
        self.0.call(Call::Examinations(examinations))?.try_into()
    }

    /// Saves a picture for each, which has no caption yet.
    pub fn annotate(&self, video: &str, annotations: Vec<Annotation>) -> Result<Vec<Picture>> {
        self.0.call(Call::Annotate { video: video.into(), annotations })?.try_into()
    }
}
