//! Buys one reply: reserves its worst case, sends it, and tries again where that can help.

use std::time::{Duration, Instant};

use sealab_episode::Tokens;
use sealab_registry::fresh_secret;
use sealab_sdk::{Error, Result};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::book::Reservation;
use crate::courier::{Mishap, Trouble};
use crate::{Gate, Model, find_key};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A provider that asks for a longer pause is out of quota.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
/// How often a call looks for room under the caps, while others hold it.
const QUEUEING: Duration = Duration::from_millis(25);
const RESUME: &str = "and run this again; what was bought is replayed for nothing";

pub(crate) struct Order<'a> {
    pub model: &'a Model,
    /// The most that one try can cost, in US dollars.
    pub worst: f64,
    /// Whether the model is known to be there.
    pub has_answered: bool,
}

/// What the cache keeps of a call.
#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt<T> {
    pub outcome: Outcome<T>,
    pub tokens: Tokens,
    pub usd: f64,
    pub unconfirmed_usd: f64,
    pub seconds: f64,
    pub tries: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome<T> {
    Answered(T),
    Refused(String),
}

/// `attempt` makes one try, and gives what that was billed by if it knows. An error is a fault.
pub(crate) async fn buy<T>(
    gate: &Gate,
    Order { model, worst, has_answered }: Order<'_>,
    mut attempt: impl AsyncFnMut() -> Result<(T, Option<Tokens>), Mishap>,
) -> Result<Receipt<T>> {
    let (name, began) = (&model.provider, Instant::now());
    let (mut usd, mut unconfirmed_usd, mut tries) = (0.0, 0.0, 0);
    loop {
        tries += 1;
        let reservation = reserve(gate, model, worst).await.map_err(|error| gate.halt(error))?;
        let attempt = attempt().await;
        let tokens = match &attempt {
            Ok((_, tokens)) => *tokens,
            Err(mishap) => (mishap.kind != Trouble::Cut).then(Tokens::default),
        };
        let cost = tokens.map_or(worst, |tokens| model.cost(&tokens));
        usd += cost;
        unconfirmed_usd += if tokens.is_some() { 0.0 } else { cost };
        // Either way the reply is kept, as it has been paid for.
        if let Some(Err(error)) = tokens.map(|tokens| reservation.settle(tokens, cost)) {
            gate.halt(error);
        } else if cost > worst {
            gate.halt(
                Error::failed(format!(
                    "`{name}` billed more than the request allowed, so no cap can hold"
                ))
                .hint("check its `limit_field`, or the model's price, in models.toml"),
            );
        }

        let outcome = match attempt {
            Ok((reply, _)) => Outcome::Answered(reply),
            Err(Mishap { kind, complaint, .. })
                if kind == Trouble::Refused || (kind == Trouble::NotFound && has_answered) =>
            {
                Outcome::Refused(complaint)
            }
            Err(mishap) => {
                sleep(
                    pause_after(&mishap, tries)
                        .ok_or_else(|| give_up(gate, model, &mishap, tries))?,
                )
                .await;
                continue;
            }
        };
        let (tokens, seconds) = (tokens.unwrap_or_default(), began.elapsed().as_secs_f64());
        return Ok(Receipt { outcome, tokens, usd, unconfirmed_usd, seconds, tries });
    }
}

/// `None` if its provider needs none. A missing one stops the run.
pub(crate) fn key_for(gate: &Gate, model: &Model) -> Result<Option<String>> {
    let Some(variable) = &gate.catalogue.provider_of(model).key else { return Ok(None) };
    let missing = Error::invalid(format!("there is no key for `{}`", model.provider))
        .hint(format!("set {variable} in the environment, or in the file `.env` here"));
    find_key(variable)
        .and_then(|key| key.ok_or(missing))
        .map(Some)
        .map_err(|error| gate.halt(error))
}

async fn reserve<'a>(gate: &'a Gate, model: &Model, worst: f64) -> Result<Reservation<'a>> {
    let cap = gate.catalogue.provider_of(model).cap;
    loop {
        gate.halted().cloned().map_or(Ok(()), Err)?;
        match gate.book.reserve(model, cap, worst)? {
            Some(reservation) => return Ok(reservation),
            None => sleep(QUEUEING).await,
        }
    }
}

/// `None` if there is no use in trying again.
pub(crate) fn pause_after(mishap: &Mishap, tries: u32) -> Option<Duration> {
    let most = match mishap.kind {
        Trouble::Throttled => 9,
        Trouble::Outage => 6,
        Trouble::Cut | Trouble::Unreachable => 4,
        Trouble::Quota | Trouble::Key | Trouble::NotFound | Trouble::Refused => 1,
    };
    // Episodes that were throttled together should not come back together.
    let jitter = 1.0 + 0.25 * f64::from(fresh_secret().map_or(0, |bits| bits.0[0])) / 255.0;
    let pause = mishap.retry_after.unwrap_or(FIRST_PAUSE * (1 << (tries - 1)));
    (tries < most && pause <= LONGEST_PAUSE).then(|| pause.mul_f64(jitter))
}

/// Trouble that every other episode would meet too stops the run.
fn give_up(gate: &Gate, model: &Model, mishap: &Mishap, tries: u32) -> Error {
    let (name, id, complaint) = (&model.provider, &model.id, &mishap.complaint);
    let provider = gate.catalogue.provider_of(model);
    gate.halt(match mishap.kind {
        Trouble::Outage | Trouble::Cut => {
            return Error::failed(format!("`{name}` failed {tries} times; the last: {complaint}"));
        }
        Trouble::Quota | Trouble::Throttled => {
            Error::failed(format!("the quota at `{name}` is used up: {complaint}"))
                .hint(format!("wait or add credit, {RESUME}"))
        }
        Trouble::Unreachable => {
            Error::failed(format!("cannot reach `{name}` at {}: {complaint}", provider.url))
                .hint(format!("check that address, {RESUME}"))
        }
        Trouble::Key => Error::failed(format!("`{name}` refused the key: {complaint}")).hint(
            format!("check {}", provider.key.as_deref().unwrap_or("its `key` in models.toml")),
        ),
        Trouble::NotFound | Trouble::Refused => Error::failed(format!(
            "`{name}` does not serve `{id}`: {complaint}"
        ))
        .hint("check the model's id, the provider's `url`, and that your account has that model"),
    })
}
