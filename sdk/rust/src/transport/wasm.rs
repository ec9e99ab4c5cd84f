//! The exports of a WebAssembly plugin.

#![allow(unsafe_code, reason = "the bindings need it, and so does running constructors")]

use std::cell::RefCell;

wit_bindgen::generate!({ world: "plugin", path: "wit" });

struct Exports;

thread_local! {
    static GUEST: RefCell<super::Guest> = RefCell::new(start());
}

impl Guest for Exports {
    fn call_plugin(envelope: Vec<u8>) -> Vec<u8> {
        GUEST.with_borrow_mut(|guest| {
            guest.exchange(&envelope, &call_host);
            // The bindings take the buffer, so the next is made as large at once.
            let next = Vec::with_capacity(guest.reply.capacity());
            std::mem::replace(&mut guest.reply, next)
        })
    }
}

export!(Exports);

fn start() -> super::Guest {
    unsafe extern "C" {
        fn __wasm_call_ctors();
    }
    // SAFETY: the linker writes this function, and the constructors of `inventory` may run twice.
    unsafe { __wasm_call_ctors() };
    // A panic is a trap here, which has no message of its own.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(", at {place}")).unwrap_or_default();
        panicked(&format!("{}{place}", panic.payload_as_str().unwrap_or("no message")));
    }));
    super::Guest::default()
}
