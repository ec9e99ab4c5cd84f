//! First guesses for a law with dynamics, from the slopes of its readings.

use sealab_sdk::law::{self, Dataset, Law, Loss, Spec};
use sealab_sdk::{Series, Trial, Values};

use crate::binding::{Binding, is_event, source, statements};
use crate::runs::Run;
use crate::search::{Unknowns, guessing};
use crate::smooth::Curve;
use crate::units::in_natural_units;

/// The moments in each run at which the law is compared with the slopes.
const MOMENTS: usize = 100;
/// Stands for a prime, which makes a derivative a plain name.
pub(crate) const PRIME: &str = "_prime_";

/// The states of one run that are columns too.
pub(crate) struct Slopes<'a> {
    run: &'a Run,
    /// Each with its order, and its window for smoothing.
    curves: Vec<(&'a str, usize, Curve, usize)>,
}

impl<'a> Slopes<'a> {
    pub fn new(binding: &'a Binding<'_>, run: &'a Run) -> Self {
        let curve = |(name, order): (&'a String, &u8)| {
            let curve = Curve::new(run.times(), run.data.values.get(name)?);
            let window = curve.window();
            Some((name.as_str(), usize::from(*order), curve, window))
        };
        Self { run, curves: binding.dynamics.iter().filter_map(curve).collect() }
    }

    /// The states and their rates, by names such as `x'`.
    pub fn at(&self, time: f64) -> Values {
        let mut values = Values::new();
        for (name, order, curve, window) in &self.curves {
            let local = curve.near(time, *window);
            let derivatives = local.iter().flat_map(|local| local.derivatives).take(order + 1);
            let primed = (0..).map(|primes| format!("{name}{}", "'".repeat(primes)));
            values.extend(primed.zip(derivatives));
        }
        values
    }

    /// The states as settings, and their rates as readings. A moment that has no slope is a gap.
    fn dataset(&self, rates: &[String]) -> Dataset {
        let Trial::Timed { controls, times } = &self.run.data.trial else {
            unreachable!("dynamics run in time")
        };
        let moments: Vec<Values> = (times.iter().step_by(times.len() / MOMENTS + 1))
            .map(|&time| {
                let clock = [("t".into(), self.run.origin + time)];
                self.at(time).into_iter().chain(controls.clone()).chain(clock).collect()
            })
            .collect();
        let column = |name: &String| {
            let values = moments.iter().map(|moment| *moment.get(name).unwrap_or(&f64::NAN));
            (name.replace('\'', PRIME), values.collect())
        };
        let (values, settings): (Series, _) =
            moments[0].keys().map(column).partition(|(name, _)| rates.contains(name));
        Dataset::new(Trial::Static { settings }, values)
    }
}

/// The constants that make the law's rates match the slopes. This needs no integration, so no
/// frequency can hide them. It gives none where a state is not a column.
pub(crate) fn match_slopes(
    binding: &Binding<'_>,
    slopes: &[Slopes<'_>],
    constants: &Unknowns,
) -> Option<Values> {
    let smooth = statements(&binding.law).filter(|text| !is_event(text));
    let rate = |(name, order): (&String, &u8)| name.clone() + &PRIME.repeat(usize::from(*order));
    let rates: Vec<String> = binding.dynamics.iter().map(rate).collect();
    let states = binding.states().into_iter().map(|state| state.replace('\'', PRIME));
    let inputs = binding.columns.inputs.iter().map(|input| input.name.clone());
    let data: Vec<Dataset> = slopes.iter().map(|slopes| slopes.dataset(&rates)).collect();
    let spec = Spec {
        law: vec![source(&String::from_iter(smooth).replace('\'', PRIME))],
        controls: states.chain(inputs).collect(),
        constants: binding.constants.clone(),
        observe: rates,
        ..Spec::default()
    };
    let law = Law::compile(&spec).ok()?;
    let states = Vec::from_iter(binding.dynamics.keys().cloned());
    let converted = in_natural_units(&law, &data, &states, constants);
    let starts =
        std::iter::once(constants.clone()).chain(converted.map(|near| guessing(constants, &near)));
    let fits = starts.filter_map(|start| law::fit(&law, &data, &start, Loss::Robust).ok());
    let found = fits.min_by(|a, b| a.deviance.total_cmp(&b.deviance))?;
    let is_known = |(name, _): &(String, f64)| found.stderr[name].is_some();
    Some(found.constants.clone().into_iter().filter(is_known).collect())
}
