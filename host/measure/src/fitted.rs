//! A law with its unknowns, and the same law once it is fitted to a path.

use std::collections::BTreeMap;

use sealab_sdk::law::{self, Fit, Law, Loss, Source, Spec, Unknown};
use sealab_sdk::{Batch, Model, Result, Runs, Values};

use crate::path::{AXES, Path, Point, points_of};
use crate::ranking::inflation;
use crate::{Quantity, Situation};

/// No tracker is more accurate than this, and finer steps only take time.
const FINEST_TOLERANCE: f64 = 1e-8;
const MAX_DESCENTS: usize = 6;
/// A fit that misses by this many times what least squares does blames its sensor for a wrong law.
const STRAYED: f64 = 3.0;
/// The fewest and the most ticks in a run over the readings.
const TICKS: [f64; 2] = [480.0, 200_000.0];

/// A law in the axes of a path, whose time begins at the first row that it is fitted to.
#[derive(Clone)]
pub(crate) struct Form {
    pub situation: Situation,
    pub law: String,
    pub start: String,
    pub unknowns: BTreeMap<String, Unknown>,
}

#[derive(Clone)]
pub(crate) struct Fitted {
    pub form: Form,
    pub fit: Fit,
    pub path: Path,
    /// The law's position less the reading, for each row.
    pub misses: Vec<Point>,
    law: Law,
}

impl Form {
    pub fn new(situation: Situation, law: impl Into<String>, start: impl Into<String>) -> Self {
        Self { situation, law: law.into(), start: start.into(), unknowns: BTreeMap::new() }
    }

    pub fn guess(mut self, name: &str, value: f64) -> Self {
        self.unknowns.entry(name.into()).or_default().guess = Some(value);
        self
    }

    /// A constant that may not be negative.
    pub fn positive(mut self, name: &str, value: f64, most: f64) -> Self {
        self.unknowns.insert(name.into(), Unknown { guess: Some(value), range: Some([0.0, most]) });
        self
    }

    /// A constant for each axis of the path, named as `template` with the axis for `@`.
    pub fn vector(self, template: &str, value: Point, path: &Path) -> Self {
        let name = |axis: usize| template.replace('@', AXES[axis]);
        (0..path.dimensions).fold(self, |form, axis| form.guess(&name(axis), value[axis]))
    }

    /// Begins from these values, for the constants that it has.
    pub fn near(mut self, constants: &Values) -> Self {
        for (name, unknown) in &mut self.unknowns {
            unknown.guess = constants.get(name).copied().or(unknown.guess);
        }
        self
    }

    /// Least squares from the guesses. `None` if the law cannot follow the path at all.
    pub fn fit(self, path: &Path) -> Option<Fitted> {
        let mut best = self.descend(path, Loss::Ordinary)?;
        for _ in 1..MAX_DESCENTS {
            let Some(next) = best.form.descend(path, Loss::Ordinary) else { break };
            let gain = (1.0 - next.fit.rss / best.fit.rss) * path.readings() as f64;
            if gain > 0.0 {
                best = next;
            }
            if gain.is_nan() || gain < 0.5 {
                break;
            }
        }
        Some(best)
    }

    fn descend(&self, path: &Path, loss: Loss) -> Option<Fitted> {
        let ticks = (8.0 * path.len() as f64).clamp(TICKS[0], TICKS[1]);
        let spec = Spec {
            law: vec![Source::new("the law", &self.law)],
            start: vec![Source::new("the start", &self.start)],
            constants: self.unknowns.keys().cloned().collect(),
            observe: AXES[..path.dimensions].iter().map(|axis| axis.to_string()).collect(),
            tick_rate: Some(ticks / path.duration()),
            locates_events: true,
            ..Spec::default()
        };
        let law = Law::compile(&spec).ok()?;
        let (model, data) = (|batch: &Batch| simulate(&law, batch), [path.dataset(&AXES)]);
        let fit = law::refine(&model, &data, &self.unknowns, loss).ok()?;
        let [data] = data;
        let (constants, tolerance) = (vec![fit.constants.clone()], Some(fit.tolerance));
        let runs = model(&Batch { constants, trials: vec![data.trial], tolerance }).ok()?;
        let misses = points_of(&runs[0][0]).zip(&path.points).map(|(law, read)| law - read);
        let misses = Vec::from_iter(misses);
        let form = self.clone().near(&fit.constants);
        (misses.iter().all(|miss| miss.norm().is_finite())).then(|| Fitted {
            form,
            fit,
            path: path.clone(),
            misses,
            law,
        })
    }
}

impl Fitted {
    pub fn constant(&self, name: &str) -> f64 {
        self.fit.constants.get(name).copied().unwrap_or(0.0)
    }

    /// The mean square miss of a reading.
    pub fn variance(&self) -> f64 {
        self.misses.iter().map(Point::norm_squared).sum::<f64>() / self.path.readings() as f64
    }

    /// The same law fitted under a model of the errors, which heeds their drift and confidence.
    /// Where there is no sign of either, that would only widen the errors.
    pub fn polished(&self) -> Self {
        let by_chance = 1.0 + 2.0 / (self.path.readings() as f64).sqrt();
        let is_plain = self.path.confidence.is_none() && inflation(&self.misses, 0.0) < by_chance;
        let robust = (!is_plain).then(|| self.form.descend(&self.path, Loss::Robust));
        let stays = |law: &Self| law.variance() <= STRAYED * STRAYED * self.variance();
        robust.flatten().filter(stays).unwrap_or_else(|| self.clone())
    }

    /// A function of the constants, with their covariance carried through to first order.
    pub fn derive(&self, of: impl Fn(&Values) -> f64) -> Quantity {
        let Fit { constants, covariance, degrees_of_freedom, .. } = &self.fit;
        let value = of(constants);
        let slope = |(index, name): (usize, &String)| {
            let step = 0.1 * covariance[index][index].sqrt();
            let mut nudged = constants.clone();
            nudged.insert(name.clone(), constants[name] + step);
            if step > 0.0 { (of(&nudged) - value) / step } else { 0.0 }
        };
        let slopes = Vec::from_iter(constants.keys().enumerate().map(slope));
        let row = |row: &Vec<f64>| row.iter().zip(&slopes).map(|(c, b)| c * b).sum::<f64>();
        let variance: f64 = covariance.iter().map(row).zip(&slopes).map(|(sum, a)| sum * a).sum();
        // The covariance is the scale of Student's distribution, whose own variance is larger.
        let freedom = (*degrees_of_freedom).max(3) as f64;
        Quantity { value, stderr: (variance.abs() * freedom / (freedom - 2.0)).sqrt() }
    }
}

impl Model for Fitted {
    fn simulate(&self, batch: &Batch) -> Result<Runs> {
        simulate(&self.law, batch)
    }
}

/// `template` once for each axis of the path, with the axis for `@`.
pub(crate) fn each_axis(template: &str, path: &Path) -> String {
    let lines = AXES[..path.dimensions].iter().map(|axis| template.replace('@', axis));
    Vec::from_iter(lines).join("\n")
}

/// The vector whose parts are named as `template`, with the axis for `@`.
pub(crate) fn vector(template: &str, constants: &Values) -> Point {
    let part = |axis| constants.get(&template.replace('@', axis)).copied().unwrap_or(0.0);
    AXES.map(part).into()
}

fn simulate(law: &Law, batch: &Batch) -> Result<Runs> {
    let tolerance = Some(batch.tolerance.unwrap_or(0.0).max(FINEST_TOLERANCE));
    law.simulate(&Batch { tolerance, ..batch.clone() })
}
