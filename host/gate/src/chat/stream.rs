//! Joins the events of a stream into the reply that would have come whole.

use sealab_sdk::{Api, Event, Value, json};

use crate::courier::{Mishap, Trouble};

/// Fields that each chunk repeats. Other text comes in pieces.
const REPEATED: [&str; 4] = ["role", "id", "type", "name"];
/// A stream opens with up to so many events before the model does any work.
const OPENING_EVENTS: usize = 3;

pub(super) fn join(api: Api, events: &[Event]) -> Result<Value, Mishap> {
    let cut = || Mishap::cut("its stream was cut");
    let mut chunks = Vec::new();
    for event in events.iter().filter(|event| !matches!(event.data.trim(), "" | "[DONE]")) {
        let chunk: Value = serde_json::from_str(&event.data).map_err(|_| cut())?;
        if !chunk["error"].is_null()
            || chunk["type"] == "error"
            || chunk["type"] == "response.failed"
        {
            let error = [&chunk["error"], &chunk["response"]["error"]]
                .into_iter()
                .find(|error| !error.is_null());
            let error = error.unwrap_or(&chunk);
            let kind =
                if chunks.len() <= OPENING_EVENTS { trouble_of(error) } else { Trouble::Cut };
            return Err(Mishap::new(kind, format!("its stream failed: {error}")));
        }
        chunks.push(chunk);
    }
    let whole = match api {
        Api::Chat => join_chat(&chunks),
        Api::Messages => join_message(&chunks),
        Api::Responses => {
            let is_last = |chunk: &&Value| {
                chunk["type"] == "response.completed" || chunk["type"] == "response.incomplete"
            };
            chunks.iter().find(is_last).map(|chunk| chunk["response"].clone())
        }
    };
    whole.ok_or_else(cut)
}

/// Some providers begin a stream, and only then refuse the request.
fn trouble_of(error: &Value) -> Trouble {
    let says = |start: &str| {
        ["code", "type"]
            .iter()
            .any(|key| error[key].as_str().is_some_and(|own| own.starts_with(start)))
    };
    match () {
        () if says("insufficient_quota") => Trouble::Quota,
        () if says("rate_limit") => Trouble::Throttled,
        () if ["invalid_", "context_length", "image_"].into_iter().any(says) => Trouble::Refused,
        () => Trouble::Cut,
    }
}

fn join_chat(chunks: &[Value]) -> Option<Value> {
    let (mut whole, mut message) = (json!({}), json!({ "role": "assistant", "content": null }));
    let (mut calls, mut finish_reason) = (Vec::<(Value, Value)>::new(), None);
    for chunk in chunks {
        replace(&mut whole, chunk);
        let choice = &chunk["choices"][0];
        finish_reason =
            choice["finish_reason"].as_str().filter(|why| !why.is_empty()).or(finish_reason);
        let mut delta = choice["delta"].as_object().cloned().unwrap_or_default();
        let parts = delta.shift_remove("tool_calls").unwrap_or_default();
        append(&mut message, &delta.into());
        for mut part in parts.as_array().into_iter().flatten().filter_map(Value::as_object).cloned()
        {
            let index = part.shift_remove("index").unwrap_or_default();
            let part = Value::from(part);
            // Some providers give no index, or the same one to every call.
            let differs = |call: &Value, place: &str| {
                let [old, new] = [call, &part]
                    .map(|of| of.pointer(place).and_then(Value::as_str).unwrap_or_default());
                !old.is_empty() && !new.is_empty() && (old != new || index.is_null())
            };
            let open = calls.iter_mut().rev().find(|(own, _)| *own == index);
            match open.filter(|(_, call)| !differs(call, "/id") && !differs(call, "/function/name"))
            {
                Some((_, call)) => append(call, &part),
                None => calls.push((index, part)),
            }
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into_iter().map(|(_, call)| call).collect();
    }
    whole["object"] = "chat.completion".into();
    whole["choices"] = json!([{ "index": 0, "message": message, "finish_reason": finish_reason? }]);
    Some(whole)
}

fn join_message(chunks: &[Value]) -> Option<Value> {
    let (mut message, mut usage, mut blocks) = (json!({}), json!({}), Vec::new());
    for chunk in chunks {
        match chunk["type"].as_str()? {
            "message_start" => {
                replace(&mut message, &chunk["message"]);
                replace(&mut usage, &chunk["message"]["usage"]);
            }
            "message_delta" => {
                replace(&mut message, &chunk["delta"]);
                replace(&mut usage, &chunk["usage"]);
            }
            "content_block_start" => {
                blocks.push(chunk["content_block"].as_object()?.clone().into())
            }
            "content_block_delta" => {
                append(blocks.get_mut(chunk["index"].as_u64()? as usize)?, &chunk["delta"])
            }
            "message_stop" => {
                for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
                    let text = block.shift_remove("partial_json").unwrap_or_default();
                    if let Some(text) = text.as_str().filter(|text| !text.is_empty()) {
                        block.insert(
                            "input".into(),
                            serde_json::from_str(text).unwrap_or(text.into()),
                        );
                    }
                }
                replace(&mut message, &json!({ "content": blocks, "usage": usage }));
                return Some(message);
            }
            _ => {}
        }
    }
    None
}

fn set_fields(part: &Value) -> impl Iterator<Item = (&String, &Value)> {
    part.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

/// `whole` is an object, here and below.
fn replace(whole: &mut Value, part: &Value) {
    set_fields(part).for_each(|(name, value)| whole[name] = value.clone());
}

fn append(whole: &mut Value, part: &Value) {
    for (name, more) in set_fields(part) {
        match (&mut whole[name], more) {
            (Value::String(text), _) if REPEATED.contains(&name.as_str()) && !text.is_empty() => {}
            (Value::String(text), Value::String(more)) => text.push_str(more),
            (Value::Array(items), Value::Array(more)) => items.extend(more.iter().cloned()),
            (inner @ Value::Object(_), _) => append(inner, more),
            (old, _) => *old = more.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chat(deltas: &[Value], finish: Value) -> Result<Value, String> {
        let event =
            |choice: Value| Event { name: None, data: json!({ "choices": [choice] }).to_string() };
        let deltas = deltas.iter().map(|delta| event(json!({ "delta": delta })));
        let events: Vec<Event> =
            deltas.chain([event(json!({ "finish_reason": finish }))]).collect();
        let whole = join(Api::Chat, &events).map_err(|mishap| mishap.complaint)?;
        Ok(whole["choices"][0]["message"].clone())
    }

    #[test]
    fn calls_are_told_apart_with_or_without_an_index() {
        let call = |id: &str, arguments: &str| json!({ "id": id, "function": { "name": "f", "arguments": arguments } });
        let at = |index: u8, mut part: Value| {
            part["index"] = index.into();
            json!({ "tool_calls": [part] })
        };
        let rest = || json!({ "id": "", "function": { "arguments": "}" } });
        let expected = json!([call("a", "{}"), call("b", "{}")]);
        for deltas in [
            vec![at(0, call("a", "{")), at(1, call("b", "{")), at(0, rest()), at(1, rest())],
            vec![at(0, call("a", "{}")), at(0, call("b", "{")), at(0, call("b", "}"))],
            vec![json!({ "tool_calls": expected })],
        ] {
            assert_eq!(chat(&deltas, "tool_calls".into()).unwrap()["tool_calls"], expected);
        }
    }

    #[test]
    fn a_stream_without_its_end_is_no_reply() {
        let words = ["Hel", "lo"].map(|text| json!({ "role": "assistant", "content": text }));
        assert_eq!(
            chat(&words, "stop".into()).unwrap(),
            json!({ "role": "assistant", "content": "Hello" })
        );
        assert!(chat(&words, Value::Null).is_err());
    }
}
