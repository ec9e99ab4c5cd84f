//! Makes one attempt at a call over HTTP, and says what kind of failure it met.

use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::multipart::Form;
use reqwest::{Client, ClientBuilder, Url, redirect};
use sealab_sdk::{Error, Event, Result, Value};
use tokio::runtime::Runtime;

const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_COMPLAINT: usize = 600;
const SHORTEST_KEY: usize = 12;
const CONNECTING: Duration = Duration::from_secs(20);
/// A model may think for a long time before its first word.
const SILENCE: Duration = Duration::from_secs(900);
/// How often a wait looks whether the run was cancelled.
const TICK: Duration = Duration::from_millis(100);
/// What providers say, with whatever status, when money or the key is the trouble.
const OUT_OF_QUOTA: [&str; 5] =
    ["insufficient_quota", "billing_hard_limit", "credit balance", "usage limits", "PerDay"];
const BAD_KEY: [&str; 2] = ["API_KEY_INVALID", "API key not valid"];

pub(crate) struct Courier {
    runtime: Runtime,
    /// For this machine, which a proxy would not reach, and for all others.
    clients: [Client; 2],
}

pub(crate) struct Parcel<'a> {
    pub url: &'a str,
    pub headers: &'a [(&'static str, String)],
    pub body: Body<'a>,
    /// Is struck from whatever comes back.
    pub key: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub(crate) enum Body<'a> {
    Json(&'a str),
    /// An upload of this MP4 file.
    Video(&'a Path),
    Delete,
}

pub(crate) enum Delivery {
    Whole(Value),
    Stream(Vec<Event>),
}

pub(crate) struct Mishap {
    pub kind: Trouble,
    pub complaint: String,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trouble {
    Unreachable,
    Throttled,
    Outage,
    /// The model may have worked, so this alone may be billed.
    Cut,
    Quota,
    Key,
    NotFound,
    Refused,
}

impl Courier {
    pub fn new() -> Result<Self> {
        let failure = |cause: &dyn std::error::Error| {
            Error::failed(format!("cannot prepare for network calls: {}", innermost(cause)))
        };
        // A redirect would carry the key elsewhere.
        let builder = || {
            let builder = Client::builder().redirect(redirect::Policy::none());
            builder.connect_timeout(CONNECTING).read_timeout(SILENCE)
        };
        let build = |builder: ClientBuilder| builder.build().map_err(|cause| failure(&cause));
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        Ok(Self {
            runtime: runtime.map_err(|cause| failure(&cause))?,
            clients: [build(builder().no_proxy())?, build(builder())?],
        })
    }

    /// Sleeps until the work is done, unless the run is cancelled.
    pub fn wait_for<T>(
        &self,
        work: impl Future<Output = T>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<T> {
        let cancellation = async {
            while !cancelled() {
                tokio::time::sleep(TICK).await;
            }
        };
        self.runtime.block_on(async {
            tokio::select! {
                done = work => Ok(done),
                () = cancellation => Err(Error::failed("the run was cancelled")),
            }
        })
    }

    pub async fn send(&self, parcel: &Parcel<'_>) -> Result<Delivery, Mishap> {
        let lost = |cause: reqwest::Error| {
            let kind = if cause.is_connect() { Trouble::Unreachable } else { Trouble::Cut };
            Mishap::new(kind, innermost(&cause.without_url()))
        };
        let is_here =
            |url: Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let client = &self.clients[usize::from(!Url::parse(parcel.url).is_ok_and(is_here))];
        let (request, sent) = match parcel.body {
            Body::Json(text) => {
                let request = client.post(parcel.url).header(CONTENT_TYPE, "application/json");
                (request.body(text.to_owned()), text)
            }
            Body::Video(path) => {
                let form = Form::new().text("purpose", "user_data").file("file", path).await;
                let form =
                    form.map_err(|cause| Mishap::cut(format!("the video is lost: {cause}")))?;
                (client.post(parcel.url).multipart(form), "")
            }
            Body::Delete => (client.delete(parcel.url).timeout(CONNECTING), ""),
        };
        let request = parcel
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        let mut response = request.send().await.map_err(lost)?;

        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(Mishap::cut(format!("its reply is over {MAX_REPLY_BYTES} bytes")));
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let secret = if response.status().is_success() { parcel.secret() } else { parcel.key };
        let text = secret.map_or_else(|| text.to_string(), |key| text.replace(key, "[key]"));
        if !response.status().is_success() {
            let mishap = Mishap::of_status(response.status().as_u16(), &text, sent);
            return Err(Mishap { retry_after: retry_after(response.headers()), ..mishap });
        }
        if let Body::Delete = parcel.body {
            return Ok(Delivery::Whole(Value::Null));
        }
        let kind = response.headers().get(CONTENT_TYPE);
        if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            let whole = serde_json::from_str(&text).map(Delivery::Whole);
            return whole.map_err(|cause| Mishap::cut(format!("its reply is not JSON: {cause}")));
        }
        events_in(text).await
    }
}

pub(crate) async fn events_in(text: String) -> Result<Delivery, Mishap> {
    let events = sse_stream::SseStream::new(reqwest::Body::from(text + "\n\n"))
        .try_filter_map(async |event| Ok(event.data.map(|data| Event { name: event.event, data })));
    let events = events.try_collect().await.map(Delivery::Stream);
    events.map_err(|cause| Mishap::cut(format!("its stream cannot be read: {cause}")))
}

impl Parcel<'_> {
    /// A local server's key may be a plain word, which a model is free to write.
    pub fn secret(&self) -> Option<&str> {
        self.key.filter(|key| key.len() >= SHORTEST_KEY)
    }
}

impl Mishap {
    pub fn cut(complaint: impl Into<String>) -> Self {
        Self::new(Trouble::Cut, complaint.into())
    }

    pub fn new(kind: Trouble, complaint: String) -> Self {
        Self { kind, complaint: complaint.chars().take(MAX_COMPLAINT).collect(), retry_after: None }
    }

    fn of_status(status: u16, text: &str, request: &str) -> Self {
        // An error may quote the request, whose words a scientist chose.
        let says = |phrases: &[&str]| {
            phrases.iter().any(|phrase| text.contains(phrase) && !request.contains(phrase))
        };
        let kind = match status {
            402 => Trouble::Quota,
            400..500 if says(&OUT_OF_QUOTA) => Trouble::Quota,
            401 | 403 => Trouble::Key,
            400 if says(&BAD_KEY) => Trouble::Key,
            300..400 | 404 | 405 => Trouble::NotFound,
            429 => Trouble::Throttled,
            504 | 524 => Trouble::Cut,
            408 | 409 | 500.. => Trouble::Outage,
            _ => Trouble::Refused,
        };
        let body: Value = serde_json::from_str(text).unwrap_or_default();
        let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
        let message = places.iter().find_map(|place| body.pointer(place)?.as_str());
        match message.unwrap_or(text).trim() {
            // Some providers show a part of a key that they refuse.
            words if words.is_empty() || kind == Trouble::Key => {
                Self::new(kind, format!("status {status}"))
            }
            words => Self::new(kind, format!("status {status}: {words}")),
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(date.duration_since(Timestamp::now()).as_secs_f64())
    };
    Duration::try_from_secs_f64(text.parse().ok().or_else(until_date)?.max(0.0)).ok()
}

fn innermost(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}
