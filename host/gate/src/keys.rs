//! Providers' keys, from the environment or else from `.env` in the working folder.

use std::path::Path;

use sealab_registry::read_text;
use sealab_sdk::{Error, Result};

const FILE: &str = ".env";

/// The value of this variable, if it has one. No error holds any part of the file.
pub fn find_key(variable: &str) -> Result<Option<String>> {
    let key = match std::env::var(variable) {
        Ok(key) if !key.trim().is_empty() => key,
        _ if Path::new(FILE).is_file() => in_file(&read_text(Path::new(FILE))?, variable)?,
        _ => return Ok(None),
    };
    match key.trim() {
        "" => Ok(None),
        key if key.chars().all(|c| c.is_ascii_graphic()) => Ok(Some(key.into())),
        _ => Err(Error::invalid(format!("{variable} holds a character that no key has"))
            .hint("copy the key again, without spaces or curly quotes")),
    }
}

/// Other programs' lines may be in another dialect, so only those that name the variable are read.
fn in_file(text: &str, variable: &str) -> Result<String> {
    let mut key = String::new();
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let name = line.trim().trim_start_matches("export ").split(['=', ':']).next();
        if name.map(str::trim) == Some(variable) {
            let unreadable = || {
                Error::invalid(format!("line {number} of {FILE} cannot be read"))
                    .hint(format!("write it as {variable}=the-key"))
            };
            let pair = dotenvy::from_read_iter(line.as_bytes()).next().and_then(Result::ok);
            key = pair.ok_or_else(unreadable)?.1;
        }
    }
    Ok(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_people_write_it() {
        for text in [
            "KEY=abc",
            "\u{feff}KEY=abc\r\n",
            "export KEY='abc' # mine\n",
            "OTHER=it's odd\nMY_KEY=no\n# KEY=old\nKEY = \"abc\"\n",
        ] {
            assert_eq!(in_file(text, "KEY").unwrap(), "abc", "{text}");
        }
        let error = in_file("\nKEY='secret", "KEY").unwrap_err().to_string();
        assert!(error.contains("line 2") && !error.contains("secret"));
    }
}
