//! The factors that can be made of one quantity `Z`, whose usual size is `S`.

use std::rc::Rc;

use super::subjects::Subject;
use super::{Factor, FactorForm, Kind, Shape};
use {Domain::*, Grid::*};

/// What a quantity is to the law. A recipe lists the roles that it suits.
pub mod role {
    /// A coordinate in pixels.
    pub const POSITION: u16 = 1;
    /// Any other coordinate, or an input of a formula.
    pub const LEVEL: u16 = 1 << 1;
    pub const VELOCITY: u16 = 1 << 2;
    pub const SPEED: u16 = 1 << 3;
    pub const DISTANCE: u16 = 1 << 4;
    pub const TIME: u16 = 1 << 5;
    /// A control that the start does not use, so that the law must.
    pub const DIAL: u16 = 1 << 6;
    /// A control that the start uses.
    pub const SETTING: u16 = 1 << 7;
    /// A dial times the time: the phase of a drive.
    pub const CLOCK: u16 = 1 << 8;
    /// A product, ratio, sum or difference of two quantities.
    pub const COMPOUND: u16 = 1 << 9;
    /// A coordinate in pixels, not counted from the middle of the frame.
    pub const PIXEL: u16 = 1 << 10;
    pub const STATE: u16 = POSITION | LEVEL | VELOCITY;
}
use role::*;

const CONTROL: u16 = DIAL | SETTING;
const LENGTH: u16 = SPEED | DISTANCE;

/// The values for which a recipe makes sense.
#[derive(Clone, Copy)]
enum Domain {
    Any,
    Signed,
    NotNegative,
    Positive,
    Radians,
    Degrees,
}

/// Where the search for a shape begins.
#[derive(Clone, Copy)]
enum Grid {
    /// These exponents, kept within the range.
    Exponents(&'static [f64], [f64; 2]),
    /// These multiples of the usual size.
    Scales(&'static [f64]),
    /// These shares of the span.
    Widths(&'static [f64]),
    /// This many places across the span.
    Places(usize),
    /// As many frequencies as the quantity can show.
    Frequencies,
    /// A frequency that only a fitted wave hands on.
    Inherited,
    Phase,
    Ratios(&'static [f64]),
}

struct Recipe(&'static str, Domain, u16, f64, &'static [Grid]);

const ANY_POWER: [f64; 2] = [-9.0, 9.0];
const RISING: [f64; 2] = [0.01, 6.0];

/// A term has at most one of these for each quantity.
#[rustfmt::skip]
const POWERS: &[Recipe] = &[
    Recipe("* Z", Any, STATE | LENGTH | TIME | CONTROL | COMPOUND, 0.5, &[]),
    Recipe("* Z^2", Any, STATE | LENGTH | TIME | DIAL | COMPOUND, 2.0, &[]),
    Recipe("* Z^3", Any, STATE | DIAL | COMPOUND, 2.5, &[]),
    Recipe("* Z^4", Any, LEVEL | DISTANCE, 5.0, &[]),
    Recipe("* Z^5", Any, POSITION | LEVEL, 5.0, &[]),
    Recipe("/ Z", Positive, LEVEL | DISTANCE | CONTROL, 1.5, &[]),
    Recipe("/ Z^2", Positive, LEVEL | DISTANCE | DIAL, 2.0, &[]),
    Recipe("/ Z^3", Positive, LEVEL | DISTANCE | DIAL, 2.0, &[]),
    Recipe("* sqrt(Z)", NotNegative, LEVEL | DIAL, 3.5, &[]),
    Recipe("/ sqrt(Z)", Positive, LEVEL | DIAL, 4.0, &[]),
    Recipe("* sqrt(max(Z, 0))", Signed, LEVEL, 6.0, &[]),
    Recipe("* (Z / S)^$0", Positive, LEVEL | DISTANCE | CONTROL, 0.0, &[Exponents(&[-3.5, -2.2, -0.8, 0.6, 2.0], ANY_POWER)]),
    Recipe("* (Z / S)^$0", Positive, COMPOUND, 0.0, &[Exponents(&[-1.5, 1.5], ANY_POWER)]),
    Recipe("* (Z / S)^$0", Signed, TIME | LENGTH, 0.0, &[Exponents(&[0.6, 1.6], RISING)]),
    Recipe("* abs(Z / S)^$0", Signed, LEVEL, 1.0, &[Exponents(&[0.6, 1.6], RISING)]),
    Recipe("* Z * abs(Z)", Signed, VELOCITY | LEVEL | COMPOUND, 3.0, &[]),
    Recipe("* Z * abs(Z / S)^$0", Signed, COMPOUND | DIAL, 3.0, &[Exponents(&[0.6], RISING)]),
    Recipe("* (Z - $0)^2", Any, PIXEL, 3.0, &[Places(1)]),
    Recipe("* (Z - $0)^3", Any, PIXEL, 3.5, &[Places(1)]),
    Recipe("* (Z - $0)", Any, PIXEL | LEVEL | VELOCITY | DIAL, 2.0, &[Places(1)]),
];

#[rustfmt::skip]
const CURVES: &[Recipe] = &[
    Recipe("* exp(-Z / $0)", Any, POSITION | LEVEL | LENGTH | TIME | DIAL | COMPOUND, 1.5, &[Widths(&[0.15, 0.7])]),
    Recipe("* exp(Z / $0)", Any, POSITION | LEVEL | TIME | DIAL | COMPOUND, 3.0, &[Widths(&[0.4])]),
    Recipe("* exp(-Z)", Radians, LEVEL, 5.0, &[]),
    Recipe("* exp(-$0 / Z)", Positive, LEVEL | DIAL, 4.0, &[Scales(&[1.0, 8.0])]),
    Recipe("* exp(-(Z / $0)^$1)", NotNegative, LEVEL | COMPOUND, 4.0, &[Scales(&[1.0]), Exponents(&[1.3], RISING)]),
    Recipe("* exp(-(Z / $0)^2)", Any, POSITION | LEVEL | LENGTH | COMPOUND, 3.0, &[Scales(&[0.4, 1.2])]),
    Recipe("* exp(-((Z - $0) / $1)^2)", Any, PIXEL | LEVEL | DISTANCE | TIME, 3.0, &[Places(5), Widths(&[0.15])]),
    Recipe("* (1 + Z / $0) * exp(-Z / $0)", Any, DISTANCE, 4.0, &[Scales(&[0.8])]),
    Recipe("* log(Z / $0)", Positive, LEVEL | DISTANCE | DIAL | COMPOUND, 2.0, &[Scales(&[0.3, 3.0])]),
    Recipe("* log(Z)", Positive, LEVEL, 4.0, &[]),
    Recipe("/ (Z + $0)", NotNegative, LEVEL | LENGTH | TIME | DIAL | COMPOUND, 2.0, &[Scales(&[0.3, 2.0])]),
    Recipe("* Z / (Z + $0)", NotNegative, LEVEL, 3.0, &[Scales(&[0.3, 2.0])]),
    Recipe("/ (Z^2 + $0^2)", Any, LEVEL | DISTANCE | COMPOUND, 2.5, &[Scales(&[0.3, 1.2])]),
    Recipe("* Z^2 / (Z^2 + $0^2)", Any, LEVEL, 4.0, &[Scales(&[0.05, 0.3, 1.2])]),
    Recipe("/ (1 + abs(Z / $0)^$1)", NotNegative, LEVEL | DISTANCE | COMPOUND, 4.0, &[Scales(&[0.4, 1.2]), Exponents(&[3.0], [0.1, 12.0])]),
    Recipe("/ (1 + ((Z - $0) / $1)^2)", Any, LEVEL | COMPOUND, 4.0, &[Places(5), Widths(&[0.15])]),
    Recipe("/ hypot(1 - (Z / $0)^2, $1 * Z / $0)", NotNegative, LEVEL | COMPOUND, 5.0, &[Scales(&[0.5, 0.75, 1.0, 1.4]), Ratios(&[0.4])]),
    Recipe("/ hypot(Z, $0)", Any, LEVEL | LENGTH, 2.0, &[Scales(&[0.04, 0.4])]),
    Recipe("/ hypot(Z, $0)^3", Any, DISTANCE, 2.5, &[Scales(&[0.15, 0.5])]),
    Recipe("/ hypot(Z, $0)^$1", Any, LENGTH, 2.5, &[Scales(&[0.2]), Exponents(&[0.6, 2.5], RISING)]),
    Recipe("* (1 - $0 / Z)", Positive, DISTANCE, 1.5, &[Scales(&[0.8])]),
    Recipe("* (1 - $0 / Z)", Positive, SPEED, 4.0, &[Scales(&[0.8])]),
    Recipe("* (1 + $0 * (Z / S)^2)", Any, LENGTH, 3.0, &[Ratios(&[0.2])]),
    Recipe("* (1 + $0 * Z / S)^$1", NotNegative, COMPOUND, 3.0, &[Ratios(&[-0.1, 0.7]), Exponents(&[-1.0, 1.5], ANY_POWER)]),
    Recipe("/ sqrt(1 - (Z / $0)^2)", Any, LEVEL | COMPOUND, 5.0, &[Scales(&[2.0, 4.0])]),
    Recipe("/ (exp(Z / $0) - 1)", Positive, LEVEL | COMPOUND, 4.0, &[Scales(&[0.3, 1.5])]),
    Recipe("* (1 - exp(-Z / $0))", NotNegative, LEVEL | TIME | COMPOUND, 3.0, &[Scales(&[0.3, 1.5])]),
    Recipe("* tanh(Z / $0)", Any, STATE | COMPOUND, 1.5, &[Scales(&[0.03, 0.5])]),
    Recipe("* tanh(Z / $0) / max(Z, 1e-9)", Any, LENGTH, 3.0, &[Scales(&[0.04, 0.5])]),
    Recipe("/ (1 + exp((Z - $0) / $1))", Any, PIXEL | LEVEL | DISTANCE | TIME, 3.0, &[Places(4), Widths(&[0.07])]),
    Recipe("/ (1 + exp(($0 - Z) / $1))", Any, PIXEL | LEVEL | DISTANCE | TIME, 3.0, &[Places(4), Widths(&[0.07])]),
    Recipe("* sin($0 * Z + $1)", Any, POSITION | LEVEL | DISTANCE | TIME | CLOCK, 2.5, &[Frequencies, Phase]),
    Recipe("* sin($0 * Z)", Any, POSITION | LEVEL | TIME | CLOCK, 3.5, &[Inherited]),
    Recipe("* cos($0 * Z)", Any, POSITION | LEVEL | TIME | CLOCK, 3.5, &[Inherited]),
    Recipe("* sin(Z)", Radians, LEVEL | DIAL | CLOCK | COMPOUND, 2.0, &[]),
    Recipe("* cos(Z)", Radians, LEVEL | DIAL | CLOCK | COMPOUND, 2.5, &[]),
    Recipe("* sin(2 * pi * Z)", Any, CLOCK, 2.5, &[]),
    Recipe("* cos(2 * pi * Z)", Any, CLOCK, 2.5, &[]),
    Recipe("* sin(Z)^2", Radians, LEVEL, 5.0, &[]),
    Recipe("* cos(Z)^2", Radians, LEVEL, 5.0, &[]),
    Recipe("* tan(Z)", Radians, LEVEL, 6.0, &[]),
    Recipe("/ tan(Z)", Radians, LEVEL, 6.0, &[]),
    Recipe("* sin(Z * pi / 180)", Degrees, LEVEL | CONTROL, 2.5, &[]),
    Recipe("* cos(Z * pi / 180)", Degrees, LEVEL | CONTROL, 2.5, &[]),
    Recipe("* abs(sin(Z * pi / 180))^$0", Degrees, LEVEL, 3.5, &[Exponents(&[1.8], RISING)]),
    Recipe("* abs(cos(Z * pi / 180))^$0", Degrees, LEVEL, 3.5, &[Exponents(&[1.8], RISING)]),
];

/// Every factor of a subject, at every point of its grids. A frequency to inherit is NaN.
/// `surcharge` is added to the cost of each, and twice over if it is no plain power.
pub fn factors_of(subject: &Subject, surcharge: f64) -> Vec<Factor> {
    let recipes = POWERS
        .iter()
        .map(|recipe| (recipe, true))
        .chain(CURVES.iter().map(|recipe| (recipe, false)));
    let suited = recipes.filter(|(Recipe(_, domain, roles, ..), _)| {
        roles & subject.role != 0 && domain.holds(subject)
    });
    let mut factors = Vec::new();
    for (Recipe(template, _, _, cost, grids), is_power) in suited {
        let name = subject.placeholder();
        let fill = |size: &str| {
            template.split('Z').map(|part| part.replace('S', size)).collect::<Vec<_>>().join(name)
        };
        let text =
            fill(&subject.size.to_string()).replace(&format!("({name} / 1)"), &format!("({name})"));
        let form = Rc::new(FactorForm {
            text,
            key: fill("S"),
            subject: name.into(),
            is_power,
            cost: cost
                + subject.cost
                + surcharge
                    * if is_power && template.starts_with('*') && grids.is_empty() {
                        1.0
                    } else {
                        2.0
                    },
        });
        let extend = |starts: Vec<Vec<Shape>>, grid: &Grid| {
            let points = grid.points(subject);
            starts
                .iter()
                .flat_map(|start| points.iter().map(move |point| [&start[..], &[*point]].concat()))
                .collect()
        };
        let starts = grids.iter().fold(vec![Vec::new()], extend);
        factors.extend(starts.into_iter().map(|shapes| Factor { form: form.clone(), shapes }));
    }
    factors
}

impl Domain {
    fn holds(self, subject: &Subject) -> bool {
        let (low, largest) = (subject.low, subject.low.abs().max(subject.high.abs()));
        match self {
            Any => true,
            Signed => low <= 0.0,
            // Noise takes a quantity that nears zero a little below it.
            NotNegative => low >= -0.02 * largest,
            Positive => low > 0.0,
            Radians => subject.role == CLOCK || (0.3..100.0).contains(&largest),
            Degrees => subject.owners.is_empty() && (10.0..=720.0).contains(&largest),
        }
    }
}

impl Grid {
    fn points(self, subject: &Subject) -> Vec<Shape> {
        let span = subject.high - subject.low;
        let scale = |value: f64, unit: f64, least: f64| {
            Shape::new(Kind::Scale, value * unit, 0.6).within(least * unit, 50.0 * unit)
        };
        // Neighbouring frequencies part by about a radian at the ends of the span.
        let frequency = |rung: f64| Shape::new(Kind::Frequency, 2.0 * rung / span, 1.5 / span);
        match self {
            Exponents(values, [low, high]) => values
                .iter()
                .map(|&value| Shape::new(Kind::Exponent, value, 0.6).within(low, high))
                .collect(),
            Scales(values) => {
                values.iter().map(|&value| scale(value, subject.size, 1e-3)).collect()
            }
            Widths(values) => values.iter().map(|&value| scale(value, span, 0.015)).collect(),
            Places(count) => {
                let step = span / count as f64;
                let place = |index| {
                    let middle = subject.low + (index as f64 + 0.5) * step;
                    match count {
                        // A lone place is a root, which may lie anywhere.
                        1 => Shape::new(Kind::Place, middle, 2.0 * span),
                        _ => Shape::new(Kind::Place, middle, 0.5 * step)
                            .within(subject.low - span, subject.high + span),
                    }
                };
                (0..count).map(place).collect()
            }
            Frequencies => (1..=subject.frequencies).map(|rung| frequency(rung as f64)).collect(),
            Inherited => vec![frequency(f64::NAN)],
            Phase => vec![Shape::new(Kind::Phase, 0.0, 0.6)],
            Ratios(values) => values
                .iter()
                .map(|&value| Shape::new(Kind::Ratio, value, value.abs().max(0.2)))
                .collect(),
        }
    }
}
