//! Any program that speaks envelopes as JSON lines on its standard input and output.

mod models;
mod program;
mod python;
mod sandbox;
mod supervisor;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};

use sealab_sdk::protocol::{Call, Encoding, Host, MAX_ENVELOPE_BYTES, Message, Reply};
use sealab_sdk::{Error, Result};

use super::{Endpoint, Launcher};
pub(crate) use program::Program;
pub use python::find_python;
pub(super) use sandbox::Recipe;
pub use sandbox::find_sandbox;
use supervisor::{Supervisor, TICK};

/// A running process. Another thread does the talking, since a process that neither reads nor
/// writes would block it for ever.
struct Conversation {
    outgoing: Sender<Message>,
    incoming: Receiver<Result<Message>>,
    supervisor: Supervisor,
}

impl Launcher for Recipe {
    fn launch(&self) -> Result<Box<dyn Endpoint>> {
        let (supervisor, input, output) = Supervisor::start(self.job()?)?;
        let ((outgoing, to_send), (received, incoming)) = (channel(), channel());
        std::thread::spawn(move || converse(input, BufReader::new(output), &to_send, &received));
        Ok(Box::new(Conversation { outgoing, incoming, supervisor }))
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
                Ok(message) => return message,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.supervisor.cause_of_death());
                }
            }
        }
    }
}

/// Writes a message and reads one, in turn, until either side is gone.
fn converse(
    mut input: ChildStdin,
    mut output: BufReader<ChildStdout>,
    to_send: &Receiver<Message>,
    received: &Sender<Result<Message>>,
) -> io::Result<()> {
    for message in to_send {
        let mut line = message.encode(Encoding::Json);
        line.push(b'\n');
        input.write_all(&line)?;
        message.bulk().try_for_each(|bytes| input.write_all(bytes))?;

        line.clear();
        output.by_ref().take(MAX_ENVELOPE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
        if line.is_empty() || received.send(Message::decode(&line, Encoding::Json)).is_err() {
            break;
        }
    }
    Ok(())
}
