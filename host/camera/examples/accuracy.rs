//! Prints the error of `classical` at each camera level, over the seeds from FIRST up to LAST.

#[path = "../tests/common/mod.rs"]
mod common;

use common::{STAGINGS, Score};

fn main() {
    let seeds: Result<Vec<u64>, _> = std::env::args().skip(1).map(|seed| seed.parse()).collect();
    let Ok(&[first, last]) = seeds.as_deref() else {
        eprintln!("usage: accuracy FIRST LAST");
        std::process::exit(2);
    };
    println!("| Scene | Level | Found | RMS error | Bias | Worst |\n|---|---|---|---|---|---|");
    for (scene, staging) in STAGINGS {
        for level in 0..=3 {
            let mut score = Score::default();
            for seed in first..last {
                let shot = staging(seed);
                for (name, track) in shot.track(level, 90, seed) {
                    shot.score(&name, &track, &mut score);
                }
            }
            let (found, rms) = (100.0 * score.share_found(), score.rms());
            let (bias, worst) = (score.bias(), score.worst());
            println!("| `{scene}` | {level} | {found:.1}% | {rms:.2} | {bias:.2} | {worst:.2} |");
        }
    }
}
