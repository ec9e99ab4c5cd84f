//! What one shard has played: a ledger for each episode, and a line for each that has ended.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sealab_episode::Entry;
use sealab_ledger::{Chain, read_text};
use sealab_sdk::{Error, Result};

use crate::Row;
use crate::folder::at;
use crate::row::FORMAT;

const ROWS: &str = "rows.ndjson";
const LEDGERS_IN_A_FOLDER: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Journal(pub(crate) PathBuf);

/// After a write has failed it takes no more, so that only its last line can be cut short.
pub(crate) struct Pen {
    path: PathBuf,
    file: Mutex<Result<File>>,
}

impl Journal {
    pub(crate) fn name(&self) -> String {
        self.0.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub(crate) fn rows_path(&self) -> PathBuf {
        self.0.join(ROWS)
    }

    pub(crate) fn ledger_path(&self, episode: usize) -> PathBuf {
        self.0.join(format!("{}/{episode}.jsonl", episode / LEDGERS_IN_A_FOLDER))
    }

    pub fn ledger(&self, episode: usize) -> Result<Chain<Entry>> {
        let path = self.ledger_path(episode);
        read_text(&path)
            .and_then(|text| Chain::parse(&text))
            .map_err(|error| error.within(path.display()))
    }

    /// Hands over each row of a study of so many `episodes`, and gives the bytes that they take.
    /// A last line that a crash cut short is no row.
    pub fn read(&self, episodes: usize, mut take: impl FnMut(Row) -> Result<()>) -> Result<u64> {
        let path = self.rows_path();
        let mut reader = match File::open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(0),
            file => BufReader::new(file.map_err(at(&path))?),
        };
        let (mut line, mut bytes) = (Vec::new(), 0);
        for number in 1.. {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(at(&path))?;
            if !line.ends_with(b"\n") {
                break;
            }
            let damaged = |why: String| {
                Error::failed(format!("line {number} of {} is damaged: {why}", path.display()))
            };
            match serde_json::from_slice::<Row>(&line)
                .map_err(|cause| damaged(cause.to_string()))?
            {
                row if row.version != FORMAT => {
                    return Err(damaged(format!("its version is {}", row.version)));
                }
                row if row.episode >= episodes => {
                    return Err(damaged("the study has no such episode".into()));
                }
                row => take(row)?,
            }
            bytes += line.len() as u64;
        }
        Ok(bytes)
    }

    /// For its one writer, which has found `length` bytes of whole lines.
    pub(crate) fn pen(&self, length: u64) -> Result<Pen> {
        let path = self.rows_path();
        let file = File::options().append(true).create(true).open(&path);
        let file = file.and_then(|file| file.set_len(length).map(|()| file)).map_err(at(&path))?;
        Ok(Pen { path, file: Mutex::new(Ok(file)) })
    }

    /// The ledger of an episode that was graded just before a crash. Any other is kept under a
    /// new name, so that the episode can be played again.
    pub(crate) fn salvage(&self, episode: usize) -> Result<Option<Chain<Entry>>> {
        let path = self.ledger_path(episode);
        if !path.exists() {
            return Ok(None);
        }
        let whole = self
            .ledger(episode)
            .ok()
            .filter(|chain| matches!(chain.entries.last(), Some(Entry::Reveal(_))));
        if whole.is_none() {
            set_aside(&path).map_err(at(&path))?;
        }
        Ok(whole)
    }
}

fn set_aside(path: &Path) -> io::Result<()> {
    let mut names = (1..).map(|attempt| path.with_extension(format!("attempt-{attempt}")));
    fs::rename(path, names.find(|name| !name.exists()).expect("numbers do not run out"))
}

impl Pen {
    pub fn write(&self, row: &Row) -> Result<()> {
        let line = serde_json::to_string(row).expect("a row is JSON") + "\n";
        let mut file = self.file.lock().expect("nothing panics while writing");
        let written = file.as_mut().map_err(|error| error.clone())?.write_all(line.as_bytes());
        written.map_err(at(&self.path)).inspect_err(|error| *file = Err(error.clone()))
    }
}
