//! Levenberg-Marquardt from several starts in lockstep, as an argmin solver.
//!
//! Each iteration is one batch for the model: every start's next point, and the nudged points
//! for its Jacobian. Damping follows Nielsen's rule, and columns are scaled as Moré scales them.

use argmin::core::{
    Executor, IterState, KV, Operator, Problem, Solver, TerminationReason, TerminationStatus,
};
use nalgebra::{DMatrix, DVector};

use super::Unknown;
use super::objective::{Point, Sample};
use super::site::{Accuracy, Probe, Site};
use crate::{Error, Result};

/// Directions whose singular value is a smaller share of the largest are not determined.
pub(super) const RANK_TOLERANCE: f64 = 1e-9;

/// What a descent minimises: a sum of squares, at least near its minimum.
pub(super) trait Criterion {
    fn accuracy(&self) -> Accuracy;

    fn cost(&self, sample: &Sample<'_>, residuals: &[f64]) -> f64;

    /// A small matrix whose columns have the same products with one another as the weighted
    /// columns of the Jacobian and, last, the weighted residuals.
    fn root(&self, sample: &Sample<'_>, site: &Site) -> DMatrix<f64>;

    /// The cost that the model's own inaccuracy accounts for.
    fn cost_floor(&self, sample: &Sample<'_>) -> f64;
}

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// A start has converged when a step promises less than this share of its cost.
    pub reduction: f64,
    pub max_iterations: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Descent<'a> {
    sample: &'a Sample<'a>,
    criterion: &'a dyn Criterion,
    goal: Goal,
}

/// How far a descent has come.
pub(super) struct End {
    pub site: Site,
    pub cost: f64,
    /// How much lower the cost is than at the start.
    pub gain: f64,
    pub converged: bool,
}

struct Walker {
    end: End,
    root: DMatrix<f64>,
    column_scales: Vec<f64>,
    damping: f64,
    damping_growth: f64,
    /// The next point to try, and the reduction in cost that it promises.
    proposal: Option<(Probe, f64)>,
}

struct Lockstep<'a> {
    descent: Descent<'a>,
    walkers: Vec<Walker>,
}

type Progress = IterState<(), (), (), (), (), f64>;
type Iteration = std::result::Result<(Progress, Option<KV>), argmin::core::Error>;

impl<'a> Descent<'a> {
    pub fn new(sample: &'a Sample<'a>, criterion: &'a dyn Criterion, goal: Goal) -> Self {
        Self { sample, criterion, goal }
    }

    /// Where each start ends, the lowest cost first.
    pub fn from(self, starts: Vec<Point>) -> Result<Vec<End>> {
        self.walk(self.sample.explore(starts, self.criterion.accuracy())?)
    }

    /// Goes on from a site of the same sample, which is visited again only for more accuracy.
    pub fn resume(self, site: Site) -> Result<End> {
        let accuracy = self.criterion.accuracy();
        let will_do = site.accuracy.central == accuracy.central
            && site.accuracy.tolerance <= accuracy.tolerance;
        let sites =
            if will_do { vec![site] } else { self.sample.visit(&[site.probe()], accuracy)? };
        Ok(self.walk(sites)?.remove(0))
    }

    fn walk(self, sites: Vec<Site>) -> Result<Vec<End>> {
        let walkers = sites.into_iter().map(|site| Walker::new(site, &self)).collect();
        let executor = Executor::new(self, Lockstep { descent: self, walkers })
            .configure(|state| state.max_iters(self.goal.max_iterations));
        let result = executor.run().map_err(|error| {
            error.downcast().unwrap_or_else(|other| Error::failed(other.to_string()))
        })?;
        let mut ends: Vec<End> =
            result.solver.walkers.into_iter().map(|walker| walker.end).collect();
        ends.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        Ok(ends)
    }

    fn unknowns(&self) -> impl Iterator<Item = Unknown> {
        self.sample.objective.free.iter().map(|(_, unknown)| *unknown)
    }
}

impl Operator for Descent<'_> {
    type Param = Vec<Probe>;
    type Output = Vec<Site>;

    fn apply(&self, probes: &Vec<Probe>) -> std::result::Result<Vec<Site>, argmin::core::Error> {
        Ok(self.sample.visit(probes, self.criterion.accuracy())?)
    }
}

impl<'a> Solver<Descent<'a>, Progress> for Lockstep<'a> {
    fn name(&self) -> &str {
        "lockstep Levenberg-Marquardt"
    }

    fn next_iter(&mut self, problem: &mut Problem<Descent<'a>>, state: Progress) -> Iteration {
        let probes = self
            .walkers
            .iter()
            .filter_map(|walker| Some(walker.proposal.as_ref()?.0.clone()))
            .collect();
        let walking = self.walkers.iter_mut().filter(|walker| walker.proposal.is_some());
        for (walker, site) in walking.zip(problem.apply(&probes)?) {
            walker.consider(site, &self.descent);
        }
        let lowest =
            self.walkers.iter().map(|walker| walker.end.cost).fold(f64::INFINITY, f64::min);
        Ok((state.cost(lowest), None))
    }

    fn terminate(&mut self, _: &Progress) -> TerminationStatus {
        if self.walkers.iter().any(|walker| walker.proposal.is_some()) {
            return TerminationStatus::NotTerminated;
        }
        TerminationStatus::Terminated(TerminationReason::SolverConverged)
    }
}

impl Walker {
    fn new(site: Site, descent: &Descent<'_>) -> Self {
        let cost = descent.criterion.cost(descent.sample, &site.residuals);
        let mut walker = Self {
            root: descent.criterion.root(descent.sample, &site),
            column_scales: vec![f64::MIN_POSITIVE; site.point.len()],
            end: End { site, cost, gain: 0.0, converged: false },
            damping: 1e-4,
            damping_growth: 4.0,
            proposal: None,
        };
        walker.propose(descent, true);
        walker
    }

    fn consider(&mut self, site: Site, descent: &Descent<'_>) {
        let promised = self.proposal.take().map_or(0.0, |(_, promised)| promised);
        let cost = descent.criterion.cost(descent.sample, &site.residuals);
        let gain = self.end.cost - cost;
        if gain > 0.0 {
            let agreement = 2.0 * gain / promised - 1.0;
            self.damping *= (1.0 - agreement * agreement * agreement).clamp(0.1, 2.0);
            self.damping_growth = 4.0;
            self.root = descent.criterion.root(descent.sample, &site);
            self.end = End { site, cost, gain: self.end.gain + gain, converged: false };
        } else {
            self.damping = self.damping.max(1e-12) * self.damping_growth;
            self.damping_growth *= 2.0;
            // A constant with little effect, like the exponent of a faint term, is sent far away.
            let moves = self.end.site.point.iter().zip(&site.point);
            for (scale, (from, to)) in self.column_scales.iter_mut().zip(moves) {
                *scale *= ((to - from).abs() / from.abs().max(1.0)).max(1.0);
            }
        }
        self.propose(descent, gain > 0.0);
    }

    /// Finds the next point to try, unless none is worth trying.
    fn propose(&mut self, descent: &Descent<'_>, just_arrived: bool) {
        let (point, count) = (&self.end.site.point, self.end.site.point.len());
        if !self.end.cost.is_finite() || self.root.iter().any(|value| !(value * value).is_finite())
        {
            return;
        }
        let residuals = self.root.column(count);
        let mut slopes = self.root.columns(0, count).into_owned();
        for (index, (mut column, unknown)) in
            slopes.column_iter_mut().zip(descent.unknowns()).enumerate()
        {
            let scale = &mut self.column_scales[index];
            *scale = scale.max(column.norm());
            let blocked = unknown.blocks(point[index], -column.dot(&residuals));
            column *= if blocked { 0.0 } else { 1.0 / *scale };
        }

        let (mut step, mut promised, mut attainable) = (DVector::zeros(count), 0.0, 0.0);
        if count > 0 {
            let svd = slopes.svd(true, true);
            let (left, right) = (svd.u.expect("requested"), svd.v_t.expect("requested"));
            let least = RANK_TOLERANCE * svd.singular_values.max();
            for (index, &value) in
                svd.singular_values.iter().enumerate().filter(|(_, value)| **value > least)
            {
                let along = left.column(index).dot(&residuals);
                let kept = value * value / (value * value + self.damping);
                step -= right.row(index).transpose() * (kept * along / value);
                promised += along * along * kept * (2.0 - kept);
                attainable += along * along;
            }
        }
        // After a failed step only the damped promise counts: the model may not be smooth here.
        let hope = if just_arrived { attainable } else { promised };
        self.end.converged = hope
            <= descent.goal.reduction * self.end.cost
                + descent.criterion.cost_floor(descent.sample);
        let moved = |(index, unknown): (usize, Unknown)| {
            unknown.confine(point[index] + step[index] / self.column_scales[index])
        };
        let point = descent.unknowns().enumerate().map(moved).collect();
        let probe = Probe { point, reaches: self.end.site.reaches.clone() };
        self.proposal = (!self.end.converged).then_some((probe, promised));
    }
}

impl Unknown {
    /// Whether `value` is at an end of the range, and `direction` leads out of it.
    fn blocks(&self, value: f64, direction: f64) -> bool {
        self.range.is_some_and(|[low, high]| {
            (value <= low && direction < 0.0) || (value >= high && direction > 0.0)
        })
    }
}
