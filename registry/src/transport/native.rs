//! Native libraries. They run with all the rights of the host, so only trusted ones are loaded.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use abi_stable::library::{LibraryError, lib_header_from_path};
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::std_types::RBox;
use sealab_sdk::protocol::{Call, Encoding, Host, Message, Reply};
use sealab_sdk::transport::native::{Callback_TO, Endpoint_TO, ModuleRef};
use sealab_sdk::{Error, Result};

use super::{Endpoint, Launcher, answer, exchange};
use crate::Package;

pub(super) struct Library(ModuleRef);

impl Library {
    pub fn load(path: &Path, package: &Package) -> Result<Self> {
        if !package.trusted {
            let name = &package.manifest.name;
            return Err(Error::invalid("it is native code, which can do all that you can, and it is not trusted")
                .hint(format!("if you trust its author, add `--trust {name}`; or use a WebAssembly build, which needs no trust")));
        }
        // `RootModule::load_from_file` would give the first library again for any later path.
        let module = lib_header_from_path(path).and_then(|header| header.init_root_module());
        module.map(Self).map_err(|cause| {
            let cause = match cause {
                LibraryError::OpenError { err, .. } => err.to_string(),
                LibraryError::GetSymbolError { .. } => "it has no entry point".into(),
                _ => "it was built with an SDK of another interface".into(),
            };
            Error::invalid(format!("{} is no sealab plugin: {cause}", path.display()))
        })
    }
}

impl Launcher for Library {
    fn launch(&self) -> Result<Box<dyn Endpoint>> {
        Ok(Box::new(self.0.start()()))
    }

    fn confines(&self) -> bool {
        false
    }
}

impl Endpoint for Endpoint_TO<'static, RBox<()>> {
    fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply> {
        // The library cannot be stopped, so a breach is reported once it returns.
        let breach = OnceCell::new();
        let callback = |envelope: &[u8]| {
            // A panic that reached the library would abort the process.
            let reply = catch_unwind(AssertUnwindSafe(|| answer(envelope, host)));
            reply.unwrap_or_else(|_| Err(Error::failed("the host panicked"))).unwrap_or_else(
                |error| {
                    Message::Reply(Err(breach.get_or_init(|| error).clone()))
                        .encode(Encoding::MessagePack)
                },
            )
        };
        let reply = exchange(call, |envelope| {
            Ok(self.call_plugin(envelope.into(), Callback_TO::from_ptr(&callback, TD_Opaque)))
        });
        breach.into_inner().map_or(reply, Err)
    }
}
