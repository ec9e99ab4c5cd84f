//! States that are not observed themselves, but as a point on a circle or on another scale.

use std::f64::consts::{FRAC_PI_2, TAU};

use sealab_sdk::law::Dataset;
use sealab_sdk::{Brief, Values};

use super::origin::{control, first_state};
use super::{Chart, Coordinate, Start};
use crate::linear::least_squares;
use crate::summary::{deviation, mean, scatter, trust};
use crate::text::primed;

/// A view holds if it misses by less than this share of the readings' spread.
const MAX_MISS: f64 = 0.15;
/// A velocity at the start is compared as the distance that it covers in this time.
const MOMENT: f64 = 0.1;

#[derive(Clone)]
pub struct View {
    pub state: String,
    form: Form,
}

/// Fields that are not said to be otherwise are the names of constants.
#[derive(Clone)]
enum Form {
    Scale {
        observed: String,
        zero: String,
        unit: String,
    },
    Circle {
        /// The observed names.
        point: [String; 2],
        /// Constants, or the observed names of another body.
        centre: [String; 2],
        radius: String,
        /// A control that multiplies the radius.
        length: Option<String>,
        turn: Turn,
    },
}

/// How a state becomes an angle, which is counted from straight down.
#[derive(Clone, Copy)]
struct Turn {
    sign: f64,
    in_degrees: bool,
    quarters: usize,
}

/// A circle through a body's readings.
struct Circle {
    centre: [f64; 2],
    pivot: Option<[String; 2]>,
    radius: f64,
    length: Option<String>,
    miss: f64,
}

impl Chart {
    /// Replaces observed names that do not start by states that do, if the readings link them all.
    pub(super) fn through_views(
        mut self,
        brief: &Brief,
        start: &Start,
        data: &[Dataset],
    ) -> Option<Self> {
        let is_loose = |name: &str| start.order_of(name).is_none();
        let mut free: Vec<&String> = start.unobserved(brief).collect();
        // Helpers of the start have no velocity, so a state that has one is preferred.
        free.sort_by_key(|name| std::cmp::Reverse(start.order_of(name)));
        let pairs = brief
            .bodies
            .values()
            .map(|body| body.observables().map(String::from).collect::<Vec<_>>());
        let mut points: Vec<[String; 2]> = pairs
            .chain([brief.observe.clone()])
            .filter_map(|names| names.try_into().ok())
            .collect();
        points.dedup();
        for point in points.iter().filter(|point| point.iter().all(|name| is_loose(name))) {
            if let Some(view) = self.circle(point, &points, &free, start, data) {
                free.retain(|name| **name != view.state);
                self.adopt(view, point, start);
            }
        }
        for observed in brief.observe.iter().filter(|name| is_loose(name)) {
            if self.coordinates.iter().any(|coordinate| coordinate.name == *observed) {
                let view = self.scale(observed, &free, start, data)?;
                free.retain(|name| **name != view.state);
                self.adopt(view, std::slice::from_ref(observed), start);
            }
        }
        Some(self)
    }

    fn adopt(&mut self, view: View, observed: &[String], start: &Start) {
        self.coordinates.retain(|coordinate| !observed.contains(&coordinate.name));
        self.coordinates.push(Coordinate {
            name: view.state.clone(),
            order: start.order_of(&view.state).unwrap_or(1),
            middle: None,
        });
        self.views.push(view);
    }

    fn scale(
        &mut self,
        observed: &str,
        states: &[&String],
        start: &Start,
        data: &[Dataset],
    ) -> Option<View> {
        let firsts: Vec<[f64; 2]> =
            data.iter().map(|dataset| first_state(dataset, &dataset.values[observed])).collect();
        let read: Vec<usize> =
            (0..data.len()).filter(|&clip| firsts[clip][0].is_finite()).collect();
        let line = |state: &&String| {
            let primes = 0..start.order_of(state)?;
            let rows = || {
                primes.clone().flat_map(|primes| {
                    read.iter().map(move |&clip| (primes, clip, MOMENT.powi(primes as i32)))
                })
            };
            let given = |(primes, clip, weight): (usize, usize, f64)| {
                Some(weight * start.values.get(&primed(state, primes))?[clip])
            };
            let columns = [
                rows().map(|(primes, ..)| f64::from(primes == 0)).collect(),
                rows().map(given).collect::<Option<_>>()?,
            ];
            let (line, squares) = least_squares(
                &columns,
                &rows()
                    .map(|(primes, clip, weight)| weight * firsts[clip][primes])
                    .collect::<Vec<_>>(),
            );
            (line[1] != 0.0)
                .then(|| ((squares / rows().count() as f64).sqrt(), (*state).clone(), line))
        };
        let (miss, state, line) =
            states.iter().filter_map(line).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let spread =
            deviation(data.iter().flat_map(|dataset| dataset.values[observed].iter().copied()));
        let (zero, unit) = (
            self.constant(&format!("{observed}_zero"), line[0]),
            self.constant(&format!("{observed}_unit"), line[1]),
        );
        (miss < MAX_MISS * spread)
            .then(|| View { state, form: Form::Scale { observed: observed.into(), zero, unit } })
    }

    fn circle(
        &mut self,
        point: &[String; 2],
        points: &[[String; 2]],
        states: &[&String],
        start: &Start,
        data: &[Dataset],
    ) -> Option<View> {
        let pivots =
            std::iter::once(None).chain(points.iter().filter(|other| *other != point).map(Some));
        let lengths = || std::iter::once(None).chain(self.controls.keys().map(Some));
        let circles = pivots
            .flat_map(|pivot| lengths().map(move |length| Circle::fit(point, pivot, length, data)));
        // A circle that needs a control must be clearly better.
        let doubt = |circle: &Circle| circle.miss * if circle.length.is_some() { 1.3 } else { 1.0 };
        let circle = circles
            .filter(|circle| circle.miss.is_finite())
            .min_by(|a, b| doubt(a).total_cmp(&doubt(b)))?;
        let spread = point
            .iter()
            .map(|name| {
                deviation(data.iter().flat_map(|dataset| dataset.values[name].iter().copied()))
            })
            .fold(0.0, f64::hypot);

        let first_angle = |dataset: &Dataset| {
            first_state(
                dataset,
                &angles(&offsets(point, circle.pivot.as_ref(), circle.centre, dataset), 0.0),
            )
        };
        let firsts: Vec<[f64; 2]> = data.iter().map(first_angle).collect();
        let turns = (0..16).map(|bits| Turn {
            sign: [1.0, -1.0][bits / 8],
            in_degrees: bits & 4 > 0,
            quarters: bits & 3,
        });
        let miss = |state: &str, turn: Turn| {
            let given = |primes, clip: usize| {
                start.values.get(&primed(state, primes)).map(|values| values[clip] * turn.unit())
            };
            let square = |(clip, [angle, rate]): (usize, &[f64; 2])| {
                let off = given(0, clip).unwrap_or(f64::NAN) + turn.zero() - angle;
                (off - TAU * (off / TAU).round()).powi(2)
                    + given(1, clip).map_or(0.0, |own| (MOMENT * (own - rate)).powi(2))
            };
            mean(firsts.iter().enumerate().map(square)).sqrt()
        };
        let matches = states.iter().flat_map(|state| turns.clone().map(move |turn| (*state, turn)));
        let (off, state, turn) = matches
            .map(|(state, turn)| (miss(state, turn), state, turn))
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        if !(circle.miss < MAX_MISS * spread && off < 2.0 * MAX_MISS) {
            return None;
        }
        let centre = circle.pivot.unwrap_or_else(|| {
            [0, 1].map(|axis| self.constant(&format!("{}_pivot", point[axis]), circle.centre[axis]))
        });
        let radius = self.constant("radius", circle.radius);
        Some(View {
            state: state.clone(),
            form: Form::Circle {
                point: point.clone(),
                centre,
                radius,
                length: circle.length,
                turn,
            },
        })
    }
}

impl View {
    pub fn statements(&self) -> Vec<String> {
        let state = &self.state;
        match &self.form {
            Form::Scale { observed, zero, unit } => {
                vec![format!("{observed} = {zero} + {unit} * {state}")]
            }
            Form::Circle { point, centre, radius, length, turn } => {
                let angle =
                    if turn.in_degrees { format!("{state} * pi / 180") } else { state.clone() };
                let radius = length
                    .iter()
                    .fold(radius.clone(), |radius, length| format!("{radius} * {length}"));
                // x is the sine of the whole angle, and y the sine of a quarter turn less.
                let statement = |axis: usize| {
                    let quarters = (turn.quarters + 3 * axis) % 4;
                    let is_negative =
                        (quarters >= 2) != (quarters.is_multiple_of(2) && turn.sign < 0.0);
                    let (sign, function) =
                        (if is_negative { '-' } else { '+' }, ["sin", "cos"][quarters % 2]);
                    format!(
                        "{} = {} {sign} {radius} * {function}({angle})",
                        point[axis], centre[axis]
                    )
                };
                vec![statement(0), statement(1)]
            }
        }
    }

    /// The state that each reading stands for.
    pub fn invert(&self, dataset: &Dataset, constants: &Values) -> Vec<f64> {
        match &self.form {
            Form::Scale { observed, zero, unit } => dataset.values[observed]
                .iter()
                .map(|value| (value - constants[zero]) / constants[unit])
                .collect(),
            Form::Circle { point, centre, turn, .. } => {
                let pivot = Some(centre).filter(|centre| dataset.values.contains_key(&centre[0]));
                let place =
                    centre.each_ref().map(|name| constants.get(name).copied().unwrap_or(0.0));
                angles(&offsets(point, pivot, place, dataset), turn.zero())
                    .into_iter()
                    .map(|angle| (angle - turn.zero()) / turn.unit())
                    .collect()
            }
        }
    }
}

impl Turn {
    fn unit(self) -> f64 {
        if self.in_degrees { self.sign.to_radians() } else { self.sign }
    }

    fn zero(self) -> f64 {
        self.quarters as f64 * FRAC_PI_2
    }
}

impl Circle {
    /// Gauss-Newton on the distances from the circle, from the centre that algebra gives.
    fn fit(
        point: &[String; 2],
        pivot: Option<&[String; 2]>,
        length: Option<&String>,
        data: &[Dataset],
    ) -> Self {
        let of_clip = |dataset: &Dataset| {
            let length = length.map_or(1.0, |name| control(dataset, name));
            offsets(point, pivot, [0.0; 2], dataset)
                .into_iter()
                .filter(|[x, y]| (x + y).is_finite())
                .map(move |[x, y]| [x, y, length])
        };
        let rows: Vec<[f64; 3]> = data.iter().flat_map(of_clip).collect();
        let column =
            |value: &dyn Fn(&[f64; 3]) -> f64| rows.iter().map(value).collect::<Vec<f64>>();
        let linear = [
            column(&|row| 2.0 * row[0]),
            column(&|row| 2.0 * row[1]),
            column(&|_| 1.0),
            column(&|row| row[2] * row[2]),
        ];
        let (algebraic, _) =
            least_squares(&linear, &column(&|row| row[0] * row[0] + row[1] * row[1]));
        let moves = f64::from(pivot.is_none());
        let (mut centre, mut radius, mut miss) =
            ([moves * algebraic[0], moves * algebraic[1]], 0.0, f64::INFINITY);
        for _ in 0..8 {
            let distance = |row: &[f64; 3]| (row[0] - centre[0]).hypot(row[1] - centre[1]);
            let root =
                |row: &[f64; 3]| trust((distance(row) - radius * row[2]) / miss.max(1e-9)).sqrt();
            let toward = |axis: usize| {
                column(&|row| moves * root(row) * (row[axis] - centre[axis]) / distance(row))
            };
            let (step, _) = least_squares(
                &[column(&|row| root(row) * row[2]), toward(0), toward(1)],
                &column(&|row| root(row) * distance(row)),
            );
            (radius, centre) = (step[0], [centre[0] + step[1], centre[1] + step[2]]);
            miss = scatter(
                rows.iter()
                    .map(|row| (row[0] - centre[0]).hypot(row[1] - centre[1]) - radius * row[2]),
            );
        }
        Self { centre, pivot: pivot.cloned(), radius, length: length.cloned(), miss }
    }
}

/// A point's readings less a fixed centre, and less those of a pivot if it has one.
fn offsets(
    point: &[String; 2],
    pivot: Option<&[String; 2]>,
    centre: [f64; 2],
    dataset: &Dataset,
) -> Vec<[f64; 2]> {
    let offset = |row: usize, axis: usize| {
        dataset.values[&point[axis]][row]
            - centre[axis]
            - pivot.map_or(0.0, |pivot| dataset.values[&pivot[axis]][row])
    };
    (0..dataset.trial.rows()).map(|row| [offset(row, 0), offset(row, 1)]).collect()
}

/// Angles from straight down that start near `last`, and count whole turns.
fn angles(offsets: &[[f64; 2]], mut last: f64) -> Vec<f64> {
    let unwind = |[x, y]: &[f64; 2]| {
        let angle = x.atan2(-y);
        let angle = angle + TAU * ((last - angle) / TAU).round();
        // Halfway only, so that one wild reading cannot add a turn.
        last += if angle.is_finite() { 0.5 * (angle - last) } else { 0.0 };
        angle
    };
    offsets.iter().map(unwind).collect()
}
