//! The Model Context Protocol. An agent gets the tools, and no say in which world it studies.

use std::io;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use sealab_sdk::{Error, Result, Value, json};
use tokio::sync::Mutex;

use crate::arena::Episode;
use crate::{Arena, MAX_MESSAGE_BYTES};

pub(crate) const OPENER: &str = "get_brief";
pub(crate) const HANDLE: &str = "episode";
const INSTRUCTIONS: &str = "A laboratory with a hidden law. Call get_brief to begin an episode, and end it \
    with seal. An episode that is left without a seal is forfeited.";

/// What stands behind one MCP address.
pub(crate) trait Tools: Send + Sync + 'static {
    fn list(&self) -> &[sealab_sdk::Tool];

    /// Whether each call names its episode.
    fn takes_handles(&self) -> bool;

    fn call(&self, name: &str, arguments: JsonObject)
    -> impl Future<Output = Result<Value>> + Send;
}

struct Mcp<T>(T);

struct Server {
    arena: &'static Arena,
    /// One agent at the end of a pipe has one episode at a time. Over HTTP each call names its own.
    current: Option<Mutex<Option<Arc<Episode>>>>,
}

pub(crate) async fn serve_on_stdio(arena: &'static Arena) -> io::Result<()> {
    match Mcp(Server { arena, current: Some(Mutex::default()) }).serve(stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(io::Error::other(cause)),
    }
}

pub(crate) fn routes(arena: &'static Arena) -> Router {
    let service = service(move || Server { arena, current: None });
    Router::new().route_service("/mcp", service).layer(map_response(answer_plain_clients))
}

/// MCP over HTTP, with no sessions.
pub(crate) fn service<T: Tools>(
    tools: impl Fn() -> T + Send + Sync + 'static,
) -> StreamableHttpService<impl ServerHandler, NeverSessionManager> {
    // The guard checks hosts, for all routes alike.
    let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    (config.legacy_session_mode, config.json_response, config.max_request_body_bytes) =
        (false, true, MAX_MESSAGE_BYTES);
    StreamableHttpService::new(move || Ok(Mcp(tools())), Arc::default(), config)
}

/// The handle that a call gives, which is taken out of its arguments.
pub(crate) fn take_handle(arguments: &mut JsonObject) -> Option<Value> {
    arguments.shift_remove(HANDLE).filter(|handle| !handle.is_null() && handle != "")
}

pub(crate) fn unknown_handle() -> Error {
    Error::invalid("`episode` names no open episode").hint("give the one that get_brief gave you")
}

/// OpenEnv's validator is no MCP client, and wants to be refused in JSON-RPC.
async fn answer_plain_clients(response: Response) -> Response {
    if response.status() != StatusCode::NOT_ACCEPTABLE {
        return response;
    }
    let error = json!({ "code": -32600, "message": "an MCP client accepts application/json and text/event-stream" });
    Json(json!({ "jsonrpc": "2.0", "id": null, "error": error })).into_response()
}

impl Tools for Server {
    fn list(&self) -> &[sealab_sdk::Tool] {
        &self.arena.tools
    }

    fn takes_handles(&self) -> bool {
        self.current.is_none()
    }

    async fn call(&self, name: &str, mut arguments: JsonObject) -> Result<Value> {
        let episode = match &self.current {
            Some(current) => {
                let mut current = current.lock().await;
                if name == OPENER && current.as_ref().is_none_or(|episode| episode.is_over()) {
                    *current = Some(self.arena.open(None, None).await?);
                }
                current.clone().ok_or_else(|| {
                    Error::invalid("no episode is open").hint("call get_brief to begin one")
                })?
            }
            None => match take_handle(&mut arguments) {
                None if name == OPENER => self.arena.open(None, None).await?,
                handle => handle
                    .and_then(|handle| self.arena.find(handle.as_str()?))
                    .ok_or_else(unknown_handle)?,
            },
        };
        let step = self.arena.use_tool(&episode, name.into(), arguments.into()).await;
        if step.ending.is_some() {
            self.arena.forget(&episode);
        }
        let mut result = step.result?;
        if name == OPENER && self.current.is_none() {
            result[HANDLE] = episode.handle.as_str().into();
        }
        Ok(result)
    }
}

impl<T: Tools> Mcp<T> {
    fn listed(&self, tool: &sealab_sdk::Tool) -> Tool {
        let mut schema = tool.parameters.clone();
        if self.0.takes_handles() {
            let purpose = match tool.name == OPENER {
                true => {
                    "Leave it out to begin a new episode, whose handle is then given. Every episode that you begin is graded."
                }
                false => "The handle that get_brief gave.",
            };
            schema["properties"][HANDLE] = json!({ "type": "string", "description": purpose });
            let required = schema["required"].as_array_mut().filter(|_| tool.name != OPENER);
            required.into_iter().for_each(|names| names.push(HANDLE.into()));
        }
        Tool::new(
            tool.name.clone(),
            tool.description.clone(),
            schema.as_object().cloned().unwrap_or_default(),
        )
    }
}

impl<T: Tools> ServerHandler for Mcp<T> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sealab", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.0.list().iter().map(|tool| self.listed(tool)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.0.call(&request.name, request.arguments.unwrap_or_default()).await {
            Ok(value) => CallToolResult::structured(value),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}
