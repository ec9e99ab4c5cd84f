//! Which blob is which body, and which sightings to believe.

use std::collections::BTreeMap;

use sealab_imaging::{Blob, distance, median, quantile};
use sealab_sdk::{Column, Track};

use crate::background::Comparison;
use crate::target::Target;

/// How many frames a body's last velocity is trusted for.
const COAST: usize = 10;
/// How far beyond its own edge a body may be from where it was expected, in pixels.
const STRAY: f32 = 20.0;

pub struct Followers<'a> {
    targets: &'a [Target<'a>],
    /// Bodies that were prompted, but whose colour is unknown.
    strangers: usize,
    /// For each target, in order of time.
    sightings: Vec<Vec<Sighting>>,
}

struct Sighting {
    frame: usize,
    blob: Blob,
    border: bool,
}

impl<'a> Followers<'a> {
    pub fn new(targets: &'a [Target<'a>], strangers: usize) -> Self {
        Self { targets, strangers, sightings: targets.iter().map(|_| Vec::new()).collect() }
    }

    /// Gives each blob of a frame to at most one body, the best predicted first.
    pub fn watch(&mut self, frame: usize, view: &Comparison) {
        let mut claims = Vec::new();
        let mut waiting = BTreeMap::new();
        for (body, target) in self.targets.iter().enumerate() {
            if frame >= target.prompt.frame {
                let expected = predict(&self.sightings[body], frame).unwrap_or(target.start);
                let candidates = target.candidates(view, self.targets).into_iter();
                claims.extend(candidates.map(|blob| (distance(blob.centre, expected), body, blob)));
                waiting.insert(body, target);
            }
        }
        claims.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut taken = Vec::new();
        for (miss, body, blob) in claims {
            let Some(&target) = waiting.get(&body) else { continue };
            let [width, height] = target.half;
            let is_taken = |&centre| distance(centre, blob.centre) < width.min(height) / 2.0;
            // Far from where it was expected, a blob may as well be a twin that is also missing.
            let alike = || {
                self.strangers + waiting.values().filter(|other| other.looks_like(target)).count()
            };
            if taken.iter().any(is_taken) || (miss > width.max(height) + STRAY && alike() > 1) {
                continue;
            }
            taken.push(blob.centre);
            waiting.remove(&body);
            // A larger blob is two bodies, and would spoil the velocity that tells them apart.
            if self.targets.len() == 1 || blob.mass <= 4.0 * (width + 1.5) * (height + 1.5) {
                let border = blob.bounds.touches_edge_of(&view.frame.area());
                self.sightings[body].push(Sighting { frame, blob, border });
            }
        }
    }

    /// All gaps for a body that is none of the targets.
    pub fn track(&self, body: &str, frames: usize) -> Track {
        let index = self.targets.iter().position(|target| target.prompt.body == body);
        track(index.map_or(&[], |index| &self.sightings[index]), frames)
    }
}

fn predict(sightings: &[Sighting], frame: usize) -> Option<[f32; 2]> {
    let [.., before, last] = sightings else { return Some(sightings.last()?.blob.centre) };
    let ahead = (frame - last.frame).min(COAST) as f32 / (last.frame - before.frame) as f32;
    let (from, to) = (before.blob.centre, last.blob.centre);
    Some([0, 1].map(|axis| to[axis] + (to[axis] - from[axis]) * ahead))
}

/// Blur spreads a body but keeps its mass. A sighting of another mass is partly hidden or joined
/// to something, and its centroid is not the body's centre.
fn track(sightings: &[Sighting], frames: usize) -> Track {
    let (mut x, mut y) = (Column::gaps(frames), Column::gaps(frames));
    let mut flags = vec![false; frames];
    let (whole, tolerance) = whole_mass(sightings).unwrap_or((0.0, f32::MAX));
    for Sighting { frame, blob, border } in sightings {
        let least = if *border { whole / 2.0 } else { whole - tolerance };
        if (least..=whole + tolerance).contains(&blob.mass) {
            [x[*frame], y[*frame]] = blob.centre.map(f64::from);
            flags[*frame] = *border;
        }
    }
    Track { x, y, border: Some(flags), ..Track::default() }
}

/// The mass of the body in plain view, which may be seldom, and how far that may vary.
fn whole_mass(sightings: &[Sighting]) -> Option<(f32, f32)> {
    let mut places: Vec<&Blob> =
        sightings.iter().filter(|seen| !seen.border).map(|seen| &seen.blob).collect();
    // A long rest counts once, as it may be spent half hidden.
    places.dedup_by(|a, b| distance(a.centre, b.centre) < 2.0);
    let masses = || places.iter().map(|blob| blob.mass);
    let high = quantile(masses(), 0.93)?;
    let plain = || masses().filter(move |&mass| mass > 0.85 * high);
    let whole = median(plain())?;
    let scatter = median(plain().map(|mass| (mass - whole).abs()))?;
    Some((whole, (5.0 * scatter).max(0.08 * whole)))
}
