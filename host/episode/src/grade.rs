//! The grade: numbers alone, from the brief, the seal and the truth.

use sealab_sdk::{Answer, Brief, Column, Prediction, Question, Values};
use serde::{Deserialize, Serialize};

use crate::TestTruth;
use crate::seal::Answers;

const MAX_ERROR: f64 = 1.0;
const MAX_INTERVAL_SCORE: f64 = 10.0;
const PASS_BELOW: f64 = 0.05;
const STRICT_BELOW: f64 = 0.01;
/// The cost of a miss in the score of a central 80% interval: 2 / 0.2.
const MISS_PENALTY: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Graded,
    /// The scientist's fault. It scores the worst that an answer can.
    Forfeit,
    /// Nothing that a scientist can cause. It has no grade.
    Fault,
}

/// `docs/episodes.md` defines each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub outcome: Outcome,
    pub error: f64,
    pub pass: bool,
    pub stretch_error: f64,
    pub strict: bool,
    pub coverage: f64,
    pub interval_score: f64,
    pub law_error: Option<f64>,
    pub consistency: Option<f64>,
    pub constants: Values,
    pub reward: f64,
}

/// One moving body, or one observable that belongs to no body, in one test.
struct Row<'a> {
    test: usize,
    stretch: bool,
    names: Vec<&'a str>,
    truth: &'a TestTruth,
    /// The diagonal of the box around the true path, or 1 if nothing moves.
    extent: f64,
}

impl Grade {
    pub fn forfeit() -> Self {
        Self {
            outcome: Outcome::Forfeit,
            error: MAX_ERROR,
            pass: false,
            stretch_error: MAX_ERROR,
            strict: false,
            coverage: 0.0,
            interval_score: MAX_INTERVAL_SCORE,
            law_error: None,
            consistency: None,
            constants: Values::new(),
            reward: 0.0,
        }
    }

    pub(crate) fn of(
        answers: &Answers,
        brief: &Brief,
        questions: &[Question],
        truth: &[TestTruth],
        constants: &Values,
    ) -> Self {
        let (stretch, rows): (Vec<Row<'_>>, Vec<Row<'_>>) =
            rows(brief, questions, truth).partition(|row| row.stretch);
        let forecast = &answers.forecast;
        let error_of = |rows: &[Row<'_>], answers: &[Answer]| {
            mean(rows.iter().map(|row| {
                row.distance(|name, probe| {
                    answers[row.test][name].point[probe] - row.truth[name].probes[probe]
                })
            }))
        };
        let error = error_of(&rows, forecast);
        // Recorded readings have no stretch tests, and a ledger cannot hold the mean of none.
        let stretch_error = if stretch.is_empty() { error } else { error_of(&stretch, forecast) };
        let at_rest = mean(rows.iter().map(|row| {
            row.distance(|name, probe| row.truth[name].rest - row.truth[name].probes[probe])
        }));

        let by_law: Option<Vec<Answer>> = answers
            .by_law
            .as_ref()
            .map(|runs| runs.iter().cloned().map(Prediction::points).collect());
        let consistency = |law: &Vec<Answer>| {
            mean(rows.iter().map(|row| {
                row.distance(|name, probe| {
                    forecast[row.test][name].point[probe] - law[row.test][name].point[probe]
                })
            }))
        };
        let intervals: Vec<(f64, f64)> =
            rows.iter().filter_map(|row| row.intervals(&forecast[row.test])).collect();
        let relative_error = |(name, &actual): (&String, &f64)| {
            let miss = (answers.constants.get(name)? - actual).abs();
            Some((
                name.clone(),
                capped(if actual == 0.0 { miss } else { miss / actual.abs() }, f64::MAX),
            ))
        };
        Self {
            outcome: Outcome::Graded,
            error,
            pass: error < PASS_BELOW,
            stretch_error,
            strict: error < STRICT_BELOW && stretch_error < STRICT_BELOW,
            coverage: mean(intervals.iter().map(|(coverage, _)| *coverage)),
            interval_score: mean(intervals.iter().map(|(_, score)| *score)),
            law_error: by_law.as_ref().map(|law| error_of(&rows, law)),
            consistency: by_law.as_ref().map(consistency),
            constants: constants.iter().filter_map(relative_error).collect(),
            reward: 1.0 - capped(error / at_rest, 1.0),
        }
    }
}

/// The rows follow from the brief alone, so no answer can add, drop or reweigh one.
fn rows<'a>(
    brief: &'a Brief,
    questions: &'a [Question],
    truth: &'a [TestTruth],
) -> impl Iterator<Item = Row<'a>> {
    let mut groups: Vec<Vec<&str>> = brief
        .bodies
        .values()
        .filter(|body| body.moves())
        .map(|body| body.observables().collect())
        .collect();
    for name in &brief.observe {
        if !groups.iter().flatten().any(|grouped| grouped == name) {
            groups.push(vec![name]);
        }
    }
    questions.iter().zip(truth).enumerate().flat_map(move |(test, (question, truth))| {
        groups.clone().into_iter().map(move |names| {
            let diagonal = names
                .iter()
                .fold(0.0, |diagonal, name| sealab_sdk::libm::hypot(diagonal, truth[*name].span));
            Row {
                test,
                stretch: question.stretch,
                names,
                truth,
                extent: if diagonal > 0.0 { diagonal } else { 1.0 },
            }
        })
    })
}

impl Row<'_> {
    /// The root mean square of the distance over the probes, as a share of the extent.
    fn distance(&self, miss: impl Fn(&str, usize) -> f64) -> f64 {
        let square = |probe| {
            self.names
                .iter()
                .map(|name| miss(name, probe) / self.extent)
                .map(|miss| miss * miss)
                .sum()
        };
        capped(mean((0..self.truth[self.names[0]].probes.len()).map(square)).sqrt(), MAX_ERROR)
    }

    /// Coverage and interval score over the coordinates that change, if any does.
    fn intervals(&self, answer: &Answer) -> Option<(f64, f64)> {
        let mut judged = Vec::new();
        for name in self.names.iter().filter(|name| self.truth[**name].span > 0.0) {
            let prediction = &answer[*name];
            let bound = |column: &Option<Column>, probe: usize| {
                column.as_ref().unwrap_or(&prediction.point)[probe]
            };
            for (probe, &actual) in self.truth[*name].probes.iter().enumerate() {
                let (a, b) = (bound(&prediction.low, probe), bound(&prediction.high, probe));
                let (low, high) = if a <= b { (a, b) } else { (b, a) };
                let outside = (actual - actual.clamp(low, high)).abs();
                judged.push((
                    f64::from(u8::from(outside == 0.0)),
                    high - low + MISS_PENALTY * outside,
                ));
            }
        }
        let score =
            capped(mean(judged.iter().map(|(_, score)| *score)) / self.extent, MAX_INTERVAL_SCORE);
        (!judged.is_empty()).then(|| (mean(judged.iter().map(|(inside, _)| *inside)), score))
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// NaN counts as the worst.
fn capped(value: f64, cap: f64) -> f64 {
    if value < cap { value } else { cap }
}
