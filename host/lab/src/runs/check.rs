//! The Verify button, and the chain that it shows.

use std::path::Path;

use axum::extract::State;
use axum::{Form, Json};
use maud::{Markup, html};
use sealab_driver::Verified;
use sealab_ledger::{lines_of, read_text};
use sealab_registry::digest_of_text;
use sealab_sdk::Result;

use super::{address, resolve};
use crate::Lab;
use crate::form::{Fields, complaint};
use crate::layout::Page;
use crate::reply::{Answer, Patch, Reply, blocking, spoken};

/// Of a longer chain, only so many are shown: the last, or those up to its break.
const MAX_LINKS: usize = 60;

pub fn form(name: &str) -> Markup {
    html! {
        form.card.ledger action="/lab/verify" method="post" {
            input type="hidden" name="path" value=(name);
            div.actions { button.primary { "Verify" } a href=(address("/runs/ledger", name)) download { (name) } }
            (complaint())
            div id=(slot(name)) aria-live="polite" {}
        }
    }
}

pub async fn verify(State(lab): State<&'static Lab>, Form(fields): Form<Fields>) -> Answer {
    let place = lab.jobs.place(Page::Runs)?;
    blocking(move || {
        let (path, _place) = (resolve(lab, &fields)?, place);
        let chain = chain(&path, &sealab_study::verify_any(&path, &lab.terms.registry));
        Ok(Json(Reply::Patches(vec![Patch::fill(
            &format!("#{}", slot(fields.text("path"))),
            chain,
        )])))
    })
    .await
}

pub fn chain(path: &Path, result: &Result<Verified>) -> Markup {
    let text = read_text(path).unwrap_or_default();
    // Each error about one entry begins with the number of its line.
    let broken = result.as_ref().err().and_then(|error| {
        error
            .message
            .strip_prefix("line ")?
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse::<usize>()
            .ok()
    });
    let end = broken.map_or(text.lines().count(), |line| line + MAX_LINKS / 2);
    let first = end.saturating_sub(MAX_LINKS);
    let state = |number: usize| match broken {
        Some(line) if number == line => "broken",
        Some(line) if number < line => "sound",
        _ if result.is_ok() => "sound",
        _ => "unchecked",
    };
    html! {
        @match result {
            Ok(verified) => p { b.confirmed { "Verified: " } (verified) "." br; span.faint { "Its head is " code { (verified.head) } } },
            Err(error) => p { b.refuted { "Not verified. " } (spoken(error)) "." },
        }
        ol.chain {
            @for (number, line) in (1..).zip(lines_of(&text)).take(end).skip(first) {
                li class=(state(number)) {
                    (number) " "
                    @match line {
                        Some(line) => { b { (String::from_iter(line.kind.chars().take(16))) } " " code { (line.hash.get(..6).unwrap_or_default()) } }
                        None => b { "unreadable" },
                    }
                    @if state(number) == "broken" { " broke" }
                }
            }
        }
    }
}

fn slot(name: &str) -> String {
    format!("chain-{}", &digest_of_text(name)[..12])
}
