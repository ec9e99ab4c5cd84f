//! From a prompt to the size and the colours of its body, which is then taken off the stage.

use sealab_imaging::{
    Area, Image, Pixel, Point, Rgb, Shot, Stage, blobs, distance, median, quantile,
};
use sealab_sdk::Prompt;

use crate::look::Look;
use crate::outline::Outline;
use crate::unmask::uncover;

/// How much looser than its body a prompt's box is taken to be, in pixels.
const SLACK: f32 = 4.0;
/// A tapped body reaches at most this share of the frame's longer side from the tap.
const LARGEST: f32 = 0.2;
/// A body in plain view differs from what is around it by this many thresholds of noise.
const PLAIN: f32 = 1.5;

pub struct Body {
    pub look: Look,
    /// Half its width and its height.
    pub half: Point,
    /// Its frame, and its place then, which is only a hint if it was hidden.
    pub frame: usize,
    pub start: Point,
}

impl Body {
    /// Half its shorter side.
    pub fn thickness(&self) -> f32 {
        self.half[0].min(self.half[1])
    }

    pub fn starts_at(&self, place: Point) -> bool {
        (0..2).all(|axis| (place[axis] - self.start[axis]).abs() < self.half[axis])
    }
}

/// `None` if nothing there can be told from the scene.
pub fn body(prompt: &Prompt, frame: &Image, stage: &mut Stage) -> Option<Body> {
    let shot = stage.shot(frame, [0.0; 2]);
    let point = [0, 1].map(|axis| prompt.point[axis] as f32 - shot.shift[axis]);
    let frame = &shot.steadied();
    let largest = LARGEST * frame.width.max(frame.height) as f32;
    // The edge of the frame may cut either side of a box short.
    let half = prompt.bounds.map(|sides| {
        let reach = |axis: usize| {
            (prompt.point[axis] - sides[axis]).max(sides[axis + 2] - prompt.point[axis]) as f32
        };
        [0, 1].map(|axis| (reach(axis) - SLACK).max(0.5 * reach(axis)).max(1.0).min(5.0 * largest))
    });
    let area = frame.around(point, half.map_or([largest; 2], |half| half.map(|half| half + SLACK)));
    let (look, half, start) = match half {
        Some(half) => (
            boxed(point, half, frame, stage).or_else(|| emerging(prompt.frame, half, stage))?,
            half,
            point,
        ),
        None => {
            uncover(point, &area, frame, stage);
            tapped(point, &area, &stage.steady_shot(frame))?
        }
    };
    let body = Body { look, half, frame: prompt.frame, start };
    clear_resting_place(&body, frame, stage);
    Some(body)
}

/// A body that comes to rest early is part of the backdrop. Its prompt's frame shows what is under it.
fn clear_resting_place(body: &Body, frame: &Image, stage: &mut Stage) {
    let (shot, backdrop) = (stage.steady_shot(frame), &stage.backdrop);
    let share = |pixel| body.look.share(backdrop.at(pixel), shot.at(pixel), stage.threshold);
    let box_mass = 4.0 * body.half[0] * body.half[1];
    let patches = blobs(&frame.area(), 2, |pixel| f32::from(share(pixel) > 0.7));
    let resting = patches.iter().filter(|patch| (0.5..1.2).contains(&(patch.mass / box_mass)));
    let reach = body.half.map(|half| half + SLACK);
    let own = frame.around(body.start, reach);
    let under: Vec<(Pixel, Rgb)> = resting
        .flat_map(|patch| frame.around(patch.centre, reach).pixels(1))
        .filter(|&pixel| !own.holds(pixel))
        .map(|pixel| (pixel, shot.at(pixel)))
        .collect();
    under.into_iter().for_each(|(pixel, colour)| stage.backdrop.set(pixel, colour));
}

/// The body is what differs from the stage, narrowed to the colours at its heart.
pub fn tapped(tap: Point, area: &Area, shot: &Shot<'_>) -> Option<(Look, Point, Point)> {
    let (backdrop, threshold) = (&shot.stage.backdrop, shot.stage.threshold);
    let change = |pixel: Pixel| distance(shot.at(pixel), backdrop.at(pixel));
    let strong = quantile(backdrop.around(tap, [5.0; 2]).pixels(1).map(change), 0.9)?;
    let least = threshold.max(0.35 * strong);
    let (heart, depth) = Outline::around(tap, area, |pixel| change(pixel) > least)?.heart;
    let look = look_within(heart, [0.8 * depth; 2], shot)?;
    let is_body = |pixel| look.share(shot.at(pixel), backdrop.at(pixel), threshold) > 0.4;
    let outline = Outline::around(heart, area, is_body)?;
    Some((look, outline.half, outline.centre))
}

/// The look of the body in a box, unless what is there runs on beyond it, as a pillar does.
fn boxed(centre: Point, half: Point, frame: &Image, stage: &mut Stage) -> Option<Look> {
    let (shot, threshold) = (stage.steady_shot(frame), stage.threshold);
    let core: Vec<Rgb> =
        disc(frame, centre, half.map(|half| 0.7 * half)).map(|pixel| shot.at(pixel)).collect();
    let look = Look::of(core)?;
    let around: Vec<Rgb> = ring(frame, centre, half).map(|pixel| shot.at(pixel)).collect();
    let alike =
        around.iter().filter(|colour| look.unlikeness(**colour) < PLAIN * threshold).count();
    if 10 * alike > around.len() {
        return None;
    }
    // Where it never moves away, what is around it is taken to lie under it.
    let area = frame.around(centre, half.map(|half| half + SLACK));
    let beside =
        [0, 1, 2].map(|channel| median(around.iter().map(|colour| colour[channel])).unwrap_or(0.0));
    let is_body =
        |pixel: &Pixel| look.unlikeness(stage.backdrop.at(*pixel)) < 0.5 * look.unlikeness(beside);
    if disc(frame, centre, half).filter(is_body).count() as f32 > 0.1 * half[0] * half[1] {
        let covered: Vec<Pixel> = area
            .pixels(1)
            .filter(|&pixel| look.share(stage.backdrop.at(pixel), beside, threshold) > 0.0)
            .collect();
        covered.into_iter().for_each(|pixel| stage.backdrop.set(pixel, beside));
    }
    Some(look)
}

/// For a body that is hidden at its prompt: the first plain sight of something of its size that moves.
fn emerging(after: usize, half: Point, stage: &mut Stage) -> Option<Look> {
    for sample in Vec::from_iter(stage.samples.range(after..).map(|(_, sample)| sample.clone())) {
        let (shot, least) = (stage.steady_shot(&sample), 2.0 * stage.threshold);
        let changes = blobs(&sample.area(), 2, |pixel| {
            f32::from(distance(shot.at(pixel), stage.backdrop.at(pixel)) > least)
        });
        let mut of_its_size =
            changes.iter().filter(|blob| (2.4..9.0).contains(&(blob.mass / (half[0] * half[1]))));
        if let Some(look) = of_its_size.find_map(|blob| boxed(blob.centre, half, &sample, stage)) {
            return Some(look);
        }
    }
    None
}

/// The colours of the pixels that have changed most, as blur mixes the others with the stage.
fn look_within(centre: Point, half: Point, shot: &Shot<'_>) -> Option<Look> {
    let backdrop = &shot.stage.backdrop;
    let change = |pixel: Pixel| distance(shot.at(pixel), backdrop.at(pixel));
    let least = 0.5 * quantile(disc(backdrop, centre, half).map(change), 0.75)?;
    Look::of(
        disc(backdrop, centre, half)
            .filter(|&pixel| change(pixel) >= least)
            .map(|pixel| shot.at(pixel))
            .collect(),
    )
}

/// At most some hundreds of the pixels in an ellipse.
fn disc(image: &Image, centre: Point, half: Point) -> impl Iterator<Item = Pixel> + use<> {
    let is_within = move |pixel: &Pixel| {
        [0, 1]
            .map(|axis| ((pixel[axis] as f32 - centre[axis]) / (half[axis] + 0.5)).powi(2))
            .iter()
            .sum::<f32>()
            <= 1.0
    };
    image.around(centre, half).pixels(1 + (half[0].min(half[1]) / 12.0) as usize).filter(is_within)
}

/// The sides of a box that is well clear of the body and its blur.
fn ring(image: &Image, centre: Point, half: Point) -> impl Iterator<Item = Pixel> + use<> {
    let [inner, outer] =
        [10.0, 13.0].map(|margin| image.around(centre, half.map(|half| half + margin)));
    outer.pixels(1).filter(move |&pixel| !inner.holds(pixel))
}
