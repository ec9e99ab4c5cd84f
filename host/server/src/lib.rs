//! Serves episodes to agents that run elsewhere.
//!
//! The [`Arena`] holds the open episodes. `mcp` is the agents' way in, and `openenv` and `nemo_gym`
//! are the trainers'. The [`Lobby`] hands agents' calls to a study. No route reads a stored run, and none tells of a world but by its grade.

mod arena;
mod cookie;
mod guard;
mod lobby;
mod mcp;
mod nemo_gym;
mod openenv;

use std::net::{SocketAddr, TcpListener};
use std::sync::{Mutex, MutexGuard};

use axum::Router;
use axum::serve::ListenerExt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sealab_episode::Input;
use sealab_registry::fresh_secret;
use sealab_sdk::{Error, Result, Value};
use tokio::signal::unix::{SignalKind, signal};

pub use arena::{Arena, Terms};
use guard::Guard;
pub use lobby::{Calls, Lobby, Request, Seat, Table};

/// The most that an agent may send at once, in bytes.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// A bound port, and the terms of entry.
pub struct Door {
    listener: TcpListener,
    guard: Guard,
    pub address: SocketAddr,
}

impl Door {
    /// Any address but loopback needs a token.
    pub fn open(address: SocketAddr, token: Option<&str>) -> Result<Self> {
        let guard = Guard::new(address.ip(), token)?;
        let failure = |cause| {
            Error::invalid(format!("cannot listen on {address}: {cause}"))
                .hint("choose another `--port`, or 0 for any")
        };
        let listener = TcpListener::bind(address).map_err(failure)?;
        listener.set_nonblocking(true).map_err(failure)?;
        Ok(Self { address: listener.local_addr().map_err(failure)?, listener, guard })
    }

    async fn serve(self, routes: Router) -> std::io::Result<()> {
        self.serve_until(routes, std::future::pending()).await
    }

    /// Replies that are under way at the `end` are still sent.
    async fn serve_until(
        self,
        routes: Router,
        end: impl Future<Output = ()> + Send + 'static,
    ) -> std::io::Result<()> {
        // Each open episode holds a ledger and a connection, and the usual limit is 1,024 files.
        let most = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most });
        let listener = tokio::net::TcpListener::from_std(self.listener)?
            .tap_io(|stream| drop(stream.set_nodelay(true)));
        axum::serve(listener, self.guard.protect(routes)).with_graceful_shutdown(end).await
    }
}

/// Serves MCP on standard input and output, until the client leaves.
pub fn serve_mcp_on_stdio(arena: &'static Arena) -> Result<()> {
    run(arena, mcp::serve_on_stdio(arena))
}

/// Serves MCP alone, so that nobody there can choose a world.
pub fn serve_mcp(arena: &'static Arena, door: Door) -> Result<()> {
    run(arena, async { door.serve(mcp::routes(arena)).await })
}

/// Serves OpenEnv, NeMo Gym and MCP, and any `pages` beside them.
pub fn serve_trainers(arena: &'static Arena, door: Door, pages: Option<Router>) -> Result<()> {
    run(arena, async {
        let routes = openenv::routes().merge(nemo_gym::routes()).with_state(arena);
        let routes = routes.merge(mcp::routes(arena)).merge(pages.unwrap_or_default());
        door.serve(routes.layer(axum::middleware::from_fn(cookie::keep))).await
    })
}

/// Episodes that are open when the service ends were abandoned. A signal is not their fault.
fn run(arena: &'static Arena, service: impl Future<Output = std::io::Result<()>>) -> Result<()> {
    let failure = |cause: std::io::Error| Error::failed(format!("the server failed: {cause}"));
    let runtime = tokio::runtime::Runtime::new().map_err(failure)?;
    let served = runtime.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let ended = tokio::select! {
            ended = service => Some(ended),
            () = arena.expire_forever() => None,
            _ = interrupt.recv() => None,
            _ = terminate.recv() => None,
        };
        if !matches!(ended, Some(Ok(()))) {
            arena.cancel();
        }
        arena.end_all(Input::Forfeit("the agent left without a seal".into())).await;
        ended.unwrap_or(Ok(()))
    });
    // A read of standard input cannot be interrupted.
    runtime.shutdown_background();
    served.map_err(failure)
}

/// The world that a trainer asks for, if it does.
fn seed_in(request: &Value) -> Result<Option<u64>> {
    match &request["seed"] {
        Value::Null => Ok(None),
        seed => seed
            .as_u64()
            .map(Some)
            .ok_or_else(|| Error::invalid("`seed` must be a whole number, from 0 up")),
    }
}

fn new_handle() -> Result<String> {
    Ok(hex::encode(&fresh_secret()?.0[..16]))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while holding it")
}
