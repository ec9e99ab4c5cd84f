//! One episode's dealings with the gate.

use std::collections::HashMap;

use sealab_episode::Exchange;
use sealab_registry::digest_of_text;
use sealab_sdk::{Api, Chat, Completion, Error, Result, Value, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::chat::{Request, served_model};
use crate::purchase::{Order, Outcome, Receipt, buy, key_for};
use crate::{Gate, Model};

/// What providers say when a conversation has grown too long, or its words are not allowed.
const ABOUT_CONTENT: [&str; 6] =
    ["context", "too long", "too large", "token count", "policy", "filter"];

pub struct Account<'a> {
    gate: &'a Gate,
    /// Episodes with the same scope replay each other's replies.
    scope: String,
    /// The models that the user named.
    pub granted: Vec<Model>,
    /// Trusted code provokes no refusals, so one that it meets is a fault and not its own failure.
    pub is_trusted: bool,
    /// How often each request has been made.
    requests: HashMap<String, u32>,
    answering: Vec<(Api, Model)>,
    output_tokens: u64,
    /// The tools and the messages of the last call.
    last: (Value, Vec<Value>),
}

pub struct Answer {
    /// For the ledger.
    pub exchange: Exchange,
    /// For the scientist: the reply, or the provider's refusal.
    pub completion: Result<Completion>,
}

impl Gate {
    /// `scope` names the world, the repeat and the players, and may be secret.
    pub fn account(&self, scope: String) -> Account<'_> {
        Account {
            gate: self,
            scope,
            granted: Vec::new(),
            is_trusted: false,
            requests: HashMap::new(),
            answering: Vec::new(),
            output_tokens: 0,
            last: (json!([]), Vec::new()),
        }
    }
}

impl Account<'_> {
    /// An [`Invalid`](sealab_sdk::ErrorKind::Invalid) error is the scientist's. Any other is a fault.
    pub fn chat(&mut self, chat: Chat, cancelled: &dyn Fn() -> bool) -> Result<Answer> {
        let (gate, request) = (self.gate, self.admit(chat)?);
        let endpoint =
            format!("{}/{}", gate.catalogue.provider_of(&request.model).url, request.api.route());
        let has_answered = self.answering.contains(&(request.api, request.model.clone()));
        let (worst, is_trusted) = (request.worst_cost(self.output_tokens), self.is_trusted);
        let granted = self.granted.clone();
        let (receipt, replayed) =
            self.remembered(&format!("{endpoint} {}", request.text), || {
                // A reviewer that has no key should not be found out after the work is bought.
                granted.iter().try_for_each(|model| key_for(gate, model).map(drop))?;
                let key = key_for(gate, &request.model)?;
                let attempt = async || request.send(&gate.courier, &endpoint, key.as_deref()).await;
                let order = Order { model: &request.model, worst, has_answered };
                let receipt = gate.courier.wait_for(buy(gate, order, attempt), cancelled)??;
                match &receipt.outcome {
                    Outcome::Refused(complaint)
                        if is_trusted && !(has_answered && is_about_content(complaint)) =>
                    {
                        let Model { provider, id, .. } = &request.model;
                        Err(gate.halt(
                            Error::failed(format!(
                                "`{provider}` refused a call of `{id}`: {complaint}"
                            ))
                            .hint("`sealab doctor --live MODEL` shows what it accepts"),
                        ))
                    }
                    _ => Ok(receipt),
                }
            })?;
        Ok(self.answer(request, endpoint, receipt, replayed))
    }

    /// What `work` gave when this scope first made this request, and whether that was replayed.
    /// The same request made again in one episode is another request.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &mut self,
        request: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, bool)> {
        let request = digest_of_text(request);
        let count =
            self.requests.entry(request.clone()).and_modify(|count| *count += 1).or_default();
        self.gate.remembered(&digest_of_text(&format!("{} {request} {count}", self.scope)), work)
    }

    fn admit(&self, Chat { api, request }: Chat) -> Result<Request> {
        let catalogue = &self.gate.catalogue;
        let name = request["model"]
            .as_str()
            .ok_or_else(|| Error::invalid("a request is an object that names its `model`"))?;
        let model = catalogue.find(name)?;
        if !catalogue.is_open_to_all(&model) && !self.granted.contains(&model) {
            let why = if model.trains {
                "its provider may train on the traffic"
            } else {
                "it is not listed"
            };
            return Err(Error::invalid(format!(
                "`{name}` is used only if the user asks for it, as {why}"
            ))
            .hint(format!("give the scientist the option `model={name}`")));
        }
        if !catalogue.provider_of(&model).apis.contains(&api) {
            let error =
                Error::invalid(format!("`{}` does not serve /{}", model.provider, api.route()))
                    .hint(format!("if it does, add {} to its `apis` in models.toml", json!(api)));
            // The user chose this model for this agent, so the mismatch is not the agent's.
            return Err(if self.granted.contains(&model) { self.gate.halt(error) } else { error });
        }
        let Value::Object(fields) = request else { unreachable!("only an object has a `model`") };
        Request::new(api, model.clone(), catalogue.provider_of(&model), fields)
    }

    fn answer(
        &mut self,
        request: Request,
        endpoint: String,
        receipt: Receipt<Completion>,
        replayed: bool,
    ) -> Answer {
        let Request { api, model, fields: mut settings, wants_usage, .. } = request;
        let Receipt { outcome, tokens, usd, unconfirmed_usd, seconds, tries } = receipt;
        let tools = settings.shift_remove("tools").unwrap_or(json!([]));
        let messages =
            match settings.shift_remove(if api == Api::Responses { "input" } else { "messages" }) {
                Some(Value::Array(messages)) => messages,
                other => Vec::from_iter(other),
            };
        let kept = messages.iter().zip(&self.last.1).take_while(|(new, old)| new == old).count();
        let (response, completion) = match outcome {
            Outcome::Answered(mut completion) => {
                if api == Api::Chat && !wants_usage {
                    let has_no_choice = |chunk: Value| chunk["choices"][0].is_null();
                    completion.events.retain(|event| {
                        !serde_json::from_str(&event.data).is_ok_and(has_no_choice)
                    });
                }
                self.answering.push((api, model.clone()));
                (completion.response.clone(), Ok(completion))
            }
            Outcome::Refused(complaint) => {
                let refusal =
                    Error::invalid(format!("`{}` refused the call: {complaint}", model.provider));
                (json!({ "error": complaint }), Err(refusal))
            }
        };
        let exchange = Exchange {
            provider: model.provider,
            endpoint,
            served_model: served_model(&response),
            settings: settings.into(),
            tools: (tools != self.last.0).then(|| tools.clone()),
            kept,
            messages: messages[kept..].to_vec(),
            response,
            tokens,
            usd,
            unconfirmed_usd,
            seconds,
            tries,
            replayed,
        };
        self.output_tokens += tokens.output;
        self.last = (tools, messages);
        Answer { exchange, completion }
    }
}

fn is_about_content(complaint: &str) -> bool {
    ABOUT_CONTENT.iter().any(|phrase| complaint.to_lowercase().contains(phrase))
}
