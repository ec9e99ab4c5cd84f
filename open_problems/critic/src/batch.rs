//! Many clips, resumably. Their labels are read only after every verdict is sealed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sealab_sdk::{Error, Findings, Notebook, Result, Seed, VideoFile, json, read_toml};
use serde::Deserialize;

use crate::critique::Critique;
use crate::plan::Plan;
use crate::routing::Bench;
use crate::{drafting, findings};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    clips: Vec<Clip>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Clip {
    video: String,
    plan: Option<String>,
    prompt: Option<String>,
}

/// A clip's critique, or why it is left out of the score.
pub type Outcome = std::result::Result<Critique, String>;

pub fn run(
    bench: &mut Bench<'_>,
    path: &str,
    labels: Option<&str>,
    model: &str,
) -> Result<Findings> {
    let notebook = bench.notebook;
    let Manifest { clips } = read_toml(path, &notebook.text(path)?)?;
    let beside =
        |name: &str| Path::new(path).with_file_name("").join(name).to_string_lossy().into_owned();
    let (mut plans, mut names) = (Vec::new(), BTreeSet::new());
    for Clip { video, plan, prompt } in &clips {
        if plan.is_some() == prompt.is_some() || !names.insert(video) {
            return Err(Error::invalid(format!(
                "{path}: `{video}` must be listed once, with a `plan` or else a `prompt`"
            )));
        }
        plans.push(
            plan.as_ref()
                .map(|name| Plan::read(name, &notebook.text(&beside(name))?))
                .transpose()?,
        );
    }
    let earlier = notebook.resume(&digest(path)[..12])?.seals;
    let mut sealed = BTreeMap::from_iter(earlier.into_iter().map(|note| (note.label, note.value)));
    let tools = bench.fingerprint();

    let mut outcomes = Vec::new();
    for (done, (clip, written)) in clips.iter().zip(plans).enumerate() {
        notebook.progress(done, clips.len(), "judging clips")?;
        let file = beside(&clip.video);
        let id = match notebook.digest(&file) {
            Ok(id) => id,
            Err(error) => {
                outcomes.push(Err(error.message));
                continue;
            }
        };
        let label = digest(
            &json!([
                clip.video,
                id,
                written.as_ref().map(|plan| &plan.text),
                clip.prompt.as_ref().map(|own| [own, model]),
                tools
            ])
            .to_string(),
        );
        let known = sealed.remove(&label).and_then(|value| Critique::deserialize(value).ok());
        outcomes.push(match known {
            Some(critique) => Ok(critique),
            None => judge(bench, clip, &file, written, model, &label)?,
        });
    }
    let names = Vec::from_iter(clips.iter().map(|clip| &*clip.video));
    let labels = labels.map(|path| read_labels(notebook, path, &names)).transpose()?;
    Ok(findings::of_batch(&names, &outcomes, labels.as_deref()))
}

fn judge(
    bench: &mut Bench<'_>,
    clip: &Clip,
    file: &str,
    written: Option<Plan>,
    model: &str,
    label: &str,
) -> Result<Outcome> {
    let notebook = bench.notebook;
    let video = match notebook.video(VideoFile::Path(file.into())) {
        Ok(video) => video,
        Err(error) => return Ok(Err(error.message)),
    };
    let plan = written.map_or_else(
        || drafting::draft(notebook, model, clip.prompt.as_deref().unwrap_or_default()),
        Ok,
    )?;
    if let Err(error) = plan.check_against(&video) {
        return Ok(Err(error.message));
    }
    notebook.record("plan", json!({ "video": video.id, "plan": plan.text }))?;
    let critique = Critique::of(bench, &clip.video, &video, &plan)?;
    if let Some(claim) = critique.claims.iter().find(|claim| claim.errored) {
        return Ok(Err(claim.measured.clone()));
    }
    notebook.seal(label, json!(critique)).map(|()| Ok(critique))
}

/// For each clip: `clean`, or the name of its flaw.
fn read_labels(notebook: &Notebook<'_>, path: &str, names: &[&str]) -> Result<Vec<String>> {
    let labels: BTreeMap<String, String> = read_toml(path, &notebook.text(path)?)?;
    notebook.record("labels", json!(labels))?;
    let label = |name: &&str| {
        labels
            .get(*name)
            .map(|own| own.trim().to_lowercase())
            .ok_or_else(|| Error::invalid(format!("{path} has no label for `{name}`")))
    };
    names.iter().map(label).collect()
}

fn digest(text: &str) -> String {
    hex::encode(Seed::keyed(&[], text).0)
}
