//! Finds the right valley: screens many starts, and follows the best over ever longer horizons.

use super::descent::{Criterion, Descent, End, Goal};
use super::loss::Scoring;
use super::objective::{Objective, Point, Sample, Window};
use super::site::Site;
use super::{Loss, Unknown};
use crate::Result;

/// Each round is wider than the last, and runs only if the last left structure unexplained.
const ROUNDS: [Round; 3] = [
    Round { screened: 16, followed: 1, horizons: &[0.3, 1.0] },
    Round { screened: 96, followed: 4, horizons: &[0.12, 0.25, 0.5, 1.0] },
    Round { screened: 256, followed: 8, horizons: &[1.0] },
];
const MAX_ROWS: usize = 256;
const GOAL: Goal = Goal { reduction: 0.02, max_iterations: 30 };
/// A later round must beat an earlier one by this factor, so that of equivalent solutions
/// the one nearest the guess is kept.
const CLEARLY_LOWER: f64 = 0.95;
/// A fit whose mean standardised square miss is this small has found its valley.
const NEGLIGIBLE_COST: f64 = 1e-3;
/// A guess whose mean standardised cost is this large misses by some 40% of the spread.
const LOST_COST: f64 = 25.0;
const APPROACH_HORIZONS: [f64; 2] = [0.15, 0.4];

struct Round {
    screened: usize,
    followed: usize,
    horizons: &'static [f64],
}

/// The best site found, on the sample that the search ended with.
pub(super) fn search<'a>(objective: &'a Objective<'a>, loss: Loss) -> Result<(Site, Sample<'a>)> {
    let scoring = Scoring::for_search(objective, loss);
    let window = |horizon| objective.through(Window { horizon, max_rows: MAX_ROWS });
    let follow = |mut points: Vec<Point>, horizons: &[f64]| -> Result<End> {
        let shorter = if objective.has_time() { &horizons[..horizons.len() - 1] } else { &[] };
        for &horizon in shorter {
            let ends = Descent::new(&window(horizon), &scoring, GOAL).from(points)?;
            points = ends.into_iter().map(|end| end.site.point).collect();
        }
        Ok(Descent::new(&window(1.0), &scoring, GOAL).from(points)?.remove(0))
    };

    let sample = window(1.0);
    let mut starts = starts(objective);
    let guessed = objective.free.iter().all(|(_, unknown)| unknown.guess.is_some());
    let mut best =
        guessed.then(|| follow(starts.by_ref().take(1).collect(), &[1.0])).transpose()?;
    for round in &ROUNDS {
        if best.as_ref().is_some_and(|best| {
            objective.free.is_empty() || explains(&best.site, &sample, &scoring)
        }) {
            break;
        }
        let candidates = starts.by_ref().take(round.screened).collect();
        let promising = screen(&window(round.horizons[0]), &scoring, candidates, round.followed)?;
        let end = follow(promising, round.horizons)?;
        if best.as_ref().is_none_or(|best| end.cost < CLEARLY_LOWER * best.cost) {
            best = Some(end);
        }
    }
    Ok((best.expect("the first round runs unless there is a best").site, sample))
}

/// Descends from the guesses alone, by way of shorter horizons if they lose the data.
pub(super) fn approach(whole: &Sample<'_>, loss: Loss) -> Result<Site> {
    let objective = whole.objective;
    let scoring = Scoring::for_search(objective, loss);
    let guess: Vec<Point> = starts(objective).take(1).collect();
    let mut site = whole.explore(guess.clone(), scoring.accuracy())?.remove(0);
    let lost = Scoring::for_search(objective, Loss::Robust).cost(whole, &site.residuals)
        > LOST_COST * whole.readings() as f64;
    if lost && objective.has_time() {
        let mut points = guess;
        for horizon in APPROACH_HORIZONS {
            let sample = objective.through(Window { horizon, max_rows: MAX_ROWS });
            let goal = Goal { max_iterations: 3, ..GOAL };
            let ends = Descent::new(&sample, &scoring, goal).from(points)?;
            points = ends.into_iter().map(|end| end.site.point).collect();
        }
        let rival = whole.explore(points, scoring.accuracy())?.remove(0);
        if scoring.cost(whole, &rival.residuals) < scoring.cost(whole, &site.residuals) {
            site = rival;
        }
    }
    Ok(Descent::new(whole, &scoring, Goal { max_iterations: 8, ..GOAL }).resume(site)?.site)
}

fn screen(
    sample: &Sample<'_>,
    scoring: &Scoring,
    candidates: Vec<Point>,
    keep: usize,
) -> Result<Vec<Point>> {
    let residuals = sample.residuals(&candidates, 100.0 * scoring.accuracy().tolerance)?;
    let costs = residuals.iter().map(|residuals| scoring.cost(sample, residuals));
    let mut ranked: Vec<(f64, Point)> = costs.zip(candidates).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(ranked.into_iter().take(keep).map(|(_, point)| point).collect())
}

/// Whether no other valley can be much deeper: the residuals are tiny, or are white noise.
fn explains(site: &Site, sample: &Sample<'_>, scoring: &Scoring) -> bool {
    let readings = sample.readings() as f64;
    let by_spread = Scoring::for_search(sample.objective, Loss::Robust);
    if by_spread.cost(sample, &site.residuals) < NEGLIGIBLE_COST * readings {
        return true;
    }
    let by_noise = Scoring::for_noise(sample, &site.residuals, Loss::Robust);
    let influences = by_noise.influences(&by_noise.standardise(sample, &site.residuals));
    let white = sample.autocorrelation(&influences).abs() < (2.5 / readings.sqrt()).min(0.2);
    white && sample.objective.has_time() && scoring.defines_enough(&site.residuals)
}

/// Points that fill the unit cube evenly however many are taken: an additive recurrence on the
/// powers of the generalised golden ratio.
pub(super) fn even_fractions(dimensions: usize) -> impl Iterator<Item = Vec<f64>> {
    let exponent = 1.0 / (dimensions.max(1) + 1) as f64;
    let ratio = (0..24).fold(2.0, |ratio, _| libm::pow(1.0 + ratio, exponent));
    let strides: Vec<f64> = std::iter::successors(Some(1.0 / ratio), |stride| Some(stride / ratio))
        .take(dimensions)
        .collect();
    (1..).map(move |index: u32| {
        strides.iter().map(|stride| (0.5 + f64::from(index) * stride).fract()).collect()
    })
}

/// The guess, and then points all over the space.
fn starts<'a>(objective: &'a Objective<'a>) -> impl Iterator<Item = Point> {
    let unknowns = || objective.free.iter().map(|(_, unknown)| unknown);
    let place = move |fractions: Vec<f64>| {
        unknowns().zip(fractions).map(|(unknown, fraction)| unknown.at(fraction)).collect()
    };
    std::iter::once(unknowns().map(Unknown::first).collect())
        .chain(even_fractions(objective.free.len()).map(place))
}

impl Unknown {
    fn first(&self) -> f64 {
        let middle = self.range.map(|[low, high]| 0.5 * (low + high));
        self.confine(self.guess.or(middle).unwrap_or(1.0))
    }

    /// The value at a fraction of the way through all that are plausible.
    fn at(&self, fraction: f64) -> f64 {
        let decades = |count: f64, fraction: f64| libm::exp10(count * (fraction - 0.5));
        match (self.range, self.guess) {
            (Some([low, high]), _) if low > 0.0 && high > 20.0 * low => {
                low * libm::pow(high / low, fraction)
            }
            (Some([low, high]), _) => low + (high - low) * fraction,
            (None, Some(guess)) if guess != 0.0 => guess * decades(3.0, fraction),
            (None, _) if fraction < 0.25 => -decades(6.0, fraction / 0.25),
            (None, _) => decades(6.0, (fraction - 0.25) / 0.75),
        }
    }
}
