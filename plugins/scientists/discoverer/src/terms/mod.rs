//! The terms of a law: a size, a direction among the equations, and a product of factors.
//!
//! All are text in the law language. In it `$0` is a factor's own first shape, `@0` that of the
//! direction, and `{r}` the distance that the direction defines.

mod catalogue;
mod directions;
mod recipes;
mod shape;
mod subjects;

use std::rc::Rc;

pub use catalogue::Catalogue;
pub use shape::{Kind, Shape};

/// What fitting one more number must gain, in units of -2 log likelihood, as all costs are.
pub const NUMBER_COST: f64 = 5.5;
/// What choosing to have one more term costs, beside its numbers and its parts.
const TERM_COST: f64 = 2.5;

#[derive(Clone)]
pub struct Term {
    pub size: f64,
    pub direction: Direction,
    /// Ordered by their keys.
    pub factors: Vec<Factor>,
}

/// The equations that a term enters, and how.
#[derive(Clone)]
pub struct Direction {
    pub form: Rc<DirectionForm>,
    pub shapes: Vec<Shape>,
}

pub struct DirectionForm {
    key: String,
    pub components: Vec<Component>,
    /// The distance from the centre or the other body, if there is one.
    distance: Option<Rc<subjects::Subject>>,
    /// Where a fixed centre is.
    centre: Vec<f64>,
    /// Directions of one family can stand in for each other.
    family: directions::Family,
    cost: f64,
}

pub struct Component {
    pub equation: usize,
    pub negated: bool,
    /// Empty, or `* ...`.
    pub text: String,
}

#[derive(Clone)]
pub struct Factor {
    pub form: Rc<FactorForm>,
    pub shapes: Vec<Shape>,
}

pub struct FactorForm {
    /// `* ...` or `/ ...`.
    text: String,
    /// The text without the round numbers that the readings gave it.
    key: String,
    subject: String,
    is_power: bool,
    cost: f64,
}

impl Term {
    fn new(direction: &Direction, factors: impl IntoIterator<Item = Factor>) -> Self {
        let mut factors: Vec<Factor> = factors.into_iter().collect();
        factors.sort_by(|a, b| a.form.key.cmp(&b.form.key));
        Self { size: 1.0, direction: direction.clone(), factors }
    }

    /// The same for terms that differ only in their numbers.
    pub fn key(&self) -> String {
        let factors = self.factors.iter().map(|factor| factor.form.key.as_str());
        std::iter::once(self.direction.form.key.as_str()).chain(factors).collect()
    }

    pub fn cost(&self) -> f64 {
        let factors: f64 = self.factors.iter().map(|factor| factor.form.cost).sum();
        TERM_COST
            + self.direction.form.cost
            + factors
            + NUMBER_COST * (1 + self.shapes().count()) as f64
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.direction.shapes.iter().chain(self.factors.iter().flat_map(|factor| &factor.shapes))
    }

    pub fn shapes_mut(&mut self) -> impl Iterator<Item = &mut Shape> {
        let of_factors = self.factors.iter_mut().flat_map(|factor| &mut factor.shapes);
        self.direction.shapes.iter_mut().chain(of_factors)
    }

    pub fn lies_within(&self, equations: &[usize]) -> bool {
        self.direction
            .form
            .components
            .iter()
            .all(|component| equations.contains(&component.equation))
    }

    /// A factor's text with the distance written in.
    pub fn text_of<'a>(&self, factor: &'a Factor) -> std::borrow::Cow<'a, str> {
        match &self.direction.form.distance {
            Some(distance) if factor.form.subject == subjects::DISTANCE => {
                factor.form.text.replace(subjects::DISTANCE, &distance.text).into()
            }
            _ => factor.form.text.as_str().into(),
        }
    }

    /// What follows the size in one component, given a name for each shape.
    pub fn write(&self, component: &Component, names: &[String]) -> String {
        let fill = |text: &str, mark: char, names: &[String]| {
            let numbered = names.iter().enumerate();
            numbered.fold(text.to_owned(), |text, (index, name)| {
                text.replace(&format!("{mark}{index}"), name)
            })
        };
        let (own, mut rest) = names.split_at(self.direction.shapes.len());
        let mut parts = vec![component.text.clone()];
        for factor in &self.factors {
            let names = rest.split_off(..factor.shapes.len()).expect("a name for each shape");
            parts.push(fill(&self.text_of(factor), '$', names));
        }
        let parts = parts.iter().filter(|part| !part.is_empty());
        fill(&parts.map(|part| format!(" {part}")).collect::<String>(), '@', own)
    }
}

/// The same for sums that differ only in their numbers and their order.
pub fn key_of<'a>(terms: impl IntoIterator<Item = &'a Term>) -> String {
    let mut keys: Vec<String> = terms.into_iter().map(Term::key).collect();
    keys.sort();
    keys.join(" + ")
}

pub fn cost_of(terms: &[Term]) -> f64 {
    terms.iter().map(Term::cost).sum()
}
