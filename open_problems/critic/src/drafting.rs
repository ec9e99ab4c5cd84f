//! Has a language model write the plan. It sees no frame, and gives no verdict.

use sealab_sdk::{Error, Notebook, Result, json};

use crate::plan::Plan;

const TRIES: usize = 3;

pub fn draft(notebook: &Notebook<'_>, model: &str, prompt: &str) -> Result<Plan> {
    let said = |role: &str, text: &str| json!({ "role": role, "content": if text.trim().is_empty() { "(nothing)" } else { text } });
    let (mut messages, mut refusal) =
        (vec![said("system", include_str!("drafting.md")), said("user", prompt)], String::new());
    for _ in 0..TRIES {
        let reply =
            notebook.chat(json!({ "model": model, "stream": true, "messages": messages }))?;
        let text = reply["choices"][0]["message"]["content"].as_str().unwrap_or_default();
        let fenced = text.split("```").nth(1).map(|inner| inner.trim_start_matches("toml"));
        // A JSON string is a TOML string too.
        match Plan::read(
            "the plan",
            &format!("prompt = {}\n{}", json!(prompt), fenced.unwrap_or(text)),
        ) {
            Ok(plan) => return Ok(plan),
            Err(error) => refusal = error.to_string(),
        }
        messages.extend([
            said("assistant", text),
            said("user", &format!("That is refused: {refusal}\nReply with the whole plan again.")),
        ]);
    }
    Err(Error::failed(format!("`{model}` wrote no valid plan in {TRIES} tries: {refusal}"))
        .hint("write one yourself, for `--plan`"))
}
