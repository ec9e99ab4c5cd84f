//! From a prompt to the size and colour of its body.

use sealab_imaging::{Blob, Pixel, Reel, Rgb, blobs, distance, median, scaled};
use sealab_sdk::{Error, Prompt, Result};

use crate::background::{Background, Comparison};
use crate::target::Target;

/// How much looser than its body a prompt's box is taken to be, in pixels.
const SLACK: f32 = 4.5;
/// A body in plain view differs from all that surrounds it by at least this.
const PLAIN: f32 = 60.0;

impl<'a> Target<'a> {
    /// Leaves out any body that never shows itself plainly.
    pub fn learn_all(
        prompts: &[&'a Prompt],
        reel: &mut Reel,
        background: &Background,
    ) -> Result<Vec<Self>> {
        let (mut targets, mut hidden) = (Vec::new(), Vec::new());
        for &prompt in prompts {
            let frame = reel.frame(prompt.frame)?;
            let boxless = || Error::invalid("it needs a box around the body, and not just a tap");
            let bounds = prompt.bounds.ok_or_else(boxless)?;
            let unseen = Self::unseen(prompt, bounds, frame.width.max(frame.height));
            match unseen.seen_at(unseen.start, &background.compare(&frame)) {
                Some(target) => targets.push(Self { plain_at_start: true, ..target }),
                None => hidden.push(unseen),
            }
        }
        for unseen in hidden {
            targets.extend(unseen.emerging(reel, background, &targets));
        }
        targets.iter().map(|target| target.unblurred(reel, background, &targets)).collect()
    }

    fn unseen(prompt: &'a Prompt, bounds: [f64; 4], largest: usize) -> Self {
        let ([left, top, right, bottom], [x, y]) = (bounds, prompt.point);
        // The edge of the frame may cut either side of the box short.
        let half = [(x - left).max(right - x), (y - top).max(bottom - y)];
        Self {
            prompt,
            start: [x as f32, y as f32],
            half: half.map(|half| (half as f32 - SLACK).max(0.7).min(largest as f32)),
            colour: [0.0; 3],
            surroundings: [0.0; 3],
            plain_at_start: false,
        }
    }

    /// The target as it looks at a point, unless some part of what is there runs on to either
    /// side, as a pillar or the bare bench does.
    fn seen_at(&self, [x, y]: [f32; 2], view: &Comparison) -> Option<Self> {
        let frame = view.frame;
        let look = |[x, y]: [f32; 2]| {
            let inside =
                (0.0..frame.width as f32).contains(&x) && (0.0..frame.height as f32).contains(&y);
            let patch = frame.around([x, y], self.half.map(|half| (half / 5.0).min(4.0)));
            inside.then(|| scaled(frame.colour(&patch), view.gain))
        };
        let [dx, dy] = self.half.map(|half| half + 12.0);
        let mut sides = Vec::new();
        for off_centre in [-0.5, 0.5] {
            let [u, v] = [x + off_centre * self.half[0], y + off_centre * self.half[1]];
            let lines = [[[x, v], [x - dx, v], [x + dx, v]], [[u, y], [u, y - dy], [u, y + dy]]];
            for [part, before, after] in lines.map(|line| line.map(look)) {
                if let (Some(part), Some(_)) = (part, before.or(after)) {
                    let ends = [before, after].into_iter().flatten();
                    let unlike: Vec<Rgb> =
                        ends.filter(|&end| distance(end, part) >= PLAIN).collect();
                    if unlike.is_empty() {
                        return None;
                    }
                    sides.extend(unlike);
                }
            }
        }
        let middle = |channel: usize| median(sides.iter().map(|side| side[channel]));
        let surroundings = [middle(0)?, middle(1)?, middle(2)?];
        let (colour, _) = self.core([x, y], view);
        (distance(colour, surroundings) >= PLAIN).then_some(Self { colour, surroundings, ..*self })
    }

    /// For a body hidden at its prompt: the first plain sight of something of its size that has
    /// moved, and that has the colour of no `known` body.
    fn emerging(&self, reel: &Reel, background: &Background, known: &[Self]) -> Option<Self> {
        let sunk = background.compare(&background.image);
        let contrast = |seen: &Self| distance(seen.colour, seen.surroundings) as u32;
        let sights = reel.samples().range(self.prompt.frame..).filter_map(|(_, frame)| {
            let view = background.compare(frame);
            // Asking all four corners of a cell leaves out anything as thin as a tether.
            let changed = |pixel: Pixel| {
                let cell = frame.around(pixel.map(|i| i as f32), [(self.stride() / 2) as f32; 2]);
                let step = (cell.columns.len() - 1).max(1);
                let mut corners = cell.pixels(step).map(|corner| view.at(corner));
                f32::from(corners.all(|(colour, behind)| distance(colour, behind) > PLAIN))
            };
            let mut found = blobs(&frame.area(), self.stride(), changed);
            found.retain(|blob| self.could_be(blob));
            found.sort_by_key(|blob| distance(blob.centre, self.start) as u32);
            found.iter().find_map(|blob| {
                // The change may be the gap left by a body that has sunk into the median.
                let sights = [&view, &sunk].map(|view| self.seen_at(blob.centre, view));
                let target = sights.into_iter().flatten().max_by_key(contrast)?;
                (!known.iter().any(|other| other.looks_like(&target))).then_some(target)
            })
        });
        // A far fainter sight than the best is of furniture that the body uncovered.
        let sights: Vec<Self> = sights.collect();
        let best = sights.iter().map(contrast).max()?;
        sights.into_iter().find(|seen| 2 * contrast(seen) > best)
    }

    /// Blur dilutes the colour of a fast body. If that is how the prompt shows it, takes the
    /// purest colour that it has in any sample.
    fn unblurred(&self, reel: &mut Reel, background: &Background, rivals: &[Self]) -> Result<Self> {
        let is_smeared = |blob: &Blob| {
            let sides = [blob.bounds.columns.len(), blob.bounds.rows.len()];
            (0..2).any(|axis| sides[axis] as f32 > 3.0 * self.half[axis] + 2.0)
        };
        let prompted = reel.frame(self.prompt.frame)?;
        let (mut purest, mut colour) = (1.1, self.colour);
        if self.candidates(&background.compare(&prompted), rivals).iter().any(is_smeared) {
            for frame in reel.samples().values() {
                let view = background.compare(frame);
                for blob in self.candidates(&view, rivals) {
                    let (core, behind) = self.core(blob.centre, &view);
                    let share = self.unmix(core, behind).share;
                    if share > purest {
                        (purest, colour) = (share, core);
                    }
                }
            }
        }
        Ok(Self { colour, ..*self })
    }
}
