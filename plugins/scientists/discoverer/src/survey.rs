//! Goes through the ways of framing the readings until a law explains them.

use sealab_sdk::Brief;
use sealab_sdk::law::Dataset;

use crate::chart::Chart;
use crate::contact::{bounces, stops};
use crate::hypothesis::{Case, Hypothesis};
use crate::inquiry::{Effort, inquire};
use crate::ranking::Ranking;
use crate::recordings::select;
use crate::signal::Tracks;

/// The likeliest case gets the whole effort. Each other gets a glance, and more if it takes the lead.
pub fn survey<'a>(
    brief: &'a Brief,
    data: &[Dataset],
    earlier: &Ranking<'a>,
    effort: Effort,
) -> Ranking<'a> {
    let mut cases = cases(brief, data, earlier.best());
    let mut ranking = cases.next().map(|case| inquire(case, earlier, effort)).unwrap_or_default();
    // A recording gives no hint of its order, so the other is tried even if this one will do.
    let mut looks_left =
        usize::from(ranking.best().is_some_and(|best| best.case.chart.is_recorded));
    let mut upset = false;
    while !ranking.is_explained() || looks_left > 0 {
        let Some(case) = cases.next() else { break };
        looks_left = 0;
        upset |= ranking.challenge(inquire(case, earlier, Effort::GLANCE));
    }
    if let Some(best) = ranking.best().filter(|_| upset && effort.afresh) {
        let deeper = inquire(Case::clone(&best.case), &ranking, effort);
        ranking.merge(deeper);
    }
    ranking
}

/// Searches the best hypothesis's case again from nothing, as its rivals may all be on a wrong path.
pub fn start_over(ranking: &mut Ranking<'_>) {
    if let Some(best) = ranking.best() {
        let found = inquire(Case::clone(&best.case), &Ranking::default(), Effort::THOROUGH);
        ranking.merge(found);
    }
}

/// Each chart without bounces and with them, beginning as an earlier best did.
fn cases<'a>(
    brief: &'a Brief,
    data: &[Dataset],
    best: Option<&Hypothesis<'a>>,
) -> impl Iterator<Item = Case<'a>> + use<'a> {
    let mut charts = Chart::all(brief, data);
    let (first_key, first_tracks) = (charts[0].key(), Tracks::new(&charts[0], data));
    let (stops, kept) = stops(&charts[0], &first_tracks);
    let data: Vec<Dataset> = data
        .iter()
        .zip(kept)
        .map(|(dataset, rows)| select(dataset, &Vec::from_iter(0..rows)))
        .collect();
    let has_bounced = best.is_some_and(|best| !best.proposal.bounces.is_empty());
    charts.sort_by_key(|chart| best.is_none_or(|best| best.case.chart.key() != chart.key()));
    charts.into_iter().flat_map(move |chart| {
        let is_first = chart.key() == first_key;
        let tracks = if is_first && stops.is_empty() {
            first_tracks.clone()
        } else {
            Tracks::new(&chart, &data)
        };
        let stops = if is_first { stops.clone() } else { Vec::new() };
        let smooth = Case { brief, chart, data: data.clone(), tracks, stops, bounces: Vec::new() };
        let order = if has_bounced { [true, false] } else { [false, true] };
        order.into_iter().filter_map(move |bouncing| {
            if bouncing { with_bounces(&smooth) } else { Some(smooth.clone()) }
        })
    })
}

fn with_bounces<'a>(smooth: &Case<'a>) -> Option<Case<'a>> {
    let (bounces, touching) = bounces(&smooth.chart, &smooth.tracks);
    (!bounces.is_empty()).then(|| Case {
        bounces,
        tracks: smooth.tracks.cut_at(&smooth.chart, touching),
        ..smooth.clone()
    })
}
