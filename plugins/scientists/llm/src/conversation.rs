//! A model at work with the lab's tools.

use std::collections::HashSet;

use sealab_sdk::{Error, ErrorKind, Lab, Result, Tool, Value, is_plain_name, json};

use crate::model::{Form, Model, Reply, text_of};
use crate::prompts;

/// Stands for an empty message, which some providers refuse.
const NOTHING: &str = "(no reply)";

pub struct Conversation<'a> {
    lab: &'a Lab<'a>,
    model: &'a Model,
    messages: Vec<Value>,
    call_ids: HashSet<String>,
}

pub fn message(role: &str, text: &str) -> Value {
    json!({ "role": role, "content": if text.trim().is_empty() { NOTHING } else { text } })
}

impl<'a> Conversation<'a> {
    pub fn new(lab: &'a Lab<'a>, model: &'a Model) -> Self {
        Self {
            lab,
            model,
            messages: vec![message("system", prompts::ROLE)],
            call_ids: HashSet::new(),
        }
    }

    /// Lets the model work until it replies without a tool, or has had `steps` replies.
    pub fn work(&mut self, task: &str, tools: &[&Tool], steps: usize) -> Result<()> {
        self.say(task);
        for _ in 0..steps {
            let reply = self.model.ask(self.lab, &self.messages, Form::Tools(tools))?;
            let has_calls = reply.message["tool_calls"][0].is_object();
            if has_calls && !reply.is_cut_off {
                self.serve(reply, tools)?;
                continue;
            }
            self.messages.push(message("assistant", &reply.text()));
            if !reply.is_cut_off {
                break;
            }
            self.say(prompts::CUT_OFF);
        }
        Ok(())
    }

    /// All that was said, as plain text. A call without tools cannot always be shown earlier ones.
    pub fn record(&self) -> String {
        let entry = |message: &Value| {
            let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| {
                let [name, arguments] = ["name", "arguments"]
                    .map(|key| call["function"][key].as_str().unwrap_or_default());
                format!("\nCalled {name} with {arguments}")
            });
            let speaker = if message["role"] == "assistant" { "Scientist" } else { "Lab" };
            format!("## {speaker}\n{}{}\n\n", text_of(message), String::from_iter(calls))
        };
        self.messages[1..].iter().map(entry).collect()
    }

    /// Some chat templates refuse two messages in a row from the user.
    fn say(&mut self, text: &str) {
        let unanswered = self.messages.pop_if(|last| last["role"] == "user");
        let before = unanswered.map(|last| text_of(&last) + "\n").unwrap_or_default();
        self.messages.push(message("user", &(before + text)));
    }

    /// Answers each call, and mends what a provider would refuse to be shown again.
    fn serve(&mut self, Reply { mut message, .. }: Reply, tools: &[&Tool]) -> Result<()> {
        let (calls, mut results) =
            (message["tool_calls"].as_array_mut().expect("it has a call"), Vec::new());
        calls.retain(Value::is_object);
        for call in calls {
            let name = call["function"]["name"].as_str().unwrap_or_default().to_owned();
            let arguments = match &call["function"]["arguments"] {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            let result = match tools.iter().any(|tool| tool.name == name) {
                true => self.lab.use_tool(&name, arguments.as_str().into()),
                false => Err(Error::unknown("tool", &name, tools.iter().map(|tool| &tool.name))),
            };
            let content = match result {
                Err(error) if error.kind == ErrorKind::Closed => return Err(error),
                Err(error) => format!("error: {error}"),
                Ok(value) => value["output"].as_str().map_or_else(|| value.to_string(), Into::into),
            };

            let is_object = arguments.parse().is_ok_and(|value: Value| value.is_object());
            call["function"] = json!({
                "name": if is_plain_name(&name) { &name } else { "unknown" },
                "arguments": if is_object { &arguments } else { "{}" },
            });
            call["type"] = "function".into();
            if !call["id"]
                .as_str()
                .is_some_and(|id| !id.is_empty() && self.call_ids.insert(id.into()))
            {
                call["id"] = format!("call_{}_{}", self.messages.len(), results.len()).into();
            }
            let content =
                if content.trim().is_empty() { "(nothing was printed)" } else { &content };
            results.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": content }));
        }
        self.messages.push(message);
        self.messages.extend(results);
        Ok(())
    }
}
