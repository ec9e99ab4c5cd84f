//! A clip with known answers, which each instrument must get right before it is believed.
//!
//! In its 12 frames a blue ball rolls to the right, under a stop sign and the words `SEAL 42`. A
//! beep begins at 0.6 s.

use sealab_sdk::{
    Detection, Error, Examination, Examined, InstrumentCard, Operation, Result, Task, VideoFile,
    Work,
};

use crate::routing::Bench;
use crate::subject::distance;

const FRAMES: usize = 12;
const SIGN: [f64; 2] = [240.0, 62.0];
const SIGN_RADIUS: f64 = 50.0;
const WORDS: &str = "SEAL 42";
const BEEP: f64 = 0.6;
/// In pixels, and in seconds.
const NEAR: [f64; 2] = [12.0, 0.05];

/// Whether it answers. It may abstain, as one does whose program is missing, or that knows other events.
pub fn try_out(bench: &Bench<'_>, card: &InstrumentCard, operation: Operation) -> Result<bool> {
    let knows = |noun: &str| card.nouns.iter().any(|own| own == noun);
    let noun = match operation {
        Operation::Event => Some("a flash of lightning"),
        Operation::Track | Operation::Text | Operation::Sound => None,
        _ if knows("stop sign") || knows("*") => Some("stop sign"),
        _ => card.nouns.iter().find(|own| *own == "ball").or(card.nouns.first()).map(|own| &**own),
    };
    let seeks_a_thing = !matches!(
        operation,
        Operation::Track | Operation::Text | Operation::Sound | Operation::Event
    );
    let colour = (seeks_a_thing && noun.is_none()).then(|| "blue".into());
    let (work, frames) = match operation {
        Operation::Track => {
            (Work::Follow { point: ball(0), bounds: Some([20.0, 180.0, 60.0, 220.0]) }, FRAMES)
        }
        _ => {
            let task = Task { operation, noun: noun.map(Into::into), colour, shape: None };
            (
                Work::Task(task),
                if matches!(operation, Operation::Sound | Operation::Event) { FRAMES } else { 2 },
            )
        }
    };
    let video = bench.notebook.video(VideoFile::Bytes(include_bytes!("canary.mp4").into()))?.id;
    let examined = bench
        .persist(vec![Examination { video, sensor: card.name.clone(), frames: 0..frames, work }])?
        .remove(0);

    // An instrument that knows nothing in the clip must find nothing.
    let place = |frame: usize| match noun {
        Some("stop sign") => Some(SIGN),
        Some("ball") | None => Some(ball(frame)),
        Some(_) => None,
    };
    // The letters may cut the sign into parts.
    let is_seen = |(frame, found): (usize, &Vec<Detection>)| {
        let is_on_it = |own: &Detection| {
            place(frame).is_some_and(|place| {
                distance(own.centre, place) < if place == SIGN { SIGN_RADIUS } else { NEAR[0] }
            })
        };
        found.is_empty() == place(frame).is_none() && found.iter().all(is_on_it)
    };
    let is_right = match (&examined, operation) {
        (Examined::Abstained(reason), Operation::Track) => return Err(Error::invalid(reason)),
        (Examined::Abstained(_), _) => return Ok(false),
        (Examined::Crashed(reason), _) => {
            return Err(Error::failed(format!("`{}` crashed on the canary: {reason}", card.name)));
        }
        (Examined::Track(track), _) => {
            (0..FRAMES)
                .filter(|&frame| distance([track.x[frame], track.y[frame]], ball(frame)) < NEAR[0])
                .count()
                > 3 * FRAMES / 4
        }
        (Examined::Found(found), Operation::Text) => {
            found.frames.iter().all(|lines| lines.iter().any(|line| line.text == WORDS))
        }
        (Examined::Found(found), Operation::Sound) => {
            matches!(found.windows[..], [[from, _]] if (from - BEEP).abs() < NEAR[1])
        }
        (Examined::Found(found), Operation::Event) => found.windows.is_empty(),
        (Examined::Found(found), Operation::Count) => {
            found.counts.iter().all(|count| *count == place(0).iter().len())
        }
        (Examined::Found(found), _) => found.frames.iter().enumerate().all(is_seen),
    };
    let wrong = || {
        Error::failed(format!(
            "`{}` got `{}` wrong on the canary, a clip with known answers, so nothing is judged",
            card.name,
            operation.name()
        ))
    };
    is_right.then_some(true).ok_or_else(wrong)
}

fn ball(frame: usize) -> [f64; 2] {
    [40.0 + 20.0 * frame as f64, 200.0]
}
