//! A problem's ledger, which one run or many may write.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sealab_episode::{Entry, Exchange, Identity, Segmentation};
use sealab_ledger::{Chain, Writer};
use sealab_sdk::{
    Ask, Asked, Earlier, EpisodePlan, Error, Examination, Findings, Note, Result, Retest, Retested,
    Score, json,
};
use serde::{Deserialize, Serialize};

use crate::{Subject, Verified};

pub(super) const LEDGER: &str = "problem.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
pub(crate) enum Page {
    /// Begins each run.
    Problem {
        sealab: String,
        problem: Identity,
        arguments: Vec<String>,
    },
    Prediction(Note),
    Record(Note),
    Chat(Box<Exchange>),
    Episode {
        plan: EpisodePlan,
        score: Score,
        head: String,
    },
    Retest {
        retest: Retest,
        result: Retested,
        head: String,
    },
    Ask {
        ask: Box<Ask>,
        scientist: Identity,
        /// Its calls of models and of Python.
        entries: Vec<Entry>,
        asked: Asked,
    },
    Examination {
        examination: Examination,
        sensor: Identity,
        result_sha256: String,
        bought: Vec<Segmentation>,
    },
    Findings(Findings),
    Fault {
        reason: String,
    },
}

pub(super) struct Book {
    pub folder: PathBuf,
    pub ledger: Writer,
    labels: Labels,
    /// By the key of what was asked.
    retests: HashMap<String, Retested>,
    pub asked: HashMap<String, Asked>,
    _hold: File,
}

/// The labels that can no longer be sealed.
#[derive(Default)]
struct Labels {
    sealed: BTreeSet<String>,
    recorded: BTreeSet<String>,
}

impl Book {
    /// Goes on from whatever the folder holds, with `opening` as its first new page.
    pub fn open(folder: PathBuf, opening: &Page) -> Result<(Self, Earlier)> {
        let hold = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        let hold = hold.map_err(|cause| {
            Error::failed(format!("cannot write {}: {cause}", folder.display()))
        })?;
        hold.try_lock().map_err(|_| {
            Error::failed(format!("another run is using {}", folder.display()))
                .hint("wait for it, or give another `--out`")
        })?;
        let (ledger, pages) = Writer::resume(folder.join(LEDGER))?;
        let mut book = Self {
            folder,
            ledger,
            labels: Labels::default(),
            retests: HashMap::new(),
            asked: HashMap::new(),
            _hold: hold,
        };
        let mut earlier = Earlier::default();
        for page in pages {
            book.remember(&page)?;
            match (page, opening) {
                (Page::Prediction(note), _) => earlier.seals.push(note),
                (Page::Record(note), _) => earlier.records.push(note),
                (Page::Problem { problem, .. }, Page::Problem { problem: own, .. })
                    if problem.name != own.name =>
                {
                    return Err(Error::invalid(format!(
                        "{} belongs to the problem `{}`",
                        book.folder.display(),
                        problem.name
                    )));
                }
                _ => {}
            }
        }
        book.write(opening).map(|()| (book, earlier))
    }

    pub fn write(&mut self, page: &Page) -> Result<()> {
        self.remember(page)?;
        self.ledger.append(page)
    }

    pub fn result_of(&self, retest: &Retest) -> Option<&Retested> {
        self.retests.get(&key_of(retest))
    }

    pub fn path(&self) -> &Path {
        self.ledger.path()
    }

    fn remember(&mut self, page: &Page) -> Result<()> {
        match page {
            Page::Retest { retest, result, .. } => {
                drop(self.retests.insert(key_of(retest), result.clone()))
            }
            Page::Ask { ask, asked, .. } => drop(self.asked.insert(key_of(ask), asked.clone())),
            _ => {}
        }
        self.labels.admit(page)
    }
}

pub(super) fn key_of(value: &impl Serialize) -> String {
    sealab_registry::digest_of_text(&json!(value).to_string())
}

impl Labels {
    fn admit(&mut self, page: &Page) -> Result<()> {
        match page {
            Page::Record(Note { label, .. }) => drop(self.recorded.insert(label.clone())),
            Page::Prediction(Note { label, .. }) => {
                let subject = label.split('/').next().unwrap_or_default();
                if self.recorded.contains(label)
                    || self.recorded.contains(subject)
                    || !self.sealed.insert(label.clone())
                {
                    return Err(Error::invalid(format!(
                        "`{label}` cannot be sealed, as it is already sealed or recorded"
                    )));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

pub(crate) fn verify(Chain { entries, head }: Chain<Page>) -> Result<Verified> {
    let is_an_end = |page: &Page| matches!(page, Page::Findings(_) | Page::Fault { .. });
    if !entries.last().is_some_and(is_an_end) {
        return Err(Error::failed(
            "it stops before any findings: it was cut short, or its problem has yet to be resumed",
        ));
    }
    let mut labels = Labels::default();
    for (line, pair) in (2..).zip(entries.windows(2)) {
        // A run that was killed has no end, so a run may begin anywhere.
        let admitted = match is_an_end(&pair[0]) && !matches!(pair[1], Page::Problem { .. }) {
            true => Err(Error::failed("it is out of order")),
            false => labels.admit(&pair[1]),
        };
        admitted.map_err(|error| error.within(format!("line {line}")))?;
    }
    let has_findings = entries.iter().any(|page| matches!(page, Page::Findings(_)));
    Ok(Verified {
        head,
        entries: entries.len(),
        subject: if has_findings { Subject::Problem } else { Subject::Fault },
    })
}
