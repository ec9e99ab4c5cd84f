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

const OPENER: &str = "get_brief";
const HANDLE: &str = "episode";
const INSTRUCTIONS: &str = "A laboratory with a hidden law. Call get_brief to begin an episode, and end it \
    with seal. An episode that is left without a seal is forfeited.";

struct Server {
    arena: &'static Arena,
    /// One agent at the end of a pipe has one episode at a time. Over HTTP each call names its own.
    current: Option<Mutex<Option<Arc<Episode>>>>,
}

pub(crate) async fn serve_on_stdio(arena: &'static Arena) -> io::Result<()> {
    match (Server { arena, current: Some(Mutex::default()) }).serve(stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(io::Error::other(cause)),
    }
}

pub(crate) fn routes(arena: &'static Arena) -> Router {
    // The guard checks hosts, for all routes alike.
    let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    (config.legacy_session_mode, config.json_response, config.max_request_body_bytes) =
        (false, true, MAX_MESSAGE_BYTES);
    let server = move || Ok(Server { arena, current: None });
    let service =
        StreamableHttpService::new(server, Arc::new(NeverSessionManager::default()), config);
    Router::new().route_service("/mcp", service).layer(map_response(answer_plain_clients))
}

/// OpenEnv's validator is no MCP client, and wants to be refused in JSON-RPC.
async fn answer_plain_clients(response: Response) -> Response {
    if response.status() != StatusCode::NOT_ACCEPTABLE {
        return response;
    }
    let error = json!({ "code": -32600, "message": "an MCP client accepts application/json and text/event-stream" });
    Json(json!({ "jsonrpc": "2.0", "id": null, "error": error })).into_response()
}

impl Server {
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
            None => match arguments
                .shift_remove(HANDLE)
                .filter(|handle| !handle.is_null() && handle != "")
            {
                None if name == OPENER => self.arena.open(None, None).await?,
                handle => handle.and_then(|handle| self.arena.find(handle.as_str()?)).ok_or_else(
                    || {
                        Error::invalid("`episode` names no open episode")
                            .hint("give the one that get_brief gave you")
                    },
                )?,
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

    fn listed(&self, tool: &sealab_sdk::Tool) -> Tool {
        let mut schema = tool.parameters.clone();
        if self.current.is_none() {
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

impl ServerHandler for Server {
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
            self.arena.tools.iter().map(|tool| self.listed(tool)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.call(&request.name, request.arguments.unwrap_or_default()).await {
            Ok(value) => CallToolResult::structured(value),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}
