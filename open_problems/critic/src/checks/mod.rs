//! From evidence to verdicts. What was looked for and is absent contradicts; what was lost is unknown.

mod events;
mod law;
mod motion;
mod pairs;
mod presence;
mod turns;

use std::ops::Range;

use sealab_sdk::{Annotation, Operation};
use serde::{Deserialize, Serialize};

use crate::evidence::{Evidence, Lack};
use crate::plan::{Check, Claim, Event, Relation};
pub use law::{Obeyed, Ranges};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Supported,
    Unknown,
    Contradicted,
}

pub struct Judgement {
    pub verdict: Verdict,
    pub measured: String,
    /// The first and the last that it rests on, if not all of the claim's.
    pub frames: Option<[usize; 2]>,
    pub picture: Annotation,
}

type Judged = Result<Judgement, Lack>;

impl Judgement {
    fn new(holds: impl Into<Option<bool>>, measured: String, picture: Annotation) -> Self {
        let verdict = holds.into().map_or(Verdict::Unknown, |holds| {
            if holds { Verdict::Supported } else { Verdict::Contradicted }
        });
        Self { verdict, measured, frames: None, picture }
    }

    fn between(self, first: usize, last: usize) -> Self {
        Self { frames: Some([first, last]), ..self }
    }
}

/// The only error is a crash, which is no verdict.
pub fn judge(claim: &Claim, evidence: &Evidence<'_>) -> Result<Judgement, String> {
    let frames = claim.frames(&evidence.video.times);
    let blank = Annotation { frame: frames.start, ..Annotation::default() };
    match check(&claim.check, evidence, &frames) {
        Ok(judgement) if !claim.not => Ok(judgement),
        Ok(judgement) => {
            let opposite = [Verdict::Contradicted, Verdict::Unknown, Verdict::Supported];
            Ok(Judgement { verdict: opposite[judgement.verdict as usize], ..judgement })
        }
        // Whatever is said of a thing, or denied of it, says that it is there.
        Err(Lack::Absent(reason)) => Ok(Judgement::new(false, reason, blank)),
        Err(Lack::Unknown(reason)) => Ok(Judgement::new(None, reason, blank)),
        Err(Lack::Crashed(reason)) => Err(reason),
    }
}

fn check(check: &Check, evidence: &Evidence<'_>, frames: &Range<usize>) -> Judged {
    if frames.is_empty() {
        return Err(Lack::Unknown("the video has no frame in its window".into()));
    }
    let (path, scale) = (|name: &str| evidence.subject(name)?.path(frames), evidence.plan.scale);
    let happens = |event: &Event, count| {
        events::happens(events::find(event, evidence, frames)?, count, evidence)
    };
    match check {
        Check::Exists { of } => {
            presence::count(evidence.reading_of(of, Operation::Count)?, frames, None)
        }
        Check::Count { of, count } => {
            presence::count(evidence.reading_of(of, Operation::Count)?, frames, Some(*count))
        }
        Check::Permanent { of } => presence::permanent(&path(of)?, evidence),
        Check::Text { text } => {
            presence::text(evidence.reading(&Operation::Text.into())?, frames, text)
        }
        Check::Continuous { of } => motion::continuous(&path(of)?),
        Check::Moves { of, direction, distance } => {
            motion::moves(&path(of)?, *direction, *distance, scale)
        }
        Check::Path { of, shape } => motion::shape(&path(of)?, *shape),
        Check::Damping { of } => turns::damping(&path(of)?),
        Check::Obeys { of, law, constants, tolerance } => {
            law::obeys(&path(of)?, law, constants, *tolerance, evidence)
        }
        Check::Relation { of, other, is: Relation::InFrontOf } => pairs::in_front(
            [
                evidence.reading_of(of, Operation::Depth)?,
                evidence.reading_of(other, Operation::Depth)?,
            ],
            frames,
        ),
        Check::Relation { of, is, other } => {
            pairs::Pair::of(path(of)?, path(other)?)?.relation(*is)
        }
        Check::Solid { of, other } => pairs::Pair::of(path(of)?, path(other)?)?.solid(),
        Check::Bounces { of, count } => happens(&Event::Bounces(of.clone()), *count),
        Check::Contact { of, other } => happens(&Event::Contact([of.clone(), other.clone()]), None),
        Check::Happens { event, count } => happens(event, *count),
        Check::Before { first, then } => {
            events::order([first, then], evidence, frames, events::is_before)
        }
        Check::During { event, within } => {
            events::order([event, within], evidence, frames, events::is_during)
        }
    }
}

/// The stretches of frames in which something holds.
fn stretches(frames: Range<usize>, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let all = Vec::from_iter(frames.filter(|&frame| holds(frame)));
    all.chunk_by(|a, b| a + 1 == *b).map(|own| own[0]..own[0] + own.len()).collect()
}
