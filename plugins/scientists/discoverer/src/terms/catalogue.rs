//! The terms that a search may add, and the variants of a term that it has.

use std::rc::Rc;

use super::directions::{Family, directions};
use super::recipes::{factors_of, role};
use super::subjects::{DISTANCE, Subject, subjects};
use super::{Direction, Factor, Kind, Shape, Term};
use crate::chart::Chart;
use crate::screen::Points;

const MAX_FACTORS: usize = 7;
/// A recording cannot be repeated elsewhere to expose a factor that only mimics its errors.
const RECORDED_SURCHARGE: f64 = 1.5;
/// The most products of states that one equation is offered.
const MAX_MONOMIALS: usize = 60;
/// What an unmarked centre is first tried with. Variants lead from these to the rest.
const WELLS: [&str; 2] = ["/ hypot({r}, $0)^3", "* exp(-({r} / $0)^2)"];

const SATURATIONS: [&str; 2] = ["/ (Z + $0)", "/ (Z^2 + $0^2)"];

pub struct Catalogue {
    directions: Vec<Direction>,
    subjects: Vec<(Rc<Subject>, Vec<Factor>)>,
    /// The coordinates of each moving body.
    bodies: Vec<Vec<usize>>,
    surcharge: f64,
}

impl Catalogue {
    pub fn new(chart: &Chart, points: &Points) -> Self {
        let surcharge = if chart.is_recorded { RECORDED_SURCHARGE } else { 0.0 };
        let subjects = subjects(chart, points)
            .into_iter()
            .map(|subject| (subject.clone(), factors_of(&subject, surcharge)));
        Self {
            directions: directions(chart, points),
            subjects: subjects.collect(),
            bodies: chart.bodies.clone(),
            surcharge,
        }
    }

    /// Every term that may be added to these equations.
    pub fn terms(&self, equations: &[usize]) -> Vec<Term> {
        let mut terms = Vec::new();
        for direction in self
            .directions
            .iter()
            .filter(|direction| Term::new(direction, []).lies_within(equations))
        {
            let products = match direction.form.family {
                Family::Axis => self.on_axis(direction),
                Family::Shared => continue,
                Family::Velocity | Family::Crossed => singly(self.factors(direction, role::SPEED)),
                Family::Radial | Family::Swirl | Family::Pair => {
                    by_distance(direction, self.of_distance(direction))
                }
            };
            terms.extend(products.into_iter().map(|factors| Term::new(direction, factors)));
        }
        // A dial with a wide range hides its term from a search that tries the term alone.
        let dials = self.subjects.iter().filter(|(subject, _)| subject.role == role::DIAL);
        let is_plain = |term: &&Term| term.shapes().count() == 0 && term.factors.len() <= 1;
        let powers = dials.flat_map(|(subject, factors)| {
            let is_simple = |factor: &&Factor| {
                ["* ", "/ "].iter().any(|sign| factor.form.key == format!("{sign}{}", subject.text))
            };
            factors.iter().filter(is_simple)
        });
        let dialled: Vec<Term> = powers
            .flat_map(|power| terms.iter().filter(is_plain).filter_map(|term| term.times(power)))
            .collect();
        terms.extend(dialled);
        terms
    }

    /// Whole polynomials of rising degree, from which a search can work backward. Those of higher
    /// degree are linear in the velocities, if they would otherwise be too long.
    pub fn polynomials(&self, equations: &[usize], max_terms: usize) -> Vec<Vec<Term>> {
        let in_each = |products: Vec<Vec<Factor>>| -> Option<Vec<Term>> {
            let terms = equations.iter().flat_map(|&equation| {
                products
                    .iter()
                    .map(move |factors| Term::new(&self.directions[equation], factors.clone()))
            });
            (products.len() * equations.len() <= max_terms).then(|| terms.collect())
        };
        let of_degree = |degree| {
            let velocities = self.monomials(role::VELOCITY, 1).split_off(1);
            in_each(self.monomials(role::STATE, degree)).or_else(|| {
                in_each(
                    [self.monomials(role::STATE & !role::VELOCITY, degree), velocities].concat(),
                )
            })
        };
        (1..=3).filter_map(of_degree).collect()
    }

    /// One term in which every positive input has a free exponent.
    pub fn power_law(&self, equation: usize) -> Term {
        let free_power = |(subject, factors): &(Rc<Subject>, Vec<Factor>)| {
            let mut factor = factors
                .iter()
                .find(|factor| factor.form.is_power && factor.shapes.len() == 1)?
                .clone();
            factor.shapes[0].value = 0.0;
            (subject.role == role::LEVEL && subject.low > 0.0).then_some(factor)
        };
        Term::new(&self.directions[equation], self.subjects.iter().filter_map(free_power))
    }

    /// The terms that differ from this one by one factor, or by its direction.
    pub fn variants(&self, term: &Term, equations: &[usize]) -> Vec<Term> {
        let mut offered = self.factors(&term.direction, u16::MAX);
        offered.extend(self.of_distance(&term.direction));
        let mut variants: Vec<Term> = offered
            .iter()
            .filter(|factor| is_whole(factor))
            .filter_map(|factor| term.times(factor))
            .collect();
        for (index, old) in term.factors.iter().enumerate() {
            let mut rest = term.clone();
            rest.factors.remove(index);
            let mut siblings: Vec<Factor> = offered
                .iter()
                .filter(|new| new.form.subject == old.form.subject)
                .map(|new| inherit(new, old))
                .collect();
            siblings.dedup_by(|a, b| {
                Rc::ptr_eq(&a.form, &b.form)
                    && a.shapes.iter().zip(&b.shapes).all(|(a, b)| a.value == b.value)
            });
            variants.extend(
                siblings
                    .iter()
                    .filter(|factor| is_whole(factor))
                    .filter_map(|factor| rest.times(factor)),
            );
            variants.push(rest);
        }
        let redirected = self
            .redirections(term)
            .into_iter()
            .map(|direction| Term::new(&direction, term.factors.clone()));
        variants.extend(redirected.filter(|term| term.lies_within(equations)));
        variants
    }

    fn on_axis(&self, direction: &Direction) -> Vec<Vec<Factor>> {
        let degree = (1..=3)
            .rev()
            .find(|&degree| self.monomials(role::STATE, degree).len() <= MAX_MONOMIALS)
            .unwrap_or(1);
        let mut products = self.monomials(role::STATE, degree);
        let alone = self.factors(direction, !(role::SPEED | role::SETTING));
        // With no shapes to fit, products of two are cheap enough to try outright.
        let levels = self.factors(direction, role::LEVEL);
        let plain: Vec<&Factor> = levels
            .iter()
            .filter(|factor| {
                factor.shapes.is_empty() && factor.form.cost <= 3.5 + 2.0 * self.surcharge
            })
            .collect();
        for (index, a) in plain.iter().enumerate().filter(|_| plain.len() <= 32) {
            let partners = plain[..index].iter().filter(|b| {
                !(a.form.is_power && b.form.is_power && a.form.subject == b.form.subject)
            });
            products.extend(partners.map(|&b| vec![(*a).clone(), b.clone()]));
        }
        // A saturating rate looks little like its numerator, so a search would not grow into it.
        let saturations = levels.iter().filter(|factor| {
            SATURATIONS
                .iter()
                .any(|shape| factor.form.key == shape.replace('Z', &factor.form.subject))
        });
        for saturation in saturations.filter(|_| degree == 3) {
            products.extend(
                self.monomials(role::STATE, 2)
                    .into_iter()
                    .skip(1)
                    .map(|numerator| [numerator, vec![saturation.clone()]].concat()),
            );
        }
        products.extend(singly(alone));
        let mut seen = std::collections::HashSet::new();
        products.retain(|factors| {
            factors.iter().any(|factor| !factor.shapes.is_empty())
                || seen.insert(Term::new(direction, factors.clone()).key())
        });
        products
    }

    /// Products of the states in these roles, up to this degree.
    fn monomials(&self, roles: u16, degree: usize) -> Vec<Vec<Factor>> {
        let states = self.subjects.iter().filter(|(subject, _)| subject.role & roles != 0);
        let mut products = vec![(0, Vec::new())];
        for (_, powers) in states {
            for (so_far, factors) in products.clone() {
                let raised = (1..=degree - so_far).map(|power| {
                    (so_far + power, [&factors[..], &powers[power - 1..power]].concat())
                });
                products.extend(raised);
            }
        }
        products.into_iter().map(|(_, factors)| factors).collect()
    }

    /// The factors of the subjects in these roles. Another body's state enters by powers alone.
    fn factors(&self, direction: &Direction, roles: u16) -> Vec<Factor> {
        let moved = |owner: &usize| {
            let together = |equation: usize| {
                equation == *owner
                    || self
                        .bodies
                        .iter()
                        .any(|body| body.contains(owner) && body.contains(&equation))
            };
            direction.form.components.iter().any(|component| together(component.equation))
        };
        let suited = self.subjects.iter().filter(|(subject, _)| subject.role & roles != 0);
        suited
            .flat_map(|(subject, factors)| {
                let is_near = subject.role & (role::LEVEL | role::COMPOUND) != 0
                    || subject.owners.iter().all(moved);
                factors.iter().filter(move |factor| {
                    is_near || (factor.form.is_power && subject.role != role::SPEED)
                })
            })
            .cloned()
            .collect()
    }

    fn of_distance(&self, direction: &Direction) -> Vec<Factor> {
        direction
            .form
            .distance
            .iter()
            .flat_map(|distance| factors_of(distance, self.surcharge))
            .collect()
    }

    /// Other directions that suit a term's factors. An unmarked centre starts where the old one is.
    fn redirections(&self, term: &Term) -> Vec<Direction> {
        let old = &term.direction;
        let needs_distance = term.factors.iter().any(|factor| factor.form.subject == DISTANCE);
        let is_round =
            |direction: &Direction| matches!(direction.form.family, Family::Radial | Family::Swirl);
        let place = |direction: &Direction| match direction.shapes.is_empty() {
            true => direction.form.centre.clone(),
            false => direction.shapes.iter().map(|shape| shape.value).collect(),
        };
        let mut found: Vec<Direction> = Vec::new();
        for new in
            self.directions.iter().filter(|new| !needs_distance || new.form.distance.is_some())
        {
            let mut new = new.clone();
            if is_round(&new) && !new.shapes.is_empty() {
                if !is_round(old)
                    || found.last().is_some_and(|last| Rc::ptr_eq(&last.form, &new.form))
                {
                    continue;
                }
                new.shapes.iter_mut().zip(place(old)).for_each(|(shape, place)| shape.set(place));
            }
            found.push(new);
        }
        found
    }
}

impl Term {
    /// Nothing if the product would repeat a factor, or be too long.
    fn times(&self, factor: &Factor) -> Option<Self> {
        let (new, clashes) = (&factor.form, |old: &Factor| {
            old.form.key == factor.form.key
                || (old.form.is_power
                    && factor.form.is_power
                    && old.form.subject == factor.form.subject)
        });
        let fits = self.factors.len() < MAX_FACTORS
            && (new.subject != DISTANCE || self.direction.form.distance.is_some());
        (fits && !self.factors.iter().any(clashes))
            .then(|| Self::new(&self.direction, self.factors.iter().chain([factor]).cloned()))
    }
}

fn by_distance(direction: &Direction, factors: Vec<Factor>) -> Vec<Vec<Factor>> {
    let keyed =
        |key: &'static str| factors.iter().filter(move |factor| factor.form.key == key).cloned();
    if direction.shapes.iter().any(|shape| shape.kind == Kind::Place) {
        return WELLS
            .into_iter()
            .filter_map(|key| keyed(key).next_back())
            .map(|well| vec![well])
            .collect();
    }
    let powers = ["/ {r}", "/ {r}^2", "/ {r}^3"].into_iter().flat_map(keyed);
    let screened = powers
        .flat_map(|power| keyed("* exp(-{r} / $0)").map(move |screen| vec![power.clone(), screen]));
    let ripples = keyed("/ {r}")
        .flat_map(|unit| keyed("* sin($0 * {r} + $1)").map(move |wave| vec![unit.clone(), wave]));
    screened.chain(ripples).chain(singly(factors.clone())).collect()
}

/// The empty product, and each factor alone.
fn singly(factors: Vec<Factor>) -> Vec<Vec<Factor>> {
    std::iter::once(Vec::new())
        .chain(factors.into_iter().filter(is_whole).map(|factor| vec![factor]))
        .collect()
}

fn is_whole(factor: &Factor) -> bool {
    factor.shapes.iter().all(|shape| !shape.value.is_nan())
}

/// A factor that takes over the frequency of the one that it replaces.
fn inherit(new: &Factor, old: &Factor) -> Factor {
    let mut heir = new.clone();
    let is_frequency = |shape: &Shape| shape.kind == Kind::Frequency;
    if let Some((own, fitted)) = heir
        .shapes
        .iter_mut()
        .find(|shape| is_frequency(shape))
        .zip(old.shapes.iter().find(|shape| is_frequency(shape)))
    {
        own.set(fitted.value);
    }
    heir
}
