//! The states along some paths, and the values of terms at them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use sealab_sdk::law::{Law, Source, Spec};
use sealab_sdk::{Batch, Column, Model, Series, Trial};

use crate::terms::{Shape, Term};

/// Beyond this many remembered numbers, all are forgotten.
const MAX_REMEMBERED: usize = 2_000_000;
const VALUE: &str = "__value";

/// Compiled factors by their text, shared by all the points of one chart.
#[derive(Clone, Default)]
pub struct Compiled(Rc<RefCell<HashMap<String, Option<Law>>>>);

pub struct Points {
    /// Its one trial has a column for each state and control, and for `t`.
    batch: RefCell<Batch>,
    compiled: Compiled,
    remembered: RefCell<HashMap<Vec<u8>, Rc<Column>>>,
    pub count: usize,
}

/// A value at each point, for each equation that a term enters.
pub type Forcing = Vec<(usize, Vec<f64>)>;

impl Points {
    pub fn new(columns: impl IntoIterator<Item = (String, Column)>, compiled: &Compiled) -> Self {
        let trial = Trial::Static {
            settings: columns.into_iter().map(|(name, column)| (plain(&name), column)).collect(),
        };
        let count = trial.rows();
        // Any tolerance allows the quick arithmetic, which is good to 1e-14.
        let batch = Batch { constants: Vec::new(), trials: vec![trial], tolerance: Some(1e-9) };
        Self {
            batch: batch.into(),
            compiled: compiled.clone(),
            remembered: RefCell::default(),
            count,
        }
    }

    pub fn column(&self, name: &str) -> Rc<Column> {
        self.evaluate(&format!("* {name}"), &[], &[])
    }

    /// The same points with other values of one state.
    pub fn with(&self, name: &str, column: Column) -> Self {
        let columns = settings(&self.batch.borrow()).clone();
        Self::new(columns.into_iter().chain([(name.to_owned(), column)]), &self.compiled)
    }

    /// A term at size 1.
    pub fn forcing(&self, term: &Term) -> Forcing {
        let shared = &term.direction.shapes;
        let mut product = vec![1.0; self.count];
        for factor in &term.factors {
            multiply(&mut product, &self.evaluate(&term.text_of(factor), &factor.shapes, shared));
        }
        let components = term.direction.form.components.iter().map(|component| {
            let mut values = product.clone();
            if !component.text.is_empty() {
                multiply(&mut values, &self.evaluate(&component.text, &[], shared));
            }
            if component.negated {
                values.iter_mut().for_each(|value| *value = -*value);
            }
            (component.equation, values)
        });
        components.collect()
    }

    /// The sum of the terms in each of the first `equations`.
    pub fn rates(&self, terms: &[Term], equations: usize) -> Vec<Vec<f64>> {
        let mut rates = vec![vec![0.0; self.count]; equations];
        for term in terms {
            for (equation, values) in self.forcing(term) {
                rates[equation]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum += term.size * value);
            }
        }
        rates
    }

    /// The values of `1` followed by `text`, with gaps where it is undefined.
    pub fn evaluate(&self, text: &str, own: &[Shape], shared: &[Shape]) -> Rc<Column> {
        let shared = if text.contains('@') { shared } else { &[] };
        let numbers = own.iter().chain(shared).flat_map(|shape| shape.value.to_le_bytes());
        let key: Vec<u8> = text.bytes().chain(numbers).collect();
        let mut remembered = self.remembered.borrow_mut();
        if remembered.len() * self.count > MAX_REMEMBERED {
            remembered.clear();
        }
        let compute =
            || Rc::new(self.compute(text, own, shared).unwrap_or_else(|| Column::gaps(self.count)));
        remembered.entry(key).or_insert_with(compute).clone()
    }

    fn compute(&self, text: &str, own: &[Shape], shared: &[Shape]) -> Option<Column> {
        let named = |mark: &'static str, shapes: &'_ [Shape]| {
            shapes
                .iter()
                .enumerate()
                .map(|(index, shape)| (format!("{mark}{index}"), shape.value))
                .collect::<Vec<_>>()
        };
        let (mut batch, mut compiled) = (self.batch.borrow_mut(), self.compiled.0.borrow_mut());
        batch.constants =
            vec![named("__own", own).into_iter().chain(named("__shared", shared)).collect()];
        let compile = || {
            let formula = plain(text).replace('$', "__own").replace('@', "__shared");
            let spec = Spec {
                law: vec![Source::new("a term", format!("{VALUE} = 1 {formula}"))],
                controls: settings(&batch).keys().filter(|name| *name != "t").cloned().collect(),
                constants: batch.constants[0].keys().cloned().collect(),
                observe: vec![VALUE.into()],
                ..Spec::default()
            };
            Law::compile(&spec).ok()
        };
        let law = compiled.entry(text.to_owned()).or_insert_with(compile).as_ref()?;
        law.simulate(&batch).ok()?.pop()?.pop()?.remove(VALUE)
    }
}

fn settings(batch: &Batch) -> &Series {
    match &batch.trials[0] {
        Trial::Static { settings } => settings,
        Trial::Timed { .. } => unreachable!("points are a static trial"),
    }
}

/// Velocities become names of their own, since a formula has no dynamics.
fn plain(text: &str) -> String {
    text.replace('\'', "__rate")
}

fn multiply(product: &mut [f64], by: &[f64]) {
    product.iter_mut().zip(by).for_each(|(product, by)| *product *= by);
}
