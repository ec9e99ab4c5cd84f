//! One page that needs nothing else, so that it can be hosted anywhere.

use maud::{Markup, PreEscaped, html};

/// By which a page of ours is told from a user's.
pub const PAGE_OPENING: &str = "<!DOCTYPE html><!-- sealab -->";
pub const STYLE: &str = include_str!("page.css");

pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (PreEscaped(PAGE_OPENING))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (body) } }
        }
    };
    page.into_string()
}
