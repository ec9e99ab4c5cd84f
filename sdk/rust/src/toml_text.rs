//! Reads the TOML files that people write.

use serde::de::DeserializeOwned;

use crate::law::Source;
use crate::{Error, Result};

/// The longest universe file or manifest, in bytes.
pub const MAX_FILE_BYTES: usize = 1 << 20;
const TYPOGRAPHY: [char; 5] = ['“', '”', '‘', '’', '\u{a0}'];

/// Errors point into the text as those in a law do. `label` names the file in them.
pub fn read_toml<T: DeserializeOwned>(label: &str, text: &str) -> Result<T> {
    if text.len() > MAX_FILE_BYTES {
        return Err(Error::invalid(format!("a file has at most {MAX_FILE_BYTES} bytes")));
    }
    let locate = |error: toml::de::Error| {
        let span = error.span().unwrap_or_default();
        let line = text.lines().nth(text[..span.start].matches('\n').count()).unwrap_or_default();
        let error = Source::new(label, text).error(span, error.message());
        match line.contains(TYPOGRAPHY) {
            true => {
                error.hint("the line has curly quotes or a no-break space; retype them plainly")
            }
            false => error,
        }
    };
    let read = toml::from_str(text).map_err(locate)?;
    // Reading from text takes `[0,4, 0,9]` for the pair `[0, 4]`. Reading from a table does not.
    let again = text.parse::<toml::Table>().map_err(locate)?.try_into::<T>().map(drop);
    match again.map_err(|error| error.to_string()) {
        Err(cause) if cause.contains("fewer elements") => {
            let key = cause.lines().nth(1).unwrap_or_default();
            Err(Error::invalid(format!("{label}: a list has too many items {key}"))
                .hint("a decimal has a point, not a comma"))
        }
        _ => Ok(read),
    }
}
