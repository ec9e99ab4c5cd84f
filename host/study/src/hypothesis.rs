//! Claims, with the rules that decide them. `docs/studies.md` defines each key.

use sealab_camera::Level;
use sealab_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

const MAX_RULES: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    pub name: String,
    #[serde(default)]
    pub claim: String,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub of: Selection,
    /// What it is compared with, as changes to `of`.
    pub minus: Option<Selection>,
    pub over: Option<Selection>,
    pub statistic: Option<Statistic>,
    pub above: Option<f64>,
    pub below: Option<f64>,
    pub outside: Option<[f64; 2]>,
}

/// Some cells, and what is measured in them. What is left out is pooled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub measure: Option<Measure>,
    pub universe: Option<String>,
    pub sensor: Option<String>,
    pub camera: Option<u8>,
    pub scientist: Option<String>,
}

/// A number that an episode may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    #[default]
    Error,
    StretchError,
    Pass,
    Strict,
    Coverage,
    IntervalScore,
    Reward,
    LawError,
    Spearman,
    Tax,
    Floor,
    Measurement,
    Design,
    Reasoning,
    Arithmetic,
    Usd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    Median,
    Mean,
}

impl Measure {
    pub const ALL: [Self; 16] = {
        use Measure::*;
        [
            Error,
            StretchError,
            Pass,
            Strict,
            Coverage,
            IntervalScore,
            Reward,
            LawError,
            Spearman,
            Tax,
            Floor,
            Measurement,
            Design,
            Reasoning,
            Arithmetic,
            Usd,
        ]
    };
}

impl Hypothesis {
    pub(crate) fn check(&self) -> Result<()> {
        let checked = match self.rules.len() {
            1..=MAX_RULES => self.rules.iter().try_for_each(Rule::check),
            _ => Err(Error::invalid(format!("it needs from 1 to {MAX_RULES} `rules`"))),
        };
        checked.map_err(|error| error.within(format!("hypothesis `{}`", self.name)))
    }
}

impl Rule {
    /// `of`, and what it is compared with.
    pub fn sides(&self) -> impl Iterator<Item = Selection> {
        let Selection { measure, universe, sensor, camera, scientist } = self.of.clone();
        let other = self.minus.clone().or(self.over.clone()).map(|other| Selection {
            measure: other.measure.or(measure),
            universe: other.universe.or(universe),
            sensor: other.sensor.or(sensor),
            camera: other.camera.or(camera),
            scientist: other.scientist.or(scientist),
        });
        [self.of.clone()].into_iter().chain(other)
    }

    fn check(&self) -> Result<()> {
        self.sides()
            .filter_map(|side| side.camera)
            .try_for_each(|level| Level::try_from(level).map(drop))?;
        let bounds = Vec::from_iter(
            self.above.into_iter().chain(self.below).chain(self.outside.into_iter().flatten()),
        );
        let complaint = if self.minus.is_some() && self.over.is_some() {
            "a rule takes `minus` or `over`, not both"
        } else if self.outside.is_some() == self.above.or(self.below).is_some() {
            "a rule needs `above`, `below` or both, or else `outside`"
        } else if !bounds.is_sorted() || !bounds.iter().all(|bound| bound.is_finite()) {
            "a rule's bounds must be finite, and the lower must not exceed the upper"
        } else if self.over.is_some()
            && self.sides().any(|side| side.measure.is_some_and(Measure::may_be_negative))
        {
            "that measure can be negative, so compare it with `minus`, not `over`"
        } else if self.sides().any(|side| side.universe != self.of.universe) {
            "episodes are paired by world, so a rule cannot compare two universes"
        } else {
            return Ok(());
        };
        Err(Error::invalid(complaint))
    }
}

impl Measure {
    fn may_be_negative(self) -> bool {
        matches!(
            self,
            Self::Spearman
                | Self::Tax
                | Self::Measurement
                | Self::Design
                | Self::Reasoning
                | Self::Arithmetic
        )
    }

    /// Errors span orders of magnitude, so their usual figure is the median.
    pub fn usual_statistic(self) -> Statistic {
        match self {
            Self::Pass
            | Self::Strict
            | Self::Coverage
            | Self::IntervalScore
            | Self::Reward
            | Self::Usd => Statistic::Mean,
            _ => Statistic::Median,
        }
    }
}
