//! Any program that speaks envelopes as JSON lines on its standard input and output.

mod interpreter;
mod models;
mod program;
mod python;
mod relay;
mod sandbox;
mod supervisor;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::process::ChildStdout;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};

use sealab_sdk::protocol::{Call, Encoding, Host, MAX_ENVELOPE_BYTES, Message, Reply};
use sealab_sdk::{Error, Result};
use tokio::sync::oneshot;

use super::{Endpoint, Launcher};
pub use interpreter::{Interpreter, check_interpreter};
pub(crate) use program::Program;
pub use python::find_python;
use relay::Relay;
pub(super) use sandbox::Recipe;
pub use sandbox::find_sandbox;
use supervisor::{Supervisor, TICK};

/// A running process. Another thread does the talking, since a process that neither reads nor
/// writes would block it for ever.
struct Conversation {
    outgoing: Sender<Message>,
    incoming: Receiver<Incoming>,
    supervisor: Supervisor,
    _relay: Option<Relay>,
}

enum Incoming {
    Message(Result<Message>),
    /// A call that came by the relay, and where its reply goes.
    Relayed(Call, oneshot::Sender<Result<Reply>>),
    Silence,
}

impl Launcher for Recipe {
    fn launch(&self) -> Result<Box<dyn Endpoint>> {
        let job = self.job()?;
        let token = job.relay_token.clone();
        let (supervisor, input, output) = Supervisor::start(job)?;
        let ((outgoing, to_send), (received, incoming)) = (channel(), channel());
        let relay = |token| {
            let input = input.try_clone().map_err(|cause| Error::failed(cause.to_string()))?;
            Ok(Relay::start(OwnedFd::from(input).into(), token, received.clone()))
        };
        let _relay = token.map(relay).transpose()?;
        std::thread::spawn(move || {
            let _ = converse(input, BufReader::new(output), &to_send, &received);
            received.send(Incoming::Silence).is_ok()
        });
        Ok(Box::new(Conversation { outgoing, incoming, supervisor, _relay }))
    }

    fn confines(&self) -> bool {
        self.is_sandboxed()
    }
}

impl Endpoint for Conversation {
    fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply> {
        let mut message = Message::Call(call);
        loop {
            match self.exchange(message, host)? {
                Message::Reply(reply) => return reply,
                Message::Call(call) => message = Message::Reply(host.call(call)),
            }
        }
    }
}

impl Conversation {
    fn exchange(&mut self, message: Message, host: &dyn Host) -> Result<Message> {
        self.outgoing.send(message).map_err(|_| Error::failed("it has stopped"))?;
        loop {
            host.keep_waiting()?;
            match self.incoming.recv_timeout(TICK) {
                Ok(Incoming::Message(message)) => return message,
                // Nothing is bought for a client that has stopped waiting.
                Ok(Incoming::Relayed(_, asker)) if asker.is_closed() => {}
                Ok(Incoming::Relayed(call, asker)) => drop(asker.send(host.call(call))),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Incoming::Silence) | Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.supervisor.cause_of_death());
                }
            }
        }
    }
}

/// Writes a message and reads one, in turn, until either side is gone.
fn converse(
    mut input: File,
    mut output: BufReader<ChildStdout>,
    to_send: &Receiver<Message>,
    received: &Sender<Incoming>,
) -> io::Result<()> {
    for message in to_send {
        let mut line = message.encode(Encoding::Json);
        line.push(b'\n');
        input.write_all(&line)?;
        message.bulk().try_for_each(|bytes| input.write_all(bytes))?;

        line.clear();
        output.by_ref().take(MAX_ENVELOPE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
        if line.is_empty()
            || received.send(Incoming::Message(Message::decode(&line, Encoding::Json))).is_err()
        {
            break;
        }
    }
    Ok(())
}
