//! A study as its author writes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sealab_camera::Level;
use sealab_registry::read_text;
use sealab_sdk::{Error, Result, is_plain_name, read_toml};
use serde::Deserialize;

use crate::Hypothesis;

const SHIPPED: [(&str, &str); 1] =
    [("perception_tax", include_str!("../shipped/perception_tax.toml"))];
/// The most entries in any list, and the most repeats.
const MAX_LISTED: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StudyFile {
    pub name: String,
    pub universes: Vec<String>,
    pub sensors: Vec<String>,
    #[serde(default)]
    pub scientists: Vec<String>,
    #[serde(default)]
    pub agents: BTreeMap<String, Agent>,
    pub cameras: Option<Vec<u8>>,
    pub seeds: u32,
    pub repeats: Option<u32>,
    pub decompose: Option<bool>,
    pub time_limit: Option<u32>,
    pub max_usd: Option<f64>,
    #[serde(default)]
    pub hypotheses: Vec<Hypothesis>,
    /// Where its paths begin.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// An agent that calls in over MCP. Without a command it has a seat, and pulls its episodes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Agent {
    pub command: Option<Vec<String>>,
    pub python: Option<bool>,
    #[serde(default)]
    pub assist: bool,
}

impl StudyFile {
    /// `reference` is a path, or the name of a study that comes with sealab.
    pub fn read(reference: &str) -> Result<Self> {
        let path = Path::new(reference);
        let text = match SHIPPED.iter().find(|(name, _)| *name == reference) {
            Some((_, text)) => text.to_string(),
            None if is_plain_name(reference) && !path.exists() => {
                return Err(Error::unknown("study", reference, SHIPPED.map(|(name, _)| name)));
            }
            None => read_text(path)?,
        };
        let mut file: Self = read_toml(reference, &text)?;
        file.folder = path.parent().unwrap_or(path).into();
        file.check().map_err(|error| error.within(reference)).map(|()| file)
    }

    fn check(&self) -> Result<()> {
        let players = Vec::from_iter(self.scientists.iter().chain(self.agents.keys()).cloned());
        let cameras = self.cameras.as_deref().unwrap_or(&[0]);
        cameras.iter().try_for_each(|&level| Level::try_from(level).map(drop))?;
        let levels = Vec::from_iter(cameras.iter().map(u8::to_string));
        let claims = Vec::from_iter(self.hypotheses.iter().map(|own| own.name.clone()));
        for (key, list) in [
            ("universes", &self.universes),
            ("sensors", &self.sensors),
            ("scientists", &players),
            ("cameras", &levels),
            ("hypotheses", &claims),
        ] {
            if list.len() > MAX_LISTED || (list.is_empty() && key != "hypotheses") {
                return Err(Error::invalid(format!("`{key}` must list from 1 to {MAX_LISTED}")));
            }
            if let Some(twice) = (0..list.len()).find(|&index| list[..index].contains(&list[index]))
            {
                let also = if self.agents.contains_key(&list[twice]) {
                    ", as every agent plays"
                } else {
                    ""
                };
                return Err(Error::invalid(format!("`{key}` lists `{}` twice{also}", list[twice])));
            }
        }
        let rules = [
            (!is_plain_name(&self.name), "`name` must be 1 to 64 letters, digits, `_` or `-`"),
            (
                !self.agents.keys().all(|name| is_plain_name(name)),
                "a name under `agents` must be letters, digits, `_` or `-`",
            ),
            (
                self.agents.values().any(|agent| agent.command.as_ref().is_some_and(Vec::is_empty)),
                "a `command` must name a program",
            ),
            (self.seeds == 0, "`seeds` must be 1 or more"),
            (
                !(1..=MAX_LISTED as u32).contains(&self.repeats.unwrap_or(1)),
                &format!("`repeats` must be from 1 to {MAX_LISTED}"),
            ),
            (self.time_limit == Some(0), "`time_limit` must be 1 s or more"),
            (
                self.max_usd.is_some_and(|cap| !(cap >= 0.0 && cap.is_finite())),
                "`max_usd` must be a number of dollars, from 0 up",
            ),
        ];
        if let Some((_, complaint)) = rules.into_iter().find(|(broken, _)| *broken) {
            return Err(Error::invalid(complaint));
        }
        self.hypotheses.iter().try_for_each(Hypothesis::check)
    }
}
