//! What the brief's `start` says of each experiment.

use std::collections::BTreeMap;

use sealab_sdk::law::{Dataset, Names, Source, names};
use sealab_sdk::{Batch, Brief, Model, Theory, Trial, Values};

use crate::text::primed;

pub struct Start {
    names: Names,
    /// Names in it that are no controls, and so must be the law's. Each is guessed to be 1.
    pub constants: Values,
    /// By name, with any prime, the initial value in each experiment.
    pub values: BTreeMap<String, Vec<f64>>,
}

impl Start {
    pub fn new(brief: &Brief, data: &[Dataset]) -> Self {
        let names = names(&[Source::new("start", &brief.start)]).unwrap_or_default();
        let hidden = names.free.iter().filter(|name| !brief.controls.contains_key(*name));
        let constants = hidden.map(|name| (name.clone(), 1.0)).collect();
        let mut start = Self { names, constants, values: BTreeMap::new() };
        start.values = start.evaluate(brief, data).unwrap_or_default();
        start
    }

    /// 2 for a name that starts with a velocity, and 1 for one without.
    pub fn order_of(&self, name: &str) -> Option<usize> {
        self.names.assigned.get(name).map(|primes| usize::from(*primes) + 1)
    }

    pub fn uses(&self, control: &str) -> bool {
        self.names.free.contains(control)
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.names.assigned.keys().chain(&self.names.free).cloned()
    }

    /// The names that start but are not observed.
    pub fn unobserved<'a>(&'a self, brief: &'a Brief) -> impl Iterator<Item = &'a String> {
        self.names.assigned.keys().filter(|name| !brief.observe.contains(name))
    }

    /// Runs a law in which every name that starts is a state, and reads it at once.
    fn evaluate(&self, brief: &Brief, data: &[Dataset]) -> Option<BTreeMap<String, Vec<f64>>> {
        let assigned =
            || self.names.assigned.iter().map(|(name, primes)| (name, usize::from(*primes)));
        let states: Vec<String> = assigned()
            .flat_map(|(name, primes)| (0..=primes).map(|primes| primed(name, primes)))
            .collect();
        let observe: Vec<String> =
            (0..states.len()).map(|index| format!("__state{index}")).collect();
        let still = assigned().map(|(name, primes)| format!("{} = 0\n", primed(name, primes + 1)));
        let law: String = still
            .chain(observe.iter().zip(&states).map(|(name, state)| format!("{name} = {state}\n")))
            .collect();
        let law = Brief { observe: observe.clone(), ..brief.clone() }
            .compile(&Theory::from(law.as_str()), self.constants.keys())
            .ok()?;
        let at_once = |dataset: &Dataset| match &dataset.trial {
            Trial::Timed { controls, .. } => {
                Some(Trial::Timed { controls: controls.clone(), times: vec![0.0] })
            }
            Trial::Static { .. } => None,
        };
        let runs = law
            .simulate(&Batch::exact(
                self.constants.clone(),
                data.iter().filter_map(at_once).collect(),
            ))
            .ok()?
            .pop()?;
        Some(
            states
                .into_iter()
                .zip(&observe)
                .map(|(state, name)| (state, runs.iter().map(|run| run[name][0]).collect()))
                .collect(),
        )
    }
}
