//! A pendulum or any other oscillator: which friction damps it, and what sets its period.
//!
//! The state `s` is the distance from the point of rest, along the arc if there is one.

use std::f64::consts::TAU;

use sealab_sdk::{Batch, Model, Values};

use super::Situation;
use super::arc::Arc;
use super::rhythm::Rhythm;
use crate::Quantity;
use crate::fitted::{Fitted, Form, vector};
use crate::path::{Path, Point, points_of, trial};
use crate::ranking::Ranking;

pub(crate) const FRICTIONS: [&str; 3] = ["viscous", "quadratic", "dry"];
const MIN_ROWS: usize = 10;
/// With less than this share of a cycle, a parabola passes for a swing.
const MIN_CYCLES: f64 = 0.5;
/// The fit begins on this many cycles, and then takes three times as many at each step.
const FIRST_CYCLES: f64 = 3.0;
/// Dry friction turns round within this share of the greatest speed.
const SLIP: f64 = 0.001;
/// Misses below this share of the amplitude may be the integrator's.
const FLOOR: f64 = 1e-4;
/// A swing through a smaller angle than this may be a straight line seen through a lens.
const MIN_ANGLE: f64 = 0.04;
/// Swings below this share of the largest do not count towards the mean period.
const DIED_OUT: f64 = 0.02;
const SAMPLES_PER_CYCLE: f64 = 64.0;

/// How the force grows with the distance.
#[derive(Clone, Copy, PartialEq)]
enum Restoring {
    /// The period is constant.
    Linear,
    /// As the sine of the angle that the arc shows.
    Gravity,
    /// As the sine of an angle of unknown scale, or faster than the distance if `bend` < 0.
    Bent,
}

/// A swing with viscous friction, from which all the other laws start.
pub(crate) struct Swing {
    pub fitted: Fitted,
    size: Size,
}

#[derive(Clone, Copy)]
struct Size {
    rate: f64,
    amplitude: f64,
}

/// The laws of one swing, compared.
#[derive(Clone)]
pub(crate) struct Comparison {
    /// Each mixture of frictions.
    pub damping: Ranking,
    /// The best mixture, with a constant period and with one that depends on the amplitude.
    pub period: Ranking,
}

impl Swing {
    pub fn of(path: &Path) -> Option<Self> {
        if path.len() < MIN_ROWS {
            return None;
        }
        let arc = Arc::through(path);
        let points = path.points.iter().map(|point| Point::x() * arc.distance_to(*point));
        let along = Path { points: points.collect(), dimensions: 1, ..path.clone() };
        let rate = Rhythm::of(&along)?.rate;
        let rows_within = |cycles: f64| {
            path.rows().take_while(|(time, _)| rate * time <= TAU * cycles).count().max(MIN_ROWS)
        };
        let first = Rhythm::at(&along.select(0..rows_within(FIRST_CYCLES)), rate)?;
        let size = Size { rate, amplitude: first.cosine.hypot(first.sine) };
        let arc = arc.moved(first.centre);
        let guesses = [
            ("s0", first.cosine),
            ("s1", first.sine * rate),
            ("cu", arc.origin.x),
            ("cv", arc.origin.y),
            ("tilt", arc.tilt),
            ("curve", arc.curve),
        ];
        let mut guesses: Values = guesses.map(|(name, value)| (name.into(), value)).into();

        // A period that is slightly wrong is not yet out of phase early on.
        let mut cycles = FIRST_CYCLES;
        loop {
            let rows = rows_within(cycles);
            let restoring = if cycles > FIRST_CYCLES { Restoring::Bent } else { Restoring::Linear };
            let form = size.form(path, &FRICTIONS[..1], restoring).near(&guesses);
            let fitted = form.fit(&path.select(0..rows))?;
            if rows == path.len() {
                let seen = fitted.constant("stiffness").sqrt() * path.duration() / TAU;
                let swings = fitted.constant("viscous") < fitted.constant("stiffness").sqrt();
                return (seen >= MIN_CYCLES && swings).then_some(Self { fitted, size });
            }
            (guesses, cycles) = (fitted.fit.constants, 3.0 * cycles);
        }
    }

    pub fn compare(&self) -> Option<Comparison> {
        let (path, floor) = (&self.fitted.path, FLOOR * self.size.amplitude);
        let mixture = |bits: usize| {
            Vec::from_iter((0..3).filter(|bit| bits >> bit & 1 == 1).map(|bit| FRICTIONS[bit]))
        };
        let damped = |bits| {
            let frictions = mixture(bits);
            let mut guesses = self.fitted.fit.constants.clone();
            // Each takes an equal part of the loss that was found.
            let share = self.fitted.constant("viscous") / frictions.len() as f64;
            let like_viscous = self.size.like_viscous(path, self.fitted.constant("viscous"));
            guesses.extend(
                FRICTIONS.map(String::from).into_iter().zip(like_viscous.map(|l| l * share)),
            );
            self.size.form(path, &frictions, Restoring::Bent).near(&guesses).fit(path)
        };
        let damping = Ranking::of((0..8).filter_map(damped).collect(), floor)?;

        let best = damping.best();
        let restored = |restoring| {
            self.size.form(path, &frictions(best), restoring).near(&best.fit.constants).fit(path)
        };
        let gravity = is_on_arc(best).then(|| restored(Restoring::Gravity)).flatten();
        let laws = gravity.into_iter().chain(restored(Restoring::Linear)).chain([best.clone()]);
        Some(Comparison { period: Ranking::of(laws.collect(), floor)?, damping })
    }
}

impl Size {
    fn form(self, path: &Path, frictions: &[&str], restoring: Restoring) -> Form {
        let Self { rate, amplitude } = self;
        let speed = rate * amplitude;
        let force = match restoring {
            Restoring::Linear => "s",
            Restoring::Gravity => "sin(curve * s) / curve",
            Restoring::Bent => "s * (1 - z / 6 * (1 - z / 20 * (1 - z / 42 * (1 - z / 72))))",
        };
        let mut form = Form::new(Situation::Swinging, "", "s = s0; s' = s1")
            .guess("stiffness", rate * rate)
            .guess("s0", amplitude)
            .guess("s1", 0.0)
            .vector("c@", Point::zeros(), path);
        let mut law = format!("s'' = -stiffness * {force}");
        let terms = [
            ("s'".into(), rate),
            ("s' * abs(s')".into(), rate / speed),
            (format!("tanh(s' / {:?})", SLIP * speed), rate * speed),
        ];
        for (name, (term, strong)) in FRICTIONS.into_iter().zip::<[(String, f64); 3]>(terms) {
            if frictions.contains(&name) {
                law += &format!(" - {name} * {term}");
                form = form.positive(name, 0.02 * strong, 4.0 * strong);
            }
        }
        if restoring == Restoring::Bent {
            law += &format!("\nz = bend * (s / {amplitude:?})^2");
            form = form.guess("bend", 0.0);
        }
        if path.dimensions == 1 {
            return Form { law: law + "\nu = cu + s", ..form };
        }
        law += "\nalong = sin(curve * s) / curve\nacross = 2 * sin(curve * s / 2)^2 / curve\n\
            u = cu + along * cos(tilt) - across * sin(tilt)\n\
            v = cv + along * sin(tilt) + across * cos(tilt)";
        Form { law, ..form }.guess("tilt", 0.0).guess("curve", 1.0 / amplitude)
    }

    /// The size of each friction that loses as much as a viscous one of 1, at the usual amplitude.
    fn like_viscous(self, path: &Path, viscous: f64) -> [f64; 3] {
        let speed = self.rate * self.amplitude / (1.0 + 0.25 * viscous * path.duration());
        [1.0, 1.2 / speed, 0.8 * speed]
    }
}

pub(crate) fn frictions(law: &Fitted) -> Vec<&'static str> {
    FRICTIONS.into_iter().filter(|name| law.form.unknowns.contains_key(*name)).collect()
}

pub(crate) fn has_constant_period(law: &Fitted) -> bool {
    !law.form.unknowns.contains_key("bend") && !is_under_gravity(law)
}

pub(crate) fn is_under_gravity(law: &Fitted) -> bool {
    law.form.law.starts_with("s'' = -stiffness * sin(")
}

/// Whether the path is clearly curved, so that it shows the length of a pendulum.
pub(crate) fn is_on_arc(law: &Fitted) -> bool {
    law.path.dimensions == 2 && {
        let Quantity { value, stderr } = law.derive(|constants| constants["curve"].abs());
        value > 5.0 * stderr && 0.5 * value * law.path.extent() > MIN_ANGLE
    }
}

/// The mean time of a cycle while the readings last, from the law's passes through its rest.
pub(crate) fn mean_period(law: &Fitted) -> Option<Quantity> {
    let cycle = TAU / law.constant("stiffness").sqrt();
    if cycle.is_nan() || cycle * (law.path.len() as f64) < law.path.duration() {
        return None;
    }
    let lasts = law.path.duration().max(2.0 * cycle);
    let samples = (SAMPLES_PER_CYCLE * (lasts / cycle + 1.0)) as usize;
    let times = Vec::from_iter((0..samples).map(|row| row as f64 * cycle / SAMPLES_PER_CYCLE));
    let passes = |constants: &Values| {
        let runs = law.simulate(&Batch::exact(constants.clone(), vec![trial(&times, 0.0)])).ok()?;
        let tilt = constants.get("tilt").copied().unwrap_or(0.0);
        let (rest, tangent) = (vector("c@", constants), Point::new(tilt.cos(), tilt.sin()));
        let offsets = points_of(&runs[0][0]).map(|point| (point - rest).dot(&tangent));
        Some(passes(&times, &Vec::from_iter(offsets)))
    };
    // A pass just after the start could come just before it under nudged constants.
    let skip =
        |passes: &[f64], first: f64| passes.partition_point(|pass| *pass < first - 0.25 * cycle);
    let own = passes(&law.fit.constants)?;
    let first = *own.iter().find(|pass| **pass > 0.05 * cycle)?;
    let halves = own.iter().filter(|pass| (first..=lasts).contains(pass)).count().saturating_sub(1);
    let period = law.derive(|constants| {
        let passes = passes(constants).unwrap_or_default();
        let passes = &passes[skip(&passes, first)..];
        let halves = halves.min(passes.len().saturating_sub(1));
        passes.get(halves).map_or(f64::NAN, |last| 2.0 * (last - passes[0]) / halves as f64)
    });
    (period.value + period.stderr).is_finite().then_some(period)
}

/// The times at which `offsets` change sign, until the swing has died out.
fn passes(times: &[f64], offsets: &[f64]) -> Vec<f64> {
    let largest = offsets.iter().fold(0.0, |largest, offset| offset.abs().max(largest));
    let alive = offsets.iter().rposition(|offset| offset.abs() > DIED_OUT * largest).unwrap_or(0);
    let pass = |([from, to], [a, b]): (&[f64; 2], &[f64; 2])| {
        ((*a < 0.0) != (*b < 0.0)).then(|| from + (to - from) * a / (a - b))
    };
    times.array_windows().zip(offsets[..=alive].array_windows()).filter_map(pass).collect()
}
