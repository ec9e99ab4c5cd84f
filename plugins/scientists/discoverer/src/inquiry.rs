//! The search within one case: screen, fit the best, and screen again near the leader.

use std::collections::HashSet;
use std::rc::Rc;

use crate::contact::Contact;
use crate::hypothesis::{Case, Hypothesis};
use crate::proposal::Proposal;
use crate::ranking::Ranking;
use crate::screen::{Regression, Scored, Search};
use crate::signal::Path;
use crate::terms::{Catalogue, Term, cost_of};

/// A round that gains less than this is the last.
const PROGRESS: f64 = 3.0;
/// A law that costs less and follows noisy readings is improved on, but not sought again from nothing.
const SIMPLE: f64 = 45.0;
/// The hypotheses that a later search starts from.
const SEEDS: usize = 4;
/// The largest polynomial from which a search works backward.
const MAX_POLYNOMIAL: usize = 24;

/// What costs are multiplied by in choosing each sum to fit. A regression knows little of how errors
/// are correlated, so it tends to ask for more terms than a fit will grant.
const THRIFTS: [f64; 7] = [1.0, 2.0, 5.0, 1.0, 1.4, 12.0, 2.0];
/// A sum that trails one already chosen by more than this is not worth a fit.
const RUNNER_UP: f64 = 12.0;

/// How hard to look.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Steps of the search on smoothed readings, and of each search near the leader.
    pub steps: [usize; 2],
    /// Searches near the leader.
    pub rounds: usize,
    /// Sums that are fitted to the trajectories after each search.
    pub fits: usize,
    /// Whether to search even when an earlier law still follows the readings.
    pub afresh: bool,
}

impl Effort {
    /// Enough to plan the next experiment, or to see whether a case has promise.
    pub const GLANCE: Self = Self { steps: [6, 4], rounds: 1, fits: 3, afresh: false };
    pub const FULL: Self = Self { steps: [14, 10], rounds: 4, fits: 7, afresh: true };
    /// With no earlier law to start from, or none that explains the readings.
    pub const THOROUGH: Self = Self { steps: [40, 16], ..Self::FULL };
}

struct Inquiry<'a> {
    case: Rc<Case<'a>>,
    effort: Effort,
    ranking: Ranking<'a>,
    /// The keys of the proposals whose fit has followed the readings, and so cannot be bettered.
    settled: HashSet<String>,
}

/// Starts from those earlier hypotheses that are in the same chart.
pub fn inquire<'a>(case: Case<'a>, earlier: &Ranking<'_>, effort: Effort) -> Ranking<'a> {
    let related =
        earlier.all().iter().filter(|hypothesis| hypothesis.case.chart.key() == case.chart.key());
    let seeds: Vec<&Proposal> =
        related.take(SEEDS).map(|hypothesis| &hypothesis.proposal).collect();
    let mut inquiry = Inquiry {
        case: Rc::new(case),
        effort,
        ranking: Ranking::default(),
        settled: HashSet::new(),
    };
    inquiry.run(&seeds);
    inquiry.ranking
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
        if self.ranking.is_explained() && !self.effort.afresh {
            // The earlier law has met a new experiment, so its rivals need only be fitted again.
            self.try_sums(&sums);
            return Some(());
        }
        if !self.is_convinced() {
            let proposed = self.screen_blocks(&smoothed, &catalogue, &sums);
            self.try_sums(&proposed);
            sums.extend(proposed);
        }
        for _ in 0..self.effort.rounds {
            self.try_fewer_bounces();
            let score = self.ranking.best()?.score;
            let proposed = self.screen_near_leader(&catalogue, std::mem::take(&mut sums))?;
            self.try_sums(&proposed);
            if self.ranking.best()?.score > score - PROGRESS {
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
                .for_each(|terms| search.try_with_one_more(terms));
            if chart.is_formula() {
                search.try_sum(vec![catalogue.power_law(block[0])]);
            }
            finalists(search.run(self.effort.steps[0]), self.effort.fits)
        };
        let blocks: Vec<Vec<Scored>> = chart.blocks().into_iter().map(search_block).collect();
        let mut sums = vec![Scored { score: 0.0, terms: Vec::new() }];
        for block in blocks {
            let join = |a: &Scored, b: &Scored| Scored {
                score: a.score + b.score,
                terms: [&a.terms[..], &b.terms].concat(),
            };
            sums = finalists(
                sums.iter().flat_map(|a| block.iter().map(|b| join(a, b))).collect(),
                self.effort.fits,
            );
        }
        sums.into_iter().map(|sum| sum.terms).collect()
    }

    fn screen_near_leader(
        &self,
        catalogue: &Catalogue,
        seeds: Vec<Vec<Term>>,
    ) -> Option<Vec<Vec<Term>>> {
        let (chart, leader) = (&self.case.chart, self.ranking.best()?);
        let path = Path::new(chart, &self.case.tracks_under(&leader.proposal), &leader.runs)?;
        let equations = Vec::from_iter(0..chart.coordinates.len());
        let regression = Regression::new(chart, &path, &equations, &leader.proposal.terms);
        let mut search = Search::new(&regression, catalogue);
        search.try_pruning(leader.proposal.terms.clone());
        if self.effort.afresh && !self.is_convinced() {
            // A polynomial can take over from terms that only mimic a smooth field of force.
            if let Some(polynomial) = catalogue.polynomials(&equations, MAX_POLYNOMIAL).pop() {
                search.try_with_one_more([leader.proposal.terms.clone(), polynomial].concat());
            }
        }
        let rivals =
            self.ranking.all().iter().skip(1).take(SEEDS).map(|rival| rival.proposal.terms.clone());
        rivals.chain(seeds).for_each(|terms| search.try_sum(terms));
        Some(
            finalists(search.run(self.effort.steps[1]), self.effort.fits)
                .into_iter()
                .map(|sum| sum.terms)
                .collect(),
        )
    }

    fn is_convinced(&self) -> bool {
        let is_simple = self.ranking.best().is_some_and(|best| best.proposal.cost() < SIMPLE);
        is_simple && self.ranking.is_explained() && !self.case.tracks.are_exact
    }

    fn try_sums(&mut self, sums: &[Vec<Term>]) {
        let leader = self.ranking.best().filter(|leader| leader.follows);
        let model =
            leader.map_or_else(|| self.case.propose(Vec::new()), |leader| leader.proposal.clone());
        sums.iter().for_each(|terms| {
            self.try_proposal(Proposal { terms: terms.clone(), ..model.clone() })
        });
    }

    fn try_fewer_bounces(&mut self) {
        for suspect in &self.case.clone().bounces {
            let Some(mut proposal) = self.ranking.best().map(|leader| leader.proposal.clone())
            else {
                return;
            };
            proposal.bounces.retain(|contact| contact.surface != suspect.surface);
            self.try_proposal(proposal);
        }
    }

    fn try_proposal(&mut self, proposal: Proposal) {
        let key = proposal.key();
        if !self.settled.contains(&key)
            && let Ok(fitted) = Hypothesis::fit(&self.case, proposal)
        {
            self.settled.extend(fitted.follows.then_some(key));
            self.ranking.add(fitted);
        }
    }
}

/// The best sums under each of the first `count` thrifts.
fn finalists(mut sums: Vec<Scored>, count: usize) -> Vec<Scored> {
    let (mut chosen, best): (Vec<Scored>, f64) =
        (Vec::new(), sums.iter().map(|sum| sum.score).fold(f64::INFINITY, f64::min));
    for thrift in &THRIFTS[..count] {
        let rate = |sum: &Scored| sum.score + (thrift - 1.0) * cost_of(&sum.terms);
        let Some(next) = (0..sums.len()).min_by(|a, b| rate(&sums[*a]).total_cmp(&rate(&sums[*b])))
        else {
            break;
        };
        let next = sums.swap_remove(next);
        if next.score <= best
            || chosen.iter().all(|earlier| rate(&next) < rate(earlier) + thrift * RUNNER_UP)
        {
            chosen.push(next);
        }
    }
    chosen
}
