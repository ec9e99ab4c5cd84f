//! What the host does for agents: language models, Python, and the lab as a list of tools.

use serde::{Deserialize, Serialize};

use crate::protocol::Call;
use crate::{Lab, Note, Result, Value};

/// One of the lab's tools, as a language model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON schema of its arguments.
    pub parameters: Value,
}

/// The shapes in which a model can be called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    /// OpenAI's Chat Completions.
    #[default]
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

/// A call of a language model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chat {
    #[serde(default)]
    pub api: Api,
    /// The body of the request.
    pub request: Value,
}

/// A model's reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// Whole, even if it was streamed.
    pub response: Value,
    /// Empty unless it was streamed.
    pub events: Vec<Event>,
}

/// A server-sent event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub name: Option<String>,
    pub data: String,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    /// Its path under a provider's address.
    pub fn route(self) -> &'static str {
        match self {
            Self::Chat => "chat/completions",
            Self::Responses => "responses",
            Self::Messages => "messages",
        }
    }
}

impl Lab<'_> {
    /// The tools that every agent gets, by whatever way it comes in.
    pub fn tools(&self) -> Result<Vec<Tool>> {
        self.0.call(Call::Tools)?.try_into()
    }

    pub fn use_tool(&self, name: &str, arguments: Value) -> Result<Value> {
        self.0.call(Call::UseTool { name: name.into(), arguments })?.try_into()
    }

    /// Sends a Chat Completions request through the gate. Needs the `chat` capability.
    pub fn chat(&self, request: Value) -> Result<Value> {
        let completion: Completion =
            self.0.call(Call::Chat(Chat { api: Api::Chat, request }))?.try_into()?;
        Ok(completion.response)
    }

    /// Puts something of the scientist's own into the ledger, such as the version of a prompt.
    pub fn record(&self, label: &str, value: Value) -> Result<()> {
        self.0.call(Call::Record(Note { label: label.into(), value })).map(drop)
    }
}
