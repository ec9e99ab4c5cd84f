//! The sizes that the correlated parts of an error may have, and how likely each is beforehand.
//!
//! Each size is a rung of a geometric ladder. Those of variances are relative to the jitter's.

use super::drift::Drift;

const DRIFT_STEP: f64 = 2.5;
const FAINTEST_DRIFT: f64 = 0.025;
/// A drift that changes by this many jitter variances between readings has no use for jitter.
const ROUGHEST_DRIFT: f64 = 20.0;
/// About how many drifts the ladders hold for a run of a few seconds.
const DRIFTS: f64 = 60.0;
/// Over the variance of jitter and drift together.
pub(super) const BIASES: [f64; 7] = [0.0, 1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0, 4.0, 16.0];
pub(super) const DISTORTION_SIZES: [f64; 6] = [0.0, 1.0 / 32.0, 1.0 / 8.0, 0.5, 2.0, 16.0];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub drift: Option<Rungs>,
    /// The variance of each trial's own offset.
    pub bias: f64,
    /// The variance of each distortion that all trials share.
    pub distortion: f64,
}

/// A drift's places on the ladders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Rungs {
    pub variance: i32,
    pub memory: i32,
}

impl Shape {
    pub const PLAIN: Self = Self { drift: None, bias: 0.0, distortion: 0.0 };

    /// -2 log of its chance before any reading is seen. Plain jitter has half, and a fifth of
    /// the rest goes to shapes with distortions.
    pub fn prior_deviance(&self) -> f64 {
        let (share, distortions) =
            if self.distortion > 0.0 { (0.1, DISTORTION_SIZES.len() - 1) } else { (0.4, 1) };
        let equals = DRIFTS * (BIASES.len() * distortions) as f64;
        -2.0 * libm::log(if *self == Self::PLAIN { 0.5 } else { share / equals })
    }
}

impl Rungs {
    /// The highest rung of memory whose time is no more than a few times `intervals`.
    pub fn longest_memory(intervals: f64) -> i32 {
        (libm::log(intervals.max(1.0)) / libm::log(DRIFT_STEP)).ceil() as i32
    }

    /// The drift of this memory that is nearest in variance.
    pub fn near(variance: f64, memory: i32) -> Self {
        let roughest = 0.5 * ROUGHEST_DRIFT * DRIFT_STEP.powi(memory);
        let rung = libm::log(variance.clamp(FAINTEST_DRIFT, roughest) / FAINTEST_DRIFT);
        Self { variance: (rung / libm::log(DRIFT_STEP)) as i32, memory }
    }

    pub fn drift(rungs: Option<Self>) -> Drift {
        rungs.map_or(Drift { variance: 0.0, memory: 1.0 }, |rungs| Drift {
            variance: FAINTEST_DRIFT * DRIFT_STEP.powi(rungs.variance),
            memory: DRIFT_STEP.powi(rungs.memory),
        })
    }

    pub fn neighbours(self, longest_memory: i32) -> impl Iterator<Item = Self> {
        let moved = move |(variance, memory)| Self {
            variance: self.variance + variance,
            memory: self.memory + memory,
        };
        // Readings tell how fast a drift changes better than how far it goes, hence the diagonal.
        let moves = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)];
        moves.into_iter().map(moved).filter(move |rungs| {
            (0..=longest_memory).contains(&rungs.memory)
                && (0..=Self::near(f64::MAX, rungs.memory).variance).contains(&rungs.variance)
        })
    }
}
