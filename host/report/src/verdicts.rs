//! Applies the rules that were locked with the protocol.

use sealab_sdk::json;
use sealab_statistics::{Bootstrap, Estimate};
use sealab_study::{Hypothesis, Plan, Rule, Selection, Statistic};
use serde::Serialize;

use crate::results::Entrance;
use crate::{FEWEST_WORLDS, Results};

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
        let side = |side: Selection| {
            (
                side.measure.unwrap_or_default(),
                Vec::from_iter(
                    results.entrances().filter(|&entrance| selects(&side, plan, entrance)),
                ),
            )
        };
        let sides = Vec::from_iter(rule.sides().map(side));
        let mut sittings = results.sittings(None);
        sittings.retain(|&sitting| {
            names(&rule.of.universe, &plan.protocol.universes[plan.setting(sitting).0].label)
        });
        let sample = results.sample(&sittings, |sitting| {
            let value = |(measure, entrances): &(_, Vec<Entrance>)| {
                results.pooled(*measure, sitting, entrances)
            };
            match (value(&sides[0])?, sides.get(1).map(value)) {
                (own, None) => Some(own),
                (own, Some(other)) if rule.over.is_some() => Some(ratio(own, other?)),
                (own, Some(other)) => Some(own - other?),
            }
        });
        let statistic = rule.statistic.unwrap_or(sides[0].0.usual_statistic());
        let estimate = if statistic == Statistic::Mean {
            bootstrap.mean(&sample)
        } else {
            bootstrap.median(&sample)
        };
        Self { rule: in_words(rule, statistic), answer: decide(rule, estimate), estimate }
    }
}

/// Leaving out the worlds in which the divisor is 0 would favour one side.
fn ratio(own: f64, other: f64) -> f64 {
    if own == other { 1.0 } else { (own / other).clamp(-1e100, 1e100) }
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

/// Whether a study has the cells that a hypothesis names.
pub fn is_planned(hypothesis: &Hypothesis, plan: &Plan) -> bool {
    hypothesis.rules.iter().flat_map(Rule::sides).all(|side| {
        plan.protocol.universes.iter().any(|universe| names(&side.universe, &universe.label))
            && Entrance::all(plan).any(|entrance| selects(&side, plan, entrance))
    })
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
