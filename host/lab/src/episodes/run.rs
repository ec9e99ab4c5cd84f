//! The Run page: a scientist plays one world, and may play it on the oracle too.

use axum::extract::{Query, State};
use axum::response::Html;
use axum::{Form, Json};
use maud::{Markup, html};
use sealab_driver::{Report, Setup, play};
use sealab_registry::{Kind, random_seed};
use sealab_sdk::Result;
use sealab_statistics::rounded;

use super::broadcast::{Broadcast, laws, sides};
use super::choice;
use crate::Lab;
use crate::form::{Fields, complaint, input, menu, options};
use crate::jobs::Job;
use crate::layout::{Page, outline};
use crate::reply::{Answer, Patch, Refusal, Reply, blocking};

const OUTLINE: [(&str, &str); 4] = [
    ("Explore", "The scientist designs six experiments, and sees them only through the sensor."),
    ("Seal", "Its law and its forecast of unseen tests go into a hash-chained ledger."),
    ("Grade", "Only then do the tests run. Numbers decide, and no model judges."),
    ("Compare", "The same world on exact coordinates gives the perception tax."),
];

pub async fn page(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
) -> Result<Html<String>, Refusal> {
    let listings = lab.terms.registry.list()?;
    Ok(Page::Run.show(html! {
        h1 { "Watch a scientist find a hidden law" }
        form.card action="/lab/run" method="post" {
            div.fields { (choice::menus(&listings, "orbit")) (menu(&listings, Kind::Scientist, "Scientist", "discoverer")) }
            details {
                summary { "More options" }
                div.fields { (choice::more()) (options(Kind::Scientist, "model=spark")) (input("seed", "World, by its seed", "random")) }
            }
            div.actions {
                button.primary { "Run" }
                label { input type="checkbox" name="pair" checked; " Run the same world on the oracle beside it" }
            }
            (complaint())
        }
        (Page::Run.stage(lab, &query, outline(&OUTLINE)))
    }))
}

pub async fn start(State(lab): State<&'static Lab>, Form(fields): Form<Fields>) -> Answer {
    let place = lab.jobs.place(Page::Run)?;
    blocking(move || {
        let registry = &lab.terms.registry;
        let seed = fields.whole("seed")?.map_or_else(random_seed, Ok)?;
        let mut setups =
            vec![choice::setup(lab, &fields, fields.plugin(registry, Kind::Scientist)?.into())?];
        if fields.has("pair") && fields.text("sensor") != "oracle" {
            setups.push(setups[0].through(registry.open_registered(Kind::Sensor, "oracle")?)?);
        }
        if let Some(question) = choice::question(lab, &fields, &setups)? {
            return Ok(Json(Reply::Ask(question)));
        }
        let title = format!("{} on {}", fields.text("scientist"), fields.text("universe"));
        lab.jobs.start(place, Page::Run, title, move |job| play_all(lab, job, &setups, seed))
    })
    .await
}

fn play_all(lab: &Lab, job: &Job, setups: &[Setup], seed: u64) -> Result<()> {
    job.say("The scientist is at work");
    job.show(Patch::append("#stage", html! { div #outcome {} (sides(setups.len())) }));
    let first = Broadcast::new(job, 0, &setups[0], seed);
    let report = play(&setups[0], seed, &first)?;
    let exact = first.conclude(
        lab,
        &report,
        setups.get(1),
        "It has sealed, and now plays on the oracle",
    )?;
    job.show(Patch::fill("#outcome", outcome(&report, exact.as_ref())));
    Ok(())
}

fn outcome(own: &Report, exact: Option<&Report>) -> Markup {
    let Some(seen) = own.grade() else { return html! {} };
    html! {
        div.card.outcome {
            dl.figures {
                div { dt { "Error through " (own.sensor) } dd { (rounded(seen.error, 2)) small { "as a share of the range" } } }
                @if let Some(known) = exact.and_then(Report::grade) {
                    div { dt { "Error on the oracle" } dd { (rounded(known.error, 2)) small { "with exact coordinates" } } }
                    div.main { dt { "Perception tax" } dd { (rounded(seen.error - known.error, 2)) small { "in this one world" } } }
                }
            }
            (laws(own))
        }
    }
}
