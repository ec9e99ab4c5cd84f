//! All that a report needs of one episode. It follows from the episode's ledger.

use sealab_driver::LoadedUniverse;
use sealab_episode::{Entry, Grade, Usage, World};
use sealab_sdk::Result;
use sealab_statistics::spearman;
use serde::{Deserialize, Serialize};

pub(crate) const FORMAT: u32 = 1;
const MAX_REASON: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub version: u32,
    pub episode: usize,
    /// A fault has none. Its `constants` are left out.
    pub grade: Option<Grade>,
    pub reason: Option<String>,
    pub told_form: bool,
    /// Of the sensor's confidence with the size of its misses.
    pub spearman: Option<f64>,
    /// What its calls of models cost when they were first bought.
    pub usd: f64,
    /// The part of that which was not replayed.
    pub paid: f64,
    pub head: String,
}

impl Row {
    /// Without the universe there is no `spearman`.
    pub(crate) fn of(
        episode: usize,
        entries: &[Entry],
        head: &str,
        universe: Option<&LoadedUniverse>,
    ) -> Result<Self> {
        let usd = Usage::of(entries).unwrap_or_default().usd;
        let mut row = Self {
            version: FORMAT,
            episode,
            grade: None,
            reason: None,
            told_form: false,
            spearman: None,
            usd,
            paid: 0.0,
            head: head.into(),
        };
        for entry in entries {
            match (entry, universe) {
                (Entry::TrueForm {}, _) => row.told_form = true,
                (Entry::Chat(call), _) if !call.replayed => row.paid += call.usd,
                (Entry::Segment(call), _) if !call.replayed => row.paid += call.usd,
                (Entry::Forfeit { reason } | Entry::Fault { reason }, _) => {
                    row.reason = Some(reason.chars().take(MAX_REASON).collect())
                }
                (Entry::Grade(grade), _) => {
                    row.grade = Some(Grade { constants: Default::default(), ..grade.clone() })
                }
                (Entry::Reveal(reveal), Some(universe)) => {
                    row.spearman = Some(spearman(misses(entries, &reveal.world, universe)?))
                        .filter(|rho| rho.is_finite())
                }
                _ => {}
            }
        }
        Ok(row)
    }
}

/// The confidence and the size of the miss of each reading that a fit would use.
fn misses(entries: &[Entry], world: &World, universe: &LoadedUniverse) -> Result<Vec<[f64; 2]>> {
    let mut pairs = Vec::new();
    for measurement in
        sealab_driver::measurements(entries).filter(|own| !own.readings.confidence.is_empty())
    {
        let (data, truth) = (
            measurement.dataset(),
            universe.run(&world.form, &world.constants, measurement.trial.clone())?,
        );
        for (name, confidence) in &data.confidence {
            pairs.extend(
                (0..confidence.len()).map(|row| {
                    [confidence[row], (data.values[name][row] - truth[name][row]).abs()]
                }),
            );
        }
    }
    Ok(pairs)
}
