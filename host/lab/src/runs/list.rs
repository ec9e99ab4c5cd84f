//! The Runs page.

use axum::extract::{Query, State};
use axum::response::Html;
use maud::{Markup, html};
use sealab_statistics::rounded;

use super::index::{KINDS, RESULTS, Row};
use super::{address, name_of};
use crate::Lab;
use crate::form::Fields;
use crate::layout::Page;
use crate::reply::{Refusal, blocking};

const ROWS_ON_A_PAGE: usize = 50;
const FILTERS: [&str; 3] = ["words", "kind", "result"];

pub async fn page(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
) -> Result<Html<String>, Refusal> {
    blocking(move || {
        let (mut all, withheld) = (lab.index.rows(&lab.terms.out), lab.jobs.withheld());
        all.retain(|row| !row.is_withheld(&withheld));
        let words = query.text("words").to_lowercase();
        let rows = Vec::from_iter(all.iter().filter(|row| matches(row, &query, &words)));
        let pages = rows.len().div_ceil(ROWS_ON_A_PAGE).max(1);
        let page = query.whole::<usize>("page")?.unwrap_or(1).clamp(1, pages);
        let link = |page: usize| {
            let filters = FILTERS.map(|name| (name, query.text(name)));
            format!("/runs?{}&page={page}", serde_urlencoded::to_string(filters).unwrap_or_default())
        };
        Ok(Page::Runs.show(html! {
            h1 { "Stored runs" }
            @if all.is_empty() {
                p.card { "Nothing is stored in " code { (lab.terms.out.display()) } " yet. " a href="/" { "Run an episode" } ", and it will be here." }
            } @else {
                form.card.fields action="/runs" role="search" {
                    label.field { "Search" input type="search" name="words" value=(query.text("words")) placeholder="orbit tracker"; }
                    (filter(&query, "kind", "Kind", &KINDS))
                    (filter(&query, "result", "Result", &RESULTS))
                    div.actions { button.primary { "Filter" } }
                }
                p.faint role="status" { (rows.len()) " of " (all.len()) @if rows.is_empty() { ". " a href="/runs" { "Clear the filters" } } }
                @if !rows.is_empty() {
                    table.runs {
                        thead { tr { @for title in ["Run", "Sensor", "Scientist", "Result"] { th { (title) } } th.number { "Error" } th.number { "Began, UTC" } } }
                        tbody { @for row in rows.iter().skip((page - 1) * ROWS_ON_A_PAGE).take(ROWS_ON_A_PAGE) { (line(lab, row)) } }
                    }
                }
                @if pages > 1 {
                    nav.actions aria-label="More runs" {
                        @if page > 1 { a.chip href=(link(page - 1)) { "Later" } }
                        span.faint { "Page " (page) " of " (pages) }
                        @if page < pages { a.chip href=(link(page + 1)) { "Earlier" } }
                    }
                }
            }
        }))
    })
    .await
}

fn matches(row: &Row, query: &Fields, words: &str) -> bool {
    let texts = || {
        [
            &*row.subject,
            &row.sensor,
            &row.scientist,
            &row.time,
            row.path.file_name().and_then(|name| name.to_str()).unwrap_or_default(),
        ]
    };
    let is = |name: &str, own: &str| {
        !query.has(name) || query.text(name) == own || (query.text(name), own) == ("pass", "strict")
    };
    is("kind", row.kind)
        && is("result", row.result)
        && words
            .split_whitespace()
            .all(|word| texts().iter().any(|text| text.to_lowercase().contains(word)))
}

fn filter(query: &Fields, name: &str, title: &str, choices: &[&str]) -> Markup {
    html! {
        div.field {
            label for=(name) { (title) }
            select id=(name) name=(name) { option value="" { "any" } @for choice in choices { option selected[query.text(name) == *choice] { (choice) } } }
        }
    }
}

fn line(lab: &Lab, row: &Row) -> Markup {
    html! {
        tr {
            td.name {
                a href=(address("/runs/view", &name_of(lab, &row.path))) { (row.subject) }
                @if !["episode", ""].contains(&row.kind) { span.tag { (row.kind) } }
                @if row.is_stand_in { span.tag.warning { "stand-in" } }
            }
            td.name { (row.sensor) }
            td.name { (row.scientist) }
            td { span class={ "verdict " (row.result) } { (row.result) } }
            td.number { @if let Some(error) = row.error { (rounded(error, 2)) } }
            td.number { (row.time.get(..19).unwrap_or_default().replace('T', " ")) }
        }
    }
}
