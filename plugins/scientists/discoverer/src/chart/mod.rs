//! A choice of the states that a law is about, and of how they are seen and how they start.
//!
//! The brief's `start` tells which states there are. Where the observed names are not among them,
//! the link is learned from the readings.

mod origin;
mod start;
mod view;

use std::collections::BTreeMap;

use sealab_sdk::law::Dataset;
use sealab_sdk::{Body, Brief, Coordinate as Place, FRAME_HEIGHT, FRAME_WIDTH, Values};

use crate::recordings::is_recorded;
use crate::screen::Compiled;
use crate::text::Namer;
pub use origin::control;
use start::Start;
use view::View;

const FRAME_MIDDLE: [f64; 2] = [FRAME_WIDTH as f64 / 2.0, FRAME_HEIGHT as f64 / 2.0];

#[derive(Clone)]
pub struct Coordinate {
    pub name: String,
    /// 2 if a law gives its acceleration, 1 its rate, and 0 its value.
    pub order: usize,
    /// The middle of the frame along it, if it is in pixels.
    pub middle: Option<f64>,
}

#[derive(Clone)]
pub struct Chart {
    pub coordinates: Vec<Coordinate>,
    /// The coordinates that form each vector: a body's place, or a guess at one.
    pub bodies: Vec<Vec<usize>>,
    /// Each control, and whether the start uses it.
    pub controls: BTreeMap<String, bool>,
    pub is_timed: bool,
    /// Whether the readings were recorded elsewhere, from starts that nobody chose.
    pub is_recorded: bool,
    /// How observed names that are no coordinates follow from them.
    views: Vec<View>,
    /// Initial values that the brief does not give.
    pub start: Vec<String>,
    /// Guesses of the constants in the views and the start.
    pub constants: Values,
    /// For each experiment, each coordinate's initial value and velocity. Empty if any is unknown.
    pub known_starts: Vec<Vec<[f64; 2]>>,
    /// Every name in use.
    pub namer: Namer,
    pub compiled: Compiled,
    fixed_bodies: Vec<[f64; 2]>,
}

impl Chart {
    /// The charts that the brief allows, the most likely first.
    pub fn all(brief: &Brief, data: &[Dataset]) -> Vec<Self> {
        let start = Start::new(brief, data);
        let plain = |order: &dyn Fn(&str) -> usize| {
            Self::of_observed(brief, &start, order).completed(brief, &start, data)
        };
        if brief.is_static {
            return vec![plain(&|_| 0)];
        }
        let given = |name: &str| start.order_of(name);
        let mut charts = Vec::new();
        if brief.observe.iter().all(|name| given(name).is_some()) {
            charts.push(plain(&|name| given(name).unwrap_or(1)));
            if brief.observe.iter().any(|name| given(name) == Some(1)) {
                charts.push(plain(&|_| 2));
            }
            // A start with states of its own suggests that they are velocities.
            if start.unobserved(brief).next().is_some() {
                charts.reverse();
            }
        } else {
            let viewed = Self::of_observed(brief, &start, &|name| given(name).unwrap_or(2))
                .through_views(brief, &start, data);
            charts.extend(viewed.map(|chart| chart.completed(brief, &start, data)));
            let orders = if start.unobserved(brief).next().is_some() { [2, 1] } else { [1, 2] };
            charts.extend(orders.map(|order| plain(&|name| given(name).unwrap_or(order))));
            if start.names().next().is_none() && !charts[0].is_recorded {
                charts.push(plain(&|_| 0));
            }
        }
        charts
    }

    /// The same for charts whose laws can stand in for each other.
    pub fn key(&self) -> String {
        self.coordinates
            .iter()
            .map(|coordinate| format!("{}{} ", coordinate.name, coordinate.order))
            .collect()
    }

    pub fn is_formula(&self) -> bool {
        self.coordinates.iter().all(|coordinate| coordinate.order == 0)
    }

    pub fn has_inertia(&self, coordinates: &[usize]) -> bool {
        coordinates.iter().all(|&index| self.coordinates[index].order == 2)
    }

    pub fn is_filmed(&self, coordinate: usize) -> bool {
        self.coordinates[coordinate].middle.is_some()
    }

    /// Whether these coordinates are filmed or have inertia, as the parts of a place do.
    pub fn is_vector(&self, body: &[usize]) -> bool {
        self.has_inertia(body) || body.iter().all(|&index| self.is_filmed(index))
    }

    /// Definitions of the observed names that are no coordinates.
    pub fn views(&self) -> impl Iterator<Item = String> {
        self.views.iter().flat_map(View::statements)
    }

    /// The readings of each coordinate, given the chart's constants.
    pub fn coordinates_in(&self, dataset: &Dataset, constants: &Values) -> Vec<Vec<f64>> {
        let readings = |coordinate: &Coordinate| match self
            .views
            .iter()
            .find(|view| view.state == coordinate.name)
        {
            Some(view) => view.invert(dataset, constants),
            None => dataset.values[&coordinate.name].0.clone(),
        };
        self.coordinates.iter().map(readings).collect()
    }

    /// The marked places in a body's own space, each with the cost of choosing it.
    pub fn centres(&self, body: &[usize]) -> Vec<(Vec<f64>, f64)> {
        let middles: Option<Vec<f64>> =
            body.iter().map(|&index| self.coordinates[index].middle).collect();
        let mut centres = vec![(middles.clone().unwrap_or(vec![0.0; body.len()]), 0.5)];
        if let Some(middles) = middles {
            let along = |fixed: &[f64; 2]| {
                middles
                    .iter()
                    .map(|middle| fixed[usize::from(*middle != FRAME_MIDDLE[0])])
                    .collect()
            };
            centres.splice(..0, self.fixed_bodies.iter().map(|fixed| (along(fixed), 0.0)));
        }
        let starts: Vec<Vec<f64>> = self
            .known_starts
            .iter()
            .map(|start| body.iter().map(|&index| start[index][0]).collect())
            .collect();
        if starts.len() > 1 && starts.iter().all(|start| *start == starts[0]) {
            centres.push((starts[0].clone(), 2.0));
        }
        let mut seen = Vec::new();
        centres.retain(|(centre, _)| !seen.contains(centre) && (seen.push(centre.clone()), true).1);
        centres
    }

    /// Whether a fixed body stands at this centre.
    pub fn is_marked(&self, body: &[usize], place: &[f64]) -> bool {
        self.centres(body).iter().any(|(centre, cost)| centre == place && *cost == 0.0)
    }

    /// Sets of equations that share no terms, if no body acts on another.
    pub fn blocks(&self) -> Vec<Vec<usize>> {
        let mut blocks: Vec<Vec<usize>> = Vec::new();
        for block in self
            .bodies
            .iter()
            .filter(|body| self.is_vector(body))
            .cloned()
            .chain((0..self.coordinates.len()).map(|index| vec![index]))
        {
            if !blocks.iter().flatten().any(|taken| block.contains(taken)) {
                blocks.push(block);
            }
        }
        blocks
    }

    fn of_observed(brief: &Brief, start: &Start, order: &dyn Fn(&str) -> usize) -> Self {
        let middle = |name: &str| {
            let along = |body: &Body| {
                [&body.x, &body.y].iter().position(|place| place.observable() == Some(name))
            };
            brief.bodies.values().find_map(along).map(|axis| FRAME_MIDDLE[axis])
        };
        let coordinate = |name: &String| Coordinate {
            name: name.clone(),
            order: order(name),
            middle: middle(name),
        };
        let fixed = |body: &Body| match (&body.x, &body.y) {
            (Place::Fixed(x), Place::Fixed(y)) => Some([*x, *y]),
            _ => None,
        };
        Self {
            coordinates: brief.observe.iter().map(coordinate).collect(),
            bodies: Vec::new(),
            controls: brief.controls.keys().map(|name| (name.clone(), start.uses(name))).collect(),
            is_timed: !brief.is_static,
            is_recorded: is_recorded(brief),
            views: Vec::new(),
            start: Vec::new(),
            constants: start.constants.clone(),
            known_starts: Vec::new(),
            namer: Namer(
                brief
                    .observe
                    .iter()
                    .chain(brief.controls.keys())
                    .cloned()
                    .chain(start.names())
                    .collect(),
            ),
            compiled: Compiled::default(),
            fixed_bodies: brief.bodies.values().filter_map(fixed).collect(),
        }
    }

    fn completed(mut self, brief: &Brief, start: &Start, data: &[Dataset]) -> Self {
        let index =
            |name: &str| self.coordinates.iter().position(|coordinate| coordinate.name == name);
        let filmed = brief
            .bodies
            .values()
            .map(|body| body.observables().filter_map(index).collect::<Vec<_>>());
        let mut bodies: Vec<Vec<usize>> = Vec::new();
        for body in filmed.filter(|body| !body.is_empty()) {
            if !bodies.contains(&body) {
                bodies.push(body);
            }
        }
        // Nothing says which unfilmed coordinates form a vector, so neighbours are tried, and each alone.
        let loose: Vec<usize> = (0..self.coordinates.len())
            .filter(|index| !bodies.iter().flatten().any(|own| own == index))
            .collect();
        let size = if loose.len() == 3 && self.has_inertia(&loose) { 3 } else { 2 };
        bodies.extend(
            loose
                .chunks_exact(size)
                .filter(|_| loose.len() == size || self.has_inertia(&loose))
                .map(<[usize]>::to_vec),
        );
        bodies
            .extend(loose.iter().map(|&index| vec![index]).filter(|alone| self.has_inertia(alone)));
        if !self.is_formula() {
            self.bodies = bodies;
            self.learn_origin(start, data);
        }
        self
    }

    /// Adds a constant with this guess, and gives its name.
    fn constant(&mut self, stem: &str, guess: f64) -> String {
        let name = self.namer.fresh(stem);
        self.constants.insert(name.clone(), guess);
        name
    }
}
