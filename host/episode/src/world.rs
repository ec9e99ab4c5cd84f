//! One draw from a universe, and the commitment to it.

use sealab_sdk::{Blueprint, Composition, Form, Result, Seed, Series, Trial, Values};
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
    /// The form itself, where the universe composed it for this world.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub composed: Option<Form>,
}

impl World {
    /// A world that has only its seed, and its form if the user chose one, until it is grown.
    pub fn seeded(key: &[u8], universe: &str, seed: u64, form: Option<&str>) -> Self {
        Self {
            seed,
            world_seed: Seed::keyed(key, format!("{universe}/{seed}")),
            form: form.unwrap_or_default().into(),
            form_chosen: form.is_some(),
            constants: Values::new(),
            composed: None,
        }
    }

    /// The world that this one's world seed gives. `compose` stands for a universe's own.
    pub fn grow(
        &self,
        blueprint: &Blueprint,
        compose: impl FnOnce(Seed, Option<&str>) -> Result<Composition>,
    ) -> Result<Self> {
        let (stream, chosen) = (self.stream("form"), self.form_chosen.then_some(&*self.form));
        if blueprint.is_composed() {
            let Composition { name, form, constants } = compose(stream, chosen)?;
            return Ok(Self { form: name, constants, composed: Some(form), ..*self });
        }
        let drawn = blueprint.forms.keys().nth(stream.random().index(blueprint.forms.len()));
        let form = chosen.or(drawn.map(String::as_str)).unwrap_or_default();
        let constants = blueprint.form(form)?.draw_constants(self.stream("constants"));
        Ok(Self { form: form.into(), constants, composed: None, ..*self })
    }

    /// Its form's law and ranges.
    pub fn true_form<'a>(&'a self, blueprint: &'a Blueprint) -> Result<&'a Form> {
        self.composed.as_ref().map_or_else(|| blueprint.form(&self.form), Ok)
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
        if let Some(Form { constants, law, start, summary }) = &self.composed {
            [law, start, summary].into_iter().for_each(|text| add(text.as_bytes()));
            for (name, range) in constants {
                add(name.as_bytes());
                add(range.map(f64::to_le_bytes).as_flattened());
            }
        }
        hex::encode(hasher.finalize())
    }

    pub fn stream(&self, label: &str) -> Seed {
        self.world_seed.derive(label)
    }

    /// The seed of a sensor's noise. It follows from the controls, not from the experiment's place
    /// or length. `earlier` counts this episode's experiments with the same controls.
    pub fn noise_seed(&self, trial: &Trial, earlier: usize, repeat: u32) -> Seed {
        let label: Vec<u8> =
            Self::controls_of(trial).into_iter().flat_map(u64::to_le_bytes).collect();
        self.stream("noise")
            .derive(label)
            .derive((u64::from(repeat) << 32 | earlier as u64).to_le_bytes())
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
}
