//! All that the scientist says to a model, a file for each occasion.

use sealab_sdk::Value;
use sha2::{Digest, Sha256};

macro_rules! prompts {
    ($($constant:ident = $file:literal,)*) => {
        $(pub const $constant: &str = include_str!(concat!("prompts/", $file));)*
        const ALL: &[(&str, &str)] = &[$(($file, $constant)),*];
    };
}

prompts! {
    ROLE = "role.md",
    EXPLORE = "explore.md",
    IDLE = "idle.md",
    QUESTIONS = "questions.md",
    CUT_OFF = "cut_off.md",
    SEAL = "seal.md",
    REFUSED = "refused.md",
    REVIEW = "review.md",
    REVISE = "revise.md",
    PONDER = "ponder.md",
    ANSWER = "answer.md",
}

/// The SHA-256 of each file, and of the host's own rules.
pub fn hashes(rules: &str) -> Value {
    let texts = ALL.iter().copied().chain([("rules.md", rules)]);
    texts.map(|(file, text)| (file, hex::encode(Sha256::digest(text)))).collect()
}
