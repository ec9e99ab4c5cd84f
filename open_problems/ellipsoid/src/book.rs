//! The trials and the seals in the ledger, which every step takes up where the last left off.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sealab_sdk::{Error, Notebook, Result, Value, json};
use serde::{Deserialize, Serialize};

use crate::commands::Effort;
use crate::predictors::Predictor;
use crate::threshold::{Curve, Threshold};
use crate::trials::{self, Trial};

/// The most work that a crash can lose.
const BETWEEN_RECORDS: Duration = Duration::from_secs(2);
const VERDICTS: [(char, Option<bool>); 3] = [('+', Some(true)), ('-', Some(false)), ('?', None)];

pub struct Book<'a> {
    pub notebook: &'a Notebook<'a>,
    /// By dimension and seed.
    trials: BTreeMap<(usize, u64), Vec<Trial>>,
    pub seals: Vec<Sealed>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sealed {
    pub d: usize,
    pub predictor: String,
    pub n50: f64,
    pub width: f64,
    basis: Value,
}

/// Trials that follow those recorded before.
#[derive(Serialize, Deserialize)]
struct Batch {
    d: usize,
    seed: u64,
    n: Vec<usize>,
    verdicts: String,
    iterations: Vec<usize>,
}

impl<'a> Book<'a> {
    pub fn open(notebook: &'a Notebook<'a>) -> Result<Self> {
        let mut book = Self { notebook, trials: BTreeMap::new(), seals: Vec::new() };
        let unreadable =
            |cause| Error::failed(format!("its ledger holds an entry of another kind: {cause}"));
        let earlier = notebook.resume("")?;
        for note in earlier.seals {
            book.seals.push(serde_json::from_value(note.value).map_err(unreadable)?);
        }
        for note in earlier.records {
            let Batch { d, seed, n, verdicts, iterations } =
                serde_json::from_value(note.value).map_err(unreadable)?;
            let fits = verdicts.chars().map(|sign| {
                VERDICTS.iter().find(|(own, _)| *own == sign).and_then(|(_, fits)| *fits)
            });
            let batch = n
                .into_iter()
                .zip(fits)
                .zip(iterations)
                .map(|((count, fits), iterations)| Trial { count, fits, iterations });
            book.trials.entry((d, seed)).or_default().extend(batch);
        }
        Ok(book)
    }

    /// The first trials of a seed. Only those that the ledger lacks are solved.
    pub fn measure(&mut self, d: usize, effort: Effort) -> Result<&[Trial]> {
        let Effort { trials: wanted, seed, .. } = effort;
        let (notebook, known) = (self.notebook, self.trials.entry((d, seed)).or_default());
        let (mut recorded, mut since, doing) = (known.len(), Instant::now(), format!("d = {d}"));
        trials::run(
            d,
            |index| trials::count_of(d, index),
            known.len()..wanted,
            effort,
            |trial| {
                known.push(trial);
                if known.len() == wanted || since.elapsed() > BETWEEN_RECORDS {
                    let new = &known[recorded..];
                    let sign = |trial: &Trial| {
                        VERDICTS.iter().find(|(_, fits)| *fits == trial.fits).map(|(sign, _)| *sign)
                    };
                    let (n, iterations) =
                        new.iter().map(|trial| (trial.count, trial.iterations)).unzip();
                    notebook.record(
                        &label(d),
                        json!(Batch {
                            d,
                            seed,
                            n,
                            verdicts: new.iter().filter_map(sign).collect(),
                            iterations
                        }),
                    )?;
                    (recorded, since) = (known.len(), Instant::now());
                }
                notebook.progress(known.len(), wanted, &doing)
            },
        )?;
        Ok(&known[..wanted])
    }

    /// Trials that all have `count` points. They are part of no threshold, but they do measure `d`.
    pub fn probe(&self, d: usize, count: usize, effort: Effort) -> Result<Vec<Trial>> {
        let (mut done, none) = (
            Vec::new(),
            Batch {
                d,
                seed: effort.seed,
                n: Vec::new(),
                verdicts: String::new(),
                iterations: Vec::new(),
            },
        );
        self.notebook.record(&label(d), json!(none))?;
        trials::run(
            d,
            |_| count,
            0..effort.trials,
            effort,
            |trial| {
                done.push(trial);
                self.notebook.progress(done.len(), effort.trials, &label(d))
            },
        )?;
        Ok(done)
    }

    pub fn is_measured(&self, d: usize) -> bool {
        self.trials.keys().any(|(own, _)| *own == d)
    }

    /// Of every seed.
    pub fn trials(&self, d: usize) -> Vec<Trial> {
        self.trials
            .range((d, 0)..=(d, u64::MAX))
            .flat_map(|(_, trials)| trials.iter().copied())
            .collect()
    }

    /// Each dimension whose trials show a curve, from the smallest.
    pub fn thresholds(&self) -> Vec<Threshold> {
        let mut dimensions = Vec::from_iter(self.trials.keys().map(|(d, _)| *d));
        dimensions.dedup();
        dimensions
            .into_iter()
            .map(|d| Threshold::of(d, &self.trials(d)))
            .filter(|own| own.n50.is_finite())
            .collect()
    }

    pub fn sealed(&self, d: usize, predictor: &str) -> Option<&Sealed> {
        self.seals.iter().find(|own| own.d == d && own.predictor == predictor)
    }

    /// Leaves out what this predictor has sealed already.
    pub fn seal(
        &mut self,
        Predictor { name, basis, curves }: Predictor,
        targets: &[usize],
    ) -> Result<()> {
        for (&d, Curve { centre, width }) in targets.iter().zip(curves) {
            if self.sealed(d, &name).is_none() {
                let sealed =
                    Sealed { d, predictor: name.clone(), n50: centre, width, basis: basis.clone() };
                self.notebook.seal(&format!("{}/{name}", label(d)), json!(sealed))?;
                self.seals.push(sealed);
            }
        }
        Ok(())
    }
}

impl Sealed {
    pub fn curve(&self) -> Curve {
        Curve { centre: self.n50, width: self.width }
    }
}

fn label(dimension: usize) -> String {
    format!("d = {dimension}")
}
