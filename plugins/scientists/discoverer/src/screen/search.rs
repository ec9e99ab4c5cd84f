//! A best-first search over sums of terms, which keeps the leaders of every length.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::shelf::{Market, Offer, Shelf, Span};
use super::{Regression, Sketch};
use crate::signal::log_squares;
use crate::terms::{Catalogue, Term, cost_of, key_of};

/// However correlated the residuals, they count as this many independent ones.
const LEAST_EVIDENCE: f64 = 24.0;
/// The most terms of a sum, beyond two for each equation.
const SPARE_TERMS: usize = 7;
const MAX_SHAPES: usize = 12;
/// Offers that are fitted after each step: those that add a term, and those that replace one.
const OFFERS: [usize; 2] = [3, 5];
/// A sum that trails the leader of its length by more than this is not fitted or followed.
const MARGIN: f64 = 12.0;
/// The sums of each length that are followed.
const BREADTH: usize = 2;

pub struct Search<'a> {
    regression: &'a Regression<'a>,
    catalogue: &'a Catalogue,
    library: Shelf,
    variants: HashMap<String, Rc<Shelf>>,
    /// The best fit of each sum by its key, and whether its neighbours have been tried.
    found: BTreeMap<String, (Rc<Sketch>, bool)>,
    /// How many independent readings the residuals of the best sum are worth.
    evidence: f64,
    freedom: f64,
}

/// The best offers for one sketch: additions, and replacements.
struct Shortlist<'a> {
    search: &'a Search<'a>,
    parent: &'a Sketch,
    lists: [Vec<(f64, String, Offer)>; 2],
    /// The score that an offer must beat to join each list.
    bars: [f64; 2],
}

impl<'a> Search<'a> {
    pub fn new(regression: &'a Regression<'a>, catalogue: &'a Catalogue) -> Self {
        let library = Shelf::new(regression, catalogue.terms(&regression.response.equations));
        let freedom = regression.response.freedom();
        let (variants, found) = Default::default();
        let mut search = Self {
            regression,
            catalogue,
            library,
            variants,
            found,
            evidence: freedom.min(LEAST_EVIDENCE),
            freedom,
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

    /// Takes up to this many steps, and gives the sums found with their scores, the best first.
    pub fn run(mut self, steps: usize) -> Vec<(f64, Vec<Term>)> {
        for _ in 0..steps {
            self.weigh_evidence();
            let Some(key) = self.most_promising() else { break };
            let (sketch, tried) = self.found.get_mut(&key).expect("the key was just found");
            *tried = true;
            let sketch = sketch.clone();
            self.try_neighbours(&sketch);
        }
        self.weigh_evidence();
        let within = |sketch: &&Rc<Sketch>| sketch.terms.len() <= self.max_terms();
        self.ranked()
            .into_iter()
            .map(|(_, (sketch, _))| sketch)
            .filter(within)
            .map(|sketch| (self.score_of(sketch), sketch.terms.clone()))
            .collect()
    }

    /// Lower is better: -2 log likelihood, and the cost of the terms.
    fn score(&self, squares: f64, cost: f64) -> f64 {
        self.evidence * log_squares(squares, self.regression.whole) + cost
    }

    fn score_of(&self, sketch: &Sketch) -> f64 {
        self.score(sketch.squares, sketch.cost)
    }

    fn max_terms(&self) -> usize {
        (SPARE_TERMS + 2 * self.regression.response.equations.len())
            .min(self.freedom as usize / 3)
            .max(1)
    }

    fn ranked(&self) -> Vec<(&String, &(Rc<Sketch>, bool))> {
        let mut ranked: Vec<_> =
            self.found.iter().map(|entry| (self.score_of(&entry.1.0), entry)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().map(|(_, entry)| entry).collect()
    }

    fn weigh_evidence(&mut self) {
        let correlation =
            self.ranked().first().map_or(1.0, |(_, (best, _))| best.correlation.max(0.0));
        self.evidence = (self.freedom * (1.0 - correlation) / (1.0 + correlation))
            .max(LEAST_EVIDENCE)
            .min(self.freedom);
    }

    /// The score to beat for a sum of this many terms: that of the best that is no longer.
    fn bar(&self, length: usize) -> f64 {
        let no_longer = self.found.values().filter(|(sketch, _)| sketch.terms.len() <= length);
        no_longer.map(|(sketch, _)| self.score_of(sketch)).fold(f64::INFINITY, f64::min) + MARGIN
    }

    /// Leaders of a length come before runners-up, and the best of them first.
    fn most_promising(&self) -> Option<String> {
        let mut places: HashMap<usize, usize> = HashMap::new();
        let ranked = self
            .ranked()
            .into_iter()
            .filter(|(_, (sketch, _))| sketch.terms.len() <= self.max_terms());
        let placed = ranked.map(|(key, (sketch, tried))| {
            let place =
                *places.entry(sketch.terms.len()).and_modify(|place| *place += 1).or_default();
            (place, key, sketch, tried)
        });
        let open = placed.filter(|(place, _, sketch, tried)| {
            !**tried
                && *place < BREADTH
                && self.score_of(sketch) < self.bar(sketch.terms.len().saturating_sub(1))
                || !**tried && sketch.terms.is_empty()
        });
        open.min_by_key(|(place, ..)| *place).map(|(_, key, ..)| key.clone())
    }

    fn try_neighbours(&mut self, sketch: &Sketch) {
        let (span, length) = (Span::of(sketch, &self.regression.target), sketch.terms.len());
        if length > 1 {
            self.drop_one(sketch, &span);
        }
        let variants: Vec<Rc<Shelf>> =
            sketch.terms.iter().map(|term| self.variants_of(term)).collect();
        let longer =
            if length < self.max_terms() { self.bar(length + 1) } else { f64::NEG_INFINITY };
        let mut shortlist = Shortlist {
            search: self,
            parent: sketch,
            lists: Default::default(),
            bars: [longer, self.bar(length)],
        };
        for (index, shelf) in variants.iter().enumerate() {
            shelf.offer(&span, &[index, length], &mut shortlist);
        }
        self.library.offer(&span, &(0..=length).collect::<Vec<_>>(), &mut shortlist);
        for (_, _, offer) in shortlist.lists.into_iter().flatten() {
            let terms: Vec<Term> = filled(sketch, &offer).cloned().collect();
            let bar = self.bar(terms.len());
            if self.score(offer.squares, offer.cost) < bar {
                self.fit(terms, Some(bar));
            }
        }
    }

    fn drop_one(&mut self, sketch: &Sketch, span: &Span) -> Option<Rc<Sketch>> {
        let score =
            |index: &usize| self.score(span.openings[*index].squares, span.openings[*index].cost);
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

    fn fit(&mut self, terms: Vec<Term>, bar: Option<f64>) -> Option<Rc<Sketch>> {
        let handicap = bar.map_or(-1e6, |bar| cost_of(&terms) - bar);
        let key = key_of(&terms);
        let sketch =
            Rc::new(Sketch::fit(self.regression, terms, |squares| self.score(squares, handicap))?);
        let gain = self
            .found
            .get(&key)
            .map_or(f64::INFINITY, |(old, _)| self.score_of(old) - self.score_of(&sketch));
        if gain > 0.0 {
            let tried = gain < MARGIN && self.found[&key].1;
            self.found.insert(key, (sketch.clone(), tried));
        }
        Some(sketch)
    }
}

impl Market for Shortlist<'_> {
    fn wants(&self, opening: usize, squares: f64, cost: f64) -> bool {
        let bar = self.bars[usize::from(opening < self.parent.terms.len())];
        self.search.score(squares, cost) < bar
    }

    fn take(&mut self, offer: Offer) {
        let (score, key) =
            (self.search.score(offer.squares, offer.cost), key_of(filled(self.parent, &offer)));
        let is_known = self
            .search
            .found
            .get(&key)
            .is_some_and(|(known, _)| self.search.score_of(known) < score + MARGIN);
        let kind = usize::from(offer.opening < self.parent.terms.len());
        let list = &mut self.lists[kind];
        if is_known || list.iter().any(|(other, same, _)| *same == key && *other <= score) {
            return;
        }
        list.retain(|(_, same, _)| *same != key);
        list.insert(list.partition_point(|(other, ..)| *other <= score), (score, key, offer));
        list.truncate(OFFERS[kind]);
        if list.len() == OFFERS[kind] {
            self.bars[kind] = list[list.len() - 1].0;
        }
    }
}

/// A sketch's terms with an offer in its opening.
fn filled<'a>(sketch: &'a Sketch, offer: &'a Offer) -> impl Iterator<Item = &'a Term> {
    let kept = sketch.terms.iter().enumerate().filter(|(index, _)| *index != offer.opening);
    kept.map(|(_, term)| term).chain([&offer.term])
}
