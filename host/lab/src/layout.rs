//! What every page has.

use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

use crate::Lab;
use crate::form::Fields;

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Ccircle cx='8' cy='8' r='6' fill='none' stroke='%230072b2' stroke-width='3'/%3E%3C/svg%3E";

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Run,
    Play,
    Runs,
    Live,
}

impl Page {
    const ALL: [Self; 4] = [Self::Run, Self::Play, Self::Runs, Self::Live];

    pub fn path(self) -> &'static str {
        ["/", "/play", "/runs", "/live"][self as usize]
    }

    fn name(self) -> &'static str {
        ["Run", "Play", "Runs", "Live"][self as usize]
    }

    pub fn show(self, body: Markup) -> Html<String> {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.name()) " · sealab" }
                    link rel="icon" href=(ICON);
                    link rel="stylesheet" href="/lab/assets/page.css";
                    link rel="stylesheet" href="/lab/assets/lab.css";
                    script type="module" src="/lab/assets/main.js" {}
                }
                body {
                    header {
                        span.brand { "sealab" }
                        nav aria-label="Pages" {
                            @for page in Self::ALL { a href=(page.path()) aria-current=[(page == self).then_some("page")] { (page.name()) } }
                        }
                    }
                    main { noscript { p.caution { "The lab needs JavaScript." } } (body) }
                    dialog #ask aria-labelledby="ask-title" {
                        form method="dialog" {
                            h2 #ask-title { "This will spend money" }
                            p {}
                            div.actions { button value="no" autofocus { "Do not run" } button.primary value="yes" { "Spend and run" } }
                        }
                    }
                }
            }
        };
        Html(page.into_string())
    }

    /// Where a job's feed goes. Until there is one it shows `empty`, and any jobs that are under way.
    pub fn stage(self, lab: &Lab, query: &Fields, empty: Markup) -> Markup {
        let open = lab.jobs.open_on(self);
        html! {
            div #progress hidden {
                span #status role="status" {}
                button #cancel type="button" { "Cancel" }
            }
            section #stage data-job=(query.text("job")) {
                @if !open.is_empty() {
                    p { "Under way: " @for job in &open { a.chip href={ (self.path()) "?job=" (job.id) } { (job.title) } } }
                }
                (empty)
            }
        }
    }
}

/// The stages of what a page does, for someone who has not yet seen it.
pub fn outline(stages: &[(&str, &str)]) -> Markup {
    html! { ol.outline { @for (title, words) in stages { li { b { (title) } (words) } } } }
}
