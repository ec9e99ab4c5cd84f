//! How well one body's mask holds through a clip, and the errors that follow, in pixels.

use sealab_sdk::{Column, Random, libm};

/// PhysTax's figures for its own stand-in, by camera level.
pub const LEVELS: [Level; 4] = [
    Level { jitter: 0.8, lost: 0.0, astray: 0.0 },
    Level { jitter: 1.8, lost: 0.01, astray: 0.005 },
    Level { jitter: 3.5, lost: 0.04, astray: 0.015 },
    Level { jitter: 6.0, lost: 0.10, astray: 0.04 },
];
/// The standard deviation of the logarithm of a frame's jitter.
const JITTER_VARIETY: f64 = 0.5;
const LONGEST_JUMP: f64 = 120.0;
/// Standard deviations, as shares of the level's jitter.
const DRIFT: f64 = 0.5;
const BIAS: f64 = 0.5;
const DRIFT_SECONDS: f64 = 0.3;
/// The mean lengths of spells.
const LOST_FRAMES: f64 = 3.0;
const ASTRAY_FRAMES: f64 = 2.0;
/// How far the sensor misjudges the logarithm of its jitter.
const MISJUDGEMENT: f64 = 0.35;
/// The share of jumps that lower the confidence.
const NOTICED_JUMPS: f64 = 0.7;

pub struct Level {
    /// The median standard deviation of a frame's own error.
    jitter: f64,
    /// The shares of frames without a mask, and with one on something else.
    lost: f64,
    astray: f64,
}

pub struct Tracking<'a> {
    level: &'a Level,
    masks: Vec<Mask>,
}

struct Mask {
    lost: bool,
    astray: bool,
    jitter: f64,
    /// The correlation of the drift with that of the frame before.
    memory: f64,
    confidence: f64,
}

impl<'a> Tracking<'a> {
    /// Without `times` the rows are separate pictures, and only the bias joins them.
    pub fn draw(level: &'a Level, times: &[f64], rows: usize, mut random: Random) -> Self {
        let mut masks: Vec<Mask> = Vec::with_capacity(rows);
        for row in 0..rows {
            let last = masks.last().filter(|_| !times.is_empty());
            let lost = in_spell(last.map(|mask| mask.lost), level.lost, LOST_FRAMES, &mut random);
            let astray =
                in_spell(last.map(|mask| mask.astray), level.astray, ASTRAY_FRAMES, &mut random);
            let memory =
                last.map_or(0.0, |_| libm::exp((times[row - 1] - times[row]) / DRIFT_SECONDS));
            let jitter = level.jitter * libm::exp(JITTER_VARIETY * random.normal());
            let noticed = astray && random.uniform(0.0, 1.0) < NOTICED_JUMPS;
            let judged = libm::exp(MISJUDGEMENT * random.normal())
                * if noticed { LONGEST_JUMP / 4.0 } else { jitter };
            let confidence = if lost { f64::NAN } else { 1.0 / (1.0 + judged / 10.0) };
            masks.push(Mask { lost, astray, jitter, memory, confidence });
        }
        Self { level, masks }
    }

    /// The error along one axis in each frame, or a gap.
    pub fn errors(&self, mut random: Random) -> impl Iterator<Item = f64> {
        let bias = BIAS * self.level.jitter * random.normal();
        let (mut drift, mut jump) = (0.0, None);
        self.masks.iter().map(move |mask| {
            let renewal = (1.0 - mask.memory * mask.memory).sqrt();
            drift = mask.memory * drift + renewal * DRIFT * self.level.jitter * random.normal();
            let fresh = random.uniform(-LONGEST_JUMP, LONGEST_JUMP);
            jump = mask.astray.then(|| jump.filter(|_| mask.memory > 0.0).unwrap_or(fresh));
            let error = bias + drift + mask.jitter * random.normal() + jump.unwrap_or(0.0);
            if mask.lost { f64::NAN } else { error }
        })
    }

    pub fn confidence(&self) -> Column {
        self.masks.iter().map(|mask| mask.confidence).collect()
    }
}

/// One step of a Markov chain that spends `share` of its time in spells of `frames` on average.
fn in_spell(was: Option<bool>, share: f64, frames: f64, random: &mut Random) -> bool {
    let chance = match was {
        None => share,
        Some(true) => 1.0 - 1.0 / frames,
        Some(false) => share / (1.0 - share) / frames,
    };
    random.uniform(0.0, 1.0) < chance
}
