//! A whole law as its parts, and as text.

use std::collections::BTreeMap;

use sealab_sdk::law::Unknown;
use sealab_sdk::{Theory, Values};

use crate::chart::{Chart, Coordinate};
use crate::contact::{CONTACT_COST, Contact};
use crate::terms::{NUMBER_COST, Term, cost_of, key_of};
use crate::text::{name_repeated_lengths, primed};

/// The parts of a law, with their numbers.
#[derive(Clone)]
pub struct Proposal {
    pub terms: Vec<Term>,
    pub bounces: Vec<Contact>,
    /// Those of the chart.
    pub constants: Values,
}

/// A proposal as text.
#[derive(Clone)]
pub struct Written {
    pub theory: Theory,
    pub unknowns: BTreeMap<String, Unknown>,
    /// The name of each of the proposal's numbers in turn, and the sign that it is written with.
    names: Vec<(String, f64)>,
}

impl Proposal {
    pub fn key(&self) -> String {
        format!(
            "{} {:?}",
            key_of(&self.terms),
            self.bounces.iter().map(|contact| &contact.surface).collect::<Vec<_>>()
        )
    }

    pub fn cost(&self) -> f64 {
        let numbers = self.constants.len()
            + self.bounces.iter().map(|contact| contact.numbers.len()).sum::<usize>();
        cost_of(&self.terms)
            + CONTACT_COST * self.bounces.len() as f64
            + NUMBER_COST * numbers as f64
    }

    pub fn write(&self, chart: &Chart, stops: &[Contact]) -> Written {
        let (mut namer, mut names) = (chart.namer.clone(), Vec::new());
        let guessed = |value: f64, range| Unknown { guess: Some(value), range };
        let mut unknowns: BTreeMap<String, Unknown> = self
            .constants
            .iter()
            .map(|(name, &value)| (name.clone(), guessed(value, None)))
            .collect();
        let mut name = |stem: String, value: f64, sign: f64, range| {
            let name = namer.fresh(&stem);
            unknowns.insert(name.clone(), guessed(sign * value, range));
            names.push((name.clone(), sign));
            name
        };
        let mut sums = vec![String::new(); chart.coordinates.len()];
        for (number, term) in (1..).zip(&self.terms) {
            let size = name(format!("k{number}"), term.size, term.size.signum(), None);
            let shapes: Vec<String> = term
                .shapes()
                .map(|shape| {
                    name(format!("{}{number}", shape.stem()), shape.value, 1.0, shape.range)
                })
                .collect();
            for component in &term.direction.form.components {
                let sum = &mut sums[component.equation];
                let sign = [[" + ", " - "], ["", "-"]][usize::from(sum.is_empty())]
                    [usize::from(term.size.is_sign_negative() != component.negated)];
                *sum += &format!("{sign}{size}{}", term.write(component, &shapes));
            }
        }
        let equation = |(coordinate, sum): (&Coordinate, String)| {
            format!(
                "{} = {}",
                primed(&coordinate.name, coordinate.order),
                if sum.is_empty() { "0" } else { &sum }
            )
        };
        let mut statements: Vec<String> =
            chart.coordinates.iter().zip(sums).map(equation).chain(chart.views()).collect();
        for contact in &self.bounces {
            let ranges = [None, Some([0.0, 1.5]), Some([0.0, 1.0])];
            let numbers = contact.numbers.iter().zip(Contact::STEMS).zip(ranges);
            let own: Vec<String> = numbers
                .map(|((&value, stem), range)| name(stem.into(), value, 1.0, range))
                .collect();
            statements.push(contact.write(chart, &own));
        }
        statements
            .extend(stops.iter().map(|stop| stop.write(chart, &[stop.numbers[0].to_string()])));
        let law = name_repeated_lengths(&statements.join("\n"), &mut namer);
        Written { theory: Theory { law, start: chart.start.join("\n") }, unknowns, names }
    }

    /// Takes the numbers of a fit of its own text.
    pub fn adopt(&mut self, written: &Written, fitted: &Values) {
        let mut values = written.names.iter().map(|(name, sign)| sign * fitted[name]);
        for term in &mut self.terms {
            term.size = values.next().unwrap_or(term.size);
            term.shapes_mut().zip(&mut values).for_each(|(shape, value)| shape.set(value));
        }
        self.bounces
            .iter_mut()
            .flat_map(|contact| &mut contact.numbers)
            .zip(values)
            .for_each(|(number, value)| *number = value);
        self.constants.iter_mut().for_each(|(name, value)| *value = fitted[name]);
    }
}

impl Written {
    pub fn constants(&self) -> Values {
        self.unknowns
            .iter()
            .filter_map(|(name, unknown)| Some((name.clone(), unknown.guess?)))
            .collect()
    }
}
