//! `sealab doctor --live`: real calls of a model, in the shapes that `llm` uses.

use std::process::ExitCode;

use sealab_gate::{Account, Gate};
use sealab_registry::{Home, fresh_secret};
use sealab_sdk::{Api, Chat, Error, Result, Value, json};

use crate::output::{BAD, DIM, GOOD, Output, inert};

/// Enough for a model that reasons before it answers.
const MAX_TOKENS: u32 = 2000;
const MAX_USD: f64 = 0.5;

struct Probe<'a> {
    account: Account<'a>,
    model: &'a str,
    served: Option<String>,
}

pub fn check(model: &str, home: &Home, output: &Output) -> Result<ExitCode> {
    let gate = Gate::open(home, MAX_USD)?;
    // A scope of its own, or the cache would answer.
    let mut account = gate.account(format!("{:?}", fresh_secret()?.0));
    account.granted.push(gate.catalogue.find(model)?);
    let (mut probe, mut all_work) = (Probe { account, model, served: None }, true);
    for (name, check) in
        [("chat", chat as fn(&mut Probe<'_>) -> _), ("tools", tools), ("schema", schema)]
    {
        let found = check(&mut probe);
        gate.halted().cloned().map_or(Ok(()), Err)?;
        let (works, detail) = (found.is_ok(), found.unwrap_or_else(|error| error.message));
        let result =
            json!({ "name": name, "ok": works, "detail": detail, "served_model": probe.served });
        output.result(&result, || match works {
            true => format!("{GOOD}ok{GOOD:#}      {name:7} {DIM}{}{DIM:#}", inert(&detail)),
            false => format!("{BAD}failed{BAD:#}  {name:7} {}", inert(&detail)),
        })?;
        all_work &= works;
    }
    output.text(format!(
        "{} was served, for ${:.4}",
        inert(probe.served.as_deref().unwrap_or("no named model")),
        gate.paid().usd
    ))?;
    Ok(crate::commands::exit_code(all_work))
}

fn chat(probe: &mut Probe<'_>) -> Result<String> {
    let reply = probe.ask(json!({ "messages": [from_user("Reply with one word: hello.")] }))?;
    let has_words = reply["content"].as_str().is_some_and(|text| !text.trim().is_empty());
    has_words.then(|| "it replied".into()).ok_or_else(|| wrong("words", &reply))
}

fn tools(probe: &mut Probe<'_>) -> Result<String> {
    let tool = json!({ "name": "weigh", "description": "Weighs a numbered stone.", "parameters": one_number("stone") });
    let tools = json!([{ "type": "function", "function": tool }]);
    let mut messages = vec![from_user("Weigh stone 7 with the tool, and tell me its weight.")];
    let reply = probe.ask(json!({ "messages": messages, "tools": tools }))?;
    if number_in(&reply["tool_calls"][0]["function"]["arguments"], "stone") != Some(7.0) {
        return Err(wrong("a call of `weigh` for stone 7", &reply));
    }
    let calls = reply["tool_calls"].as_array().into_iter().flatten();
    messages.push(reply.clone());
    messages.extend(
        calls.map(
            |call| json!({ "role": "tool", "tool_call_id": call["id"], "content": "413 grams" }),
        ),
    );
    let reply = probe.ask(json!({ "messages": messages, "tools": tools }))?;
    let has_read = reply["content"].as_str().is_some_and(|text| text.contains("413"));
    has_read
        .then(|| "it called a tool, and read the result".into())
        .ok_or_else(|| wrong("the tool's result", &reply))
}

fn schema(probe: &mut Probe<'_>) -> Result<String> {
    let format = json!({ "type": "json_schema", "json_schema": { "name": "sum", "strict": true, "schema": one_number("total") } });
    // Nothing but the schema tells it the key.
    let reply = probe
        .ask(json!({ "messages": [from_user("What is 2 plus 3?")], "response_format": format }))?;
    number_in(&reply["content"], "total")
        .map(|_| "it followed a strict schema".into())
        .ok_or_else(|| wrong("JSON", &reply))
}

impl Probe<'_> {
    fn ask(&mut self, mut request: Value) -> Result<Value> {
        (request["model"], request["stream"], request["max_tokens"]) =
            (self.model.into(), true.into(), MAX_TOKENS.into());
        let answer = self.account.chat(Chat { api: Api::Chat, request }, &|| false)?;
        self.served = answer.exchange.served_model.or(self.served.take());
        Ok(answer.completion?.response["choices"][0]["message"].take())
    }
}

fn from_user(text: &str) -> Value {
    json!({ "role": "user", "content": text })
}

fn one_number(key: &str) -> Value {
    json!({ "type": "object", "properties": { key: { "type": "number" } }, "required": [key], "additionalProperties": false })
}

fn number_in(text: &Value, key: &str) -> Option<f64> {
    text.as_str()?.parse::<Value>().ok()?[key].as_f64()
}

fn wrong(wanted: &str, reply: &Value) -> Error {
    let shown = reply.pointer("/tool_calls/0/function").unwrap_or(&reply["content"]).to_string();
    let more = if shown.chars().count() > 120 { "…" } else { "" };
    Error::failed(format!("expected {wanted}, and got {shown:.120}{more}"))
}
