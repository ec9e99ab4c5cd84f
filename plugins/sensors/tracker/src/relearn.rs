//! A tap may fall on a blur, or where the body is hard to tell from the scene. Its first route leads
//! to other views of it, and one of those may teach more.

use sealab_imaging::{Point, Shot, Stage, median};

use crate::learn::{Body, tapped};
use crate::route::Route;
use crate::sighting::{Scanner, Sighting};

/// The fewest views over which looks are compared.
const MIN_VIEWS: usize = 4;
/// A body that varies by less than this from view to view is well learnt.
const EVEN: f32 = 0.08;
/// A new look must leave at most this share of that, as it costs a second pass over the clip.
const BETTER: f32 = 0.6;

/// The body as one of the samples shows it, if that makes it far more alike in all of them.
pub fn better(body: &Body, route: &Route, stage: &Stage) -> Option<Body> {
    let view = |(&index, sample)| {
        let seen: Option<Sighting> = route[index];
        seen.filter(|seen| !seen.border).map(|seen| (stage.steady_shot(sample), seen.place))
    };
    let samples = stage.samples.iter().map(|(index, sample)| (index, &**sample));
    let views: Vec<(Shot<'_>, Point)> = samples.filter_map(view).collect();
    let own = unevenness(body, &views);
    if views.len() < MIN_VIEWS || own < EVEN {
        return None;
    }
    let reach = [2.0 * body.half[0].max(body.half[1]) + 8.0; 2];
    let learnt = |(shot, place): &(Shot<'_>, Point)| {
        let (look, half, _) = tapped(*place, &stage.backdrop.around(*place, reach), shot)?;
        let other = Body { look, half, ..*body };
        (other.thickness() > 0.4 * body.thickness()).then(|| (unevenness(&other, &views), other))
    };
    let (least, best) = views.iter().filter_map(learnt).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (least < BETTER * own).then_some(best)
}

/// The mean share by which its mass and its width are off their usual values.
fn unevenness(body: &Body, views: &[(Shot<'_>, Point)]) -> f32 {
    let mut scanner = Scanner::default();
    let seen =
        Vec::from_iter(views.iter().map(|(shot, place)| scanner.examine(shot, body, *place)));
    let scatter = |of: fn(&Sighting) -> f32| {
        let usual = median(seen.iter().map(of)).unwrap_or(0.0).max(1.0);
        seen.iter().map(|own| (of(own) / usual).ln().abs().min(1.0)).sum::<f32>()
    };
    (scatter(|seen| seen.mass) + scatter(Sighting::width)) / seen.len() as f32
}
