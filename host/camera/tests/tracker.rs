//! The `tracker` sensor on the camera's film.

mod common;

use common::{STAGINGS, Score, Shot, track_with};
use sealab_sdk::{Clip, Colour};
use sealab_tracker::Tracker;

#[test]
fn the_built_in_scenes_are_tracked_within_a_fraction_of_a_pixel() {
    let mut pooled = Score::default();
    for (scene, staging) in STAGINGS {
        for (level, found, median) in [(0, 0.9, 0.1), (1, 0.9, 0.2), (2, 0.9, 0.3), (3, 0.5, 0.4)] {
            let mut score = Score::default();
            add(&mut score, &staging(1), level, |_| ());
            let seen = (score.share_found(), score.median());
            assert!(seen.0 >= found && seen.1 < median, "{scene}, level {level}: {seen:?}");
            pooled.misses.extend(score.misses);
            pooled.confidences.extend(score.confidences);
        }
    }
    assert!(pooled.spearman() < -0.6, "{}", pooled.spearman());
}

#[test]
fn a_tap_serves_as_well_as_a_box() {
    for (scene, staging) in STAGINGS {
        let mut score = Score::default();
        add(&mut score, &staging(2), 1, tap);
        let seen = (score.share_found(), score.median());
        assert!(seen.0 > 0.9 && seen.1 < 0.35, "{scene}: {seen:?}");
    }
}

#[test]
fn a_body_that_is_tapped_in_a_blur_is_followed_when_it_slows() {
    let brakes = |t: f64| [560.0 - 480.0 * (-2.2 * t).exp(), 200.0 + 30.0 * t];
    let mut score = Score::default();
    add(&mut score, &Shot::default().ball("ball", 10.0, brakes), 2, tap);
    let seen = (score.share_found(), score.median());
    assert!(seen.0 > 0.9 && seen.1 < 0.35, "{seen:?}");
}

#[test]
fn three_bodies_that_cross_keep_their_names() {
    let mut shot = Shot::default()
        .ball("a", 12.0, |t| [100.0 + 200.0 * t, 140.0 + 100.0 * t])
        .ball("b", 12.0, |t| [500.0 - 200.0 * t, 140.0 + 100.0 * t])
        .ball("c", 12.0, |t| [300.0, 400.0 - 160.0 * t]);
    check(&shot, 1, 0.75, 2.0);
    for name in ["a", "b", "c"] {
        shot.body(name).colour = Some(Colour([200, 44, 40]));
    }
    check(&shot, 1, 0.75, 2.0);
}

#[test]
fn fast_slow_and_resting_bodies_are_followed() {
    let darts = |t: f64| [320.0 + 250.0 * (6.0 * t).cos(), 200.0 + 40.0 * t];
    check(&Shot::default().ball("ball", 12.0, darts), 1, 0.8, 2.0);
    let stops = |t: f64| [140.0 - 40.0 * (1.0 - 5.0 * t).max(0.0).powi(2), 200.0];
    check(&Shot::default().ball("ball", 11.0, stops), 2, 0.95, 0.8);
    // This one never uncovers what lies under it.
    check(&Shot::default().ball("ball", 11.0, |t| [100.0 + 8.0 * t, 200.0]), 2, 0.95, 1.2);
    check(&Shot::default().ball("ball", 11.0, |_| [100.3, 200.7]), 2, 0.95, 0.8);
}

#[test]
fn a_body_that_soon_rests_against_something_does_not_sink_into_the_backdrop() {
    check(&common::orbit(127), 2, 0.95, 1.5);
    check(&common::tethered_block(120), 0, 0.95, 1.5);
}

#[test]
fn a_decoy_and_the_pillar_give_gaps_and_no_guesses() {
    check(&Shot::default().ball("ball", 12.0, |t| [40.0 + 280.0 * t, 34.0]), 0, 0.7, 1.5);
    check(&Shot::default().ball("ball", 12.0, |t| [40.0 + 280.0 * t, 240.0]), 3, 0.7, 1.5);
}

#[test]
fn a_senseless_prompt_is_no_crash() {
    let shot = Shot::default().ball("ball", 12.0, |t| [100.0 + 200.0 * t, 240.0]);
    let camera = shot.camera(0, 0);
    for value in [f64::NAN, f64::INFINITY, -1e300, 0.0] {
        for bounds in [None, Some([value, 0.0, 1e9, -value])] {
            let mut film = shot.film(&camera, 3, 0);
            let mut clip = film.clip();
            (clip.prompts[0].point, clip.prompts[0].bounds) = ([value; 2], bounds);
            assert_eq!(track_with(&Tracker, clip, &mut film)["ball"].x.len(), 3);
        }
    }
}

fn tap(clip: &mut Clip) {
    clip.prompts.iter_mut().for_each(|prompt| prompt.bounds = None);
}

fn add(score: &mut Score, shot: &Shot, level: u8, change: impl Fn(&mut Clip)) {
    let camera = shot.camera(level, 1);
    let mut film = shot.film(&camera, 60, 1);
    let mut clip = film.clip();
    change(&mut clip);
    for (name, track) in track_with(&Tracker, clip, &mut film) {
        shot.score(&name, &track, score);
    }
}

/// At least the share `found` of frames have a reading, and none is off by `worst` pixels.
#[track_caller]
fn check(shot: &Shot, level: u8, found: f64, worst: f64) {
    let mut score = Score::default();
    add(&mut score, shot, level, |_| ());
    let seen = (score.share_found(), score.worst());
    assert!(seen.0 >= found && seen.1 < worst, "level {level}: {seen:?}");
}
