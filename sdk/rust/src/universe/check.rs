//! The rules that every blueprint keeps, whether it comes from a file or from code.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::{Blueprint, Composition, Form};
use crate::law::{Law, MAX_NAMES, Source, is_name};
use crate::{Anchor, Error, Limits, Result};

const MAX_FORMS: usize = 256;
const MAX_FORM_NAME: usize = 1000;
const MAX_BODIES: usize = 64;
const MAX_FURNITURE: usize = 16;
const MAX_FILTERS: usize = 64;
const MAX_SUBSTEPS: u32 = 256;

impl Blueprint {
    /// Refuses a blueprint that cannot make a sound episode, naming the key at fault.
    pub fn check(&self) -> Result<()> {
        require(is_plain_name(&self.name), "name", "must be 1 to 64 letters, digits, `_` or `-`")?;
        require(
            (1..=MAX_SUBSTEPS).contains(&self.substeps),
            "substeps",
            format!("must be 1 to {MAX_SUBSTEPS}"),
        )?;
        self.check_names()?;
        self.check_forms()?;
        self.check_scene()?;
        self.check_tests()?;

        let brief = self.brief(String::new(), Limits::default());
        let most = brief.limits.experiments;
        require(self.design.len() <= most, "design", format!("has more than {most} experiments"))?;
        for (index, experiment) in self.design.iter().enumerate() {
            brief
                .trial(experiment)
                .map_err(|error| error.within(format!("experiment {} of `design`", index + 1)))?;
        }
        Ok(())
    }

    fn check_names(&self) -> Result<()> {
        require(
            (1..=MAX_NAMES).contains(&self.observe.len()),
            "observe",
            format!("must list 1 to {MAX_NAMES} names"),
        )?;
        let mut seen = BTreeSet::new();
        for name in &self.observe {
            if !is_name(name) {
                return Err(Error::invalid(format!(
                    "`observe` holds {name:?}, which is not a plain name"
                ))
                .hint("to observe a velocity or a formula, define it in the law, as in `v = x'`"));
            }
            require(seen.insert(name), "observe", format!("lists `{name}` twice"))?;
            require(
                !self.controls.contains_key(name),
                "observe",
                format!("lists `{name}`, which is a control"),
            )?;
        }
        require(
            self.controls.len() <= MAX_NAMES,
            "controls",
            format!("has more than {MAX_NAMES} entries"),
        )?;
        require(
            !(self.is_static && self.controls.is_empty()),
            "controls",
            "must not be empty in a static universe",
        )?;
        for (name, control) in &self.controls {
            let key = format!("controls.{name}");
            require(is_name(name), &key, "is not a name that a law can use")?;
            require(
                is_range([control.min, control.max]),
                &key,
                "needs a finite `min` that is not above its `max`",
            )?;
        }
        for (name, deviation) in &self.noise {
            self.require_observed(name, "noise")?;
            require(
                deviation.is_finite() && *deviation >= 0.0,
                format!("noise.{name}"),
                "must be 0 or more",
            )?;
        }
        Ok(())
    }

    fn check_forms(&self) -> Result<()> {
        require(
            self.forms.len() <= MAX_FORMS,
            "forms",
            format!("has more than {MAX_FORMS} forms"),
        )?;
        self.forms.iter().try_for_each(|(name, form)| check_ranges(name, form))
    }

    fn check_scene(&self) -> Result<()> {
        require(
            self.bodies.len() <= MAX_BODIES,
            "bodies",
            format!("has more than {MAX_BODIES} entries"),
        )?;
        require(
            !self.is_static || self.bodies.is_empty(),
            "bodies",
            "must be left out of a static universe, which has nothing to film",
        )?;
        require(
            self.bodies.is_empty() || self.bodies.values().any(|body| body.moves()),
            "bodies",
            "has no body with an observed coordinate",
        )?;
        for (name, body) in &self.bodies {
            let key = format!("bodies.{name}");
            body.observables()
                .try_for_each(|observable| self.require_observed(observable, &key))?;
            let placed = [&body.x, &body.y]
                .iter()
                .all(|at| !matches!(at, crate::Coordinate::Fixed(value) if !value.is_finite()));
            require(placed, &key, "needs finite coordinates")?;
            require(
                body.radius.is_none() || body.size.is_none(),
                &key,
                "has both a `radius` and a `size`",
            )?;
            let mut lengths = body.radius.iter().chain(body.size.iter().flatten());
            require(
                lengths.all(|length| (1.0..=300.0).contains(length)),
                &key,
                "must measure 1 to 300 px",
            )?;
        }

        let scenery = &self.scenery;
        let most = scenery.decoys.max(scenery.rails.len()).max(scenery.tethers.len());
        require(
            most <= MAX_FURNITURE,
            "scenery",
            format!("has more than {MAX_FURNITURE} of one thing"),
        )?;
        let mut points: Vec<[f64; 2]> =
            scenery.rails.iter().flat_map(|rail| [rail.from, rail.to]).collect();
        for anchor in scenery.tethers.iter().flat_map(|tether| [&tether.from, &tether.to]) {
            match anchor {
                Anchor::Post(point) => points.push(*point),
                Anchor::Body(name) if self.bodies.contains_key(name) => {}
                Anchor::Body(name) => {
                    return Err(Error::unknown("body", name, self.bodies.keys())
                        .within("`scenery.tethers`"));
                }
            }
        }
        require(
            points.iter().flatten().all(|value| value.is_finite()),
            "scenery",
            "needs finite coordinates",
        )
    }

    fn check_tests(&self) -> Result<()> {
        let plan = &self.tests;
        for (key, seconds) in
            [("tests.seconds", plan.seconds), ("tests.stretch_seconds", plan.stretch_seconds)]
        {
            require(
                (0.5..=Limits::LONGEST_RUN).contains(&seconds),
                key,
                format!("must be 0.5 to {}", Limits::LONGEST_RUN),
            )?;
        }
        for (name, &range) in &plan.stretch {
            if !self.controls.contains_key(name) {
                return Err(
                    Error::unknown("control", name, self.controls.keys()).within("`tests.stretch`")
                );
            }
            require(
                is_range(range),
                format!("tests.stretch.{name}"),
                "must be two finite numbers, the lower first",
            )?;
        }
        for (key, conditions) in
            [("tests.keep", &plan.keep), ("tests.stretch_keep", &plan.stretch_keep)]
        {
            require(
                conditions.len() <= MAX_FILTERS,
                key,
                format!("has more than {MAX_FILTERS} conditions"),
            )?;
            for condition in conditions {
                Law::formula(&Source::new(key, condition), self.filter_names())?;
            }
        }
        Ok(())
    }

    fn require_observed(&self, name: &str, key: &str) -> Result<()> {
        if self.observe.iter().any(|observed| observed == name) {
            return Ok(());
        }
        Err(Error::unknown("observed name", name, &self.observe).within(format!("`{key}`")))
    }
}

impl Composition {
    /// Refuses a composed world that breaks the contract. `chosen` is the form that was asked for.
    pub fn check(&self, chosen: Option<&str>) -> Result<()> {
        let Self { name, form, constants } = self;
        require(
            (1..=MAX_FORM_NAME).contains(&name.len()),
            "name",
            format!("must be 1 to {MAX_FORM_NAME} bytes"),
        )?;
        require(
            chosen.is_none_or(|chosen| chosen == name),
            "name",
            "is not that of the chosen form",
        )?;
        check_ranges(name, form)?;
        require(
            constants.keys().eq(form.constants.keys()),
            "constants",
            "must hold just the names that the form has ranges for",
        )?;
        constants.iter().try_for_each(|(name, value)| {
            let [low, high] = form.constants[name];
            require(
                (low..=high).contains(value),
                format!("constants.{name}"),
                "is out of its range",
            )
        })
    }
}

/// Whether a plugin can have this name, which becomes part of file names.
pub fn is_plain_name(name: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    (1..=64).contains(&name.len()) && name.chars().all(plain) && !name.starts_with('-')
}

fn check_ranges(name: &str, form: &Form) -> Result<()> {
    form.constants.iter().try_for_each(|(constant, &range)| {
        require(
            is_range(range),
            format!("forms.{name}.constants.{constant}"),
            "must be two finite numbers, the lower first",
        )
    })
}

fn is_range([low, high]: [f64; 2]) -> bool {
    (high - low).is_finite() && low <= high
}

fn require(holds: bool, key: impl Display, complaint: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(format!("`{key}` {complaint}"))) }
}
