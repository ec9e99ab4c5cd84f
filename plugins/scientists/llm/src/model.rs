//! Calls a model with a request that every provider takes.

use sealab_sdk::{Lab, Options, Result, Tool, Value, json};

use crate::take_within;

#[derive(Clone)]
pub struct Model {
    pub name: String,
    /// Only those that the user gave, as providers differ in what they refuse.
    sampling: Vec<(&'static str, Value)>,
}

/// Providers take tools or a schema, but not both.
pub enum Form<'a> {
    Tools(&'a [&'a Tool]),
    Schema(&'a str, &'a Value),
}

pub struct Reply {
    /// As it came, since some providers want their own fields back.
    pub message: Value,
    pub is_cut_off: bool,
}

impl Model {
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let sampling = [
            (
                "max_completion_tokens",
                take_within(options, "max_tokens", 1..=128_000)?.map(Value::from),
            ),
            ("reasoning_effort", options.take::<String>("effort")?.map(Value::from)),
            ("temperature", take_within(options, "temperature", 0.0..=2.0)?.map(Value::from)),
        ];
        Ok(Self {
            name: options.take("model")?.unwrap_or("spark".into()),
            sampling: sampling
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .collect(),
        })
    }

    /// Another model, with its provider's own settings.
    pub fn named(name: String) -> Self {
        Self { name, sampling: Vec::new() }
    }

    pub fn ask(&self, lab: &Lab<'_>, messages: &[Value], form: Form<'_>) -> Result<Reply> {
        // A long call that is not streamed may be dropped on the way.
        let mut request = json!({ "model": self.name, "stream": true, "messages": messages });
        self.sampling.iter().for_each(|(name, value)| request[name] = value.clone());
        match form {
            Form::Tools([]) => {}
            Form::Tools(tools) => {
                request["tools"] = tools
                    .iter()
                    .map(|tool| json!({ "type": "function", "function": tool }))
                    .collect()
            }
            Form::Schema(name, schema) => {
                let format =
                    json!({ "name": name, "strict": true, "schema": strict(schema.clone()) });
                request["response_format"] =
                    json!({ "type": "json_schema", "json_schema": format });
            }
        }
        let mut choice = lab.chat(request)?["choices"][0].take();
        Ok(Reply {
            is_cut_off: choice["finish_reason"] == "length",
            message: choice["message"].take(),
        })
    }
}

impl Reply {
    pub fn text(&self) -> String {
        text_of(&self.message)
    }

    /// The text without any thoughts, fence or words around its JSON object.
    pub fn json(&self) -> String {
        let text = self.text();
        let text = text.rsplit("</think>").next().unwrap_or_default();
        let object =
            text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
        object.unwrap_or(text).into()
    }
}

pub fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().into(),
    }
}

/// Requires every key of every object.
fn strict(mut schema: Value) -> Value {
    if let Some(items) = schema.get_mut("items") {
        *items = strict(items.take());
    }
    if let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        fields.values_mut().for_each(|field| *field = strict(field.take()));
        schema["required"] = fields.keys().cloned().collect();
    }
    schema
}
