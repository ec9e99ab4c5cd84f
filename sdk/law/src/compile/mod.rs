//! From statements to a [`Law`] that is ready to run.

mod graph;
mod outline;
mod scope;

use std::collections::BTreeSet;

use crate::op::Op;
use crate::syntax::{self, Name, Statement};
use crate::{Error, Result, Source};
use graph::Graph;
use outline::{Outline, initial_values, parse_all};
use scope::{Builder, Scope};

pub(crate) use graph::{Id, Instruction, Node};

/// Eight checks in each frame at 30 frames a second.
pub const DEFAULT_TICK_RATE: f64 = 240.0;
/// The most controls, constants or observed names in a law.
pub const MAX_NAMES: usize = 1000;

/// The text of a law, and the names that it may use and must give.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// Definitions, dynamics and events, read as one text.
    pub law: Vec<Source>,
    /// Initial values.
    pub start: Vec<Source>,
    /// Initial values written by someone else, of which the law uses those that it needs.
    pub inherited_start: Option<Source>,
    pub controls: Vec<String>,
    pub constants: Vec<String>,
    pub observe: Vec<String>,
    /// How often in a unit of time events are checked: [`DEFAULT_TICK_RATE`] if absent.
    pub tick_rate: Option<f64>,
    /// Whether an event happens at the moment that its condition came true, as in real readings,
    /// and not at the tick that finds it so.
    pub locates_events: bool,
}

/// A compiled law. It runs as a [`Model`](crate::Model).
#[derive(Clone, Debug)]
pub struct Law {
    pub(crate) nodes: Vec<Node>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) time: Id,
    pub(crate) states: Vec<Id>,
    pub(crate) observe: Vec<String>,
    /// All that stays the same during a run, the initial values included.
    pub(crate) setup: Vec<Instruction>,
    pub(crate) initial: Vec<Id>,
    pub(crate) rates: Tape,
    pub(crate) outputs: Tape,
    pub(crate) events: Option<Events>,
    pub(crate) tick_rate: f64,
    pub(crate) locates_events: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    pub register: Id,
    pub is_control: bool,
}

/// Instructions that compute some results from the time and the states.
#[derive(Clone, Debug)]
pub(crate) struct Tape {
    pub code: Vec<Instruction>,
    pub results: Vec<Id>,
    /// Indices into [`Law::states`].
    pub states_read: Vec<usize>,
    pub reads_time: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Events {
    /// Its one result holds when any event's condition does.
    pub trigger: Tape,
    /// The value of each state after the events.
    pub jump: Tape,
}

/// The nodes of everything that a run computes.
#[derive(Default)]
struct Roots {
    states: Vec<Id>,
    initial: Vec<Id>,
    rates: Vec<Id>,
    outputs: Vec<Id>,
    trigger: Option<Id>,
    jumps: Vec<Id>,
}

impl Law {
    pub fn compile(spec: &Spec) -> Result<Self> {
        let statements = parse_all(&spec.law)?;
        let (own, inherited) = (parse_all(&spec.start)?, parse_all(&spec.inherited_start)?);
        let mut builder = builder(spec)?;
        let outline = Outline::new(&statements, spec)?;
        let mut roots = lower_law(&outline, spec, &mut builder)?;
        roots.initial = lower_start(&outline, &own, &inherited, spec, &mut builder)?;
        Ok(Self::assemble(spec, builder, roots))
    }

    /// Compiles one formula of the columns `names`. Its value is observed as `value`.
    pub fn formula(source: &Source, names: Vec<String>) -> Result<Self> {
        let spec = Spec { controls: names, observe: vec!["value".into()], ..Spec::default() };
        let formula = syntax::parse_expression(source)?;
        let mut builder = builder(&spec)?;
        let value = Scope::new(&mut builder, Node::Time).lower(&formula, &mut builder)?;
        Ok(Self::assemble(&spec, builder, Roots { outputs: vec![value], ..Roots::default() }))
    }

    /// Whether the observables follow from the controls alone, with no dynamics and no `t`.
    pub fn is_static(&self) -> bool {
        self.states.is_empty() && !self.outputs.reads_time
    }

    /// The size of the law, which is never 0. The cost of running it is in proportion.
    pub fn operations(&self) -> usize {
        self.nodes.len()
    }

    /// Whether the law mentions this control or constant.
    pub fn uses(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| input.name == name)
    }

    fn assemble(spec: &Spec, builder: Builder<'_>, roots: Roots) -> Self {
        let Builder { mut graph, inputs, .. } = builder;
        let Roots { states, initial, rates, outputs, trigger, jumps } = roots;
        let time = graph.node(Node::Time);
        let input = |(index, name): (usize, &&str)| Input {
            name: name.to_string(),
            register: graph.node(Node::Input(index)),
            is_control: spec.controls.iter().any(|control| control == name),
        };
        let inputs = inputs.iter().enumerate().map(input).collect();
        let everything = [&initial, &rates, &outputs, &jumps].into_iter().flatten().chain(&trigger);
        let setup = graph.instructions(&graph.reach(everything.copied()), false);
        let tape = |results| Tape::new(&graph, results, &states, time);
        Self {
            rates: tape(rates),
            outputs: tape(outputs),
            events: trigger
                .map(|trigger| Events { trigger: tape(vec![trigger]), jump: tape(jumps) }),
            observe: spec.observe.clone(),
            tick_rate: spec.tick_rate.unwrap_or(DEFAULT_TICK_RATE),
            locates_events: spec.locates_events,
            nodes: graph.nodes,
            inputs,
            time,
            states,
            setup,
            initial,
        }
    }
}

impl Tape {
    fn new(graph: &Graph, results: Vec<Id>, states: &[Id], time: Id) -> Self {
        let needed = graph.reach(results.iter().copied());
        let states_read = (0..states.len()).filter(|&state| needed[states[state]]).collect();
        Self {
            code: graph.instructions(&needed, true),
            results,
            states_read,
            reads_time: needed[time],
        }
    }
}

fn builder(spec: &Spec) -> Result<Builder<'_>> {
    if [&spec.controls, &spec.constants, &spec.observe].iter().any(|names| names.len() > MAX_NAMES)
    {
        return Err(Error::invalid(format!("a law has at most {MAX_NAMES} names of each kind")));
    }
    let mut names = BTreeSet::new();
    for name in spec.controls.iter().chain(&spec.constants) {
        if !syntax::is_name(name) {
            let hint = "a name is letters, digits and `_`, starts with no digit, and is not `t`, `pi` or `when`";
            return Err(
                Error::invalid(format!("{name:?} cannot name a control or a constant")).hint(hint)
            );
        }
        if !names.insert(name.as_str()) {
            return Err(Error::invalid(format!("`{name}` names both a control and a constant")));
        }
    }
    Ok(Builder::new(names))
}

fn lower_law<'a>(
    outline: &Outline<'a>,
    spec: &'a Spec,
    builder: &mut Builder<'a>,
) -> Result<Roots> {
    let mut roots = Roots::default();
    let mut scope = Scope::new(builder, Node::Time);
    let states: Vec<Name<'a>> = outline.states().map(|(name, _)| name).collect();
    for (index, &name) in states.iter().enumerate() {
        roots.states.push(builder.graph.node(Node::State(index)));
        scope.known.insert(name, roots.states[index]);
    }
    scope.formulas.extend(outline.assignments.values().map(|a| (a.target.name, &a.value)));
    for assignment in outline.assignments.values() {
        scope.resolve(assignment.target.name, builder)?;
    }
    roots.rates =
        states.iter().map(|&name| scope.known[&Name { order: name.order + 1, ..name }]).collect();

    for name in &spec.observe {
        let missing = || {
            Error::invalid(format!("the law does not give `{name}`, which is observed"))
                .hint(format!("add `{name} = ...`, `{name}' = ...` or `{name}'' = ...`"))
        };
        roots.outputs.push(*scope.known.get(&Name::plain(name)).ok_or_else(missing)?);
    }

    roots.jumps = roots.states.clone();
    for (condition, effects) in &outline.events {
        let condition = scope.lower(condition, builder)?;
        let so_far = roots
            .trigger
            .map(|earlier| builder.graph.apply(Op::If, &[earlier, earlier, condition]));
        roots.trigger = Some(so_far.unwrap_or(condition));
        for effect in *effects {
            let name = effect.target.name;
            let Ok(state) = states.binary_search(&name) else {
                let hint = "an event sets `x` where the law has `x' = ...`, and `x` or `x'` where it has `x'' = ...`";
                return Err(effect.target.error(format!("`{name}` is not a state")).hint(hint));
            };
            let value = scope.lower(&effect.value, builder)?;
            roots.jumps[state] =
                builder.graph.apply(Op::If, &[condition, value, roots.jumps[state]]);
        }
    }
    Ok(roots)
}

/// In `start` a name means its initial value, or else the law's definition of it at `t = 0`.
fn lower_start<'a>(
    outline: &Outline<'a>,
    own: &'a [Statement<'a>],
    inherited: &'a [Statement<'a>],
    spec: &Spec,
    builder: &mut Builder<'a>,
) -> Result<Vec<Id>> {
    let mut scope = Scope::new(builder, Node::Number(0.0f64.to_bits()));
    let definitions = outline.assignments.values().filter(|a| a.target.name.order == 0);
    scope.formulas.extend(definitions.map(|a| (a.target.name, &a.value)));
    scope.formulas.extend(initial_values(inherited.iter().chain(own), spec)?);
    for name in initial_values(own.iter(), spec)?.into_keys() {
        scope.resolve(name, builder)?;
    }
    let initial = |(name, dynamics): (Name<'a>, &syntax::Assignment<'a>)| {
        scope.resolve(name, builder)?.ok_or_else(|| {
            dynamics
                .target
                .error(format!("`{name}` has no initial value"))
                .hint(format!("add `{name} = ...` to `start`"))
        })
    };
    outline.states().map(initial).collect()
}
