//! What many traces say of a sensor. `docs/instrument.md` defines each figure.

use sealab_statistics::{mean, median, percentile, spearman};
use serde::Serialize;

use crate::Trace;
use crate::trace::{Sample, Zone};

/// NaN where there is nothing to measure. Errors are in pixels.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Figures {
    pub tracks: usize,
    pub readings: usize,
    pub match_rate: f64,
    pub interior_error: f64,
    pub interior_error_95: f64,
    pub border_error: f64,
    pub bias: f64,
    pub lost: f64,
    pub astray: f64,
    pub swaps: f64,
    pub autocorrelation: f64,
    pub repeat_variance: f64,
    pub spearman_error: f64,
    pub spearman_frame: f64,
}

impl Figures {
    pub fn of(traces: &[Trace]) -> Self {
        let share = |flags: &mut dyn Iterator<Item = bool>| mean(flags.map(f64::from));
        let all = || traces.iter().flat_map(|trace| &trace.samples);
        let read_in = |zone| all().filter(move |sample| sample.zone == zone && sample.is_read());
        let shown = || {
            traces
                .iter()
                .filter(|trace| trace.samples.iter().any(|sample| sample.zone == Zone::Interior))
        };
        let mut errors = Vec::from_iter(read_in(Zone::Interior).map(Sample::error));
        let bias =
            [0, 1].map(|axis| median(read_in(Zone::Interior).map(|sample| sample.miss[axis])));
        let numbered = traces.iter().flat_map(|trace| trace.samples.iter().enumerate());
        let numbered =
            numbered.filter(|(_, sample)| sample.zone == Zone::Interior && sample.is_read());
        Self {
            tracks: shown().count(),
            readings: errors.len(),
            match_rate: share(&mut shown().map(|trace| share(&mut trace.strays()) < 0.5)),
            interior_error: percentile(&mut errors, 0.5),
            interior_error_95: percentile(&mut errors, 0.95),
            border_error: median(read_in(Zone::Border).map(Sample::error)),
            bias: bias[0].hypot(bias[1]),
            lost: share(
                &mut all()
                    .filter(|sample| sample.zone == Zone::Interior)
                    .map(|sample| !sample.is_read()),
            ),
            astray: share(&mut traces.iter().flat_map(Trace::strays)),
            swaps: share(&mut all().map(|sample| sample.swap)),
            autocorrelation: median(
                traces.iter().map(Trace::autocorrelation).filter(|rho| rho.is_finite()),
            ),
            repeat_variance: mean(
                all().map(|sample| sample.variance).filter(|variance| variance.is_finite()),
            ),
            spearman_error: spearman(
                read_in(Zone::Interior).map(|sample| [sample.confidence, sample.error()]),
            ),
            spearman_frame: spearman(
                numbered.map(|(frame, sample)| [sample.confidence, frame as f64]),
            ),
        }
    }
}

impl Trace {
    /// For each reading, whether it is off the body.
    fn strays(&self) -> impl Iterator<Item = bool> {
        self.samples
            .iter()
            .filter(|sample| sample.is_read())
            .map(|sample| sample.error() > self.radius)
    }

    /// Of the misses in one frame and the next, about the track's own mean miss.
    fn autocorrelation(&self) -> f64 {
        let counts =
            |sample: &&Sample| sample.zone == Zone::Interior && sample.error() <= self.radius;
        let kept = || self.samples.iter().filter(counts);
        let middle = [0, 1].map(|axis| mean(kept().map(|sample| sample.miss[axis])));
        let dot = |a: &Sample, b: &Sample| {
            (0..2)
                .map(|axis| (a.miss[axis] - middle[axis]) * (b.miss[axis] - middle[axis]))
                .sum::<f64>()
        };
        let pairs =
            self.samples.windows(2).filter(|pair| pair.iter().all(|sample| counts(&sample)));
        mean(pairs.map(|pair| dot(&pair[0], &pair[1])))
            / mean(kept().map(|sample| dot(sample, sample)))
    }
}
