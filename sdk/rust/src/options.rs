//! The options that follow a plugin's name, as in `noisy_oracle:sigma=1`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::{Error, Result};

/// A plugin takes the options that it knows, and the host refuses any that are left.
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: BTreeMap<String, String>,
    known: Vec<String>,
}

impl Options {
    pub fn new(given: BTreeMap<String, String>) -> Self {
        Self { given, known: Vec::new() }
    }

    /// The value of an option, if the user gave it.
    pub fn take<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>> {
        self.known.push(name.into());
        let parse = |text: String| {
            text.parse()
                .map_err(|cause| Error::invalid(format!("bad option `{name}={text}`: {cause}")))
        };
        self.given.remove(name).map(parse).transpose()
    }

    /// Refuses options that nothing took.
    pub fn finish(self) -> Result<()> {
        self.given
            .keys()
            .next()
            .map_or(Ok(()), |name| Err(Error::unknown("option", name, self.known)))
    }
}
