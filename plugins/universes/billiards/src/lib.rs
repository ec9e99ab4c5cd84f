//! Six discs in a groove, one of them unseen. Each collision happens at its exact moment, found
//! by a search over all pairs, which no formula file can express.

use sealab_sdk::{Batch, Blueprint, Result, Runs, Universe, Values, libm};

const START: [f64; 6] = [60.0, 170.0, 250.0, 350.0, 450.0, 530.0];
const GHOST: usize = 3;
const RADIUS: f64 = 12.0;
const WALLS: [f64; 2] = [20.0, 620.0];
/// Discs that close more slowly than this are at rest on each other, which ends endless rattling.
const RESTING: f64 = 1e-6;

struct Billiards;

/// Drag slows every disc alike, so against the clock `(1 - exp(-drag t)) / drag` they all glide.
struct Groove {
    clock: f64,
    places: [f64; 6],
    speeds: [f64; 6],
    masses: [f64; 6],
    bounce: f64,
}

impl Universe for Billiards {
    fn describe(&self) -> Result<Blueprint> {
        Blueprint::from_toml(include_str!("blueprint.toml"))
    }

    fn simulate(&self, _form: &str, batch: &Batch) -> Result<Runs> {
        batch.run_timed(|constants, controls, times| {
            let (mut groove, drag) = (Groove::new(constants, controls["speed"]), constants["drag"]);
            let mut paths =
                ["x0", "x1", "x2", "x3", "x4"].map(|name| (name, Vec::with_capacity(times.len())));
            for t in times {
                groove.advance_to(-libm::expm1(-drag * t) / drag, |places| {
                    let seen = places[..GHOST].iter().chain(&places[GHOST + 1..]);
                    paths.iter_mut().zip(seen).for_each(|((_, path), place)| path.push(*place));
                });
            }
            paths
        })
    }
}

impl Groove {
    fn new(constants: &Values, speed: f64) -> Self {
        let (mut speeds, mut masses) = ([0.0; 6], [1.0; 6]);
        (speeds[0], masses[GHOST]) = (speed, constants["mass"]);
        Self { clock: 0.0, places: START, speeds, masses, bounce: constants["bounce"] }
    }

    /// Looking changes nothing, so a run does not depend on when it is read.
    fn advance_to(&mut self, clock: f64, look: impl FnOnce([f64; 6])) {
        while let Some((wait, gap)) =
            self.next_contact().filter(|(wait, _)| self.clock + wait <= clock)
        {
            (self.places, self.clock) = (self.places_after(wait), self.clock + wait);
            self.collide(gap);
        }
        look(self.places_after(clock - self.clock));
    }

    fn places_after(&self, wait: f64) -> [f64; 6] {
        std::array::from_fn(|disc| self.places[disc] + self.speeds[disc] * wait)
    }

    /// The wait until a gap closes, and which one: gap `g` lies to the left of disc `g`.
    fn next_contact(&self) -> Option<(f64, usize)> {
        let disc = |index: usize| (self.places[index], self.speeds[index]);
        let closing = (0..=6).filter_map(|gap| {
            let left = if gap == 0 { (WALLS[0] - RADIUS, 0.0) } else { disc(gap - 1) };
            let right = if gap == 6 { (WALLS[1] + RADIUS, 0.0) } else { disc(gap) };
            let (width, rate) = ((right.0 - left.0 - 2.0 * RADIUS).max(0.0), left.1 - right.1);
            (rate > RESTING).then(|| (width / rate, gap))
        });
        closing.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn collide(&mut self, gap: usize) {
        if gap == 0 || gap == 6 {
            self.speeds[gap.min(5)] *= -self.bounce;
            return;
        }
        let (left, right) = (self.masses[gap - 1], self.masses[gap]);
        let change =
            (1.0 + self.bounce) * (self.speeds[gap - 1] - self.speeds[gap]) / (left + right);
        self.speeds[gap - 1] -= change * right;
        self.speeds[gap] += change * left;
    }
}

sealab_sdk::export!(Universe, |_options| Ok(Billiards));
