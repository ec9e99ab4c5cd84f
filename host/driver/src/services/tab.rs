//! One episode's use of the services, and its budget for them.

use std::time::{Duration, Instant};

use sealab_episode::{Entry, Opening, Script};
use sealab_gate::{Account, Answer};
use sealab_registry::{Capability, Plugin, Transport};
use sealab_sdk::{Chat, Error, Result, Seed, Value, json};

use super::Services;
use super::cores::Core;
use crate::Setup;

/// The most `chat`, `python` and `note` entries in one ledger, and their most bytes.
const MAX_ENTRIES: usize = 400;
const MAX_BYTES: usize = 64 << 20;
const MAX_CODE_BYTES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Tab<'a> {
    services: Option<&'a Services>,
    account: Option<Account<'a>>,
    core: Option<Core<'a>>,
    segments: bool,
    entries: usize,
    bytes: usize,
    /// Time that was not the scientist's, since it was last taken.
    pub waited: Duration,
}

impl<'a> Tab<'a> {
    /// Waits for a core, if the run calls models and the scientist runs here.
    pub fn open(services: &'a Services, setup: &Setup, opening: &Opening, world: Seed) -> Self {
        // Digests are left out, so that a mended agent keeps what it has bought.
        let players = [&opening.universe, &opening.sensor, &opening.scientist]
            .map(|player| (&player.name, &player.options));
        let name = json!([world, players, opening.camera, opening.repeat]).to_string();
        let own =
            setup.scientist.plugin().map(|scientist| Self::of_scientist(services, scientist, name));
        let segments = setup.sensor.package.manifest.asks_for(Capability::Segment);
        Self { services: Some(services), segments, ..own.unwrap_or_default() }
    }

    /// A tab of the same `name` replays what this one buys.
    pub fn of_scientist(services: &'a Services, scientist: &Plugin, name: String) -> Self {
        let account = services.gate.as_ref().map(|gate| {
            let mut account = gate.account(name);
            account.granted = services.models_named_for(scientist).unwrap_or_default();
            account.is_trusted =
                matches!(scientist.package.transport(), Transport::Builtin | Transport::Native);
            account
        });
        let core = account.is_some().then(|| services.cores.take());
        Self { services: Some(services), account, core, ..Self::default() }
    }

    pub fn chat(&mut self, chat: Chat, cancelled: &dyn Fn() -> bool) -> Result<Answer> {
        let (services, account) = self.services.zip(self.account.as_mut()).ok_or_else(unserved)?;
        let began = Instant::now();
        self.core = None;
        let answer = account.chat(chat, cancelled);
        self.core = Some(services.cores.take());
        self.waited += began.elapsed();
        answer
    }

    /// A sensor that waits for SAM holds no core.
    pub fn while_sensing<T>(&mut self, sense: impl FnOnce() -> T) -> T {
        let Some(services) = self.services.filter(|_| self.segments && self.core.is_some()) else {
            return sense();
        };
        self.core = None;
        let sensed = sense();
        self.core = Some(services.cores.take());
        sensed
    }

    /// Beside a model the output is cached too, or a printed clock would change every later request.
    pub fn python(
        &mut self,
        code: String,
        variables: &Value,
        keep_waiting: &dyn Fn() -> Result<()>,
    ) -> Result<Script> {
        if code.len() > MAX_CODE_BYTES {
            return Err(Error::invalid(format!("code has at most {MAX_CODE_BYTES} bytes")));
        }
        let (services, waited) = (self.services.ok_or_else(unserved)?, &mut self.waited);
        let mut run = || {
            let began = Instant::now();
            let interpreter = services.interpreter()?;
            *waited += began.elapsed();
            interpreter.run(&code, variables, keep_waiting)
        };
        let output = match &mut self.account {
            Some(account) => account.remembered(&json!([code, variables]).to_string(), run)?.0,
            None => run()?,
        };
        Ok(Script { code, output })
    }

    /// A [`Closed`](sealab_sdk::ErrorKind::Closed) error once the budget is spent.
    pub fn charge(&mut self, entry: &Entry) -> Result<()> {
        self.entries += 1;
        self.bytes += serde_json::to_vec(entry).map_or(0, |text| text.len());
        if self.entries >= MAX_ENTRIES || self.bytes >= MAX_BYTES {
            return Err(Error::closed(format!(
                "its model calls, scripts and notes reached {MAX_ENTRIES} in number, or {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }
}

fn unserved() -> Error {
    Error::failed("models and Python are not served under this command")
}
