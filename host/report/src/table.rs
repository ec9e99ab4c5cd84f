//! A study as tidy CSV: a row for each planned episode.

use std::io::{self, Write};

use sealab_sdk::json;
use sealab_study::Measure;

use crate::Results;

pub const CSV_OPENING: &str =
    "episode,universe,seed,repeat,scientist,sensor,camera,stand_in,told_form,outcome";

pub fn write_csv(results: &Results, out: impl Write) -> io::Result<()> {
    let (plan, mut table) = (&results.plan, csv::Writer::from_writer(out));
    let word = |value: sealab_sdk::Value| value.as_str().unwrap_or_default().to_owned();
    let measures = Measure::ALL.map(|measure| word(json!(measure)));
    table.write_record(
        CSV_OPENING.split(',').chain(measures.iter().map(String::as_str)).chain(["reason"]),
    )?;
    let entrances = Vec::from_iter(results.entrances());
    for sitting in results.sittings(None) {
        let (universe, seed, repeat) = plan.setting(sitting);
        let universe = &plan.protocol.universes[universe];
        for &entrance in &entrances {
            let episode = results.episode(sitting, entrance);
            let row = results.row(episode);
            let outcome = row.map_or("not_played".into(), |row| {
                row.grade.as_ref().map_or("fault".into(), |grade| word(json!(grade.outcome)))
            });
            table.serialize((
                (episode, as_text(&universe.label), seed, repeat),
                [&plan.protocol.scientists[entrance.scientist], plan.sensor(entrance.view)]
                    .map(|own| as_text(&own.label)),
                plan.views[entrance.view].camera,
                universe.identity.stand_in || results.is_stand_in(entrance),
                (row.map(|row| row.told_form), outcome),
                Measure::ALL.map(|measure| results.measure(measure, sitting, entrance)),
                // That of a fault may tell of a world that is still to be played.
                row.filter(|row| row.grade.is_some())
                    .and_then(|row| row.reason.as_deref())
                    .map(as_text),
            ))?;
        }
    }
    table.flush()
}

/// A spreadsheet runs a cell that begins like a formula, and may split one at a semicolon.
fn as_text(text: &str) -> String {
    let begins_a_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let text = text.replace(char::is_control, " ");
    text.split_inclusive(';')
        .map(|part| if begins_a_formula(part) { format!("'{part}") } else { part.into() })
        .collect()
}
