//! Applies the rules that were locked with the protocol.

use sealab_sdk::law::did_you_mean;
use sealab_sdk::{Error, Result, json};
use sealab_statistics::{Bootstrap, Estimate, FEWEST_WORLDS, mean, ratio};
use sealab_study::{Hypothesis, Measure, Plan, Protocol, Rule, Selection, Statistic};
use serde::Serialize;

use crate::Results;
use crate::results::Entrance;

/// In order of precedence among a hypothesis's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Refuted,
    NotRun,
    Undecided,
    Confirmed,
}

#[derive(Serialize)]
pub struct Verdict {
    pub name: String,
    pub claim: String,
    pub answer: Answer,
    pub rules: Vec<Ruling>,
}

#[derive(Serialize)]
pub struct Ruling {
    /// In words.
    pub rule: String,
    pub answer: Answer,
    pub estimate: Estimate,
}

impl Verdict {
    pub(crate) fn of(
        hypothesis: &Hypothesis,
        results: &Results,
        bootstrap: &mut Bootstrap,
    ) -> Self {
        let rules = Vec::from_iter(
            hypothesis.rules.iter().map(|rule| Ruling::of(rule, results, bootstrap)),
        );
        let answer = rules.iter().map(|ruling| ruling.answer).min().unwrap_or(Answer::NotRun);
        Self { name: hypothesis.name.clone(), claim: hypothesis.claim.clone(), answer, rules }
    }
}

impl Ruling {
    fn of(rule: &Rule, results: &Results, bootstrap: &mut Bootstrap) -> Self {
        let plan = &results.plan;
        let mut sittings = results.sittings(None);
        sittings.retain(|&sitting| {
            names(&rule.of.universe, &plan.protocol.universes[plan.setting(sitting).0].label)
        });
        let side = |side: Selection| {
            let measure = side.measure.unwrap_or_default();
            let has = |measure, entrance| {
                sittings
                    .iter()
                    .any(|&sitting| results.measure(measure, sitting, entrance).is_some())
            };
            // The oracle has no tax and no confidence, and that is no gap in the data.
            let lacks_it = |entrance| has(Measure::Error, entrance) && !has(measure, entrance);
            (
                measure,
                Vec::from_iter(
                    results
                        .entrances()
                        .filter(|&entrance| selects(&side, plan, entrance) && !lacks_it(entrance)),
                ),
            )
        };
        let sides = Vec::from_iter(rule.sides().map(side));
        let value = |side: usize, sitting| {
            sides.get(side).map_or(Some(0.0), |(measure, entrances)| {
                results.pooled(*measure, sitting, entrances)
            })
        };
        let paired = Vec::from_iter(
            sittings
                .iter()
                .copied()
                .filter(|&sitting| value(0, sitting).and(value(1, sitting)).is_some()),
        );
        let [own, other] = [0, 1].map(|side| {
            let sample = results.sample(&paired, |sitting| value(side, sitting));
            Vec::from_iter(
                sample
                    .chunk_by(|a, b| a.0 == b.0)
                    .map(|world| (world[0].0, mean(world.iter().map(|(_, value)| *value)))),
            )
        });
        let compared = |compare: fn(f64, f64) -> f64| {
            Vec::from_iter(
                own.iter().zip(&other).map(|(own, other)| (own.0, compare(own.1, other.1))),
            )
        };
        let statistic = rule.statistic.unwrap_or(sides[0].0.usual_statistic());
        let estimate = match (statistic, &rule.over) {
            (Statistic::Mean, Some(_)) => bootstrap.ratio(&own, &other),
            (Statistic::Mean, None) => bootstrap.mean(&compared(|own, other| own - other)),
            (Statistic::Median, Some(_)) => bootstrap.median(&compared(ratio)),
            (Statistic::Median, None) => bootstrap.median(&compared(|own, other| own - other)),
        };
        Self { rule: in_words(rule, statistic), answer: decide(rule, estimate), estimate }
    }
}

/// A rule holds if its whole interval is where it says, and fails if none of it is.
fn decide(rule: &Rule, Estimate { low, high, worlds, .. }: Estimate) -> Answer {
    let [above, below] =
        rule.outside.unwrap_or([rule.above.unwrap_or(f64::MIN), rule.below.unwrap_or(f64::MAX)]);
    let (holds, fails) = match rule.outside {
        Some(_) => (high < above || low > below, low >= above && high <= below),
        None => (low > above && high < below, high <= above || low >= below),
    };
    match worlds {
        0 => Answer::NotRun,
        FEWEST_WORLDS.. if holds => Answer::Confirmed,
        FEWEST_WORLDS.. if fails => Answer::Refuted,
        _ => Answer::Undecided,
    }
}

/// Whether a study has the cells and the measures that a hypothesis names.
pub fn is_planned(hypothesis: &Hypothesis, plan: &Plan) -> bool {
    hypothesis.rules.iter().flat_map(Rule::sides).all(|side| {
        let is_measured = match side.measure.unwrap_or_default() {
            Measure::Tax => plan.oracle().is_some_and(|view| view < plan.played_views),
            Measure::Floor | Measure::Measurement | Measure::Design | Measure::Reasoning => {
                plan.protocol.fitting.is_some()
            }
            _ => true,
        };
        is_measured
            && plan.protocol.universes.iter().any(|universe| names(&side.universe, &universe.label))
            && Entrance::all(plan).any(|entrance| selects(&side, plan, entrance))
    })
}

/// Once it is locked, a slip in a plugin's name cannot be mended.
pub fn refuse_misspelling(hypothesis: &Hypothesis, plan: &Plan) -> Result<()> {
    let Protocol { universes, sensors, scientists, .. } = &plan.protocol;
    for side in hypothesis.rules.iter().flat_map(Rule::sides) {
        for (name, known) in
            [(side.universe, universes), (side.sensor, sensors), (side.scientist, scientists)]
        {
            let labels = || known.iter().map(|own| &own.label);
            let Some(name) = name.filter(|name| !labels().any(|label| label == name)) else {
                continue;
            };
            if let Some(question) = did_you_mean(&name, labels()) {
                return Err(Error::invalid(format!(
                    "hypothesis `{}` names `{name}`, which is not in the study",
                    hypothesis.name
                ))
                .hint(question));
            }
        }
    }
    Ok(())
}

/// A sensor that uses no camera is the same at every level.
fn selects(side: &Selection, plan: &Plan, Entrance { view, scientist }: Entrance) -> bool {
    names(&side.scientist, &plan.protocol.scientists[scientist].label)
        && names(&side.sensor, &plan.sensor(view).label)
        && side.camera.is_none_or(|wanted| {
            plan.views[view].camera.map_or(side.sensor.is_some(), |own| wanted == own)
        })
}

fn names(wanted: &Option<String>, label: &str) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted == label)
}

fn in_words(rule: &Rule, statistic: Statistic) -> String {
    let word = |value: sealab_sdk::Value| value.as_str().unwrap_or_default().replace('_', " ");
    let phrase = |Selection { measure, universe, sensor, camera, scientist }: &Selection| {
        let parts = [
            measure.map(|measure| word(json!(measure))),
            scientist.as_ref().map(|name| format!("of {name}")),
            universe.as_ref().map(|name| format!("in {name}")),
            sensor.as_ref().map(|name| format!("with {name}")),
            camera.map(|level| format!("at level {level}")),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    };
    let comparison = rule
        .minus
        .iter()
        .map(|side| ("minus", side))
        .chain(rule.over.iter().map(|side| ("over", side)));
    let comparison = String::from_iter(comparison.map(|(how, side)| {
        format!(", {how} {} {},", if side.measure.is_some() { "its" } else { "that" }, phrase(side))
    }));
    let bounds = [
        rule.above.map(|low| format!("above {low}")),
        rule.below.map(|high| format!("below {high}")),
    ];
    let bounds = match rule.outside {
        Some([low, high]) if low == high => format!("not {low}"),
        Some([low, high]) => format!("outside {low} to {high}"),
        None => Vec::from_iter(bounds.into_iter().flatten()).join(" and "),
    };
    let own = Selection { measure: Some(rule.of.measure.unwrap_or_default()), ..rule.of.clone() };
    format!("The {} {}{comparison} is {bounds}.", word(json!(statistic)), phrase(&own))
}

impl Answer {
    pub fn word(self) -> &'static str {
        ["refuted", "not run", "undecided", "confirmed"][self as usize]
    }
}
