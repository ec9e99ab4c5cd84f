//! The uncertainty of the constants, averaged over the shapes that the errors may have.

use nalgebra::{DMatrix, DVector};

use super::evidence::{Bench, Evidence};
use super::gram::Gram;
use super::shape::Shape;
use super::survey::Survey;
use crate::fit::site::Site;
use crate::fit::uncertainty::Belief;

/// How many shapes stand for all, at most.
const DRAWS: usize = 24;
/// The variance of a hidden distortion, over that of the jitter.
const HIDDEN: f64 = 1.0 / 1024.0;

/// Matches Student's distribution to the mixture: a few trials say little of the size of their
/// biases, and that leaves few degrees of freedom. `descended` has the products that led to `site`.
pub(super) fn average(
    evidence: &Evidence<'_>,
    survey: &Survey,
    site: &Site,
    descended: &Gram,
    inflation: f64,
) -> Belief {
    let (count, mut bench) = (site.point.len(), Bench::default());
    let (mut draws, mut mean) = (Vec::new(), Gram::default());
    mean.reset(1 + count);
    for (index, share) in draw(survey) {
        let shape = survey.verdicts[index].shape;
        evidence.judge(survey.filtered(shape), shape, &mut bench);
        let factor = 1.0 / (bench.excess * inflation);
        mean.add(&bench.total, share * factor);
        draws.push((share, bench.total.matrix() * factor));
    }
    let root = mean.root().columns(1, count).into();
    let (mut belief, axes) = Belief::from_root(evidence.sample, site, root, 1.0);
    belief.temperature = inflation;

    // Along these axes the mean precision, with that of the ranges, is the identity.
    let mean = mean.matrix();
    let solve = |products: &DMatrix<f64>| {
        let change = (products - &mean).view((1, 1), (count, count)).tr_mul(&axes);
        let covariance =
            (DMatrix::identity(count, count) + axes.tr_mul(&change)).cholesky()?.inverse();
        let step: DVector<f64> = -(&covariance * axes.tr_mul(&products.column(0).rows(1, count)));
        Some((covariance.trace() / count as f64, step))
    };
    let solved = draws.iter().map(|(share, products)| Some((*share, solve(products)?)));
    let (Some(solved), Some((_, untaken))) =
        (solved.collect::<Option<Vec<_>>>(), solve(&descended.matrix()))
    else {
        return belief;
    };
    let variance: f64 = solved.iter().map(|(share, (variance, _))| share * variance).sum();
    // The constants stay where the descent left them, so each shape's optimum adds its distance.
    for (share, (_, step)) in &solved {
        let offset = &axes * (step - &untaken);
        belief.covariance.ger(*share, &offset, &offset, 1.0);
    }
    // Student's variance is ν / (ν - 2) times its scale.
    let scarcity = 0.5 * (1.0 - 1.0 / variance).max(0.0);
    belief.degrees_of_freedom = 1.0 / (scarcity + 1.0 / belief.degrees_of_freedom);
    belief
}

/// The covariance that more readings do not shrink. An instrument with the known distortions has
/// others too, and the part of those that the constants absorb whole leaves no miss to show it.
/// `variances` are those of each observable's jitter.
pub(super) fn hidden(
    evidence: &Evidence<'_>,
    survey: &Survey,
    site: &Site,
    variances: &[f64],
) -> DMatrix<f64> {
    let (sample, count) = (evidence.sample, site.point.len());
    let is_distorted = |(index, _): &(usize, f64)| survey.verdicts[*index].shape.distortion > 0.0;
    let chance: f64 = draw(survey).into_iter().filter(is_distorted).map(|(_, share)| share).sum();
    if chance == 0.0 {
        return DMatrix::zeros(count, count);
    }
    let mut slopes = Gram::default();
    slopes.reset(count);
    for (segment, gram) in sample.segments.iter().zip(&survey.filtered(Shape::PLAIN).grams) {
        slopes.add(gram, 1.0 / variances[segment.observable]);
    }
    let readings = sample.readings() as f64 / variances.len() as f64;
    Belief::from_root(sample, site, slopes.root(), HIDDEN * readings).0.covariance * chance
}

/// Verdicts at even steps of their summed odds, each with its share of the steps.
fn draw(survey: &Survey) -> Vec<(usize, f64)> {
    let step = survey.odds().sum::<f64>() / DRAWS as f64;
    let (mut summed, mut taken, mut draws) = (0.0, 0.0, Vec::new());
    for (index, odds) in survey.odds().enumerate() {
        summed += odds;
        let reached = (summed / step).round();
        if reached > taken {
            draws.push((index, (reached - taken) / DRAWS as f64));
            taken = reached;
        }
    }
    draws
}
