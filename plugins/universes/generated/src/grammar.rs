//! The parts of a law, and how a form's name spells out its statements.

use std::collections::{BTreeMap, BTreeSet};

use sealab_sdk::law::{Names, Source, names, substitute};
use sealab_sdk::{Error, Form, Result, read_toml};
use serde::Deserialize;

const MAX_TERMS: usize = 6;
const ABOUT_THE_MIDDLE: &str = "dx = x - 320; dy = y - 240";

#[derive(Deserialize)]
pub struct Grammar {
    pub forces: BTreeMap<String, Part>,
    pub twists: BTreeMap<String, Part>,
}

/// A force or a twist.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub tier: Tier,
    #[serde(default)]
    pub family: String,
    #[serde(default)]
    strengths: BTreeMap<String, [f64; 2]>,
    #[serde(default)]
    shape: BTreeMap<String, [f64; 2]>,
    law: String,
    #[serde(skip)]
    names: Names,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// From a first course in mechanics.
    Simple,
    /// Of a usual kind, with free exponents, scales or centres.
    Free,
    /// Of a kind that catalogues of forces leave out.
    Exotic,
}

/// A form, with the constants that switch each of its forces off when they are 0.
pub struct Spelled {
    pub form: Form,
    pub strengths: Vec<Vec<String>>,
}

impl Grammar {
    pub fn load() -> Result<Self> {
        let mut grammar: Self = read_toml("the grammar", include_str!("grammar.toml"))?;
        for (name, part) in grammar.forces.iter_mut().chain(&mut grammar.twists) {
            part.names = names(&[Source::new(name, &part.law)])?;
        }
        Ok(grammar)
    }

    /// Reads a name such as `drag+well.shifted`. Each term's names end in its number.
    pub fn spell(&self, name: &str) -> Result<Spelled> {
        if name.split('+').count() > MAX_TERMS {
            return Err(Error::invalid(format!("a form has at most {MAX_TERMS} forces")));
        }
        let (mut form, mut strengths) = (Form::default(), Vec::new());
        let mut sums = [Vec::new(), Vec::new()];
        for (term, number) in name.split('+').zip(1..) {
            let (force, twist) = self.parts_of(term)?;
            let numbered = |name: &str| format!("{name}{number}");
            for part in twist.into_iter().chain([force]) {
                let ranges = part.strengths.iter().chain(&part.shape);
                form.constants.extend(ranges.map(|(name, &range)| (numbered(name), range)));
            }
            strengths.push(force.strengths.keys().map(|name| numbered(name)).collect());

            let moved = twist.is_some_and(Part::moves_centre);
            let centre = (force.has_centre() && !moved).then_some(ABOUT_THE_MIDDLE);
            let laws = twist.into_iter().chain([force]).map(|part| part.law.trim());
            let text = Vec::from_iter(centre.into_iter().chain(laws)).join("\n");
            let shared = BTreeSet::from(["x", "y", "t", "pi"]);
            let own = |name: &str| (!shared.contains(name)).then(|| numbered(name));
            form.law += &(substitute(&Source::new(term, &text), own)? + "\n");

            let gain = if twist.is_some() && !moved { numbered("gain") + " * " } else { "".into() };
            for (sum, component) in sums.iter_mut().zip(["ax", "ay"]) {
                sum.push(format!("{gain}{}", numbered(component)));
            }
        }
        let [x, y] = sums.map(|sum| sum.join(" + "));
        form.law += &format!("x'' = {x}\ny'' = {y}");
        Ok(Spelled { form, strengths })
    }

    fn parts_of(&self, term: &str) -> Result<(&Part, Option<&Part>)> {
        let Some((name, twist_name)) = term.split_once('.') else {
            return Ok((find("force", term, &self.forces)?, None));
        };
        let force = find("force", name, &self.forces)?;
        match find("twist", twist_name, &self.twists)? {
            twist if twist.suits(force) => Ok((force, Some(twist))),
            _ => Err(Error::invalid(format!("`{name}` has no centre for `{twist_name}` to move"))),
        }
    }
}

impl Part {
    /// Whether this twist can apply to a force.
    pub fn suits(&self, force: &Self) -> bool {
        force.has_centre() || !self.moves_centre()
    }

    fn has_centre(&self) -> bool {
        self.names.free.contains("dx")
    }

    fn moves_centre(&self) -> bool {
        self.names.assigned.contains_key("dx")
    }
}

fn find<'a>(what: &str, name: &str, parts: &'a BTreeMap<String, Part>) -> Result<&'a Part> {
    parts.get(name).ok_or_else(|| Error::unknown(what, name, parts.keys()))
}
