//! Which instrument takes each task. It is settled before any runs.

use std::collections::BTreeMap;

use sealab_sdk::{
    Error, Examination, Examined, InstrumentCard, Notebook, Operation, Result, Task, Value, json,
};

use crate::canary;

/// A crash is tried again so often.
const RETRIES: usize = 2;

pub struct Bench<'a> {
    pub notebook: &'a Notebook<'a>,
    /// The tracker, then those that the user named, and then the others.
    pub instruments: Vec<InstrumentCard>,
    canaries: BTreeMap<(String, Operation), Result<bool>>,
}

impl<'a> Bench<'a> {
    pub fn new(notebook: &'a Notebook<'a>, tracker: &str, named: &[String]) -> Result<Self> {
        let instruments = notebook.instruments(&[&[tracker.into()], named].concat())?;
        match instruments[0].operations.contains(&Operation::Track) {
            true => Ok(Self { notebook, instruments, canaries: BTreeMap::new() }),
            false => Err(Error::invalid(format!("`{tracker}` tracks nothing"))
                .hint("give it as an `--instrument`")),
        }
    }

    /// The instrument, and the task as it takes it, or else why there is none. Detections can be counted.
    pub fn route(&self, task: &Task) -> Result<(&InstrumentCard, Task), String> {
        let operations = match task.operation {
            Operation::Count => &[Operation::Count, Operation::Segment, Operation::Detect][..],
            Operation::Detect => &[Operation::Segment, Operation::Detect],
            _ => std::slice::from_ref(&task.operation),
        };
        let knows = |card: &InstrumentCard| match &task.noun {
            _ if task.colour.is_none() && task.shape.is_none() && task.noun.is_none()
                || task.operation == Operation::Event =>
            {
                true
            }
            Some(noun) => card.nouns.iter().any(|own| own == noun || own == "*"),
            None => card.nouns.is_empty(),
        };
        let able = || {
            let cards = self.instruments.iter().filter(|card| knows(card));
            cards.filter_map(|card| {
                Some((card, *operations.iter().find(|own| card.operations.contains(own))?))
            })
        };
        let found = able()
            .find(|(card, _)| card.is_usable)
            .map(|(card, operation)| (card, Task { operation, ..task.clone() }));
        found.ok_or_else(|| {
            let what =
                task.noun.as_ref().map(|noun| format!(" for \"{noun}\"")).unwrap_or_default();
            let others =
                Vec::from_iter(able().map(|(card, _)| format!("`--instrument {}`", card.name)))
                    .join(" or ");
            let advice = if others.is_empty() { others } else { format!("; {others} would do") };
            format!(
                "no instrument in use has `{}`{what}{advice}",
                operations[operations.len() - 1].name()
            )
        })
    }

    /// Runs these, each after its instrument's canary. One that fails its canary stops the run.
    pub fn examine(&mut self, examinations: &[Examination]) -> Result<Vec<Examined>> {
        for own in examinations {
            self.canary(&own.sensor, own.work.operation())?;
        }
        self.persist(examinations.into())
    }

    /// Changes if an instrument does, or if one begins to answer, as when its program is installed.
    pub fn fingerprint(&mut self) -> Value {
        let usable = self.instruments.clone().into_iter().filter(|card| card.is_usable);
        Value::from_iter(usable.map(|InstrumentCard { name, digest, operations, .. }| {
            let answers = operations.iter().map(|own| self.canary(&name, *own).ok());
            json!([name, digest, Vec::from_iter(answers)])
        }))
    }

    fn canary(&mut self, name: &str, operation: Operation) -> Result<bool> {
        let key = (name.to_owned(), operation);
        if !self.canaries.contains_key(&key) {
            let card = self.instruments.iter().find(|card| card.name == name);
            let outcome = canary::try_out(self, card.expect("it is on the bench"), operation);
            self.canaries.insert(key.clone(), outcome);
        }
        self.canaries[&key].clone()
    }

    pub fn persist(&self, examinations: Vec<Examination>) -> Result<Vec<Examined>> {
        let mut results = self.notebook.examine(examinations.clone())?;
        for (examination, result) in examinations.iter().zip(&mut results) {
            for _ in 0..RETRIES {
                if matches!(result, Examined::Crashed(_)) {
                    *result = self.notebook.examine(vec![examination.clone()])?.remove(0);
                }
            }
        }
        Ok(results)
    }
}
