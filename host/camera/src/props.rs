//! The things of a scene as figures: bodies, decoys, rails, tethers and posts.

use std::collections::BTreeMap;

use sealab_sdk::{Anchor, Body, Look, Random, Scene, Series, Shape};

use crate::figure::{Figure, Finish, Outline};
use crate::photos::Sprites;
use crate::picture::{Rgb, WIDTH, to_image};

const STEEL: Rgb = [172.0, 174.0, 176.0];
const DARK_STEEL: Rgb = [104.0, 106.0, 110.0];
const CORD: Rgb = [92.0, 90.0, 86.0];

/// Where bodies are at one instant, by name, in scene coordinates.
pub(crate) type Places<'a> = BTreeMap<&'a str, [f64; 2]>;

/// A body or a decoy of it, by name, and where it is.
type Placed<'a> = (&'a str, Look, [f64; 2]);

/// Everything that never moves, bottom first.
pub(crate) fn still<'a>(
    scene: &Scene,
    sprites: &'a Sprites,
    random: &mut Random,
) -> Vec<Figure<'a>> {
    let mut figures = Vec::new();
    for rail in &scene.scenery.rails {
        if let (Some(from), Some(to)) = (locate(rail.from), locate(rail.to)) {
            let rod = Outline::rod(from, to, 3.0);
            figures.extend([rod.shadow(3.5), rod.solid(STEEL, 3.0, 0.7)]);
            for centre in [from, to] {
                let clamp = Outline { centre, half: [6.0, 13.0], corner: 2.0, ..rod };
                figures.extend([clamp.shadow(4.0), clamp.solid(DARK_STEEL, 2.0, 0.3)]);
                figures.extend([-8.0, 8.0].map(|across| screw(clamp.point(0.0, across), 2.4)));
            }
        }
    }
    for centre in posts(scene) {
        let foot = Outline::disc(centre, 10.0);
        figures.extend([foot.shadow(3.0), foot.solid(DARK_STEEL, 2.5, 0.3)]);
    }
    figures.extend(bodies(decoys(scene, random), sprites));
    let fixed = scene.looks().filter(|(_, body, _)| !body.moves());
    figures.extend(bodies(
        fixed.map(|(name, body, look)| (name, look, body.position(&Series::new(), 0))),
        sprites,
    ));
    figures
}

/// The tethers and moving bodies at one instant, bottom first.
pub(crate) fn moving<'a>(scene: &Scene, sprites: &'a Sprites, places: &Places) -> Vec<Figure<'a>> {
    let end = |anchor: &Anchor| match anchor {
        Anchor::Body(name) => locate(*places.get(name.as_str())?),
        Anchor::Post(point) => locate(*point),
    };
    let mut figures = Vec::new();
    for tether in &scene.scenery.tethers {
        if let (Some(from), Some(to)) = (end(&tether.from), end(&tether.to)) {
            let cord = Outline::rod(from, to, 1.0);
            figures.extend([cord.shadow(3.0), cord.flat(CORD, 1.0)]);
        }
    }
    figures.extend(posts(scene).map(|centre| screw(centre, 4.5)));
    let movers = scene.looks().filter(|(_, body, _)| body.moves());
    figures.extend(bodies(movers.map(|(name, _, look)| (name, look, places[name])), sprites));
    figures
}

/// All the shadows, and then all the bodies.
fn bodies<'a, 'b>(
    placed: impl IntoIterator<Item = Placed<'b>>,
    sprites: &'a Sprites,
) -> Vec<Figure<'a>> {
    let solids = placed.into_iter().filter_map(|(name, look, place)| {
        let half = look.shape.half_size().map(|half| half as f32);
        let least = half[0].min(half[1]);
        let bevel = match look.shape {
            Shape::Ball { .. } => least,
            Shape::Block { .. } => least.min(14.0) / 4.0,
        };
        let outline = Outline::block(locate(place)?, half, bevel);
        let colour = look.colour.0.map(f32::from);
        let (shadow, solid) =
            (outline.shadow(least.min(24.0) * 0.45), outline.solid(colour, bevel, 0.55));
        Some(match sprites.get(name) {
            Some(sprite) => (
                Figure { finish: Finish::ShadowOf(sprite), ..shadow },
                Figure { finish: Finish::Photo(sprite), ..solid },
            ),
            None => (shadow, solid),
        })
    });
    let (mut figures, solids): (Vec<_>, Vec<_>) = solids.unzip();
    figures.extend(solids);
    figures
}

/// One to a slot along the bottom, clear of the corner that things are thrown from.
fn decoys<'a>(scene: &'a Scene, random: &mut Random) -> Vec<Placed<'a>> {
    let (left, count) = (120.0, scene.scenery.decoys);
    let slot = (WIDTH as f64 - 20.0 - left) / count as f64;
    let movers = Vec::from_iter(scene.looks().filter(|(_, body, _)| body.moves()));
    let place = |(index, &(name, _, look)): (usize, &(&'a str, &Body, Look))| {
        let [half_width, half_height] = look.shape.half_size();
        let slack = (slot / 2.0 - half_width - 2.0).max(0.0);
        let x = left + slot * (index as f64 + 0.5) + random.uniform(-slack, slack);
        (name, look, [x, random.uniform(22.0, 38.0).min(60.0 - half_height)])
    };
    movers.iter().cycle().take(count).enumerate().map(place).collect()
}

fn posts(scene: &Scene) -> impl Iterator<Item = [f32; 2]> {
    let anchors = scene.scenery.tethers.iter().flat_map(|tether| [&tether.from, &tether.to]);
    anchors.filter_map(|anchor| match anchor {
        Anchor::Post(point) => locate(*point),
        Anchor::Body(_) => None,
    })
}

fn screw(centre: [f32; 2], radius: f32) -> Figure<'static> {
    Outline::disc(centre, radius).solid(STEEL, radius, 0.8)
}

/// A scene point in image pixels. A distant one is brought within the precision of an `f32`
/// along its own direction, so that a tether still points at it.
fn locate(point: [f64; 2]) -> Option<[f32; 2]> {
    const FAR: f64 = 1e5;
    let [x, y] = to_image(point);
    let shrink = (FAR / x.abs().max(y.abs())).min(1.0);
    (x.is_finite() && y.is_finite()).then_some([(x * shrink) as f32, (y * shrink) as f32])
}
