//! Chooses each lane's step length, and judges whether its step was accurate enough.

use super::dormand_prince::Step;
use super::lanes::{Lanes, Mask};
use crate::compile::Law;
use crate::op::Op;

/// Lengths come from a ladder with four rungs to a doubling, where rung 0 is one tick. Choosing
/// a rung takes no `pow`, and runs that differ by rounding mostly take the very same steps.
const RUNGS: [f64; 4] = [1.0, 1.189_207_115, std::f64::consts::SQRT_2, 1.681_792_831];
/// A 32nd of a tick. A step this short is always accepted, so sticking friction cannot stall a run.
const LOWEST_RUNG: i32 = -20;
/// The error of truth in one step, relative to the largest value that the state has had.
const EXACT_TOLERANCE: f64 = 3e-10;
/// A state this small beside the largest one is rounding noise, and is not resolved.
const NEGLIGIBLE: f64 = 1e-8;
/// A run has lost the law if a shortest step errs by this share of its largest state.
const MAX_FORCED_ERROR: f64 = 1e-3;

pub(super) struct Pace<const W: usize> {
    tolerance: f64,
    /// The length of each rung from the lowest to the highest.
    ladder: Vec<f64>,
    rungs: [usize; W],
    /// Each lane that shares its steps, with the first lane that it shares them with.
    followers: Vec<(usize, usize)>,
    peaks: Vec<Lanes<W>>,
    worst_forced_error: Lanes<W>,
    /// When a forced error first was too large for the states so far.
    in_doubt_since: Lanes<W>,
}

pub(super) struct Verdict<const W: usize> {
    pub accepted: Mask<W>,
    /// Lanes whose states are no longer numbers, even with the shortest step.
    pub diverged: Mask<W>,
}

impl<const W: usize> Pace<W> {
    pub fn new(
        law: &Law,
        tolerance: Option<f64>,
        step: &Step<W>,
        leaders: impl Iterator<Item = usize>,
    ) -> Self {
        // Error control cannot see a narrow region that a long step leaps over.
        let has =
            |kind: fn(Op) -> bool| law.rates.code.iter().any(|instruction| kind(instruction.op));
        let highest = match tolerance {
            _ if has(Op::jumps) => 0,
            None if has(Op::kinks) => 12,
            _ => 20,
        };
        let length =
            |rung: i32| libm::scalbn(RUNGS[(rung & 3) as usize], rung >> 2) / law.tick_rate;
        Self {
            tolerance: tolerance.map_or(EXACT_TOLERANCE, |given| given.clamp(1e-12, 1e-3)),
            ladder: (LOWEST_RUNG..=highest).map(length).collect(),
            rungs: [-LOWEST_RUNG as usize; W],
            followers: leaders.enumerate().filter(|(lane, leader)| lane != leader).collect(),
            peaks: step.states.iter().map(|state| state.before.abs()).collect(),
            worst_forced_error: Lanes::default(),
            in_doubt_since: Lanes::splat(f64::INFINITY),
        }
    }

    #[inline(always)]
    pub fn lengths(&self) -> Lanes<W> {
        Lanes::from_fn(|lane| self.ladder[self.rungs[lane]])
    }

    /// Judges the step just attempted, and sets the length of the next.
    #[inline(always)]
    pub fn judge(&mut self, step: &Step<W>, live: Mask<W>) -> Verdict<W> {
        let floor =
            self.largest_state() * Lanes::splat(NEGLIGIBLE) + Lanes::splat(f64::MIN_POSITIVE);
        let (mut relative, mut absolute, mut sum) =
            (Lanes::default(), Lanes::default(), Lanes::default());
        for (state, peak) in step.states.iter().zip(&self.peaks) {
            relative = relative.max(state.error / peak.max(state.after.abs()).max(floor));
            absolute = absolute.max(state.error);
            sum = sum + state.error + state.after;
        }
        let finite = live.such_that(|lane| sum.0[lane].is_finite());
        let excess = finite.choose(relative / Lanes::splat(self.tolerance), Lanes::splat(f64::MAX));
        let excess = self.shared(live.choose(excess, Lanes::default()));
        let shortest = live.such_that(|lane| self.rungs[lane] == 0);
        let accepted = finite.such_that(|lane| (excess.0[lane] < 1.0) | (self.rungs[lane] == 0));

        let forced = accepted.such_that(|lane| excess.0[lane] >= 1.0);
        if forced.any() {
            self.worst_forced_error =
                forced.choose(self.worst_forced_error.max(absolute), self.worst_forced_error);
            let first_doubt =
                self.in_doubt(forced).such_that(|lane| self.in_doubt_since.0[lane].is_infinite());
            self.in_doubt_since = first_doubt.choose(step.time, self.in_doubt_since);
        }
        for (state, peak) in step.states.iter().zip(&mut self.peaks) {
            *peak = accepted.choose(peak.max(state.after.abs()), *peak);
        }
        let top = self.ladder.len() as i32 - 1;
        for (rung, excess) in self.rungs.iter_mut().zip(excess.0) {
            // Error goes as the fifth power of length: 0.8 rungs for each doubling, less a margin.
            let doublings = (excess.to_bits() >> 52) as i32 - 1022;
            let climb = ((-doublings * 13 - 5) >> 4).clamp(-10, 6);
            *rung = (*rung as i32 + climb).max(0).min(top) as usize;
        }
        Verdict { accepted, diverged: shortest.without(finite) }
    }

    /// When the law outpaced the shortest step, if it did. This is judged at the end, because
    /// states that grow from zero begin with errors that are large beside them, yet harmless.
    pub fn trusted_until(&self) -> Lanes<W> {
        self.in_doubt(Mask::first(W)).choose(self.in_doubt_since, Lanes::splat(f64::INFINITY))
    }

    fn in_doubt(&self, among: Mask<W>) -> Mask<W> {
        let allowed = self.largest_state() * Lanes::splat(MAX_FORCED_ERROR);
        among.such_that(|lane| self.worst_forced_error.0[lane] > allowed.0[lane])
    }

    /// Gives lanes that share their steps the worst of their errors.
    #[inline(always)]
    fn shared(&self, mut excess: Lanes<W>) -> Lanes<W> {
        self.followers
            .iter()
            .for_each(|&(lane, leader)| excess.0[leader] = excess.0[leader].max(excess.0[lane]));
        self.followers.iter().for_each(|&(lane, leader)| excess.0[lane] = excess.0[leader]);
        excess
    }

    #[inline(always)]
    fn largest_state(&self) -> Lanes<W> {
        let mut largest = Lanes::default();
        for &peak in &self.peaks {
            largest = largest.max(peak);
        }
        largest
    }
}
