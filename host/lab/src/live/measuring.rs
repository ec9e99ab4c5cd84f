//! Follows the marked object, and measures its motion as `sealab measure` does.

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::{Form, Json};
use maud::html;
use sealab_driver::{Screening, Services};
use sealab_ledger::read_text;
use sealab_measure::{Calibration, Motion, Request, Scale, measure};
use sealab_registry::{Kind, Plugin};
use sealab_sdk::{Error, Result};
use sealab_video::{Pointer, Video, follow};

use super::page::player;
use super::result;
use super::uploads::Upload;
use crate::Lab;
use crate::episodes::film::overlay;
use crate::form::{Fields, number};
use crate::jobs::Job;
use crate::layout::Page;
use crate::reply::{Answer, Patch, Refusal, Reply, blocking};
use crate::runs::{check, name_of};

struct Order {
    video: Video,
    pointer: Pointer,
    pixels_per_metre: Option<f64>,
    capture_rate: Option<f64>,
    sensor: Plugin,
    services: Services,
}

pub async fn start(State(lab): State<&'static Lab>, Form(fields): Form<Fields>) -> Answer {
    let (place, upload) = (lab.jobs.place(Page::Live)?, lab.uploads.find(fields.text("video"))?);
    blocking(move || {
        let order = Order::read(lab, &fields, upload.video.clone())?;
        if order.services.gate.is_some() && !fields.has("confirmed") {
            let frames = order.video.span.end.saturating_sub(order.pointer.frame);
            return Ok(Json(Reply::Ask(
                lab.estimate(order.services.segmenting_cost(&order.sensor, frames)?),
            )));
        }
        lab.jobs.start(place, Page::Live, upload.video.label.clone(), move |job| {
            order.fill(lab, job, &upload)
        })
    })
    .await
}

pub async fn table(
    State(lab): State<&'static Lab>,
    Path(job): Path<String>,
) -> Result<impl IntoResponse, Refusal> {
    let table = lab.jobs.find(&job)?.table.get().cloned().ok_or(Refusal::gone("track"))?;
    Ok((
        [(CONTENT_TYPE, "text/csv"), (CONTENT_DISPOSITION, "attachment; filename=\"track.csv\"")],
        table,
    ))
}

impl Order {
    fn read(lab: &Lab, fields: &Fields, mut video: Video) -> Result<Self> {
        let (x, y) = fields
            .number("x")?
            .zip(fields.number("y")?)
            .ok_or_else(|| Error::invalid("tap the object first"))?;
        let pointer =
            Pointer { frame: fields.whole("frame")?.unwrap_or(0), point: [x, y], bounds: None };
        let last = fields.whole::<usize>("last")?.and_then(|last| video.times.get(last).copied());
        if last.zip(video.times.get(pointer.frame)).is_some_and(|(last, first)| last <= *first) {
            return Err(Error::invalid("the last frame must come after that of the tap"));
        }
        video.trim(None, last)?;
        let positive = |name: &str| match fields.number(name)? {
            Some(..=0.0) => Err(Error::invalid(format!("`{name}` must be above 0"))),
            value => Ok(value),
        };
        let ends = fields.text("ruler").split(',').filter(|own| !own.trim().is_empty());
        let ends: Vec<f64> =
            ends.map(|text| number("an end of the length", text)).collect::<Result<_>>()?;
        let pixels_per_metre = match (&ends[..], positive("metres")?) {
            ([], None) => None,
            (&[x1, y1, x2, y2], Some(metres)) if (x1, y1) != (x2, y2) => {
                Some(((x2 - x1) * video.pixel_aspect).hypot(y2 - y1) / metres)
            }
            _ => {
                return Err(Error::invalid(
                    "a known length needs two ends that differ, and its metres",
                )
                .hint("give both, or neither"));
            }
        };
        let (terms, capture_rate) = (&lab.terms, positive("rate")?);
        let sensor = fields.plugin(&terms.registry, Kind::Sensor)?;
        let services = Services::open(&[&sensor], &terms.registry.home, terms.max_usd.into())?;
        Ok(Self { video, pointer, pixels_per_metre, capture_rate, sensor, services })
    }

    fn fill(self, lab: &Lab, job: &Job, upload: &Upload) -> Result<()> {
        let Self { video, pointer, pixels_per_metre, capture_rate, sensor, services } = self;
        job.say("Following the object");
        let screening = Screening {
            sensor: &sensor,
            gate: services.gate.as_ref(),
            take: 0,
            watcher: job,
            is_timed: false,
        };
        let followed = follow(&video, pointer, screening, capture_rate, &mut Vec::new());
        let followed = followed.map_err(|error| services.halted().cloned().unwrap_or(error))?;
        let places = followed.track.x.iter().zip(followed.track.y.iter()).map(|(&x, &y)| [x, y]);
        let track = Vec::from_iter(std::iter::repeat_n([f64::NAN; 2], pointer.frame).chain(places));
        let motion = followed.into_motion(&video, capture_rate)?;
        job.table.get_or_init(|| csv(&motion, pointer.frame, pixels_per_metre));
        job.show(Patch::append("#stage", html! {
            div #outcome {}
            div.sides {
                div { h2 { "The track" } (player(upload, pointer.frame, overlay(video.size, &[track]))) }
                div {
                    h2 { "Its speed" } (result::speeds(&motion, pixels_per_metre))
                    p { a.chip href={ "/lab/jobs/" (job.id) "/track.csv" } download { "Download the CSV" } }
                }
            }
        }));

        job.say("Fitting the first half, and sealing the second");
        let calibration = Calibration::usual(pixels_per_metre.map(Scale::PerMetre));
        let measured = measure(
            &motion,
            &Request { scientist: None, calibration, out: &lab.terms.out, watcher: job },
        )?;
        let [findings, forecast] = result::parts(&read_text(&measured.ledger)?)?;
        job.show(Patch::fill("#outcome", findings));
        job.show(Patch::append(
            "#stage",
            html! { (forecast) (check::form(&name_of(lab, &measured.ledger))) },
        ));
        Ok(())
    }
}

/// Places are steadied, with square pixels. Those in metres have y up.
fn csv(motion: &Motion, first_frame: usize, pixels_per_metre: Option<f64>) -> String {
    let ([(_, x), (_, y)], speeds) =
        ([0, 1].map(|axis| &motion.coordinates[axis]), motion.speeds());
    let mut table = String::from("frame,t,x,y,confidence,speed");
    table += if pixels_per_metre.is_some() { ",x_m,y_m,speed_m_s\n" } else { "\n" };
    for (row, time) in motion.times.iter().enumerate() {
        let (x, y) =
            if (x[row] + y[row]).is_finite() { (x[row], y[row]) } else { (f64::NAN, f64::NAN) };
        let confidence = motion.confidence.as_ref().map_or(f64::NAN, |own| own[row]);
        let metric = pixels_per_metre
            .into_iter()
            .flat_map(|scale| [x, -y, speeds[row]].map(|value| value / scale));
        let cell = |value: f64| if value.is_finite() { format!(",{value:.5}") } else { ",".into() };
        let cells = [*time, x, y, confidence, speeds[row]].into_iter().chain(metric).map(cell);
        table += &format!("{}{}\n", first_frame + row, String::from_iter(cells));
    }
    table
}
