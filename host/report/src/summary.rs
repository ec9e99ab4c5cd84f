//! Every figure of a report. It holds no time and no path, so equal studies give equal summaries.

use sealab_statistics::{Bootstrap, FEWEST_WORLDS};
use sealab_study::Role;
use serde::Serialize;

use crate::leaderboard::{Difference, rank};
use crate::verdicts::Verdict;
use crate::{Cell, Counts, Results, Standing};

/// `docs/reports.md` defines each key.
#[derive(Serialize)]
pub struct Summary {
    pub name: String,
    pub protocol: String,
    pub key: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
    pub fits: Counts,
    /// Episodes with a stand-in, which are in the counts above and in nothing below.
    pub left_out: usize,
    pub usd: f64,
    pub fits_usd: f64,
    pub leaderboard: Vec<Standing>,
    pub differences: Vec<Difference>,
    pub hypotheses: Vec<Verdict>,
    /// Over all universes.
    pub pooled: Vec<Cell>,
    pub cells: Vec<Cell>,
}

impl Summary {
    pub fn of(results: &Results) -> Self {
        let (plan, bootstrap) = (&results.plan, &mut Bootstrap::default());
        let episodes = |played| {
            (0..plan.episodes())
                .filter(move |&episode| matches!(plan.role(episode), Role::Played { .. }) == played)
        };
        let usd = |played| {
            let rows = episodes(played).filter_map(|episode| results.row(episode));
            rows.filter(|row| row.grade.is_some()).fold(0.0, |sum, row| sum + row.usd)
        };
        let mut cells_of = |universe| {
            let sittings = results.sittings(universe);
            Vec::from_iter(
                results
                    .entrances()
                    .map(|entrance| Cell::of(results, universe, &sittings, entrance, bootstrap)),
            )
        };
        let cells =
            Vec::from_iter(results.universes().flat_map(|universe| cells_of(Some(universe))));
        let pooled = match results.universes().count() {
            0 | 1 => cells.iter().map(|cell| Cell { universe: None, ..cell.clone() }).collect(),
            _ => cells_of(None),
        };
        let ((leaderboard, differences), counts) =
            (rank(results, bootstrap), Counts::of(results, episodes(true)));
        Self {
            name: plan.protocol.name.clone(),
            protocol: results.hash.clone(),
            key: results.key.clone(),
            fits: Counts::of(results, episodes(false)),
            left_out: counts.planned - cells.iter().map(|cell| cell.counts.planned).sum::<usize>(),
            usd: usd(true) + usd(false),
            fits_usd: usd(false),
            hypotheses: plan
                .protocol
                .hypotheses
                .iter()
                .map(|own| Verdict::of(own, results, bootstrap))
                .collect(),
            counts,
            leaderboard,
            differences,
            pooled,
            cells,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.counts.is_whole() && self.fits.is_whole()
    }

    /// What its reader must know first.
    pub fn cautions(&self) -> Vec<String> {
        let unfinished = match self.key {
            None => "This study is not finished, so its figures may change.",
            Some(_) => "This study was closed before all its episodes were played.",
        };
        let stand_ins = format!(
            "{} episodes have a stand-in, and are left out of the figures, unless the report is asked for with --stand-ins.",
            self.left_out
        );
        let imitation =
            "Some figures come from stand-ins, and are no evidence about what those imitate.";
        let all = [
            (!self.is_whole(), unfinished.into()),
            (
                self.leaderboard
                    .iter()
                    .any(|own| (1..FEWEST_WORLDS).contains(&own.mean_error.worlds)),
                "Fewer than six worlds decide no hypothesis, and tell no scientists apart.".into(),
            ),
            (self.left_out > 0, stand_ins),
            (self.cells.iter().any(|cell| cell.stand_in), imitation.into()),
        ];
        all.into_iter().filter(|(holds, _)| *holds).map(|(_, caution)| caution).collect()
    }
}
