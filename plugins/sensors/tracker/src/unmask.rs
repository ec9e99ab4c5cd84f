//! A long, slow body covers some places in most samples, and so sinks into the backdrop. Its first
//! route tells which samples show those places bare.

use sealab_imaging::{Area, Image, Pixel, Point, Rgb, Shot, Stage, distance, median, quantile};

use crate::learn::Body;
use crate::route::Route;

/// A tap is on a ghost if its frame differs from the backdrop by under this share of what it
/// differs from two samples, which are also this much plainer there.
const SUNKEN: f32 = 0.4;
const PLAINER: f32 = 0.8;
/// A smaller ghost than this share of the body's box is not worth a second pass over the clip.
const SMALLEST: f32 = 0.05;

/// A tap on the ghost would find nothing. Until it is mended, a sample that is bare there serves
/// as the backdrop of the `area`.
pub fn uncover(tap: Point, area: &Area, frame: &Image, stage: &mut Stage) {
    let (shot, near) = (stage.steady_shot(frame), frame.around(tap, [5.0; 2]));
    let change = |other: &Shot<'_>, share| {
        quantile(near.pixels(1).map(|pixel| distance(shot.at(pixel), other.at(pixel))), share)
            .unwrap_or(0.0)
    };
    // A tap on an empty place, which the body passes later, is plainer than those samples.
    let edges = |shot: &Shot<'_>| -> f32 {
        let step = |[x, y]: Pixel| {
            distance(shot.at([x, y]), shot.at([x.saturating_sub(2), y.saturating_sub(2)]))
        };
        frame.around(tap, [24.0; 2]).pixels(1).map(step).sum()
    };
    let least = change(&stage.steady_shot(&stage.backdrop), 0.9).max(stage.threshold) / SUNKEN;
    let samples = stage.samples.values().map(|sample| stage.steady_shot(sample));
    let bare = Vec::from_iter(
        samples
            .filter(|other| change(other, 0.75) > least && edges(other) < PLAINER * edges(&shot)),
    );
    let plainest =
        bare.iter().min_by(|a, b| edges(a).total_cmp(&edges(b))).filter(|_| bare.len() > 1);
    let lent = Vec::from_iter(
        plainest.into_iter().flat_map(|other| area.pixels(1).map(|pixel| (pixel, other.at(pixel)))),
    );
    lent.into_iter().for_each(|(pixel, colour)| stage.backdrop.set(pixel, colour));
}

/// Whether the backdrop held enough of the body to be mended.
pub fn mend(body: &Body, route: &Route, stage: &mut Stage) -> bool {
    // A route that is misled by the ghost is off by a good part of the body.
    let reach = body.half.map(|half| 1.2 * half + 4.0);
    let masked = |(&index, sample)| {
        Some((stage.steady_shot(sample), stage.backdrop.around(place_near(route, index)?, reach)))
    };
    let samples = stage.samples.iter().map(|(index, sample)| (index, &**sample));
    let views: Vec<(Shot<'_>, Area)> = samples.filter_map(masked).collect();
    let mut mended: Vec<(Pixel, Rgb)> = Vec::new();
    for (rank, (_, mask)) in views.iter().enumerate() {
        let is_new = |pixel: &Pixel| !views[..rank].iter().any(|(_, mask)| mask.holds(*pixel));
        let pixels = mask.pixels(1).filter(is_new);
        mended.extend(pixels.filter_map(|pixel| Some((pixel, bare(pixel, &views, stage)?))));
    }
    let is_worthwhile = mended.len() as f32 > SMALLEST * 4.0 * body.half[0] * body.half[1];
    if is_worthwhile {
        mended.into_iter().for_each(|(pixel, colour)| stage.backdrop.set(pixel, colour));
    }
    is_worthwhile
}

/// The colour of a pixel in the samples that leave it bare, if it is not the backdrop's.
fn bare(pixel: Pixel, views: &[(Shot<'_>, Area)], stage: &Stage) -> Option<Rgb> {
    let clear = || views.iter().filter(|(_, mask)| !mask.holds(pixel));
    let colours = || clear().map(|(shot, _)| shot.at(pixel));
    let alike =
        |colour: Rgb| colours().filter(|other| distance(*other, colour) < stage.threshold).count();
    let count = clear().count();
    if 2 * alike(stage.backdrop.at(pixel)) >= count {
        return None;
    }
    let colour = [0, 1, 2].map(|channel| median(colours().map(|own| own[channel])).unwrap_or(0.0));
    (2 * alike(colour) > count).then_some(colour)
}

/// A body that lies on its ghost is not seen, and is near where it was last or next.
fn place_near(route: &Route, frame: usize) -> Option<Point> {
    let seen = route.iter().enumerate().filter_map(|(at, seen)| Some((at, seen.as_ref()?.place)));
    seen.min_by_key(|(at, _)| at.abs_diff(frame)).map(|(_, place)| place)
}
