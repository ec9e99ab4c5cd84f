//! Chooses the situation that explains a path.

use crate::Situation;
use crate::fitted::Fitted;
use crate::legs::Legs;
use crate::motion::MIN_ROWS;
use crate::path::{Path, Point};
use crate::ranking::Ranking;
use crate::regression::{median, quantile};
use crate::situations::swing::{Comparison, Swing};
use crate::situations::{circle, flight};

/// Lenses and perspective bend a path by about this share of its extent, which is no physics.
const FLOOR: f64 = 0.001;
/// Perspective can make a steady motion miss by this share of its extent, and by this many times
/// what a freer law does.
const PERSPECTIVE: [f64; 2] = [0.005, 2.5];
/// An outlier misses by this many standard deviations, and by this share of the extent.
const OUTLIER: [f64; 2] = [6.0, 0.02];
const MAX_OUTLIERS: f64 = 0.2;
/// A row is doubted below this share of the median confidence.
const DOUBTED: f64 = 0.45;
const TRIMMINGS: usize = 3;
/// A path is cut into legs if no law follows it within this share of its extent, and the legs
/// miss by this many times less.
const BROKEN: [f64; 2] = [0.004, 3.0];
/// The lead in BIC that overturns an earlier choice.
const DECISIVE: f64 = 10.0;

pub(crate) enum Choice {
    Whole(Box<Whole>),
    /// No one law follows the path, but its legs share an acceleration.
    Broken(Legs),
}

/// The laws of an unbroken path.
pub(crate) struct Whole {
    pub ranking: Ranking,
    pub swing: Option<Comparison>,
}

impl Choice {
    /// `path` is in its own axes. `None` if no law can be fitted to it.
    pub fn of(path: &Path) -> Option<Self> {
        let path = &trusted(path);
        let whole = Whole::of(path)?;
        let best = whole.ranking.best();
        // Outliers count here, as the rows after a late bounce look like them.
        let is_followed = |miss: f64| best.variance().sqrt() < miss && !whole.lost_an_end(path);
        if !is_followed(BROKEN[0] * path.extent())
            && let Some(legs) = Legs::of(path)
            && !is_followed(BROKEN[1] * legs.variance.sqrt())
        {
            match &legs.legs[..] {
                [only] => {
                    // The leg's own rows may have been thinned.
                    let span = only.path.times[0]..=only.path.times[only.path.len() - 1];
                    let rows = (0..path.len()).filter(|&row| span.contains(&path.times[row]));
                    return Whole::of(&path.select(rows)).map(|only| Self::Whole(only.into()));
                }
                _ if best.variance() > legs.variance || !legs.impacts().is_empty() => {
                    return Some(Self::Broken(legs));
                }
                _ => {}
            }
        }
        Some(Self::Whole(whole.into()))
    }
}

impl Whole {
    /// Leaves out the readings that are far from the best law, such as a jump to a look-alike.
    pub fn of(path: &Path) -> Option<Self> {
        let (mut ranking, mut swing) = contest(path)?;
        for _ in 0..TRIMMINGS {
            let kept = without_outliers(ranking.best());
            let lost = (path.len() - kept.len()) as f64 / path.len() as f64;
            if kept.len() == ranking.best().path.len() || lost > MAX_OUTLIERS {
                break;
            }
            (ranking, swing) = contest(&kept)?;
        }
        // The other frictions are worth their time only if a swing is in the running.
        let is_close = |swing: &Swing| swing.fitted.variance() < 2.0 * ranking.best().variance();
        let swing = swing.filter(is_close).and_then(|swing| swing.compare());
        if let Some(swing) = &swing {
            let floor = FLOOR * ranking.best().path.extent();
            let others = ranking.0.into_iter().map(|(law, _)| law);
            let others = others.filter(|law| law.form.situation != Situation::Swinging);
            ranking = Ranking::of(others.chain([swing.period.best().clone()]).collect(), floor)?;
        }
        Some(Self { ranking: without_perspective(ranking), swing })
    }

    /// The best law of the `favoured` situation, unless a simpler one is better, or another
    /// is decisively so.
    pub fn favouring(&self, favoured: Option<Situation>) -> &Fitted {
        let stands = |(law, bic): &&(Fitted, f64)| {
            let is_simple = law.form.unknowns.len() <= self.ranking.best().form.unknowns.len();
            Some(law.form.situation) == favoured && is_simple && *bic < DECISIVE
        };
        self.ranking.0.iter().find(stands).map_or(self.ranking.best(), |(law, _)| law)
    }

    /// Whether the last rows of the path were taken for outliers.
    fn lost_an_end(&self, path: &Path) -> bool {
        self.ranking.best().path.times.last() < path.times.get(path.len() - 2)
    }
}

fn contest(path: &Path) -> Option<(Ranking, Option<Swing>)> {
    let forms = flight::forms(path).into_iter().chain(circle::forms(path));
    let swing = Swing::of(path);
    let laws = forms.filter_map(|form| form.fit(path)).filter(flight::is_resolved);
    let laws = laws.chain(swing.as_ref().map(|swing| swing.fitted.clone()));
    Some((Ranking::of(laws.collect(), FLOOR * path.extent())?, swing))
}

/// Constant velocity leads if a camera's perspective could be all that the other laws explain.
fn without_perspective(Ranking(mut laws): Ranking) -> Ranking {
    let (best, steady) = (&laws[0].0, Situation::ConstantVelocity);
    let near = (PERSPECTIVE[0] * best.path.extent()).min(PERSPECTIVE[1] * best.variance().sqrt());
    let stands =
        |(law, _): &(Fitted, f64)| law.form.situation == steady && law.variance().sqrt() < near;
    if let Some(place) = laws.iter().position(stands) {
        laws[place].1 = 0.0;
        laws[..=place].rotate_right(1);
    }
    Ranking(laws)
}

/// The path without the few rows that their sensor trusts far less than the rest.
fn trusted(path: &Path) -> Path {
    let Some(confidence) = &path.confidence else { return path.clone() };
    let least =
        (DOUBTED * median(confidence.present())).min(quantile(confidence.present(), MAX_OUTLIERS));
    let is_doubted = |row: usize| confidence[row] < least && path.len() >= MIN_ROWS;
    path.select((0..path.len()).filter(|&row| !is_doubted(row)))
}

fn without_outliers(Fitted { path, misses, .. }: &Fitted) -> Path {
    let deviation = median(misses.iter().map(Point::norm)) / path.median_miss();
    let far = (OUTLIER[0] * deviation).max(OUTLIER[1] * path.extent());
    path.select((0..path.len()).filter(|&row| misses[row].norm() <= far))
}
