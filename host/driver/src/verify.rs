//! Checks a ledger by replaying it through the state machine that wrote it.

use std::collections::VecDeque;
use std::path::Path;

use sealab_episode::{Effect, Entry, Episode, Exam, Grade, Input, Opening, Outcome, Reveal};
use sealab_ledger::{Chain, first_kind, read_text};
use sealab_registry::{Kind, Package, Plugin, Registry, Transport, digest_of_text};
use sealab_sdk::{Brief, Error, Question, Result};
use sealab_statistics::rounded;

use crate::LoadedUniverse;

/// A ledger that is whole and agrees with itself.
#[derive(Clone, Debug)]
pub struct Verified {
    pub head: String,
    pub entries: usize,
    pub subject: Subject,
}

/// What a ledger turned out to record.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Episode {
        grade: Grade,
        /// False if the universe is code that is not installed, so the stored truth was believed.
        truth_recomputed: bool,
    },
    /// A forecast of held-back readings. What was found after its grade is not recomputed.
    Measure {
        grade: Grade,
    },
    /// A run of a problem, whose findings are its own and are not recomputed.
    Problem,
    /// With all its episodes. Its worlds are checked against its key only once that is revealed.
    Study {
        protocol: String,
        episodes: usize,
        is_closed: bool,
    },
    Fault,
}

/// An error says what is wrong with the ledger.
pub fn verify(path: &Path, registry: &Registry) -> Result<Verified> {
    let text = read_text(path)?;
    match first_kind(&text).as_deref() {
        Some("problem") => crate::inquiry::verify(Chain::parse(&text)?),
        Some("study") => {
            Err(Error::failed("a study's ledger is checked in its folder, as `study.jsonl`"))
        }
        Some("measure") => crate::holdout::verify(Chain::parse(&text)?),
        _ => verify_episode(&Chain::parse(&text)?, registry),
    }
}

pub fn verify_episode(chain: &Chain<Entry>, registry: &Registry) -> Result<Verified> {
    let entries = &chain.entries[..];
    let Entry::Open(opening) = &entries[0] else {
        return Err(Error::failed(format!(
            "line 1 is `{}`, but a ledger begins with `open`",
            entries[0].kind()
        )));
    };
    let (reveal, universe) = match &entries[entries.len() - 1] {
        Entry::Reveal(reveal) => (Some(reveal), revealed_universe(opening, reveal, registry)?),
        Entry::Fault { .. } => (None, None),
        last => {
            let message = format!(
                "it stops at `{}`, before any reveal: it was cut short, or its episode never ended",
                last.kind()
            );
            return Err(Error::failed(message));
        }
    };
    let mut exam = stored_exam(entries, opening)?;
    if let Some((reveal, universe)) = reveal.zip(universe.as_ref()) {
        exam = recompute(opening, reveal, universe, &exam.questions)?;
    }
    replay(&entries[1..], 2, &opening.brief, exam, reveal)?;
    // A fault withholds the reveal, so it must not follow a seal that could have been graded.
    if entries.iter().any(|entry| matches!(entry, Entry::Seal(_))) && reveal.is_none() {
        return Err(Error::failed("it has a seal but no grade"));
    }
    let grade = entries
        .iter()
        .find_map(|entry| if let Entry::Grade(grade) = entry { Some(grade.clone()) } else { None });
    let subject = grade.map_or(Subject::Fault, |grade| Subject::Episode {
        grade,
        truth_recomputed: universe.is_some(),
    });
    Ok(Verified { entries: entries.len(), subject, head: chain.head.clone() })
}

/// The very universe that the opening names, from the reveal or from those installed.
pub fn revealed_universe(
    opening: &Opening,
    reveal: &Reveal,
    registry: &Registry,
) -> Result<Option<LoadedUniverse>> {
    if reveal.world.commitment(&reveal.salt) != opening.commitment {
        return Err(Error::failed(
            "the revealed world is not the one that the opening committed to",
        ));
    }
    let named = &opening.universe;
    let package = match &reveal.universe_file {
        Some(text) if digest_of_text(text) != named.digest => {
            return Err(Error::failed(
                "the revealed universe file is not the one that the opening names",
            ));
        }
        Some(text) => Some(Package::universe_file("the revealed universe", text.clone())?),
        None if named.transport == Transport::File.name() => {
            return Err(Error::failed("the reveal lacks the text of the universe file"));
        }
        None => registry
            .with_digest(&named.digest)?
            .filter(|package| package.manifest.kind == Kind::Universe),
    };
    package
        .map(|package| LoadedUniverse::new(Plugin::open(package, named.options.clone(), registry)?))
        .transpose()
}

fn recompute(
    opening: &Opening,
    reveal: &Reveal,
    universe: &LoadedUniverse,
    questions: &[Question],
) -> Result<Exam> {
    let (blueprint, world) = (&universe.blueprint, &reveal.world);
    let Brief { sensor, limits, advice, .. } = opening.brief.clone();
    if (Brief { advice, ..blueprint.brief(sensor, limits) }) != opening.brief {
        return Err(Error::failed("the brief is not that of the universe"));
    }
    if universe.grow(world)? != *world {
        return Err(Error::failed(
            "the revealed form and constants do not follow from the world seed",
        ));
    }
    if questions.is_empty() {
        return Ok(Exam::default());
    }
    Exam::recompute(blueprint, world, &universe.model(&world.form), questions)
}

fn stored_exam(entries: &[Entry], opening: &Opening) -> Result<Exam> {
    let mut exam = Exam::default();
    for entry in entries {
        match entry {
            Entry::Questions(questions) => exam.questions.clone_from(questions),
            Entry::Truth(truth) => exam.truth.clone_from(truth),
            _ => {}
        }
    }
    let sealed = entries.iter().any(|entry| matches!(entry, Entry::Seal(_)));
    if sealed && !exam.fits(&opening.brief) {
        return Err(Error::failed("the stored truth does not fit the questions"));
    }
    Ok(exam)
}

/// Feeds the machine what the scientist and the sensor did. It must record just what is stored.
pub(crate) fn replay(
    entries: &[Entry],
    first_line: usize,
    brief: &Brief,
    exam: Exam,
    reveal: Option<&Reveal>,
) -> Result<()> {
    // Recorded readings allow no experiments, and have no world to reveal.
    let is_recorded = brief.limits.experiments == 0;
    let mut episode = Episode::new(brief.clone(), exam.questions);
    let mut expected = VecDeque::new();
    for (index, stored) in entries.iter().enumerate() {
        let mut inputs = VecDeque::from_iter(cause_of(stored).filter(|_| expected.is_empty()));
        while let Some(input) = inputs.pop_front() {
            for effect in episode.step(input) {
                match (effect, stored, reveal) {
                    (Effect::Record(entry), ..) => expected.push_back(entry),
                    (Effect::Reveal, _, Some(reveal)) => {
                        expected.push_back(Entry::Reveal(reveal.clone()))
                    }
                    (Effect::Observe(_), Entry::Experiment(measurement), _) => {
                        inputs.push_back(Input::Observed(measurement.readings.clone()))
                    }
                    (Effect::RunTests, ..) if reveal.is_some() || is_recorded => {
                        inputs.push_back(Input::Tested {
                            truth: exam.truth.clone(),
                            constants: reveal
                                .map(|r| r.world.constants.clone())
                                .unwrap_or_default(),
                        });
                    }
                    _ => {}
                }
            }
        }
        let (line, kind) = (first_line + index, stored.kind());
        let problem = match expected.pop_front() {
            Some(entry)
                if entry == *stored
                    || matches!(
                        (&entry, stored),
                        (Entry::Forfeit { .. }, Entry::Forfeit { .. })
                    ) =>
            {
                continue;
            }
            Some(entry) if entry.kind() == kind => "differs from what is recomputed".to_owned(),
            Some(Entry::Refusal { reason, .. }) => format!("would have been refused: {reason}"),
            Some(entry) => format!("stands where `{}` belongs", entry.kind()),
            None => "is out of order".to_owned(),
        };
        return Err(Error::failed(format!("line {line}, `{kind}`, {problem}")));
    }
    Ok(())
}

/// The input that makes the machine record this entry, if there is one.
fn cause_of(entry: &Entry) -> Option<Input> {
    Some(match entry {
        Entry::Experiment(measurement) => Input::Experiment(measurement.trial.clone().into()),
        Entry::TrueForm {} => Input::ToldForm,
        Entry::Chat(_) | Entry::Segment(_) | Entry::Python(_) | Entry::Note(_) => {
            Input::Aside(entry.clone())
        }
        Entry::Refusal { attempt, reason } => Input::Malformed(*attempt, Error::invalid(reason)),
        Entry::Questions(_) => Input::Questions,
        Entry::Seal(seal) => Input::Seal(seal.clone()),
        Entry::Forfeit { reason } => Input::Forfeit(reason.clone()),
        Entry::Fault { reason } => Input::Fault(reason.clone()),
        Entry::Open(_) | Entry::Truth(_) | Entry::Grade(_) | Entry::Reveal(_) => return None,
    })
}

impl std::fmt::Display for Verified {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (grade, basis) = match &self.subject {
            Subject::Episode { grade, truth_recomputed: true } => {
                (grade, "truth and grade recomputed")
            }
            Subject::Episode { grade, .. } => (
                grade,
                "regraded from the stored truth, as its universe is not installed (`sealab plugin add`)",
            ),
            Subject::Measure { grade } => (grade, "regraded from the stored readings"),
            Subject::Problem => {
                return f.write_str("a problem's findings; chain and order checked");
            }
            Subject::Study { episodes, is_closed, .. } => {
                let key = if *is_closed {
                    "its worlds follow from its key"
                } else {
                    "it is not finished, so its key is still secret"
                };
                let plural = if *episodes == 1 { "" } else { "s" };
                return write!(f, "a study with {episodes} ledger{plural}, each verified; {key}");
            }
            Subject::Fault => return f.write_str("a fault, with nothing to grade"),
        };
        match grade.outcome {
            Outcome::Forfeit => write!(f, "a forfeit; {basis}"),
            _ => write!(f, "error {}; {basis}", rounded(grade.error, 3)),
        }
    }
}
