//! Universes written as a TOML file in the law language.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::{Blueprint, Form, Universe};
use crate::law::{Law, Source, Spec};
use crate::{Batch, Error, FRAME_RATE, Model, Result, Runs, read_toml};

/// A universe whose every form is a compiled law.
#[derive(Clone, Debug)]
pub struct UniverseFile {
    blueprint: Blueprint,
    laws: BTreeMap<String, Law>,
}

/// Where the formulas stand in the file, so that errors can give its line numbers.
#[derive(Deserialize)]
struct Formulas {
    law: Option<Spanned<String>>,
    start: Option<Spanned<String>>,
    #[serde(default)]
    forms: BTreeMap<String, Formulas>,
}

impl Blueprint {
    /// Reads the keys of a universe file. A universe in code can describe itself this way.
    pub fn from_toml(text: &str) -> Result<Self> {
        read_toml("the blueprint", text)
    }

    /// Compiles a form that is written in the law language.
    pub fn compile(&self, form: &Form) -> Result<Law> {
        let sources = |label, texts: [&String; 2]| texts.map(|text| Source::new(label, text));
        let law = sources("law", [&self.law, &form.law]);
        self.compile_from(form, law.into(), sources("start", [&self.start, &form.start]).into())
    }

    fn compile_from(&self, form: &Form, law: Vec<Source>, start: Vec<Source>) -> Result<Law> {
        Law::compile(&Spec {
            law,
            start,
            inherited_start: None,
            controls: self.controls.keys().cloned().collect(),
            constants: form.constants.keys().cloned().collect(),
            observe: self.observe.clone(),
            tick_rate: Some(FRAME_RATE * f64::from(self.substeps)),
            locates_events: false,
        })
    }
}

impl UniverseFile {
    /// Parses and checks a file's text. `label` names the file in errors.
    pub fn parse(label: &str, text: &str) -> Result<Self> {
        Self::compile(label, text).map_err(|error| {
            let named = format!("{label}:");
            match error.message.starts_with(&named)
                || error.message.contains(&format!("--> {named}"))
            {
                true => error,
                false => error.within(label),
            }
        })
    }

    fn compile(label: &str, text: &str) -> Result<Self> {
        let (mut blueprint, formulas): (Blueprint, Formulas) =
            (read_toml(label, text)?, read_toml(label, text)?);
        if blueprint.is_composed() {
            return Err(Error::invalid("`forms` is missing or empty")
                .hint("put the hidden law in a table such as `[forms.linear]`"));
        }
        // Checked as timed where there is doubt: only the compiled laws tell whether it is static.
        Blueprint { design: Vec::new(), is_static: false, ..blueprint.clone() }.check()?;
        let source = |formula: &Spanned<String>| {
            let (before, quoted) = text.split_at(formula.span().start);
            // TOML drops a line break that comes straight after the opening quotes.
            let dropped = quoted.trim_start_matches(['"', '\'']).starts_with(['\n', '\r']);
            Source::new(label, formula.get_ref())
                .starting_at_line(1 + before.matches('\n').count() + usize::from(dropped))
        };

        let mut laws = BTreeMap::new();
        for (name, form) in &blueprint.forms {
            let own = &formulas.forms[name];
            let law = blueprint.compile_from(
                form,
                formulas.law.iter().chain(&own.law).map(source).collect(),
                formulas.start.iter().chain(&own.start).map(source).collect(),
            );
            let law = law.map_err(|error| error.within(format!("form `{name}`")))?;
            laws.insert(name.clone(), law);
        }

        let timeless = laws.values().all(Law::is_static);
        if blueprint.is_static && !timeless {
            return Err(Error::invalid("`static` is true, but a form has dynamics or uses `t`"));
        }
        blueprint.is_static |=
            timeless && blueprint.bodies.is_empty() && !blueprint.controls.is_empty();
        blueprint.check()?;
        Ok(Self { blueprint, laws })
    }
}

impl Universe for UniverseFile {
    fn describe(&self) -> Result<Blueprint> {
        Ok(self.blueprint.clone())
    }

    fn simulate(&self, form: &str, batch: &Batch) -> Result<Runs> {
        self.laws
            .get(form)
            .ok_or_else(|| Error::unknown("form", form, self.laws.keys()))?
            .simulate(batch)
    }
}
