//! From tokens to statements, by precedence climbing.

use std::ops::Range;

use super::lexer::{LOGIC, Token, tokens};
use super::{Assignment, Expression, Mention, Name, Statement, Term};
use crate::op::{FUNCTIONS, Op};
use crate::{Error, Result, Source};

/// How deeply brackets, signs and powers may nest.
const MAX_NESTING: usize = 100;
/// Unary minus binds more loosely than a power: `-x^2` is `-(x^2)`.
const UNARY: u8 = 4;

pub(crate) fn parse_statements(source: &Source) -> Result<Vec<Statement<'_>>> {
    let mut parser = Parser::new(source)?;
    let mut statements = Vec::new();
    loop {
        match parser.peek() {
            Token::End => return Ok(statements),
            Token::Newline | Token::Symbol(";") => parser.at += 1,
            _ => {
                statements.push(parser.statement()?);
                if !matches!(parser.peek(), Token::End | Token::Newline | Token::Symbol(";")) {
                    return Err(parser.stray("an operator or the end of the statement"));
                }
            }
        }
    }
}

/// Parses a source that holds one formula and no statement.
pub(crate) fn parse_expression(source: &Source) -> Result<Expression<'_>> {
    let mut parser = Parser::new(source)?;
    parser.tokens.retain(|(token, _)| *token != Token::Newline);
    let expression = parser.expression()?;
    if parser.peek() == Token::End { Ok(expression) } else { Err(parser.stray("an operator")) }
}

struct Parser<'a> {
    source: &'a Source,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    at: usize,
    terms: Expression<'a>,
}

impl<'a> Parser<'a> {
    fn new(source: &'a Source) -> Result<Self> {
        Ok(Self { source, tokens: tokens(source)?, at: 0, terms: Vec::new() })
    }

    fn statement(&mut self) -> Result<Statement<'a>> {
        if !self.accept(Token::Name(Name::plain("when"))) {
            return self.assignment().map(Statement::Assign);
        }
        let condition = self.expression()?;
        if !self.accept(Token::Symbol(":")) {
            return Err(self.expected("`:`").hint("an event reads `when y < 0: y = 0, y' = -y'`"));
        }
        let mut effects = Vec::new();
        while effects.is_empty() || self.accept(Token::Symbol(",")) {
            while self.accept(Token::Newline) {}
            effects.push(self.assignment()?);
        }
        Ok(Statement::When { condition, effects })
    }

    fn assignment(&mut self) -> Result<Assignment<'a>> {
        let shape = "a statement reads `a = ...`, `x' = ...` or `x'' = ...`";
        let Token::Name(name) = self.peek() else {
            return Err(self.expected("a name").hint(shape));
        };
        let target = self.mention(name);
        if !self.accept(Token::Symbol("=")) {
            return Err(self.expected(&format!("`=` after `{name}`")).hint(shape));
        }
        Ok(Assignment { target, value: self.expression()? })
    }

    fn expression(&mut self) -> Result<Expression<'a>> {
        self.operation(0, 0)?;
        Ok(std::mem::take(&mut self.terms))
    }

    /// Reads an operand and every operator after it that binds at least as tightly as `least`.
    fn operation(&mut self, least: u8, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(self.error(format!("the formula nests more than {MAX_NESTING} deep")));
        }
        self.operand(depth)?;
        let mut compared = false;
        while let Some((op, tightness)) = binary(self.peek()).filter(|(_, t)| *t >= least) {
            if op.compares() && std::mem::replace(&mut compared, true) {
                return Err(self
                    .error("comparisons do not chain")
                    .hint("write `(a < b) * (b < c)`"));
            }
            self.at += 1;
            self.operation(if op == Op::Pow { UNARY } else { tightness + 1 }, depth + 1)?;
            self.terms.push(Term::Apply(op));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<()> {
        match self.peek() {
            Token::Number(value) => {
                self.at += 1;
                self.terms.push(Term::Number(value));
            }
            Token::Symbol(sign @ ("-" | "+")) => {
                self.at += 1;
                self.operation(UNARY, depth + 1)?;
                self.terms.extend((sign == "-").then_some(Term::Apply(Op::Neg)));
            }
            Token::Symbol("(") => {
                let opening = self.advance();
                self.operation(0, depth + 1)?;
                self.close(opening)?;
            }
            Token::Name(name) => {
                let mention = self.mention(name);
                match self.peek() {
                    Token::Symbol("(") => self.call(&mention, depth)?,
                    _ => self.terms.push(Term::Name(mention)),
                }
            }
            _ => return Err(self.expected("a number, a name or `(`")),
        }
        Ok(())
    }

    fn call(&mut self, function: &Mention<'a>, depth: usize) -> Result<()> {
        let name = function.name.to_string();
        let Some((_, op)) = FUNCTIONS.into_iter().find(|(known, _)| *known == name) else {
            let unknown = Error::unknown("function", &name, FUNCTIONS.map(|(known, _)| known));
            return Err(Error { hint: unknown.hint, ..function.error(unknown.message) });
        };
        let opening = self.advance();
        let mut count = 0;
        while count == 0 || self.accept(Token::Symbol(",")) {
            self.operation(0, depth + 1)?;
            count += 1;
        }
        self.close(opening)?;
        let folds = matches!(op, Op::Min | Op::Max | Op::Hypot) && count > 2;
        if count != op.arity() && !folds {
            let wanted = ["1 argument", "2 arguments", "3 arguments"][op.arity() - 1];
            return Err(function.error(format!("`{name}` takes {wanted}, not {count}")));
        }
        self.terms.extend((0..=count - op.arity()).map(|_| Term::Apply(op)));
        Ok(())
    }

    fn close(&mut self, opening: Range<usize>) -> Result<()> {
        if self.accept(Token::Symbol(")")) {
            return Ok(());
        }
        // An open bracket swallows line ends, so the next statement is the first sign of it.
        let new_line =
            self.source.text()[self.tokens[self.at - 1].1.end..self.span().start].contains('\n');
        if new_line || matches!(self.peek(), Token::End | Token::Symbol(";")) {
            return Err(self.source.error(opening, "this bracket is never closed"));
        }
        Err(self.stray("an operator or `)`"))
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.at].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.at].1.clone()
    }

    fn advance(&mut self) -> Range<usize> {
        let span = self.span();
        self.at += 1;
        span
    }

    fn accept(&mut self, token: Token<'_>) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn mention(&mut self, name: Name<'a>) -> Mention<'a> {
        Mention { name, source: self.source, span: self.advance() }
    }

    fn error(&self, message: impl AsRef<str>) -> Error {
        self.source.error(self.span(), message)
    }

    fn expected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            Token::Newline | Token::End => "the end of the line".into(),
            _ => format!("`{}`", &self.source.text()[self.span()]),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    /// The error for a token that follows a whole operand.
    fn stray(&self, wanted: &str) -> Error {
        let error = self.expected(wanted);
        match self.peek() {
            Token::Name(Name { base: "and" | "or", .. }) => error.hint(LOGIC),
            Token::Name(_) | Token::Number(_) | Token::Symbol("(") => {
                error.hint("a product needs its `*`")
            }
            Token::Symbol(",") => error.hint("decimals take a point, and `;` separates statements"),
            _ => error,
        }
    }
}

fn binary(token: Token<'_>) -> Option<(Op, u8)> {
    let Token::Symbol(symbol) = token else { return None };
    Some(match symbol {
        "<" => (Op::Less, 1),
        "<=" => (Op::LessEqual, 1),
        ">" => (Op::Greater, 1),
        ">=" => (Op::GreaterEqual, 1),
        "==" => (Op::Equal, 1),
        "!=" => (Op::NotEqual, 1),
        "+" => (Op::Add, 2),
        "-" => (Op::Sub, 2),
        "*" => (Op::Mul, 3),
        "/" => (Op::Div, 3),
        "^" | "**" => (Op::Pow, 5),
        _ => return None,
    })
}
