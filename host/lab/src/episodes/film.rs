//! The clip of an experiment, filmed again for the browser, with the sensor's track over it.

use axum::extract::{Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use maud::{Markup, html};
use sealab_camera::{jpeg, to_image};
use sealab_driver::Reel;
use sealab_episode::Entry;
use sealab_sdk::{FRAME_HEIGHT, FRAME_WIDTH, Measurement, Trial, json};
use tokio::sync::Semaphore;

use crate::form::Fields;
use crate::reply::{Refusal, blocking};
use crate::runs::{self, Stored};
use crate::{Lab, lock};

/// Whole clips take turns, so that they do not slow the episodes.
static PROJECTOR: Semaphore = Semaphore::const_new(1);

pub fn clip(
    address: &str,
    entries: &[Entry],
    Measurement { trial, readings }: &Measurement,
) -> Markup {
    let (Entry::Open(opening), Trial::Timed { times, .. }) = (&entries[0], trial) else {
        return html! {};
    };
    let tracks = opening.brief.bodies.values().filter(|body| body.moves()).map(|body| {
        Vec::from_iter((0..times.len()).map(|row| to_image(body.position(&readings.values, row))))
    });
    html! {
        div.player data-film=(address) data-times=(json!(times)) {
            div.screen {
                img src={ (address) "&poster=1" } width=(FRAME_WIDTH) height=(FRAME_HEIGHT) alt="The experiment on film, with its measured track";
                (overlay([FRAME_WIDTH, FRAME_HEIGHT], &Vec::from_iter(tracks)))
            }
            (transport(0, times.len()))
        }
    }
}

/// Each track has a place in image pixels, or a gap, for every frame.
pub fn overlay([width, height]: [usize; 2], tracks: &[Vec<[f64; 2]>]) -> Markup {
    html! {
        svg.tracks viewBox={ "-0.5 -0.5 " (width) " " (height) } preserveAspectRatio="none" aria-hidden="true" {
            @for track in tracks {
                @let seen = track.iter().filter(|[x, y]| (x + y).is_finite());
                path.trail d=(String::from_iter(seen.map(|[x, y]| format!("M{x:.1} {y:.1}h0")))) {}
                circle.now r=(width.max(height) / 32) cx="-999" data-places=(json!(Vec::from_iter(track.iter().map(|place| place.map(|own| (10.0 * own).round() / 10.0))))) {}
            }
        }
    }
}

pub fn transport(frame: usize, frames: usize) -> Markup {
    html! {
        div.transport {
            button type="button" { "Play" }
            input type="range" max=(frames - 1) value=(frame) aria-label="Frame";
            span {}
        }
    }
}

/// The first frame as a JPEG if `poster` is asked for. Otherwise each one, after its length in four bytes.
pub async fn frames(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
) -> Result<impl IntoResponse, Refusal> {
    let is_poster = query.has("poster");
    let _turn = if is_poster { None } else { PROJECTOR.acquire().await.ok() };
    let bytes = blocking(move || {
        let (reel, clip) = (reel(lab, &query)?, query.whole("clip")?.unwrap_or(0));
        Ok(reel.show(clip, |footage, frames| {
            let mut bytes = Vec::new();
            for index in 0..frames {
                let jpeg =
                    jpeg(footage.frames(index..index + 1)?[0].rgb(), [FRAME_WIDTH, FRAME_HEIGHT])?;
                if is_poster {
                    return Ok(jpeg);
                }
                bytes.extend((jpeg.len() as u32).to_be_bytes().into_iter().chain(jpeg));
            }
            Ok(bytes)
        })?)
    });
    let kind = if is_poster { "image/jpeg" } else { "application/octet-stream" };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "private, max-age=3600")], bytes.await?))
}

fn reel(lab: &Lab, query: &Fields) -> Result<Reel, Refusal> {
    let reel = match query.has("job") {
        true => {
            let (job, side) = (lab.jobs.find(query.text("job"))?, query.whole("side")?);
            lock(&job.screens)
                .iter()
                .find(|own| Some(own.side) == side)
                .and_then(|own| own.reel.clone())
        }
        false => Stored::read(lab, &runs::resolve(lab, query)?)?.reel(),
    };
    reel.ok_or(Refusal::gone("film"))
}
