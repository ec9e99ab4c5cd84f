//! The decision, for each scientist and sensor.

use sealab_statistics::{Bootstrap, Estimate, FEWEST_WORLDS, mean, median};
use serde::Serialize;

use crate::arms::{Arm, Outcome};
use crate::cases::{Case, group_of};

pub const RULE: &str = "An arm beats another if the 95% interval of the median paired difference in error, resampled by \
    world over at least six worlds, lies wholly above 0. If the control does not beat the description, the run is \
    insensitive. Otherwise there is credit if the matched arm beats both the description and the donor.";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Credit,
    NoCredit,
    Insensitive,
}

#[derive(Serialize)]
pub struct Credit {
    pub scientist: String,
    pub sensor: String,
    pub camera: Option<u8>,
    pub episodes: usize,
    pub verdict: Verdict,
    /// By how much the matched arm's error is below that of each of these.
    pub over_description: Estimate,
    pub over_donor: Estimate,
    /// By how much it is above the control's.
    pub gap_to_control: Estimate,
    /// By how much the control's is below the description's.
    pub control_helps: Estimate,
    pub arms: Vec<ArmFigures>,
    pub usd: f64,
}

#[derive(Serialize)]
pub struct ArmFigures {
    pub arm: Arm,
    pub episodes: usize,
    /// Medians.
    pub error: Estimate,
    pub drift: f64,
    /// Means.
    pub coverage: f64,
    pub interval_score: f64,
    /// Calls that gave no usable forecast.
    pub fallbacks: usize,
}

/// The cases of a group come together, and within it those of a world.
pub fn by_group(cases: &[Case<'_>], outcomes: &[[Option<Outcome>; 4]]) -> Vec<Credit> {
    let (all, bootstrap) = (
        Vec::from_iter(cases.iter().map(|case| case.episode).zip(outcomes)),
        &mut Bootstrap::default(),
    );
    let credit = |group: &[(&sealab_sdk::PastEpisode, &[Option<Outcome>; 4])]| {
        let worlds = group.chunk_by(|a, b| a.0.world == b.0.world).enumerate();
        let rows =
            Vec::from_iter(worlds.flat_map(|(world, cases)| {
                cases.iter().map(move |(_, outcomes)| (world, **outcomes))
            }));
        let mut gain = |worse: Arm, better: Arm| {
            let gains = rows.iter().filter_map(|(world, arms)| {
                Some((*world, arms[worse as usize]?.error - arms[better as usize]?.error))
            });
            bootstrap.median(&Vec::from_iter(gains))
        };
        let [over_description, over_donor, gap_to_control, control_helps] = [
            (Arm::Description, Arm::Matched),
            (Arm::Donor, Arm::Matched),
            (Arm::Matched, Arm::Control),
            (Arm::Description, Arm::Control),
        ]
        .map(|(worse, better)| gain(worse, better));
        let beats = |gain: Estimate| gain.worlds >= FEWEST_WORLDS && gain.low > 0.0;
        let verdict = match (beats(control_helps), beats(over_description) && beats(over_donor)) {
            (false, _) => Verdict::Insensitive,
            (true, true) => Verdict::Credit,
            (true, false) => Verdict::NoCredit,
        };
        let figures = |arm: Arm| {
            let own =
                || rows.iter().filter_map(move |(world, arms)| Some((*world, arms[arm as usize]?)));
            ArmFigures {
                arm,
                episodes: own().count(),
                error: bootstrap
                    .median(&Vec::from_iter(own().map(|(world, outcome)| (world, outcome.error)))),
                drift: median(own().map(|(_, outcome)| outcome.drift)),
                coverage: mean(own().map(|(_, outcome)| outcome.coverage)),
                interval_score: mean(own().map(|(_, outcome)| outcome.interval_score)),
                fallbacks: own().map(|(_, outcome)| outcome.fallbacks).sum(),
            }
        };
        let (scientist, sensor, camera) = group_of(group[0].0);
        Credit {
            scientist: scientist.into(),
            sensor: sensor.into(),
            camera,
            episodes: rows.len(),
            verdict,
            over_description,
            over_donor,
            gap_to_control,
            control_helps,
            arms: Arm::ALL.map(figures).into(),
            usd: rows
                .iter()
                .flat_map(|(_, arms)| arms.iter().flatten())
                .fold(0.0, |sum, outcome| sum + outcome.usd),
        }
    };
    all.chunk_by(|a, b| group_of(a.0) == group_of(b.0)).map(credit).collect()
}

impl Credit {
    pub fn label(&self) -> String {
        let level = self.camera.map(|level| format!(", level {level}")).unwrap_or_default();
        format!("{} on {}{level}", self.scientist, self.sensor)
    }
}
