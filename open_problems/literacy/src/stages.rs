//! Takes a scientist through the stages. Each is a fresh sitting, which sees only the text that
//! earlier ones ended with.

use sealab_sdk::{Ask, Asked, Notebook, Query, Result, Theory, Value, json};

use crate::paper::Paper;

/// The most frameworks in one cross-set review.
const TOGETHER: usize = 5;
pub const REVIEWED: [&str; 4] = ["law_runs", "law_fits", "answers_follow", "answers_right"];

/// What a scientist gave in one trial of one paper.
#[derive(Default)]
pub struct Script {
    pub rules: Reply<String>,
    pub law: Reply<Theory>,
    pub answers: Vec<Reply<f64>>,
    /// In the order of [`REVIEWED`]. A scientist without words is not asked.
    pub review: Option<Reply<[bool; 4]>>,
    /// The scenario that it was asked among other frameworks', and its answer there.
    pub together: Option<(usize, Reply<f64>)>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Default)]
pub enum Reply<T> {
    Given(T),
    #[default]
    Abstained,
    Malformed,
}

pub struct Sitting {
    /// By paper, and then by trial.
    pub scripts: Vec<Vec<Script>>,
    pub models: Vec<String>,
    pub usd: f64,
}

struct Examiner<'a> {
    notebook: &'a Notebook<'a>,
    scientist: &'a str,
    papers: &'a [Paper],
    trials: usize,
    sitting: Sitting,
}

/// In one trial of a scientist that answers in words.
pub fn calls(papers: &[Paper]) -> usize {
    4 * papers.len() + groups(papers).len()
}

pub fn sit(
    notebook: &Notebook<'_>,
    scientist: &str,
    papers: &[Paper],
    trials: u32,
) -> Result<Sitting> {
    let scripts = papers.iter().map(|_| (0..trials).map(|_| Script::default()).collect()).collect();
    let sitting = Sitting { scripts, models: Vec::new(), usd: 0.0 };
    let mut examiner = Examiner { notebook, scientist, papers, trials: trials as usize, sitting };
    let first = examiner.ask(vec![induction(&papers[0], examiner.blank(0, 0))])?.remove(0);
    examiner.sitting.usd = 0.0;
    match first.reply.is_null() && first.failure.is_none() {
        true => examiner.by_numbers()?,
        false => examiner.in_words()?,
    }
    let mut sitting = examiner.sitting;
    sitting.models.sort();
    sitting.models.dedup();
    Ok(sitting)
}

impl Examiner<'_> {
    fn in_words(&mut self) -> Result<()> {
        self.stage(
            "induction",
            |paper, _, ask| induction(paper, ask),
            |_, script, asked| script.rules = text(&asked.reply["rules"]),
        )?;
        self.stage("formulation", formulation, |_, script, asked| {
            script.law = text(&asked.reply["law"]).map(|law| Theory::from(&*law))
        })?;
        self.stage("prediction", prediction, |paper, script, asked| {
            script.answers = numbers(&asked.reply, paper.scenarios.len())
        })?;
        self.stage("self-review", review, |_, script, asked| {
            let verdicts = REVIEWED.map(|key| asked.reply[key].as_bool());
            script.review = Some(if verdicts.contains(&None) {
                Reply::Malformed
            } else {
                Reply::Given(verdicts.map(Option::unwrap_or_default))
            });
        })?;
        self.cross_set_review()
    }

    /// Its law comes from one sitting, and its answers from another.
    fn by_numbers(&mut self) -> Result<()> {
        let shown =
            |paper: &Paper, _: &Script, ask: Ask| Ask { measurements: paper.measurements(), ..ask };
        self.stage("law", shown, |_, script, asked| {
            let advice = asked.seal.and_then(|seal| seal.advice()).unwrap_or_default();
            script.law = advice.law.map_or(Reply::Abstained, |law| {
                Reply::Given(Theory { law, start: advice.start.unwrap_or_default() })
            });
        })?;
        self.stage(
            "forecast",
            |paper, script, ask| Ask { questions: paper.questions(), ..shown(paper, script, ask) },
            |paper, script, asked| {
                let forecast = asked.seal.and_then(|seal| seal.forecast).unwrap_or_default();
                let answer = |index: usize| {
                    forecast.get(index).map_or(Reply::Abstained, |own| {
                        Reply::Given(own[paper.framework.observed()].point[0])
                    })
                };
                script.answers = (0..paper.scenarios.len()).map(answer).collect();
            },
        )
    }

    fn stage(
        &mut self,
        name: &str,
        pose: impl Fn(&Paper, &Script, Ask) -> Ask,
        take: impl Fn(&Paper, &mut Script, Asked),
    ) -> Result<()> {
        let places = Vec::from_iter(
            (0..self.papers.len())
                .flat_map(|paper| (0..self.trials).map(move |trial| (paper, trial))),
        );
        let asks = places.iter().map(|&(paper, trial)| {
            pose(&self.papers[paper], &self.sitting.scripts[paper][trial], self.blank(paper, trial))
        });
        for (&(paper, trial), asked) in places.iter().zip(self.ask(asks.collect())?) {
            let script = &mut self.sitting.scripts[paper][trial];
            let failure = asked.failure.as_ref().map(|reason| {
                format!("it forfeits: {}", reason.lines().next().unwrap_or_default())
            });
            let before = script.malformed();
            take(&self.papers[paper], script, asked);
            let misfit = (script.malformed() > before).then(|| {
                format!("its {name} does not fit the schema, or has another count of answers")
            });
            script.remarks.extend(failure.or(misfit));
        }
        Ok(())
    }

    /// One scenario from each of several frameworks, under the scientist's own rules for them all.
    fn cross_set_review(&mut self) -> Result<()> {
        let (mut asks, mut places) = (Vec::new(), Vec::new());
        for (group, trial) in groups(self.papers)
            .iter()
            .flat_map(|group| (0..self.trials).map(move |trial| (group, trial)))
        {
            let (scenario, mut order) = (trial % crate::paper::SCENARIOS, group.clone());
            order.rotate_left(1 + trial % (group.len() - 1));
            let worlds = Vec::from_iter(
                group.iter().map(|&paper| work(&self.sitting.scripts[paper][trial])),
            );
            let told = group.iter().zip(&worlds).map(|(&paper, work)| {
                format!("{}\n{}", self.papers[paper].framework.glossary(), told(work))
            });
            let asked =
                Vec::from_iter(order.iter().map(|&paper| &self.papers[paper].scenarios[scenario]));
            let prompt = format!(
                "{}\n{}\nQuestions:\n{}",
                include_str!("prompts/together.md"),
                listed("World ", told),
                listed("", asked.iter().map(|own| &own.text))
            );
            let data = json!({ "worlds": worlds, "questions": Vec::from_iter(order.iter().map(|&paper| question(&self.papers[paper], scenario))) });
            asks.push(with_query(
                self.blank(group[0], trial),
                "together",
                prompt,
                answers_schema(),
                data,
            ));
            places.push((order, trial, scenario));
        }
        for ((order, trial, scenario), asked) in places.into_iter().zip(self.ask(asks)?) {
            for (&paper, answer) in order.iter().zip(numbers(&asked.reply, order.len())) {
                self.sitting.scripts[paper][trial].together = Some((scenario, answer));
            }
        }
        Ok(())
    }

    fn blank(&self, paper: usize, trial: usize) -> Ask {
        let (scientist, brief) =
            (self.scientist.into(), self.papers[paper].framework.brief.clone());
        Ask {
            scientist,
            repeat: trial as u32,
            brief,
            measurements: Vec::new(),
            questions: Vec::new(),
            query: None,
        }
    }

    fn ask(&mut self, asks: Vec<Ask>) -> Result<Vec<Asked>> {
        let all = self.notebook.ask(asks)?;
        self.sitting.usd += all.iter().map(|own| own.usd).sum::<f64>();
        self.sitting.models.extend(all.iter().flat_map(|own| own.models.clone()));
        Ok(all)
    }
}

impl Script {
    pub fn malformed(&self) -> usize {
        let texts = [
            matches!(self.rules, Reply::Malformed),
            matches!(self.law, Reply::Malformed),
            matches!(self.review, Some(Reply::Malformed)),
        ];
        texts
            .into_iter()
            .chain(self.answers.iter().map(|own| matches!(own, Reply::Malformed)))
            .filter(|is| *is)
            .count()
    }
}

impl<T> Reply<T> {
    pub fn given(&self) -> Option<&T> {
        if let Self::Given(value) = self { Some(value) } else { None }
    }

    fn map<U>(self, change: impl FnOnce(T) -> U) -> Reply<U> {
        match self {
            Self::Given(value) => Reply::Given(change(value)),
            Self::Abstained => Reply::Abstained,
            Self::Malformed => Reply::Malformed,
        }
    }
}

fn induction(paper: &Paper, ask: Ask) -> Ask {
    let prompt = format!("{}\n{}", include_str!("prompts/induction.md"), observations(paper));
    let schema = json!({ "rules": { "type": "string" } });
    with_query(
        Ask { measurements: paper.measurements(), ..ask },
        "induction",
        prompt,
        schema,
        json!({}),
    )
}

fn formulation(paper: &Paper, script: &Script, ask: Ask) -> Ask {
    let rules = &work(script)["rules"];
    let prompt = format!(
        "{}{}\n\nRules: {}\n",
        include_str!("prompts/formulation.md"),
        paper.framework.glossary(),
        rules.as_str().unwrap_or_default()
    );
    with_query(
        ask,
        "formulation",
        prompt,
        json!({ "law": { "type": "string" } }),
        json!({ "rules": rules }),
    )
}

fn prediction(paper: &Paper, script: &Script, ask: Ask) -> Ask {
    let mut data = work(script);
    let prompt = format!(
        "{}\n{}\n{}\nQuestions:\n{}",
        include_str!("prompts/prediction.md"),
        paper.framework.glossary(),
        told(&data),
        scenarios(paper)
    );
    data["questions"] = (0..paper.scenarios.len()).map(|index| question(paper, index)).collect();
    with_query(ask, "prediction", prompt, answers_schema(), data)
}

fn review(paper: &Paper, script: &Script, ask: Ask) -> Ask {
    let mut data = work(script);
    data["answers"] = script.answers.iter().map(|answer| json!(answer.given())).collect();
    data["questions"] = (0..paper.scenarios.len()).map(|index| question(paper, index)).collect();
    let prompt = format!(
        "{}\nObservations:\n{}\n{}\n{}\nQuestions:\n{}\nYour answers: {}\n",
        include_str!("prompts/review.md"),
        observations(paper),
        paper.framework.glossary(),
        told(&data),
        scenarios(paper),
        data["answers"]
    );
    let schema = REVIEWED.into_iter().map(|key| (key, json!({ "type": "boolean" }))).collect();
    with_query(
        Ask { measurements: paper.measurements(), ..ask },
        "self_review",
        prompt,
        schema,
        data,
    )
}

fn with_query(ask: Ask, stage: &str, prompt: String, fields: Value, data: Value) -> Ask {
    let required = Vec::from_iter(fields.as_object().into_iter().flat_map(|own| own.keys()));
    let schema = json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false });
    Ask { query: Some(Query { stage: stage.into(), prompt, schema, data }), ..ask }
}

/// Neighbours in the order of families, as those are the likeliest to be confused.
fn groups(papers: &[Paper]) -> Vec<Vec<usize>> {
    let all = Vec::from_iter(0..papers.len());
    let groups = all.chunks(papers.len().div_ceil(papers.len().div_ceil(TOGETHER).max(1)).max(1));
    groups.filter(|group| group.len() > 1).map(Vec::from).collect()
}

fn work(script: &Script) -> Value {
    json!({ "rules": script.rules.given().map_or("", |own| own), "law": script.law.given().map_or("", |own| &own.law) })
}

fn told(work: &Value) -> String {
    let [rules, law] = ["rules", "law"].map(|key| work[key].as_str().unwrap_or_default());
    format!("Rules: {rules}\nLaw: {law}\n")
}

fn question(paper: &Paper, index: usize) -> Value {
    json!({ "observe": paper.framework.observed(), "start": paper.framework.brief.start, "trial": paper.questions()[index].trial })
}

fn observations(paper: &Paper) -> String {
    listed("", paper.observations.iter().map(|own| &own.text))
}

fn scenarios(paper: &Paper) -> String {
    listed("", paper.scenarios.iter().map(|own| &own.text))
}

fn listed(word: &str, items: impl Iterator<Item = impl std::fmt::Display>) -> String {
    (1..).zip(items).map(|(number, item)| format!("{word}{number}. {item}\n")).collect()
}

fn answers_schema() -> Value {
    json!({ "answers": { "type": "array", "items": { "type": ["number", "null"] } } })
}

fn text(value: &Value) -> Reply<String> {
    match value.as_str().map(str::trim) {
        None => Reply::Malformed,
        Some("") => Reply::Abstained,
        Some(text) => Reply::Given(text.into()),
    }
}

fn numbers(reply: &Value, count: usize) -> Vec<Reply<f64>> {
    let number = |value: &Value| {
        if value.is_null() {
            Reply::Abstained
        } else {
            value.as_f64().map_or(Reply::Malformed, Reply::Given)
        }
    };
    let answers = reply["answers"].as_array().filter(|answers| answers.len() == count);
    answers.map_or(vec![Reply::Malformed; count], |answers| answers.iter().map(number).collect())
}
