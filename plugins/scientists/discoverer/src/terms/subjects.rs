//! The quantities that a law may depend on, with the values that they took.

use std::rc::Rc;

use super::recipes::role;
use crate::chart::Chart;
use crate::screen::Points;
use crate::summary::{mean, quantile, round_number};
use crate::text::{length_of, offset_from, primed};

/// Stands in a factor for the distance that its term's direction defines.
pub const DISTANCE: &str = "{r}";
/// With more inputs than this, their pairs are too many to try.
const MAX_PAIRED: usize = 6;
/// Along one recorded path the time can stand in for any state, so it must gain much more.
const RECORDED_TIME_COST: f64 = 12.0;

pub struct Subject {
    pub text: String,
    pub role: u16,
    pub low: f64,
    pub high: f64,
    /// Its usual magnitude, as a round number.
    pub size: f64,
    /// How many frequencies of a wave in it are tried.
    pub frequencies: usize,
    pub cost: f64,
    /// The coordinates whose own state it is. Empty if it concerns all alike.
    pub owners: Vec<usize>,
}

impl Subject {
    /// Nothing if the quantity never varies.
    pub fn measure(text: String, role: u16, owners: &[usize], points: &Points) -> Option<Rc<Self>> {
        let values = points.evaluate(&format!("* {text}"), &[], &[]);
        let (mut low, high) =
            (quantile(values.iter().copied(), 0.0), quantile(values.iter().copied(), 1.0));
        let size = mean(values.iter().map(|value| value.abs()));
        // A body can come to rest, and on a line it can pass through a centre.
        if role == role::SPEED
            || (role == role::DISTANCE && text.starts_with("abs") && low < 0.03 * high)
        {
            low = 0.0;
        }
        let (frequencies, cost) = match role {
            role::TIME => (40, 1.5),
            role::CLOCK => (24, 0.5),
            role::DISTANCE => (10, 0.0),
            role::SPEED => (0, 0.5),
            role::DIAL => (0, 0.0),
            role::SETTING => (0, 6.0),
            role::COMPOUND => (0, 3.5),
            _ => (14, 1.0),
        };
        let subject = Self {
            text,
            role,
            low,
            high,
            size: round_number(size),
            frequencies,
            cost,
            owners: owners.into(),
        };
        (high - low > 1e-9 * size).then(|| Rc::new(subject))
    }

    pub fn placeholder(&self) -> &str {
        if self.role == role::DISTANCE { DISTANCE } else { &self.text }
    }
}

/// Every quantity but the distances, which belong to directions.
pub fn subjects(chart: &Chart, points: &Points) -> Vec<Rc<Subject>> {
    let mut found = Vec::new();
    let mut add = |text: String, role, owners: &[usize]| {
        found.extend(Subject::measure(text, role, owners, points))
    };
    for (index, coordinate) in chart.coordinates.iter().enumerate().filter(|(_, c)| c.order > 0) {
        match coordinate.middle {
            Some(middle) => {
                add(offset_from(&coordinate.name, middle), role::POSITION, &[index]);
                add(coordinate.name.clone(), role::PIXEL, &[index]);
            }
            None => add(coordinate.name.clone(), role::LEVEL, &[index]),
        }
        if coordinate.order == 2 {
            add(primed(&coordinate.name, 1), role::VELOCITY, &[index]);
        }
    }
    for body in chart.bodies.iter().filter(|body| chart.has_inertia(body)) {
        let velocities: Vec<String> =
            body.iter().map(|&index| primed(&chart.coordinates[index].name, 1)).collect();
        add(length_of(&velocities), role::SPEED, body);
    }
    for (name, &sets_start) in &chart.controls {
        let role = match () {
            () if chart.is_formula() => role::LEVEL,
            () if sets_start => role::SETTING,
            () => role::DIAL,
        };
        add(name.clone(), role, &[]);
        if chart.is_timed && !sets_start {
            add(format!("({name} * t)"), role::CLOCK, &[]);
        }
    }
    let time = Subject::measure("t".into(), role::TIME, &[], points).and_then(Rc::into_inner);
    let doubt = if chart.is_recorded { RECORDED_TIME_COST } else { 0.0 };
    found.extend(time.map(|time| Rc::new(Subject { cost: time.cost + doubt, ..time })));
    let compounds = compounds(chart, &found, points);
    found.extend(compounds);
    found
}

/// Differences of like quantities, and in a formula their sums, products and ratios too.
fn compounds(chart: &Chart, subjects: &[Rc<Subject>], points: &Points) -> Vec<Rc<Subject>> {
    let inputs: Vec<&Rc<Subject>> =
        subjects.iter().filter(|subject| subject.role & (role::LEVEL | role::DIAL) != 0).collect();
    let mut found = Vec::new();
    for (index, a) in inputs.iter().enumerate().filter(|_| inputs.len() <= MAX_PAIRED) {
        for b in &inputs[..index] {
            let owners = [&a.owners[..], &b.owners].concat();
            let mut add = |a: &Subject, operator: char, b: &Subject| {
                found.extend(Subject::measure(
                    format!("({} {operator} {})", a.text, b.text),
                    role::COMPOUND,
                    &owners,
                    points,
                ))
            };
            let alike = (0.1..=10.0).contains(&(a.size / b.size));
            if alike && (chart.is_formula() || !owners.is_empty()) {
                add(b, '-', a);
            }
            if chart.is_formula() {
                add(b, '*', a);
                [(a, b), (b, a)]
                    .into_iter()
                    .filter(|(_, below)| below.low > 0.0)
                    .for_each(|(above, below)| add(above, '/', below));
                if alike {
                    add(b, '+', a);
                }
            }
        }
    }
    found
}
