//! The operations of the language, and the one definition of what each computes.

/// An operator or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Neg,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    If,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Log,
    Sqrt,
    Abs,
    Sign,
    Min,
    Max,
    Hypot,
}

pub(crate) const FUNCTIONS: [(&str, Op); 19] = [
    ("if", Op::If),
    ("sin", Op::Sin),
    ("cos", Op::Cos),
    ("tan", Op::Tan),
    ("asin", Op::Asin),
    ("acos", Op::Acos),
    ("atan", Op::Atan),
    ("atan2", Op::Atan2),
    ("sinh", Op::Sinh),
    ("cosh", Op::Cosh),
    ("tanh", Op::Tanh),
    ("exp", Op::Exp),
    ("log", Op::Log),
    ("sqrt", Op::Sqrt),
    ("abs", Op::Abs),
    ("sign", Op::Sign),
    ("min", Op::Min),
    ("max", Op::Max),
    ("hypot", Op::Hypot),
];

impl Op {
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            If => 3,
            Add | Sub | Mul | Div | Pow | Atan2 | Min | Max | Hypot => 2,
            _ if self.compares() => 2,
            _ => 1,
        }
    }

    pub fn compares(self) -> bool {
        use Op::*;
        matches!(self, Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual)
    }

    /// Whether the result can jump as the arguments change smoothly.
    pub fn jumps(self) -> bool {
        self.compares() || matches!(self, Op::If | Op::Sign)
    }

    /// Whether the result's slope can jump.
    pub fn kinks(self) -> bool {
        matches!(self, Op::Abs | Op::Min | Op::Max)
    }

    /// Uses only `libm` and correctly rounded arithmetic, so every processor gets the same bits.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64, c: f64) -> f64 {
        let truth = |holds: bool| if holds { 1.0 } else { 0.0 };
        let choose = |first: bool, a, b| if first { a } else { b };
        match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Pow => libm::pow(a, b),
            Op::Neg => -a,
            Op::Less => truth(a < b),
            Op::LessEqual => truth(a <= b),
            Op::Greater => truth(a > b),
            Op::GreaterEqual => truth(a >= b),
            Op::Equal => truth(a == b),
            Op::NotEqual => truth(a != b),
            Op::If => choose(holds(a), b, c),
            Op::Sin => libm::sin(a),
            Op::Cos => libm::cos(a),
            Op::Tan => libm::tan(a),
            Op::Asin => libm::asin(a),
            Op::Acos => libm::acos(a),
            Op::Atan => libm::atan(a),
            Op::Atan2 => libm::atan2(a, b),
            Op::Sinh => libm::sinh(a),
            Op::Cosh => libm::cosh(a),
            Op::Tanh => libm::tanh(a),
            Op::Exp => libm::exp(a),
            Op::Log => libm::log(a),
            Op::Sqrt => a.sqrt(),
            Op::Abs => a.abs(),
            Op::Sign => choose(a > 0.0, 1.0, choose(a < 0.0, -1.0, a)),
            // Unlike `f64::min`, these keep a NaN, and pick between 0 and -0 alike everywhere.
            Op::Min => choose((a < b) | a.is_nan(), a, b),
            Op::Max => choose((a > b) | a.is_nan(), a, b),
            Op::Hypot => (a * a + b * b).sqrt(),
        }
    }
}

/// Whether a value counts as true: any number but zero.
#[inline(always)]
pub(crate) fn holds(condition: f64) -> bool {
    condition.abs() > 0.0
}
