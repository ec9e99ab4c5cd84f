//! The seal: the best law, its rivals, and a forecast averaged over them.

use sealab_sdk::law::{Source, substitute};
use sealab_sdk::{Alternative, Question, Result, Seal, Trial, Weighted, forecast};

use crate::hypothesis::Hypothesis;
use crate::recordings::SEGMENT;

/// The most laws in the average, and the most runners-up that are shown.
const MAX_LAWS: usize = 8;
const MAX_ALTERNATIVES: usize = 4;
/// A law with a smaller share of the belief is left out of the average.
const LEAST_WEIGHT: f64 = 1e-3;

/// `hypotheses` are ranked, and there is at least one.
pub fn seal_of(hypotheses: &[Hypothesis<'_>], questions: &[Question]) -> Result<Seal> {
    let hypotheses = &hypotheses[..hypotheses.len().min(MAX_LAWS)];
    let odds = |hypothesis: &Hypothesis<'_>| (0.5 * (hypotheses[0].score - hypothesis.score)).exp();
    let total: f64 = hypotheses.iter().map(odds).sum();
    let weighed = || hypotheses.iter().map(|hypothesis| (hypothesis, odds(hypothesis) / total));

    let trials: Vec<Trial> = questions.iter().map(|question| question.trial.clone()).collect();
    let predict = |(hypothesis, weight): (&Hypothesis<'_>, f64)| {
        Ok(Weighted {
            weight,
            degrees_of_freedom: hypothesis.fit.degrees_of_freedom,
            estimates: hypothesis.predict(trials.clone())?,
        })
    };
    let believed = weighed().filter(|(_, weight)| *weight > LEAST_WEIGHT && !trials.is_empty());
    let voices: Vec<Weighted> = believed.map(predict).collect::<Result<_>>()?;
    let alternative = |(hypothesis, weight): (&Hypothesis<'_>, f64)| {
        let written = hypothesis.written();
        Alternative { constants: written.constants(), law: written.theory.law, weight }
    };

    let mut best = hypotheses[0].written();
    // A recording is sealed with the initial values of its first segment.
    best.theory.start = substitute(&Source::new("the start", &best.theory.start), |name| {
        (name == SEGMENT).then(|| "0".into())
    })?;
    Ok(Seal {
        forecast: Some(forecast(&voices)),
        alternatives: weighed().skip(1).take(MAX_ALTERNATIVES).map(alternative).collect(),
        ..Seal::of(best.theory.clone(), best.constants())
    })
}
