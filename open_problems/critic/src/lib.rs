//! The claim critic, after VeriPhy, with every verdict measured.
//!
//! A `plan` of typed claims is written by the user, or by a model in `drafting`. `routing` turns
//! it into the fewest tasks and finds an instrument for each, which must first pass the `canary`.
//! `evidence` runs them, and makes a `subject` of each object. The `checks` then give verdicts.

mod batch;
mod canary;
mod checks;
mod critique;
mod drafting;
mod evidence;
mod findings;
mod plan;
mod routing;
mod subject;

use clap::{ArgGroup, Parser};
use sealab_sdk::{Findings, Notebook, Problem, Result, VideoFile, json};

use critique::Critique;
use plan::Plan;
use routing::Bench;

pub struct Critic;

/// Does a video show what is claimed of it?
#[derive(Parser)]
#[command(bin_name = "sealab problem critic", no_binary_name = true, after_help = "Example:\n  sealab problem critic clip.mp4 --plan plan.toml", group(ArgGroup::new("claims").required(true)))]
struct Arguments {
    #[arg(required_unless_present = "manifest", conflicts_with = "manifest")]
    video: Option<String>,
    /// The claims.
    #[arg(long, value_name = "FILE.toml", group = "claims")]
    plan: Option<String>,
    /// What the video should show, from which `--model` writes a plan.
    #[arg(long, value_name = "TEXT", group = "claims")]
    prompt: Option<String>,
    /// Many clips, each with its plan or prompt. Running it again resumes.
    #[arg(long, value_name = "FILE.toml", group = "claims")]
    manifest: Option<String>,
    /// Which of those clips are flawed. It is read only once the verdicts are sealed.
    #[arg(long, value_name = "FILE.toml", conflicts_with_all = ["video", "plan", "prompt"])]
    labels: Option<String>,
    /// The language model that writes plans.
    #[arg(long, default_value = "spark")]
    model: String,
    /// Any sensor that tracks in frames.
    #[arg(long, default_value = "tracker")]
    sensor: String,
    /// Prefer this instrument, or allow one that is slow or paid, such as `detr` or `sam`.
    #[arg(long)]
    instrument: Vec<String>,
    /// Also give the prompt again, with what was contradicted spelt out.
    #[arg(long, conflicts_with = "manifest")]
    revise: bool,
}

impl Problem for Critic {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        let arguments = match Arguments::try_parse_from(arguments) {
            Ok(arguments) => arguments,
            Err(usage) => return Findings::usage(&usage.to_string(), usage.use_stderr()),
        };
        let (mut bench, model) =
            (Bench::new(notebook, &arguments.sensor, &arguments.instrument)?, &arguments.model);
        if let Some(manifest) = &arguments.manifest {
            return batch::run(&mut bench, manifest, arguments.labels.as_deref(), model);
        }
        let written = arguments
            .plan
            .as_ref()
            .map(|path| Plan::read(path, &notebook.text(path)?))
            .transpose()?;
        let path = arguments.video.unwrap_or_default();
        let video = notebook.video(VideoFile::Path(path.clone()))?;
        let plan = written.map_or_else(
            || drafting::draft(notebook, model, &arguments.prompt.unwrap_or_default()),
            Ok,
        )?;
        plan.check_against(&video)?;
        notebook.seal("critique/plan", json!({ "video": video.id, "plan": plan.text }))?;
        let critique = Critique::of(&mut bench, &path, &video, &plan)?;
        notebook.record("critique", json!(critique))?;
        Ok(findings::of_clip(&critique, &plan, arguments.revise))
    }
}

sealab_sdk::export!(Problem, |_options| Ok(Critic));
