//! Fits a law's constants and initial values to one table.

use sealab_sdk::law::{self, Dataset, Fit, Law, Loss, Source, Spec, Unknown, substitute};
use sealab_sdk::{Error, ErrorKind, Result, Trial, Values};
use sealab_table::Table;

use crate::Fitted;
use crate::binding::{Binding, is_event, source, statements};
use crate::guess::{Slopes, match_slopes};
use crate::runs::{Gaps, Run, tick_rate};
use crate::search::{Sketch, Unknowns, fixed};
use crate::units::with_second_chances;

/// Controls that tell a law which run it is in, and the table's time at the start of that run.
const RUN: &str = "sealab_run";
const ORIGIN: &str = "sealab_origin";

#[derive(Clone, Debug)]
pub struct Request {
    pub law: String,
    /// For constants, and for initial values under names such as `x` and `x'`.
    pub guesses: Values,
    /// Constants and initial values that are not fitted.
    pub fixed: Values,
    pub loss: Loss,
    pub gaps: Gaps,
}

impl Request {
    /// Ordinary least squares, with nothing known.
    pub fn new(law: impl Into<String>) -> Self {
        let (guesses, fixed) = (Values::new(), Values::new());
        Self { law: law.into(), guesses, fixed, loss: Loss::Ordinary, gaps: Gaps::Auto }
    }

    fn unknown(&self, name: &str) -> Unknown {
        let free = Unknown { guess: self.guesses.get(name).copied(), range: None };
        self.fixed.get(name).copied().map_or(free, fixed)
    }
}

pub fn fit(table: &Table, request: &Request) -> Result<Fitted> {
    let binding = Binding::new(table, &request.law)?;
    let known = [binding.constants.clone(), binding.states()].concat();
    let mut given = request.guesses.keys().chain(request.fixed.keys());
    if let Some(name) = given.find(|name| !known.contains(name)) {
        return Err(Error::unknown("constant or initial value", name, &known));
    }
    let columns = &binding.columns;
    if !binding.dynamics.is_empty() {
        let attempt = |split| fit_runs(&binding, columns.in_time(split)?, request);
        return request.gaps.settle(&[columns], attempt, Fitted::misfit);
    }
    // In order of time, the search can begin with the early readings.
    let rows = columns.rows();
    let is_series = columns.inputs.is_empty()
        && columns.time.is_some()
        && !rows.is_empty()
        && rows.is_sorted_by_key(|&row| columns.times()[row]);
    let run = if is_series { columns.run(&rows)? } else { columns.at_settings() };
    fit_runs(&binding, vec![run], request)
}

/// The constant that stands for the initial value of a state in a run.
pub(crate) fn initial(run: usize, state: &str) -> String {
    format!("sealab_{run}_{}_{}", state.matches('\'').count(), state.trim_end_matches('\''))
}

fn fit_runs(binding: &Binding<'_>, mut runs: Vec<Run>, request: &Request) -> Result<Fitted> {
    for (index, Run { origin, data }) in runs.iter_mut().enumerate() {
        if let Trial::Timed { controls, .. } = &mut data.trial {
            controls.extend([(RUN.into(), index as f64), (ORIGIN.into(), *origin)]);
        }
    }
    let mut unknowns: Unknowns =
        binding.constants.iter().map(|name| (name.clone(), request.unknown(name))).collect();
    for state in binding.states() {
        unknowns.extend((0..runs.len()).map(|run| (initial(run, &state), request.unknown(&state))));
    }
    check_size(&unknowns, runs.len())?;
    let sketch = (runs[0].duration() > 0.0).then(|| Sketch::of(&runs));
    // Each wild start of a search costs all its ticks, and only events need one for every row.
    let has_events = statements(&binding.law).any(is_event);
    let paced = sketch.as_ref().filter(|_| !has_events).map_or(&runs, |sketch| &sketch.runs);
    let law = compile(binding, paced, &unknowns)?;
    if let Some(sketch) = sketch {
        let measured = guess(binding, &sketch, &mut unknowns);
        if !binding.dynamics.is_empty() || sketch.rhythm.is_some() {
            unknowns = sketch.approach(&law, &unknowns, &measured, request.loss);
        }
    }
    let (origins, data): (Vec<f64>, Vec<Dataset>) =
        runs.into_iter().map(|run| (run.origin, run.data)).unzip();
    let found = finish(binding, &law, &data, &unknowns, request)?;
    let runs = origins.into_iter().zip(data).map(|(origin, data)| Run { origin, data });
    Fitted::new(binding, &law, &Vec::from_iter(runs), &unknowns, &found)
}

fn finish(
    binding: &Binding<'_>,
    law: &Law,
    data: &[Dataset],
    unknowns: &Unknowns,
    request: &Request,
) -> Result<Fit> {
    // With no constants to find, there is no other valley to search for.
    let descend = if binding.constants.is_empty() { law::refine } else { law::fit };
    let inputs = binding.columns.inputs.iter().chain(&binding.columns.time);
    let extents = Vec::from_iter(inputs.map(|input| input.values.span()));
    let unguessed = binding.constants.iter().filter(|name| request.unknown(name).guess.is_none());
    let fit_from = |start: &Unknowns| descend(law, data, start, request.loss);
    let advice = "give better guesses with `--guess`, hold some with `--fix`, or simplify the law";
    with_second_chances(unknowns, &Vec::from_iter(unguessed), &extents, fit_from)
        .map_err(|error| if error.kind == ErrorKind::Failed { error.hint(advice) } else { error })
}

/// Fills in what guesses the readings suggest, and returns those for initial values.
fn guess(binding: &Binding<'_>, sketch: &Sketch, unknowns: &mut Unknowns) -> Values {
    let slopes: Vec<Slopes<'_>> = sketch.runs.iter().map(|run| Slopes::new(binding, run)).collect();
    let mut measured = Values::new();
    for (run, slopes) in slopes.iter().enumerate() {
        for (state, value) in slopes.at(0.0) {
            let name = initial(run, &state);
            if let Some(unknown) = unknowns.get_mut(&name) {
                measured.insert(name, *unknown.guess.get_or_insert(value));
            }
        }
    }
    let constants: Unknowns =
        binding.constants.iter().map(|name| (name.clone(), unknowns[name])).collect();
    if !binding.dynamics.is_empty() && constants.values().any(|unknown| unknown.guess.is_none()) {
        for (name, value) in match_slopes(binding, &slopes, &constants).unwrap_or_default() {
            unknowns.entry(name).or_default().guess.get_or_insert(value);
        }
    }
    measured
}

fn check_size(unknowns: &Unknowns, runs: usize) -> Result<()> {
    let (free, most) =
        (unknowns.values().filter(|unknown| unknown.range.is_none()).count(), law::MAX_UNKNOWNS);
    let message = format!("there are {free} values to fit, and the limit is {most}");
    match runs {
        _ if free <= most => Ok(()),
        1 => Err(Error::invalid(message)),
        _ => Err(Error::invalid(message)
            .hint(format!("each of the {runs} runs has initial values of its own"))),
    }
}

fn compile(binding: &Binding<'_>, runs: &[Run], unknowns: &Unknowns) -> Result<Law> {
    let start = |state: &String| {
        let terms =
            (0..runs.len()).map(|run| format!("({RUN} == {run}) * {}", initial(run, state)));
        format!("{state} = {}\n", Vec::from_iter(terms).join(" + "))
    };
    let inputs = binding.columns.inputs.iter().map(|input| input.name.clone());
    let mut spec = Spec {
        law: vec![source(&binding.law)],
        start: vec![Source::new(
            "the start",
            String::from_iter(binding.states().iter().map(start)),
        )],
        inherited_start: None,
        controls: inputs.chain([RUN.into(), ORIGIN.into()]).collect(),
        constants: unknowns.keys().cloned().collect(),
        observe: binding.columns.observed.iter().map(|variable| variable.name.clone()).collect(),
        tick_rate: tick_rate(runs),
        locates_events: true,
    };
    // Errors quote the law as its user wrote it.
    let law = Law::compile(&spec)?;
    if runs.iter().all(|run| run.origin == 0.0) {
        return Ok(law);
    }
    let shifted =
        substitute(&spec.law[0], |name| (name == "t").then(|| format!("(t + {ORIGIN})")))?;
    spec.law = vec![source(&shifted)];
    Law::compile(&spec)
}
