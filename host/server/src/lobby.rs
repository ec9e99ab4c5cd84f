//! MCP addresses whose calls are answered by the caller's own threads, as a study's are.
//!
//! Each address holds a secret, so that no agent can play for another.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::mpsc::{Receiver, Sender, SyncSender, TrySendError, channel, sync_channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::any;
use rmcp::model::JsonObject;
use sealab_sdk::{Error, Result, Tool, Value};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::mcp::{self, HANDLE, OPENER, Tools, take_handle, unknown_handle};
use crate::{Door, lock, new_handle};

/// The calls of one episode that may wait for their turn.
const BACKLOG: usize = 64;
const LAST_REPLIES: Duration = Duration::from_secs(2);

pub struct Lobby {
    address: SocketAddr,
    rooms: Arc<Mutex<HashMap<String, Weak<Room>>>>,
    runtime: Runtime,
    server: Option<(oneshot::Sender<()>, JoinHandle<std::io::Result<()>>)>,
}

pub struct Request {
    pub tool: String,
    pub arguments: Value,
    pub reply: oneshot::Sender<Result<Value>>,
}

/// The calls of one episode. Once this is dropped, the agent is told that the episode is over.
pub type Calls = Receiver<Request>;

/// An address for one episode.
pub struct Table {
    pub url: String,
    pub calls: Calls,
    _room: Arc<Room>,
}

/// An address at which each `get_brief` without a handle asks for a new episode.
pub struct Seat {
    pub url: String,
    _room: Arc<Room>,
}

struct Room {
    tools: Vec<Tool>,
    way: Way,
}

enum Way {
    Table(SyncSender<Request>),
    Seat { pulls: Sender<Calls>, episodes: Mutex<HashMap<String, SyncSender<Request>>> },
}

impl Lobby {
    pub fn open(door: Door) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime =
            runtime.map_err(|cause| Error::failed(format!("the server failed: {cause}")))?;
        let (address, rooms) = (door.address, Arc::<Mutex<HashMap<String, Weak<Room>>>>::default());
        let known = rooms.clone();
        let enter = async move |Path(secret): Path<String>, request: axum::extract::Request| {
            let Some(room) = lock(&known).get(&secret).and_then(Weak::upgrade) else {
                return StatusCode::NOT_FOUND.into_response();
            };
            mcp::service(move || room.clone()).handle(request).await.into_response()
        };
        let (stop, stopped) = oneshot::channel();
        let routes = Router::new().route("/mcp/{secret}", any(enter));
        let server = runtime.spawn(door.serve_until(routes, async { drop(stopped.await) }));
        Ok(Self { address, rooms, runtime, server: Some((stop, server)) })
    }

    pub fn table(&self, tools: Vec<Tool>) -> Result<Table> {
        let (sender, calls) = sync_channel(BACKLOG);
        let (url, _room) = self.add(new_handle()?, Room { tools, way: Way::Table(sender) });
        Ok(Table { url, calls, _room })
    }

    /// With the episodes that are asked for. Once that is dropped, the agent is told that none is left.
    pub fn seat(&self, secret: String, tools: Vec<Tool>) -> (Seat, Receiver<Calls>) {
        let (sender, pulls) = channel();
        let way = Way::Seat { pulls: sender, episodes: Mutex::default() };
        let (url, _room) = self.add(secret, Room { tools, way });
        (Seat { url, _room }, pulls)
    }

    fn add(&self, secret: String, room: Room) -> (String, Arc<Room>) {
        let (url, room) = (format!("http://{}/mcp/{secret}", self.address), Arc::new(room));
        let mut rooms = lock(&self.rooms);
        rooms.retain(|_, room| room.strong_count() > 0);
        rooms.insert(secret, Arc::downgrade(&room));
        (url, room)
    }
}

impl Drop for Lobby {
    fn drop(&mut self) {
        if let Some((stop, server)) = self.server.take() {
            drop(stop);
            let _ =
                self.runtime.block_on(async { tokio::time::timeout(LAST_REPLIES, server).await });
        }
    }
}

impl Tools for Arc<Room> {
    fn list(&self) -> &[Tool] {
        &self.tools
    }

    fn takes_handles(&self) -> bool {
        matches!(self.way, Way::Seat { .. })
    }

    async fn call(&self, name: &str, mut arguments: JsonObject) -> Result<Value> {
        let (pulls, episodes) = match &self.way {
            Way::Table(episode) => return ask(episode, name, arguments).await,
            Way::Seat { pulls, episodes } => (pulls, episodes),
        };
        let (handle, episode) = match take_handle(&mut arguments) {
            None if name == OPENER => {
                let (handle, (episode, calls)) = (new_handle()?, sync_channel(BACKLOG));
                pulls
                    .send(calls)
                    .map_err(|_| Error::closed("all the planned episodes have been played"))?;
                lock(episodes).insert(handle.clone(), episode.clone());
                (handle, episode)
            }
            handle => {
                let handle = handle.as_ref().and_then(Value::as_str).unwrap_or_default();
                (handle.into(), lock(episodes).get(handle).cloned().ok_or_else(unknown_handle)?)
            }
        };
        let mut result = ask(&episode, name, arguments).await;
        match &mut result {
            Ok(brief) if name == OPENER => brief[HANDLE] = handle.into(),
            Ok(result) if result["sealed"] != true => {}
            Err(error) if error.kind != sealab_sdk::ErrorKind::Closed => {}
            _ => drop(lock(episodes).remove(&handle)),
        }
        result
    }
}

async fn ask(episode: &SyncSender<Request>, tool: &str, arguments: JsonObject) -> Result<Value> {
    let (reply, replied) = oneshot::channel();
    if let Err(TrySendError::Full(_)) =
        episode.try_send(Request { tool: tool.into(), arguments: arguments.into(), reply })
    {
        return Err(Error::invalid(format!("{BACKLOG} calls of this episode are waiting already")));
    }
    replied.await.unwrap_or_else(|_| Err(Error::closed("the episode is over")))
}
