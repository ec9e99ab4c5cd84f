//! The interface of a native library, whose layout `abi_stable` checks when it is loaded.

#![allow(unsafe_code, non_local_definitions, reason = "abi_stable's macros write both")]

use abi_stable::library::RootModule;
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::sabi_types::{RRef, VersionStrings};
use abi_stable::std_types::{RBox, RSlice, RVec};
use abi_stable::{StableAbi, sabi_trait};

use super::Guest;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)))]
pub struct Module {
    #[sabi(last_prefix_field)]
    pub start: extern "C" fn() -> Endpoint_TO<'static, RBox<()>>,
}

/// One instance of a plugin.
#[sabi_trait]
pub trait Endpoint: Send {
    fn call_plugin<'a>(
        &'a mut self,
        envelope: RSlice<'_, u8>,
        host: Callback_TO<'_, RRef<'_, ()>>,
    ) -> RSlice<'a, u8>;
}

#[sabi_trait]
pub trait Callback {
    fn call_host(&self, envelope: RSlice<'_, u8>) -> RVec<u8>;
}

impl RootModule for ModuleRef {
    abi_stable::declare_root_module_statics! {ModuleRef}
    const BASE_NAME: &'static str = "sealab_plugin";
    const NAME: &'static str = "sealab_plugin";
    // Envelopes carry the version that matters, so this one stays.
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

#[abi_stable::export_root_module]
fn root_module() -> ModuleRef {
    Module { start }.leak_into_prefix()
}

extern "C" fn start() -> Endpoint_TO<'static, RBox<()>> {
    // The host reports a panic, which reaches it as an error.
    std::panic::set_hook(Box::new(|_| {}));
    Endpoint_TO::from_value(Guest::default(), TD_Opaque)
}

impl Endpoint for Guest {
    fn call_plugin<'a>(
        &'a mut self,
        envelope: RSlice<'_, u8>,
        host: Callback_TO<'_, RRef<'_, ()>>,
    ) -> RSlice<'a, u8> {
        self.exchange(&envelope, &|bytes| host.call_host(bytes.into()).into_vec());
        self.reply.as_slice().into()
    }
}

impl<F: Fn(&[u8]) -> Vec<u8>> Callback for F {
    fn call_host(&self, envelope: RSlice<'_, u8>) -> RVec<u8> {
        self(&envelope).into()
    }
}
