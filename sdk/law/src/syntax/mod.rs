//! From text to statements.

mod lexer;
mod names;
mod parser;

use std::fmt;
use std::ops::Range;

use crate::op::Op;
use crate::{Error, Source};

pub use names::{Names, names, substitute};
pub(crate) use parser::{parse_expression, parse_statements};

/// Whether `text` can name a value in a law.
pub fn is_name(text: &str) -> bool {
    text.starts_with(lexer::starts_name)
        && text.chars().all(lexer::continues_name)
        && !RESERVED.contains(&text)
}

pub(crate) const RESERVED: [&str; 3] = ["t", "pi", "when"];

#[derive(Debug)]
pub(crate) enum Statement<'a> {
    Assign(Assignment<'a>),
    When { condition: Expression<'a>, effects: Vec<Assignment<'a>> },
}

#[derive(Debug)]
pub(crate) struct Assignment<'a> {
    pub target: Mention<'a>,
    pub value: Expression<'a>,
}

/// Terms in postfix order, so that no later pass recurses, however long the formula.
pub(crate) type Expression<'a> = Vec<Term<'a>>;

#[derive(Debug)]
pub(crate) enum Term<'a> {
    Number(f64),
    Name(Mention<'a>),
    Apply(Op),
}

/// A name with its primes: `x'` is `x` of order 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name<'a> {
    pub base: &'a str,
    pub order: usize,
}

/// A name at one place in a source.
#[derive(Clone, Debug)]
pub(crate) struct Mention<'a> {
    pub name: Name<'a>,
    source: &'a Source,
    span: Range<usize>,
}

impl<'a> Name<'a> {
    pub fn plain(base: &'a str) -> Self {
        Self { base, order: 0 }
    }
}

impl Mention<'_> {
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.source.error(self.span.clone(), message)
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.base, "'".repeat(self.order))
    }
}
