//! A universe with the words in which its observations are told, and the physics that it is not.

use sealab_sdk::law::{Law, Source, names};
use sealab_sdk::{Batch, Blueprint, Brief, Error, Limits, Model, Result, Theory, Trial, Values};
use serde::{Deserialize, Serialize};

/// A familiar law that has this factor is scaled to agree with the first observation.
const SCALE: &str = "scale";
const MAX_TIMES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Historical,
    Counterfactual,
    Arbitrary,
}

/// `[problems.literacy]`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    family: Family,
    setting: String,
    result: String,
    question: String,
    familiar: String,
    #[serde(default)]
    times: Vec<f64>,
}

pub struct Framework {
    pub blueprint: Blueprint,
    pub family: Family,
    /// It has no name that could give the framework away, and observes one quantity.
    pub brief: Brief,
    table: Table,
}

pub struct Familiar {
    pub law: Law,
    pub constants: Values,
    pub is_scaled: bool,
}

impl Framework {
    pub fn new(blueprint: Blueprint) -> Result<Self> {
        let table = Table::deserialize(&blueprint.problems["literacy"])
            .map_err(|cause| Error::invalid(format!("[problems.literacy]: {cause}")))?;
        if blueprint.forms.is_empty()
            || blueprint.forms.values().any(|form| !form.summary.is_empty())
        {
            return Err(Error::invalid("its forms must be written in the law language"));
        }
        if blueprint.is_static != table.times.is_empty() || table.times.len() > MAX_TIMES {
            return Err(Error::invalid(format!(
                "a law in time needs 1 to {MAX_TIMES} `times`, and a static one none"
            )));
        }
        let brief =
            blueprint.brief("Values that are good to four digits.".into(), Limits::default());
        let brief = Brief {
            universe: "world".into(),
            observe: brief.observe[..1].into(),
            bodies: [].into(),
            ..brief
        };
        let mut wanted =
            Vec::from_iter(brief.controls.keys().map(|name| ("setting", &table.setting, &**name)));
        wanted.push(("result", &table.result, &brief.observe[0]));
        wanted.extend(
            [("result", &table.result, "t"), ("question", &table.question, "t")]
                .into_iter()
                .filter(|_| !brief.is_static),
        );
        if let Some((key, _, name)) =
            wanted.iter().find(|(_, text, name)| !text.contains(&format!("{{{name}}}")))
        {
            return Err(Error::invalid(format!("`{key}` must tell `{{{name}}}`")));
        }
        Ok(Self { family: table.family, blueprint, brief, table })
    }

    pub fn observed(&self) -> &str {
        &self.brief.observe[0]
    }

    /// A static observation has one reading, and one in time has one at each of these.
    pub fn times(&self) -> &[f64] {
        &self.table.times
    }

    pub fn trial(&self, controls: &Values) -> Trial {
        match self.brief.is_static {
            true => Trial::Static {
                settings: controls
                    .iter()
                    .map(|(name, &value)| (name.clone(), vec![value].into()))
                    .collect(),
            },
            false => Trial::Timed { controls: controls.clone(), times: self.table.times.clone() },
        }
    }

    /// The readings under one setting of the controls, with gaps where a law gives none.
    pub fn run(&self, law: &Law, constants: &Values, controls: &Values) -> Result<Vec<f64>> {
        Ok(law.simulate(&Batch::exact(constants.clone(), vec![self.trial(controls)]))?[0][0]
            [self.observed()]
        .to_vec())
    }

    /// Familiar physics in a world of these constants, whose first reading under `controls` is `shown`.
    pub fn familiar(&self, constants: &Values, controls: &Values, shown: f64) -> Result<Familiar> {
        let (text, mut constants) = (&self.table.familiar, constants.clone());
        let is_scaled = names(&[Source::new("familiar", text)])?.free.contains(SCALE);
        constants.insert(SCALE.into(), 1.0);
        let law = self
            .brief
            .compile(&Theory::from(&**text), constants.keys())
            .map_err(|error| error.within("`familiar`"))?;
        constants.insert(
            SCALE.into(),
            if is_scaled { shown / self.run(&law, &constants, controls)?[0] } else { 1.0 },
        );
        Ok(Familiar { law, constants, is_scaled })
    }

    pub fn tell(&self, controls: &Values, times: &[f64], readings: &[f64]) -> String {
        let result = fill(&self.table.result, [("t", times), (self.observed(), readings)]);
        format!("{} {result}", self.set_scene(controls))
    }

    pub fn ask(&self, controls: &Values, time: &[f64]) -> String {
        format!("{} {}", self.set_scene(controls), fill(&self.table.question, [("t", time)]))
    }

    /// What each of a law's names stands for.
    pub fn glossary(&self) -> String {
        let Table { setting, result, .. } = &self.table;
        let start = if self.brief.is_static {
            String::new()
        } else {
            format!(" Each run starts with `{}`.", self.brief.start.trim())
        };
        format!(
            "The law must give `{}`, from the names in braces here: {setting} {result}{start}",
            self.observed()
        )
    }

    fn set_scene(&self, controls: &Values) -> String {
        fill(
            &self.table.setting,
            controls.iter().map(|(name, value)| (&**name, std::slice::from_ref(value))),
        )
    }
}

fn fill<'a>(template: &str, values: impl IntoIterator<Item = (&'a str, &'a [f64])>) -> String {
    values.into_iter().fold(template.into(), |text, (name, values)| {
        text.replace(
            &format!("{{{name}}}"),
            &Vec::from_iter(values.iter().map(f64::to_string)).join(", "),
        )
    })
}
