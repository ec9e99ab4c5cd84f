//! The verdicts on one clip.

use std::collections::BTreeMap;

use sealab_sdk::{Annotation, Result, VideoCard};
use serde::{Deserialize, Serialize};

use crate::checks::{Verdict, judge};
use crate::evidence::Evidence;
use crate::plan::Plan;
use crate::routing::Bench;

#[derive(Clone, Serialize, Deserialize)]
pub struct Critique {
    pub video: String,
    /// Contradicted if any claim is, and supported if there are some and all are.
    pub verdict: Verdict,
    pub claims: Vec<Finding>,
    pub passes: BTreeMap<String, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub says: String,
    pub verdict: Verdict,
    pub measured: String,
    pub frames: [usize; 2],
    pub picture: String,
    /// An instrument crashed each time that it was tried. The clip is then never scored.
    pub errored: bool,
}

impl Critique {
    pub fn of(bench: &mut Bench<'_>, path: &str, video: &VideoCard, plan: &Plan) -> Result<Self> {
        let (evidence, mut claims, mut annotations) =
            (Evidence::gather(bench, video, plan)?, Vec::new(), Vec::new());
        for claim in &plan.claims {
            let (window, judged) = (claim.frames(&video.times), judge(claim, &evidence));
            let (errored, whole) =
                (judged.is_err(), [window.start, window.end.max(window.start + 1) - 1]);
            let (verdict, measured, frames, annotation) = match judged {
                Ok(own) => (own.verdict, own.measured, own.frames.unwrap_or(whole), own.picture),
                Err(crash) => (
                    Verdict::Unknown,
                    format!("an instrument crashed: {crash}"),
                    whole,
                    Annotation::default(),
                ),
            };
            claims.push(Finding {
                says: claim.says.clone(),
                verdict,
                measured,
                frames,
                picture: String::new(),
                errored,
            });
            annotations.push(annotation);
        }
        claims
            .iter_mut()
            .zip(bench.notebook.annotate(&video.id, annotations)?)
            .for_each(|(claim, picture)| claim.picture = picture.file);
        let verdict = claims.iter().map(|claim| claim.verdict).max().unwrap_or(Verdict::Unknown);
        Ok(Self { video: path.into(), verdict, claims, passes: evidence.passes })
    }

    pub fn contradicted(&self) -> impl Iterator<Item = &Finding> {
        self.claims.iter().filter(|claim| claim.verdict == Verdict::Contradicted)
    }
}
