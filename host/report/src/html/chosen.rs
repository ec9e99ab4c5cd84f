//! The episode that a study's page replays.

use maud::{Markup, html};
use sealab_sdk::{Error, Result};
use sealab_study::{Measure, Role};

use crate::{Replay, Results};

/// A ledger reveals its world, so there is none until the study is closed.
pub(super) fn section(results: &Results, chosen: Option<usize>) -> Result<Markup> {
    let episode = match (chosen.or_else(|| typical(results)), &results.key) {
        (Some(episode), Some(_)) => episode,
        (_, None) if chosen.is_some() => {
            return Err(Error::invalid("no episode is replayed until the study is closed"));
        }
        _ => return Ok(html! {}),
    };
    let (plan, entries) = (&results.plan, results.entries(episode)?);
    let (role, (universe, seed, _)) = (plan.role(episode), plan.setting(plan.place(episode).0));
    Ok(html! {
        h2 #replay { "One episode, step by step" }
        p {
            "Episode " (episode) ": " code { (plan.scientist(role).label) } " in world " (seed) " of "
            code { (plan.protocol.universes[universe].label) } ", through " code { (plan.sensor(role.view()).label) }
            @if let Some(level) = plan.views[role.view()].camera { " at camera level " (level) } "."
            @if chosen.is_none() && matches!(role, Role::Played { .. }) { " It has the median error of its cell." }
        }
        ol.steps { (Replay::of(&entries).steps(0)) }
    })
}

/// The first scientist's, through the worst camera.
fn typical(results: &Results) -> Option<usize> {
    let entrances = Vec::from_iter(results.entrances());
    let own = entrances.chunk_by(|a, b| a.scientist == b.scientist).next()?;
    let entrance =
        *own.iter().rev().max_by_key(|entrance| results.plan.views[entrance.view].camera)?;
    let errors = results
        .sittings(None)
        .into_iter()
        .filter_map(|sitting| Some((results.measure(Measure::Error, sitting, entrance)?, sitting)));
    let mut errors = Vec::from_iter(errors);
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    errors.get(errors.len() / 2).map(|&(_, sitting)| results.episode(sitting, entrance))
}
