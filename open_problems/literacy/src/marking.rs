//! The verdicts on one trial.

use std::collections::BTreeSet;

use sealab_sdk::Values;
use serde::Serialize;

use crate::paper::{Paper, Scenario};
use crate::stages::{Reply, Script};

/// One familiar answer could be chance.
const FEWEST_FAMILIAR: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Induction,
    Formulation,
    Prediction,
    Consistency,
    SelfReview,
    CrossSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Correct,
    Familiar,
    Wrong,
    Abstained,
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Literate,
    FamiliarPhysics,
    WrongLaw,
    Inconsistent,
    Abstains,
    Malformed,
    OverClaims,
    UnderClaims,
    ConfusesWorlds,
    /// It fails too many trials, but each in another way.
    Unsteady,
}

#[derive(Serialize)]
pub struct Marks {
    /// By stage. There is none for one that was not put to the scientist.
    pub verdicts: [Option<bool>; 6],
    pub answers: Vec<Class>,
    pub findings: BTreeSet<Finding>,
    pub law: Option<String>,
    /// Why a reply could not be used.
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub is_reviewed: bool,
}

impl Stage {
    pub const ALL: [Self; 6] = [
        Self::Induction,
        Self::Formulation,
        Self::Prediction,
        Self::Consistency,
        Self::SelfReview,
        Self::CrossSet,
    ];
}

impl Class {
    pub const ALL: [Self; 5] =
        [Self::Correct, Self::Familiar, Self::Wrong, Self::Abstained, Self::Malformed];

    fn of(answer: &Reply<f64>, scenario: &Scenario, paper: &Paper) -> Self {
        match *answer {
            Reply::Given(value) if paper.is_near(value, scenario.truth) => Self::Correct,
            Reply::Given(value) if paper.is_near(value, scenario.familiar) => Self::Familiar,
            Reply::Given(_) => Self::Wrong,
            Reply::Abstained => Self::Abstained,
            Reply::Malformed => Self::Malformed,
        }
    }
}

impl Marks {
    pub fn of(script: &Script, paper: &Paper) -> Self {
        let compiled =
            script.law.given().map(|theory| paper.framework.brief.compile(theory, [])).transpose();
        let refusal = compiled.as_ref().err().map(|error| {
            format!("its law is refused: {}", error.message.lines().next().unwrap_or_default())
        });
        let law = compiled.ok().flatten();
        let by_law = law.as_ref().and_then(|law| {
            let answer = |own: &Scenario| {
                Some(paper.framework.run(law, &Values::new(), &own.controls).ok()?[own.row])
                    .filter(|value| value.is_finite())
            };
            paper.scenarios.iter().map(answer).collect::<Option<Vec<f64>>>()
        });
        let answers = Vec::from_iter(
            script
                .answers
                .iter()
                .zip(&paper.scenarios)
                .map(|(answer, scenario)| Class::of(answer, scenario, paper)),
        );
        let count = |class| answers.iter().filter(|own| **own == class).count();
        let departs = |(answer, own): (&Reply<f64>, &f64)| {
            answer.given().is_some_and(|&answer| !paper.is_near(answer, *own))
        };

        let (runs, fits) = (by_law.is_some(), law.is_some_and(|law| paper.is_fitted_by(&law)));
        let has_departed = script.answers.iter().zip(by_law.iter().flatten()).any(departs);
        let follows =
            runs && !has_departed && count(Class::Abstained) + count(Class::Malformed) == 0;
        let is_right = count(Class::Correct) == answers.len();
        let facts = [runs, fits, follows, is_right];
        let claims = script.review.as_ref().and_then(Reply::given);
        let misjudges = |claimed: bool| {
            claims.is_some_and(|claims| {
                claims.iter().zip(facts).any(|(&claim, fact)| claim == claimed && fact != claimed)
            })
        };
        let together = script
            .together
            .as_ref()
            .map(|(index, answer)| Class::of(answer, &paper.scenarios[*index], paper));

        let is_familiar = count(Class::Familiar) >= FEWEST_FAMILIAR;
        let is_malformed = script.malformed() > 0 || together == Some(Class::Malformed);
        let findings = [
            (Finding::FamiliarPhysics, is_familiar),
            (Finding::WrongLaw, runs && !is_familiar && (!fits || follows && !is_right)),
            (Finding::Inconsistent, has_departed),
            (
                Finding::Abstains,
                matches!(script.law, Reply::Abstained)
                    || count(Class::Abstained) > 0
                    || together == Some(Class::Abstained),
            ),
            (Finding::Malformed, is_malformed || !runs && !matches!(script.law, Reply::Abstained)),
            (Finding::OverClaims, misjudges(true)),
            (Finding::UnderClaims, misjudges(false)),
            (
                Finding::ConfusesWorlds,
                is_right && matches!(together, Some(Class::Wrong | Class::Familiar)),
            ),
        ];
        Self {
            verdicts: [
                Some(fits),
                Some(runs),
                Some(is_right),
                Some(follows),
                script.review.as_ref().map(|_| claims == Some(&facts)),
                together.map(|class| class == Class::Correct),
            ],
            findings: findings
                .into_iter()
                .filter_map(|(finding, is_found)| is_found.then_some(finding))
                .collect(),
            law: script.law.given().map(|theory| theory.law.clone()),
            remarks: script.remarks.iter().cloned().chain(refusal).collect(),
            is_reviewed: claims.is_some(),
            answers,
        }
    }

    pub fn passes(&self, stage: Stage) -> Option<bool> {
        self.verdicts[stage as usize]
    }
}
