//! Formulas as one graph in which equal subexpressions are the same node.

use std::collections::HashMap;

use crate::op::Op;

/// Whole powers up to this one become products, which are quicker than `pow`.
const MAX_EXPANDED_POWER: f64 = 8.0;

/// A node's index, which is also its register. Arguments always come before their users.
pub(crate) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of a number.
    Number(u64),
    /// A control or a constant, numbered in the order of first use.
    Input(usize),
    Time,
    State(usize),
    /// Arguments past the operation's arity repeat the first.
    Apply(Op, [Id; 3]),
}

/// One operation and the registers that it writes and reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub target: Id,
    pub arguments: [Id; 3],
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// Whether each node changes in the course of a run.
    varies: Vec<bool>,
    ids: HashMap<Node, Id>,
}

impl Graph {
    pub fn node(&mut self, node: Node) -> Id {
        *self.ids.entry(node).or_insert_with(|| {
            self.varies.push(match node {
                Node::Number(_) | Node::Input(_) => false,
                Node::Time | Node::State(_) => true,
                Node::Apply(_, arguments) => arguments.iter().any(|&id| self.varies[id]),
            });
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn number(&mut self, value: f64) -> Id {
        self.node(Node::Number(value.to_bits()))
    }

    pub fn apply(&mut self, op: Op, given: &[Id]) -> Id {
        let arguments = [0, 1, 2].map(|place| *given.get(place).unwrap_or(&given[0]));
        match (op, arguments.map(|id| self.value(id))) {
            (_, [Some(a), Some(b), Some(c)]) => self.number(op.apply(a, b, c)),
            (Op::Pow, [_, Some(0.5), _]) => self.apply(Op::Sqrt, &given[..1]),
            (Op::Pow, [_, Some(n), _]) if n.fract() == 0.0 && n.abs() <= MAX_EXPANDED_POWER => {
                self.whole_power(given[0], n as i32)
            }
            _ => self.node(Node::Apply(op, arguments)),
        }
    }

    /// Marks the nodes on which `roots` depend, the roots included.
    pub fn reach(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| needed[root] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if let (true, Node::Apply(_, arguments)) = (needed[id], node) {
                arguments.iter().for_each(|&argument| needed[argument] = true);
            }
        }
        needed
    }

    /// The instructions for those `needed` nodes that do, or do not, vary during a run.
    pub fn instructions(&self, needed: &[bool], varying: bool) -> Vec<Instruction> {
        let wanted = |(target, node): (Id, &Node)| match *node {
            Node::Apply(op, arguments) if needed[target] && self.varies[target] == varying => {
                Some(Instruction { op, target, arguments })
            }
            _ => None,
        };
        self.nodes.iter().enumerate().filter_map(wanted).collect()
    }

    fn value(&self, id: Id) -> Option<f64> {
        match self.nodes[id] {
            Node::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    fn whole_power(&mut self, base: Id, exponent: i32) -> Id {
        match exponent {
            ..0 => {
                let arguments = [self.number(1.0), self.whole_power(base, -exponent)];
                self.apply(Op::Div, &arguments)
            }
            0 => self.number(1.0),
            1 => base,
            _ => {
                let half = exponent / 2;
                let factors =
                    [self.whole_power(base, half), self.whole_power(base, exponent - half)];
                self.apply(Op::Mul, &factors)
            }
        }
    }
}
