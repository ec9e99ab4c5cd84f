//! OpenEnv: an episode on a WebSocket, or over HTTP with a cookie. Actions are calls of tools.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{DefaultBodyLimit, State, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use sealab_sdk::{Error, ErrorKind, Result, Tool, Value, json};
use serde::Deserialize;

use crate::arena::{Episode, Step};
use crate::cookie::{cookie_for, episode_of};
use crate::{Arena, MAX_MESSAGE_BYTES};

/// The library's own buffer would be most of an open episode's memory.
const READ_BUFFER_BYTES: usize = 4096;
const ROUTES: [(&str, &str, &str); 7] = [
    ("/ws", "get", "Holds one episode at a time, on a WebSocket"),
    ("/reset", "post", "Opens an episode, and sets its cookie"),
    ("/step", "post", "Takes an action in the cookie's episode"),
    ("/state", "get", "The episode's handle and steps"),
    ("/schema", "get", "The shapes of actions, observations and states"),
    ("/metadata", "get", "The universe"),
    ("/health", "get", "Whether the server is up"),
];

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    data: Value,
}

/// One trainer's place, with the episode that it last opened.
struct Seat {
    arena: &'static Arena,
    episode: Option<Arc<Episode>>,
}

pub(crate) fn routes() -> Router<&'static Arena> {
    let over_http =
        |kind: &'static str| move |State(arena), headers, body| request(arena, kind, headers, body);
    let upgrade = async |State(arena), upgrade: WebSocketUpgrade| {
        let upgrade = upgrade
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_message_size(MAX_MESSAGE_BYTES)
            .max_frame_size(MAX_MESSAGE_BYTES);
        upgrade.on_upgrade(move |socket| converse(Seat { arena, episode: None }, socket))
    };
    Router::new()
        .route("/ws", get(upgrade))
        .route("/reset", post(over_http("reset")))
        .route("/step", post(over_http("step")))
        .route("/state", get(over_http("state")))
        .route("/schema", get(schema))
        .route("/metadata", get(metadata))
        .route("/health", get(Json(json!({ "status": "healthy" }))))
        .route("/openapi.json", get(openapi))
        .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES))
}

async fn converse(mut seat: Seat, mut socket: WebSocket) {
    // A message that came while the last was being served.
    let mut early = None;
    loop {
        let message = if early.is_some() { early.take() } else { next_request(&mut socket).await };
        let Some(text) = message else { break };
        let envelope = serde_json::from_slice::<Envelope>(&text);
        if envelope.as_ref().is_ok_and(|envelope| envelope.kind == "close") {
            break;
        }
        let work = async {
            let Envelope { kind, data } =
                envelope.map_err(|cause| ("INVALID_JSON", Error::invalid(cause.to_string())))?;
            let answer = seat.serve(&kind, data).await?;
            Ok((if kind == "state" { "state" } else { "observation" }, answer))
        };
        // Reading on answers the client's pings during a slow step.
        let listen = async {
            early = next_request(&mut socket).await;
            std::future::pending().await
        };
        let answer = tokio::select! { biased; answer = work => answer, never = listen => never };
        let (kind, data) = answer.unwrap_or_else(|(code, error): (&str, Error)| {
            ("error", json!({ "message": error.to_string(), "code": code }))
        });
        let reply = Value::from_iter([("type", kind.into()), ("data", data)]);
        let reply = serde_json::to_string(&reply).expect("it is JSON");
        if socket.send(Message::text(reply)).await.is_err() {
            break;
        }
    }
    seat.leave().await;
}

async fn next_request(socket: &mut WebSocket) -> Option<Bytes> {
    loop {
        if let message @ (Message::Text(_) | Message::Binary(_)) = socket.recv().await?.ok()? {
            return Some(message.into_data());
        }
    }
}

async fn request(arena: &'static Arena, kind: &str, headers: HeaderMap, body: Bytes) -> Response {
    let mut seat = Seat { arena, episode: episode_of(arena, &headers) };
    let answer = match serde_json::from_slice(if body.is_empty() { b"{}" } else { &body }) {
        Ok(mut data @ Value::Object(_)) if kind == "step" => {
            seat.serve(kind, data["action"].take()).await
        }
        Ok(data) => seat.serve(kind, data).await,
        Err(cause) => Err(("INVALID_JSON", Error::invalid(cause.to_string()))),
    };
    match answer {
        Ok(answer) => (seat.episode.as_deref().map(cookie_for), Json(answer)).into_response(),
        Err((code, error)) => {
            let status = if error.kind == ErrorKind::Invalid {
                StatusCode::BAD_REQUEST
            } else {
                StatusCode::SERVICE_UNAVAILABLE
            };
            (status, Json(json!({ "message": error.to_string(), "code": code }))).into_response()
        }
    }
}

impl Seat {
    /// An error comes with OpenEnv's code for it.
    async fn serve(&mut self, kind: &str, mut data: Value) -> Result<Value, (&'static str, Error)> {
        let invalid = |error| ("VALIDATION_ERROR", error);
        let no_episode =
            || ("SESSION_ERROR", Error::invalid("no episode is open").hint("send `reset` first"));
        match (kind, &self.episode) {
            ("reset", _) => {
                let seed = crate::seed_in(&data).map_err(invalid)?;
                self.leave().await;
                self.episode = Some(
                    self.arena
                        .open(seed, None)
                        .await
                        .map_err(|error| ("CAPACITY_REACHED", error))?,
                );
                Ok(observation(self.arena.brief.clone()))
            }
            ("state", None) => Ok(json!({ "episode_id": null, "step_count": 0 })),
            ("state", Some(episode)) => {
                Ok(json!({ "episode_id": episode.handle, "step_count": episode.steps().await }))
            }
            ("step", _) if data["type"] == "list_tools" => {
                let listed = |Tool { name, description, parameters }: &Tool| json!({ "name": name, "description": description, "input_schema": parameters });
                Ok(observation(
                    json!({ "tools": Value::from_iter(self.arena.tools.iter().map(listed)) }),
                ))
            }
            ("step", None) => Err(no_episode()),
            ("step", Some(episode)) => {
                // A model writes the action, so one without a tool is its mistake and not the trainer's.
                let name = data["tool_name"].as_str().unwrap_or_default().to_owned();
                let arguments = data.get_mut("arguments").map_or(json!({}), Value::take);
                let step = self.arena.use_tool(episode, name.clone(), arguments).await;
                Ok(self.observe(episode, name, step).await)
            }
            _ => Err((
                "UNKNOWN_TYPE",
                Error::invalid("a message's `type` is `reset`, `step`, `state` or `close`"),
            )),
        }
    }

    async fn observe(
        &self,
        episode: &Episode,
        name: String,
        Step { result, ending }: Step,
    ) -> Value {
        let describe = |error: &Error| {
            let kind = match error.kind {
                _ if !self.arena.tools.iter().any(|tool| tool.name == name) => "tool_not_found",
                ErrorKind::Invalid => "invalid_args",
                ErrorKind::Failed | ErrorKind::Closed => "execution_error",
            };
            json!({ "error_type": kind, "message": error.to_string() })
        };
        let error = result.as_ref().err().map(describe).into();
        let mut answer = observation(Value::from_iter([
            ("tool_name", name.into()),
            ("result", result.unwrap_or_default()),
            ("error", error),
        ]));
        if let Some(ending) = ending {
            let due = episode.collect().await.map_or(Some(0.0), |ending| ending.reward);
            (answer["reward"], answer["done"], answer["metadata"]) =
                (due.into(), true.into(), ending.summary);
        }
        answer
    }

    async fn leave(&mut self) {
        if let Some(episode) = self.episode.take() {
            self.arena.abandon(&episode).await;
            self.arena.forget(&episode);
        }
    }
}

fn observation(observation: Value) -> Value {
    Value::from_iter([("observation", observation), ("reward", 0.0.into()), ("done", false.into())])
}

async fn schema(State(arena): State<&'static Arena>) -> Json<Value> {
    let names: Vec<&String> = arena.tools.iter().map(|tool| &tool.name).collect();
    let object = |title: &str, properties: Value| json!({ "title": title, "type": "object", "properties": properties });
    let action = json!({ "type": { "enum": ["call_tool", "list_tools"] }, "tool_name": { "enum": names }, "arguments": { "type": "object" } });
    Json(json!({
        "action": object("CallToolAction", action),
        "observation": object("CallToolObservation", json!({ "tool_name": { "type": "string" }, "result": {}, "error": {} })),
        "state": object("State", json!({ "episode_id": { "type": ["string", "null"] }, "step_count": { "type": "integer" } })),
    }))
}

async fn metadata(State(arena): State<&'static Arena>) -> Json<Value> {
    let blueprint = &arena.setup.universe.blueprint;
    Json(
        json!({ "name": format!("sealab_{}", blueprint.name), "description": blueprint.description, "version": env!("CARGO_PKG_VERSION") }),
    )
}

async fn openapi() -> Json<Value> {
    let paths =
        ROUTES.map(|(path, method, summary)| (path, json!({ method: { "summary": summary } })));
    Json(
        json!({ "openapi": "3.1.0", "info": { "title": "sealab", "version": "1.0.0" }, "paths": Value::from_iter(paths) }),
    )
}
