//! A proposal that has been fitted to the trajectories, and its evidence.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use sealab_sdk::law::{Dataset, Estimate, Fit, Law, Loss, Source, refine, substitute};
use sealab_sdk::{Batch, Brief, Control, Model, Result, Series, Trial};

use crate::chart::Chart;
use crate::contact::Contact;
use crate::proposal::{Proposal, Written};
use crate::recordings::{BEGAN, SEGMENT, continuation};
use crate::signal::{Run, Tracks};
use crate::summary::mean;
use crate::terms::Term;
use crate::text::primed;

/// The share of its evidence that a recorded formula is granted, as nothing shows its smooth errors.
const RECORDED_FORMULA: f64 = 0.5;
/// What it costs to suppose that a recorded quantity has a velocity of its own.
const INERTIA_COST: f64 = 3.0;
/// The costs of terms are set for noise of this share of the spread.
const USUAL_NOISE: f64 = 0.02;
/// A sensor's flaws are about this share of the spread. With noise as faint, terms cost double.
const FLAWS: f64 = 4e-4;

/// The readings, and what is settled about them before any term is chosen.
#[derive(Clone)]
pub struct Case<'a> {
    pub brief: &'a Brief,
    pub chart: Chart,
    pub data: Vec<Dataset>,
    pub tracks: Tracks,
    /// Where bodies are suspected to bounce.
    pub bounces: Vec<Contact>,
    /// The readings end before these, so they matter only to predictions.
    pub stops: Vec<Contact>,
}

#[derive(Clone)]
pub struct Hypothesis<'a> {
    pub case: Rc<Case<'a>>,
    pub proposal: Proposal,
    /// The same for hypotheses that differ only in their numbers.
    pub key: String,
    /// -2 log of its evidence, up to a constant. Lower is better.
    pub score: f64,
    pub fit: Fit,
    pub runs: Rc<[Run]>,
    /// Whether every run stays as near its readings as their noise allows.
    pub follows: bool,
    written: Written,
}

impl Case<'_> {
    pub fn propose(&self, terms: Vec<Term>) -> Proposal {
        Proposal { terms, bounces: self.bounces.clone(), constants: self.chart.constants.clone() }
    }

    /// The tracks, with any coordinate that is seen through a view worked out afresh.
    pub fn tracks_under(&self, proposal: &Proposal) -> Cow<'_, Tracks> {
        let mut tracks = Cow::Borrowed(&self.tracks);
        if self.chart.views().next().is_some() {
            for (track, dataset) in tracks.to_mut().tracks.iter_mut().zip(&self.data) {
                track.readings = self.chart.coordinates_in(dataset, &proposal.constants);
            }
        }
        tracks
    }

    /// Each coordinate and its derivatives in every experiment, under a proposal as it stands.
    fn runs(&self, proposal: &Proposal) -> Result<Vec<Run>> {
        let mut written = proposal.write(&self.chart, &[]);
        let mut observe = Vec::new();
        for (index, coordinate) in self.chart.coordinates.iter().enumerate() {
            for primes in 0..=coordinate.order {
                observe.push(format!("__run{index}_{primes}"));
                written.theory.law +=
                    &format!("\n__run{index}_{primes} = {}", primed(&coordinate.name, primes));
            }
        }
        let trials = self.data.iter().map(|dataset| dataset.trial.clone()).collect();
        let batch = Batch { constants: vec![written.constants()], trials, tolerance: Some(1e-9) };
        let split = |mut series: Series| {
            let of = |index| {
                [0, 1, 2].map(|primes| {
                    series.remove(&format!("__run{index}_{primes}")).unwrap_or_default().0
                })
            };
            (0..self.chart.coordinates.len()).map(of).collect()
        };
        Ok(self
            .compile(&written, observe)?
            .simulate(&batch)?
            .remove(0)
            .into_iter()
            .map(split)
            .collect())
    }

    fn compile(&self, written: &Written, observe: Vec<String>) -> Result<Law> {
        let (mut brief, mut theory) =
            (Brief { observe, ..self.brief.clone() }, written.theory.clone());
        if self.chart.is_recorded && self.chart.is_timed {
            theory.law = substitute(&Source::new("the law", theory.law), |name| {
                (name == "t").then(|| format!("(t + {BEGAN})"))
            })?;
            brief.controls.extend([SEGMENT, BEGAN].map(|name| {
                (name.into(), Control { min: 0.0, max: f64::MAX, unit: String::new() })
            }));
        }
        brief.compile(&theory, written.unknowns.keys())
    }
}

impl<'a> Hypothesis<'a> {
    pub fn fit(case: &Rc<Case<'a>>, mut proposal: Proposal) -> Result<Self> {
        let written = proposal.write(&case.chart, &[]);
        let law = case.compile(&written, case.brief.observe.clone())?;
        let fit = refine(&law, &case.data, &written.unknowns, Loss::Robust)?;
        proposal.adopt(&written, &fit.constants);
        let (runs, tracks) = (case.runs(&proposal)?, case.tracks_under(&proposal));
        let follows =
            tracks.tracks.iter().zip(&runs).all(|(track, run)| tracks.follows(track, run));
        let score = proposal.cost() + misfit(&case.chart, &tracks, &fit, &runs, proposal.cost());
        let key = case.chart.key() + &proposal.key();
        Ok(Self {
            case: case.clone(),
            proposal,
            key,
            score,
            fit,
            runs: runs.into(),
            follows,
            written,
        })
    }

    pub fn predict(&self, mut trials: Vec<Trial>) -> Result<Vec<BTreeMap<String, Estimate>>> {
        if self.case.chart.is_recorded {
            trials = trials.into_iter().map(|trial| continuation(&self.case.data, trial)).collect();
        }
        // Written with the signs that the fit had, so that its constants still apply.
        let mut as_fitted = self.proposal.clone();
        as_fitted.adopt(&self.written, &self.written.constants());
        let with_stops = as_fitted.write(&self.case.chart, &self.case.stops);
        self.fit.predict(
            &self.case.compile(&with_stops, self.case.brief.observe.clone())?,
            &self.written.unknowns,
            trials,
        )
    }

    /// The law as it is sealed.
    pub fn written(&self) -> Written {
        self.proposal.write(&self.case.chart, &self.case.stops)
    }
}

/// -2 log likelihood, as far as readings of this kind deserve belief in a law of this `cost`.
fn misfit(chart: &Chart, tracks: &Tracks, fit: &Fit, runs: &[Run], cost: f64) -> f64 {
    match (chart.is_recorded, chart.is_formula()) {
        (true, true) => RECORDED_FORMULA * fit.deviance,
        (true, false) => {
            let inertial = chart.coordinates.iter().filter(|coordinate| coordinate.order == 2);
            tracks.wary_deviance(runs) + INERTIA_COST * inertial.count() as f64
        }
        (false, _) if tracks.are_exact => tracks.wary_deviance(runs),
        (false, _) => {
            // Sharper readings pin each constant to less of its prior range: Occam's factor.
            let pairs = tracks.spread.iter().zip(&tracks.noise);
            let sharpness = mean(pairs.map(|(spread, noise)| (USUAL_NOISE * spread / noise).ln()));
            // They also show more of the sensor's own flaws, which a term could mimic.
            let wariness = FLAWS / USUAL_NOISE * sharpness.exp();
            fit.deviance + 2.0 * sharpness.max(0.0) * fit.constants.len() as f64 + wariness * cost
        }
    }
}
