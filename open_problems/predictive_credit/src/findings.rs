//! What is reported.

use std::ops::Range;

use sealab_sdk::{Chart, Findings, Table, Trace, json};
use sealab_statistics::FEWEST_WORLDS;

use crate::arms::Arm;
use crate::cases::LeftOut;
use crate::credit::{Credit, Verdict};

const ONLY_A_CHECK: &str = " This is a check of the pipeline, not evidence about explanations: the default forecaster \
    simply runs any law that it is given. `--forecaster llm` asks a model.";

pub fn estimate(
    episodes: usize,
    forecasts: usize,
    each: Option<f64>,
    left_out: &[LeftOut],
) -> Findings {
    let usd = each.map(|each| each * forecasts as f64);
    let cost = match usd {
        Some(0.0) => "They cost nothing.".into(),
        Some(usd) => {
            format!(
                "They may cost up to about ${usd:.2}, if each is as long as a whole episode. `--max-usd` caps a run."
            )
        }
        None => "Their cost cannot be told, as the forecaster has no `model` option.".into(),
    };
    let values =
        json!({ "episodes": episodes, "forecasts": forecasts, "usd": usd, "left_out": left_out });
    Findings {
        tables: Vec::from_iter(left_out_table(left_out)),
        ..Findings::new(format!("{episodes} episodes need {forecasts} forecasts. {cost}"), values)
    }
}

pub fn report(
    credits: &[Credit],
    left_out: &[LeftOut],
    forecaster: &str,
    is_a_check: bool,
) -> Findings {
    let said = |words: &str, is_so: &dyn Fn(&Credit) -> bool| {
        let names = Vec::from_iter(credits.iter().filter(|own| is_so(own)).map(Credit::label));
        (!names.is_empty()).then(|| format!("{words}: {}.", names.join("; ")))
    };
    let insensitive = |why: &str, worlds: Range<usize>| {
        said(&format!("Insensitive, as {why}"), &|own| {
            own.verdict == Verdict::Insensitive && worlds.contains(&own.control_helps.worlds)
        })
    };
    let fallbacks: usize = credits.iter().flat_map(|own| &own.arms).map(|arm| arm.fallbacks).sum();
    let sentences = [
        (fallbacks > 0).then(|| format!("The forecaster forfeited {fallbacks} of its calls; the ledgers in `episodes` say why.")),
        said("Credit", &|own| own.verdict == Verdict::Credit),
        said("No credit", &|own| own.verdict == Verdict::NoCredit),
        insensitive("its readings give no control", 0..1),
        insensitive(&format!("under {FEWEST_WORLDS} worlds have a control"), 1..FEWEST_WORLDS),
        insensitive("even the control does not clearly help", FEWEST_WORLDS..usize::MAX),
        credits.is_empty().then(|| "No episode could take part.".into()),
    ];
    let summary = Vec::from_iter(sentences.into_iter().flatten()).join(" ")
        + if is_a_check { ONLY_A_CHECK } else { "" };
    let values = json!({
        "forecaster": forecaster,
        "pipeline_check": is_a_check,
        "episodes": credits.iter().map(|own| own.episodes).sum::<usize>(),
        "usd": credits.iter().fold(0.0, |sum, own| sum + own.usd),
        "groups": credits,
        "left_out": left_out,
    });

    let gains = credits.iter().map(|own| {
        let gains = [own.over_description, own.over_donor, own.gap_to_control]
            .map(|gain| json!(gain.to_string()));
        [json!(own.label()), json!(own.episodes), json!(own.verdict)]
            .into_iter()
            .chain(gains)
            .collect()
    });
    let arms = credits.iter().flat_map(|own| {
        own.arms.iter().map(|arm| {
            let label = if arm.arm == Arm::Description { own.label() } else { String::new() };
            vec![
                json!(label),
                json!(arm.arm),
                json!(arm.episodes),
                json!(arm.error.to_string()),
                json!(arm.coverage),
                json!(arm.interval_score),
                json!(arm.drift),
                json!(arm.fallbacks),
            ]
        })
    });
    let tables = [
        Table::new(
            "Median paired gains in error, with 95% intervals",
            &[
                "scientist",
                "episodes",
                "verdict",
                "over the description",
                "over the donor",
                "gap to the control",
            ],
            gains,
        ),
        Table::new(
            "The arms",
            &[
                "scientist",
                "arm",
                "episodes",
                "median error",
                "coverage",
                "interval score",
                "drift",
                "fallbacks",
            ],
            arms,
        ),
    ];
    let trace = |(index, own): (usize, &Credit)| {
        let nudge = 0.5 * ((index as f64 + 0.5) / credits.len() as f64 - 0.5);
        Trace::dots(
            &own.label(),
            own.arms.iter().map(|arm| {
                [arm.arm as usize as f64 + nudge, arm.error.value, arm.error.low, arm.error.high]
            }),
        )
    };
    let chart = Chart::new(
        "The forecaster's error, by what it was told",
        ["arm", "median error"],
        credits.iter().enumerate().map(trace).collect(),
    );
    Findings {
        tables: tables
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .chain(left_out_table(left_out))
            .collect(),
        charts: vec![Chart {
            categories: Arm::ALL.map(|arm| arm.name().into()).into(),
            log_y: true,
            ..chart
        }],
        ..Findings::new(summary, values)
    }
}

fn left_out_table(left_out: &[LeftOut]) -> Option<Table> {
    let rows = left_out.iter().map(|own| {
        vec![json!(own.reason), json!(own.scientist), json!(own.sensor), json!(own.episodes)]
    });
    (!left_out.is_empty())
        .then(|| Table::new("Left out", &["reason", "scientist", "sensor", "episodes"], rows))
}
