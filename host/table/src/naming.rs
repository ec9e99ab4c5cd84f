//! From a column's title to its name in a law.

use sealab_law::is_name;

const TIME_WORDS: &str = "time times timestamp elapsed seconds zeit temps tiempo tempo tijd tid";
const TIME_UNITS: &str = "s sec ms us µs μs ns min h hr d day days second seconds minutes hours";
const OTHER_UNITS: &str = "m cm mm km um µm μm nm in ft px pixel pixels rad deg degrees kg g mg N J \
    W V mV A mA K C Pa kPa bar Hz l L ml mL mol T unit units";

/// The title without its unit, with `_` for each run of characters that a name cannot hold.
pub(crate) fn name_of(title: &str) -> String {
    let is_letter = |c: char| c.is_alphabetic() || c.is_ascii_digit();
    let words = without_unit(title).0.split(|c| !is_letter(c)).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_");
    match name.as_str() {
        _ if is_name(&name) => name,
        "" | "t" => name,
        "pi" | "when" => name + "_",
        _ => format!("_{name}"),
    }
}

/// Whether the title says that the column is time.
pub(crate) fn is_time(title: &str) -> bool {
    let (name, unit) = without_unit(title);
    // Logger Pro puts the name of the run first, as in `Latest: Time`.
    let name = name.rsplit(": ").next().unwrap_or_default().to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default();
    let unit = words.next().or(unit).map(|unit| unit.trim_start_matches("in "));
    among(TIME_WORDS, first) || (first == "t" && unit.is_some_and(|unit| among(TIME_UNITS, unit)))
}

pub(crate) fn is_unit(text: &str) -> bool {
    let mut parts = text.split(['/', '*', '^', '·', '²', '³', '°', '%', '-', '1', '2', '3', ' ']);
    text.starts_with(['(', '['])
        || parts.all(|part| part.is_empty() || among(TIME_UNITS, part) || among(OTHER_UNITS, part))
}

/// Parts `x (cm)`, `x [cm]`, `x / cm` and `x in cm`.
fn without_unit(title: &str) -> (&str, Option<&str>) {
    let bracketed =
        title.strip_suffix([')', ']', '）']).and_then(|rest| rest.split_once(['(', '[', '（']));
    let after = |mark| title.split_once(mark).filter(|(_, unit)| is_unit(unit.trim()));
    match bracketed.or_else(|| after(" in ")).or_else(|| after("/")) {
        Some((name, unit)) if !name.is_empty() => (name, Some(unit.trim())),
        _ => (title, None),
    }
}

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}
