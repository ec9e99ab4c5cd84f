//! The best offers for one sketch, kept apart by what they do to its cost.

use super::Sketch;
use super::front::{Front, MARGIN};
use super::shelf::Offer;
use crate::terms::{Term, key_of};

/// The rises in cost that part the lists: simplifications, changes, and additions.
const RISES: [f64; 2] = [0.0, 8.0];
const LENGTHS: [usize; 3] = [2, 2, 3];

pub struct Shortlist<'a> {
    front: &'a Front,
    parent: &'a Sketch,
    /// Offers with their scores and keys, the best first.
    lists: [Vec<(f64, String, Offer)>; 3],
}

impl<'a> Shortlist<'a> {
    pub fn new(front: &'a Front, parent: &'a Sketch) -> Self {
        Self { front, parent, lists: Default::default() }
    }

    pub fn wants(&self, squares: f64, cost: f64) -> bool {
        let list = self.list_for(cost);
        let bar = self.lists[list].get(LENGTHS[list] - 1).map_or(f64::INFINITY, |(last, ..)| *last);
        self.front.score(squares, cost) < bar.min(self.front.best_within(cost) + MARGIN)
    }

    pub fn take(&mut self, offer: Offer) {
        let (score, key) =
            (self.front.score(offer.squares, offer.cost), key_of(filled(self.parent, &offer)));
        let is_known = self.front.score_of(&key).is_some_and(|known| known < score + MARGIN);
        let index = self.list_for(offer.cost);
        let list = &mut self.lists[index];
        if !is_known && !list.iter().any(|(other, same, _)| *same == key && *other <= score) {
            list.retain(|(_, same, _)| *same != key);
            list.insert(list.partition_point(|(other, ..)| *other <= score), (score, key, offer));
            list.truncate(LENGTHS[index]);
        }
    }

    pub fn offers(self) -> Vec<Offer> {
        self.lists.into_iter().flatten().map(|(.., offer)| offer).collect()
    }

    fn list_for(&self, cost: f64) -> usize {
        RISES.partition_point(|rise| self.parent.cost + rise <= cost)
    }
}

/// A sketch's terms with an offer in its opening.
pub fn filled<'a>(sketch: &'a Sketch, offer: &'a Offer) -> impl Iterator<Item = &'a Term> {
    let kept = sketch.terms.iter().enumerate().filter(|(index, _)| *index != offer.opening);
    kept.map(|(_, term)| term).chain([&offer.term])
}
