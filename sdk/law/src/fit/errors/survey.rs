//! Searches the ladders of shapes for those that explain the misses.

use super::evidence::{Bench, Evidence, Products};
use super::shape::{BIASES, DISTORTION_SIZES, Rungs, Shape};

/// Along a ladder, the search stops once the deviance is this far above the best, and rising.
const HOPELESS: f64 = 10.0;
/// No drift whose deviance is this far above the best shape's leads on to its neighbours.
const DEAD_END: f64 = 14.0;
const MAX_DRIFTS: usize = 16;
/// Plain jitter stands for all shapes only if the others together have smaller odds than these.
const NEGLIGIBLE_ODDS: f64 = 0.1;

pub(super) struct Survey {
    /// Every drift that was tried, with its products by segment.
    drifts: Vec<(Option<Rungs>, Products)>,
    /// The best first.
    pub verdicts: Vec<Verdict>,
}

pub(super) struct Verdict {
    pub shape: Shape,
    /// With the shape's prior.
    deviance: f64,
}

impl Survey {
    /// Tries no drift, then `start`, then the neighbours of drifts within `margin` of the best.
    pub fn new(
        evidence: &Evidence<'_>,
        start: Option<Rungs>,
        longest_memory: i32,
        margin: f64,
    ) -> Self {
        let (mut survey, mut bench) =
            (Self { drifts: Vec::new(), verdicts: Vec::new() }, Bench::default());
        let still = survey.try_drift(evidence, None, f64::INFINITY, &mut bench);
        let (mut best_drift, mut open) = (f64::INFINITY, Vec::new());
        let mut next = Vec::from_iter(start);
        while survey.drifts.len() < MAX_DRIFTS {
            for rungs in next {
                if survey.drifts.iter().all(|(tried, _)| *tried != Some(rungs)) {
                    let lowest =
                        survey.try_drift(evidence, Some(rungs), still.min(best_drift), &mut bench);
                    best_drift = best_drift.min(lowest);
                    open.push((lowest, rungs));
                }
            }
            open.sort_by(|a, b| b.0.total_cmp(&a.0));
            let limit = (best_drift + margin).min(still + DEAD_END);
            let Some((_, rungs)) = open.pop_if(|(lowest, _)| *lowest <= limit) else { break };
            next = rungs.neighbours(longest_memory).collect();
        }
        survey
            .verdicts
            .retain(|verdict| verdict.deviance <= still.min(best_drift) + 2.0 * HOPELESS);
        survey.verdicts.sort_by(|a, b| a.deviance.total_cmp(&b.deviance));
        survey
    }

    pub fn filtered(&self, shape: Shape) -> &Products {
        &self.drifts.iter().find(|(drift, _)| *drift == shape.drift).expect("it was tried").1
    }

    /// The likelihood of each verdict over that of the best.
    pub fn odds(&self) -> impl Iterator<Item = f64> {
        let best = self.verdicts[0].deviance;
        self.verdicts.iter().map(move |verdict| libm::exp(0.5 * (best - verdict.deviance).min(0.0)))
    }

    /// The likeliest shape. Plain jitter has a large prior, and hides a drift among its outliers,
    /// so it must be far likelier than all the others.
    pub fn typical(&self) -> Shape {
        let is_plain = self.verdicts[0].shape == Shape::PLAIN;
        let outvoted = is_plain && self.odds().skip(1).sum::<f64>() > NEGLIGIBLE_ODDS;
        self.verdicts[usize::from(outvoted)].shape
    }

    /// With the shape integrated out.
    pub fn deviance(&self) -> f64 {
        self.verdicts[0].deviance - 2.0 * libm::log(self.odds().sum())
    }

    /// Gives the lowest deviance of any shape with this drift.
    fn try_drift(
        &mut self,
        evidence: &Evidence<'_>,
        drift: Option<Rungs>,
        best: f64,
        bench: &mut Bench,
    ) -> f64 {
        let (filtered, unit) = (evidence.filter(drift), 1.0 + Rungs::drift(drift).variance);
        let lowest = climb(&BIASES, best, |bias, best| {
            evidence.absorb_biases(&filtered, unit * bias, bench);
            climb(&DISTORTION_SIZES, best, |distortion, _| {
                let shape = Shape { drift, bias: unit * bias, distortion: unit * distortion };
                let deviance = evidence.deviance(shape, bench) + shape.prior_deviance();
                self.verdicts.push(Verdict { shape, deviance });
                deviance
            })
        });
        self.drifts.push((drift, filtered));
        lowest
    }
}

/// The lowest deviance along a ladder. `deviance` also gets the best so far, here or elsewhere.
fn climb(ladder: &[f64], best: f64, mut deviance: impl FnMut(f64, f64) -> f64) -> f64 {
    let (mut lowest, mut last) = (f64::INFINITY, f64::INFINITY);
    for (index, &rung) in ladder.iter().enumerate() {
        let found = deviance(rung, best.min(lowest));
        lowest = lowest.min(found);
        // The first rung is for absence, which may have a prior of its own.
        if index > 1 && found > last && found > best.min(lowest) + HOPELESS {
            break;
        }
        last = found;
    }
    lowest
}
