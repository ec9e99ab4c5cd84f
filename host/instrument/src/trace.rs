//! One body in one clip: what a sensor reported, beside where it was.

use sealab_camera::to_scene;
use sealab_driver::Observation;
use sealab_sdk::{Body, FRAME_HEIGHT, FRAME_WIDTH, Shape};
use sealab_statistics::mean;

/// A body this near the edge of the picture, in pixels, is on the border.
const EDGE: f64 = 2.0;

pub struct Trace {
    /// One for each frame.
    pub(crate) samples: Vec<Sample>,
    /// A reading that misses by more than this is not on the body.
    pub(crate) radius: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub zone: Zone,
    /// NaN in a gap.
    pub miss: [f64; 2],
    pub confidence: f64,
    pub swap: bool,
    /// Between takes, summed over both axes. NaN unless two of them have a reading.
    pub variance: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Zone {
    Interior,
    Border,
    Outside,
}

impl Trace {
    /// Of the first take. The others give only the variance.
    pub(crate) fn new(name: &str, body: &Body, shape: Shape, takes: &[Observation]) -> Self {
        let (Observation { truth, readings, tracks }, half) = (&takes[0], shape.half_size());
        let observed = body.observables().next().expect("the body moves");
        let sample = |frame: usize| {
            let place = body.position(truth, frame);
            let within = |margin: [f64; 2]| {
                let sides = [FRAME_WIDTH, FRAME_HEIGHT];
                (0..2).all(|axis| {
                    (margin[axis]..=sides[axis] as f64 - margin[axis]).contains(&place[axis])
                })
            };
            let zone = match (within(half.map(|half| half + EDGE)), within(half.map(|half| -half)))
            {
                (true, _) => Zone::Interior,
                (_, true) => Zone::Border,
                _ => Zone::Outside,
            };
            let read = |take: &Observation| match take.tracks.get(name) {
                Some(track) => to_scene([track.x[frame], track.y[frame]]),
                None => body.position(&take.readings.values, frame),
            };
            let track = tracks.get(name);
            let confidence =
                track.map_or(readings.confidence.get(observed), |track| track.confidence.as_ref());
            let swaps = track.map_or(readings.swap.get(observed), |track| track.swap.as_ref());
            Sample {
                zone,
                miss: [0, 1].map(|axis| read(&takes[0])[axis] - place[axis]),
                confidence: confidence.map_or(f64::NAN, |column| column[frame]),
                swap: swaps.is_some_and(|flags| flags[frame]),
                variance: variance(
                    takes.iter().map(read).filter(|[x, y]| (x + y).is_finite()).collect(),
                ),
            }
        };
        Self {
            samples: (0..truth[observed].len()).map(sample).collect(),
            radius: half[0].max(half[1]),
        }
    }
}

impl Sample {
    /// NaN in a gap.
    pub fn error(&self) -> f64 {
        (self.miss[0].powi(2) + self.miss[1].powi(2)).sqrt()
    }

    pub fn is_read(&self) -> bool {
        self.error().is_finite()
    }
}

fn variance(places: Vec<[f64; 2]>) -> f64 {
    let squares = |axis: usize| {
        let middle = mean(places.iter().map(|place| place[axis]));
        mean(places.iter().map(|place| (place[axis] - middle).powi(2)))
    };
    let count = places.len() as f64;
    (squares(0) + squares(1)) * count / (count - 1.0)
}
