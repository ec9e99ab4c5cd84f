//! The spending of all this user's runs: an append-only file that each reads and writes under a lock.
//!
//! A call's worst case is written before it is sent, and its cost when that is known. So a call
//! that is cut off, or whose process dies, stays counted at its worst.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use jiff::Timestamp;
use sealab_episode::Tokens;
use sealab_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Model;

const FORMAT: u32 = 1;

pub(crate) struct Book {
    path: PathBuf,
    purse: Purse,
    state: Mutex<State>,
}

/// What a run may spend.
#[derive(Clone, Debug)]
pub struct Purse {
    /// In US dollars.
    pub cap: f64,
    /// Runs with the same name, one after another, share the cap.
    pub name: Option<String>,
}

impl From<f64> for Purse {
    fn from(cap: f64) -> Self {
        Self { cap, name: None }
    }
}

/// All that was spent on one model.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Total {
    pub provider: String,
    pub model: String,
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub frames: u64,
    pub usd: f64,
    /// The part of `usd` that is only the worst case of calls that never reported their cost.
    pub unconfirmed_usd: f64,
}

/// What one run has been charged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paid {
    pub usd: f64,
    pub unconfirmed_usd: f64,
}

/// Room under the caps for one call. Unless it is settled, all of it counts as spent.
pub(crate) struct Reservation<'a> {
    book: &'a Book,
    line: Line,
}

#[derive(Default)]
struct State {
    /// How much of the file the totals hold, in bytes.
    read: u64,
    totals: BTreeMap<(String, String), Total>,
    unsettled: HashMap<u64, f64>,
    /// This run's calls that are under way, with their providers and worst cases.
    pending: HashMap<u64, (String, f64)>,
    paid_by_run: Paid,
    /// What each named purse has paid or reserved.
    purses: HashMap<String, f64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Line {
    version: u32,
    time: Timestamp,
    /// Where in the file the call was reserved.
    call: u64,
    provider: String,
    model: String,
    usd: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    purse: Option<String>,
    /// Only in the line that settles the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tokens: Option<Tokens>,
}

impl Book {
    pub fn new(path: PathBuf, purse: Purse) -> Self {
        Self { path, purse, state: Mutex::default() }
    }

    /// `None` if there may be room once this run's other calls are settled. An error if not.
    pub fn reserve(&self, model: &Model, cap: f64, usd: f64) -> Result<Option<Reservation<'_>>> {
        let mut state = self.state();
        let mut file = self.lock(&mut state)?;
        let provider = &model.provider;
        let pending = |of: Option<&String>| {
            let calls = state.pending.values().filter(|(own, _)| of.is_none_or(|of| of == own));
            calls.fold(0.0, |sum, (_, usd)| sum + usd)
        };
        let spent_here = state.totals.values().filter(|total| total.provider == *provider);
        let spent_here = spent_here.fold(-pending(Some(provider)), |sum, total| sum + total.usd);
        let of_purse = |name| (state.purses.get(name).unwrap_or(&0.0) - pending(None)).max(0.0);
        let caps = [
            (
                self.purse.cap,
                self.purse.name.as_ref().map_or(state.paid_by_run.usd, of_purse),
                pending(None),
                self.purse
                    .name
                    .as_ref()
                    .map_or("this run", |_| "this study, or this shard's share of it,")
                    .into(),
                "`--max-usd`".into(),
            ),
            (
                cap,
                spent_here.max(0.0),
                pending(Some(provider)),
                format!("`{provider}`"),
                format!("`cap` under `[providers.{provider}]` in models.toml"),
            ),
        ];
        let mut must_wait = false;
        for (cap, spent, pending, whose, setting) in caps.into_iter().filter(|_| usd > 0.0) {
            if spent + usd > cap {
                let is_shared =
                    whose.starts_with('`') && state.unsettled.len() > state.pending.len();
                let others =
                    if is_shared { " or reserved for calls that have not reported" } else { "" };
                return Err(Error::failed(format!(
                    "the spending cap of {whose} is ${}: ${spent:.4} is spent{others}, and the next call could cost ${usd:.4}", (cap * 1e4).round() / 1e4
                ))
                .hint(format!("raise {setting}, and run this again; what was bought is replayed for nothing")));
            }
            must_wait |= spent + pending + usd > cap;
        }
        if must_wait {
            return Ok(None);
        }
        let line = Line {
            version: FORMAT,
            time: Timestamp::now(),
            call: state.read,
            provider: provider.clone(),
            model: model.id.clone(),
            usd,
            purse: self.purse.name.clone(),
            tokens: None,
        };
        self.append(&mut file, &line)?;
        state.pending.insert(line.call, (provider.clone(), usd));
        Ok(Some(Reservation { book: self, line }))
    }

    pub fn paid_by_run(&self) -> Paid {
        self.state().paid_by_run
    }

    pub fn totals(&self) -> Result<Vec<Total>> {
        let mut state = self.state();
        self.lock(&mut state)?;
        Ok(state.totals.values().cloned().collect())
    }

    /// Keeps other processes out until the file is dropped, and reads what is new in it.
    fn lock(&self, state: &mut State) -> Result<File> {
        let mut catch_up = || -> io::Result<File> {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = File::options().read(true).append(true).create(true).open(&self.path)?;
            file.lock()?;
            if file.metadata()?.len() < state.read {
                return Err(io::Error::other("it was cut or replaced during this run"));
            }
            file.seek(SeekFrom::Start(state.read))?;
            let (mut reader, mut text) = (BufReader::new(&file), String::new());
            while reader.read_line(&mut text)? > 0 && text.ends_with('\n') {
                state.add(serde_json::from_str(&text)?)?;
                state.read += std::mem::take(&mut text).len() as u64;
            }
            // Half a line is a write that failed, and no call is sent after one.
            if !text.is_empty() {
                file.set_len(state.read)?;
            }
            Ok(file)
        };
        catch_up().map_err(|cause| self.failure(cause))
    }

    fn append(&self, file: &mut File, line: &Line) -> Result<()> {
        let text = serde_json::to_string(line).expect("a line is JSON") + "\n";
        file.write_all(text.as_bytes()).map_err(|cause| self.failure(cause))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while holding the book")
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::failed(format!("cannot keep the spending in {}: {cause}", self.path.display()))
            .hint("mend that file, or move it away to count from zero")
    }
}

impl State {
    fn add(
        &mut self,
        Line { version, call, provider, model, usd, purse, tokens, .. }: Line,
    ) -> io::Result<()> {
        if version != FORMAT {
            return Err(io::Error::other(format!("it has a line of version {version}")));
        }
        let blank = Total { provider: provider.clone(), model: model.clone(), ..Total::default() };
        let total = self.totals.entry((provider, model)).or_insert(blank);
        let worst = match tokens {
            Some(_) => self.unsettled.remove(&call),
            None => self.unsettled.insert(call, usd),
        };
        let (worst, known) = (worst.unwrap_or(0.0), tokens.unwrap_or_default());
        purse.into_iter().for_each(|name| *self.purses.entry(name).or_default() += usd - worst);
        total.usd = (total.usd + usd - worst).max(0.0);
        total.unconfirmed_usd =
            (total.unconfirmed_usd + if tokens.is_some() { -worst } else { usd }).max(0.0);
        total.calls += u64::from(tokens.is_none());
        total.input_tokens = total.input_tokens.saturating_add(known.input);
        total.output_tokens = total.output_tokens.saturating_add(known.output);
        total.frames = total.frames.saturating_add(known.frames);
        Ok(())
    }
}

impl Reservation<'_> {
    pub fn settle(mut self, tokens: Tokens, usd: f64) -> Result<()> {
        let mut state = self.book.state();
        let line = Line { time: Timestamp::now(), usd, tokens: Some(tokens), ..self.line.clone() };
        self.book.append(&mut self.book.lock(&mut state)?, &line)?;
        self.line = line;
        self.close(&mut state);
        Ok(())
    }

    fn close(&self, state: &mut State) {
        if state.pending.remove(&self.line.call).is_some() {
            state.paid_by_run.usd += self.line.usd;
            state.paid_by_run.unconfirmed_usd += self.line.tokens.map_or(self.line.usd, |_| 0.0);
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.close(&mut self.book.state());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_share_a_providers_cap_and_a_lost_call_counts_at_its_worst() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("spend.jsonl");
        let [first, second] = [0; 2].map(|_| Book::new(path.clone(), 100.0.into()));
        let model = Model { provider: "acme".into(), id: "m".into(), ..Model::default() };

        let under_way = first.reserve(&model, 10.0, 6.0).unwrap().unwrap();
        assert!(first.reserve(&model, 10.0, 6.0).unwrap().is_none());
        assert!(second.reserve(&model, 10.0, 6.0).is_err());
        under_way.settle(Tokens { output: 7, ..Tokens::default() }, 1.0).unwrap();
        drop(second.reserve(&model, 10.0, 6.0).unwrap().unwrap());

        File::options().append(true).open(&path).unwrap().write_all(b"{\"version\":1,").unwrap();
        assert!(first.reserve(&model, 10.0, 3.5).is_err());
        let total = Book::new(path, 0.0.into()).totals().unwrap().remove(0);
        assert_eq!(
            (total.calls, total.output_tokens, total.usd, total.unconfirmed_usd),
            (2, 7, 7.0, 6.0)
        );
        assert_eq!((first.paid_by_run().usd, second.paid_by_run().unconfirmed_usd), (1.0, 6.0));
    }
}
