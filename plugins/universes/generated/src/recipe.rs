//! Which forces a world of each difficulty gets.

use std::str::FromStr;

use sealab_sdk::Random;

use crate::grammar::{Grammar, Part, Tier};

/// At the highest difficulty, one world in this many has an exotic force.
const EXOTIC_ODDS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub enum Difficulty {
    #[default]
    One,
    Two,
    Three,
}

/// The tier of each force in one world. Redraws keep it, so that they favour no kind of world.
pub struct Recipe(Vec<Tier>);

impl FromStr for Difficulty {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "1" => Ok(Self::One),
            "2" => Ok(Self::Two),
            "3" => Ok(Self::Three),
            _ => Err("expected 1, 2 or 3"),
        }
    }
}

impl Recipe {
    pub fn draw(difficulty: Difficulty, random: &mut Random) -> Self {
        use Tier::{Exotic, Free, Simple};
        let choices: &[&[Tier]] = match difficulty {
            Difficulty::One => &[&[Simple], &[Simple, Simple], &[Simple, Simple]],
            Difficulty::Two => &[&[Free, Simple], &[Free, Free], &[Free, Simple, Simple]],
            Difficulty::Three if random.index(EXOTIC_ODDS) == 0 => {
                &[&[Exotic, Free, Simple], &[Exotic, Free, Simple, Simple]]
            }
            Difficulty::Three => {
                &[&[Free, Free, Free], &[Free, Free, Simple, Simple], &[Free, Free, Free, Simple]]
            }
        };
        Self(pick(choices.to_vec(), random).to_vec())
    }

    /// The name of a form that follows this recipe.
    pub fn form(&self, grammar: &Grammar, random: &mut Random) -> String {
        let (mut terms, mut families) = (Vec::new(), Vec::new());
        for &tier in &self.0 {
            // A term gets its tier from its force, or half the time from a twist on a plainer one.
            let twisted = tier != Tier::Simple && random.index(2) == 0;
            let choices = |twisted| {
                let all =
                    if twisted { twisted_terms(grammar, tier) } else { terms_of(grammar, tier) };
                Vec::from_iter(
                    all.into_iter().filter(|(_, force)| !families.contains(&&force.family)),
                )
            };
            let choices =
                Some(choices(twisted)).filter(|some| !some.is_empty()).unwrap_or(choices(false));
            let (term, force) = pick(choices, random);
            terms.push(term);
            families.push(&force.family);
        }
        terms.sort();
        terms.join("+")
    }
}

fn terms_of(grammar: &Grammar, tier: Tier) -> Vec<(String, &Part)> {
    let forces = grammar.forces.iter().filter(|(_, force)| force.tier == tier);
    forces.map(|(name, force)| (name.clone(), force)).collect()
}

fn twisted_terms(grammar: &Grammar, tier: Tier) -> Vec<(String, &Part)> {
    let mut terms = Vec::new();
    for (name, force) in grammar.forces.iter().filter(|(_, force)| force.tier != Tier::Exotic) {
        let twists = grammar.twists.iter().filter(|(_, it)| it.tier == tier && it.suits(force));
        terms.extend(twists.map(|(twist, _)| (format!("{name}.{twist}"), force)));
    }
    terms
}

fn pick<T>(mut choices: Vec<T>, random: &mut Random) -> T {
    choices.swap_remove(random.index(choices.len()))
}
