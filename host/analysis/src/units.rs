//! Finds constants that are far from 1 only because of the table's units.

use sealab_sdk::law::{Dataset, Fit, Law, Loss, Unknown, fit, refine};
use sealab_sdk::{Result, Series, Trial, Values};

use crate::guess::PRIME;
use crate::search::{Unknowns, fixed, guessing};

/// Scales within this range are left as they are.
const ORDINARY: std::ops::Range<f64> = 0.03..30.0;
/// A fall in deviance that is more than chance.
const CLEAR_GAIN: f64 = 10.0;

/// Fits rates in the motion's own units of time and size, where constants are near 1. Doubling
/// each unit shows the power of it in each constant, which converts them back.
pub(crate) fn in_natural_units(
    law: &Law,
    data: &[Dataset],
    states: &[String],
    constants: &Unknowns,
) -> Option<Values> {
    let is_state = |name: &str| states.iter().any(|state| state == name.trim_end_matches(PRIME));
    let columns =
        || data.iter().flat_map(|data| settings(data).into_iter().flatten().chain(&data.values));
    let of_order = |order| {
        columns().filter(move |(name, _)| is_state(name) && name.matches(PRIME).count() == order)
    };
    let largest = |order| {
        of_order(order).flat_map(|(_, column)| column.present()).fold(0.0, |a, b| b.abs().max(a))
    };
    let span = of_order(0).map(|(_, column)| column.span()).fold(0.0, f64::max);
    let units =
        [span / largest(1), largest(0)].map(|unit| if is_unusual(unit) { unit } else { 1.0 });
    if units == [1.0; 2] {
        return None;
    }

    let measured_in = |[time, size]: [f64; 2]| {
        let convert = |series: &Series| -> Series {
            let mut series = series.clone();
            for (name, column) in &mut series {
                let unit = match name.as_str() {
                    "t" => time,
                    _ if is_state(name) => size / time.powi(name.matches(PRIME).count() as i32),
                    _ => 1.0,
                };
                column.iter_mut().for_each(|value| *value /= unit);
            }
            series
        };
        let dataset = |data: &Dataset| {
            Some(Dataset::new(
                Trial::Static { settings: convert(settings(data)?) },
                convert(&data.values),
            ))
        };
        Vec::from_iter(data.iter().filter_map(dataset))
    };
    let free: Unknowns = constants.keys().map(|name| (name.clone(), Unknown::default())).collect();
    let natural = fit(law, &measured_in(units), &free, Loss::Ordinary).ok()?.constants;
    let mut converted = natural.clone();
    for (index, unit) in units.into_iter().enumerate().filter(|(_, unit)| *unit != 1.0) {
        let mut doubled = units;
        doubled[index] *= 2.0;
        let other =
            refine(law, &measured_in(doubled), &guessing(&free, &natural), Loss::Ordinary).ok()?;
        for (name, value) in &mut converted {
            let power = (other.constants[name] / natural[name]).log2();
            *value /= if power.is_finite() { unit.powf(power) } else { 1.0 };
        }
    }
    Some(converted)
}

/// A time constant in microseconds runs away from a search that begins near 1. So each constant
/// that a fit leaves open is tried again at the extent of each input, and at its inverse.
pub(crate) fn with_second_chances(
    unknowns: &Unknowns,
    unguessed: &[&String],
    extents: &[f64],
    fit: impl Fn(&Unknowns) -> Result<Fit>,
) -> Result<Fit> {
    let mut best = fit(unknowns);
    let unusual = extents.iter().filter(|extent| is_unusual(**extent));
    for scale in unusual.flat_map(|extent| [*extent, 1.0 / extent]) {
        for &name in unguessed {
            let is_settled = |fit: &Fit| {
                fit.stderr[name].is_some_and(|stderr| stderr < fit.constants[name].abs())
            };
            if best.as_ref().is_ok_and(is_settled) {
                continue;
            }
            // It is held until the others have come near, or it would run away again.
            let mut held = unknowns.clone();
            held.insert(name.clone(), fixed(scale));
            let rival = fit(&held).and_then(|near| fit(&guessing(unknowns, &near.constants)));
            let to_beat = best.as_ref().map_or(f64::INFINITY, |fit| fit.deviance - CLEAR_GAIN);
            best = rival.ok().filter(|rival| rival.deviance < to_beat).map_or(best, Ok);
        }
    }
    best
}

fn is_unusual(unit: f64) -> bool {
    unit.is_normal() && !ORDINARY.contains(&unit)
}

fn settings(data: &Dataset) -> Option<&Series> {
    match &data.trial {
        Trial::Static { settings } => Some(settings),
        Trial::Timed { .. } => None,
    }
}
