//! Reads the TOML files that people write.

use serde::de::DeserializeOwned;

use crate::law::Source;
use crate::{Error, Result};

/// The longest universe file or manifest, in bytes.
pub const MAX_FILE_BYTES: usize = 1 << 20;

/// Errors point into the text as those in a law do. `label` names the file in them.
pub fn read_toml<T: DeserializeOwned>(label: &str, text: &str) -> Result<T> {
    if text.len() > MAX_FILE_BYTES {
        return Err(Error::invalid(format!("a file has at most {MAX_FILE_BYTES} bytes")));
    }
    toml::from_str(text).map_err(|error| {
        Source::new(label, text).error(error.span().unwrap_or_default(), error.message())
    })
}
