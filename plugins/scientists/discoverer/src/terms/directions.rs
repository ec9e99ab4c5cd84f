//! The ways in which a term can enter the equations.

use std::rc::Rc;

use super::recipes::role;
use super::subjects::Subject;
use super::{Component, Direction, DirectionForm, Kind, Shape};
use crate::chart::Chart;
use crate::screen::Points;
use crate::summary::quantile;
use crate::text::{length_of, offset_from, primed};

/// An unmarked centre is first sought at this many places along each axis.
const PLACES: usize = 4;
/// Two unfilmed levels are more often two quantities than a place in a plane.
const UNLIKELY_VECTOR_COST: f64 = 5.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// One equation.
    Axis,
    /// Several equations in fixed proportion.
    Shared,
    Radial,
    Swirl,
    /// Toward another body.
    Pair,
    Velocity,
    Crossed,
}

/// An equation, whether the term is negated in it, and what multiplies it there.
type Part = (usize, bool, String);

struct Builder<'a> {
    chart: &'a Chart,
    points: &'a Points,
    found: Vec<Direction>,
}

pub fn directions(chart: &Chart, points: &Points) -> Vec<Direction> {
    let mut builder = Builder { chart, points, found: Vec::new() };
    let count = chart.coordinates.len();
    for equation in 0..count {
        builder.add(Family::Axis, vec![(equation, false, String::new())], 0.0, None, &[Vec::new()]);
    }
    if chart.is_formula() {
        return builder.found;
    }
    for (index, body) in chart.bodies.iter().enumerate() {
        builder.add_motion(body);
        builder.add_centres(body);
        for other in chart.bodies[..index].iter().filter(|other| {
            other.len() == body.len() && other.iter().all(|own| !body.contains(own))
        }) {
            builder.add_pair(other, body);
        }
    }
    // What one quantity loses another gains, wholly or in proportion.
    for (from, to) in (0..count).flat_map(|to| (0..to).map(move |from| (from, to))) {
        let shared = |text: &str| vec![(from, true, String::new()), (to, false, text.into())];
        let ratios = [-1.0, 1.0].map(|ratio| vec![Shape::new(Kind::Ratio, ratio, 3.0)]);
        builder.add(Family::Shared, shared(""), 2.0, None, &[Vec::new()]);
        builder.add(Family::Shared, shared("@0"), 2.0, None, &ratios);
    }
    builder.found
}

impl Builder<'_> {
    fn add_motion(&mut self, body: &[usize]) {
        if self.chart.has_inertia(body) {
            let velocity = self.each(body, |name, _| primed(name, 1));
            self.add(Family::Velocity, along(body, &velocity), 0.0, None, &[Vec::new()]);
            if let Some(parts) = across(body, &velocity) {
                self.add(Family::Crossed, parts, 1.0, None, &[Vec::new()]);
            }
        }
    }

    fn add_centres(&mut self, body: &[usize]) {
        let doubt = if self.chart.is_vector(body) { 0.0 } else { UNLIKELY_VECTOR_COST };
        for (centre, cost) in self.chart.centres(body) {
            let offset = self.each(body, |name, axis| offset_from(name, centre[axis]));
            let distance = Subject::measure(length_of(&offset), role::DISTANCE, body, self.points);
            self.add_round(body, &offset, cost + doubt, distance, &centre, &[Vec::new()]);
        }
        let extent = |&index: &usize| {
            let values = self.points.column(&self.chart.coordinates[index].name);
            [0.01, 0.99].map(|share| quantile(values.iter().copied(), share))
        };
        let extents: Vec<[f64; 2]> = body.iter().map(extent).collect();
        let mut places = vec![Vec::new()];
        for [low, high] in &extents {
            let step = (high - low) / PLACES as f64;
            let at = |index| {
                Shape::new(Kind::Place, low + (index as f64 + 0.5) * step, 0.4 * step)
                    .within(2.0 * low - high, 2.0 * high - low)
            };
            places = places
                .iter()
                .flat_map(|start| (0..PLACES).map(|index| [&start[..], &[at(index)]].concat()))
                .collect();
        }
        let offset = self.each(body, |name, axis| format!("({name} - @{axis})"));
        let from_middle = self.each(body, |name, axis| {
            offset_from(name, 0.5 * (extents[axis][0] + extents[axis][1]))
        });
        let distance = Subject::measure(length_of(&from_middle), role::DISTANCE, body, self.points)
            .and_then(Rc::into_inner);
        let distance =
            distance.map(|distance| Rc::new(Subject { text: length_of(&offset), ..distance }));
        if body.len() <= 2 {
            self.add_round(body, &offset, 1.0 + doubt, distance, &[], &places);
        }
    }

    fn add_round(
        &mut self,
        body: &[usize],
        offset: &[String],
        cost: f64,
        distance: Option<Rc<Subject>>,
        centre: &[f64],
        starts: &[Vec<Shape>],
    ) {
        let Some(distance) = distance else { return };
        self.add(
            Family::Radial,
            along(body, offset),
            cost,
            Some((distance.clone(), centre)),
            starts,
        );
        if let Some(parts) = across(body, offset) {
            self.add(Family::Swirl, parts, cost + 2.0, Some((distance, centre)), starts);
        }
    }

    fn add_pair(&mut self, first: &[usize], second: &[usize]) {
        let others = self.each(second, |name, _| name.to_owned());
        let gap = |primes| {
            self.each(first, |name, axis| {
                format!("({} - {})", primed(name, primes), primed(&others[axis], primes))
            })
        };
        let (offset, closing) = (gap(0), gap(1));
        let owners = [first, second].concat();
        let Some(distance) =
            Subject::measure(length_of(&offset), role::DISTANCE, &owners, self.points)
        else {
            return;
        };
        let has_inertia = self.chart.has_inertia(&owners);
        for (vector, cost) in
            [(offset, 0.0)].into_iter().chain(has_inertia.then_some((closing, 2.0)))
        {
            let reaction = |ratio: &str| -> Vec<Part> {
                let opposed = along(second, &vector)
                    .into_iter()
                    .map(|(equation, _, text)| (equation, true, format!("{ratio}{text}")));
                along(first, &vector).into_iter().chain(opposed).collect()
            };
            let mut add = |parts, extra: f64, shapes: Vec<Shape>| {
                self.add(
                    Family::Pair,
                    parts,
                    cost + extra,
                    Some((distance.clone(), &[])),
                    &[shapes],
                )
            };
            add(along(first, &vector), 1.0, Vec::new());
            add(along(second, &vector), 1.0, Vec::new());
            add(reaction(""), 0.5, Vec::new());
            add(reaction("@0 * "), 0.0, vec![Shape::new(Kind::Ratio, 1.0, 3.0)]);
        }
        if has_inertia {
            let velocity = self.each(&owners, |name, _| primed(name, 1));
            self.add(Family::Velocity, along(&owners, &velocity), 0.5, None, &[Vec::new()]);
        }
    }

    fn add(
        &mut self,
        family: Family,
        parts: Vec<Part>,
        cost: f64,
        round: Option<(Rc<Subject>, &[f64])>,
        starts: &[Vec<Shape>],
    ) {
        // On a line these are plain products of the state, which should be written as such.
        let is_pair_on_line = family == Family::Pair
            && round.as_ref().is_some_and(|(distance, _)| distance.text.starts_with("abs"));
        let is_plain_product = (is_pair_on_line && !self.chart.is_filmed(parts[0].0))
            || (parts.len() == 1 && matches!(family, Family::Radial | Family::Velocity));
        let cost = if is_plain_product { cost + 2.0 } else { cost };
        let key = parts
            .iter()
            .map(|(equation, negated, text)| {
                format!("[{equation}{}{text}]", if *negated { '-' } else { '+' })
            })
            .collect();
        let component = |(equation, negated, text): Part| Component {
            equation,
            negated,
            text: if text.is_empty() { text } else { format!("* {text}") },
        };
        let centre = round.as_ref().map_or(Vec::new(), |(_, centre)| centre.to_vec());
        let (components, distance) =
            (parts.into_iter().map(component).collect(), round.map(|(distance, _)| distance));
        let form = Rc::new(DirectionForm { key, components, distance, centre, family, cost });
        self.found.extend(
            starts.iter().map(|shapes| Direction { form: form.clone(), shapes: shapes.clone() }),
        );
    }

    /// A text for each coordinate of a body, from its name and its axis.
    fn each(&self, body: &[usize], text: impl Fn(&str, usize) -> String) -> Vec<String> {
        body.iter()
            .enumerate()
            .map(|(axis, &index)| text(&self.chart.coordinates[index].name, axis))
            .collect()
    }
}

fn along(body: &[usize], vector: &[String]) -> Vec<Part> {
    body.iter().zip(vector).map(|(&equation, text)| (equation, false, text.clone())).collect()
}

/// The vector turned a quarter turn, if the body moves in a plane.
fn across(body: &[usize], vector: &[String]) -> Option<Vec<Part>> {
    let &[x, y] = body else { return None };
    Some(vec![(x, true, vector[1].clone()), (y, false, vector[0].clone())])
}
