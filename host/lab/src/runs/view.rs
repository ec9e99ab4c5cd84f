//! One stored run: an episode, a study, a problem's findings or a measurement.

use std::path::Path;

use axum::extract::{Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use maud::{Markup, html};
use sealab_episode::Entry;
use sealab_ledger::{first_kind, lines_of, read_text};
use sealab_report::{Results, Summary, findings_body, study_body};
use sealab_sdk::{Error, Findings, Result};
use serde::Deserialize;

use super::{Stored, address, check, name_of, resolve};
use crate::Lab;
use crate::episodes::{film, heading};
use crate::form::Fields;
use crate::layout::Page;
use crate::live;
use crate::reply::{Refusal, blocking, spoken};

pub async fn page(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
) -> impl IntoResponse {
    let shown = blocking(move || {
        let path = resolve(lab, &query)?;
        let body = body(lab, &path, &query)
            .unwrap_or_else(|error| html! { p.complaint role="alert" { (spoken(&error)) } });
        Ok(html! { (body) (check::form(&name_of(lab, &path))) })
    });
    let page = |body: Markup| -> Html<String> {
        Page::Runs.show(html! { p { a href="/runs" { "← All runs" } } (body) })
    };
    shown.await.map(page).map_err(|Refusal(status, error)| {
        (status, page(html! { p.complaint role="alert" { (spoken(&error)) } }))
    })
}

pub async fn download(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
) -> Result<impl IntoResponse, Refusal> {
    let (path, text) = blocking(move || {
        resolve(lab, &query).and_then(|path| Ok((path.clone(), read_text(&path)?)))
    })
    .await?;
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
    Ok((
        [
            (CONTENT_TYPE, "application/jsonl".into()),
            (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        ],
        text,
    ))
}

fn body(lab: &Lab, path: &Path, query: &Fields) -> Result<Markup> {
    let text = read_text(path)?;
    match first_kind(&text).as_deref() {
        Some("study") => return study(lab, path, query),
        Some("problem") => return problem(path, &text),
        _ => {}
    }
    // Only a ledger that verifies has the shape that a replay takes for granted.
    let verified = sealab_driver::verify(path, &lab.terms.registry);
    if verified.is_err() {
        return Ok(
            html! { h1 { "This ledger cannot be replayed" } div.card { (check::chain(path, &verified)) } },
        );
    }
    if first_kind(&text).as_deref() == Some("measure") {
        return Ok(html! { h1 { "A measurement" } (live::result::of_ledger(&text)?) });
    }
    let stored = Stored::read(lab, path)?;
    let (film, is_filmed) = (address("/lab/film", &stored.name), stored.reel().is_some());
    let clip = &|index, measurement: &_| html! { @if is_filmed { (film::clip(&format!("{film}&clip={index}"), &stored.entries, measurement)) } };
    Ok(html! {
        article.episode {
            @if let Entry::Open(opening) = &stored.entries[0] { (heading(opening)) }
            ol.steps { (stored.replay(clip).steps(0)) }
        }
    })
}

fn study(lab: &Lab, path: &Path, query: &Fields) -> Result<Markup> {
    let results = Results::read(&[path.with_file_name("")])?;
    let report = study_body(&results, &Summary::of(&results), query.whole("episode")?)?;
    Ok(html! {
        article.report { (report) }
        @if results.key.is_some() {
            form.card.fields action="/runs/view#replay" {
                input type="hidden" name="path" value=(name_of(lab, path));
                label.field { "Replay another episode, by its number" input type="number" name="episode" min="0" required; }
                div.actions { button { "Replay" } }
            }
        }
    })
}

/// Its latest findings.
fn problem(path: &Path, text: &str) -> Result<Markup> {
    let lines = || lines_of(text).flatten();
    let last = lines().filter(|line| line.kind == "findings").last();
    let findings = last.and_then(|line| Findings::deserialize(line.payload).ok());
    let findings = findings.ok_or_else(|| Error::invalid("this problem has no findings yet"))?;
    let opening = lines().next().map(|line| line.payload).unwrap_or_default();
    Ok(
        html! { article.report { (findings_body(opening["problem"]["name"].as_str().unwrap_or_default(), &findings, Some(path), None)) } },
    )
}
