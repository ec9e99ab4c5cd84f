//! The `tracker` sensor: follows each body from one tap or box, by its pixels alone.
//!
//! The [`Stage`] is the scene without what moves, held still against shake. A body's [`look`] is
//! [`learn`]t at its prompt. Each frame gives some [`sighting`]s of it, a [`route`] is chosen through
//! all the frames at once, and [`report`] keeps what can be believed, by a [`smooth`] path. If the
//! route lets it [`relearn`] the look or [`unmask`] the stage, the clip is read again.

mod learn;
mod look;
mod outline;
mod relearn;
mod report;
mod route;
mod sighting;
mod smooth;
mod threads;
mod unmask;

use sealab_imaging::{Point, Reel, Stage};
use sealab_sdk::{Clip, Footage, Input, Result, Sensed, Sensor, SensorCard, View};

use crate::learn::Body;
use crate::route::Route;
use crate::sighting::Scanner;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tracker;

impl Sensor for Tracker {
    fn describe(&self) -> Result<SensorCard> {
        let reports = "The centre of each moving body in each video frame, with a confidence from 0 \
            to 1. Frames in which it is hidden or out of view are gaps, and those in which the edge \
            of the picture cuts it are flagged.";
        Ok(SensorCard { input: Input::Frames, reports: reports.into() })
    }

    fn sense(&self, view: View, footage: &mut dyn Footage) -> Result<Sensed> {
        let clip = view.clip()?;
        let prompts: Vec<_> = clip.prompts.iter().filter(|prompt| prompt.moves).collect();
        let Some(first) = prompts.iter().map(|prompt| prompt.frame).min() else {
            return Ok(Sensed::Tracks(Default::default()));
        };
        let mut reel = Reel::open(&clip, footage)?;
        let mut stage = Stage::new(&*reel.frame(first)?, reel.samples());
        let mut bodies = Vec::new();
        for prompt in &prompts {
            bodies.push(learn::body(prompt, &*reel.frame(prompt.frame)?, &mut stage));
        }

        let (mut routes, shifts) = follow(&bodies, &stage, &mut reel, &clip, first)?;
        let mut has_learnt = false;
        for ((prompt, body), route) in prompts.iter().zip(&mut bodies).zip(&routes) {
            let Some(own) = body.as_mut().filter(|_| prompt.bounds.is_none()) else { continue };
            let is_mended = unmask::mend(own, route, &mut stage);
            let better = relearn::better(own, route, &stage);
            has_learnt |= is_mended || better.is_some();
            if let Some(better) = better {
                *own = better;
            }
        }
        if has_learnt {
            (routes, _) = follow(&bodies, &stage, &mut reel, &clip, first)?;
        }
        let shifts = stage.shakes().then_some(&shifts[..]);
        let track = |((prompt, body), route): ((&&sealab_sdk::Prompt, &Option<_>), Vec<_>)| {
            (prompt.body.clone(), report::track(body.as_ref(), route, &clip.times, shifts))
        };
        Ok(Sensed::Tracks(prompts.iter().zip(&bodies).zip(routes).map(track).collect()))
    }
}

/// One pass over the clip from frame `first`: the route of each body, and the shift of each frame.
fn follow(
    bodies: &[Option<Body>],
    stage: &Stage,
    reel: &mut Reel<'_>,
    clip: &Clip,
    first: usize,
) -> Result<(Vec<Route>, Vec<Point>)> {
    let count = clip.times.len();
    let (mut sightings, mut shifts) =
        (vec![vec![Vec::new(); count]; bodies.len()], vec![[0.0; 2]; count]);
    let (mut scanner, mut shift, mut previous) = (Scanner::default(), [0.0; 2], None);
    for index in first..count {
        let frame = reel.frame(index)?;
        // Noise never repeats, so a noisy frame that does shows an earlier time.
        if previous
            .replace(frame.clone())
            .is_some_and(|previous| stage.is_noisy && previous == frame)
        {
            continue;
        }
        let shot = stage.shot(&frame, shift);
        (shift, shifts[index]) = (shot.shift, shot.shift);
        for (body, seen) in bodies.iter().zip(&mut sightings) {
            if let Some(body) = body.as_ref().filter(|body| index >= body.frame) {
                seen[index] = scanner.scan(&shot, body);
            }
        }
    }
    let routes = route::choose_all(bodies, &mut sightings, clip);
    Ok((routes, shifts))
}

sealab_sdk::export!(Sensor, |_options| Ok(Tracker));
