//! A scientist's request, made fit to send: bounded in cost, and able to reach nothing but a model.

use sealab_sdk::{Api, Error, Result, Value, json};
use serde_json::Map;

use crate::catalogue::LimitField;
use crate::{Model, Provider};

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 48;
const USUAL_OUTPUT: u64 = 16_000;
const MAX_OUTPUT: u64 = 128_000;
/// A token is at least a byte. This many more allow for a provider's own preamble.
const PREAMBLE_TOKENS: u64 = 2_000;
/// A small file can hold a large picture, which the dearest models count as this many tokens.
const PICTURE_TOKENS: u64 = 50_000;
const LIMIT_FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// Any other field might change the price, or bring in the web or another episode's state.
const FIELDS: &str = "cache_control chat_template_kwargs frequency_penalty include input \
    instructions logit_bias logprobs messages metadata min_p model n output_config output_format \
    parallel_tool_calls presence_penalty prompt_cache_key prompt_cache_retention reasoning \
    reasoning_effort repetition_penalty response_format safety_identifier seed stop stop_sequences \
    store stream stream_options system temperature text thinking tool_choice tools top_k \
    top_logprobs top_p truncation user verbosity";
/// Kinds of content that the provider would fetch, or whose tokens their size does not bound.
const FETCHED: [&str; 11] = [
    "additional_tools",
    "audio_url",
    "document",
    "file",
    "input_audio",
    "input_file",
    "input_video_reference",
    "item_reference",
    "tool_search_output",
    "url",
    "video_url",
];

pub(crate) struct Request {
    pub api: Api,
    pub model: Model,
    /// As it is sent.
    pub fields: Map<String, Value>,
    pub text: String,
    /// Whether the scientist itself asked for a stream's last chunk, which has no choices.
    pub wants_usage: bool,
    pictures: u64,
    output_limit: u64,
}

impl Request {
    pub fn new(
        api: Api,
        model: Model,
        provider: &Provider,
        mut fields: Map<String, Value>,
    ) -> Result<Self> {
        // Clients write a field that is not set in either way.
        fields.retain(|_, value| !value.is_null());
        let limits = LIMIT_FIELDS.map(|name| fields.shift_remove(name));
        check_fields(&fields)?;
        let mut pictures = 0;
        for (name, value) in &fields {
            let is_content =
                ["messages", "input", "system", "instructions"].contains(&name.as_str());
            pictures += count_pictures(value, is_content, 0)?;
        }

        let asked = limits.into_iter().flatten().next().map(|limit| {
            limit.as_u64().filter(|tokens| (1..=MAX_OUTPUT).contains(tokens)).ok_or_else(|| {
                Error::invalid(format!("the limit on output must be 1 to {MAX_OUTPUT} tokens"))
            })
        });
        let limit = asked.transpose()?.or(model.price.map(|_| USUAL_OUTPUT));
        let limit_field = match (api, provider.limit_field) {
            (Api::Messages, _) | (Api::Chat, LimitField::MaxTokens) => LIMIT_FIELDS[0],
            (Api::Chat, LimitField::MaxCompletionTokens) => LIMIT_FIELDS[1],
            (Api::Responses, _) => LIMIT_FIELDS[2],
        };
        fields.extend(limit.map(|tokens| (limit_field.into(), tokens.into())));
        fields.insert("model".into(), model.id.clone().into());
        let wants_usage =
            fields.get("stream_options").is_some_and(|options| options["include_usage"] == true);
        if api == Api::Chat && fields.get("stream") == Some(&true.into()) {
            fields.insert("stream_options".into(), json!({ "include_usage": true }));
        }
        let text = serde_json::to_string(&fields).expect("it came from JSON");
        if text.len() > MAX_BYTES {
            return Err(Error::invalid(format!("a request has at most {MAX_BYTES} bytes")));
        }
        Ok(Self {
            api,
            model,
            fields,
            text,
            wants_usage,
            pictures,
            output_limit: limit.unwrap_or(0),
        })
    }

    /// `earlier_output` is all that models have written in this episode. The Responses API can
    /// bring its hidden reasoning back by name, at no cost in bytes.
    pub fn worst_cost(&self, earlier_output: u64) -> f64 {
        let recalled = if self.api == Api::Responses { earlier_output } else { 0 };
        let input = self.text.len() as u64 + PREAMBLE_TOKENS + self.pictures * PICTURE_TOKENS;
        let may_keep = self.text.contains("\"ttl\"");
        self.model.worst_cost(input.saturating_add(recalled), self.output_limit, may_keep)
    }

    pub fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))));
        if self.api == Api::Messages {
            headers.push(("anthropic-version", "2023-06-01".into()));
            headers.extend(key.map(|key| ("x-api-key", key.into())));
        }
        headers
    }
}

fn check_fields(fields: &Map<String, Value>) -> Result<()> {
    let refusal = |what: String| {
        Err(Error::invalid(format!("the gate does not pass {what}"))
            .hint("it passes text, inline pictures, and tools that you run yourself"))
    };
    if let Some(name) = fields.keys().find(|name| !FIELDS.split(' ').any(|known| known == *name)) {
        return refusal(format!("the field `{name}`"));
    }
    if fields.get("n").is_some_and(|choices| choices != 1) {
        return refusal("an `n` above 1".into());
    }
    let list = |name: &str| fields.get(name).and_then(Value::as_array).into_iter().flatten();
    // A reference need not name its type.
    if list("input").any(|item| item["type"].is_null() && item["role"].is_null()) {
        return refusal("a reference to a stored item".into());
    }
    match list("tools")
        .filter_map(|tool| tool.get("type"))
        .find(|kind| *kind != "function" && *kind != "custom")
    {
        Some(kind) => refusal(format!("a tool of the type {kind}")),
        None => Ok(()),
    }
}

/// Refuses content that is not in the request itself, and nesting that a ledger could not hold.
fn count_pictures(value: &Value, is_content: bool, depth: usize) -> Result<u64> {
    if depth > MAX_DEPTH {
        return Err(Error::invalid(format!("a request is nested at most {MAX_DEPTH} deep")));
    }
    let kind = value["type"].as_str().filter(|_| is_content).unwrap_or_default();
    let is_picture = ["computer_screenshot", "image", "image_url", "input_image"].contains(&kind)
        || (is_content && value.get("image_url").is_some());
    let address = value["image_url"].as_str().or(value["image_url"]["url"].as_str());
    let is_inline =
        address.map_or(value["source"]["type"] == "base64", |url| url.starts_with("data:"));
    if FETCHED.contains(&kind) || (is_picture && !is_inline) {
        return Err(Error::invalid(format!(
            "the gate does not pass this content of the type `{kind}`"
        ))
        .hint("send text, or a picture as base64"));
    }
    let mut pictures = u64::from(is_picture);
    for item in value.as_array().into_iter().flatten() {
        pictures += count_pictures(item, is_content, depth + 1)?;
    }
    for (name, item) in value.as_object().into_iter().flatten() {
        // The arguments of a tool are the model's own words.
        let is_content = is_content && !(kind == "tool_use" && name == "input");
        pictures += count_pictures(item, is_content, depth + 1)?;
    }
    Ok(pictures)
}
