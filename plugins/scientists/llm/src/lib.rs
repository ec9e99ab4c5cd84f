//! A language model as the scientist: it experiments, computes, and then seals without tools.

mod conversation;
mod model;
mod prompts;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use sealab_sdk::{Error, ErrorKind, Lab, Options, Query, Result, Scientist, Tool, Value, json};

use conversation::{Conversation, message};
use model::{Form, Model, Reply};

pub struct Llm {
    model: Model,
    reviewer: Option<Model>,
    /// The tools that stay open after the questions.
    aids: Vec<&'static str>,
    /// The most replies in each stage of the work.
    steps: usize,
}

impl Llm {
    pub fn open(options: &mut Options) -> Result<Self> {
        let (python, assist) =
            (options.take("python")?.unwrap_or(true), options.take("assist")?.unwrap_or(false));
        let aids = [("run_python", python), ("fit", assist), ("simulate", assist)];
        Ok(Self {
            model: Model::from_options(options)?,
            reviewer: options.take("reviewer")?.map(Model::named),
            aids: aids
                .into_iter()
                .filter_map(|(tool, is_given)| is_given.then_some(tool))
                .collect(),
            steps: take_within(options, "steps", 1..=100)?.unwrap_or(16),
        })
    }

    /// Asks for a seal until the lab takes one, or has refused too many.
    fn seal(
        &self,
        lab: &Lab<'_>,
        mut messages: Vec<Value>,
        schema: &Value,
        mut draft: Option<Reply>,
    ) -> Result<()> {
        loop {
            let reply = draft
                .take()
                .map_or_else(|| self.model.ask(lab, &messages, Form::Schema("seal", schema)), Ok)?;
            let reason = match lab.use_tool("seal", reply.json().into()) {
                Err(error) if error.kind == ErrorKind::Invalid => error,
                ending => return ending.map(drop),
            };
            let advice = if reply.is_cut_off { prompts::CUT_OFF } else { "" };
            messages.push(message("assistant", &reply.text()));
            messages.push(message("user", &format!("{}\n{reason}\n{advice}", prompts::REFUSED)));
        }
    }
}

impl Scientist for Llm {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let tools = lab.tools()?;
        let tool = |name: &str| {
            tools
                .iter()
                .find(|tool| tool.name == name)
                .ok_or_else(|| Error::failed(format!("the lab has no `{name}`")))
        };
        let aids: Vec<&Tool> = self.aids.iter().map(|name| tool(name)).collect::<Result<_>>()?;
        let (explorers, schema) =
            ([&[tool("run_experiment")?], &aids[..]].concat(), &tool("seal")?.parameters);
        let mut brief = lab.use_tool("get_brief", json!({}))?;
        let rules =
            brief.as_object_mut().and_then(|fields| fields.remove("rules")).unwrap_or_default();
        let rules = rules.as_str().unwrap_or_default();
        lab.record("prompts", prompts::hashes(rules))?;

        let mut conversation = Conversation::new(lab, &self.model);
        let mut opening = format!("{rules}\nThe brief:\n{brief}\n\n");
        if lab.brief()?.limits.experiments > lab.measurements()?.len() {
            conversation.work(
                &(std::mem::take(&mut opening) + prompts::EXPLORE),
                &explorers,
                self.steps,
            )?;
            if lab.measurements()?.is_empty() {
                conversation.work(prompts::IDLE, &explorers, self.steps)?;
            }
        }
        let questions = lab.use_tool("get_questions", json!({}))?;
        conversation.work(
            &format!("{opening}{}\n{questions}", prompts::QUESTIONS),
            &aids,
            self.steps,
        )?;

        let request = |conversation: &Conversation<'_>| {
            let task = format!("{}## Lab\n{}\n{schema}", conversation.record(), prompts::SEAL);
            vec![message("system", prompts::ROLE), message("user", &task)]
        };
        let mut draft = None;
        if let Some(reviewer) = &self.reviewer {
            let reply =
                self.model.ask(lab, &request(&conversation), Form::Schema("seal", schema))?;
            let shown = format!("## Draft\n{}", reply.text());
            match critique(lab, reviewer, &(conversation.record() + &shown))? {
                Some(words) => conversation.work(
                    &format!("{}\n{shown}\n\n## Critique\n{words}", prompts::REVISE),
                    &aids,
                    self.steps,
                )?,
                None => draft = Some(reply),
            }
        }
        self.seal(lab, request(&conversation), schema, draft)
    }

    /// A reply that is not JSON is given as its text, for the problem to judge.
    fn answer(
        &mut self,
        Query { stage, prompt, schema, .. }: &Query,
        lab: &Lab<'_>,
    ) -> Result<Value> {
        let (tools, mut task) = (lab.tools()?, format!("{prompt}\n"));
        let aids = Vec::from_iter(tools.iter().filter(|tool| self.aids.contains(&&*tool.name)));
        if !aids.is_empty() {
            let mut conversation = Conversation::new(lab, &self.model);
            conversation.work(&format!("{task}{}", prompts::PONDER), &aids, self.steps)?;
            task = conversation.record() + "## Lab\n";
        }
        let messages = [
            message("system", prompts::ROLE),
            message("user", &format!("{task}{}{schema}", prompts::ANSWER)),
        ];
        let reply = self.model.ask(lab, &messages, Form::Schema(stage, schema))?;
        Ok(reply
            .json()
            .parse()
            .ok()
            .filter(Value::is_object)
            .unwrap_or_else(|| reply.text().into()))
    }
}

/// `None` if the reviewer accepts the work.
fn critique(lab: &Lab<'_>, reviewer: &Model, work: &str) -> Result<Option<String>> {
    let fields = json!({ "critique": { "type": "string" }, "revise": { "type": "boolean" } });
    let schema = json!({ "type": "object", "properties": fields, "additionalProperties": false });
    let messages = [message("system", prompts::REVIEW), message("user", work)];
    let reply = reviewer.ask(lab, &messages, Form::Schema("review", &schema))?;
    let verdict: Value = reply.json().parse().unwrap_or_default();
    Ok((verdict["revise"] != false)
        .then(|| verdict["critique"].as_str().map_or_else(|| reply.text(), Into::into)))
}

fn take_within<T: FromStr<Err: Display> + PartialOrd + Display>(
    options: &mut Options,
    name: &str,
    range: RangeInclusive<T>,
) -> Result<Option<T>> {
    match options.take(name)? {
        Some(value) if !range.contains(&value) => Err(Error::invalid(format!(
            "`{name}` goes from {} to {}, and cannot be {value}",
            range.start(),
            range.end()
        ))),
        value => Ok(value),
    }
}

sealab_sdk::export!(Scientist, Llm::open);
