//! A row for each ledger, from its ends alone, kept until its file changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use sealab_episode::Identity;
use sealab_ledger::{Line, ends_of, ledgers_in};
use sealab_sdk::Value;
use sealab_study::Folder;
use serde::Deserialize;

use crate::lock;

pub const KINDS: [&str; 4] = ["episode", "study", "problem", "measurement"];
pub const RESULTS: [&str; 8] =
    ["strict", "pass", "fail", "forfeit", "fault", "finished", "unfinished", "broken"];

/// By path, with the length and the time of the file that each was read from.
#[derive(Default)]
pub struct Index(Mutex<HashMap<PathBuf, (Stamp, Arc<Row>)>>);

type Stamp = Option<(u64, SystemTime)>;

#[derive(Default)]
pub struct Row {
    pub path: PathBuf,
    pub time: String,
    pub kind: &'static str,
    pub subject: String,
    pub sensor: String,
    pub scientist: String,
    pub is_stand_in: bool,
    pub result: &'static str,
    pub error: Option<f64>,
    commitment: String,
}

impl Index {
    /// The latest first.
    pub fn rows(&self, root: &Path) -> Vec<Arc<Row>> {
        let is_own =
            |path: &Path| !Folder::holds(path) && !sealab_driver::holds_a_problems_episodes(path);
        let (mut known, mut fresh) = (lock(&self.0), HashMap::new());
        for path in ledgers_in(root, is_own).unwrap_or_default() {
            let Some(file) = path.symlink_metadata().ok().filter(|file| file.is_file()) else {
                continue;
            };
            let stamp = file.modified().ok().map(|time| (file.len(), time));
            let kept = known.remove(&path).filter(|(own, _)| *own == stamp);
            let row = kept.unwrap_or_else(|| (stamp, Row::read(&path).into()));
            fresh.insert(path, row);
        }
        *known = fresh;
        let mut rows = Vec::from_iter(known.values().map(|(_, row)| row.clone()));
        rows.sort_unstable_by(|a, b| b.time.cmp(&a.time).then_with(|| b.path.cmp(&a.path)));
        rows
    }
}

impl Row {
    pub fn read(path: &Path) -> Self {
        let broken = Self {
            path: path.into(),
            result: "broken",
            subject: path.file_name().unwrap_or_default().to_string_lossy().into(),
            ..Self::default()
        };
        let ends = ends_of(path)
            .filter(|(first, last)| last.iter().chain([first]).all(|line| line.is_intact));
        let Some((first, last)) = ends else { return broken };
        let text = |pointer: &str| {
            first.payload.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
        };
        let plugin = |pointer: &str| {
            first.payload.pointer(pointer).and_then(|own| Identity::deserialize(own).ok())
        };
        let label = |pointer: &str| plugin(pointer).map(|own| own.label()).unwrap_or_default();
        let (kind, subject, sensor) = match &*first.kind {
            "open" => {
                let camera =
                    first.payload["camera"].as_u64().map(|level| format!(", camera {level}"));
                ("episode", label("/universe"), label("/sensor") + &camera.unwrap_or_default())
            }
            "study" => ("study", text("/protocol/name"), String::new()),
            "problem" => ("problem", label("/problem"), String::new()),
            "measure" => (
                "measurement",
                text("/source/video") + &text("/source/table"),
                label("/source/sensor"),
            ),
            _ => return broken,
        };
        let grade = last.iter().find(|line| line.kind == "grade").map(|line| &line.payload);
        let result = match (grade, last.last().map(|Line { kind, .. }| &**kind)) {
            (Some(grade), _) if grade["outcome"] == "forfeit" => "forfeit",
            (Some(grade), _) => ["strict", "pass"]
                .into_iter()
                .skip(usize::from(kind == "measurement"))
                .find(|key| grade[key] == true)
                .unwrap_or("fail"),
            (_, Some("fault")) => "fault",
            (_, Some("close" | "findings")) => "finished",
            _ => "unfinished",
        };
        Self {
            scientist: label("/scientist"),
            is_stand_in: ["/universe", "/sensor", "/scientist"]
                .into_iter()
                .filter_map(plugin)
                .any(|own| own.stand_in),
            error: grade.and_then(|grade| grade["error"].as_f64()),
            commitment: text("/commitment"),
            time: first.time,
            kind,
            subject,
            sensor,
            result,
            ..broken
        }
    }

    pub fn is_withheld(&self, withheld: &[String]) -> bool {
        withheld.contains(&self.commitment)
    }
}
