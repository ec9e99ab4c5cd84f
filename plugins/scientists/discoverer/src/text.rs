//! Small edits to text in the law language.

use std::collections::BTreeSet;

/// Hands out names that nothing in the brief or the law has yet.
#[derive(Clone, Default)]
pub struct Namer(pub BTreeSet<String>);

impl Namer {
    /// `stem` if it is free, and otherwise `stem` with a number.
    pub fn fresh(&mut self, stem: &str) -> String {
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut names = std::iter::once(stem.to_owned()).chain(numbered);
        names.find(|name| self.0.insert(name.clone())).expect("numbers do not run out")
    }
}

/// `name` with this many primes.
pub fn primed(name: &str, primes: usize) -> String {
    format!("{name}{}", "'".repeat(primes))
}

/// `(name - place)`, as a person would write it.
pub fn offset_from(name: &str, place: f64) -> String {
    match place {
        0.0 => name.to_owned(),
        ..0.0 => format!("({name} + {})", -place),
        _ => format!("({name} - {place})"),
    }
}

/// The length of the vector with these components.
pub fn length_of(components: &[String]) -> String {
    let bare = |text: &String| {
        text.strip_prefix('(').map_or(text.clone(), |rest| rest[..rest.len() - 1].into())
    };
    let list = components.iter().map(bare).collect::<Vec<_>>().join(", ");
    format!("{}({list})", if components.len() == 1 { "abs" } else { "hypot" })
}

/// Gives a name to each distance or speed that the statements use more than once.
pub fn name_repeated_lengths(statements: &str, namer: &mut Namer) -> String {
    let (mut definitions, mut text) = (String::new(), statements.to_owned());
    loop {
        let innermost = text.match_indices("hypot(").filter_map(|(start, call)| {
            let end = start + call.len() + text[start + call.len()..].find(['(', ')'])?;
            text[end..].starts_with(')').then(|| &text[start..=end])
        });
        let Some(length) = innermost.into_iter().find(|length| text.matches(length).count() > 1)
        else {
            return definitions + &text;
        };
        let name = namer.fresh(if length.contains('\'') { "v" } else { "r" });
        definitions += &format!("{name} = {length}\n");
        text = text.replace(length, &name);
    }
}
