//! One world of a framework: its observations, and five scenarios that those determine.

use sealab_sdk::law::{Law, Loss, Unknown, fit};
use sealab_sdk::{
    Error, Measurement, Question, Random, Readings, Result, Seed, Trial, Value, Values, json,
};
use serde::Serialize;

use crate::framework::Framework;

pub const SCENARIOS: usize = 5;
/// An answer may miss by this share of its value.
const TOLERANCE: f64 = 0.04;
/// Near zero it may miss by this share of the smallest typical reading instead.
const FLOOR: f64 = 0.1;
/// In tolerances, between the true and the familiar answer.
const SEPARATION: f64 = 4.0;
/// The share by which a world may miss the observations, and still be one that they allow.
const ALLOWED: f64 = 1e-3;
const OBSERVATIONS: [usize; 2] = [12, 15];
const DRAWS: usize = 2000;

pub struct Paper {
    pub framework: Framework,
    pub constants: Values,
    pub observations: Vec<Observation>,
    pub scenarios: Vec<Scenario>,
    /// The size below which a reading counts as near zero.
    small: f64,
}

#[derive(Serialize)]
pub struct Observation {
    pub text: String,
    pub controls: Values,
    pub readings: Vec<f64>,
}

/// The first observation again, with some of its controls changed.
#[derive(Serialize)]
pub struct Scenario {
    pub text: String,
    pub controls: Values,
    /// Which of its readings is asked for.
    pub row: usize,
    pub truth: f64,
    pub familiar: f64,
}

impl Paper {
    pub fn set(framework: Framework, seed: u64) -> Result<Self> {
        let blueprint = &framework.blueprint;
        let mut random = Seed::from(seed).derive(&blueprint.name).random();
        let form = blueprint
            .forms
            .values()
            .nth(random.index(blueprint.forms.len()))
            .expect("it has forms");
        let constants = Values::from_iter(
            form.constants
                .iter()
                .map(|(name, [low, high])| (name.clone(), random.uniform(*low, *high))),
        );
        let law = blueprint.compile(form)?;
        let observe = |controls: Values| {
            let readings = Vec::from_iter(
                framework
                    .run(&law, &constants, &controls)?
                    .into_iter()
                    .map(|value| digits(value, 4)),
            );
            match readings.iter().all(|value| value.is_finite()) {
                true => Ok(Observation {
                    text: framework.tell(&controls, framework.times(), &readings),
                    controls,
                    readings,
                }),
                false => {
                    Err(Error::invalid(format!("its law gives no reading at {}", json!(controls))))
                }
            }
        };
        let observations: Vec<_> =
            design(&framework, &mut random)?.into_iter().map(observe).collect::<Result<_>>()?;
        let sizes = observations.iter().flat_map(|own| &own.readings).map(|value| value.abs());
        let small = FLOOR * sealab_sdk::quantile(sizes, 0.25).unwrap_or(0.0);
        let mut paper = Self { framework, constants, observations, scenarios: Vec::new(), small };
        paper.draw_scenarios(&law, &mut random).map(|()| paper)
    }

    pub fn name(&self) -> &str {
        &self.framework.blueprint.name
    }

    pub fn is_near(&self, answer: f64, value: f64) -> bool {
        (answer - value).abs() <= self.tolerance(value)
    }

    /// All that is sealed of it.
    pub fn key(&self) -> Value {
        json!({ "framework": self.name(), "constants": self.constants, "observations": self.observations, "scenarios": self.scenarios })
    }

    /// The observations, for a scientist that works by numbers.
    pub fn measurements(&self) -> Vec<Measurement> {
        let measurement = |trial, readings: Vec<f64>| {
            let values = [(self.framework.observed().into(), readings.into())].into();
            Measurement { trial, readings: Readings { values, ..Readings::default() } }
        };
        if !self.framework.brief.is_static {
            return self
                .observations
                .iter()
                .map(|own| measurement(self.framework.trial(&own.controls), own.readings.clone()))
                .collect();
        }
        let column = |name: &String| {
            (name.clone(), self.observations.iter().map(|own| own.controls[name]).collect())
        };
        let settings = self.framework.brief.controls.keys().map(column).collect();
        vec![measurement(
            Trial::Static { settings },
            self.observations.iter().map(|own| own.readings[0]).collect(),
        )]
    }

    pub fn questions(&self) -> Vec<Question> {
        self.scenarios
            .iter()
            .map(|own| Question {
                stretch: false,
                trial: self.framework.trial(&own.controls).select(&[own.row]),
            })
            .collect()
    }

    /// Whether a law gives every reading so nearly.
    pub fn reproduces(&self, law: &Law, constants: &Values, share: f64) -> bool {
        self.observations.iter().all(|Observation { controls, readings, .. }| {
            let is_near = |(own, shown): (&f64, &f64)| {
                (own - shown).abs() <= share * shown.abs().max(self.small)
            };
            self.framework
                .run(law, constants, controls)
                .is_ok_and(|own| own.iter().zip(readings).all(is_near))
        })
    }

    pub fn is_fitted_by(&self, law: &Law) -> bool {
        self.reproduces(law, &Values::new(), TOLERANCE)
    }

    fn tolerance(&self, value: f64) -> f64 {
        TOLERANCE * value.abs().max(self.small)
    }

    fn draw_scenarios(&mut self, law: &Law, random: &mut Random) -> Result<()> {
        let (framework, worlds) = (&self.framework, self.worlds_allowed()?);
        let first = &self.observations[0];
        let familiar = framework.familiar(&self.constants, &first.controls, first.readings[0])?;
        // A familiar law that is scaled needs something to be scaled by.
        let recalled = framework.tell(
            &first.controls,
            framework.times().get(..1).unwrap_or_default(),
            &first.readings[..1],
        );
        let recalled = if familiar.is_scaled {
            format!("Seen before: {recalled} Now: ")
        } else {
            String::new()
        };
        for _ in 0..DRAWS {
            let (mut controls, row) = (first.controls.clone(), random.index(first.readings.len()));
            for (name, value) in &mut controls {
                // Beyond what was shown, another law might take over.
                let shown = self.observations.iter().map(|own| own.controls[name]);
                let (low, high) = (
                    shown.clone().fold(f64::INFINITY, f64::min),
                    shown.fold(f64::NEG_INFINITY, f64::max),
                );
                *value = [*value, digits(random.uniform(low, high), 2).clamp(low, high)]
                    [random.index(2)];
            }
            let truth = framework.run(law, &self.constants, &controls)?[row];
            let familiar = framework.run(&familiar.law, &familiar.constants, &controls)?[row];

            let mut earlier = self
                .observations
                .iter()
                .map(|own| &own.controls)
                .chain(self.scenarios.iter().map(|own| &own.controls));
            let is_new = earlier.all(|own| *own != controls)
                && !self.scenarios.iter().any(|own| self.is_near(own.truth, truth));
            let is_separated = (truth - familiar).abs()
                > SEPARATION * self.tolerance(truth.abs().max(familiar.abs()));
            let agrees = |(law, constants): &(Law, Values)| {
                framework
                    .run(law, constants, &controls)
                    .is_ok_and(|own| (own[row] - truth).abs() < self.tolerance(truth) / SEPARATION)
            };
            // Unless familiar physics would scale it, an answer that was shown could be copied.
            let mut shown = self.observations.iter().map(|own| own.readings[row]);
            let is_new =
                is_new && (!recalled.is_empty() || shown.all(|own| own != digits(truth, 4)));
            if is_new && is_separated && !worlds.is_empty() && worlds.iter().all(agrees) {
                let time = framework.times().get(row..=row).unwrap_or_default();
                let text = recalled.clone() + &framework.ask(&controls, time);
                self.scenarios.push(Scenario { text, controls, row, truth, familiar });
            }
            if self.scenarios.len() == SCENARIOS {
                return Ok(());
            }
        }
        Err(Error::invalid(format!("only {} of its scenarios are determined by its observations, and far from the familiar answer", self.scenarios.len()))
            .hint("widen its controls, or take out a constant that barely shows"))
    }

    /// Worlds that a solver finds for the observations, from each form: freely, and with each
    /// constant held at points across its range, to expose one that the observations do not fix.
    fn worlds_allowed(&self) -> Result<Vec<(Law, Values)>> {
        let (data, mut worlds) =
            (Vec::from_iter(self.measurements().iter().map(Measurement::dataset)), Vec::new());
        for form in self.framework.blueprint.forms.values() {
            let (law, free) =
                (self.framework.blueprint.compile(form)?, Unknown::within(&form.constants));
            let held = form.constants.iter().flat_map(|(name, [low, high])| {
                [0.0, 0.5, 1.0].map(|share| {
                    let mut own = free.clone();
                    own.insert(
                        name.clone(),
                        Unknown { guess: None, range: Some([low + share * (high - low); 2]) },
                    );
                    own
                })
            });
            let found = held
                .chain([free.clone()])
                .filter_map(|unknowns| fit(&law, &data, &unknowns, Loss::Ordinary).ok());
            worlds.extend(
                found
                    .filter(|own| self.reproduces(&law, &own.constants, ALLOWED))
                    .map(|own| (law.clone(), own.constants)),
            );
        }
        Ok(worlds)
    }
}

/// One setting, then each control turned down and up alone, and then a few settings at random.
fn design(framework: &Framework, random: &mut Random) -> Result<Vec<Values>> {
    let (controls, [fewest, most]) = (&framework.brief.controls, OBSERVATIONS);
    if !(1..=most / 2).contains(&controls.len()) {
        return Err(Error::invalid(format!("it must have from 1 to {} controls", most / 2)));
    }
    let mut draw = |[low, high]: [f64; 2]| {
        Values::from_iter(controls.iter().map(|(name, own)| {
            (name.clone(), digits(own.at(random.uniform(low, high)), 2).clamp(own.min, own.max))
        }))
    };
    let (usual, ends) = (draw([0.3, 0.6]), [draw([0.0, 0.1]), draw([0.9, 1.0])]);
    let mut all = vec![usual.clone()];
    for (name, end) in
        controls.keys().flat_map(|name| ends.iter().map(move |end| (name, end[name])))
    {
        all.push(usual.clone().into_iter().chain([(name.clone(), end)]).collect());
    }
    let others = (all.len() + 4).clamp(fewest, most) - all.len();
    let wanted = all.len() + others;
    for controls in (0..DRAWS).map(|_| draw([0.0, 1.0])) {
        if all.len() < wanted && !all.contains(&controls) {
            all.push(controls);
        }
    }
    Ok(all)
}

fn digits(value: f64, count: usize) -> f64 {
    format!("{value:.*e}", count - 1).parse().unwrap_or(f64::NAN)
}
