//! The seal: the best law, its rivals, and a forecast averaged over them.

use sealab_sdk::law::{Source, substitute};
use sealab_sdk::{Alternative, Question, Result, Seal, Trial, Weighted, forecast};

use crate::hypothesis::Hypothesis;
use crate::recordings::{SEGMENT, rows_in};

/// The most laws in the average, and the most runners-up that are shown.
const MAX_LAWS: usize = 8;
const MAX_ALTERNATIVES: usize = 4;
/// A law with a smaller share of the belief is left out of the average.
const LEAST_WEIGHT: f64 = 1e-3;
const LEAST_SHOWN: f64 = 0.02;

/// `hypotheses` are ranked, and there is at least one. The episode opened on `recorded` rows.
pub fn seal_of(
    hypotheses: &[Hypothesis<'_>],
    questions: &[Question],
    recorded: usize,
) -> Result<Seal> {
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
    let believed =
        weighed().take(MAX_LAWS).filter(|(_, weight)| *weight > LEAST_WEIGHT && !trials.is_empty());
    let voices: Vec<Weighted> = believed.map(predict).collect::<Result<_>>()?;
    let alternative = |(hypothesis, weight): (&Hypothesis<'_>, f64)| {
        let written = hypothesis.written();
        Alternative { constants: written.constants(), law: written.theory.law, weight }
    };

    // After the close rivals come ever simpler laws, which show what each term is there for.
    let mut simplest = hypotheses[0].proposal.cost();
    let is_shown = |(hypothesis, weight): &(&Hypothesis<'_>, f64)| {
        let is_simpler =
            hypothesis.proposal.cost() < simplest && !hypothesis.proposal.terms.is_empty();
        simplest = simplest.min(hypothesis.proposal.cost());
        is_simpler || *weight > LEAST_SHOWN
    };

    let mut best = hypotheses[0].written();
    // A recording is sealed with the initial values of its first segment.
    best.theory.start = substitute(&Source::new("the start", &best.theory.start), |name| {
        (name == SEGMENT).then(|| "0".into())
    })?;
    Ok(Seal {
        forecast: Some(forecast(&voices)),
        explanation: Some(explain(hypotheses, recorded)),
        alternatives: weighed()
            .skip(1)
            .filter(is_shown)
            .take(MAX_ALTERNATIVES)
            .map(alternative)
            .collect(),
        ..Seal::of(best.theory.clone(), best.constants())
    })
}

fn explain(hypotheses: &[Hypothesis<'_>], recorded: usize) -> String {
    let (best, used) = (&hypotheses[0], rows_in(&hypotheses[0].case.data));
    let mut sentences =
        vec![format!("Of {} laws that were fitted, this has the most evidence.", hypotheses.len())];
    if used < recorded {
        sentences.push(format!("It was found from {used} of the {recorded} rows."));
    }
    if !best.follows && !best.case.chart.is_formula() {
        sentences.push(
            "It misses the readings by more than their noise, so it or the instrument is off."
                .into(),
        );
    }
    sentences.join(" ")
}
