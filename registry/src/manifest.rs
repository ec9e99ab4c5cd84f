//! `plugin.toml`: what a plugin is, and what it asks of the host.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use sealab_sdk::{Error, Operation, Result, is_plain_name, read_toml};
use serde::{Deserialize, Serialize};

pub(crate) const FILE_NAME: &str = "plugin.toml";
const DEFAULT_MEMORY_MB: u64 = 2048;
/// The most that a plugin gets without being trusted.
const MAX_MEMORY_MB: u64 = 8192;
const MAX_SECONDS: f64 = 86_400.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub kind: Kind,
    pub version: String,
    #[serde(default)]
    pub description: String,
    /// The host grants no others.
    #[serde(default)]
    pub capabilities: Vec<Capability>,
    /// Marks an imitation of something else, whose results are no evidence about the real thing.
    #[serde(default)]
    pub stand_in: bool,
    /// What a sensor can measure. One that lists none only tracks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<Operation>,
    /// The nouns that it can look for, or `*` for any. Without them it goes by colour and shape.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nouns: Vec<String>,

    // How it runs is no part of a listing.
    /// The file of a Python plugin.
    #[serde(default, skip_serializing)]
    pub(crate) python: Option<String>,
    #[serde(default, skip_serializing)]
    pub(crate) requirements: Vec<String>,
    /// The program and arguments of any other process plugin.
    #[serde(default, skip_serializing)]
    pub(crate) command: Vec<String>,
    #[serde(default, skip_serializing)]
    pub(crate) limits: Limits,
    #[serde(default, skip_serializing)]
    pub(crate) models: BTreeMap<String, ModelSource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Universe,
    Sensor,
    Scientist,
    Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// The form of the hidden law, as a model with the ranges of its constants.
    TrueForm,
    /// Language models, through the gate.
    Chat,
    /// The `run_python` tool.
    Python,
    /// Lets a sensor send its clips to SAM, through the gate.
    Segment,
    /// Lets a problem play episodes.
    Episodes,
    /// Lets a problem set instruments on videos.
    Videos,
    /// Shows a process the machine's graphics devices.
    Gpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    /// The longest that one call may take.
    pub seconds: Option<f64>,
    pub memory_mb: u64,
}

/// A model repository on the Hugging Face Hub.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelSource {
    pub hub: String,
    pub revision: Option<String>,
    /// The endings of the names of the files to fetch. Without any, all are fetched.
    #[serde(default)]
    pub files: Vec<String>,
    /// The option by which a user names another repository, or a folder.
    pub option: Option<String>,
    /// The user's folder, in place of the hub.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

impl Manifest {
    /// `label` names the file in errors.
    pub fn parse(label: &str, text: &str) -> Result<Self> {
        let manifest: Self = read_toml(label, text)?;
        manifest
            .complaint()
            .map_or(Ok(manifest), |complaint| Err(Error::invalid(complaint).within(label)))
    }

    /// A universe file is its own manifest. Its digest stands in for a version.
    pub(crate) fn of_universe_file(name: String, description: String) -> Self {
        let blank = Self::parse(FILE_NAME, "name = 'file'\nkind = 'universe'\nversion = ''");
        Self { name, description, ..blank.expect("that is a manifest") }
    }

    pub fn asks_for(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn can(&self, operation: Operation) -> bool {
        self.operations.contains(&operation)
            || operation == Operation::Track && self.operations.is_empty()
    }

    pub fn has_models(&self) -> bool {
        !self.models.is_empty()
    }

    /// Puts the user's choices in place of its models, and gives the names of those that changed.
    pub(crate) fn choose_models(&mut self, options: &BTreeMap<String, String>) -> Vec<String> {
        let mut changed = Vec::new();
        for (name, source) in &mut self.models {
            let Some(chosen) = source.option.as_ref().and_then(|option| options.get(option)) else {
                continue;
            };
            source.folder = chosen.starts_with(['/', '.']).then(|| chosen.into());
            (source.hub, source.revision) = (chosen.clone(), None);
            changed.push(name.clone());
        }
        changed
    }

    pub(crate) fn is_process(&self) -> bool {
        self.python.is_some() || !self.command.is_empty()
    }

    /// The memory that the plugin gets, in bytes.
    pub(crate) fn memory(&self, trusted: bool) -> Result<u64> {
        match self.limits.memory_mb {
            asked if asked > MAX_MEMORY_MB && !trusted => {
                Err(Error::invalid(format!("it asks for {asked} MB of memory, and a plugin that is not trusted gets {MAX_MEMORY_MB}"))
                    .hint(format!("to allow that, add `--trust {}`", self.name)))
            }
            asked => Ok(asked.saturating_mul(1 << 20)),
        }
    }

    fn complaint(&self) -> Option<String> {
        let misplaced = |capability: &Capability| match capability {
            Capability::TrueForm | Capability::Python => self.kind != Kind::Scientist,
            Capability::Chat => ![Kind::Scientist, Kind::Problem].contains(&self.kind),
            Capability::Segment => self.kind != Kind::Sensor,
            Capability::Episodes | Capability::Videos => self.kind != Kind::Problem,
            Capability::Gpu => !self.is_process(),
        };
        let is_program =
            |word: &String| word.strip_prefix("./").map_or(!word.contains('/'), stays_inside);
        let rules = [
            (!is_plain_name(&self.name), "`name` must be 1 to 64 letters, digits, `_` or `-`"),
            (
                self.python.is_some() && !self.command.is_empty(),
                "give `python` or `command`, not both",
            ),
            (
                self.python.as_ref().is_some_and(|file| !stays_inside(file)),
                "`python` must be a file in the plugin's folder",
            ),
            (
                !self.command.first().is_none_or(is_program),
                "`command` must start with a program's bare name, or with `./` and a file in the plugin's folder",
            ),
            (
                self.python.is_none() && !self.requirements.is_empty(),
                "`requirements` are only for a plugin with `python`",
            ),
            (
                !self.is_process() && !self.models.is_empty(),
                "`models` are only for a plugin with `python` or `command`",
            ),
            (
                !self.models.keys().all(|name| is_plain_name(name)),
                "a name under `models` must be letters, digits, `_` or `-`",
            ),
            (
                self.capabilities.iter().any(misplaced),
                "in `capabilities`, `true_form` and `python` are for scientists, `segment` for sensors, `episodes` for problems, `chat` for scientists and problems, and `gpu` for processes",
            ),
            (
                self.limits
                    .seconds
                    .is_some_and(|seconds| !(seconds > 0.0 && seconds <= MAX_SECONDS)),
                "`limits.seconds` must be over 0 and at most a day",
            ),
            (self.limits.memory_mb < 16, "`limits.memory_mb` must be at least 16"),
        ];
        rules.into_iter().find(|(broken, _)| *broken).map(|(_, complaint)| complaint.into())
    }
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Universe, Self::Sensor, Self::Scientist, Self::Problem];

    pub fn name(self) -> &'static str {
        match self {
            Self::Universe => "universe",
            Self::Sensor => "sensor",
            Self::Scientist => "scientist",
            Self::Problem => "problem",
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: None, memory_mb: DEFAULT_MEMORY_MB }
    }
}

/// Whether a relative path names something within the folder that it is joined to.
pub(crate) fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
