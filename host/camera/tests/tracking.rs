//! The `classical` sensor on the camera's film.

mod common;

use common::{STAGINGS, Score, Shot};
use sealab_sdk::{Colour, Footage};

#[test]
fn fault_8_the_moving_blob_goes_to_the_marble() {
    let circle = |t: f64| [320.0 + 120.0 * t.cos(), 240.0 + 120.0 * t.sin()];
    // The planet comes first in one list and last in the other, and even shares the colour.
    for name in ["marble", "satellite"] {
        let mut shot = Shot::default().planet().ball(name, 11.0, circle);
        shot.body("planet").colour = Some(Colour([200, 44, 40]));
        assert_eq!(shot.track(0, 30, 0).keys().collect::<Vec<_>>(), [name]);
        check(&shot, 0, 30, 1.0, 0.15);
    }
}

#[test]
fn fault_9_tracks_neither_lead_nor_lag() {
    let shot = Shot::default().ball("ball", 13.0, |t| [60.0 + 450.0 * t, 100.0 + 300.0 * t]);
    for level in 0..=3 {
        let bias = score(&shot, level, 30, 0).bias();
        assert!(bias < 0.2, "level {level}: {bias} px");
    }
}

#[test]
fn the_built_in_scenes_are_tracked_within_a_pixel() {
    let limits = [(0, 0.95, 0.1), (1, 0.95, 0.3), (2, 0.95, 0.35), (3, 0.6, 0.5)];
    for (scene, staging) in STAGINGS {
        for (level, found, rms) in limits {
            let score = score(&staging(1), level, 60, 1);
            let seen = (score.share_found(), score.rms());
            assert!(seen.0 >= found && seen.1 < rms, "{scene}, level {level}: {seen:?}");
        }
    }
}

#[test]
fn slow_and_resting_bodies_do_not_sink_into_the_median() {
    for level in [0, 2] {
        let stops = |t: f64| [140.0 - 40.0 * (1.0 - 5.0 * t).max(0.0).powi(2), 200.0];
        check(&Shot::default().ball("ball", 11.0, stops), level, 90, 1.0, 0.6);
        let creeps = |t: f64| [100.0 + 8.0 * t, 200.0];
        check(&Shot::default().ball("ball", 11.0, creeps), level, 45, 1.0, 0.6);
        for frames in [1, 2, 45] {
            check(&Shot::default().ball("ball", 11.0, |_| [100.3, 200.7]), level, frames, 1.0, 0.6);
        }
    }
}

#[test]
fn a_sliver_of_body_in_the_median_is_repaired() {
    check(&common::tethered_block(24), 0, 90, 1.0, 0.4);
}

#[test]
fn a_body_may_leave_and_return_elsewhere() {
    let shot =
        Shot::default().ball("ball", 12.0, |t| [80.0 + 250.0 * t, 300.0 + 500.0 * t * (2.0 - t)]);
    let track = &shot.track(1, 60, 0)["ball"];
    for (frame, &border) in track.border.iter().flatten().enumerate() {
        let [_, y] = shot.truth("ball", frame);
        match y {
            ..455.0 => assert!(track.x[frame].is_finite() && !border, "frame {frame}"),
            470.0..477.0 => assert!(border, "frame {frame}"),
            482.0.. => assert!(track.x[frame].is_nan(), "frame {frame}"),
            _ => {}
        }
    }
    assert!(track.border.iter().flatten().any(|&border| border));
    assert_eq!(track.confidence, None);
}

#[test]
fn crossing_bodies_keep_their_names() {
    let mut shot = Shot::default()
        .ball("a", 12.0, |t| [100.0 + 200.0 * t, 140.0 + 100.0 * t])
        .ball("b", 12.0, |t| [500.0 - 200.0 * t, 140.0 + 100.0 * t]);
    check(&shot, 1, 60, 0.85, 1.5);
    shot.body("b").colour = Some(Colour([200, 44, 40]));
    check(&shot, 1, 60, 0.85, 1.5);
}

#[test]
fn passing_over_a_decoy_gives_gaps() {
    let shot = Shot::default().ball("ball", 12.0, |t| [40.0 + 280.0 * t, 34.0]);
    assert!(score(&shot, 0, 60, 0).share_found() < 0.95);
    check(&shot, 0, 60, 0.7, 1.5);
}

#[test]
fn a_body_that_starts_behind_the_pillar_is_found_when_it_emerges() {
    let empty = Shot::default();
    let frame = empty.film(&empty.camera(3, 0), 1, 0).frames(0..1).unwrap().remove(0);
    let left = (200..450).find(|x| frame.rgb()[3 * (640 * 240 + x) + 1] < 130).unwrap() as f64;
    let mut shot = Shot::default().ball("ball", 11.0, move |t| [left + 22.0 - 100.0 * t, 240.0]);
    // The second colour is close to the pillar's own.
    for colour in [[200, 44, 40], [60, 60, 60]] {
        shot.body("ball").colour = Some(Colour(colour));
        assert!(shot.track(3, 45, 0)["ball"].x[0].is_nan());
        check(&shot, 3, 45, 0.6, 2.0);
    }
}

#[test]
fn a_body_hidden_at_first_is_not_mistaken_for_the_gap_that_it_leaves() {
    for seed in [1036, 1202] {
        let score = score(&common::tethered_block(seed), 3, 90, seed);
        assert!(score.share_found() > 0.3 && score.worst() < 5.0, "{score:?}");
    }
}

#[test]
fn a_body_the_colour_of_the_paper_is_all_gaps() {
    let mut shot = Shot::default().ball("ball", 12.0, |t| [100.0 + 200.0 * t, 240.0]);
    shot.body("ball").colour = Some(Colour([240; 3]));
    let track = &shot.track(2, 30, 0)["ball"];
    assert_eq!((track.x.len(), track.x.present().count()), (30, 0));
}

#[test]
fn a_small_body_is_still_known_when_its_blur_ends() {
    let motion = |t: f64| [400.0 - 300.0 * (-2.0 * t).exp(), 240.0];
    check(&Shot::default().ball("ball", 6.0, motion), 2, 60, 0.85, 1.0);
}

#[test]
fn repeated_frames_are_gaps() {
    let shot = Shot::default().ball("ball", 11.0, |t| [100.0, 250.0 + 150.0 * (3.0 * t).sin()]);
    assert!(score(&shot, 3, 90, 0).share_found() < 1.0);
    check(&shot, 3, 90, 0.85, 1.0);
}

#[test]
fn bodies_of_other_sizes_and_colours_are_tracked() {
    let (blue, yellow, black, grey) = ([30, 90, 190], [230, 200, 30], [10; 3], [110; 3]);
    let looks = [(1.0, blue, 0.5), (3.0, blue, 0.3), (120.0, blue, 1.0), (12.0, yellow, 0.4)];
    for (radius, colour, worst) in looks.into_iter().chain([(12.0, black, 0.6), (12.0, grey, 1.5)])
    {
        let mut shot = Shot::default().ball("ball", radius, |t| [150.0 + 300.0 * t, 250.0]);
        shot.body("ball").colour = Some(Colour(colour));
        check(&shot, 0, 30, 0.8, worst);
    }
}

fn score(shot: &Shot, level: u8, frames: usize, seed: u64) -> Score {
    let mut score = Score::default();
    for (name, track) in shot.track(level, frames, seed) {
        shot.score(&name, &track, &mut score);
    }
    score
}

/// At least the share `found` of frames have a reading, and none is off by `worst` pixels.
#[track_caller]
fn check(shot: &Shot, level: u8, frames: usize, found: f64, worst: f64) {
    let score = score(shot, level, frames, 0);
    let (seen, bodies) = ((score.share_found(), score.worst()), &shot.scene.bodies);
    assert!(seen.0 >= found && seen.1 < worst, "level {level}: {seen:?} for {bodies:?}");
}
