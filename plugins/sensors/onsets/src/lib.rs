//! Finds the moments at which a clip's sound suddenly grows louder.

use sealab_sdk::{Clip, Footage, Found, Instrument, Result, Sound, Task};

/// In seconds. Loudness is the mean square of each hop.
const HOP: f64 = 0.005;
/// An onset is so many times as loud as each of so many hops before it.
const RISE: f64 = 8.0;
const MEMORY: usize = 10;
/// It is at least this loud, and at least this share of the loudest.
const QUIETEST: [f64; 2] = [1e-5, 1e-3];

pub struct Onsets;

impl Instrument for Onsets {
    fn examine(&self, clip: &Clip, _: &Task, footage: &mut dyn Footage) -> Result<Found> {
        let Sound { rate, samples } = footage.sound()?;
        let hops = samples.chunks_exact(((rate * HOP) as usize).max(1));
        let loudness = Vec::from_iter(
            hops.map(|hop| hop.iter().map(|own| own * own).sum::<f64>() / hop.len() as f64),
        );
        let loudest = |hops: &[f64]| hops.iter().copied().fold(0.0, f64::max);
        let (floor, mut onsets) = (QUIETEST[0].max(QUIETEST[1] * loudest(&loudness)), Vec::new());
        for hop in MEMORY..loudness.len() {
            // A sound may have begun late in the hop before.
            let has_risen =
                loudness[hop] > floor.max(RISE * loudest(&loudness[hop - MEMORY..hop - 1]));
            if has_risen && onsets.last().is_none_or(|last| hop > last + MEMORY) {
                onsets.push(hop);
            }
        }
        let window = |&hop: &usize| [hop - 1, hop + 1].map(|end| clip.times[0] + HOP * end as f64);
        Ok(Found { windows: onsets.iter().map(window).collect(), ..Found::default() })
    }
}

sealab_sdk::export!(Sensor, |_options| Ok(Onsets));
