//! Which blob is which body, and which sightings to believe.

use std::collections::BTreeMap;

use sealab_sdk::{Column, Track};

use crate::background::Comparison;
use crate::blob::Blob;
use crate::image::{distance, median, quantile};
use crate::target::Target;

/// How many frames a body's last velocity is trusted for.
const COAST: usize = 10;

pub struct Followers<'a> {
    targets: &'a [Target<'a>],
    /// For each target, in order of time.
    sightings: Vec<Vec<Sighting>>,
}

struct Sighting {
    frame: usize,
    blob: Blob,
    border: bool,
}

impl<'a> Followers<'a> {
    pub fn new(targets: &'a [Target<'a>]) -> Self {
        Self { targets, sightings: targets.iter().map(|_| Vec::new()).collect() }
    }

    /// Gives each blob of a frame to at most one body, the best predicted first.
    pub fn watch(&mut self, frame: usize, view: &Comparison) {
        let mut claims = Vec::new();
        for (body, target) in self.targets.iter().enumerate() {
            if frame >= target.prompt.frame {
                let expected = predict(&self.sightings[body], frame).unwrap_or(target.start);
                let candidates = target.candidates(view, self.targets).into_iter();
                claims.extend(candidates.map(|blob| (distance(blob.centre, expected), body, blob)));
            }
        }
        claims.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut granted: Vec<(usize, [f32; 2])> = Vec::new();
        for (_, body, blob) in claims {
            let Target { half: [width, height], .. } = self.targets[body];
            let clashes = |&(other, centre): &(usize, [f32; 2])| {
                other == body || distance(centre, blob.centre) < width.min(height) / 2.0
            };
            if granted.iter().any(clashes) {
                continue;
            }
            granted.push((body, blob.centre));
            // A larger blob is two bodies, and would spoil the velocity that tells them apart.
            if blob.mass <= 4.0 * (width + 1.5) * (height + 1.5) {
                let border = blob.bounds.touches_edge_of(&view.frame.area());
                self.sightings[body].push(Sighting { frame, blob, border });
            }
        }
    }

    pub fn tracks(self, frames: usize) -> BTreeMap<String, Track> {
        let names = self.targets.iter().map(|target| target.prompt.body.clone());
        names.zip(self.sightings.iter().map(|sightings| track(sightings, frames))).collect()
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
    Track { x, y, confidence: None, border: Some(flags) }
}

/// The mass of the body in plain view, which may be seldom, and how far that may vary.
fn whole_mass(sightings: &[Sighting]) -> Option<(f32, f32)> {
    let masses = || sightings.iter().filter(|seen| !seen.border).map(|seen| seen.blob.mass);
    let high = quantile(masses(), 0.93)?;
    let plain = || masses().filter(move |&mass| mass > 0.85 * high);
    let whole = median(plain())?;
    let scatter = median(plain().map(|mass| (mass - whole).abs()))?;
    Some((whole, (5.0 * scatter).max(0.08 * whole)))
}
