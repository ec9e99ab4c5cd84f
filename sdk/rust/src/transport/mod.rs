//! The plugin's end of the native and WebAssembly transports. Authors never see it.
//!
//! The entry points live here and find the plugin that `export!` registered. Only a `cdylib`
//! exports them, so a program that links plugins in has none.

#[cfg(not(target_family = "wasm"))]
pub mod native;
#[cfg(target_family = "wasm")]
mod wasm;

use crate::internal::Builtin;
use crate::protocol::{Encoding, Message};
use crate::{Error, Options, Plugin, Result, read_toml};

/// One instance of the plugin, which the host's first call opens.
#[derive(Default)]
struct Guest {
    plugin: Option<Plugin>,
    /// The envelope of the latest reply.
    reply: Vec<u8>,
}

#[derive(serde::Deserialize)]
struct Named {
    name: String,
}

impl Guest {
    fn exchange(&mut self, request: &[u8], call_host: &dyn Fn(&[u8]) -> Vec<u8>) {
        let decode = |bytes: &[u8]| Message::decode_trusted(bytes, Encoding::MessagePack);
        let host = |call| {
            decode(&call_host(&Message::Call(call).encode(Encoding::MessagePack)))?.into_reply()?
        };
        let construct = |name: &str, options: &mut Options| constructor(name)?(options);
        let reply = decode(request)
            .and_then(Message::into_call)
            .and_then(|call| Plugin::serve(&mut self.plugin, construct, call, &host));
        Message::Reply(reply).encode_into(&mut self.reply, Encoding::MessagePack);
    }
}

/// A library that exports one plugin may be renamed by its manifest alone.
fn constructor(name: &str) -> Result<crate::Constructor> {
    let exported = inventory::iter::<Builtin>.into_iter().filter_map(|builtin| match builtin {
        Builtin::Crate { manifest, open, .. } => Some((*manifest, *open)),
        Builtin::UniverseFile { .. } | Builtin::UniverseFolder(_) | Builtin::Python { .. } => None,
    });
    let mut exported: Vec<_> = exported.collect();
    if exported.len() > 1 {
        exported.retain(|(manifest, _)| {
            read_toml("plugin.toml", manifest).is_ok_and(|named: Named| named.name == name)
        });
    }
    let missing = || {
        Error::invalid(format!("the library exports no plugin named `{name}`"))
            .hint("end its source with `export!`")
    };
    exported.first().map(|(_, open)| *open).ok_or_else(missing)
}
