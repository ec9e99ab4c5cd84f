//! From text to tokens.

use std::ops::Range;

use super::Name;
use crate::source::MAX_SOURCE_BYTES;
use crate::{Error, Result, Source};

/// Longer symbols come first, so that `**` is not read as two `*`.
const SYMBOLS: [&str; 18] =
    ["**", "<=", ">=", "==", "!=", "+", "-", "*", "/", "^", "<", ">", "=", "(", ")", ",", ":", ";"];

pub(super) const LOGIC: &str =
    "a comparison is 1 or 0, so write `(a) * (b)` for and, `max(a, b)` for or";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Name(Name<'a>),
    Symbol(&'static str),
    Newline,
    End,
}

/// Every token with its span. The last is always [`Token::End`].
pub(super) fn tokens(source: &Source) -> Result<Vec<(Token<'_>, Range<usize>)>> {
    let text = source.text();
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!("a law has {} bytes; the limit is {MAX_SOURCE_BYTES}", text.len());
        return Err(Error::invalid(message));
    }
    let (mut tokens, mut at, mut open_brackets) = (Vec::new(), 0, 0usize);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (token, length) = match first {
            '#' => (None, rest.find('\n').unwrap_or(rest.len())),
            // A formula goes on over several lines while a bracket is open.
            '\n' if open_brackets == 0 => (Some(Token::Newline), 1),
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ => token(rest)
                .map(|(token, length)| (Some(token), length))
                .ok_or_else(|| unreadable(source, at, first))?,
        };
        match token {
            Some(Token::Symbol("(")) => open_brackets += 1,
            Some(Token::Symbol(")")) => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        tokens.extend(token.map(|token| (token, at..at + length)));
        at += length;
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

pub(super) fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub(super) fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_ascii_digit()
}

fn token(text: &str) -> Option<(Token<'_>, usize)> {
    if text.starts_with(starts_name) {
        let base = &text[..prefix(text, continues_name)];
        let order = prefix(&text[base.len()..], |c| c == '\'');
        return Some((Token::Name(Name { base, order }), base.len() + order));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        return Some((Token::Symbol(symbol), symbol.len()));
    }
    let mut length = prefix(text, |c| c.is_ascii_digit() || c == '.');
    if let Some(exponent) = text[length..].strip_prefix(['e', 'E']) {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if let count @ 1.. = prefix(digits, |c| c.is_ascii_digit()) {
            length = text.len() - digits.len() + count;
        }
    }
    let number: f64 = text[..length].parse().ok()?;
    number.is_finite().then_some((Token::Number(number), length))
}

/// The length in bytes of the run of characters that `text` starts with.
fn prefix(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn unreadable(source: &Source, at: usize, first: char) -> Error {
    let error = |message: String| source.error(at..at + first.len_utf8(), message);
    let hint = match first {
        '.' if source.text()[at + 1..].starts_with(starts_name) => {
            "a function has no prefix: write `exp(x)`, not `np.exp(x)`"
        }
        '0'..='9' | '.' => return error("this is not a finite number".into()),
        '\'' => "a prime comes straight after a name, as in `x'`",
        '’' | '′' | '″' | '"' => "write primes as plain apostrophes, as in `x'` and `x''`",
        '&' | '|' => LOGIC,
        _ => "the operators are `+ - * / ^` and the comparisons, with round brackets",
    };
    error(format!("unexpected character `{}`", first.escape_debug())).hint(hint)
}
