//! One loader for each transport. A transport moves envelopes, and knows no method.

mod linked;
mod native;
mod process;
mod wasm;

use std::ops::Deref;

use sealab_sdk::Result;
use sealab_sdk::protocol::{Call, Encoding, Host, Message, Reply};

use crate::package::Code;
use crate::{Package, Registry};
pub(crate) use process::Program;
pub use process::{Interpreter, check_interpreter, find_python, find_sandbox};

/// Loaded code, from which instances start.
pub(crate) trait Launcher: Send + Sync {
    fn launch(&self) -> Result<Box<dyn Endpoint>>;

    fn confines(&self) -> bool;
}

/// The host's end of one instance.
pub(crate) trait Endpoint: Send {
    /// Serves the plugin's calls with `host` until it has replied to `call`.
    fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply>;
}

pub(crate) fn load(package: &Package, registry: &Registry) -> Result<Box<dyn Launcher>> {
    Ok(match &package.code {
        Code::Builtin(constructor) => Box::new(linked::Linked::Code(*constructor)),
        Code::UniverseFile { universe, .. } => Box::new(linked::Linked::File(universe.clone())),
        Code::Native(path) => Box::new(native::Library::load(path, package)?),
        Code::Wasm(file) => {
            Box::new(wasm::Module::load(&package.files[file].bytes, package, &registry.home)?)
        }
        Code::Unprepared => unreachable!("a package is prepared as it is opened"),
        Code::Process(program) => {
            Box::new(process::Recipe::new(program, package, registry.verbose)?)
        }
    })
}

/// Answers a call that a library made of the host. An error is a breach of the protocol.
fn answer(envelope: &[u8], host: &dyn Host) -> Result<Vec<u8>> {
    let call = Message::decode(envelope, Encoding::MessagePack)?.into_call()?;
    Ok(Message::Reply(host.call(call)).encode(Encoding::MessagePack))
}

/// Makes one call of a library, given the way to hand it an envelope.
fn exchange<R: Deref<Target = [u8]>>(
    call: Call,
    send: impl FnOnce(&[u8]) -> Result<R>,
) -> Result<Reply> {
    let reply = send(&Message::Call(call).encode(Encoding::MessagePack))?;
    Message::decode(&reply, Encoding::MessagePack)?.into_reply()?
}
