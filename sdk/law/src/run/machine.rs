//! The register machine that evaluates a law's formulas in every lane at once.

use super::fast_math;
use super::lanes::{Lanes, Mask, vectorised};
use crate::compile::{Instruction, Law, Node};
use crate::op::Op;

/// One register for each node of a law.
pub(super) struct Machine<const W: usize> {
    pub registers: Vec<Lanes<W>>,
    /// Whether results must be truth, rather than quick.
    exact: bool,
}

impl<const W: usize> Machine<W> {
    pub fn new(law: &Law, exact: bool) -> Self {
        let load = |node: &Node| match *node {
            Node::Number(bits) => Lanes::splat(f64::from_bits(bits)),
            _ => Lanes::default(),
        };
        Self { registers: law.nodes.iter().map(load).collect(), exact }
    }

    /// Runs `code`. Only the `wanted` lanes are sure to hold results.
    #[inline(always)]
    pub fn run(&mut self, code: &[Instruction], wanted: Mask<W>) {
        if !code.is_empty() {
            execute(code, &mut self.registers, wanted, self.exact);
        }
    }
}

vectorised! {
    fn execute<const W: usize>(code: &[Instruction], registers: &mut [Lanes<W>], wanted: Mask<W>, exact: bool) {
        for &Instruction { op, target, arguments } in code {
            let (earlier, rest) = registers.split_at_mut(target);
            let (a, b, c) = (&earlier[arguments[0]].0, &earlier[arguments[1]].0, &earlier[arguments[2]].0);
            let result = &mut rest[0];
            macro_rules! one_by_one {
                ($lanes:expr) => {
                    apply_in_lanes(op, a, b, result, $lanes)
                };
            }
            macro_rules! approximately {
                ($value:expr) => {{
                    *result = Lanes::from_fn(#[inline(always)] $value);
                    let unsure = wanted.such_that(|lane| result.0[lane].is_nan());
                    if unsure.any() {
                        one_by_one!(unsure);
                    }
                }};
            }
            // Naming the operation in each arm lets the compiler vectorise that arm's loop.
            macro_rules! dispatch {
                ($($plain:ident)*) => {
                    match op {
                        $(Op::$plain => *result = Lanes::from_fn(|i| Op::$plain.apply(a[i], b[i], c[i])),)*
                        _ if exact => one_by_one!(wanted),
                        Op::Exp => approximately!(|i| fast_math::exp(a[i])),
                        Op::Log => approximately!(|i| fast_math::log(a[i])),
                        Op::Pow => approximately!(|i| fast_math::pow(a[i], b[i])),
                        Op::Tanh => approximately!(|i| fast_math::tanh(a[i])),
                        Op::Sin => approximately!(|i| fast_math::sin(a[i])),
                        Op::Cos => approximately!(|i| fast_math::cos(a[i])),
                        _ => one_by_one!(wanted),
                    }
                };
            }
            dispatch!(Add Sub Mul Div Neg Less LessEqual Greater GreaterEqual Equal NotEqual If Sqrt Abs Sign Min Max Hypot);
        }
    }
}

#[inline(never)]
fn apply_in_lanes<const W: usize>(
    op: Op,
    a: &[f64],
    b: &[f64],
    result: &mut Lanes<W>,
    lanes: Mask<W>,
) {
    for lane in lanes.lanes() {
        result.0[lane] = op.apply(a[lane], b[lane], 0.0);
    }
}
