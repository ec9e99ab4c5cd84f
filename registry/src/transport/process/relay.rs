//! A sandboxed scientist's one way out: a port on which each request of a model becomes a `chat` call.
//!
//! The sandbox has a network of its own, so `relay.py` opens the port there and passes it out.

use std::convert::Infallible;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use http_body_util::{BodyExt, Limited};
use hyper::server::conn::http1;
use hyper::{Method, Request, Response, body, service::service_fn};
use hyper_util::rt::TokioIo;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use sealab_sdk::protocol::Call;
use sealab_sdk::{Api, Chat, Completion, Error, ErrorKind, Event, json};
use tokio::sync::{Semaphore, oneshot};

use super::Incoming;

pub(super) const SCRIPT: &str = include_str!("relay.py");
const MAX_BODY_BYTES: usize = 8 << 20;
/// More wait their turn in the kernel, and so cannot use up the host's files or memory.
const MAX_CONNECTIONS: usize = 8;

/// Dropping it closes the port.
pub(super) struct Relay {
    _alive: oneshot::Sender<()>,
}

struct Counter {
    token: String,
    calls: Sender<Incoming>,
}

impl Relay {
    /// `input` is the other end of the process's standard input.
    pub fn start(input: UnixStream, token: String, calls: Sender<Incoming>) -> Self {
        let (_alive, dropped) = oneshot::channel();
        // If this fails the process is gone or finds no one there, which its episode reports.
        std::thread::spawn(move || -> io::Result<()> {
            let (port, counter) = (receive_port(input)?, Arc::new(Counter { token, calls }));
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
            runtime.block_on(async {
                tokio::select! {
                    failure = listen(port, counter) => failure,
                    _ = dropped => Ok(()),
                }
            })
        });
        Self { _alive }
    }
}

fn receive_port(input: UnixStream) -> io::Result<TcpListener> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut passed = RecvAncillaryBuffer::new(&mut space);
    recvmsg(input, &mut [IoSliceMut::new(&mut [0])], &mut passed, RecvFlags::empty())?;
    let port = passed.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut files) => files.next(),
        _ => None,
    });
    // A copy is closed when another process starts, as the original would not be.
    Ok(port.ok_or(io::ErrorKind::UnexpectedEof)?.try_clone()?.into())
}

async fn listen(port: TcpListener, counter: Arc<Counter>) -> io::Result<()> {
    port.set_nonblocking(true)?;
    let (port, places) =
        (tokio::net::TcpListener::from_std(port)?, Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let place = places.clone().acquire_owned().await;
        let (connection, counter) = (TokioIo::new(port.accept().await?.0), counter.clone());
        tokio::spawn(async move {
            let service = service_fn(|request| counter.respond(request));
            let _ =
                http1::Builder::new().keep_alive(false).serve_connection(connection, service).await;
            drop(place);
        });
    }
}

impl Counter {
    async fn respond(
        &self,
        request: Request<body::Incoming>,
    ) -> Result<Response<String>, Infallible> {
        let as_text = |Event { name, data }: &Event| {
            let name = name.as_ref().map(|name| format!("event: {name}\n")).unwrap_or_default();
            format!("{name}data: {}\n\n", data.replace('\n', "\ndata: "))
        };
        let (status, kind, text) = match self.pass_on(request).await {
            Ok(Completion { response, events }) if events.is_empty() => {
                (200, "application/json", response.to_string())
            }
            Ok(Completion { events, .. }) => {
                (200, "text/event-stream", events.iter().map(as_text).collect())
            }
            Err((status, error)) => {
                let error =
                    json!({ "type": "invalid_request_error", "message": error.to_string() });
                (status, "application/json", json!({ "type": "error", "error": error }).to_string())
            }
        };
        Ok(Response::builder()
            .status(status)
            .header("content-type", kind)
            .body(text)
            .expect("it is well formed"))
    }

    /// No error has a status on which a client would try again, as the gate has done that.
    async fn pass_on(&self, request: Request<body::Incoming>) -> Result<Completion, (u16, Error)> {
        let refusal = |status: u16, why: &str| (status, Error::invalid(why));
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MAX_BODY_BYTES).collect().await;
        let body = body.map_err(|_| refusal(413, "the request is too large"))?.to_bytes();
        let shown = ["authorization", "x-api-key"]
            .iter()
            .filter_map(|name| head.headers.get(*name)?.to_str().ok());
        if !shown.into_iter().any(|key| key.trim_start_matches("Bearer ") == self.token) {
            return Err(refusal(401, "use the key in OPENAI_API_KEY or ANTHROPIC_API_KEY"));
        }
        let route = head.uri.path().strip_prefix("/v1/").filter(|_| head.method == Method::POST);
        let api = Api::ALL.into_iter().find(|api| Some(api.route()) == route);
        let api = api.ok_or_else(|| {
            refusal(404, "only /v1/chat/completions, /v1/responses and /v1/messages are served")
        })?;
        let request =
            serde_json::from_slice(&body).map_err(|cause| refusal(400, &cause.to_string()))?;

        let (asker, answer) = oneshot::channel();
        let _ = self.calls.send(Incoming::Relayed(Call::Chat(Chat { api, request }), asker));
        let reply = answer.await.unwrap_or_else(|_| Err(Error::closed("the episode is over")));
        reply
            .and_then(Completion::try_from)
            .map_err(|error| (if error.kind == ErrorKind::Invalid { 400 } else { 403 }, error))
    }
}
