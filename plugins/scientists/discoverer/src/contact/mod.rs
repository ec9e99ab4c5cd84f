//! Walls, obstacles and collisions, which a law states as events.

mod detect;

pub use detect::{bounces, stops};

use crate::chart::Chart;
use crate::signal::Track;
use crate::text::{length_of, offset_from};

/// What finding a surface costs, beside its numbers.
pub const CONTACT_COST: f64 = 8.0;

/// A surface on which one quantity, its gauge, has a certain level.
#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    /// The coordinates of the body that touches it.
    body: Vec<usize>,
    gauge: Gauge,
    /// 1 if the gauge stays above the level, and -1 if below.
    side: f64,
}

#[derive(Clone, Debug, PartialEq)]
enum Gauge {
    /// The body's one coordinate.
    Own,
    FromPlace(Vec<f64>),
    FromBody(Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Contact {
    pub surface: Surface,
    /// The level; for a bounce also the restitution; between bodies also the first one's share of it.
    pub numbers: Vec<f64>,
}

impl Contact {
    pub const STEMS: [&str; 3] = ["reach", "bounce", "share"];

    /// The event, given a name for each number.
    pub fn write(&self, chart: &Chart, names: &[String]) -> String {
        let Surface { body, gauge, side } = &self.surface;
        let name = |index: usize| &chart.coordinates[index].name;
        let (level, beyond) = (&names[0], if *side > 0.0 { '<' } else { '>' });
        let difference = |axis: usize, primes: &str| match gauge {
            Gauge::FromBody(other) => {
                format!("({}{primes} - {}{primes})", name(body[axis]), name(other[axis]))
            }
            Gauge::FromPlace(place) if primes.is_empty() => {
                offset_from(name(body[axis]), place[axis])
            }
            _ => format!("{}{primes}", name(body[axis])),
        };
        let offsets: Vec<String> = (0..body.len()).map(|axis| difference(axis, "")).collect();
        let distance = length_of(&offsets);
        let (own, mut effects) = (name(body[0]), Vec::new());
        let condition = match (gauge, names.get(1)) {
            (Gauge::Own, Some(bounce)) => {
                // Mirroring the overshoot keeps a run smooth in its constants.
                effects.push(format!(
                    "{own} = {level} + {bounce} * ({level} - {own}), {own}' = -{bounce} * {own}'"
                ));
                format!("({own} {beyond} {level}) * ({own}' {beyond} 0)")
            }
            (Gauge::Own, None) => {
                let whole =
                    chart.bodies.iter().find(|whole| whole.contains(&body[0])).unwrap_or(body);
                effects.push(format!("{own} = {level}"));
                effects.extend(whole.iter().map(|&index| format!("{}' = 0", name(index))));
                format!("{own} {beyond} {level}")
            }
            (_, None) => {
                for (own, offset) in body.iter().map(|&index| name(index)).zip(&offsets) {
                    effects.push(format!(
                        "{own} = {own} + {offset} * ({level} / {distance} - 1), {own}' = 0"
                    ));
                }
                format!("{distance} {beyond} {level}")
            }
            (_, Some(bounce)) => {
                let closing = offsets
                    .iter()
                    .enumerate()
                    .map(|(axis, offset)| format!("{offset} * {}", difference(axis, "'")));
                let closing = format!("({})", closing.collect::<Vec<_>>().join(" + "));
                let shares = match gauge {
                    Gauge::FromBody(other) => vec![
                        (body, format!(" * {}", names[2])),
                        (other, format!(" * ({} - 1)", names[2])),
                    ],
                    _ => vec![(body, String::new())],
                };
                for (moved, share) in shares {
                    for (own, offset) in moved.iter().map(|&index| name(index)).zip(&offsets) {
                        let push = format!("(1 + {bounce}){share} * {offset}");
                        effects.push(format!("{own} = {own} + {push} * ({level} / {distance} - 1), {own}' = {own}' - {push} * {closing} / {distance}^2"));
                    }
                }
                format!("({distance} {beyond} {level}) * ({closing} {beyond} 0)")
            }
        };
        format!("when {condition}: {}", effects.join(", "))
    }
}

impl Surface {
    /// Every surface that the chart's bodies might touch, marked obstacles first.
    fn all(chart: &Chart) -> Vec<Self> {
        let bodies: Vec<&Vec<usize>> =
            chart.bodies.iter().filter(|body| chart.has_inertia(body)).collect();
        let mut surfaces = Vec::new();
        for (index, &body) in bodies.iter().enumerate() {
            for (place, _) in chart.centres(body).into_iter().filter(|_| body.len() > 1) {
                surfaces.extend([1.0, -1.0].map(|side| Self {
                    body: body.clone(),
                    gauge: Gauge::FromPlace(place.clone()),
                    side,
                }));
            }
            let others = bodies[..index].iter().filter(|other| other.len() == body.len());
            surfaces.extend(others.map(|&other| Self {
                body: body.clone(),
                gauge: Gauge::FromBody(other.clone()),
                side: 1.0,
            }));
        }
        for index in (0..chart.coordinates.len()).filter(|&index| chart.has_inertia(&[index])) {
            surfaces.extend([1.0, -1.0].map(|side| Self {
                body: vec![index],
                gauge: Gauge::Own,
                side,
            }));
        }
        surfaces
    }

    /// The gauge times the side in each row, so that contact is always at its least.
    fn clearance(&self, track: &Track) -> Vec<f64> {
        let own: Vec<Vec<f64>> = self.body.iter().map(|&index| track.cleaned(index)).collect();
        let from = |other: &dyn Fn(usize, usize) -> f64| {
            let distance = |row: usize| {
                (0..own.len())
                    .map(|axis| (own[axis][row] - other(axis, row)).powi(2))
                    .sum::<f64>()
                    .sqrt()
            };
            (0..own[0].len()).map(|row| self.side * distance(row)).collect()
        };
        match &self.gauge {
            Gauge::Own => own[0].iter().map(|value| self.side * value).collect(),
            Gauge::FromPlace(place) => from(&|axis, _| place[axis]),
            Gauge::FromBody(other) => {
                let other: Vec<Vec<f64>> =
                    other.iter().map(|&index| track.cleaned(index)).collect();
                from(&|axis, row| other[axis][row])
            }
        }
    }
}
