//! Whether a universe keeps the contract, and whether it is a fair task.

use std::cell::RefCell;
use std::collections::BTreeMap;

use sealab_driver::{LoadedUniverse, Report, Session, Setup};
use sealab_episode::{Exam, Input};
use sealab_registry::{Kind, Plugin};
use sealab_sdk::law::{Loss, Unknown, fit};
use sealab_sdk::{
    Batch, Blueprint, Column, Error, Experiment, Form, Lab, Limits, Model, Result, Runs, Seal,
    Trial, Values,
};

use super::{KEY, Kit, play_soundly, repeats, share_read, verdict};

/// Worlds are spread evenly over the forms, of which only the first few are played.
const WORLDS: usize = 12;
const MAX_FORMS: usize = 6;
const MIN_FINITE: f64 = 0.5;
const MIN_IN_VIEW: f64 = 0.25;
const MIN_REFERENCE_PASSES: f64 = 0.8;
const MAX_IDLE_PASSES: f64 = 0.1;

type Forms = BTreeMap<String, Form>;

pub(super) fn check(kit: &mut Kit<'_>, plugin: Plugin) -> Result<()> {
    let sampled = LoadedUniverse::new(plugin).and_then(|universe| {
        let forms = forms_of(&universe)?;
        Ok((sample(&universe, &forms, None)?, forms, universe))
    });
    let Some((runs, forms, universe)) =
        kit.gate("shapes", sampled, "its description is sound, and every form answers a batch")?
    else {
        return Ok(());
    };
    let blueprint = &universe.blueprint;

    let columns = runs.iter().flatten().flatten().flat_map(|run| run.values());
    let finite = share(columns.map(Column::is_complete));
    kit.record(
        "finite output",
        verdict(
            finite >= MIN_FINITE,
            measured(finite, "of sampled runs have no gap", "at least", MIN_FINITE),
        ),
    )?;
    kit.record("determinism", is_deterministic(kit, &universe, &forms, &runs))?;
    kit.record("brief keeps secrets", keeps_secrets(blueprint, &forms))?;
    let draw = |(form, seed)| {
        let world = universe.world(KEY, seed, form)?;
        Exam::draw(blueprint, &world, &universe.model(&world.form)).map(drop)
    };
    if kit
        .gate(
            "tests well posed",
            worlds(blueprint).try_for_each(draw),
            "every sampled world has six sound tests",
        )?
        .is_none()
    {
        return Ok(());
    }

    let reference = play_worlds(kit, "noisy_oracle", "reference");
    let in_view = reference
        .as_ref()
        .map(|reports| share_read(reports.iter().flat_map(Report::measurements)))
        .map_err(Error::clone);
    let in_view = in_view.and_then(|seen| {
        verdict(
            seen >= MIN_IN_VIEW,
            measured(seen, "of readings are in view", "at least", MIN_IN_VIEW),
        )
    });
    kit.record("experiments in view", in_view)?;
    let passes = |reports: Vec<Report>| {
        share(reports.iter().filter_map(Report::grade).map(|grade| grade.pass))
    };
    let fitted = reference.map(passes).and_then(|rate| {
        verdict(
            rate >= MIN_REFERENCE_PASSES,
            measured(rate, "of worlds on noisy_oracle", "at least", MIN_REFERENCE_PASSES),
        )
    });
    kit.record("reference passes", fitted)?;
    let idle = play_worlds(kit, "oracle", "idle").map(passes);
    kit.record(
        "idle fails",
        idle.and_then(|rate| {
            verdict(
                rate <= MAX_IDLE_PASSES,
                measured(rate, "of worlds are passed by idle", "at most", MAX_IDLE_PASSES),
            )
        }),
    )?;
    if blueprint.is_composed() {
        return kit.record("forms named", names_are_reusable(&universe)).map(drop);
    }
    kit.record("forms distinguishable", forms_differ(kit)).map(drop)
}

/// The form and the seed of each world that is tried. A composed universe chooses its own forms.
fn worlds(blueprint: &Blueprint) -> impl Iterator<Item = (Option<&str>, u64)> {
    let mut listed = blueprint.forms.keys().take(MAX_FORMS).map(String::as_str).cycle();
    (0..WORLDS as u64).map(move |seed| (listed.next(), seed))
}

/// The listed forms, or else those of the worlds that are tried.
fn forms_of(universe: &LoadedUniverse) -> Result<Forms> {
    let mut forms = universe.blueprint.forms.clone();
    for (form, seed) in worlds(&universe.blueprint) {
        let world = universe.world(KEY, seed, form)?;
        forms.extend(world.composed.map(|form| (world.form, form)));
    }
    Ok(forms)
}

fn names_are_reusable(universe: &LoadedUniverse) -> Result<String> {
    for (_, seed) in worlds(&universe.blueprint) {
        let world = universe.world(KEY, seed, None)?;
        if universe.world(KEY, seed + 1, Some(&world.form))?.composed != world.composed {
            return Err(Error::failed(format!("`{}` names two different forms", world.form))
                .hint("a form's law and ranges must follow from its name alone"));
        }
    }
    Ok("each composed form comes back when it is asked for by name".into())
}

/// For each form, two worlds' runs of a space-filling design, or of only one of its trials.
fn sample(universe: &LoadedUniverse, forms: &Forms, only: Option<usize>) -> Result<Vec<Runs>> {
    let blueprint = &universe.blueprint;
    let brief = blueprint.brief(String::new(), Limits::default());
    let design = brief.space_filling_design(0.into());
    let chosen =
        design.iter().enumerate().filter(|(index, _)| only.is_none_or(|only| only == *index));
    let trials: Vec<Trial> =
        chosen.map(|(_, experiment)| brief.trial(experiment)).collect::<Result<_>>()?;
    let of_form = |form: &String| {
        let constants: Result<Vec<Values>> =
            (0..2).map(|seed| Ok(universe.world(KEY, seed, Some(form))?.constants)).collect();
        universe.model(form).simulate(&Batch {
            constants: constants?,
            trials: trials.clone(),
            tolerance: None,
        })
    };
    forms.keys().map(of_form).collect()
}

fn is_deterministic(
    kit: &Kit<'_>,
    universe: &LoadedUniverse,
    forms: &Forms,
    runs: &[Runs],
) -> Result<String> {
    let fresh = LoadedUniverse::new(kit.registry.open(Kind::Universe, kit.reference)?)?;
    let alone = sample(universe, forms, Some(3))?;
    let drawn_by = |universe: &LoadedUniverse| -> Result<Vec<_>> {
        worlds(&universe.blueprint).map(|(form, seed)| universe.world(KEY, seed, form)).collect()
    };
    let same = fresh.blueprint == universe.blueprint
        && drawn_by(&fresh)? == drawn_by(universe)?
        && sample(&fresh, forms, None)? == runs
        && alone
            .iter()
            .flatten()
            .zip(runs.iter().flatten())
            .all(|(alone, together)| alone[0] == together[3]);
    repeats(
        same,
        "runs, alone or in a batch",
        "a run must follow from its constants and its trial alone, and a world from its seed",
    )
}

fn keeps_secrets(blueprint: &Blueprint, forms: &Forms) -> Result<String> {
    let Blueprint { name, description, start, observe, controls, bodies, .. } = blueprint;
    let words = |text: &str| {
        Vec::from_iter(text.split(|c: char| !(c.is_alphanumeric() || c == '_')).map(str::to_owned))
    };
    // In prose, these are words and no names.
    let prose =
        words(description).into_iter().filter(|word| !["a", "A", "I"].contains(&word.as_str()));
    let names =
        [name, start].into_iter().chain(observe).chain(controls.keys()).chain(bodies.keys());
    let public: Vec<String> = prose.chain(names.flat_map(|text| words(text))).collect();

    // A lone form's name tells no world from another.
    let form = forms
        .keys()
        .filter(|_| forms.len() > 1)
        .find(|form| public.iter().any(|word| word.eq_ignore_ascii_case(form)));
    let constant = forms
        .values()
        .flat_map(|form| form.constants.keys())
        .find(|constant| public.contains(constant));
    match form.map(|name| ("form", name)).or(constant.map(|name| ("constant", name))) {
        Some((what, name)) => Err(Error::failed(format!("the brief mentions the {what} `{name}`"))
            .hint(format!("reword the brief, or rename the {what}"))),
        None => Ok("it names no form and no constant".into()),
    }
}

fn play_worlds(kit: &Kit<'_>, sensor: &str, scientist: &str) -> Result<Vec<Report>> {
    let mut setup = kit.set_up(kit.reference, sensor, scientist)?;
    let blueprint = setup.universe.blueprint.clone();
    let play = |(form, seed): (Option<&str>, u64)| {
        setup.form = form.map(str::to_owned);
        play_soundly(&setup, seed)
    };
    worlds(&blueprint).map(play).collect()
}

/// One form may hold another as a special case. Two are the same if each can pass for the other.
fn forms_differ(kit: &Kit<'_>) -> Result<String> {
    let mut setup = kit.set_up(kit.reference, "oracle", "idle")?;
    let blueprint = setup.universe.blueprint.clone();
    let mut fooled: BTreeMap<(&str, &str), Vec<bool>> = BTreeMap::new();
    for (form, seed) in worlds(&blueprint).filter_map(|(form, seed)| Some((form?, seed))) {
        setup.form = Some(form.into());
        for other in blueprint.forms.keys().take(MAX_FORMS).filter(|other| *other != form) {
            fooled.entry((form, other)).or_default().push(passes_strictly(&setup, seed, other)?);
        }
    }
    let mostly = |pair| share(fooled[&pair].iter().copied()) > 0.5;
    if let Some((form, other)) =
        fooled.keys().find(|&&(form, other)| mostly((form, other)) && mostly((other, form)))
    {
        return Err(Error::failed(format!(
            "`{form}` and `{other}`, each fitted to exact readings of the other, pass strictly"
        ))
        .hint("make them differ more, or widen the stretch tests under `[tests]`"));
    }
    let (strict, tried) = (
        fooled.values().flatten().filter(|strict| **strict).count(),
        fooled.values().flatten().count(),
    );
    Ok(if tried == 0 {
        "there is only one form".into()
    } else {
        format!("a wrong form passes strictly in {strict} of {tried} tries")
    })
}

/// Plays as `reference` would if it were told the wrong form.
fn passes_strictly(setup: &Setup, seed: u64, form: &str) -> Result<bool> {
    let (session, blueprint) =
        (RefCell::new(Session::open(setup, seed, &())?), &setup.universe.blueprint);
    let attempt = |lab: Lab<'_>| {
        let design: Vec<Experiment> = if blueprint.design.is_empty() {
            lab.brief()?.space_filling_design(0.into())
        } else {
            blueprint.design.clone()
        };
        let data: Vec<_> = design
            .into_iter()
            .map(|experiment| Ok(lab.experiment(experiment)?.dataset()))
            .collect::<Result<_>>()?;
        let (model, unknowns) =
            (setup.universe.model(form), Unknown::within(&blueprint.form(form)?.constants));
        let found = fit(&model, &data, &unknowns, Loss::Robust)?;
        let trials = lab.questions()?.into_iter().map(|question| question.trial).collect();
        let runs = model.simulate(&Batch::exact(found.constants, trials))?.remove(0);
        lab.seal(Seal::of_points(runs))
    };
    // A wrong form that cannot be fitted or sealed forfeits, and so fools nobody.
    let _ = attempt(Lab(&|call| session.borrow_mut().call(call)));
    let report =
        session.into_inner().finish(Input::Forfeit("the wrong form gave no answer".into()))?;
    Ok(report.grade().is_some_and(|grade| grade.strict))
}

fn share(flags: impl Iterator<Item = bool>) -> f64 {
    let (set, all) = flags.fold((0, 0), |(set, all), flag| (set + u32::from(flag), all + 1));
    f64::from(set) / f64::from(all.max(1))
}

fn measured(share: f64, what: &str, relation: &str, bound: f64) -> String {
    format!("{:.0}% {what}; it must be {relation} {:.0}%", 100.0 * share, 100.0 * bound)
}
