//! Reads the writing in each frame, through the program `tesseract`.

use std::io::ErrorKind;
use std::ops::Range;
use std::process::{Command, Stdio};

use sealab_sdk::{Clip, Detection, Error, Footage, Found, Instrument, Result, Task};

/// Frames for one start of the program, which takes as long as reading one.
const AT_ONCE: usize = 16;
/// Of 100. Texture gives words of less.
const LEAST_CONFIDENCE: f64 = 40.0;

pub struct Tesseract {
    language: String,
}

impl Instrument for Tesseract {
    fn examine(&self, clip: &Clip, _: &Task, footage: &mut dyn Footage) -> Result<Found> {
        let (count, mut frames) = (clip.times.len(), Vec::new());
        for first in (0..count).step_by(AT_ONCE) {
            frames.extend(self.read(clip, first..count.min(first + AT_ONCE), footage)?);
        }
        Ok(Found { frames, ..Found::default() })
    }
}

impl Tesseract {
    fn read(
        &self,
        clip: &Clip,
        frames: Range<usize>,
        footage: &mut dyn Footage,
    ) -> Result<Vec<Vec<Detection>>> {
        let failure = |cause: std::io::Error| {
            Error::failed(format!("cannot hand frames to Tesseract: {cause}"))
        };
        let folder = tempfile::tempdir().map_err(failure)?;
        for index in frames.clone() {
            let header = format!("P6 {} {} 255\n", clip.width, clip.height);
            let picture = [header.as_bytes(), footage.frames(index..index + 1)?[0].rgb()].concat();
            std::fs::write(folder.path().join(format!("{index}.ppm")), picture).map_err(failure)?;
        }
        std::fs::write(
            folder.path().join("list.txt"),
            String::from_iter(frames.clone().map(|index| format!("{index}.ppm\n"))),
        )
        .map_err(failure)?;
        let mut program = Command::new("tesseract");
        // Mode 11 looks for scattered text. Its own threads only slow it on small pictures.
        program
            .args(["list.txt", "stdout", "--psm", "11", "-l", &self.language, "tsv"])
            .env("OMP_THREAD_LIMIT", "1");
        let output =
            program.current_dir(folder.path()).stdin(Stdio::null()).output().map_err(|cause| {
                match cause.kind() {
                    ErrorKind::NotFound => Error::invalid("Tesseract is not installed")
                        .hint("`sudo apt install tesseract-ocr` installs it"),
                    _ => failure(cause),
                }
            })?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        // Of several languages, it goes on with those that it has.
        match output.status.success() && !complaint.contains("Failed loading language") {
            true => Ok(lines(&String::from_utf8_lossy(&output.stdout), frames.len())),
            false => Err(Error::failed(format!("Tesseract failed: {}", complaint.trim()))),
        }
    }
}

/// A row of the table has a level, page, block, paragraph, line, word, box, confidence and text.
fn lines(table: &str, pages: usize) -> Vec<Vec<Detection>> {
    let word = |row: &str| {
        let (numbers, text) = row.rsplit_once('\t')?;
        let numbers: [f64; 11] = numbers
            .split('\t')
            .map(|own| own.parse().ok())
            .collect::<Option<Vec<_>>>()?
            .try_into()
            .ok()?;
        (numbers[10] >= LEAST_CONFIDENCE && !text.trim().is_empty())
            .then(|| (numbers, text.trim().to_owned()))
    };
    let (words, mut found) =
        (Vec::from_iter(table.lines().filter_map(word)), vec![Vec::new(); pages]);
    for line in words.chunk_by(|a, b| a.0[1..5] == b.0[1..5]) {
        let boxes = line
            .iter()
            .map(|&([.., left, top, width, height, _], _)| [left, top, left + width, top + height]);
        let bounds = boxes
            .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
            .unwrap_or_default();
        let [left, top, right, bottom] = bounds;
        let text = Vec::from_iter(line.iter().map(|(_, text)| &**text)).join(" ");
        let (centre, area) = (
            [0.5 * (left + right), 0.5 * (top + bottom)],
            ((right - left) * (bottom - top)).max(1.0),
        );
        found[(line[0].0[1] as usize).clamp(1, pages) - 1].push(Detection {
            centre,
            bounds,
            area,
            text,
            depth: None,
        });
    }
    found
}

sealab_sdk::export!(Sensor, |options| {
    let language: String = options.take("language")?.unwrap_or("eng".into());
    match language.split('+').all(sealab_sdk::is_plain_name) {
        true => Ok(Tesseract { language }),
        false => {
            Err(Error::invalid("`language` is one of Tesseract's, such as `deu` or `eng+fra`"))
        }
    }
});
