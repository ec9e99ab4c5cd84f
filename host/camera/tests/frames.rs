//! What the camera puts in its frames.

mod common;

use common::{Shot, rgb};
use sealab_camera::{Level, to_image, to_scene};
use sealab_sdk::{Footage, Seed, Series, frame_times};

#[test]
fn levels_run_from_0_to_3() {
    assert_eq!(u8::from(Level::default()), 0);
    assert_eq!(Level::try_from(3).map(u8::from), Ok(3));
    assert!(Level::try_from(4).unwrap_err().message.contains("from 0 to 3"));
}

#[test]
fn the_first_pixel_is_at_the_top_left() {
    assert_eq!(to_scene([0.0, 0.0]), [0.5, 479.5]);
    assert_eq!(to_image([640.0, 0.0]), [639.5, 479.5]);
}

#[test]
fn sample_times_ascend_through_every_frame_time() {
    for (level, exposures) in [(0, 1), (1, 3), (2, 5), (3, 7)] {
        let camera = Shot::default().camera(level, 0);
        let times = camera.sample_times(150);
        assert!(times.is_sorted_by(|a, b| a < b));
        assert_eq!(times.iter().copied().step_by(exposures).collect::<Vec<_>>(), frame_times(5.0));
        assert!(camera.sample_times(0).is_empty());
    }
}

#[test]
fn fault_9_blur_is_centred_on_the_frames_time() {
    for level in 0..=3 {
        // PhysTax's lead of 0.4 frame would be 8 px here.
        let mut shot =
            Shot::default().ball("block", 0.0, |t| [100.0 + 300.0 * t, 100.0 + 540.0 * t]);
        shot.body("block").size = Some([30.0, 30.0]);
        let camera = shot.camera(level, 1);
        let mut film = shot.film(&camera, 8, 1);
        let frames: Vec<_> = (0..8).map(|frame| rgb(&mut film, frame)).collect();
        for frame in (0..8).filter(|&frame| frame == 0 || frames[frame] != frames[frame - 1]) {
            let miss = miss(&frames[frame], shot.truth("block", frame));
            assert!(miss < 1.0, "level {level}, frame {frame}: {miss} px");
        }
    }
}

#[test]
fn blur_spreads_a_body_along_its_path() {
    let shot = Shot::default().ball("ball", 10.0, |t| [100.0 + 600.0 * t, 240.0]);
    let width = |level| {
        let frame = rgb(&mut shot.film(&shot.camera(level, 0), 1, 0), 0);
        (60..140).filter(|&x| redness(&frame, x, 239) > 0.0).count()
    };
    assert!((19..=21).contains(&width(0)), "{}", width(0));
    assert!((30..=36).contains(&width(1)), "{}", width(1));
}

#[test]
fn a_tenth_of_a_pixel_moves_the_picture() {
    let shot = Shot::default().ball("ball", 11.0, |t| [200.0 + 3.0 * t, 200.0 + 3.0 * t]);
    let camera = shot.camera(0, 0);
    let mut film = shot.film(&camera, 11, 0);
    let misses: Vec<f64> =
        (0..11).map(|f| miss(&rgb(&mut film, f), shot.truth("ball", f))).collect();
    assert!(misses.iter().all(|miss| (miss - misses[0]).abs() < 0.05), "{misses:?}");
}

#[test]
fn frames_depend_on_neither_order_nor_length() {
    let shot = common::tethered_block(0);
    for level in 0..=3 {
        let forward = shot.film(&shot.camera(level, 3), 30, 4).frames(0..12).unwrap();
        let camera = shot.camera(level, 3);
        let mut short = shot.film(&camera, 12, 4);
        assert!((0..12).rev().all(|frame| rgb(&mut short, frame) == forward[frame].rgb()));
        assert!(short.frames(11..13).is_err());
    }
}

#[test]
fn scenery_and_noise_follow_their_own_seeds() {
    let shot = common::orbit(0);
    let frame =
        |level, scenery, noise| rgb(&mut shot.film(&shot.camera(level, scenery), 1, noise), 0);
    assert!(frame(0, 1, 1) == frame(0, 1, 2));
    assert!(frame(0, 1, 1) != frame(0, 2, 1));
    assert!(frame(1, 1, 1) != frame(1, 1, 2));
}

/// These digests change whenever the picture is meant to, and must never differ by processor.
#[test]
fn frames_are_the_same_bytes_on_every_processor() {
    let digests = [0, 1, 2, 3].map(|level| {
        let shot = Shot::default().planet().ball("ball", 12.0, |t| [99.3 + 310.0 * t, 170.0 * t]);
        let Seed(digest) = Seed::keyed(&[], rgb(&mut shot.film(&shot.camera(level, 5), 9, 6), 8));
        u32::from_be_bytes(*digest.first_chunk().unwrap())
    });
    assert_eq!(digests, [0xdbfe7cd8, 0xc72ec25a, 0x4dd35cd4, 0x795da341]);
}

#[test]
fn noise_flicker_and_repeats_come_with_their_levels() {
    let shot = Shot::default();
    let mut noises = Vec::new();
    for (level, flicker) in [(0, 0.0), (1, 0.0), (2, 0.06), (3, 0.12)] {
        let camera = shot.camera(level, 0);
        let mut film = shot.film(&camera, 200, 0);
        // A strip of bare wood, which flicker cannot drive to white.
        let strips: Vec<_> =
            (0..200).map(|frame| rgb(&mut film, frame)[..3 * 640 * 2].to_vec()).collect();
        let means: Vec<f64> =
            strips.iter().map(|strip| mean(strip.iter().map(|&v| v.into()))).collect();
        let usual = mean(means.iter().copied());
        let swing = means.iter().map(|mean| (mean / usual - 1.0).abs()).fold(0.0, f64::max);
        assert!((swing - flicker).abs() < 0.02, "level {level}: flicker {swing}");

        let repeats = strips.windows(2).filter(|pair| pair[0] == pair[1]).count();
        let expected = [199..=199, 0..=0, 0..=0, 4..=18][usize::from(level)].clone();
        assert!(expected.contains(&repeats), "level {level}: {repeats} repeats");
        let flat = |frame: usize| {
            strips[frame].iter().map(|&v| f64::from(v) / means[frame]).collect::<Vec<_>>()
        };
        noises.push(mean(flat(0).iter().zip(flat(100)).map(|(a, b)| (a - b).abs())));
    }
    assert!(noises[0] == 0.0 && noises.is_sorted_by(|a, b| a < b), "{noises:?}");
}

#[test]
fn only_level_3_has_a_pillar() {
    let shot = Shot::default();
    for (level, expected) in [(2, 0..=0), (3, 43..=45)] {
        let frame = rgb(&mut shot.film(&shot.camera(level, 0), 1, 0), 0);
        let column = |x: usize| mean((60..400).map(|y| frame[3 * (640 * y + x) + 1].into()));
        let dark = (200..450).filter(|&x| column(x) < 140.0).count();
        assert!(expected.contains(&dark), "level {level}: {dark} dark columns");
    }
}

#[test]
fn a_prompt_marks_the_first_frame_in_view() {
    let shot = Shot::default().planet().ball("late", 10.0, |t| [-49.8 + 900.0 * t, 100.2]).ball(
        "never",
        10.0,
        |_| [-5.0, 100.0],
    );
    let camera = shot.camera(2, 0);
    let clip = shot.film(&camera, 30, 0).clip();
    assert_eq!((clip.width, clip.height, clip.times), (640, 480, frame_times(1.0)));
    let [late, planet] = &clip.prompts[..] else { panic!("{:?}", clip.prompts) };
    assert_eq!((late.body.as_str(), late.moves, late.frame), ("late", true, 2));
    assert_eq!((late.point, late.bounds), ([10.0, 379.0], Some([0.0, 365.0, 24.0, 393.0])));
    assert_eq!((planet.body.as_str(), planet.moves, planet.frame), ("planet", false, 0));
}

#[test]
fn hostile_paths_leave_the_body_out() {
    let shot = common::tethered_block(0);
    for level in [0, 3] {
        let camera = shot.camera(level, 0);
        let film = |path: Series| camera.film(path, 2, Seed::from(0));
        let rows = camera.sample_times(2).len();
        let constant = |x| Series::from([("block_x".into(), vec![x; rows].into())]);
        let hostile = [f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, -1e39, 1e9, -700.0];
        for path in hostile.map(constant).into_iter().chain([Series::new()]) {
            let mut film = film(path);
            assert_eq!(film.clip().prompts, []);
            for frame in film.frames(0..2).unwrap() {
                assert!((0..640).all(|x| redness(frame.rgb(), x, 240) < 60.0));
            }
        }
    }
}

/// How far the centroid of the red near a scene point is from it.
fn miss(frame: &[u8], point: [f64; 2]) -> f64 {
    let [column, row] = to_image(point);
    let near = |centre: f64| centre as usize - 32..=centre as usize + 32;
    let (mut dx, mut dy, mut mass) = (0.0, 0.0, 0.0);
    for (x, y) in near(column).flat_map(|x| near(row).map(move |y| (x, y))) {
        let weight = redness(frame, x, y);
        (dx, dy) = (dx + weight * (x as f64 - column), dy + weight * (y as f64 - row));
        mass += weight;
    }
    dx.hypot(dy) / mass
}

fn redness(frame: &[u8], x: usize, y: usize) -> f64 {
    let [red, green, _] = frame.as_chunks().0[640 * y + x].map(f64::from);
    (red - green - 25.0).max(0.0)
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
