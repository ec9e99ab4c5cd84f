//! Goes through the ways of framing the readings until a law explains them.

use sealab_sdk::Brief;
use sealab_sdk::law::Dataset;

use crate::chart::Chart;
use crate::contact::{bounces, stops};
use crate::hypothesis::{Case, Hypothesis};
use crate::inquiry::{Effort, SEEDS, inquire};
use crate::proposal::Proposal;
use crate::recordings::select;
use crate::signal::Tracks;

/// Once a recording is explained, a second-order law wins only if it is simple, and so soon found.
const SECOND_LOOK: Effort = Effort { steps: [4, 3], rounds: 1, fits: 2, afresh: true };

/// The hypotheses that were fitted, the best first.
pub fn survey<'a>(
    brief: &'a Brief,
    data: &[Dataset],
    earlier: &[Hypothesis<'a>],
    effort: Effort,
) -> Vec<Hypothesis<'a>> {
    let mut charts = Chart::all(brief, data);
    let (first_key, first_tracks) = (charts[0].key(), Tracks::new(&charts[0], data));
    let (stops, kept) = stops(&charts[0], &first_tracks);
    let data: Vec<Dataset> = data
        .iter()
        .zip(kept)
        .map(|(dataset, rows)| select(dataset, &Vec::from_iter(0..rows)))
        .collect();
    charts.sort_by_key(|chart| {
        earlier.first().is_none_or(|best| best.case.chart.key() != chart.key())
    });

    let mut found: Vec<Hypothesis<'a>> = Vec::new();
    let is_explained = |found: &[Hypothesis<'_>]| found.first().is_some_and(|best| best.follows);
    for chart in charts {
        let is_worth_a_look = chart.is_recorded && !chart.is_formula();
        let effort = match is_explained(&found) {
            false => effort,
            true if is_worth_a_look => SECOND_LOOK,
            true => break,
        };
        let related =
            earlier.iter().filter(|hypothesis| hypothesis.case.chart.key() == chart.key());
        let seeds: Vec<&Proposal> =
            related.take(SEEDS).map(|hypothesis| &hypothesis.proposal).collect();
        let is_first = chart.key() == first_key;
        let tracks = if is_first && stops.is_empty() {
            first_tracks.clone()
        } else {
            Tracks::new(&chart, &data)
        };
        let stops = if is_first { stops.clone() } else { Vec::new() };
        let smooth = Case { brief, chart, data: data.clone(), tracks, stops, bounces: Vec::new() };
        let mut cases = Vec::from_iter(with_bounces(&smooth));
        let has_bounced = seeds.first().is_some_and(|seed| !seed.bounces.is_empty());
        cases.insert(if has_bounced { cases.len() } else { 0 }, smooth);
        for case in cases {
            found.extend(inquire(case, &seeds, effort));
            found.sort_by(|a, b| a.score.total_cmp(&b.score));
            if is_explained(&found) {
                break;
            }
        }
    }
    found
}

fn with_bounces<'a>(smooth: &Case<'a>) -> Option<Case<'a>> {
    let (bounces, touching) = bounces(&smooth.chart, &smooth.tracks);
    (!bounces.is_empty()).then(|| Case {
        bounces,
        tracks: smooth.tracks.cut_at(&smooth.chart, touching),
        ..smooth.clone()
    })
}
