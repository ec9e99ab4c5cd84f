//! Getting a clip, and marking it.

use axum::extract::{Query, State};
use axum::response::Html;
use maud::{Markup, html};
use sealab_registry::{Kind, Listing};
use sealab_sdk::json;
use sealab_video::{Pointer, Video};

use super::uploads::{MAX_BYTES, Upload};
use crate::Lab;
use crate::episodes::film::transport;
use crate::form::{Fields, complaint, input, menu, options};
use crate::layout::{Page, outline};

const OUTLINE: [(&str, &str); 4] = [
    ("Film", "A throw, a roll or a swing, from the side, with a camera that stands still."),
    ("Tap", "Point the object out. Mark a known length to get metres."),
    ("Seal", "A law is fitted to the first half, and its forecast of the second is sealed."),
    ("Read", "You get the grade, the speeds and the acceleration, and the track as CSV."),
];
/// The built-in sensors that need a simulated truth.
const BLIND: [&str; 3] = ["oracle", "noisy_oracle", "sam_synthetic"];

pub async fn page(State(lab): State<&'static Lab>, Query(query): Query<Fields>) -> Html<String> {
    Page::Live.show(html! {
        h1 { "Measure your own video" }
        form #footage .card data-max-bytes=(MAX_BYTES) {
            div.actions {
                label.chip { "Choose a clip" input #file type="file" accept="video/*,.avi,.mkv,.mts"; }
                span.faint { "or" }
                button #webcam type="button" { "Use the webcam" }
                span #upload role="status" {}
            }
            video #viewfinder hidden muted playsinline {}
            p.faint { "The clip stays in this lab, unless you choose a paid sensor, and is deleted when the lab stops." }
            (complaint())
        }
        div #marking {}
        (Page::Live.stage(lab, &query, outline(&OUTLINE)))
    })
}

pub fn marking(listings: &[Listing], upload: &Upload, proposal: Option<Pointer>) -> Markup {
    let sensors = Vec::from_iter(
        listings.iter().filter(|own| !BLIND.contains(&&*own.manifest.name)).cloned(),
    );
    let ([width, height], frame) = (upload.video.size, proposal.map_or(0, |own| own.frame));
    let number = |name: &str, title: &str, value: Option<f64>| html! { label.field { (title) input type="number" step="any" name=(name) value=[value]; } };
    let marks = html! {
        svg.marks viewBox={ "-0.5 -0.5 " (width) " " (height) } preserveAspectRatio="none" aria-hidden="true" {
            path.ruler {} circle.tap r=(width.max(height) / 40) cx="-999" {}
        }
    };
    html! {
        form.card.marking action="/lab/measure" method="post" {
            input type="hidden" name="video" value=(upload.id);
            (player(upload, frame, marks))
            div {
                fieldset {
                    legend { label { input type="radio" name="marks" value="object" checked; " Tap the object" } }
                    p.faint { @if proposal.is_some() { "This one is proposed. " } @else { "Nothing that moves stands out in this clip. " } "Choose a frame that shows it sharp, and clear of the hand." }
                    div.fields.narrow {
                        (number("x", "x", proposal.map(|own| own.point[0])))
                        (number("y", "y", proposal.map(|own| own.point[1])))
                        (number("frame", "In frame", Some(frame as f64)))
                    }
                }
                fieldset {
                    legend { label { input type="radio" name="marks" value="ruler"; " Mark a known length" } }
                    p.faint { "Optional. Tap its two ends, at the object's distance from the camera." }
                    div.fields { (input("ruler", "Its ends, as x1, y1, x2, y2", "")) (number("metres", "Its length in metres", None)) }
                }
                (menu(&sensors, Kind::Sensor, "Sensor", "tracker"))
                details {
                    summary { "More options" }
                    div.fields { (number("last", "Last frame", None)) (number("rate", "Frames filmed a second, if slow motion", None)) (options(Kind::Sensor, "")) }
                }
                div.actions { button.primary { "Measure" } }
                (complaint())
            }
        }
    }
}

/// The upload at one frame, under an overlay.
pub fn player(
    Upload { id, video: Video { size, pixel_aspect, times, .. }, .. }: &Upload,
    frame: usize,
    overlay: Markup,
) -> Markup {
    html! {
        div.player data-stills={ "/lab/videos/" (id) "/" } data-times=(json!(times)) data-aspect=(size[0] as f64 * pixel_aspect / size[1] as f64) {
            div.screen { img src={ "/lab/videos/" (id) "/" (frame) } alt="A frame of your clip" draggable="false"; (overlay) }
            (transport(frame, times.len()))
        }
    }
}
