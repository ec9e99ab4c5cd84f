//! Providers, models and prices: the presets, with the user's `models.toml` laid over them.

mod price;

use std::collections::BTreeMap;
use std::path::PathBuf;

use reqwest::Url;
use sealab_registry::{Home, read_text};
use sealab_sdk::{Api, Error, Result, read_toml};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

pub use price::{FramePrice, Price};

const PRESETS: &str = include_str!("presets.toml");
const FORMAT: i64 = 1;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    pub providers: BTreeMap<String, Provider>,
    pub models: BTreeMap<String, Model>,
    /// The user's own file, which need not exist.
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    pub url: String,
    /// The name of the variable that holds its key.
    pub key: Option<String>,
    /// The most that all runs together may spend here, in US dollars.
    pub cap: f64,
    /// Whether a model needs no price.
    pub free: bool,
    pub apis: Vec<Api>,
    /// What its chat API calls the limit on output tokens.
    pub limit_field: LimitField,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LimitField {
    MaxTokens,
    MaxCompletionTokens,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub provider: String,
    /// What the provider calls it.
    #[serde(default)]
    pub id: String,
    pub price: Option<Price>,
    /// The price of a call with more input tokens than its `above`.
    pub long_price: Option<Price>,
    /// Only a model that segments video has one.
    pub frame_price: Option<FramePrice>,
    /// Whether the provider may train on the traffic.
    #[serde(default)]
    pub trains: bool,
}

impl Catalogue {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.data.join("models.toml");
        let own = if path.exists() { read_text(&path)? } else { String::new() };
        Ok(Self { path: path.clone(), ..Self::with(&path.display().to_string(), &own)? })
    }

    fn with(label: &str, own: &str) -> Result<Self> {
        let invalid = |complaint: String| Error::invalid(complaint).within(label);
        let mut table: Table = read_toml("the presets", PRESETS)?;
        // The line is not shown, as it may hold a key that was pasted there.
        let mut own: Table = own.parse().map_err(|cause: toml::de::Error| {
            let before = &own.as_bytes()[..cause.span().unwrap_or_default().start];
            let line = before.split(|byte| *byte == b'\n').count();
            invalid(format!("line {line}: {}", cause.message()))
        })?;
        if own.remove("version").is_some_and(|version| version != Value::Integer(FORMAT)) {
            return Err(invalid(format!("this sealab reads only `version = {FORMAT}`")));
        }
        overlay(&mut table, own, 2);
        let mut catalogue: Self = table.try_into().map_err(|cause: toml::de::Error| {
            let error = invalid(cause.to_string().trim().replace('\n', " "));
            match cause.message().strip_prefix("unknown field `") {
                Some(field) if field.starts_with(|c: char| c.is_ascii_digit()) => {
                    error.hint("a name with a dot needs quotes, as in `[models.\"gpt-5.5\"]`")
                }
                _ => error,
            }
        })?;
        for (name, model) in catalogue.models.iter_mut().filter(|(_, model)| model.id.is_empty()) {
            model.id.clone_from(name);
        }
        for (name, provider) in &mut catalogue.providers {
            provider.url.truncate(provider.url.trim_end_matches('/').len());
            provider
                .check()
                .map_err(|error| error.within(format!("{label}: provider `{name}`")))?;
        }
        for (name, model) in &catalogue.models {
            let within = |error: Error| error.within(format!("{label}: model `{name}`"));
            model.check_prices().map_err(within)?;
            if !catalogue.providers.contains_key(&model.provider) {
                let known = catalogue.providers.keys();
                return Err(within(Error::unknown("provider", &model.provider, known)));
            }
        }
        Ok(catalogue)
    }

    /// The model that has this name, this id, or `PROVIDER/ID`. One that costs money has a price.
    pub fn find(&self, name: &str) -> Result<Model> {
        let has_id =
            |model: &&Model| model.id == name || name == format!("{}/{}", model.provider, model.id);
        let unlisted = || {
            let (provider, id) = name.split_once('/').filter(|(_, id)| !id.is_empty())?;
            let model = Model { provider: provider.into(), id: id.into(), ..Model::default() };
            self.providers.contains_key(provider).then_some(model)
        };
        let listed = self.models.get(name).or_else(|| self.models.values().find(has_id));
        let model = listed.cloned().or_else(unlisted);
        let model = model.ok_or_else(|| Error::unknown("model", name, self.models.keys()))?;
        if model.frame_price.is_some() {
            return Err(Error::invalid(format!(
                "`{name}` segments video, and is no language model"
            )));
        }
        if model.price.is_none() && !self.provider_of(&model).free {
            return Err(Error::invalid(format!(
                "`{name}` has no known price, so its cost cannot be capped"
            ))
            .hint("give it a `price` in models.toml; `sealab models` says where that file goes"));
        }
        Ok(model)
    }

    /// The model of this name that segments video. A sensor may choose none that trains.
    pub fn segmenter(&self, name: &str) -> Result<Model> {
        let all =
            || self.models.iter().filter(|(_, model)| model.frame_price.is_some() && !model.trains);
        let found = all().find(|(own, _)| *own == name).map(|(_, model)| model.clone());
        found.ok_or_else(|| Error::unknown("model that segments", name, all().map(|(own, _)| own)))
    }

    /// Whether a scientist may choose this model although its user has not named it.
    pub fn is_open_to_all(&self, model: &Model) -> bool {
        !model.trains && self.models.values().any(|listed| listed == model)
    }

    pub fn provider_of(&self, model: &Model) -> &Provider {
        &self.providers[&model.provider]
    }
}

impl Provider {
    fn check(&self) -> Result<()> {
        let is_plain = |url: &Url| {
            ["http", "https"].contains(&url.scheme())
                && (url.username(), url.password(), url.query()) == ("", None, None)
        };
        let is_variable = |name: &String| {
            name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
                && name.split('_').all(|word| word.len() < 16)
        };
        // Neither value is repeated, as either may be a secret in the wrong place.
        let complaint = if self.url.is_empty() {
            "it is no preset (their names are in small letters), so it needs a `url`"
        } else if !Url::parse(&self.url).is_ok_and(|url| is_plain(&url)) {
            "`url` must be like `https://example.org/v1`, with no password and no `?`"
        } else if !self.key.as_ref().is_none_or(is_variable) {
            "`key` is the name of a variable, such as `MY_API_KEY`, and not the key itself"
        } else if !(self.cap >= 0.0 && self.cap.is_finite()) {
            "`cap` must be a number of dollars, from 0 up"
        } else {
            return Ok(());
        };
        Err(Error::invalid(complaint))
    }
}

impl Default for Provider {
    fn default() -> Self {
        Self {
            url: String::new(),
            key: None,
            cap: 25.0,
            free: false,
            apis: vec![Api::Chat],
            limit_field: LimitField::MaxCompletionTokens,
        }
    }
}

/// Merges tables down to `depth`. Below that, as in a price, the user's value stands whole.
fn overlay(base: &mut Table, own: Table, depth: usize) {
    for (key, value) in own {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(own)) if depth > 0 => {
                overlay(base, own, depth - 1)
            }
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_found_by_its_name_or_its_id() {
        let catalogue = Catalogue::with("own", "").unwrap();
        for name in ["spark", "muse-spark-1.3", "meta/muse-spark-1.3"] {
            assert_eq!(catalogue.find(name).unwrap(), catalogue.models["spark"]);
        }
        assert_eq!(catalogue.find("openai/gpt-oss-120b").unwrap().provider, "baseten");
        assert_eq!(catalogue.find("local/org/model").unwrap().id, "org/model");
        assert!(
            catalogue.find("openai/unheard-of").unwrap_err().message.contains("no known price")
        );
    }

    #[test]
    fn a_users_file_changes_only_what_it_names() {
        let own =
            "\u{feff}providers.meta.cap = 3\r\nmodels.spark.price = { input = 1, output = 2 }";
        let catalogue = Catalogue::with("own", own).unwrap();
        let spark = catalogue.find("spark").unwrap();
        let meta = catalogue.provider_of(&spark);
        assert_eq!((meta.cap, meta.url.as_str()), (3.0, "https://api.meta.ai/v1"));
        assert_eq!((spark.id.as_str(), spark.price.unwrap().cached), ("muse-spark-1.3", None));
    }

    #[test]
    fn a_bad_file_is_refused_without_repeating_a_secret() {
        for (own, cause) in [
            ("providers.meta.key = 'sk-secret'", "not the key itself"),
            ("providers.mine.url = 'https://me:secret@example.org'", "no password"),
            ("\nproviders.meta.key = sk-secret", "line 2"),
            ("providers.meta.key = 'A1B2C3D4E5F6A7B8C9D0'", "not the key itself"),
            ("[models.gpt-5.5]\nprovider = 'openai'", "needs quotes"),
            ("providers.meta.cap = nan", "number of dollars"),
            ("providers.meta.kap = 1", "unknown field `kap`"),
            ("models.mine.provider = 'mtea'", "unknown provider"),
            ("models.spark.price = { input = -1, output = 1 }", "from 0 up"),
            ("version = 2", "version = 1"),
        ] {
            let error = Catalogue::with("own", own).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        }
    }
}
