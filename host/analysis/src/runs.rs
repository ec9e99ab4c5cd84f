//! Parts a table's rows into runs, each of which has its own initial values.

use std::str::FromStr;

use sealab_sdk::law::Dataset;
use sealab_sdk::{Error, Result, Series, Trial, Values};

use crate::binding::{Selection, Variable};

/// A gap in time is this many times as long as every interval near it.
const GAP: f64 = 4.5;
const NEAR: usize = 3;
const MIN_ROWS: usize = 5;
/// Beyond this, gaps are more likely lost readings than new runs.
const MAX_RUNS_UNASKED: usize = 15;
/// Runs are not parted for a law that leaves only this share of the variance unexplained.
pub(crate) const SMALL_MISFIT: f64 = 1e-3;
/// More initial values always fit better, so they must fit this many times better.
const DECISIVE: f64 = 10.0;

/// What a gap in time means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gaps {
    /// `Join`, unless `Split` fits ten times better.
    #[default]
    Auto,
    /// The motion went on unseen.
    Join,
    /// A new run begins.
    Split,
}

/// Readings whose times, if they have any, count from `origin`.
#[derive(Clone)]
pub(crate) struct Run {
    pub origin: f64,
    pub data: Dataset,
}

impl Gaps {
    /// The result of `attempt`, which is told whether to split at gaps.
    pub(crate) fn settle<T>(
        self,
        tables: &[&Selection<'_>],
        attempt: impl Fn(bool) -> Result<T>,
        misfit: impl Fn(&T) -> f64,
    ) -> Result<T> {
        let first = attempt(self == Self::Split);
        let joined = first.as_ref().map_or(f64::INFINITY, &misfit);
        let could_split = |table: &&Selection<'_>| {
            let count = |split| table.stretches(split).map_or(0, |stretches| stretches.len());
            (count(false) + 1..=MAX_RUNS_UNASKED).contains(&count(true))
        };
        if self != Self::Auto || joined < SMALL_MISFIT || !tables.iter().any(could_split) {
            return first;
        }
        match attempt(true) {
            Ok(split) if DECISIVE * misfit(&split) < joined => Ok(split),
            _ => first,
        }
    }
}

impl Selection<'_> {
    /// The rows that have a reading, and all that the law needs to predict it.
    pub fn rows(&self) -> Vec<usize> {
        let is_usable = |&row: &usize| {
            let has = |variable: &Variable<'_>| variable.values[row].is_finite();
            self.observed.iter().any(has) && self.inputs.iter().chain(&self.time).all(has)
        };
        (0..self.table.lines.len()).filter(is_usable).collect()
    }

    /// Every row as a setting of the inputs, in no order.
    pub fn at_settings(&self) -> Run {
        let rows = self.rows();
        let mut settings = select(self.inputs.iter().chain(&self.time), &rows);
        if settings.is_empty() {
            // A trial counts its rows by its settings.
            settings.insert("t".into(), vec![0.0; rows.len()].into());
        }
        let data = Dataset::new(Trial::Static { settings }, select(&self.observed, &rows));
        Run { origin: 0.0, data }
    }

    /// A run begins where time starts again and, with `split`, after each gap.
    pub fn in_time(&self, split: bool) -> Result<Vec<Run>> {
        self.stretches(split)?.iter().map(|rows| self.run(rows)).collect()
    }

    pub fn run(&self, rows: &[usize]) -> Result<Run> {
        let times = self.times();
        let origin = times[rows[0]];
        let control = |input: &Variable<'_>| {
            let value = input.values[rows[0]];
            let Some(&row) = rows.iter().find(|&&row| input.values[row] != value) else {
                return Ok((input.name.clone(), value));
            };
            let name = &input.name;
            Err(self
                .error(
                    row,
                    format!("the law's dynamics read the column `{name}`, which changes here"),
                )
                .hint(format!(
                    "give `{name}` a formula or dynamics, or use another name for a constant"
                )))
        };
        let controls: Values = self.inputs.iter().map(control).collect::<Result<_>>()?;
        let times = rows.iter().map(|&row| times[row] - origin).collect();
        let data = Dataset::new(Trial::Timed { controls, times }, select(&self.observed, rows));
        Ok(Run { origin, data })
    }

    pub fn times(&self) -> &[f64] {
        self.time.as_ref().map_or(&[], |time| &time.values[..])
    }

    pub fn stretches(&self, split: bool) -> Result<Vec<Vec<usize>>> {
        let (rows, times) = (self.rows(), self.times());
        if self.time.is_none() || rows.is_empty() {
            return Err(
                Error::invalid("no row has both a time and a reading").within(&self.table.label)
            );
        }
        let rising: Vec<&[usize]> = rows.chunk_by(|&a, &b| times[a] <= times[b]).collect();
        // Two rows out of order also make time go back, but not to where it began. One mistyped
        // time may go that far, but the next row is then back where it was.
        let restarts = |[a, b]: &[&[usize]; 2]| {
            a.len().min(b.len()) >= MIN_ROWS
                && times[b[0]] < times[a[a.len() / 2]]
                && times[b[1]] < times[a[a.len() - 1]]
        };
        if let Some([before, after]) = rising.array_windows().find(|pair| !restarts(pair)) {
            let (from, to) = (times[before[before.len() - 1]], times[after[0]]);
            return Err(self
                .error(after[0], format!("time goes back, from {from} to {to}"))
                .hint("mend that time, sort the rows, or choose another column with `--time`"));
        }
        let parts = |rows| if split { between_gaps(rows, times) } else { vec![rows] };
        Ok(rising.into_iter().flat_map(parts).map(<[usize]>::to_vec).collect())
    }

    fn error(&self, row: usize, message: String) -> Error {
        Error::invalid(format!("line {}: {message}", self.table.lines[row]))
            .within(&self.table.label)
    }
}

impl Run {
    pub fn times(&self) -> &[f64] {
        match &self.data.trial {
            Trial::Timed { times, .. } => times,
            Trial::Static { .. } => &[],
        }
    }

    pub fn duration(&self) -> f64 {
        self.times().last().copied().unwrap_or(0.0)
    }
}

/// Eight ticks to the usual interval between readings, as in a universe, within what a run allows.
pub(crate) fn tick_rate(runs: &[Run]) -> Option<f64> {
    const TICKS: [f64; 2] = [480.0, 900_000.0];
    let longest = runs.iter().max_by(|a, b| a.duration().total_cmp(&b.duration()))?;
    let intervals = longest.times().array_windows().map(|[a, b]| b - a);
    let usual = crate::smooth::median(intervals.filter(|interval| *interval > 0.0).collect())?;
    let [fewest, most] = TICKS.map(|ticks| ticks / longest.duration());
    Some((8.0 / usual).max(fewest).min(most))
}

fn select<'a>(variables: impl IntoIterator<Item = &'a Variable<'a>>, rows: &[usize]) -> Series {
    let column = |variable: &Variable<'_>| (variable.name.clone(), variable.values.select(rows));
    variables.into_iter().map(column).collect()
}

fn between_gaps<'a>(rows: &'a [usize], times: &[f64]) -> Vec<&'a [usize]> {
    let interval = |index: usize| times[rows[index]] - times[rows[index - 1]];
    let (mut parts, mut first) = (Vec::new(), 0);
    for index in MIN_ROWS..(rows.len() + 1).saturating_sub(MIN_ROWS) {
        let near = (1..=NEAR).flat_map(|step| [interval(index - step), interval(index + step)]);
        let longest = near.fold(0.0, f64::max);
        if index - first >= MIN_ROWS && longest > 0.0 && interval(index) > GAP * longest {
            parts.push(&rows[first..index]);
            first = index;
        }
    }
    parts.push(&rows[first..]);
    parts
}

impl FromStr for Gaps {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "join" => Ok(Self::Join),
            "split" => Ok(Self::Split),
            _ => Err(Error::invalid("expected `auto`, `join` or `split`")),
        }
    }
}
