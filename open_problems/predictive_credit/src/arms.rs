//! The four things that a forecaster may be told, and how it does with each.

use sealab_sdk::{Notebook, Result, Retest, Retested};
use sealab_statistics::mean;
use serde::Serialize;

use crate::cases::Case;

/// The scientist whose forecast, that nothing moves, stands in for an unusable one.
pub const FALLBACK: &str = "idle";
const FITTER: &str = "reference";
/// The retests in one call, so that no message is too long.
const AT_ONCE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    Description,
    /// What the scientist sealed in this world.
    Matched,
    Donor,
    /// The true form, fitted to the scientist's readings.
    Control,
}

/// Of one case under one arm, averaged over its calls.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub error: f64,
    pub coverage: f64,
    pub interval_score: f64,
    /// The root mean square distance between the forecasts of one call and the next.
    pub drift: f64,
    pub fallbacks: usize,
    pub usd: f64,
}

impl Arm {
    pub const ALL: [Self; 4] = [Self::Description, Self::Matched, Self::Donor, Self::Control];

    pub fn name(self) -> &'static str {
        ["description", "matched", "donor", "control"][self as usize]
    }
}

/// For each case, by arm. There is no control where the fit gives no law.
pub fn forecast(
    notebook: &Notebook<'_>,
    cases: &[Case<'_>],
    forecaster: &str,
    calls: u32,
) -> Result<Vec<[Option<Outcome>; 4]>> {
    let retest = |retests: &[Retest]| {
        let parts = retests.chunks(AT_ONCE).map(|part| notebook.retest(part.into()));
        parts.collect::<Result<Vec<_>>>().map(|parts| parts.concat())
    };
    let plain = |case: &Case<'_>, scientist: &str| Retest {
        episode: case.episode.id.clone(),
        scientist: scientist.into(),
        ..Retest::default()
    };
    let fits = retest(&Vec::from_iter(
        cases.iter().map(|case| Retest { with_readings: true, ..plain(case, FITTER) }),
    ))?;

    let (mut places, mut asked) = (Vec::new(), Vec::new());
    for (index, (case, fit)) in cases.iter().zip(fits).enumerate() {
        let advice = [None, case.episode.sealed.clone(), case.donor.sealed.clone(), fit.sealed];
        for (arm, advice) in Arm::ALL
            .into_iter()
            .zip(advice)
            .filter(|(arm, advice)| *arm != Arm::Control || advice.is_some())
        {
            places.push((index, arm));
            asked.extend((0..calls).map(|repeat| Retest {
                advice: advice.clone(),
                repeat,
                ..plain(case, forecaster)
            }));
        }
    }
    let mut answers = retest(&asked)?;
    // A control that is the scientist's own law is asked, and paid for, once.
    for call in 0..asked.len() {
        if asked[call.saturating_sub(Arm::ALL.len() * calls as usize)..call].contains(&asked[call])
        {
            answers[call].usd = 0.0;
        }
    }
    let unusable = Vec::from_iter((0..answers.len()).filter(|&call| answers[call].score.forfeit));
    let fallbacks = retest(&Vec::from_iter(
        unusable.iter().map(|&call| plain(&cases[places[call / calls as usize].0], FALLBACK)),
    ))?;
    for (call, mut fallback) in unusable.into_iter().zip(fallbacks) {
        (fallback.score.forfeit, fallback.usd) = (true, answers[call].usd);
        answers[call] = fallback;
    }

    let mut outcomes = vec![[None; 4]; cases.len()];
    for ((case, arm), answers) in places.into_iter().zip(answers.chunks(calls as usize)) {
        outcomes[case][arm as usize] = Some(Outcome::of(answers));
    }
    Ok(outcomes)
}

impl Outcome {
    fn of(calls: &[Retested]) -> Self {
        let apart = |pair: &[Retested]| {
            mean(pair[0].misses.iter().zip(pair[1].misses.iter()).map(|(a, b)| (a - b) * (a - b)))
                .sqrt()
        };
        Self {
            error: mean(calls.iter().map(|call| call.score.error)),
            coverage: mean(calls.iter().map(|call| call.score.coverage)),
            interval_score: mean(calls.iter().map(|call| call.score.interval_score)),
            drift: mean(calls.windows(2).map(apart)),
            fallbacks: calls.iter().filter(|call| call.score.forfeit).count(),
            usd: calls.iter().map(|call| call.usd).sum(),
        }
    }
}
