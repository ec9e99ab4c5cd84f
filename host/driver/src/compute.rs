//! Meters what the lab computes for a scientist, and the scientist's time.

use std::cell::Cell;
use std::time::{Duration, Instant};

use sealab_sdk::{Batch, Error, Limits, Model, Result, Runs, Trial};

const MAX_TRIALS: usize = 256;
/// The most numbers that one batch may ask for.
const MAX_VALUES: usize = 20_000_000;
/// The most rows that one batch may ask for, times the operations of its law.
const MAX_WORK: usize = 1_000_000_000;
/// The clock is read after so many runs that their operations add up to about this.
const OPERATIONS_AT_ONCE: usize = 30_000;

pub(crate) struct Meter {
    limits: Limits,
    observables: usize,
    deadline: Instant,
    runs: Cell<u64>,
}

impl Meter {
    pub fn new(limits: Limits, observables: usize) -> Self {
        Self {
            limits,
            observables,
            deadline: Instant::now() + Duration::from_secs_f64(limits.time),
            runs: Cell::new(0),
        }
    }

    /// Gives back time that the host took, such as a slow sensor's.
    pub fn refund(&mut self, time: Duration) {
        self.deadline += time;
    }

    /// A [`Closed`](sealab_sdk::ErrorKind::Closed) error once time or allowance is spent.
    pub fn check(&self) -> Result<()> {
        let Limits { time, allowance, .. } = self.limits;
        if Instant::now() >= self.deadline {
            return Err(Error::closed(format!("the scientist's {time} s ran out")));
        }
        if self.runs.get() > allowance {
            return Err(Error::closed(format!(
                "the allowance of {allowance} simulated runs is spent"
            )));
        }
        Ok(())
    }

    /// Runs a scientist's batch, if it is within the limits. `operations` is the size of the law.
    pub fn simulate(&self, model: &dyn Model, operations: usize, batch: &Batch) -> Result<Runs> {
        let Batch { constants, trials, tolerance } = batch;
        self.admit(batch, operations)?;
        let runs_at_once = (OPERATIONS_AT_ONCE / operations).clamp(1, MAX_TRIALS);
        if constants.len() * trials.len() <= runs_at_once {
            return model.simulate(batch);
        }
        let mut runs = vec![Vec::new(); constants.len()];
        let sets_at_once = (runs_at_once / trials.len()).max(1);
        for (sets, runs) in constants.chunks(sets_at_once).zip(runs.chunks_mut(sets_at_once)) {
            for trials in trials.chunks(runs_at_once) {
                self.check()?;
                let part = Batch {
                    constants: sets.to_vec(),
                    trials: trials.to_vec(),
                    tolerance: *tolerance,
                };
                runs.iter_mut()
                    .zip(model.simulate(&part)?)
                    .for_each(|(all, more)| all.extend(more));
            }
        }
        Ok(runs)
    }

    fn admit(
        &self,
        Batch { constants, trials, tolerance }: &Batch,
        operations: usize,
    ) -> Result<()> {
        let rows: usize = trials.iter().map(|trial| trial.rows().max(1)).sum();
        if trials.len() > MAX_TRIALS
            || rows.saturating_mul(constants.len()).saturating_mul(self.observables) > MAX_VALUES
        {
            return Err(Error::invalid(format!(
                "a batch has at most {MAX_TRIALS} trials, and gives at most {MAX_VALUES} numbers"
            )));
        }
        if (rows * constants.len()).saturating_mul(operations) > MAX_WORK {
            return Err(Error::invalid("the batch is too large for so long a law")
                .hint("ask for fewer rows at a time"));
        }
        trials.iter().try_for_each(Trial::check)?;
        // Recorded readings may go on for longer than any test.
        let longest = Limits::LONGEST_RUN.max(2.0 * self.limits.seconds);
        let too_long = |trial: &Trial| matches!(trial, Trial::Timed { times, .. } if times.last() > Some(&longest));
        if trials.iter().any(too_long) || tolerance.is_some_and(f64::is_nan) {
            return Err(Error::invalid(format!(
                "a run ends by t = {longest}, and its tolerance is a number"
            )));
        }
        self.runs.set(self.runs.get() + (constants.len() * trials.len()) as u64);
        self.check()
    }
}
