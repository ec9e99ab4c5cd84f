//! The search within one case: screen, fit the best, and screen again near the leader.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::contact::Contact;
use crate::hypothesis::{Case, Hypothesis};
use crate::proposal::Proposal;
use crate::screen::{Regression, Search};
use crate::signal::Path;
use crate::terms::{Catalogue, Term};

/// A round that gains less than this is the last.
const PROGRESS: f64 = 3.0;
/// The hypotheses that a later search starts from.
pub const SEEDS: usize = 4;
/// The largest polynomial from which a search works backward.
const MAX_POLYNOMIAL: usize = 24;

/// How hard to look.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Steps of the search on smoothed readings, and of each search near the leader.
    pub steps: [usize; 2],
    /// Searches near the leader.
    pub rounds: usize,
    /// Sums that are fitted to the trajectories after each search.
    pub fits: usize,
    /// Whether to search the smoothed readings even when an earlier law still follows them.
    pub afresh: bool,
}

struct Inquiry<'a> {
    case: Rc<Case<'a>>,
    effort: Effort,
    /// The best fit of each proposal, by its key.
    tried: BTreeMap<String, Hypothesis<'a>>,
}

/// The hypotheses that were fitted, the best first. `seeds` are earlier proposals in the same chart.
pub fn inquire<'a>(case: Case<'a>, seeds: &[&Proposal], effort: Effort) -> Vec<Hypothesis<'a>> {
    let mut inquiry = Inquiry { case: Rc::new(case), effort, tried: BTreeMap::new() };
    inquiry.run(seeds);
    inquiry.ranked().into_iter().cloned().collect()
}

impl<'a> Inquiry<'a> {
    fn run(&mut self, seeds: &[&Proposal]) -> Option<()> {
        let case = self.case.clone();
        let smoothed = Path::new(&case.chart, &case.tracks, &[])?;
        let catalogue = Catalogue::new(&case.chart, &smoothed.points);
        let mut sums: Vec<Vec<Term>> = seeds.iter().map(|seed| seed.terms.clone()).collect();
        if let Some(seed) = seeds.first() {
            let known = |suspect: &Contact| {
                seed.bounces
                    .iter()
                    .find(|own| own.surface == suspect.surface)
                    .unwrap_or(suspect)
                    .clone()
            };
            self.try_proposal(Proposal {
                bounces: case.bounces.iter().map(known).collect(),
                ..case.propose(seed.terms.clone())
            });
        }
        if self.effort.afresh || !self.leader().is_some_and(|leader| leader.follows) {
            let proposed = self.screen_blocks(&smoothed, &catalogue, &sums);
            self.try_sums(&proposed);
            sums.extend(proposed);
        }
        for _ in 0..self.effort.rounds {
            self.try_fewer_bounces();
            let score = self.leader()?.score;
            let proposed = self.screen_near_leader(&catalogue, std::mem::take(&mut sums))?;
            self.try_sums(&proposed);
            if self.leader()?.score > score - PROGRESS {
                break;
            }
        }
        Some(())
    }

    /// Without a Jacobian the equations do not affect each other, so each block is searched alone.
    fn screen_blocks(
        &self,
        path: &Path,
        catalogue: &Catalogue,
        seeds: &[Vec<Term>],
    ) -> Vec<Vec<Term>> {
        let chart = &self.case.chart;
        let search_block = |block: Vec<usize>| {
            let regression = Regression::new(chart, path, &block, &[]);
            let mut search = Search::new(&regression, catalogue);
            seeds.iter().for_each(|terms| {
                search.try_sum(
                    terms.iter().filter(|term| term.lies_within(&block)).cloned().collect(),
                )
            });
            catalogue
                .polynomials(&block, MAX_POLYNOMIAL)
                .into_iter()
                .for_each(|terms| search.try_pruning(terms));
            if chart.is_formula() {
                search.try_sum(vec![catalogue.power_law(block[0])]);
            }
            shortlist(search.run(self.effort.steps[0]), self.effort.fits)
        };
        let blocks: Vec<Vec<(f64, Vec<Term>)>> =
            chart.blocks().into_iter().map(search_block).collect();
        let leaders =
            |but: usize| {
                blocks.iter().enumerate().filter(move |(index, _)| *index != but).flat_map(
                    |(_, block)| block.iter().take(1).flat_map(|(_, terms)| terms.clone()),
                )
            };
        let mut sums = vec![(0.0, leaders(usize::MAX).collect())];
        for (index, block) in blocks.iter().enumerate() {
            sums.extend(block.iter().skip(1).map(|(score, terms)| {
                (score - block[0].0, leaders(index).chain(terms.clone()).collect::<Vec<_>>())
            }));
        }
        sums.sort_by(|a, b| a.0.total_cmp(&b.0));
        shortlist(sums, self.effort.fits).into_iter().map(|(_, terms)| terms).collect()
    }

    fn screen_near_leader(
        &self,
        catalogue: &Catalogue,
        seeds: Vec<Vec<Term>>,
    ) -> Option<Vec<Vec<Term>>> {
        let (chart, leader) = (&self.case.chart, self.leader()?);
        let path = Path::new(chart, &self.case.tracks_under(&leader.proposal), &leader.runs)?;
        let regression = Regression::new(
            chart,
            &path,
            &Vec::from_iter(0..chart.coordinates.len()),
            &leader.proposal.terms,
        );
        let mut search = Search::new(&regression, catalogue);
        search.try_pruning(leader.proposal.terms.clone());
        let rivals =
            self.ranked().into_iter().skip(1).take(SEEDS).map(|rival| rival.proposal.terms.clone());
        rivals.chain(seeds).for_each(|terms| search.try_sum(terms));
        Some(
            shortlist(search.run(self.effort.steps[1]), self.effort.fits)
                .into_iter()
                .map(|(_, terms)| terms)
                .collect(),
        )
    }

    fn try_sums(&mut self, sums: &[Vec<Term>]) {
        let leader = self.leader().filter(|leader| leader.follows);
        let model =
            leader.map_or_else(|| self.case.propose(Vec::new()), |leader| leader.proposal.clone());
        sums.iter().for_each(|terms| {
            self.try_proposal(Proposal { terms: terms.clone(), ..model.clone() })
        });
    }

    fn try_fewer_bounces(&mut self) {
        for suspect in &self.case.clone().bounces {
            let Some(mut proposal) = self.leader().map(|leader| leader.proposal.clone()) else {
                return;
            };
            proposal.bounces.retain(|contact| contact.surface != suspect.surface);
            self.try_proposal(proposal);
        }
    }

    /// Fits a proposal, unless the same has been fitted and found to follow the readings.
    fn try_proposal(&mut self, proposal: Proposal) {
        let key = proposal.key();
        let known = self.tried.get(&key);
        if known.is_some_and(|known| known.follows) {
            return;
        }
        let Ok(fitted) = Hypothesis::fit(&self.case, proposal) else { return };
        if fitted.score < known.map_or(f64::INFINITY, |known| known.score) {
            self.tried.insert(key, fitted);
        }
    }

    fn ranked(&self) -> Vec<&Hypothesis<'a>> {
        let mut ranked: Vec<&Hypothesis<'a>> = self.tried.values().collect();
        ranked.sort_by(|a, b| a.score.total_cmp(&b.score));
        ranked
    }

    fn leader(&self) -> Option<&Hypothesis<'a>> {
        self.ranked().first().copied()
    }
}

/// The best few of ranked sums, and the best of those that are shorter than all of them.
fn shortlist(mut ranked: Vec<(f64, Vec<Term>)>, count: usize) -> Vec<(f64, Vec<Term>)> {
    let mut rest = ranked.split_off(count.saturating_sub(1).max(1).min(ranked.len())).into_iter();
    let shortest = ranked.iter().map(|(_, terms)| terms.len()).min().unwrap_or(0);
    ranked.extend(rest.find(|(_, terms)| (1..shortest).contains(&terms.len())));
    ranked
}
