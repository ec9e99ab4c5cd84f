//! A scientist's calls of the services, each of which ends up in the ledger.

use sealab_episode::{Entry, Input};
use sealab_sdk::protocol::Reply;
use sealab_sdk::{Chat, Error, Note, Result, Value};

use crate::desk::{Desk, unasked};

/// The longest note that a scientist may record, in bytes.
const MAX_NOTE_BYTES: usize = 20_000;

impl Desk<'_> {
    pub fn chat(&mut self, chat: Chat) -> Result<Reply> {
        if !self.rights.chat {
            return self.drive(unasked("chat"));
        }
        let answer = self.tab.chat(chat, &|| self.watcher.cancelled());
        let answer = self.judge(answer)?;
        self.set_aside(Entry::Chat(Box::new(answer.exchange)))?;
        answer.completion.map(Reply::from)
    }

    /// What an agent's code prints.
    pub fn python(&mut self, code: String, variables: &Value) -> Result<String> {
        let script = self.tab.python(code, variables, &|| self.watcher.check());
        let script = self.judge(script)?;
        self.set_aside(Entry::Python(script.clone()))?;
        Ok(script.output)
    }

    pub fn note(&mut self, note: Note) -> Result<Reply> {
        let is_shallow = |value: &Value| !value.is_array() && !value.is_object();
        let is_flat = is_shallow(&note.value)
            || note.value.as_object().is_some_and(|fields| fields.values().all(is_shallow));
        if !is_flat || note.label.len() + note.value.to_string().len() > MAX_NOTE_BYTES {
            return Err(Error::invalid(format!(
                "a note is a text, a number or an object of those, in at most {MAX_NOTE_BYTES} bytes"
            )));
        }
        self.set_aside(Entry::Note(note))
    }

    fn set_aside(&mut self, entry: Entry) -> Result<Reply> {
        let budget = self.tab.charge(&entry);
        self.drive(Input::Aside(entry))?;
        self.judge(budget).map(|()| Reply::Done)
    }
}
