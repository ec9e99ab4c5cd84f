//! Typed claims, all checked before any instrument runs.

use std::collections::BTreeMap;
use std::ops::Range;

use sealab_sdk::{Error, Operation, Result, Task, Value, VideoCard, read_toml};
use serde::Deserialize;

use crate::checks::{Obeyed, Ranges};

const MAX_CLAIMS: usize = 200;
const COLOURS: [&str; 9] =
    ["red", "orange", "yellow", "green", "blue", "purple", "pink", "white", "black"];

pub struct Plan {
    pub text: String,
    pub prompt: Option<String>,
    /// Pixels in a metre. With it, distances and laws are in metres.
    pub scale: Option<f64>,
    pub objects: BTreeMap<String, Object>,
    pub claims: Vec<Claim>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    prompt: Option<String>,
    scale: Option<f64>,
    #[serde(default)]
    objects: BTreeMap<String, Object>,
    #[serde(default)]
    claims: Vec<Value>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object, such as `{ colour = \"red\" }`")]
pub struct Object {
    #[serde(alias = "color")]
    colour: Option<String>,
    shape: Option<String>,
    noun: Option<String>,
    pub tap: Option<[f64; 2]>,
    #[serde(default)]
    pub frame: usize,
}

#[derive(Deserialize)]
pub struct Claim {
    pub says: String,
    #[serde(default)]
    pub not: bool,
    /// In seconds.
    from: Option<f64>,
    to: Option<f64>,
    #[serde(flatten)]
    pub check: Check,
}

/// `docs/critic.md` defines each.
#[derive(Deserialize)]
#[serde(tag = "check", rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    Exists {
        of: String,
    },
    Count {
        of: String,
        count: usize,
    },
    Permanent {
        of: String,
    },
    Continuous {
        of: String,
    },
    Moves {
        of: String,
        direction: Option<Direction>,
        distance: Option<f64>,
    },
    Path {
        of: String,
        shape: Shape,
    },
    Damping {
        of: String,
    },
    Bounces {
        of: String,
        count: Option<usize>,
    },
    Obeys {
        of: String,
        law: String,
        #[serde(default)]
        constants: Ranges,
        tolerance: Option<f64>,
    },
    Relation {
        of: String,
        is: Relation,
        other: String,
    },
    Contact {
        of: String,
        other: String,
    },
    Solid {
        of: String,
        other: String,
    },
    Text {
        text: String,
    },
    Happens {
        event: Event,
        count: Option<usize>,
    },
    Before {
        first: Event,
        then: Event,
    },
    During {
        event: Event,
        within: Event,
    },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Straight,
    Parabola,
    Circle,
    BackAndForth,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    LeftOf,
    RightOf,
    Above,
    Below,
    Near,
    InFrontOf,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Starts(String),
    Stops(String),
    Moves(String),
    Appears(String),
    Disappears(String),
    Bounces(String),
    Contact([String; 2]),
    Sound,
    Text(String),
    Described(String),
}

/// What must be measured for a claim.
pub enum Need<'a> {
    /// Where an object is in each frame.
    Path(&'a str),
    Of(&'a str, Operation),
    Task(Task),
}

impl Plan {
    /// `label` names the text in errors.
    pub fn read(label: &str, text: &str) -> Result<Self> {
        let File { prompt, scale, objects, claims } = read_toml(label, text)?;
        if claims.len() > MAX_CLAIMS
            || scale.is_some_and(|scale| !(scale.is_normal() && scale > 0.0))
        {
            return Err(Error::invalid(format!(
                "{label}: a plan has at most {MAX_CLAIMS} claims, and any `scale` is above 0"
            )));
        }
        for (name, object) in &objects {
            object
                .check()
                .map_err(|error| error.within(format!("{label}: the object `{name}`")))?;
        }
        let mut plan = Self { text: text.into(), prompt, scale, objects, claims: Vec::new() };
        for (number, claim) in (1..).zip(claims) {
            let claim = Claim::deserialize(claim)
                .map_err(|cause| Error::invalid(cause.to_string()))
                .and_then(|own| plan.admit(own));
            plan.claims
                .push(claim.map_err(|error| error.within(format!("{label}: claim {number}")))?);
        }
        Ok(plan)
    }

    pub fn check_against(&self, video: &VideoCard) -> Result<()> {
        let ([width, height], frames) =
            (video.size.map(|side| -0.5..side as f64), video.times.len());
        for (name, Object { tap, frame, .. }) in &self.objects {
            if tap.is_some_and(|[x, y]| !(width.contains(&x) && height.contains(&y)))
                || frame + 1 >= frames
            {
                return Err(Error::invalid(format!(
                    "the tap of `{name}` is outside the video, which has {frames} frames of {} by {}",
                    width.end, height.end
                )));
            }
        }
        Ok(())
    }

    fn admit(&self, claim: Claim) -> Result<Claim> {
        let refuse = |why: &str| Err(Error::invalid(why));
        if claim.says.trim().is_empty()
            || self.prompt.as_ref().is_some_and(|prompt| !prompt.contains(&claim.says))
        {
            return refuse(
                "`says` must have some words, which are a part of the `prompt` if there is one",
            );
        }
        if ![0.0, claim.from.unwrap_or(0.0), claim.to.unwrap_or(f64::INFINITY)].is_sorted() {
            return refuse("`from` and `to` must ascend from 0");
        }
        for need in claim.needs() {
            let (Need::Path(name) | Need::Of(name, _)) = need else { continue };
            let object = self
                .objects
                .get(name)
                .ok_or_else(|| Error::unknown("object", name, self.objects.keys()))?;
            if matches!(need, Need::Of(..)) && object.task(Operation::Detect).is_none() {
                return refuse(&format!(
                    "this check must look for `{name}`, so it needs a colour, a shape or a noun"
                ));
            }
        }
        match &claim.check {
            Check::Obeys { tolerance: Some(0.5..), .. } => {
                return refuse("`tolerance` is a share of the path, such as 0.02");
            }
            Check::Obeys { law, constants, .. } => drop(Obeyed::compile(law, constants, 1.0)?),
            Check::Relation { of, other, .. }
            | Check::Contact { of, other }
            | Check::Solid { of, other }
                if self.objects[of] == self.objects[other] =>
            {
                return refuse("its two objects cannot be told apart");
            }
            Check::Text { text } if text.trim().is_empty() => return refuse("`text` is empty"),
            _ => {}
        }
        match claim.check {
            Check::Obeys { tolerance: Some(size), .. }
            | Check::Moves { distance: Some(size), .. }
                if !(size.is_normal() && size > 0.0) =>
            {
                refuse("a distance or a tolerance must be above 0")
            }
            _ => Ok(claim),
        }
    }
}

impl Object {
    /// None for one that is only tapped.
    pub fn task(&self, operation: Operation) -> Option<Task> {
        let Self { colour, shape, noun, .. } = self.clone();
        Some(Task { operation, noun, colour, shape }).filter(|task| *task != operation.into())
    }

    fn check(&self) -> Result<()> {
        for (what, given, known) in
            [("colour", &self.colour, &COLOURS[..]), ("shape", &self.shape, &["round", "box"])]
        {
            if let Some(word) = given.as_deref().filter(|word| !known.contains(word)) {
                return Err(Error::unknown(what, word, known));
            }
        }
        match (self.tap, self.task(Operation::Detect)) {
            (None, None) => {
                Err(Error::invalid("it needs a `colour`, a `shape`, a `noun` or a `tap`"))
            }
            (None, _) if self.frame > 0 => {
                Err(Error::invalid("`frame` is that of a `tap`, and it has none"))
            }
            _ => Ok(()),
        }
    }
}

impl Claim {
    pub fn frames(&self, times: &[f64]) -> Range<usize> {
        let first = times.partition_point(|time| *time < self.from.unwrap_or(0.0) - 1e-5);
        first..times.partition_point(|time| *time <= self.to.unwrap_or(f64::INFINITY) + 1e-5)
    }

    pub fn needs(&self) -> Vec<Need<'_>> {
        match &self.check {
            Check::Exists { of } | Check::Count { of, .. } => vec![Need::Of(of, Operation::Count)],
            Check::Permanent { of } | Check::Continuous { of } | Check::Damping { of } => {
                vec![Need::Path(of)]
            }
            Check::Moves { of, .. }
            | Check::Path { of, .. }
            | Check::Bounces { of, .. }
            | Check::Obeys { of, .. } => vec![Need::Path(of)],
            Check::Relation { of, other, is: Relation::InFrontOf } => {
                [of, other].map(|own| Need::Of(own, Operation::Depth)).into()
            }
            Check::Relation { of, other, .. }
            | Check::Contact { of, other }
            | Check::Solid { of, other } => vec![Need::Path(of), Need::Path(other)],
            Check::Text { .. } => vec![Need::Task(Operation::Text.into())],
            Check::Happens { event, .. } => event.needs(),
            Check::Before { first, then: second }
            | Check::During { event: first, within: second } => {
                [first, second].into_iter().flat_map(Event::needs).collect()
            }
        }
    }
}

impl Event {
    fn needs(&self) -> Vec<Need<'_>> {
        match self {
            Self::Starts(of) | Self::Stops(of) | Self::Moves(of) | Self::Bounces(of) => {
                vec![Need::Path(of)]
            }
            Self::Appears(of) | Self::Disappears(of) => vec![Need::Of(of, Operation::Count)],
            Self::Contact(both) => both.iter().map(|own| Need::Path(own)).collect(),
            Self::Sound => vec![Need::Task(Operation::Sound.into())],
            Self::Text(_) => vec![Need::Task(Operation::Text.into())],
            Self::Described(words) => vec![Need::Task(described(words))],
        }
    }
}

pub fn described(words: &str) -> Task {
    Task { noun: Some(words.into()), ..Operation::Event.into() }
}
