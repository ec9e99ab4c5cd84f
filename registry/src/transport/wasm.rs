//! WebAssembly components. They import nothing but the way to call the host.

use std::sync::OnceLock;
use std::time::Duration;

use scoped_tls_hkt::scoped_thread_local;
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{Error, Result};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine, ResourceLimiter, Store, Trap, UpdateDeadline};

use super::{Endpoint, Launcher, answer, exchange};
use crate::{Home, Package};

wasmtime::component::bindgen!({ world: "plugin", path: "embedded/wit", imports: { default: trappable } });

/// How often a running plugin's host is asked whether to go on.
const TICK: Duration = Duration::from_millis(50);
const MAX_TABLE_ENTRIES: usize = 1 << 20;
/// How a plain module begins, which is what cargo builds. A component begins otherwise.
const CORE_MODULE: &[u8] = b"\0asm\x01\0\0\0";

// A store's data cannot borrow, so the host of the call in progress is lent through the thread.
scoped_thread_local!(static HOST: for<'a> &'a (dyn Host + 'a));

pub(super) struct Module {
    linked: PluginPre<State>,
    memory: usize,
}

struct State {
    memory: usize,
    memory_left: usize,
    /// Why the plugin was stopped, or stopped itself.
    ending: Option<Error>,
}

struct Running {
    store: Store<State>,
    plugin: Plugin,
}

impl Module {
    pub fn load(bytes: &[u8], package: &Package, home: &Home) -> Result<Self> {
        let engine = engine(home)?;
        let compile = || -> wasmtime::Result<_> {
            let component = if bytes.starts_with(CORE_MODULE) {
                let wrapped = wit_component::ComponentEncoder::default()
                    .module(bytes)
                    .and_then(wit_component::ComponentEncoder::encode);
                Component::from_binary(
                    engine,
                    &wrapped.map_err(|cause| wasmtime::format_err!("{cause:#}"))?,
                )?
            } else {
                Component::from_binary(engine, bytes)?
            };
            let mut linker = Linker::new(engine);
            Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
            PluginPre::new(linker.instantiate_pre(&component)?)
        };
        let linked = compile().map_err(|cause| {
            Error::invalid(format!("its WebAssembly is no sealab plugin: {cause:#}"))
                .hint("build it for wasm32-unknown-unknown, with no crate that needs JavaScript or an operating system")
        })?;
        Ok(Self { linked, memory: package.manifest.memory(package.trusted)? as usize })
    }
}

impl Launcher for Module {
    fn launch(&self) -> Result<Box<dyn Endpoint>> {
        let state = State { memory: self.memory, memory_left: self.memory, ending: None };
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter(|state| state);
        // Code that runs while a module is instantiated has no host, and gets a few seconds.
        store.set_epoch_deadline(100);
        let plugin = self
            .linked
            .instantiate(&mut store)
            .map_err(|cause| store.data_mut().explain(&cause))?;
        store.epoch_deadline_callback(|mut store| match HOST.with(|host| host.keep_waiting()) {
            Ok(()) => Ok(UpdateDeadline::Continue(1)),
            Err(reason) => Err(store.data_mut().stop(reason)),
        });
        Ok(Box::new(Running { store, plugin }))
    }

    fn confines(&self) -> bool {
        true
    }
}

impl Endpoint for Running {
    fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply> {
        let Self { store, plugin } = self;
        store.set_epoch_deadline(1);
        exchange(call, |envelope| {
            let reply = HOST.set(host, || plugin.call_call_plugin(&mut *store, envelope));
            reply.map_err(|cause| store.data_mut().explain(&cause))
        })
    }
}

impl PluginImports for State {
    fn call_host(&mut self, envelope: Vec<u8>) -> wasmtime::Result<Vec<u8>> {
        let reply = if HOST.is_set() {
            HOST.with(|host| answer(&envelope, host))
        } else {
            Err(Error::failed("it called the host before it was opened"))
        };
        reply.map_err(|breach| self.stop(breach))
    }

    fn panicked(&mut self, message: String) -> wasmtime::Result<()> {
        Err(self.stop(Error::failed(format!("it panicked: {message}"))))
    }
}

/// Counts all memories and tables together, as a component may have many.
impl ResourceLimiter for State {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let left = self.memory_left.checked_sub(desired.saturating_sub(current));
        let spent =
            Error::failed(format!("it needed more than its {} MB of memory", self.memory >> 20));
        self.memory_left = left.ok_or_else(|| self.stop(spent))?;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ENTRIES
            && self.memory_growing(
                current * size_of::<usize>(),
                desired * size_of::<usize>(),
                None,
            )?)
    }
}

impl State {
    fn stop(&mut self, reason: Error) -> wasmtime::Error {
        self.ending = Some(reason);
        wasmtime::Error::msg("stopped")
    }

    fn explain(&mut self, cause: &wasmtime::Error) -> Error {
        let cause = cause
            .downcast_ref::<Trap>()
            .map_or_else(|| cause.root_cause().to_string(), Trap::to_string);
        self.ending.take().unwrap_or_else(|| Error::failed(format!("it crashed: {cause}")))
    }
}

/// Made on first use, so that a command without WebAssembly pays nothing for it.
fn engine(home: &Home) -> Result<&'static Engine> {
    static ENGINE: OnceLock<Result<Engine>> = OnceLock::new();
    let start = || -> wasmtime::Result<Engine> {
        let mut cache = CacheConfig::new();
        cache.with_directory(home.cache.join("wasm"));
        let mut config = Config::new();
        // NaNs are not made canonical, which is slow: whatever their bits, they are all gaps.
        config
            .epoch_interruption(true)
            .relaxed_simd_deterministic(true)
            .cache(Some(Cache::new(cache)?));
        let engine = Engine::new(&config)?;
        let clock = engine.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(TICK);
                clock.increment_epoch();
            }
        });
        Ok(engine)
    };
    let started = ENGINE.get_or_init(|| {
        start().map_err(|cause| Error::failed(format!("cannot start WebAssembly: {cause:#}")))
    });
    started.as_ref().map_err(Error::clone)
}
