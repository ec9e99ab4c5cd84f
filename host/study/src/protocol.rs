//! All that is fixed before a study's first episode.

use std::collections::BTreeMap;

use sealab_episode::Identity;
use sealab_registry::digest_of_text;
use sealab_sdk::{Error, Limits, Result, Value, json};
use serde::{Deserialize, Serialize};

use crate::Hypothesis;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Protocol {
    pub name: String,
    pub universes: Vec<Entrant>,
    pub sensors: Vec<Entrant>,
    pub scientists: Vec<Entrant>,
    /// The sensor and the scientist of the decomposition's fits, if it has them.
    pub fitting: Option<[Entrant; 2]>,
    pub cameras: Vec<u8>,
    pub seeds: u32,
    pub repeats: u32,
    pub limits: Limits,
    pub hypotheses: Vec<Hypothesis>,
    /// Of the key's text. It is empty until there is a key.
    pub key_sha256: String,
}

/// A plugin, or an agent that calls in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entrant {
    /// As the study's file has it.
    pub label: String,
    #[serde(flatten)]
    pub identity: Identity,
    /// Whether it is a sensor to which the camera level matters.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uses_camera: bool,
    /// What launches an agent for each episode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// The SHA-256 of each file that the command names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

impl Protocol {
    /// It holds no time, so the same file, plugins and key give the same hash anywhere.
    pub(crate) fn hash(&self) -> String {
        digest_of_text(&json!(self).to_string())
    }

    /// An error that names the first thing in which `locked` is not this.
    pub(crate) fn check_against(&self, locked: &Self) -> Result<()> {
        let (now, then) =
            (json!(Self { key_sha256: locked.key_sha256.clone(), ..self.clone() }), json!(locked));
        let Some((key, now)) =
            now.as_object().into_iter().flatten().find(|(key, now)| then[key] != **now)
        else {
            return Ok(());
        };
        let mut pairs =
            now.as_array().into_iter().flatten().zip(then[key].as_array().into_iter().flatten());
        let rebuilt = |(now, then): &(&Value, &Value)| {
            now["label"] == then["label"]
                && (now["digest"] != then["digest"] || now["files"] != then["files"])
        };
        let change = match pairs.find(rebuilt) {
            Some((now, _)) => {
                format!("the code of `{}` has changed", now["label"].as_str().unwrap_or_default())
            }
            None => {
                let typed = [("limits", "time_limit"), ("fitting", "decompose")]
                    .into_iter()
                    .find(|(own, _)| own == key);
                format!("`{}` has changed", typed.map_or(key.as_str(), |(_, typed)| typed))
            }
        };
        Err(Error::invalid(format!("{change} since this study was locked"))
            .hint("undo the change, or give a new `--out` for a new study"))
    }
}

impl Entrant {
    pub fn is_guest(&self) -> bool {
        self.identity.transport == "remote"
    }

    /// Whether it could read this machine's files, and is not sealab's own code.
    pub fn is_outside_the_sandbox(&self) -> bool {
        !self.identity.confined && self.identity.transport != "builtin"
    }

    pub(crate) fn has_a_seat(&self) -> bool {
        self.is_guest() && self.command.is_none()
    }
}
