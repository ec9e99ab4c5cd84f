//! NeMo Gym's resource server: a route for each tool, between `/seed_session` and `/verify`.
//!
//! Gym posts to whatever name its model calls, so a model can reach the trainer's routes too.
//! That must never earn it more than 0, nor have its rollout masked.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use sealab_registry::digest_of_text;
use sealab_sdk::{Error, Result, Tool, Value, json};
use serde::Deserialize;
use serde_json::Map;

use crate::arena::Ending;
use crate::cookie::{cookie_for, episode_of, is_settled, settled_cookie};
use crate::{Arena, MAX_MESSAGE_BYTES, seed_in};

/// `/verify` is sent a whole rollout, and `/aggregate_metrics` many.
const MAX_ROLLOUT_BYTES: usize = 64 << 20;
const MAX_ROWS: u64 = 10_000;
const SESSION_ID: &str = "resources_session_id";

type Shared = State<&'static Arena>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rows {
    #[serde(default)]
    first: u32,
    rows: u64,
}

pub(crate) fn routes() -> Router<&'static Arena> {
    Router::new()
        .route("/verify", post(verify))
        .route("/aggregate_metrics", post(aggregate_metrics))
        .layer(DefaultBodyLimit::max(MAX_ROLLOUT_BYTES))
        .route("/dataset.jsonl", get(dataset))
        .route("/seed_session", post(seed_session))
        .route("/close_session", post(close_session))
        .route(
            "/{tool}",
            post(use_tool)
                .get(StatusCode::NOT_FOUND)
                .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES)),
        )
}

/// A row for each world. They differ only in `seed`, which the model is not shown.
async fn dataset(State(arena): Shared, Query(Rows { first, rows }): Query<Rows>) -> Response {
    if rows > MAX_ROWS {
        return refusal(
            StatusCode::BAD_REQUEST,
            Error::invalid(format!("ask for at most {MAX_ROWS} rows at a time")),
        );
    }
    let listed = |Tool { name, description, parameters }: &Tool| json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false });
    let input = [json!({ "role": "user", "content": arena.brief.to_string() })];
    let task = json!({ "input": input, "tools": Value::from_iter(arena.tools.iter().map(listed)) })
        .to_string();
    let row = |seed| format!("{{\"responses_create_params\":{task},\"seed\":{seed}}}\n");
    (u64::from(first)..).take(rows as usize).map(row).collect::<String>().into_response()
}

/// A trainer that names its session gets the same episode however often it asks.
async fn seed_session(State(arena): Shared, Json(row): Json<Map<String, Value>>) -> Response {
    let row = Value::from(row);
    let seed = match seed_of(&row) {
        Ok(seed) => seed,
        Err(error) => return refusal(StatusCode::BAD_REQUEST, error),
    };
    let name = row[SESSION_ID].as_str();
    match arena.open(seed, name.map(digest_of_text)).await {
        Ok(episode) => {
            (cookie_for(&episode), Json(Value::from_iter(name.map(|name| (SESSION_ID, name)))))
                .into_response()
        }
        Err(error) => refusal(StatusCode::SERVICE_UNAVAILABLE, error),
    }
}

/// A refused call is a result like any other, for the model to read.
async fn use_tool(
    State(arena): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Some(episode) = episode_of(arena, &headers) else {
        let error =
            Error::invalid("no episode is open").hint("post to /seed_session, and send its cookie");
        return refusal(StatusCode::BAD_REQUEST, error);
    };
    let step = arena.use_tool(&episode, name, String::from_utf8_lossy(&body).into()).await;
    let result = step.result.unwrap_or_else(|error| json!({ "error": error.to_string() }));
    Json(result).into_response()
}

/// Ends the episode, and pays once. What is no evidence about the model is masked.
async fn verify(
    State(arena): Shared,
    headers: HeaderMap,
    Json(mut rollout): Json<Map<String, Value>>,
) -> Response {
    let (episode, mut ending) = (episode_of(arena, &headers), None);
    if let Some(episode) = &episode {
        arena.abandon(episode).await;
        ending = episode.collect().await;
        arena.forget(episode);
    }
    let masked = |kind: &str, why: &str| json!({ "reward": 0.0, "mask_sample": true, "failure_kind": kind, "failure_reason": why });
    let was_found = episode.is_some();
    let unpaid = |why: &str| json!({ "reward": 0.0, "mask_sample": false, "reason": why });
    let row = Value::from_iter(
        ["seed", "task_data"].into_iter().filter_map(|key| Some((key, rollout.get(key)?.clone()))),
    );
    let is_other_world = seed_of(&row)
        .ok()
        .flatten()
        .zip(episode)
        .is_some_and(|(seed, episode)| seed != episode.seed);
    let verdict = match ending {
        _ if is_other_world => unpaid("the episode is not of this row's seed"),
        Some(Ending { reward: Some(_), mut summary, .. }) => {
            summary["mask_sample"] = false.into();
            summary
        }
        Some(_) => masked("verifier_error", "the episode ended in a fault of the server"),
        None if was_found || is_settled(&headers) => unpaid("the episode has been paid or closed"),
        None => masked("session_lost", "there is no such episode"),
    };
    rollout.extend(verdict.as_object().cloned().unwrap_or_default());
    (settled_cookie(), Json(rollout)).into_response()
}

async fn close_session(
    State(arena): Shared,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let name = body[SESSION_ID].as_str();
    if let Some(episode) =
        name.map_or_else(|| episode_of(arena, &headers), |name| arena.find(&digest_of_text(name)))
    {
        arena.abandon(&episode).await;
        arena.forget(&episode);
    }
    (settled_cookie(), Json(Value::from_iter(name.map(|name| (SESSION_ID, name))))).into_response()
}

fn seed_of(row: &Value) -> Result<Option<u64>> {
    seed_in(row.get("task_data").unwrap_or(row))
}

async fn aggregate_metrics(Json(body): Json<Value>) -> Json<Value> {
    let rollouts = body["verify_responses"].as_array().into_iter().flatten();
    let scored: Vec<&Value> = rollouts.filter(|rollout| rollout["mask_sample"] != true).collect();
    let mean = |key: &str| {
        let numbers = scored
            .iter()
            .filter_map(|rollout| rollout[key].as_f64().or(rollout[key].as_bool().map(f64::from)));
        (format!("mean/{key}"), numbers.sum::<f64>() / scored.len() as f64)
    };
    let means = Value::from_iter(["reward", "pass", "strict", "error", "coverage"].map(mean));
    Json(json!({ "group_level_metrics": [], "agent_metrics": means, "key_metrics": means }))
}

fn refusal(status: StatusCode, error: Error) -> Response {
    (status, Json(json!({ "error": error.to_string() }))).into_response()
}
