//! The figures of one scientist with one sensor at one camera level.

use sealab_episode::Outcome;
use sealab_statistics::{Bootstrap, Estimate, mean, pass_at};
use sealab_study::Measure;
use serde::Serialize;

use crate::Results;
use crate::results::Entrance;

/// What is planned but has none of the three outcomes has not been played.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub planned: usize,
    pub graded: usize,
    pub forfeit: usize,
    pub fault: usize,
}

/// `docs/reports.md` defines each key. Forfeits count in every figure, and faults in none.
#[derive(Clone, Serialize)]
pub struct Cell {
    /// `None` for all together.
    pub universe: Option<String>,
    pub scientist: String,
    pub sensor: String,
    pub camera: Option<u8>,
    pub stand_in: bool,
    #[serde(flatten)]
    pub counts: Counts,
    pub error: Estimate,
    pub tax: Option<Estimate>,
    pub pass: Estimate,
    /// For one try, two tries, and so on.
    pub pass_at: Vec<f64>,
    pub strict: f64,
    pub coverage: Estimate,
    pub interval_score: Estimate,
    pub decomposition: Option<Decomposition>,
    pub usd: f64,
}

/// The mean error is the sum of the floor and the means of the three terms.
#[derive(Clone, Serialize)]
pub struct Decomposition {
    pub episodes: usize,
    pub floor: f64,
    pub measurement: Term,
    pub design: Term,
    pub reasoning: Term,
    /// A part of reasoning, over the episodes that sealed a law.
    pub arithmetic: Term,
}

#[derive(Clone, Serialize)]
pub struct Term {
    pub mean: f64,
    pub median: Estimate,
}

impl Counts {
    pub(crate) fn of(results: &Results, episodes: impl Iterator<Item = usize>) -> Self {
        let mut counts = Self::default();
        for episode in episodes {
            counts.planned += 1;
            match results
                .row(episode)
                .map(|row| row.grade.as_ref().map_or(Outcome::Fault, |grade| grade.outcome))
            {
                Some(Outcome::Graded) => counts.graded += 1,
                Some(Outcome::Forfeit) => counts.forfeit += 1,
                Some(Outcome::Fault) => counts.fault += 1,
                None => {}
            }
        }
        counts
    }

    pub fn is_whole(&self) -> bool {
        self.graded + self.forfeit == self.planned
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { planned, graded, forfeit, fault } = self;
        write!(formatter, "{planned} planned, {graded} graded, {forfeit} forfeit, {fault} fault")?;
        match planned - graded - forfeit - fault {
            0 => Ok(()),
            left => write!(formatter, ", {left} not played"),
        }
    }
}

impl Cell {
    pub(crate) fn of(
        results: &Results,
        universe: Option<usize>,
        sittings: &[usize],
        entrance: Entrance,
        bootstrap: &mut Bootstrap,
    ) -> Self {
        let plan = &results.plan;
        let sample = |measure| {
            results.sample(sittings, |sitting| results.measure(measure, sitting, entrance))
        };
        let values = |measure| sample(measure).into_iter().map(|(_, value)| value);
        let mut term = |measure| Term {
            mean: mean(values(measure)),
            median: bootstrap.median(&sample(measure)),
        };
        let decomposition = plan.protocol.fitting.as_ref().map(|_| Decomposition {
            episodes: values(Measure::Floor).len(),
            floor: mean(values(Measure::Floor)),
            measurement: term(Measure::Measurement),
            design: term(Measure::Design),
            reasoning: term(Measure::Reasoning),
            arithmetic: term(Measure::Arithmetic),
        });
        let passes = sample(Measure::Pass);
        let worlds = passes.chunk_by(|a, b| a.0 == b.0);
        let worlds = Vec::from_iter(
            worlds
                .map(|tries| (tries.iter().filter(|(_, pass)| *pass == 1.0).count(), tries.len())),
        );
        let within = |k| {
            mean(
                worlds
                    .iter()
                    .filter(|(_, tries)| *tries >= k)
                    .map(|&(passes, tries)| pass_at(k, passes, tries)),
            )
        };
        let universe = universe.map(|universe| &plan.protocol.universes[universe]);
        Self {
            universe: universe.map(|universe| universe.label.clone()),
            scientist: plan.protocol.scientists[entrance.scientist].label.clone(),
            sensor: plan.sensor(entrance.view).label.clone(),
            camera: plan.views[entrance.view].camera,
            stand_in: results.is_stand_in(entrance)
                || universe.is_some_and(|universe| universe.identity.stand_in),
            counts: Counts::of(
                results,
                sittings.iter().map(|&sitting| results.episode(sitting, entrance)),
            ),
            error: bootstrap.median(&sample(Measure::Error)),
            tax: Some(bootstrap.median(&sample(Measure::Tax))).filter(|tax| tax.worlds > 0),
            pass: bootstrap.mean(&passes),
            pass_at: (1..=plan.repeats()).map(within).collect(),
            strict: mean(values(Measure::Strict)),
            coverage: bootstrap.mean(&sample(Measure::Coverage)),
            interval_score: bootstrap.mean(&sample(Measure::IntervalScore)),
            decomposition,
            usd: values(Measure::Usd).fold(0.0, |sum, usd| sum + usd),
        }
    }

    /// Its sensor, with the camera level if it has one.
    pub fn view(&self) -> String {
        self.camera
            .map_or_else(|| self.sensor.clone(), |level| format!("{}, level {level}", self.sensor))
    }
}
