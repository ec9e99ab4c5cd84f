//! One episode, step by step, from its ledger.

mod plots;

use maud::{Markup, html};
use sealab_driver::measurements;
use sealab_episode::{Entry, Exchange, Grade, Outcome, Reveal};
use sealab_sdk::{Blueprint, Measurement, Seal, Value, Values};
use sealab_statistics::{percent, rounded};

pub use plots::{along, residuals};

/// Of any one text, in characters.
const MAX_TEXT: usize = 2000;

pub struct Replay<'a> {
    /// All so far, from the opening.
    pub entries: &'a [Entry],
    pub seal_hash: Option<&'a str>,
    /// Gives the true law, in place of the universe's whole file.
    pub blueprint: Option<&'a Blueprint>,
    /// The film of an experiment, by its number from 0.
    pub clip: &'a dyn Fn(usize, &Measurement) -> Markup,
}

impl<'a> Replay<'a> {
    pub fn of(entries: &'a [Entry]) -> Self {
        Self { entries, seal_hash: None, blueprint: None, clip: &|_, _| html! {} }
    }

    /// An item of a list for each step, from this entry on. Experiments in a row are one step.
    pub fn steps(&self, from: usize) -> Markup {
        let shown =
            Vec::from_iter((from..self.entries.len()).filter(|&index| self.is_shown(index)));
        let steps = shown.chunk_by(|&a, &b| self.is_experiment(a) && self.is_experiment(b));
        html! { @for step in steps { @let (title, body) = self.step(step); li { h3 { (title) } (body) } } }
    }

    /// The last entry, if it is one more experiment of the step before.
    pub fn further_tile(&self) -> Option<Markup> {
        let last = self.entries.len() - 1;
        let before = (0..last).rfind(|&index| self.is_shown(index))?;
        (self.is_experiment(before) && self.is_experiment(last)).then(|| self.tile(last))
    }

    fn is_experiment(&self, index: usize) -> bool {
        matches!(self.entries[index], Entry::Experiment(_))
    }

    fn is_shown(&self, index: usize) -> bool {
        match &self.entries[index] {
            Entry::Chat(call) => !said(call).is_empty(),
            entry => !matches!(entry, Entry::Segment(_)),
        }
    }

    fn step(&self, indices: &[usize]) -> (&'static str, Markup) {
        match &self.entries[indices[0]] {
            Entry::Open(opening) => (
                "The brief",
                html! { p { (short(&opening.brief.description)) } p.faint { "The sensor reports: " (short(&opening.brief.sensor)) } },
            ),
            Entry::TrueForm {} => ("The scientist is told the form of the law", html! {}),
            Entry::Experiment(first) => (
                "Experiments",
                html! { (plots::legend(first.readings.values.keys())) div.tiles { @for &index in indices { (self.tile(index)) } } },
            ),
            Entry::Refusal { reason, .. } => ("A refusal", html! { p { (short(reason)) } }),
            Entry::Chat(call) => ("Its model says", html! { pre { (short(said(call))) } }),
            Entry::Python(script) => (
                "It computes",
                html! { pre { (short(&script.code)) } pre { (short(&script.output)) } },
            ),
            Entry::Note(note) => {
                let value = note.value.as_str().map_or_else(|| note.value.to_string(), Into::into);
                (
                    "A note",
                    html! { details { summary { (short(&note.label)) } pre { (short(&value)) } } },
                )
            }
            Entry::Questions(questions) => (
                "The tests are set",
                html! { p { "Experiments close. The scientist must forecast " (questions.len()) " runs that it has not seen." } },
            ),
            Entry::Seal(seal) => ("The seal", self.sealed(seal)),
            Entry::Forfeit { reason } => ("A forfeit", html! { p { (short(reason)) } }),
            Entry::Fault { reason } => {
                ("A fault, which is not scored", html! { p { (short(reason)) } })
            }
            Entry::Truth(truth) => {
                ("The forecast, and what then happened", plots::tests(truth, self.entries))
            }
            Entry::Grade(grade) => ("The grade", graded(grade)),
            Entry::Reveal(reveal) => ("The reveal", self.revealed(reveal)),
            Entry::Segment(_) => unreachable!("it is not shown"),
        }
    }

    fn tile(&self, index: usize) -> Markup {
        html! {
            @if let Entry::Experiment(measurement) = &self.entries[index] {
                div.tile { ((self.clip)(measurements(&self.entries[..index]).count(), measurement)) (plots::readings(measurement)) }
            }
        }
    }

    fn sealed(&self, seal: &Seal) -> Markup {
        html! {
            @if let Some(law) = &seal.law { pre { (short(law.trim())) (with(&seal.constants)) } } @else { p { "A forecast, with no law." } }
            @if let Some(explanation) = &seal.explanation { p { (short(explanation)) } }
            @if let Some(hash) = self.seal_hash { p.faint { "Sealed under the hash " code.hash { (hash) } } }
        }
    }

    fn revealed(&self, Reveal { world, universe_file, .. }: &Reveal) -> Markup {
        let theory =
            self.blueprint.and_then(|blueprint| blueprint.theory(world.true_form(blueprint).ok()?));
        let law = theory.map(|own| own.law).or_else(|| Some(world.composed.as_ref()?.law.clone()));
        html! {
            p { "World " (world.seed) " had the form " code { (world.form) } "." }
            pre { (format!("{}{}", short(law.unwrap_or_default().trim()), with(&world.constants)).trim()) }
            @if let Some(text) = universe_file { details { summary { "The universe's file" } pre { (text) } } }
        }
    }
}

fn graded(grade: &Grade) -> Markup {
    let (class, verdict) = match grade {
        Grade { outcome: Outcome::Forfeit, .. } => ("forfeit", "forfeit"),
        Grade { strict: true, .. } => ("strict", "strict pass"),
        Grade { pass: true, .. } => ("pass", "pass"),
        _ => ("fail", "fail"),
    };
    html! {
        dl.figures {
            div { dt { "Verdict" } dd class={ "verdict " (class) } { (verdict) } }
            div { dt { "Error" } dd { (rounded(grade.error, 2)) small { "below 0.05 passes" } } }
            div { dt { "Stretch error" } dd { (rounded(grade.stretch_error, 2)) small { "on wider tests" } } }
            div { dt { "Coverage" } dd { (percent(grade.coverage, 0)) small { "of the 80% bands" } } }
        }
    }
}

fn said(call: &Exchange) -> &str {
    call.response
        .pointer("/choices/0/message/content")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .trim()
}

fn with(constants: &Values) -> String {
    if constants.is_empty() {
        String::new()
    } else {
        short(&format!("\n\n{}", listed(constants, 5)))
    }
}

fn listed(values: &Values, digits: usize) -> String {
    Vec::from_iter(
        values.iter().map(|(name, value)| format!("{name} = {}", rounded(*value, digits))),
    )
    .join(", ")
}

fn short(text: &str) -> String {
    text.chars().take(MAX_TEXT).chain(text.chars().nth(MAX_TEXT).map(|_| '…')).collect()
}
