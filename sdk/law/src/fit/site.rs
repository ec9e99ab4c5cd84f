//! The residuals at a point, and their slopes by finite differences.

use nalgebra::DMatrix;

use super::Unknown;
use super::objective::{Point, Sample};
use crate::Result;

/// The law's integrator shares its steps between a point and this many nudged copies of it.
const FAMILY: usize = 15;
/// A nudge is tried again if it proves this many times too large or too small.
const MISJUDGED: f64 = 30.0;
const MAX_TRIES: usize = 4;

/// How the model is to be run.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Accuracy {
    pub tolerance: f64,
    /// Central differences cost twice as much, and give twice the digits.
    pub central: bool,
}

/// A point to be visited.
#[derive(Clone)]
pub(super) struct Probe {
    pub point: Point,
    /// For each constant, the change that would move the predictions by their spread, if known.
    pub reaches: Vec<Option<f64>>,
}

/// The model near one point.
pub(super) struct Site {
    pub point: Point,
    pub reaches: Vec<Option<f64>>,
    pub accuracy: Accuracy,
    pub residuals: Vec<f64>,
    pub jacobian: DMatrix<f64>,
}

impl Sample<'_> {
    /// Visits points of unknown scale: a constant near zero says nothing of a good nudge for it.
    pub fn explore(&self, points: Vec<Point>, accuracy: Accuracy) -> Result<Vec<Site>> {
        let unexplored = |point: Point| Probe { reaches: vec![None; point.len()], point };
        let mut probes: Vec<Probe> = points.into_iter().map(unexplored).collect();
        for _ in 1..MAX_TRIES {
            let sites = self.visit(&probes, accuracy)?;
            let informed: Vec<Probe> = sites.iter().map(Site::probe).collect();
            let nudges = |probe| self.nudges(probe, accuracy);
            let mut pairs = probes.iter().flat_map(nudges).zip(informed.iter().flat_map(nudges));
            if pairs.all(|(used, due)| (1.0 / MISJUDGED..MISJUDGED).contains(&(used / due).abs())) {
                return Ok(sites);
            }
            drop(pairs);
            probes = informed;
        }
        self.visit(&probes, accuracy)
    }

    /// Runs all the probes and their nudged copies as one batch.
    pub fn visit(&self, probes: &[Probe], accuracy: Accuracy) -> Result<Vec<Site>> {
        let mut batch: Vec<Point> = Vec::new();
        let stencils: Vec<Stencil> =
            probes.iter().map(|probe| self.stencil(probe, accuracy, &mut batch)).collect();
        let mut results = self.residuals(&batch, accuracy.tolerance)?;
        let site = |(probe, Stencil { centre, ends }): (&Probe, Stencil)| {
            let (mut slopes, mut reaches) =
                (Vec::with_capacity(self.readings() * ends.len()), Vec::new());
            for (index, [from, to]) in ends.into_iter().enumerate() {
                let step = batch[to][index] - batch[from][index];
                reaches.push(self.reach(&results[from], &results[to], step));
                let changes = results[to].iter().zip(&results[from]).map(|(a, b)| (a - b) / step);
                slopes.extend(changes.map(|slope| if slope.is_finite() { slope } else { 0.0 }));
            }
            Site {
                point: probe.point.clone(),
                accuracy,
                residuals: std::mem::take(&mut results[centre]),
                jacobian: DMatrix::from_vec(self.readings(), reaches.len(), slopes),
                reaches,
            }
        };
        Ok(probes.iter().zip(stencils).map(site).collect())
    }

    fn stencil(&self, probe: &Probe, accuracy: Accuracy, batch: &mut Vec<Point>) -> Stencil {
        let mut add = |index: usize, step: f64| {
            let mut point = probe.point.clone();
            if step != 0.0 {
                point[index] = self.objective.free[index].1.confine(point[index] + step);
            }
            batch.push(point);
            batch.len() - 1
        };
        let centre = add(0, 0.0);
        let (mut base, mut ends) = (centre, Vec::new());
        for (index, step) in self.nudges(probe, accuracy).enumerate() {
            if index > 0 && index % (FAMILY >> u8::from(accuracy.central)) == 0 {
                base = add(0, 0.0);
            }
            ends.push([if accuracy.central { add(index, -step) } else { base }, add(index, step)]);
        }
        Stencil { centre, ends }
    }

    fn nudges(&self, probe: &Probe, accuracy: Accuracy) -> impl Iterator<Item = f64> {
        let constants = self.objective.free.iter().zip(&probe.point).zip(&probe.reaches);
        constants.map(move |(((_, unknown), &value), &reach)| {
            unknown.nudge(value, reach, accuracy.tolerance)
        })
    }

    fn reach(&self, before: &[f64], after: &[f64], step: f64) -> Option<f64> {
        let (mut effect, mut compared) = (0.0, 0);
        for segment in &self.segments {
            let per_spread = 1.0 / self.objective.observables[segment.observable].spread;
            let span = segment.span.clone();
            // A few readings are enough for an order of magnitude.
            let pairs = before[span.clone()].iter().zip(&after[span]).rev().step_by(4);
            for (before, after) in pairs.filter(|(before, _)| before.abs() * per_spread < 10.0) {
                // A nudge that makes the run diverge has the full effect.
                effect += ((after - before).abs() * per_spread).min(1.0);
                compared += 1;
            }
        }
        (compared > 0).then(|| step.abs() * f64::from(compared) / effect)
    }
}

/// Places in a batch: a probe's own, and the two ends of each constant's difference.
struct Stencil {
    centre: usize,
    ends: Vec<[usize; 2]>,
}

impl Site {
    pub fn probe(&self) -> Probe {
        Probe { point: self.point.clone(), reaches: self.reaches.clone() }
    }
}

impl Unknown {
    pub(super) fn confine(&self, value: f64) -> f64 {
        self.range.map_or(value, |[low, high]| value.clamp(low, high))
    }

    /// A step for finite differences: large beside the model's error, and within the range.
    pub(super) fn nudge(&self, value: f64, reach: Option<f64>, tolerance: f64) -> f64 {
        let own = value.abs();
        let size = match (self.range, reach) {
            (Some([low, high]), _) if (high - low) < 1e3 * reach.unwrap_or(f64::INFINITY) => {
                own.clamp(0.05 * (high - low), high - low)
            }
            // A vast reach may be that of an exponent in a term that is switched off.
            (_, Some(reach)) => own.min(10.0 * reach).max((1e-2 * reach).min(1.0)).max(1e-4 * own),
            (_, None) if value == 0.0 => 1.0,
            (_, None) => own,
        };
        let step = 0.1 * tolerance.sqrt() * size;
        if self.confine(value + step) < value + step { -step } else { step }
    }
}
