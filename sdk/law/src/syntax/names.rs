//! The names in a text, found and replaced without compiling it.

use std::collections::{BTreeMap, BTreeSet};

use super::lexer::{Token, tokens};
use super::{Name, RESERVED, Statement, Term, parse_statements};
use crate::{Result, Source};

/// What a law or a `start` gives, and what it needs from elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// The highest order assigned to each name: 0 for `x`, 1 for `x'` and 2 for `x''`.
    pub assigned: BTreeMap<String, u8>,
    /// Mentioned but not assigned, other than `t` and `pi`.
    pub free: BTreeSet<String>,
}

/// Reads `sources` as one text. An event changes states, but does not count as assigning them.
pub fn names(sources: &[Source]) -> Result<Names> {
    let mut names = Names::default();
    let mut mentioned = BTreeSet::new();
    for source in sources {
        for statement in parse_statements(source)? {
            let mut terms = Vec::new();
            match statement {
                Statement::Assign(assignment) => {
                    let Name { base, order } = assignment.target.name;
                    let highest = names.assigned.entry(base.into()).or_default();
                    *highest = (*highest).max(u8::try_from(order).unwrap_or(u8::MAX));
                    terms = assignment.value;
                }
                Statement::When { condition, effects } => {
                    terms.extend(condition);
                    terms.extend(effects.into_iter().flat_map(|effect| effect.value));
                }
            }
            mentioned.extend(terms.iter().filter_map(|term| match term {
                Term::Name(mention) => Some(mention.name.base),
                _ => None,
            }));
        }
    }
    mentioned.retain(|name| !RESERVED.contains(name) && !names.assigned.contains_key(*name));
    names.free = mentioned.into_iter().map(String::from).collect();
    Ok(names)
}

/// The text with each value's name replaced, where `replacement` gives something for it.
/// Functions, comments and names with primes stay as they are.
pub fn substitute(source: &Source, replacement: impl Fn(&str) -> Option<String>) -> Result<String> {
    let (mut text, mut copied) = (String::new(), 0);
    for [(token, span), (next, _)] in tokens(source)?.array_windows() {
        if let Token::Name(Name { base, order: 0 }) = token
            && *next != Token::Symbol("(")
            && let Some(new) = replacement(base)
        {
            text.extend([&source.text()[copied..span.start], &new]);
            copied = span.end;
        }
    }
    Ok(text + &source.text()[copied..])
}
