//! What all the rows of a path say, once the forecast has been graded.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use sealab_sdk::Values;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use crate::choice::Choice;
use crate::fitted::{Fitted, vector};
use crate::legs::{Legs, restitution};
use crate::path::Path;
use crate::ranking::Ranking;
use crate::situations::flight::{ACCELERATION, VELOCITY};
use crate::situations::swing::{self, Comparison};
use crate::{Calibration, Quantity, Scale, Situation};

/// A law is doubted if it misses by this many times the noise, and this share of the extent.
const POOR: [f64; 2] = [3.0, 0.01];
/// A bob on an arc is taken to be under gravity unless that lags this far in BIC.
const DISPROVED: f64 = 6.0;

#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    pub situation: Situation,
    /// Such as `period` and `acceleration`. In JSON each is a number, beside its `_stderr`.
    #[serde(flatten, serialize_with = "with_errors")]
    pub quantities: Vec<(&'static str, Quantity)>,
    /// Whether lengths are in metres, and not in the unit of the readings.
    pub si: bool,
    #[serde(flatten)]
    pub pendulum: Option<Pendulum>,
    pub bounces: usize,
    /// The median share of the speed that a bounce gives back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restitution: Option<f64>,
    /// The root mean square miss of a reading, in its own unit.
    pub rms: f64,
    #[serde(skip)]
    pub(crate) rows: usize,
    /// Whatever should make a reader doubt the values.
    pub cautions: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pendulum {
    /// `none`, or some of `viscous`, `quadratic` and `dry`, joined by `+`.
    pub damping: String,
    /// The coefficient of each, in the unit of the readings.
    pub friction: BTreeMap<&'static str, Quantity>,
    pub damping_models: Vec<Rival>,
    /// `constant` or `amplitude_dependent`.
    pub period_model: String,
    pub period_models: Vec<Rival>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Rival {
    pub model: String,
    /// Its BIC less that of the best.
    pub delta_bic: f64,
}

impl Findings {
    /// The `sealed` situation stands unless the other rows decisively overturn it.
    pub(crate) fn of(path: &Path, sealed: Option<Situation>, units: &Calibration) -> Option<Self> {
        let (_, path) = path.in_own_axes();
        let mut found = match Choice::of(&path)? {
            Choice::Broken(legs) => Self::of_legs(&legs, units),
            Choice::Whole(whole) => {
                Self::of_law(whole.favouring(sealed), whole.swing.as_ref(), units)
            }
        };
        found.quantities.retain(|(_, quantity)| (quantity.value + quantity.stderr).is_finite());
        if found.rms > (POOR[0] * path.noise()).max(POOR[1] * path.extent()) {
            found.cautions.push(format!(
                "even the best law misses by {:.1}% of the path, far more than the noise, so the \
                 motion is none of the known situations and the values are rough",
                100.0 * found.rms / path.extent()
            ));
        } else if found.rms > 0.2 * path.extent() {
            found
                .cautions
                .push("the readings are mostly noise, or are too far apart in time".into());
        }
        if found
            .quantities
            .iter()
            .any(|(name, own)| *name == "acceleration" && own.stderr > 0.5 * own.value.abs())
        {
            found.cautions.push(
                "the readings barely fix the acceleration, so the situation itself is in doubt"
                    .into(),
            );
        }
        if matches!(units.scale, Some(Scale::Length(_))) && !found.si {
            found
                .cautions
                .push("the motion is no swing, so a pendulum's length is no scale".into());
        }
        Some(found)
    }

    fn new(situation: Situation, variance: f64, rows: usize, units: &Calibration) -> Self {
        Self {
            situation,
            quantities: Vec::new(),
            si: matches!(units.scale, Some(Scale::PerMetre(_))),
            pendulum: None,
            bounces: 0,
            restitution: None,
            rms: variance.sqrt(),
            rows,
            cautions: Vec::new(),
        }
    }

    fn of_legs(legs: &Legs, units: &Calibration) -> Self {
        let (impacts, strength) = (legs.impacts(), legs.strength());
        let situation = legs.situation();
        let rows = legs.legs.iter().map(|leg| leg.path.len()).sum();
        let accelerates = situation != Situation::ConstantVelocity;
        let acceleration = accelerates.then(|| ("acceleration", units.rate(strength, 2)));
        let broken = format!(
            "no one law follows the whole path, so it was fitted as {} legs with one acceleration",
            legs.legs.len()
        );
        Self {
            quantities: Vec::from_iter(acceleration),
            bounces: impacts.len(),
            restitution: (!impacts.is_empty()).then(|| restitution(&impacts)),
            cautions: Vec::from_iter(impacts.is_empty().then_some(broken)),
            ..Self::new(situation, legs.variance, rows, units)
        }
    }

    fn of_law(law: &Fitted, swing: Option<&Comparison>, units: &Calibration) -> Self {
        let mut found = Self::new(law.form.situation, law.variance(), law.path.len(), units);
        let law = law.polished();
        let rate = |order, of: &dyn Fn(&Values) -> f64| units.rate(law.derive(of), order);
        found.quantities = match found.situation {
            Situation::ConstantVelocity => {
                vec![("speed", rate(1, &|c| vector(VELOCITY, c).norm()))]
            }
            Situation::UniformAcceleration
            | Situation::FreeFlight
            | Situation::FreeFlightWithDrag => {
                vec![("acceleration", rate(2, &|c| vector(ACCELERATION, c).norm()))]
            }
            Situation::Circular => vec![
                ("period", units.time(law.derive(|c| TAU / c["rate"].abs()))),
                ("radius", rate(0, &|c| c["radius"].abs())),
                ("speed", rate(1, &|c| (c["radius"] * c["rate"]).abs())),
                ("acceleration", rate(2, &|c| c["radius"].abs() * c["rate"].powi(2))),
            ],
            Situation::Swinging => {
                found.si |= units.scale.is_some();
                found.pendulum = swing.map(|swing| Pendulum::of(&law, swing));
                of_swing(&law, swing, units)
            }
        };
        found
    }
}

fn of_swing(
    law: &Fitted,
    swing: Option<&Comparison>,
    units: &Calibration,
) -> Vec<(&'static str, Quantity)> {
    let mut found =
        Vec::from_iter(swing::mean_period(law).map(|mean| ("period", units.time(mean))));
    // A steady swing hardly shows how its period depends on its amplitude, but the arc does.
    let mut rivals = swing.iter().flat_map(|swing| &swing.period.0);
    let gravity = rivals.find(|(law, bic)| swing::is_under_gravity(law) && *bic < DISPROVED);
    let law = &gravity.map_or_else(|| law.clone(), |(law, _)| law.polished());
    found.push(("small_swing_period", units.time(law.derive(|c| TAU / c["stiffness"].sqrt()))));
    if let Some(Scale::Length(metres)) = units.scale {
        let stiffness = units.rate(law.derive(|c| c["stiffness"]), 2);
        found.push(("acceleration", stiffness.times(metres, units.scale_error)));
    } else if swing::is_on_arc(law) {
        let gravity = law.derive(|c| c["stiffness"] / c["curve"].abs());
        found.push(("radius", units.rate(law.derive(|c| 1.0 / c["curve"].abs()), 0)));
        found.push(("acceleration", units.rate(gravity, 2)));
    }
    found
}

impl Pendulum {
    fn of(law: &Fitted, swing: &Comparison) -> Self {
        let damping = |law: &Fitted| match swing::frictions(law) {
            frictions if frictions.is_empty() => "none".into(),
            frictions => frictions.join("+"),
        };
        let period = |law: &Fitted| {
            (if swing::has_constant_period(law) { "constant" } else { "amplitude_dependent" })
                .into()
        };
        let coefficient = |name: &'static str| (name, law.derive(|constants| constants[name]));
        Self {
            damping: damping(law),
            friction: swing::frictions(law).into_iter().map(coefficient).collect(),
            damping_models: rivals(&swing.damping, damping),
            period_model: period(law),
            period_models: rivals(&swing.period, period),
        }
    }
}

/// The best law under each name.
fn rivals(ranking: &Ranking, name: impl Fn(&Fitted) -> String) -> Vec<Rival> {
    let mut rivals: Vec<Rival> = Vec::new();
    for (law, delta_bic) in &ranking.0 {
        if rivals.iter().all(|rival| rival.model != name(law)) {
            rivals.push(Rival { model: name(law), delta_bic: *delta_bic });
        }
    }
    rivals
}

fn with_errors<S: Serializer>(all: &[(&str, Quantity)], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    for (name, Quantity { value, stderr }) in all {
        map.serialize_entry(name, value)?;
        map.serialize_entry(&format!("{name}_stderr"), stderr)?;
    }
    map.end()
}
