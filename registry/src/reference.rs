//! How users name a plugin: `noisy_oracle:sigma=1`, or `./magnet.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use sealab_sdk::{Error, Result};

pub(crate) struct Reference<'a> {
    pub target: &'a str,
    pub options: BTreeMap<String, String>,
}

impl<'a> Reference<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        // A path may hold colons too, so the options begin after the longest path that exists.
        let mut colons = text.match_indices(':').map(|(at, _)| at).chain([text.len()]);
        let end = colons.clone().rfind(|&at| Path::new(&text[..at]).exists()).or(colons.next());
        let (target, rest) = text.split_at(end.unwrap_or(text.len()));

        let mut options = BTreeMap::new();
        for option in
            rest.get(1..).unwrap_or_default().split(',').filter(|option| !option.trim().is_empty())
        {
            let Some((name, value)) = option.split_once('=') else {
                return Err(Error::invalid(format!(
                    "the option `{option}` of `{target}` has no value"
                ))
                .hint("options follow the name, as in `noisy_oracle:sigma=1`"));
            };
            if options.insert(name.trim().to_owned(), value.trim().to_owned()).is_some() {
                return Err(Error::invalid(format!(
                    "the option `{name}` of `{target}` is given twice"
                )));
            }
        }
        Ok(Self { target, options })
    }
}
