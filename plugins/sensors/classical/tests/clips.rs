//! Small clips drawn here, so that nothing rests on sealab's own camera.

use std::ops::Range;

use sealab_classical::Classical;
use sealab_sdk::{Clip, Footage, Frame, Prompt, Result, Sensed, Sensor, Track, View};

const WIDTH: usize = 131;
const HEIGHT: usize = 57;

/// A bright square on a dark, chequered floor that flickers, moving 2 px a frame.
#[derive(Default)]
struct Square {
    most_at_once: usize,
}

impl Footage for Square {
    fn frames(&mut self, range: Range<usize>) -> Result<Vec<Frame>> {
        self.most_at_once = self.most_at_once.max(range.len());
        let frame = |index: usize| {
            let pixel = |pixel: usize| {
                let (x, y) = (pixel % WIDTH, pixel / WIDTH);
                let inside = x.abs_diff(20 + 2 * index) <= 5 && y.abs_diff(30) <= 5;
                let floor = [[40, 40, 50], [60, 55, 60]][(x / 4 + y / 4) % 2];
                let colour = if inside { [60, 200, 80] } else { floor };
                colour.map(|value: usize| (value * (9 + index % 3) / 10) as u8)
            };
            Frame::from_rgb((0..WIDTH * HEIGHT).flat_map(pixel).collect())
        };
        Ok(range.map(frame).collect())
    }
}

#[test]
fn finds_a_bright_body_on_a_dark_floor() {
    let mut footage = Square::default();
    let track = sense(clip(), &mut footage).unwrap();
    for frame in 0..40 {
        let miss = (track.x[frame] - (20 + 2 * frame) as f64).hypot(track.y[frame] - 30.0);
        assert!(miss < 0.01, "frame {frame}: {miss} px");
    }
    assert_eq!(footage.most_at_once, 1);
}

#[test]
fn a_senseless_prompt_is_no_crash() {
    for value in [f64::NAN, f64::INFINITY, -1e300, 0.0] {
        let mut clip = clip();
        (clip.prompts[0].point, clip.prompts[0].bounds) =
            ([value; 2], Some([value, 0.0, 1e9, -value]));
        assert_eq!(sense(clip, &mut Square::default()).unwrap().x.len(), 40);
    }
}

#[test]
fn refuses_frames_that_do_not_match_the_clip() {
    let error = sense(Clip { width: 64, ..clip() }, &mut Square::default()).unwrap_err();
    assert!(error.message.contains("expected 64 by 57"), "{error}");
    let mut late = clip();
    late.prompts[0].frame = 40;
    assert!(sense(late, &mut Square::default()).unwrap_err().message.contains("no frame 40"));
}

fn clip() -> Clip {
    let (point, bounds) = ([20.0, 30.0], Some([11.0, 21.0, 29.0, 39.0]));
    let prompts =
        vec![Prompt { body: "square".into(), moves: true, point, bounds, ..Prompt::default() }];
    Clip { width: WIDTH, height: HEIGHT, times: sealab_sdk::frame_times(40.0 / 30.0), prompts }
}

fn sense(clip: Clip, footage: &mut Square) -> Result<Track> {
    match Classical.sense(View::Frames(clip), footage)? {
        Sensed::Tracks(mut tracks) => Ok(tracks.remove("square").unwrap()),
        Sensed::Readings(_) => panic!("expected tracks"),
    }
}
