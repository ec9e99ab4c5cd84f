//! Prints a sensor's error at each camera level, over the seeds from FIRST up to LAST.

#[path = "../tests/common/mod.rs"]
mod common;

use common::{STAGINGS, Score, track_with};
use sealab_sdk::Sensor;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let seeds: Result<Vec<u64>, _> = arguments.iter().skip(1).map(|seed| seed.parse()).collect();
    let (sensor, first, last): (&dyn Sensor, _, _) =
        match (arguments.first().map(String::as_str), seeds.as_deref()) {
            (Some("classical"), Ok(&[first, last])) => (&sealab_classical::Classical, first, last),
            (Some("tracker"), Ok(&[first, last])) => (&sealab_tracker::Tracker, first, last),
            _ => {
                eprintln!("usage: accuracy classical|tracker FIRST LAST");
                std::process::exit(2);
            }
        };
    println!(
        "| Scene | Level | Found | Median error | RMS error | Bias | Worst | Spearman |\n{}|",
        "|---".repeat(8)
    );
    let mut pooled = Score::default();
    for (scene, staging) in STAGINGS {
        for level in 0..=3 {
            let mut score = Score::default();
            for seed in first..last {
                let shot = staging(seed);
                let camera = shot.camera(level, seed);
                let mut film = shot.film(&camera, 90, seed);
                for (name, track) in track_with(sensor, film.clip(), &mut film) {
                    [&mut score, &mut pooled]
                        .into_iter()
                        .for_each(|score| shot.score(&name, &track, score));
                }
            }
            print_row(&format!("`{scene}` | {level}"), &score);
        }
    }
    print_row("all | all", &pooled);
}

fn print_row(title: &str, score: &Score) {
    let figures = [score.median(), score.rms(), score.bias(), score.worst(), score.spearman()];
    let figures =
        figures.map(|figure| if figure.is_nan() { String::new() } else { format!("{figure:.2}") });
    println!("| {title} | {:.1}% | {} |", 100.0 * score.share_found(), figures.join(" | "));
}
