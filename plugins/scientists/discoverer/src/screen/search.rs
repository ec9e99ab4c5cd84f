//! A best-first search over sums of terms, which keeps the best at every cost.

use std::collections::HashMap;
use std::rc::Rc;

use super::front::{Front, MARGIN};
use super::shelf::{Offer, Shelf, Span};
use super::shortlist::{Shortlist, filled};
use super::{Regression, Sketch};
use crate::terms::{Catalogue, Term, cost_of};

/// The most terms of a sum, beyond two for each equation.
const SPARE_TERMS: usize = 12;
const MAX_SHAPES: usize = 12;
/// What costs are multiplied by in choosing each step, in turn. The regression may overrate its
/// evidence, and a simple sum may be one step from the truth.
const THRIFT: [f64; 3] = [1.0, 1.0, 3.0];

pub struct Search<'a> {
    regression: &'a Regression<'a>,
    catalogue: &'a Catalogue,
    library: Shelf,
    variants: HashMap<String, Rc<Shelf>>,
    front: Front,
    max_terms: usize,
}

/// A sum of terms and its score, of which lower is better.
#[derive(Clone)]
pub struct Scored {
    pub score: f64,
    pub terms: Vec<Term>,
}

impl<'a> Search<'a> {
    pub fn new(regression: &'a Regression<'a>, catalogue: &'a Catalogue) -> Self {
        let (equations, evidence) = (&regression.response.equations, regression.evidence);
        let mut search = Self {
            regression,
            catalogue,
            library: Shelf::new(regression, catalogue.terms(equations)),
            variants: HashMap::new(),
            front: Front::new(evidence, regression.whole),
            max_terms: SPARE_TERMS + 2 * equations.len(),
        };
        search.try_sum(Vec::new());
        search
    }

    /// Fits a sum, and keeps it if it is the best of its kind.
    pub fn try_sum(&mut self, terms: Vec<Term>) {
        self.fit(terms, None);
    }

    /// Tries the sums that are left as the least useful term is dropped, one at a time.
    pub fn try_pruning(&mut self, terms: Vec<Term>) {
        let mut next = self.fit(terms, None);
        while let Some(sketch) = next.filter(|sketch| sketch.terms.len() > 1) {
            next = self.drop_one(&sketch, &Span::of(&sketch, &self.regression.target));
        }
    }

    /// Prunes a sum of many plain terms, as it is and with each of the best additions to it. Beside
    /// so many, a term of another shape stands out that would be passed over alone.
    pub fn try_with_one_more(&mut self, terms: Vec<Term>) {
        let Some(sketch) = self.fit(terms.clone(), None) else { return };
        let alone = self.front.of_only(&sketch);
        let mut shortlist = Shortlist::new(&alone, &sketch);
        self.library.offer(
            &Span::of(&sketch, &self.regression.target),
            &[terms.len()],
            &mut shortlist,
        );
        for offer in shortlist.offers() {
            self.try_pruning(filled(&sketch, &offer).cloned().collect());
        }
        self.try_pruning(terms);
    }

    /// Takes up to this many steps, and gives the sums found.
    pub fn run(mut self, steps: usize) -> Vec<Scored> {
        for thrift in THRIFT.into_iter().cycle().take(steps) {
            let Some(sketch) = self.front.take_most_promising(thrift) else { break };
            self.try_neighbours(&sketch);
        }
        self.front.sums()
    }

    fn try_neighbours(&mut self, sketch: &Sketch) {
        let (span, length) = (Span::of(sketch, &self.regression.target), sketch.terms.len());
        if length > 1 {
            self.drop_one(sketch, &span);
        }
        let variants: Vec<Rc<Shelf>> =
            sketch.terms.iter().map(|term| self.variants_of(term)).collect();
        let addition = (length < self.max_terms).then_some(length);
        let mut shortlist = Shortlist::new(&self.front, sketch);
        for (index, shelf) in variants.iter().enumerate() {
            shelf.offer(
                &span,
                &Vec::from_iter(addition.into_iter().chain([index])),
                &mut shortlist,
            );
        }
        self.library.offer(&span, &Vec::from_iter((0..length).chain(addition)), &mut shortlist);
        for offer @ Offer { squares, cost, .. } in shortlist.offers() {
            let bar = self.front.best_within(cost) + MARGIN;
            if self.front.score(squares, cost) < bar {
                self.fit(filled(sketch, &offer).cloned().collect(), Some(bar));
            }
        }
    }

    fn drop_one(&mut self, sketch: &Sketch, span: &Span) -> Option<Rc<Sketch>> {
        let score = |index: &usize| {
            self.front.score(span.openings[*index].squares, span.openings[*index].cost)
        };
        let mut terms = sketch.terms.clone();
        terms.remove((0..terms.len()).min_by(|a, b| score(a).total_cmp(&score(b)))?);
        self.fit(terms, None)
    }

    fn variants_of(&mut self, term: &Term) -> Rc<Shelf> {
        let key = format!(
            "{}{:?}",
            term.key(),
            term.shapes().map(|shape| shape.rung()).collect::<Vec<_>>()
        );
        let Self { regression, catalogue, .. } = *self;
        let build = || {
            let mut variants = catalogue.variants(term, &regression.response.equations);
            variants.retain(|variant| variant.shapes().count() <= MAX_SHAPES);
            Rc::new(Shelf::new(regression, variants))
        };
        self.variants.entry(key).or_insert_with(build).clone()
    }

    /// A fit that cannot score below `bar` is given up early.
    fn fit(&mut self, terms: Vec<Term>, bar: Option<f64>) -> Option<Rc<Sketch>> {
        let cost = cost_of(&terms);
        let sketch = Rc::new(Sketch::fit(
            self.regression,
            terms,
            |squares| self.front.score(squares, cost),
            bar,
        )?);
        let numbers: usize = sketch.columns.iter().map(Vec::len).sum();
        if sketch.terms.len() <= self.max_terms
            && numbers <= (self.regression.evidence as usize / 3).max(2)
        {
            self.front.add(&sketch);
        }
        Some(sketch)
    }
}
