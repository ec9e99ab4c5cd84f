//! A universe whose law is composed for each world, so that worlds cannot be memorised.

mod audition;
mod grammar;
mod recipe;

use sealab_sdk::{
    Batch, Blueprint, Composition, Error, Model, Options, Result, Runs, Seed, Universe,
};

use audition::{Audition, Candidate};
use grammar::Grammar;
use recipe::{Difficulty, Recipe};

/// A drawn form gets a few tries at constants, so that one which is hard to pose still turns up.
const TRIES_OF_A_DRAWN_FORM: usize = 4;
const MAX_FORMS: usize = 500;
const TRIES_OF_A_CHOSEN_FORM: usize = 1000;

struct Generated {
    blueprint: Blueprint,
    grammar: Grammar,
    difficulty: Difficulty,
}

impl Universe for Generated {
    fn describe(&self) -> Result<Blueprint> {
        Ok(self.blueprint.clone())
    }

    fn compose(&self, seed: Seed, form: Option<&str>) -> Result<Composition> {
        let seed = seed.derive([self.difficulty as u8]);
        if let Some(name) = form {
            return self.pose(name, seed, TRIES_OF_A_CHOSEN_FORM)?.ok_or_else(|| {
                Error::invalid(format!("the form `{name}` gives no well-posed world")).hint(
                    "the puck must stay in frame and move predictably, and each force must matter",
                )
            });
        }
        let mut random = seed.random();
        let recipe = Recipe::draw(self.difficulty, &mut random);
        for _ in 0..MAX_FORMS {
            let name = recipe.form(&self.grammar, &mut random);
            let seed = seed.derive(random.bits().to_le_bytes());
            if let Some(composition) = self.pose(&name, seed, TRIES_OF_A_DRAWN_FORM)? {
                return Ok(composition);
            }
        }
        Err(Error::failed(format!("none of {MAX_FORMS} forms gave a well-posed world")))
    }

    fn simulate(&self, form: &str, batch: &Batch) -> Result<Runs> {
        self.blueprint.compile(&self.grammar.spell(form)?.form)?.simulate(batch)
    }
}

impl Generated {
    fn open(options: &mut Options) -> Result<Self> {
        Ok(Self {
            blueprint: Blueprint::from_toml(include_str!("blueprint.toml"))?,
            grammar: Grammar::load()?,
            difficulty: options.take("difficulty")?.unwrap_or_default(),
        })
    }

    /// Draws constants for a form until they make a well-posed world.
    fn pose(&self, name: &str, seed: Seed, tries: usize) -> Result<Option<Composition>> {
        let spelled = self.grammar.spell(name)?;
        let law = self.blueprint.compile(&spelled.form)?;
        for attempt in 0..tries as u64 {
            let seed = seed.derive(attempt.to_le_bytes());
            let constants = spelled.form.draw_constants(seed.derive("constants"));
            let candidate = Candidate { law: &law, constants: &constants, spelled: &spelled };
            if Audition::new(&self.blueprint, seed.derive("probes")).passes(&candidate)? {
                return Ok(Some(Composition { name: name.into(), form: spelled.form, constants }));
            }
        }
        Ok(None)
    }
}

sealab_sdk::export!(Universe, Generated::open);
