//! The likeliest path of a body through the sightings of all frames, found by a beam search.

use sealab_imaging::{Point, distance, quantile};
use sealab_sdk::Clip;

use crate::learn::Body;
use crate::sighting::Sighting;
use crate::threads::Threads;

/// Costs are like -log probabilities. This is that of a frame without a sighting.
const GAP: f32 = 5.0;
/// A sighting that has not moved saves only this share of that, or a hand at rest would win any long clip.
const AT_REST: f32 = 0.4;
/// The most that one sudden turn costs, as a bounce is no rarity.
const SWERVE: f32 = 8.0;
/// That of moving over to something that was there already.
const STRANGER: f32 = 400.0;
/// A step that costs less than this was foreseen, whatever else was near its end.
const FORESEEN: f32 = 1.9;
/// After a leap a path saves next to nothing until it is this many sizes away.
const AWAY: f32 = 3.0;
/// The paths that are kept for each sighting, and of those that are in a gap.
const PER_SIGHTING: usize = 3;
const WAITING: usize = 12;
/// A velocity is trusted for this many frames.
const COAST: f32 = 12.0;

/// A sighting or a gap for each frame.
pub type Route = Vec<Option<Sighting>>;

/// What the body is like in plain view.
#[derive(Clone, Copy)]
struct Build {
    mass: f32,
    width: f32,
}

/// The end of a path.
#[derive(Clone, Copy)]
struct Step {
    frame: usize,
    /// `None` at the prompt.
    sighting: Option<usize>,
    place: Point,
    velocity: Option<Point>,
    /// The last change of its velocity, in a frame.
    turn: Point,
    /// Where it leapt to, until it has moved away from there. Clutter that flickers never does.
    landing: Option<Point>,
    /// Less what the path would have cost had it been all gaps.
    cost: f32,
    before: usize,
}

/// Bodies that look alike may claim one sighting. The clearer path keeps it.
pub fn choose_all(
    bodies: &[Option<Body>],
    sightings: &mut [Vec<Vec<Sighting>>],
    clip: &Clip,
) -> Vec<Route> {
    let side = clip.width.max(clip.height) as f32;
    let attempt = |index: usize, sightings: &[Vec<Sighting>]| match &bodies[index] {
        Some(body) => choose(body, sightings, &clip.times, side),
        None => (0.0, vec![None; clip.times.len()]),
    };
    let mut routes: Vec<(f32, Route)> =
        sightings.iter().enumerate().map(|(index, own)| attempt(index, own)).collect();
    let mut order: Vec<usize> = (0..routes.len()).collect();
    order.sort_by(|a, b| routes[*a].0.total_cmp(&routes[*b].0));
    for (rank, &index) in order.iter().enumerate() {
        let Some(body) = &bodies[index] else { continue };
        let is_taken = |frame: usize, own: &Sighting| {
            let mut others = order[..rank].iter().filter_map(|&other| routes[other].1[frame]);
            others.any(|other| distance(other.place, own.place) < 0.5 * body.thickness())
        };
        if (routes[index].1.iter().enumerate())
            .any(|(frame, own)| own.is_some_and(|own| is_taken(frame, &own)))
        {
            sightings[index]
                .iter_mut()
                .enumerate()
                .for_each(|(frame, all)| all.retain(|own| !is_taken(frame, own)));
            routes[index] = attempt(index, &sightings[index]);
        }
    }
    routes.into_iter().map(|(_, route)| route).collect()
}

/// The body's mass at its prompt may be off, so a first path tells what it usually is.
fn choose(body: &Body, sightings: &[Vec<Sighting>], times: &[f64], side: f32) -> (f32, Route) {
    let guess = Build { mass: 3.0 * body.half[0] * body.half[1], width: 2.0 * body.thickness() };
    let (_, first) = search(body, guess, sightings, times, side);
    let usual = |of: fn(&Sighting) -> f32| quantile(first.iter().flatten().map(of), 0.6);
    match usual(|seen| seen.mass).zip(usual(Sighting::width)) {
        Some((mass, width)) => search(body, Build { mass, width }, sightings, times, side),
        None => (0.0, first),
    }
}

fn search(
    body: &Body,
    build: Build,
    sightings: &[Vec<Sighting>],
    times: &[f64],
    side: f32,
) -> (f32, Route) {
    let size = body.thickness().max(2.0);
    let interval = (times[times.len() - 1] - times[0]) as f32 / (times.len() - 1).max(1) as f32;
    let threads = Threads::new(sightings, 3.0 * size);
    let mut steps = vec![Step {
        frame: body.frame,
        sighting: None,
        place: body.start,
        velocity: None,
        turn: [0.0; 2],
        landing: None,
        cost: 0.0,
        before: 0,
    }];
    let mut open = vec![0];
    for frame in body.frame..sightings.len() {
        let mut extended = Vec::new();
        for (index, sighting) in sightings[frame].iter().enumerate() {
            let oddness = build.oddness(sighting);
            let extend = |&before: &usize| {
                let last: &Step = &steps[before];
                let elapsed = if frame > last.frame {
                    (times[frame] - times[last.frame]) as f32 / interval
                } else {
                    0.0
                };
                let moved = [0, 1].map(|axis| sighting.place[axis] - last.place[axis]);
                let is_young = steps[steps[last.before].before].sighting.is_none();
                let surprise = surprise(last, is_young, moved, elapsed, size, side);
                let was_there = |other: &Sighting| {
                    distance(other.place, sighting.place)
                        < size.min(distance(other.place, last.place))
                };
                let is_sudden = last.velocity.is_none() || surprise > 0.5 * SWERVE;
                let is_another =
                    is_sudden && threads.are_apart((last.frame, last.sighting), (frame, index));
                let length = distance(moved, [0.0; 2]);
                let is_stranger = length > size
                    && (is_another
                        || (surprise > FORESEEN && sightings[last.frame].iter().any(was_there)));
                let speed = last.velocity.map_or(0.0, |velocity| distance(velocity, [0.0; 2]));
                let has_leapt =
                    is_sudden && length.max(speed) > size && (elapsed > 1.5 || is_young);
                let landing = if has_leapt { Some(sighting.place) } else { last.landing }
                    .filter(|landing| distance(*landing, sighting.place) < AWAY * size);
                let worth = if length < 0.03 * size { AT_REST * GAP } else { GAP };
                let gain = if landing.is_some() && !has_leapt { 0.0 } else { worth - oddness };
                let cost =
                    last.cost - gain.max(0.2) + surprise + if is_stranger { STRANGER } else { 0.0 };
                let velocity = (elapsed > 0.0).then(|| moved.map(|length| length / elapsed));
                let turn = velocity.zip(last.velocity).map_or([0.0; 2], |(now, then)| {
                    [0, 1].map(|axis| (now[axis] - then[axis]) / elapsed)
                });
                let place = sighting.place;
                Step { frame, sighting: Some(index), place, velocity, turn, landing, cost, before }
            };
            let mut paths: Vec<Step> = open.iter().map(extend).collect();
            paths.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            extended.extend(paths.into_iter().take(PER_SIGHTING));
        }
        // A body that is seen where it was pointed out begins there, and nowhere else.
        let is_pointed_at = |step: &Step| body.starts_at(step.place);
        if frame == body.frame && extended.iter().any(is_pointed_at) {
            extended.retain(is_pointed_at);
            open.clear();
        }
        open.sort_by(|a, b| steps[*a].cost.total_cmp(&steps[*b].cost));
        open.truncate(WAITING);
        open.extend(steps.len()..steps.len() + extended.len());
        steps.extend(extended);
    }
    let mut at =
        open.into_iter().min_by(|a, b| steps[*a].cost.total_cmp(&steps[*b].cost)).unwrap_or(0);
    let (cost, mut route) = (steps[at].cost, vec![None; sightings.len()]);
    while let Step { frame, sighting: Some(index), before, .. } = steps[at] {
        (route[frame], at) = (Some(sightings[frame][index]), before);
    }
    (cost, route)
}

impl Build {
    fn oddness(&self, sighting: &Sighting) -> f32 {
        if sighting.border && sighting.mass < self.mass {
            return 0.5;
        }
        let wider = (sighting.width() + 1.0) / (self.width + 1.0);
        (3.0 * (sighting.mass / self.mass).ln().powi(2) + 4.0 * wider.ln().powi(2)).min(GAP - 0.5)
    }
}

/// The cost of having `moved` so far in `elapsed` frames.
fn surprise(last: &Step, is_young: bool, moved: Point, elapsed: f32, size: f32, side: f32) -> f32 {
    let length = distance(moved, [0.0; 2]);
    let Some(velocity) = last.velocity else {
        // At its prompt the body is where it was pointed out. After that it may go at any speed.
        let reach = size + 0.06 * side * elapsed;
        return (length / reach).powi(2)
            + if elapsed > 0.0 { 2.0 + 2.0 * elapsed.ln() } else { 0.0 };
    };
    let (speed, ahead) = (distance(velocity, [0.0; 2]), elapsed.min(COAST));
    // A body is often pointed out while it is still being launched.
    let unsteadiness = if is_young { 0.3 } else { 0.15 };
    let reach =
        0.4 * size + unsteadiness * speed * elapsed + (0.05 * size + 0.3) * elapsed * elapsed;
    let miss = |turns: f32| {
        distance(moved, [0, 1].map(|axis| (velocity[axis] + turns * last.turn[axis]) * ahead))
    };
    // A throw at a low frame rate bends by much in each frame, but by as much as before.
    let miss = miss(0.0).min(miss(ahead.min(2.0)));
    // No turn takes a body much farther than its speed could.
    let leap = (length / ((1.5 * speed + size) * elapsed + reach) - 1.0).max(0.0);
    (2.0 * (1.0 + (miss / reach).powi(2)).ln()).min(SWERVE)
        + 12.0 * leap
        + 2.0 * elapsed.max(1.0).ln()
}
