//! Name resolution: lowers formulas into the graph, in whatever order they were written.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{Graph, Id, Node};
use crate::syntax::{Expression, Mention, Name, Term};
use crate::{Error, Result, did_you_mean, listed};

/// The most names that a hint lists.
const MAX_HINTED: usize = 20;

/// The graph, and the controls and constants that formulas have used so far.
pub(super) struct Builder<'a> {
    pub graph: Graph,
    pub inputs: Vec<&'a str>,
    /// Every control and constant, with its node once used.
    declared: BTreeMap<&'a str, Option<Id>>,
}

/// What names mean in one part of a law: its dynamics, or its start.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub formulas: BTreeMap<Name<'a>, &'a Expression<'a>>,
    pub known: BTreeMap<Name<'a>, Id>,
}

impl<'a> Builder<'a> {
    pub fn new(declared: impl IntoIterator<Item = &'a str>) -> Self {
        let declared = declared.into_iter().map(|name| (name, None)).collect();
        Self { graph: Graph::default(), inputs: Vec::new(), declared }
    }

    pub fn input(&mut self, name: Name<'a>) -> Option<Id> {
        let node = self.declared.get_mut(name.base).filter(|_| name.order == 0)?;
        Some(*node.get_or_insert_with(|| {
            self.inputs.push(name.base);
            self.graph.node(Node::Input(self.inputs.len() - 1))
        }))
    }
}

impl<'a> Scope<'a> {
    /// A scope in which only `t` and `pi` are known.
    pub fn new(builder: &mut Builder<'a>, time: Node) -> Self {
        let pi = builder.graph.number(std::f64::consts::PI);
        let known = [(Name::plain("t"), builder.graph.node(time)), (Name::plain("pi"), pi)];
        Self { known: known.into(), ..Self::default() }
    }

    /// The node of a name that this scope defines, or `None`.
    pub fn resolve(&mut self, name: Name<'a>, builder: &mut Builder<'a>) -> Result<Option<Id>> {
        // An explicit stack, as a chain of definitions can be as long as the law.
        let mut path = Vec::from_iter(self.pending(name).map(|formula| (name, formula.iter())));
        let mut open = BTreeSet::from([name]);
        while let Some((current, terms)) = path.last_mut() {
            let current = *current;
            let waiting = terms.find_map(|term| match term {
                Term::Name(mention) => Some((mention, self.pending(mention.name)?)),
                _ => None,
            });
            match waiting {
                Some((mention, _)) if !open.insert(mention.name) => {
                    return Err(cycle(mention, path.iter().map(|(name, _)| *name)));
                }
                Some((mention, formula)) => path.push((mention.name, formula.iter())),
                None => {
                    let id = self.lower(self.formulas[&current], builder)?;
                    self.known.insert(current, id);
                    path.pop();
                }
            }
        }
        Ok(self.known.get(&name).copied())
    }

    pub fn lower(&mut self, formula: &Expression<'a>, builder: &mut Builder<'a>) -> Result<Id> {
        let mut stack = Vec::new();
        for term in formula {
            let id = match term {
                Term::Number(value) => builder.graph.number(*value),
                Term::Name(mention) => {
                    let id = self
                        .resolve(mention.name, builder)?
                        .or_else(|| builder.input(mention.name));
                    id.ok_or_else(|| self.unbound(mention, builder))?
                }
                Term::Apply(op) => {
                    let arguments = stack.split_off(stack.len() - op.arity());
                    builder.graph.apply(*op, &arguments)
                }
            };
            stack.push(id);
        }
        Ok(stack[0])
    }

    fn pending(&self, name: Name<'a>) -> Option<&'a Expression<'a>> {
        self.formulas.get(&name).copied().filter(|_| !self.known.contains_key(&name))
    }

    fn unbound(&self, mention: &Mention<'a>, builder: &Builder<'a>) -> Error {
        let defined = self.known.keys().chain(self.formulas.keys()).map(Name::to_string);
        let names: BTreeSet<String> =
            defined.chain(builder.declared.keys().map(|&name| name.into())).collect();
        let name = mention.name.to_string();
        let others = || {
            let known = listed(names.iter().take(MAX_HINTED));
            format!("define it, or give it as a constant; the names here are {known}")
        };
        mention
            .error(format!("unknown name `{name}`"))
            .hint(did_you_mean(&name, &names).unwrap_or_else(others))
    }
}

fn cycle<'a>(mention: &Mention<'a>, path: impl Iterator<Item = Name<'a>>) -> Error {
    let name = mention.name;
    let through: Vec<String> = path
        .skip_while(|step| *step != name)
        .skip(1)
        .take(MAX_HINTED)
        .map(|step| step.to_string())
        .collect();
    let route =
        if through.is_empty() { String::new() } else { format!(", through {}", listed(through)) };
    mention.error(format!("`{name}` is defined in terms of itself{route}"))
}
