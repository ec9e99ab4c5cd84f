//! The seal: what the first half of a path says of the second.

use std::collections::BTreeMap;

use sealab_sdk::law::Estimate;
use sealab_sdk::{Answer, Batch, Model, Prediction, Result, Seal, Theory, Weighted, forecast};

use crate::choice::{Choice, Whole};
use crate::fitted::Fitted;
use crate::measure::unexplained;
use crate::path::{Axes, Path, Point, trial};
use crate::ranking::Ranking;
use crate::{Situation, bounce};

/// A law this far behind in BIC has under 1% of the belief.
const NEGLIGIBLE: f64 = 9.0;
/// The 90% point of the standard Gaussian.
const UPPER_DECILE: f64 = 1.2816;
/// At a lead as long as the first half, a law is off by this share over the number of its rows.
const LAW_ERROR: f64 = 0.2;
/// A line misses a parabola by this many times more at a lead of 1 than where it was fitted.
const MISFIT_GROWTH: f64 = 29.0;
const MAX_PLACES: usize = 500;

/// Forecasts the readings at `times`, each with its noise, from the laws that `seen` leaves open.
pub(crate) fn seal(seen: &Path, names: &[String], times: &[f64]) -> Result<(Situation, Seal)> {
    let (axes, path) = seen.in_own_axes();
    let ranking =
        Choice::of(&path).and_then(|choice| laws(choice, &path)).ok_or_else(unexplained)?;
    let voice = |(law, bic): &(Fitted, f64)| voice(&law.polished(), *bic, axes, names, times);
    let voices = ranking.0.iter().filter(|(_, bic)| *bic < NEGLIGIBLE).map(voice);
    let forecast = forecast(&voices.collect::<Result<Vec<_>>>()?);

    let Fitted { form, fit, path, .. } = ranking.best();
    let theory = Theory { law: form.law.clone(), start: form.start.clone() };
    let explanation = format!(
        "{}. With u along the path, v across it, and t from {}:\n{}",
        form.situation.describe(),
        path.times[0] - seen.times[0],
        theory.written_with(&fit.constants)
    );
    let seal = Seal { forecast: Some(forecast), explanation: Some(explanation), ..Seal::default() };
    Ok((form.situation, seal))
}

fn laws(choice: Choice, path: &Path) -> Option<Ranking> {
    let whole = match choice {
        Choice::Whole(whole) => *whole,
        Choice::Broken(legs) => match bounce::law(&legs, path) {
            Some(law) => return Some(Ranking(vec![(law, 0.0)])),
            None => Whole::of(&legs.legs.last()?.path)?,
        },
    };
    let swings = whole.ranking.best().form.situation == Situation::Swinging;
    let Some(swing) = whole.swing.filter(|_| swings) else { return Some(whole.ranking) };
    // The runners-up in friction all have the freest period, and lag as far as that does.
    let freest = |(law, _): &&(Fitted, f64)| law.form.law == swing.damping.best().form.law;
    let lag = swing.period.0.iter().find(freest)?.1;
    let others = swing.damping.0.into_iter().skip(1).map(|(law, bic)| (law, bic + lag));
    Some(Ranking(swing.period.0.into_iter().chain(others).collect()))
}

fn voice(law: &Fitted, bic: f64, axes: Axes, names: &[String], times: &[f64]) -> Result<Weighted> {
    let as_read = |batch: &Batch| {
        let restore = |runs: Vec<_>| runs.iter().map(|run| axes.restore(run, names)).collect();
        Ok(law.simulate(batch)?.into_iter().map(restore).collect())
    };
    let trials = vec![trial(times, law.path.times[0])];
    let mut estimates = law.fit.predict(&as_read, &law.form.unknowns, trials)?;
    let spare = (law.path.readings() - law.form.unknowns.len()) as f64 / names.len() as f64;
    for (axis, name) in names.iter().enumerate() {
        let misses = Vec::from_iter(law.misses.iter().map(|miss| (axes.turn * miss)[axis]));
        add_noise(&mut estimates[0], name, misses.iter().copied(), spare);
        // A law that comes round again is tested on the very states that it forecasts.
        if !matches!(law.form.situation, Situation::Swinging | Situation::Circular) {
            let (trend, estimate) = (MISFIT_GROWTH * trend(&misses), estimates[0].get_mut(name));
            for (stderr, time) in estimate.into_iter().flat_map(|e| e.stderr.iter_mut()).zip(times)
            {
                *stderr = stderr.hypot(trend * law.path.lead(*time).powi(2));
            }
        }
    }
    let degrees_of_freedom = law.fit.degrees_of_freedom;
    Ok(Weighted { weight: (-0.5 * bic).exp(), degrees_of_freedom, estimates })
}

/// The size of the part of the misses that neighbours share by more than chance.
fn trend(misses: &[f64]) -> f64 {
    let rows = misses.len() as f64;
    let shared: f64 = misses.array_windows().map(|[a, b]| a * b).sum();
    let by_chance = misses.iter().map(|miss| miss * miss).sum::<f64>() / rows.sqrt();
    ((shared - by_chance).max(0.0) / rows).sqrt()
}

/// What is forecast is a reading, which misses the law as those before it did.
/// `spare` is the number of `misses`, less their share of the fitted constants.
pub(crate) fn add_noise(
    estimates: &mut BTreeMap<String, Estimate>,
    name: &str,
    misses: impl Iterator<Item = f64>,
    spare: f64,
) {
    let noise = (misses.map(|miss| miss * miss).sum::<f64>() / spare).sqrt();
    let errors =
        estimates.get_mut(name).into_iter().flat_map(|estimate| estimate.stderr.iter_mut());
    errors.for_each(|stderr| *stderr = stderr.hypot(noise));
}

/// Widens the intervals at `times` by a share of the distance from where the object has been seen.
/// The first half can show neither the `distortion` of the rest of the picture, nor a force too
/// faint for its rows, whose effect grows with the lead.
pub(crate) fn allow_for_the_unseen(
    answer: &mut Answer,
    seen: &Path,
    names: &[String],
    times: &[f64],
    distortion: f64,
) {
    let known = seen.thinned(MAX_PLACES).points;
    let at = |row| Point::from_fn(|axis, _| names.get(axis).map_or(0.0, |n| answer[n].point[row]));
    let beyond = |at: Point| known.iter().map(|place| (place - at).norm()).fold(f64::MAX, f64::min);
    let reach = |(row, time): (usize, &f64)| {
        let share = distortion.hypot(LAW_ERROR * seen.lead(*time) / seen.len() as f64);
        UPPER_DECILE * share * beyond(at(row))
    };
    let reach = Vec::from_iter(times.iter().enumerate().map(reach));
    for Prediction { point, low, high } in answer.values_mut() {
        for (bounds, side) in low.iter_mut().zip([-1.0]).chain(high.iter_mut().zip([1.0])) {
            for (row, bound) in bounds.iter_mut().enumerate() {
                *bound = point[row] + side * (*bound - point[row]).hypot(reach[row]);
            }
        }
    }
}
