//! `sealab instrument`, on sensors whose errors are known.

use std::process::Command;

use serde_json::Value;

use crate::support::Shell;

const CLIPS: &str = "--seeds 0..1 --seconds 1 --repeats 1";

fn figure(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap()
}

/// A picture from ffmpeg's filters.
fn draw(shell: &Shell, filters: &str, name: &str) {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(["-v", "error", "-f", "lavfi", "-i", filters, "-frames:v", "1"])
        .arg(shell.path(name));
    assert!(ffmpeg.status().unwrap().success());
}

#[test]
fn white_noise_shows_its_own_size_and_no_memory() {
    let line =
        "instrument orbit --sensor noisy_oracle:sigma=2 --sensor oracle --camera 0 --seeds 0..60";
    let [noisy, exact] = &Shell::new().json(line)[..] else { panic!() };
    // The length of a miss follows Rayleigh's distribution.
    assert!((figure(noisy, "interior_error") - 2.0 * 1.177).abs() < 0.1, "{noisy}");
    assert!((figure(noisy, "interior_error_95") - 2.0 * 2.448).abs() < 0.2, "{noisy}");
    assert!(figure(noisy, "autocorrelation").abs() < 0.05 && noisy["spearman_error"].is_null());
    assert_eq!(
        ["interior_error", "lost", "match_rate"].map(|key| figure(exact, key)),
        [0.0, 0.0, 1.0]
    );
}

#[test]
fn a_sensor_that_drifts_drops_frames_and_differs_between_takes_is_found_out() {
    let shell = Shell::new();
    shell.write(
        "odd/plugin.toml",
        "name = 'odd'\nkind = 'sensor'\nversion = '1'\npython = 'odd.py'",
    );
    shell.write(
        "odd/odd.py",
        r#"
import numpy as np, sealab
class Odd(sealab.Sensor):
    takes = 0
    def describe(self): return sealab.SensorCard("truth", "")
    def sense(self, view, footage):
        values, frames = view.truth().values, np.arange(90)
        values["x"] += np.where(frames % 10 == 0, np.nan, frames / 30 + self.takes)
        self.takes += 2
        return sealab.Readings(values, {"x": 1 - frames / 90})
"#,
    );
    let row = &shell.json("instrument tethered_block --sensor ./odd --camera 0 --seeds 0..1")[0];
    let expected = [
        ("lost", 0.1),
        ("repeat_variance", 2.0),
        ("spearman_error", -1.0),
        ("spearman_frame", -1.0),
        ("bias", 1.5),
    ];
    for (key, value) in expected {
        assert!((figure(row, key) - value).abs() < 1e-9, "{key}: {row}");
    }
    assert!(figure(row, "autocorrelation") > 0.9);
}

#[test]
fn each_level_and_prompt_has_a_row() {
    let transcript = Shell::new()
        .transcript(&format!("instrument projectile --sensor classical --camera 0,3 {CLIPS}"));
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_sprite_is_drawn_with_its_centroid_on_the_truth() {
    let shell = Shell::new();
    draw(&shell, "color=0xd0c8b0:900x500", "desk.jpg");
    // A wedge, whose centroid is far from the middle of its picture.
    draw(&shell, "color=blue:300x300,format=rgba,geq=r=20:g=40:b=200:a='255*gt(X,Y)'", "wedge.png");
    let line = format!("instrument orbit --camera 0 --prompt box --sensor classical {CLIPS}");
    let (plain, own) = (
        &shell.json(&line)[0],
        &shell.json(&format!("{line} --background desk.jpg --sprite wedge.png"))[0],
    );
    assert!(figure(own, "interior_error") < 0.5 && figure(own, "lost") < 0.2, "{own}");
    assert_ne!(own["interior_error"], plain["interior_error"]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let shell = Shell::new();
    shell.write("notes.png", "no picture");
    draw(&shell, "color=black@0:8x8,format=rgba", "clear.png");
    for (options, cause) in [
        ("--background notes.png", "cannot read the photo notes.png"),
        ("--sprite clear.png", "all transparent"),
        ("--prompt noun", "its option `prompt`"),
        ("--sensor classical --prompt point", "needs a box"),
        ("attraction", "no bodies"),
        ("--seconds 1e9", "at most"),
    ] {
        let finished = shell.run(&format!("instrument {options}"));
        assert!(
            finished.code == 2 && finished.stderr.contains(cause),
            "{options}: {}",
            finished.stderr
        );
    }
}
