//! Levenberg-Marquardt from several starts in lockstep, as an argmin solver.
//!
//! Each iteration is one batch for the model: every start's next point, and the nudged points
//! for its Jacobian. Damping follows Nielsen's rule, and columns are scaled as Moré scales them.

use argmin::core::{
    Executor, IterState, KV, Operator, Problem, Solver, TerminationReason, TerminationStatus,
};
use nalgebra::{DMatrix, DVector};

use super::Unknown;
use super::loss::Scoring;
use super::objective::{Point, Sample};
use crate::{Error, Result};

/// Directions whose singular value is a smaller share of the largest are not determined.
pub(super) const RANK_TOLERANCE: f64 = 1e-9;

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
    scoring: &'a Scoring,
    goal: Goal,
}

/// The model near one point.
pub(super) struct Site {
    pub point: Point,
    pub cost: f64,
    pub residuals: Vec<f64>,
    /// Of the standardised residuals.
    pub jacobian: DMatrix<f64>,
    pub converged: bool,
}

struct Walker {
    site: Site,
    /// The triangle of the QR factorisation of the weighted Jacobian, with the residuals last.
    triangle: DMatrix<f64>,
    column_scales: Vec<f64>,
    damping: f64,
    damping_growth: f64,
    /// The next point to try, and the reduction in cost that it promises.
    proposal: Option<(Point, f64)>,
}

struct Lockstep<'a> {
    descent: Descent<'a>,
    starts: Vec<Point>,
    walkers: Vec<Walker>,
}

type Progress = IterState<(), (), (), (), (), f64>;
type Iteration = std::result::Result<(Progress, Option<KV>), argmin::core::Error>;

impl<'a> Descent<'a> {
    pub fn new(sample: &'a Sample<'a>, scoring: &'a Scoring, goal: Goal) -> Self {
        Self { sample, scoring, goal }
    }

    /// Where each start ends, the lowest cost first.
    pub fn from(self, starts: Vec<Point>) -> Result<Vec<Site>> {
        let solver = Lockstep { descent: self, starts, walkers: Vec::new() };
        let executor = Executor::new(self, solver)
            .configure(|state| state.max_iters(self.goal.max_iterations));
        let result = executor.run().map_err(|error| {
            error.downcast().unwrap_or_else(|other| Error::failed(other.to_string()))
        })?;
        let mut ends: Vec<Site> =
            result.solver.walkers.into_iter().map(|walker| walker.site).collect();
        ends.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        Ok(ends)
    }

    fn unknowns(&self) -> impl Iterator<Item = Unknown> {
        self.sample.objective.free.iter().map(|(_, unknown)| *unknown)
    }
}

impl Operator for Descent<'_> {
    type Param = Vec<Point>;
    type Output = Vec<Site>;

    fn apply(&self, points: &Vec<Point>) -> std::result::Result<Vec<Site>, argmin::core::Error> {
        let Self { sample, scoring, .. } = self;
        let mut batch = Vec::new();
        for point in points {
            batch.push(point.clone());
            for (index, unknown) in self.unknowns().enumerate() {
                let mut nudged = point.clone();
                nudged[index] += unknown.nudge(point[index], scoring.tolerance);
                batch.push(nudged);
            }
        }
        let mut results = sample.residuals(&batch, scoring.tolerance)?.into_iter().zip(&batch);
        let mut sites = Vec::new();
        while let Some((residuals, point)) = results.next() {
            let standard = scoring.standardise(sample, &residuals);
            let mut slopes = Vec::with_capacity(standard.len() * point.len());
            for (index, (moved, nudged)) in results.by_ref().take(point.len()).enumerate() {
                let per_unit = 1.0 / (nudged[index] - point[index]);
                let changes = scoring
                    .standardise(sample, &moved)
                    .into_iter()
                    .zip(&standard)
                    .map(|(a, b)| (a - b) * per_unit);
                slopes.extend(changes.map(|slope| if slope.is_finite() { slope } else { 0.0 }));
            }
            let jacobian = DMatrix::from_vec(standard.len(), point.len(), slopes);
            sites.push(Site {
                point: point.clone(),
                cost: scoring.cost(&standard),
                residuals,
                jacobian,
                converged: false,
            });
        }
        Ok(sites)
    }
}

impl<'a> Solver<Descent<'a>, Progress> for Lockstep<'a> {
    fn name(&self) -> &str {
        "lockstep Levenberg-Marquardt"
    }

    fn init(&mut self, problem: &mut Problem<Descent<'a>>, state: Progress) -> Iteration {
        let sites = problem.apply(&self.starts)?;
        self.walkers = sites.into_iter().map(|site| Walker::new(site, &self.descent)).collect();
        Ok((state, None))
    }

    fn next_iter(&mut self, problem: &mut Problem<Descent<'a>>, state: Progress) -> Iteration {
        let points = self
            .walkers
            .iter()
            .filter_map(|walker| Some(walker.proposal.as_ref()?.0.clone()))
            .collect();
        let walking = self.walkers.iter_mut().filter(|walker| walker.proposal.is_some());
        for (walker, site) in walking.zip(problem.apply(&points)?) {
            walker.consider(site, &self.descent);
        }
        let lowest =
            self.walkers.iter().map(|walker| walker.site.cost).fold(f64::INFINITY, f64::min);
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
        let (triangle, column_scales) =
            (factorise(&site, descent), vec![f64::MIN_POSITIVE; site.point.len()]);
        let mut walker = Self {
            site,
            triangle,
            column_scales,
            damping: 1e-4,
            damping_growth: 4.0,
            proposal: None,
        };
        walker.propose(descent, true);
        walker
    }

    fn consider(&mut self, site: Site, descent: &Descent<'_>) {
        let promised = self.proposal.take().map_or(0.0, |(_, promised)| promised);
        let improved = site.cost < self.site.cost;
        if improved {
            let agreement = 2.0 * (self.site.cost - site.cost) / promised - 1.0;
            self.damping *= (1.0 - agreement * agreement * agreement).clamp(0.1, 2.0);
            self.damping_growth = 4.0;
            self.triangle = factorise(&site, descent);
            self.site = site;
        } else {
            self.damping = self.damping.max(1e-12) * self.damping_growth;
            self.damping_growth *= 2.0;
        }
        self.propose(descent, improved);
    }

    /// Finds the next point to try, unless none is worth trying.
    fn propose(&mut self, descent: &Descent<'_>, just_arrived: bool) {
        let (point, count) = (&self.site.point, self.site.point.len());
        if !self.site.cost.is_finite()
            || self.triangle.iter().any(|value| !(value * value).is_finite())
        {
            return;
        }
        let residuals = self.triangle.column(count);
        let mut slopes = self.triangle.columns(0, count).into_owned();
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
        self.site.converged = hope
            <= descent.goal.reduction * self.site.cost + descent.scoring.cost_floor(descent.sample);
        let moved = |(index, unknown): (usize, Unknown)| {
            unknown.confine(point[index] + step[index] / self.column_scales[index])
        };
        self.proposal = (!self.site.converged)
            .then(|| (descent.unknowns().enumerate().map(moved).collect(), promised));
    }
}

fn factorise(site: &Site, descent: &Descent<'_>) -> DMatrix<f64> {
    let standard = descent.scoring.standardise(descent.sample, &site.residuals);
    let roots: Vec<f64> =
        standard.iter().map(|&miss| descent.scoring.weight(miss).sqrt()).collect();
    let columns = site.jacobian.as_slice().chunks(standard.len()).chain([standard.as_slice()]);
    let mut weighted = Vec::with_capacity(standard.len() * (site.point.len() + 1));
    for column in columns {
        weighted.extend(
            column
                .iter()
                .zip(&roots)
                .map(|(value, &root)| if root > 0.0 { value * root } else { 0.0 }),
        );
    }
    DMatrix::from_vec(standard.len(), site.point.len() + 1, weighted).qr().unpack_r()
}

impl Unknown {
    pub(super) fn confine(&self, value: f64) -> f64 {
        self.range.map_or(value, |[low, high]| value.clamp(low, high))
    }

    /// Whether `value` is at an end of the range, and `direction` leads out of it.
    fn blocks(&self, value: f64, direction: f64) -> bool {
        self.range.is_some_and(|[low, high]| {
            (value <= low && direction < 0.0) || (value >= high && direction > 0.0)
        })
    }

    /// A step for finite differences: large beside the model's error, and within the range.
    pub(super) fn nudge(&self, value: f64, tolerance: f64) -> f64 {
        let size = match (self.range, self.guess) {
            (Some([low, high]), _) => value.abs().clamp(0.05 * (high - low), high - low),
            (None, _) if value == 0.0 => 1.0,
            (None, guess) => value.abs().max(1e-3 * guess.unwrap_or(0.0).abs()),
        };
        let step = 0.1 * tolerance.sqrt() * size;
        if self.confine(value + step) < value + step { -step } else { step }
    }
}
