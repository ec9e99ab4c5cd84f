//! Whether a world is well posed. Every run is exact, so every processor gives the same verdict.

use sealab_sdk::law::Law;
use sealab_sdk::{Batch, Blueprint, Model, Result, Seed, Series, Trial, Values};

/// Under two sets of constants, this many runs fill the integrator's lanes.
const PROBES: usize = 8;
const READINGS_A_SECOND: f64 = 5.0;
/// Probes start where ordinary tests do, leaving out this share at each end of a control's range.
const MARGIN: f64 = 0.15;
const MIN_SHARE_IN_FRAME: f64 = 0.8;
/// Switching a force off moves the puck this far in most probes: six times a position's noise.
const MIN_EFFECT: f64 = 18.0;
/// A fit finds constants to about this share of their ranges.
const FIT_ERROR: f64 = 1e-3;
/// An error of that size may move the puck this far, in px, in all probes but one.
const MAX_RESPONSE: f64 = 4.0;

pub struct Audition<'a> {
    blueprint: &'a Blueprint,
    probes: Vec<Trial>,
    stretch_probes: Vec<Trial>,
}

/// A law with values for its constants.
pub struct Candidate<'a> {
    pub law: &'a Law,
    pub constants: &'a Values,
    pub spelled: &'a crate::grammar::Spelled,
}

impl<'a> Audition<'a> {
    pub fn new(blueprint: &'a Blueprint, seed: Seed) -> Self {
        let plan = &blueprint.tests;
        let inner = |name: &str| [MARGIN, 1.0 - MARGIN].map(|at| blueprint.controls[name].at(at));
        let wide = |name: &str| blueprint.stretch_range(name);
        Self {
            blueprint,
            probes: probes(blueprint, seed, plan.seconds, inner),
            stretch_probes: probes(blueprint, seed, plan.stretch_seconds, wide),
        }
    }

    /// The checks that most often fail come first.
    pub fn passes(&self, candidate: &Candidate<'_>) -> Result<bool> {
        let [runs, twins] = candidate.beside_twin(&self.probes, FIT_ERROR)?;
        if !self.stays_in_frame(&runs) || count_near(&runs, &twins, MAX_RESPONSE) < PROBES - 1 {
            return Ok(false);
        }
        for strengths in &candidate.spelled.strengths {
            let mut constants = candidate.constants.clone();
            constants.extend(strengths.iter().map(|name| (name.clone(), 0.0)));
            let without = candidate.law.simulate(&Batch::exact(constants, self.probes.clone()))?;
            if count_near(&runs, &without[0], MIN_EFFECT) > PROBES / 4 {
                return Ok(false);
            }
        }
        // Stretch tests need only be free of chaos, and the host draws many to find two.
        let [runs, twins] = candidate.beside_twin(&self.stretch_probes, FIT_ERROR * FIT_ERROR)?;
        Ok(count_near(&runs, &twins, 0.1) >= PROBES / 2)
    }

    fn stays_in_frame(&self, runs: &[Series]) -> bool {
        let rows = self.probes[0].rows();
        let is_seen = |run, row| self.blueprint.bodies.values().all(|body| body.in_frame(run, row));
        let seen: usize =
            runs.iter().map(|run| (0..rows).filter(|&row| is_seen(run, row)).count()).sum();
        runs.iter().flat_map(Series::values).all(|column| column.is_complete())
            && seen as f64 >= MIN_SHARE_IN_FRAME * (rows * runs.len()) as f64
    }
}

impl Candidate<'_> {
    /// Its runs, and those with every constant moved by a share of its range.
    fn beside_twin(&self, trials: &[Trial], share: f64) -> Result<[Vec<Series>; 2]> {
        let moved = self.constants.iter().map(|(name, value)| {
            let [low, high] = self.spelled.form.constants[name];
            (name.clone(), value + share * (high - low))
        });
        let constants = vec![self.constants.clone(), moved.collect()];
        let mut runs =
            self.law.simulate(&Batch { constants, trials: trials.to_vec(), tolerance: None })?;
        Ok([runs.remove(0), runs.remove(0)])
    }
}

/// A Latin hypercube of the controls.
fn probes(
    blueprint: &Blueprint,
    seed: Seed,
    seconds: f64,
    range: impl Fn(&str) -> [f64; 2],
) -> Vec<Trial> {
    let mut settings = vec![Values::new(); PROBES];
    for name in blueprint.controls.keys() {
        let ([low, high], fractions) = (range(name), seed.derive(name).random().stratified(PROBES));
        for (controls, fraction) in settings.iter_mut().zip(fractions) {
            controls.insert(name.clone(), low + (high - low) * fraction);
        }
    }
    let rows = 1..=(seconds * READINGS_A_SECOND) as u32;
    let times = Vec::from_iter(rows.map(|row| f64::from(row) / READINGS_A_SECOND));
    settings.into_iter().map(|controls| Trial::Timed { controls, times: times.clone() }).collect()
}

/// How many runs are within a root mean square distance of their counterparts. None with a gap is.
fn count_near(runs: &[Series], others: &[Series], distance: f64) -> usize {
    let is_near = |(run, other): &(&Series, &Series)| {
        let pairs = run.iter().flat_map(|(name, column)| column.iter().zip(other[name].iter()));
        let squares: f64 = pairs.map(|(a, b)| (a - b) * (a - b)).sum();
        squares <= distance * distance * run["x"].len() as f64
    };
    runs.iter().zip(others).filter(is_near).count()
}
