//! One step of the Dormand-Prince 5(4) pair, with its error estimate and its interpolant.

use super::lanes::{Lanes, Mask};
use super::machine::Machine;
use crate::compile::{Law, Tape};

const STAGES: usize = 7;
const NODES: [f64; STAGES] = [0.0, 0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
const STAGE_2: [f64; 1] = [0.2];
const STAGE_3: [f64; 2] = [3.0 / 40.0, 9.0 / 40.0];
const STAGE_4: [f64; 3] = [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0];
const STAGE_5: [f64; 4] = [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0];
const STAGE_6: [f64; 5] =
    [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0];
const SOLUTION: [f64; 6] =
    [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0];
const ERROR: [f64; STAGES] = [
    71.0 / 57600.0,
    0.0,
    -71.0 / 16695.0,
    71.0 / 1920.0,
    -17253.0 / 339200.0,
    22.0 / 525.0,
    -1.0 / 40.0,
];
const INTERPOLANT: [f64; STAGES] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

/// The step that each lane is trying, from `time` to `time + length`.
pub(super) struct Step<const W: usize> {
    pub time: Lanes<W>,
    pub length: Lanes<W>,
    pub states: Vec<State<W>>,
}

/// One state across a step.
#[derive(Clone, Default)]
pub(super) struct State<const W: usize> {
    pub before: Lanes<W>,
    pub after: Lanes<W>,
    /// The size of the estimated error in `after`.
    pub error: Lanes<W>,
    slopes: [Lanes<W>; STAGES],
    curve: [Lanes<W>; 4],
}

impl<const W: usize> Step<W> {
    /// Starts at `t = 0` from the initial values, which `machine` has computed.
    pub fn new(law: &Law, machine: &Machine<W>) -> Self {
        let state = |&initial: &usize| {
            let value = machine.registers[initial];
            State { before: value, after: value, ..State::default() }
        };
        Self {
            time: Lanes::default(),
            length: Lanes::splat(1.0),
            states: law.initial.iter().map(state).collect(),
        }
    }

    /// Computes the first slope afresh. Without an event it equals the last step's last slope.
    #[inline(always)]
    pub fn restart(&mut self, law: &Law, machine: &mut Machine<W>, live: Mask<W>) {
        self.stage([], law, machine, live);
    }

    #[inline(always)]
    pub fn attempt(&mut self, law: &Law, machine: &mut Machine<W>, live: Mask<W>) {
        self.stage(STAGE_2, law, machine, live);
        self.stage(STAGE_3, law, machine, live);
        self.stage(STAGE_4, law, machine, live);
        self.stage(STAGE_5, law, machine, live);
        self.stage(STAGE_6, law, machine, live);
        self.stage(SOLUTION, law, machine, live);
        let length = self.length;
        for (state, &register) in self.states.iter_mut().zip(&law.states) {
            state.after = machine.registers[register];
            state.error = (length * state.blend(ERROR)).abs();
            let change = state.after - state.before;
            let bend = length * state.slopes[0] - change;
            let twist = change - length * state.slopes[STAGES - 1] - bend;
            state.curve = [change, bend, twist, length * state.blend(INTERPOLANT)];
        }
    }

    /// Runs `tape` on the interpolated states at `time`, which lies within the step.
    #[inline(always)]
    pub fn evaluate(
        &self,
        tape: &Tape,
        time: Lanes<W>,
        law: &Law,
        machine: &mut Machine<W>,
        wanted: Mask<W>,
    ) {
        let done = (time - self.time) / self.length;
        let left = Lanes::splat(1.0) - done;
        machine.registers[law.time] = time;
        for &index in &tape.states_read {
            let State { before, curve, .. } = &self.states[index];
            machine.registers[law.states[index]] = *before
                + done * (curve[0] + left * (curve[1] + done * (curve[2] + left * curve[3])));
        }
        machine.run(&tape.code, wanted);
    }

    /// Makes every later time evaluate to the present state, until the next attempt.
    pub fn hold_still(&mut self) {
        self.states.iter_mut().for_each(|state| state.curve = Default::default());
    }

    /// Moves the `accepted` lanes to the end of their step, which is at `time`.
    #[inline(always)]
    pub fn accept(&mut self, accepted: Mask<W>, time: Lanes<W>) {
        self.time = accepted.choose(time, self.time);
        for state in &mut self.states {
            state.before = accepted.choose(state.after, state.before);
            state.slopes[0] = accepted.choose(state.slopes[STAGES - 1], state.slopes[0]);
        }
    }

    #[inline(always)]
    fn stage<const N: usize>(
        &mut self,
        weights: [f64; N],
        law: &Law,
        machine: &mut Machine<W>,
        live: Mask<W>,
    ) {
        machine.registers[law.time] = self.time + Lanes::splat(NODES[N]) * self.length;
        for (state, &register) in self.states.iter().zip(&law.states) {
            machine.registers[register] = state.before + self.length * state.blend(weights);
        }
        machine.run(&law.rates.code, live);
        for (state, &rate) in self.states.iter_mut().zip(&law.rates.results) {
            state.slopes[N] = machine.registers[rate];
        }
    }
}

impl<const W: usize> State<W> {
    #[inline(always)]
    fn blend<const N: usize>(&self, weights: [f64; N]) -> Lanes<W> {
        let mut sum = Lanes::default();
        for (&slope, weight) in self.slopes.iter().zip(weights) {
            sum = sum + Lanes::splat(weight) * slope;
        }
        sum
    }
}
