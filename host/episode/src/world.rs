//! One draw from a universe, and the commitment to it.

use sealab_sdk::{Blueprint, Result, Seed, Series, Trial, Values};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// All that stays secret until the reveal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct World {
    /// The number that the user gave.
    pub seed: u64,
    /// The root of every stream: form, constants, tests, scenery and noise.
    pub world_seed: Seed,
    pub form: String,
    /// Whether the user chose the form, instead of leaving it to the seed.
    pub form_chosen: bool,
    pub constants: Values,
}

impl World {
    pub fn draw(key: &[u8], blueprint: &Blueprint, seed: u64, form: Option<&str>) -> Result<Self> {
        Self::grow(blueprint, seed, Seed::keyed(key, format!("{}/{seed}", blueprint.name)), form)
    }

    /// The world that this one's world seed gives, which takes no key.
    pub fn redraw(&self, blueprint: &Blueprint) -> Result<Self> {
        Self::grow(blueprint, self.seed, self.world_seed, self.form_chosen.then_some(&self.form))
    }

    /// SHA-256 of the salt and each field, with each part preceded by its length.
    pub fn commitment(&self, salt: &Seed) -> String {
        let mut hasher = Sha256::new();
        let mut add = |part: &[u8]| {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        };
        let chosen = [u8::from(self.form_chosen)];
        [&salt.0[..], &self.seed.to_le_bytes(), &self.world_seed.0, self.form.as_bytes(), &chosen]
            .into_iter()
            .for_each(&mut add);
        for (name, value) in &self.constants {
            add(name.as_bytes());
            add(&value.to_le_bytes());
        }
        hex::encode(hasher.finalize())
    }

    pub fn stream(&self, label: &str) -> Seed {
        self.world_seed.derive(label)
    }

    /// The seed of a sensor's noise. It follows from the controls, not from the experiment's place
    /// or length, and `repeat` counts earlier experiments with the same controls.
    pub fn noise_seed(&self, trial: &Trial, repeat: usize) -> Seed {
        let label: Vec<u8> =
            Self::controls_of(trial).into_iter().flat_map(u64::to_le_bytes).collect();
        self.stream("noise").derive(label).derive((repeat as u64).to_le_bytes())
    }

    /// The bits of a trial's controls, by which repeats are known.
    pub fn controls_of(trial: &Trial) -> Vec<u64> {
        let all =
            |settings: &Series| settings.values().flat_map(|column| column.0.clone()).collect();
        let values: Vec<f64> = match trial {
            Trial::Timed { controls, .. } => controls.values().copied().collect(),
            Trial::Static { settings } => all(settings),
        };
        // Adding zero makes -0 and 0 the same setting.
        values.into_iter().map(|value| (value + 0.0).to_bits()).collect()
    }

    fn grow(
        blueprint: &Blueprint,
        seed: u64,
        world_seed: Seed,
        chosen: Option<&str>,
    ) -> Result<Self> {
        let drawn = world_seed.derive("form").random().index(blueprint.forms.len());
        let form =
            chosen.or(blueprint.forms.keys().nth(drawn).map(String::as_str)).unwrap_or_default();
        let stream = world_seed.derive("constants");
        let draw = |(name, &[low, high]): (&String, &[f64; 2])| {
            (name.clone(), stream.derive(name).random().uniform(low, high))
        };
        let constants = blueprint.form(form)?.constants.iter().map(draw).collect();
        Ok(Self { seed, world_seed, form: form.into(), form_chosen: chosen.is_some(), constants })
    }
}
