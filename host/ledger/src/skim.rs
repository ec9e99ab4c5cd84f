//! Reads lines as they stand, with no check of their chain.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use sealab_sdk::Value;
use serde::Deserialize;

use crate::MAX_BYTES;
use crate::read::{lines, own_hash};

/// Enough for the last two lines of most ledgers.
const USUAL_TAIL: u64 = 4096;

#[derive(Deserialize)]
pub struct Line {
    pub time: String,
    pub kind: String,
    #[serde(default)]
    pub payload: Value,
    pub hash: String,
    /// Whether it matches its own hash.
    #[serde(skip)]
    pub is_intact: bool,
}

/// `None` for each that is no entry.
pub fn lines_of(text: &str) -> impl Iterator<Item = Option<Line>> {
    lines(text).map(|line| {
        Some(Line { is_intact: own_hash(line).is_some(), ..serde_json::from_str(line).ok()? })
    })
}

/// The first line of a file and its last two, without reading those between.
pub fn ends_of(path: &Path) -> Option<(Line, Vec<Line>)> {
    let file = File::open(path).ok()?;
    let (length, mut first) = (file.metadata().ok()?.len(), String::new());
    BufReader::new((&file).take(MAX_BYTES))
        .read_line(&mut first)
        .ok()
        .filter(|_| length <= MAX_BYTES)?;
    let (first, mut size) = (lines_of(&first).next()??, USUAL_TAIL);
    loop {
        let mut tail = vec![0; size.min(length) as usize];
        file.read_exact_at(&mut tail, length.saturating_sub(size)).ok()?;
        let last = Vec::from_iter(tail.trim_ascii_end().rsplitn(3, |byte| *byte == b'\n'));
        if last.len() == 3 || size >= length {
            return Some((
                first,
                last.iter()
                    .take(2)
                    .rev()
                    .filter_map(|line| lines_of(str::from_utf8(line).ok()?.trim_end()).next()?)
                    .collect(),
            ));
        }
        size *= 8;
    }
}
