//! `track`, on videos as cameras save them, and on real footage.

use std::fs;
use std::process::Command;

use sealab_sdk::Seed;
use serde_json::Value;

use crate::support::{Shell, shared};

const SIZE: [usize; 2] = [320, 240];
const FRAMES: usize = 30;
const RADIUS: f64 = 9.0;
const H264: &str = "-pix_fmt yuv420p -preset ultrafast -crf 14";
const TAP: &str = "--tap 40,190";

type Point = [f64; 2];

/// A throw, by frame.
fn ball(frame: usize) -> Point {
    let frame = frame as f64;
    [40.0 + 8.1 * frame, 190.0 - 17.3 * frame + 0.6 * frame * frame]
}

fn shake(frame: usize) -> Point {
    [0.9, 0.55].map(|rate: f64| (6.0 * (rate * frame as f64).sin()).round())
}

/// Films red balls over grey tiles, losslessly and at 60 frames a second, as `film.mkv`.
fn film(shell: &Shell, balls: impl Fn(usize) -> Vec<Point>, shake: impl Fn(usize) -> Point) {
    let mut random = Seed::from(3).random();
    let tiles: Vec<f64> = (0..40 * 40).map(|_| random.uniform(130.0, 220.0)).collect();
    let mut rgb = Vec::new();
    for frame in 0..FRAMES {
        let (balls, [dx, dy]) = (balls(frame), shake(frame));
        for pixel in 0..SIZE[0] * SIZE[1] {
            let (x, y) = ((pixel % SIZE[0]) as f64 - dx, (pixel / SIZE[0]) as f64 - dy);
            let tile = tiles[((x + 40.0) / 12.0) as usize + 40 * ((y + 40.0) / 12.0) as usize];
            let cover = |[u, v]: &Point| (RADIUS + 0.5 - (x - u).hypot(y - v)).clamp(0.0, 1.0);
            let cover = balls.iter().map(cover).fold(0.0, f64::max);
            rgb.extend([200.0, 50.0, 40.0].map(|red| (tile + cover * (red - tile)) as u8));
        }
    }
    shell.write("film.rgb", rgb);
    let raw = format!("-f rawvideo -pix_fmt rgb24 -s {}x{} -r 60", SIZE[0], SIZE[1]);
    ffmpeg(shell, &format!("{raw} -i film.rgb -c:v ffv1 -enc_time_base 1/60 film.mkv"));
}

fn with_a_throw() -> Shell {
    let shell = Shell::new();
    film(&shell, |frame| vec![ball(frame)], |_| [0.0; 2]);
    ffmpeg(&shell, &format!("-i film.mkv {H264} throw.mp4"));
    shell
}

fn ffmpeg(shell: &Shell, line: &str) {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]).args(line.split(' ')).current_dir(shell.path(""));
    let finished = Shell::finish(&mut command);
    assert_eq!(finished.code, 0, "{}", finished.stderr);
}

fn place(row: &Value) -> Option<Point> {
    Some([row["x"].as_f64()?, row["y"].as_f64()?])
}

fn frame(row: &Value) -> usize {
    row["frame"].as_u64().unwrap() as usize
}

fn distance([x, y]: Point, [u, v]: Point) -> f64 {
    (x - u).hypot(y - v)
}

/// Every row is within `worst` pixels of the truth for its frame, and is a gap where that is `None`.
#[track_caller]
fn check(rows: &[Value], worst: f64, truth: impl Fn(usize) -> Option<Point>) {
    assert!(!rows.is_empty());
    for row in rows {
        let (seen, truth) = (place(row), truth(frame(row)));
        let is_near = seen.zip(truth).is_some_and(|(seen, truth)| distance(seen, truth) < worst);
        assert!(is_near || seen.or(truth).is_none(), "{row} for {truth:?}");
    }
}

#[track_caller]
fn check_times(rows: &[Value], truth: impl IntoIterator<Item = f64>) {
    let truth = Vec::from_iter(truth);
    assert_eq!(rows.len(), truth.len());
    for (row, time) in rows.iter().zip(truth) {
        assert!((row["t"].as_f64().unwrap() - time).abs() < 1e-3, "{row} for {time}");
    }
}

#[test]
fn a_tap_a_box_and_a_proposal_give_the_same_track() {
    let shell = with_a_throw();
    for pointer in ["--tap 44,187", "--box 28,177,53,203", ""] {
        let rows = shell.json(&format!("track throw.mp4 {pointer}"));
        assert_eq!(rows.len(), FRAMES);
        check(&rows, 0.4, |frame| Some(ball(frame)));
    }
    assert!(fs::read(shell.path("runs/throw-preview-1.png")).unwrap().starts_with(b"\x89PNG"));
    let table = shell.run(&format!("track throw.mp4 {TAP} --overlay seen.mp4")).stdout;
    assert!(table.starts_with("frame,t,x,y,confidence\n0,0.000000,"), "{table}");
    assert_eq!(shell.json("track seen.mp4 --tap 40,190").len(), FRAMES);
}

#[test]
fn report_12_every_frame_keeps_its_own_time() {
    let (shell, kept) = (with_a_throw(), Vec::from_iter((0..FRAMES).filter(|frame| frame % 5 < 3)));
    ffmpeg(
        &shell,
        &format!(r"-i film.mkv -vf select=lt(mod(n\,5)\,3) -fps_mode vfr {H264} uneven.mp4"),
    );
    let rows = shell.json(&format!("track uneven.mp4 {TAP}"));
    check_times(&rows, kept.iter().map(|frame| *frame as f64 / 60.0));
    check(&rows, 0.4, |frame| Some(ball(kept[frame])));
}

#[test]
fn reports_13_and_14_a_phones_upright_hevc_clip_keeps_its_turn_and_its_rate() {
    let shell = with_a_throw();
    let hevc = "-c:v libx265 -preset ultrafast -crf 12 -pix_fmt yuv420p10le -tag:v hvc1";
    ffmpeg(&shell, &format!("-i film.mkv -vf transpose=clock {hevc} sideways.mov"));
    // Older ffmpeg has no option that sets the turn, so it is written into the track's matrix.
    let mut bytes = fs::read(shell.path("sideways.mov")).unwrap();
    let matrix = 44 + bytes.windows(4).rposition(|name| name == b"tkhd").unwrap();
    let turn = [0, -1 << 16, 0, 1 << 16, 0].map(i32::to_be_bytes).concat();
    bytes[matrix..][..turn.len()].copy_from_slice(&turn);
    shell.write("IMG_0001.MOV", bytes);
    let rows = shell.json(&format!("track IMG_0001.MOV {TAP}"));
    check_times(&rows, (0..FRAMES).map(|frame| frame as f64 / 60.0));
    // Colour is stored for pairs of pixels, and the turn moves it by half of one.
    check(&rows, 0.8, |frame| Some(ball(frame)));
}

#[test]
fn report_16_a_capture_rate_replaces_the_rate_of_playing() {
    let rows =
        with_a_throw().json("track throw.mp4 --tap 89,108 --from 0.1 --to 0.4 --capture-rate 240");
    check_times(&rows, (6..=24).map(|frame| f64::from(frame) / 240.0));
    check(&rows, 0.4, |frame| Some(ball(frame)));
}

#[test]
fn reports_17_and_18_a_hidden_ball_is_a_gap_and_not_its_twin() {
    let (shell, seen) = (Shell::new(), |frame| (!(12..17).contains(&frame)).then(|| ball(frame)));
    let twin = |frame| [300.0 - 9.0 * frame as f64, 115.0];
    film(&shell, |frame| seen(frame).into_iter().chain([twin(frame)]).collect(), |_| [0.0; 2]);
    let rows = shell.json(&format!("track film.mkv {TAP}"));
    check_times(&rows, (0..FRAMES).map(|frame| frame as f64 / 60.0));
    check(&rows, 0.3, seen);
}

#[test]
fn a_frame_that_is_shown_twice_is_a_gap() {
    let (shell, is_repeat) = (Shell::new(), |frame| frame % 6 == 3);
    film(&shell, |frame| vec![ball(frame - usize::from(is_repeat(frame)))], |_| [0.0; 2]);
    ffmpeg(&shell, &format!("-i film.mkv {H264} stutter.mp4"));
    let rows = shell.json(&format!("track stutter.mp4 {TAP}"));
    check(&rows, 0.4, |frame| (!is_repeat(frame)).then(|| ball(frame)));
}

#[test]
fn a_frame_that_is_stamped_like_the_last_is_a_gap() {
    let shell = with_a_throw();
    let stamps = r"setts=ts=if(between(N\,10\,11)\,PREV_OUTPTS\,TS)";
    ffmpeg(&shell, &format!("-i film.mkv -c:v ffv1 -bsf:v {stamps} burst.mkv"));
    let rows = shell.json(&format!("track burst.mkv {TAP}"));
    check_times(&rows, (0..FRAMES).map(|frame| frame as f64 / 60.0));
    check(&rows, 0.4, |frame| (!(10..=11).contains(&frame)).then(|| ball(frame)));
}

#[test]
fn the_shake_of_a_camera_is_measured() {
    let shell = Shell::new();
    film(&shell, |frame| vec![ball(frame)], shake);
    let rows = shell.json(&format!("track film.mkv {TAP}"));
    check(&rows, 0.4, |frame| Some([0, 1].map(|axis| ball(frame)[axis] + shake(frame)[axis])));
    for row in rows {
        let seen = serde_json::from_value(row["shake"].clone()).unwrap();
        assert!(distance(seen, shake(frame(&row))) < 0.3, "{row}");
    }
}

#[test]
fn a_proposal_is_not_misled_by_a_shake() {
    let shell = Shell::new();
    film(&shell, |frame| vec![ball(frame)], shake);
    let rows = shell.json("track film.mkv");
    assert_eq!(rows.len(), FRAMES);
    check(&rows, 0.4, |frame| Some([0, 1].map(|axis| ball(frame)[axis] + shake(frame)[axis])));
}

#[test]
fn the_only_thing_before_a_bare_wall_is_not_taken_for_a_shake() {
    let shell = Shell::new();
    let scene = "color=gray:320x240:30[a];color=red:30x30[b];[a][b]overlay=20+2*n:100";
    ffmpeg(&shell, &format!("-filter_complex {scene} -frames:v 36 {H264} wall.mp4"));
    let rows = shell.json("track wall.mp4 --tap 36,114");
    assert!(rows.iter().all(|row| row["shake"].is_null()), "{}", rows[1]);
    let [x, y] = place(&rows[0]).unwrap();
    check(&rows, 0.4, |frame| Some([x + 2.0 * frame as f64, y]));
}

#[test]
fn a_long_thing_that_slides_over_one_place_is_lifted_out_of_the_backdrop() {
    let shell = Shell::new();
    let scene = "color=gray:320x240:30[a];color=red:90x24[b];[a][b]overlay=20+4*n:100";
    ffmpeg(&shell, &format!("-filter_complex {scene} -frames:v 36 {H264} slide.mp4"));
    let rows = shell.json("track slide.mp4 --tap 64,112");
    let [x, y] = place(&rows[0]).unwrap();
    check(&rows, 1.0, |frame| Some([x + 4.0 * frame as f64, y]));
}

#[test]
fn what_cannot_be_followed_gets_a_reason() {
    let shell = with_a_throw();
    let whole = fs::read(shell.path("throw.mp4")).unwrap();
    shell.write("cut.mp4", &whole[..whole.len() / 2]);
    shell.write("notes.mp4", "not a video");
    let refusals = [
        ("cut.mp4", "cut.mp4 is damaged, or is no video"),
        ("notes.mp4", "notes.mp4 is damaged, or is no video"),
        ("absent.mp4", "cannot read absent.mp4"),
        ("throw.mp4 --tap 280,30", "nothing that moves was found at 280,30 in frame 0"),
        ("throw.mp4 --tap 320,30", "outside the frame, which is 320 by 240"),
        ("throw.mp4 --tap 40,190 --frame 30", "choose one from 0 to 28"),
        ("throw.mp4 --from 3", "leave fewer than two frames"),
        ("throw.mp4 --tap 40,190 --sensor oracle", "does not read frames"),
        ("throw.mp4 --overlay throw.mp4", "already exists"),
    ];
    for (line, reason) in refusals {
        let finished = shell.run(&format!("track {line}"));
        assert!(finished.code != 0 && finished.stderr.contains(reason), "{}", finished.stderr);
    }
    let without = Shell::finish(shell.command("track throw.mp4").env("PATH", shell.path("home")));
    assert!(without.code != 0 && without.stderr.contains("install ffmpeg"), "{}", without.stderr);
}

#[test]
fn real_clips_are_tracked_near_their_authors_marks() {
    let Some(folder) = shared("data/footage") else { return };
    let clips = [
        ("ball_toss", "--tap 131,208 --frame 2", 2.0),
        ("rolling_ball", "--tap 80,52", 3.0),
        ("cup_glider", "--tap 137,500", 8.0),
    ];
    for (name, pointer, limit) in clips {
        let rows = Shell::new().json(&format!("track {folder}/{name}.mp4 {pointer}"));
        let marks = fs::read_to_string(format!("{folder}/{name}.marks.csv")).unwrap();
        let header = Vec::from_iter(marks.lines().next().unwrap().split(','));
        let miss = |line: &str| {
            let [at, x, y] = ["frame", "x", "y"].map(|name| {
                let column = header.iter().position(|own| *own == name).unwrap();
                line.split(',').nth(column).unwrap().parse::<f64>().unwrap()
            });
            let row = rows.iter().find(|row| frame(row) == at as usize);
            row.and_then(place).map(|seen| distance(seen, [x, y]))
        };
        let mut misses = Vec::from_iter(marks.lines().skip(1).filter_map(miss));
        misses.sort_by(f64::total_cmp);
        assert!(5 * misses.len() > 4 * (marks.lines().count() - 1), "{name}: {misses:?}");
        assert!(misses[misses.len() / 2] <= limit, "{name}: {misses:?}");
    }
}
