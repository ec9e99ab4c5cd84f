//! Scientists in order, on the sittings that they have all played through every sensor.

use sealab_statistics::{Bootstrap, Estimate, FEWEST_WORLDS, mean, median};
use sealab_study::Measure;
use serde::Serialize;

use crate::results::Entrance;
use crate::{Counts, Results};

#[derive(Serialize)]
pub struct Standing {
    /// `None` for one that has no result yet.
    pub rank: Option<usize>,
    pub scientist: String,
    /// The order goes by this. A median would not notice a scientist that fails two worlds in five.
    pub mean_error: Estimate,
    pub median_error: f64,
    pub pass: f64,
    pub coverage: f64,
    pub interval_score: f64,
    pub usd: f64,
    #[serde(flatten)]
    pub counts: Counts,
    pub within_noise_of: Vec<String>,
    pub told_form: bool,
    pub outside_sandbox: bool,
    pub stand_in: bool,
}

/// The error of the lower of two scientists less that of the higher, world by world.
#[derive(Serialize)]
pub struct Difference {
    pub higher: String,
    pub lower: String,
    pub mean: Estimate,
    pub median: Estimate,
    pub within_noise: bool,
}

pub(crate) fn rank(
    results: &Results,
    bootstrap: &mut Bootstrap,
) -> (Vec<Standing>, Vec<Difference>) {
    let (all, entrances) = (results.sittings(None), Vec::from_iter(results.entrances()));
    let teams = Vec::from_iter(entrances.chunk_by(|a, b| a.scientist == b.scientist));
    let has_played =
        |sitting: usize, team: &[Entrance]| results.pooled(Measure::Error, sitting, team).is_some();
    let begun = Vec::from_iter(
        teams.iter().filter(|team| all.iter().any(|&sitting| has_played(sitting, team))),
    );
    let shared = Vec::from_iter(
        all.iter().copied().filter(|&sitting| begun.iter().all(|team| has_played(sitting, team))),
    );

    let standing = |team: &&[Entrance]| {
        let entrant = &results.plan.protocol.scientists[team[0].scientist];
        let episodes = || {
            all.iter().flat_map(|&sitting| {
                team.iter().map(move |&entrance| results.episode(sitting, entrance))
            })
        };
        let rows = || episodes().filter_map(|episode| results.row(episode));
        let values = |measure| {
            shared.iter().flat_map(move |&sitting| {
                team.iter().filter_map(move |&entrance| results.measure(measure, sitting, entrance))
            })
        };
        let errors =
            results.sample(&shared, |sitting| results.pooled(Measure::Error, sitting, team));
        let standing = Standing {
            rank: None,
            scientist: entrant.label.clone(),
            mean_error: bootstrap.mean(&errors),
            median_error: median(values(Measure::Error)),
            pass: mean(values(Measure::Pass)),
            coverage: mean(values(Measure::Coverage)),
            interval_score: mean(values(Measure::IntervalScore)),
            usd: rows()
                .filter(|row| row.grade.is_some())
                .map(|row| row.usd)
                .fold(0.0, |sum, usd| sum + usd),
            counts: Counts::of(results, episodes()),
            within_noise_of: Vec::new(),
            told_form: rows().any(|row| row.told_form),
            outside_sandbox: entrant.is_outside_the_sandbox(),
            stand_in: entrant.identity.stand_in,
        };
        (standing, errors)
    };
    let (mut ranked, unranked): (Vec<_>, Vec<_>) =
        teams.iter().map(standing).partition(|(_, errors)| !errors.is_empty());
    ranked.sort_by(|a, b| a.0.mean_error.value.total_cmp(&b.0.mean_error.value));

    let mut differences = Vec::new();
    for lower in 0..ranked.len() {
        let error = ranked[lower].0.mean_error.value;
        ranked[lower].0.rank =
            Some(1 + ranked.iter().filter(|(other, _)| other.mean_error.value < error).count());
        for higher in 0..lower {
            let gaps = Vec::from_iter(
                ranked[lower]
                    .1
                    .iter()
                    .zip(&ranked[higher].1)
                    .map(|(own, other)| (own.0, own.1 - other.1)),
            );
            let mean = bootstrap.mean(&gaps);
            let within_noise = mean.worlds < FEWEST_WORLDS || mean.low <= 0.0;
            let [higher_name, lower_name] =
                [higher, lower].map(|place| ranked[place].0.scientist.clone());
            if within_noise {
                ranked[higher].0.within_noise_of.push(lower_name.clone());
                ranked[lower].0.within_noise_of.push(higher_name.clone());
            }
            differences.push(Difference {
                higher: higher_name,
                lower: lower_name,
                mean,
                median: bootstrap.median(&gaps),
                within_noise,
            });
        }
    }
    (ranked.into_iter().chain(unranked).map(|(standing, _)| standing).collect(), differences)
}

impl Standing {
    /// What a reader must know before comparing it with others.
    pub fn tags(&self) -> impl Iterator<Item = &'static str> {
        let tags = [
            (self.told_form, "told the form"),
            (self.outside_sandbox, "outside the sandbox"),
            (self.stand_in, "stand-in"),
        ];
        tags.into_iter().filter(|(holds, _)| *holds).map(|(_, tag)| tag)
    }
}
