//! Who may come in: no other site's page, and from another machine only the holder of the token.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::IntoResponse;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use sealab_registry::digest_of_text;
use sealab_sdk::{Error, Result, json};

const SHORTEST_TOKEN: usize = 16;

#[derive(Clone)]
pub(crate) struct Guard {
    /// Digests of the headers that are accepted, so that a comparison's time tells nothing.
    credentials: Option<[String; 2]>,
}

impl Guard {
    pub fn new(address: IpAddr, token: Option<&str>) -> Result<Self> {
        let hint = "for example: export SEALAB_TOKEN=$(openssl rand -hex 16)";
        let is_sound = |token: &str| {
            token.len() >= SHORTEST_TOKEN && token.chars().all(|c| c.is_ascii_graphic())
        };
        match token {
            None if !address.is_loopback() => {
                Err(Error::invalid(format!("listening on {address} needs a token in SEALAB_TOKEN"))
                    .hint(hint))
            }
            Some(token) if !is_sound(token) => Err(Error::invalid(format!(
                "SEALAB_TOKEN must have at least {SHORTEST_TOKEN} characters, and no spaces"
            ))
            .hint(hint)),
            _ => {
                // A client that can set no header can still put a password into its address.
                let headers = |token| {
                    [
                        format!("Bearer {token}"),
                        format!("Basic {}", BASE64_STANDARD.encode(format!("sealab:{token}"))),
                    ]
                };
                Ok(Self {
                    credentials: token
                        .map(|token| headers(token).map(|header| digest_of_text(&header))),
                })
            }
        }
    }

    pub fn protect(self, routes: Router) -> Router {
        let check = async |State(guard): State<Self>, request: Request, next: Next| match guard
            .objection(request.headers())
        {
            // The challenge makes a browser ask for the token.
            Some((status, why)) => (
                status,
                [(WWW_AUTHENTICATE, "Basic realm=\"sealab\"")],
                Json(json!({ "error": why })),
            )
                .into_response(),
            None => next.run(request).await,
        };
        routes.layer(from_fn_with_state(self, check))
    }

    fn objection(&self, headers: &HeaderMap) -> Option<(StatusCode, &'static str)> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header(HOST).unwrap_or_default();
        if header(ORIGIN)
            .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, place)| place != host))
        {
            return Some((
                StatusCode::FORBIDDEN,
                "pages of other origins may not call this server",
            ));
        }
        match &self.credentials {
            Some(accepted)
                if !accepted
                    .contains(&digest_of_text(header(AUTHORIZATION).unwrap_or_default())) =>
            {
                Some((
                    StatusCode::UNAUTHORIZED,
                    "send the server's token, as `Authorization: Bearer TOKEN`",
                ))
            }
            // A page can point its own name at this machine, but it cannot know the token.
            None if !is_this_machine(host) => Some((
                StatusCode::FORBIDDEN,
                "without a token, this server answers only to `localhost`",
            )),
            _ => None,
        }
    }
}

fn is_this_machine(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|host| {
        host.host() == "localhost"
            || host
                .host()
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback())
    })
}
