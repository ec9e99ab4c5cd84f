//! Whether a path obeys a law, once the law's constants and its start are fitted.

use std::collections::BTreeMap;

use sealab_sdk::law::{Dataset, Law, Loss, Source, Spec, Unknown, fit, names};
use sealab_sdk::{Batch, Column, Error, Model, Result, Trial};
use sealab_statistics::{mean, rounded};

use super::{Judged, Judgement};
use crate::evidence::{Evidence, Lack};
use crate::subject::Path;

const AXES: [&str; 2] = ["x", "y"];
/// The root mean square miss that a lens and the air can explain, as a share of the path's extent.
const TOLERANCE: f64 = 0.01;
/// So many tolerances contradict.
const CLEARLY: f64 = 1.5;
/// Checks of events in each frame.
const SUBSTEPS: f64 = 8.0;

pub type Ranges = BTreeMap<String, [f64; 2]>;

pub struct Obeyed {
    law: Law,
    axes: Vec<usize>,
    /// Its own.
    constants: Vec<String>,
    /// Each with its state, and whether it is that state's velocity.
    initial: Vec<(String, String, bool)>,
}

impl Obeyed {
    pub fn compile(text: &str, ranges: &Ranges, frame_rate: f64) -> Result<Self> {
        let source = Source::new("law", text);
        let found = names(std::slice::from_ref(&source))?;
        let axes = Vec::from_iter((0..2).filter(|&axis| found.assigned.contains_key(AXES[axis])));
        if axes.is_empty() || AXES.iter().any(|axis| found.free.contains(*axis)) {
            return Err(Error::invalid(
                "a law gives `x`, `y` or both, and uses neither unless it gives it",
            ));
        }
        for (name, [low, high]) in ranges {
            let is_range = low <= high && (high - low).is_finite();
            if !(is_range && found.free.contains(name)) {
                return Err(Error::invalid(format!(
                    "`constants.{name}` must be a name of the law, with a range from low to high"
                )));
            }
        }
        // A fit would otherwise turn `-g` round, and have things fall upward.
        let sizes = found.free.iter().map(|name| {
            format!(
                "{name} = {}({})\n",
                if ranges.contains_key(name) { "" } else { "abs" },
                fitted(name)
            )
        });
        let sizes = Source::new("constants", String::from_iter(sizes));
        let states = found.assigned.iter().flat_map(|(name, &order)| {
            (0..order).map(move |own| (format!("{name}_{own}_at_first"), name.clone(), own == 1))
        });
        let (initial, constants) = (Vec::from_iter(states), Vec::from_iter(found.free));
        let start = initial.iter().map(|(own, state, is_velocity)| {
            format!("{state}{} = {own}\n", if *is_velocity { "'" } else { "" })
        });
        let law = Law::compile(&Spec {
            law: vec![source, sizes],
            start: vec![Source::new("start", String::from_iter(start))],
            constants: initial
                .iter()
                .map(|own| own.0.clone())
                .chain(constants.iter().map(|name| fitted(name)))
                .collect(),
            observe: axes.iter().map(|&axis| AXES[axis].into()).collect(),
            tick_rate: Some(SUBSTEPS * frame_rate),
            locates_events: true,
            ..Spec::default()
        })?;
        Ok(Self { law, axes, constants, initial })
    }
}

pub fn obeys(
    path: &Path<'_>,
    text: &str,
    ranges: &Ranges,
    tolerance: Option<f64>,
    evidence: &Evidence<'_>,
) -> Judged {
    path.require_good()?;
    let (rows, per_unit, height) =
        (path.rows, evidence.plan.scale.unwrap_or(1.0), evidence.video.size[1] as f64);
    let times = Vec::from_iter(rows.iter().map(|row| row.time - rows[0].time));
    let unfitted =
        |error: Error| Lack::Unknown(format!("the law cannot be fitted: {}", error.message));
    let Obeyed { law, axes, constants, initial } =
        Obeyed::compile(text, ranges, rows.len() as f64 / times[rows.len() - 1])
            .map_err(unfitted)?;
    // From the bottom left corner, with y up, as in a filmed universe.
    let column = |axis: usize| {
        path.along(axis)
            .map(|place| [place + 0.5, height - 0.5 - place][axis] / per_unit)
            .collect::<Column>()
    };
    let values =
        BTreeMap::from_iter(axes.iter().map(|&axis| (AXES[axis].to_owned(), column(axis))));
    let guess = |state: &String, is_velocity: bool| {
        values.get(state).map(|own| if is_velocity { (own[1] - own[0]) / times[1] } else { own[0] })
    };
    let starts = initial.iter().map(|(name, state, is_velocity)| {
        (name.clone(), Unknown { guess: guess(state, *is_velocity), range: None })
    });
    let unknowns =
        BTreeMap::from_iter(starts.chain(constants.iter().map(|name| {
            (fitted(name), Unknown { guess: None, range: ranges.get(name).copied() })
        })));
    if rows.len() * axes.len() < 2 * unknowns.len() {
        return Err(Lack::Unknown(format!(
            "{} frames are too few to test a law with {} free numbers",
            rows.len(),
            unknowns.len()
        )));
    }
    let trial = Trial::Timed { controls: [].into(), times };
    let found =
        fit(&law, &[Dataset::new(trial.clone(), values.clone())], &unknowns, Loss::Ordinary)
            .map_err(unfitted)?;
    let run = law
        .simulate(&Batch::exact(found.constants.clone(), vec![trial]))
        .map_err(unfitted)?
        .remove(0)
        .remove(0);
    let squares = Vec::from_iter((0..rows.len()).map(|row| {
        values
            .iter()
            .map(|(name, own)| (per_unit * (own[row] - run[name][row])).powi(2))
            .sum::<f64>()
    }));
    let (miss, allowed) = (
        mean(squares.iter().copied()).sqrt(),
        (tolerance.unwrap_or(TOLERANCE) * path.extent()).max(3.0 * path.noise),
    );
    let holds =
        if miss <= allowed { Some(true) } else { (miss > CLEARLY * allowed).then_some(false) };
    let value = |name: &String| {
        if ranges.contains_key(name) {
            found.constants[&fitted(name)]
        } else {
            found.constants[&fitted(name)].abs()
        }
    };
    let values = String::from_iter(
        constants.iter().map(|name| format!("; {name} = {}", rounded(value(name), 4))),
    );
    if holds == Some(true) && !constants.is_empty() && path.extent() < 2.0 * path.travel() {
        return Err(Lack::Unknown("it stays still, which almost any law can be fitted to".into()));
    }
    let worst = (0..rows.len()).max_by(|&a, &b| squares[a].total_cmp(&squares[b])).unwrap_or(0);
    Ok(Judgement::new(
        holds,
        format!("its best fit misses by {miss:.1} px, and {allowed:.1} is allowed{values}"),
        path.picture(&[worst]),
    ))
}

fn fitted(constant: &str) -> String {
    format!("{constant}_as_fitted")
}
