//! Video files, read back with ffprobe and ffmpeg.

mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use sealab_camera::write_video;
use sealab_sdk::{Clip, ErrorKind, Frame, Result, frame_times};

#[test]
fn writes_faststart_h264_in_true_colour() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("block.mp4");
    let shot = common::tethered_block(0);
    let camera = shot.camera(0, 0);
    let mut film = shot.film(&camera, 6, 0);
    let clip = film.clip();
    write_video(&mut film, &clip, &path).unwrap();

    let probe = run("ffprobe -v error -count_frames -show_streams", &path, "-of default=nw=1");
    let probe = String::from_utf8(probe).unwrap();
    let facts = "codec_name=h264 pix_fmt=yuv420p nb_read_frames=6 r_frame_rate=30/1 width=640 \
        color_space=bt709 color_range=tv color_primaries=bt709";
    for fact in facts.split(' ') {
        assert!(probe.lines().any(|line| line == fact), "no {fact} in {probe}");
    }
    let bytes = fs::read(&path).unwrap();
    let find = |text: &[u8]| bytes.windows(text.len()).position(|at| at == text).unwrap();
    assert!(find(b"moov") < find(b"mdat") && find(b"mdat") < find(b"crf=18.0"));

    // A conversion that disagreed with its tags would shift the block's red by about 15.
    let decoded = run("ffmpeg -v error -i", &path, "-frames:v 1 -f rawvideo -pix_fmt rgb24 -");
    let ([x, y], original) = (clip.prompts[0].point, common::rgb(&mut film, 0));
    for byte in (3 * (640 * y as usize + x as usize)..).take(3) {
        assert!(decoded[byte].abs_diff(original[byte]) <= 5);
    }
}

#[test]
fn any_name_is_a_path() {
    let folder = tempfile::tempdir().unwrap();
    // Every other test here uses absolute paths.
    std::env::set_current_dir(folder.path()).unwrap();
    for name in ["-y.mp4", "pipe:1", "100%d"] {
        write_grey(2, Path::new(name)).unwrap();
        assert!(fs::metadata(folder.path().join(name)).unwrap().len() > 500);
    }
    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
}

#[test]
fn never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.mp4");
    fs::write(&path, "kept").unwrap();
    let error = write_grey(2, &path).unwrap_err();
    assert!(error.kind == ErrorKind::Invalid && error.message.contains("kept.mp4"), "{error}");
    assert_eq!(fs::read(&path).unwrap(), b"kept");
}

#[test]
fn a_failure_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("short.mp4");
    assert!(write_grey(1, &path).unwrap_err().message.contains("no frames 1..2"));

    let sizeless = Clip { width: 0, height: 0, times: vec![0.0], prompts: Vec::new() };
    let error = write_video(&mut vec![Frame::from_rgb(Vec::new())], &sizeless, &path).unwrap_err();
    assert!(error.message.starts_with("ffmpeg failed") && error.hint.is_some(), "{error}");

    let error = write_grey(2, &folder.path().join("nowhere/lost.mp4")).unwrap_err();
    assert!(error.message.contains("nowhere/lost.mp4"), "{error}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

/// Writes a two-frame clip with odd sides, from footage that holds `frames` frames.
fn write_grey(frames: usize, path: &Path) -> Result<()> {
    let clip = Clip { width: 33, height: 17, times: frame_times(2.0 / 30.0), prompts: Vec::new() };
    write_video(&mut vec![Frame::from_rgb(vec![128; 33 * 17 * 3]); frames], &clip, path)
}

fn run(before: &str, path: &Path, after: &str) -> Vec<u8> {
    let (program, options) = before.split_once(' ').unwrap();
    let mut command = Command::new(program);
    let output =
        command.args(options.split(' ')).arg(path).args(after.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
