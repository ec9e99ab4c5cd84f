//! Agents that call in over MCP: commands that are launched for each episode, and named seats.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;
use std::thread::{Scope, sleep};
use std::time::{Duration, Instant};

use sealab_driver::{Player, Report, Session, Setup, Watcher};
use sealab_episode::Input;
use sealab_registry::{Registry, check_interpreter};
use sealab_sdk::protocol::Call;
use sealab_sdk::{Error, Result, Seed, Tool, Value};
use sealab_server::{Calls, Door, Lobby, Request, Seat};

use crate::folder::at;
use crate::run::Run;
use crate::{Design, Terms};

const TICK: Duration = Duration::from_millis(50);
/// How long a command has to exit once its episode is over.
const GRACE: Duration = Duration::from_secs(5);
/// The episodes that one seat may have open. Further ones wait.
const MAX_OPEN: usize = 64;

pub(crate) struct Guests<'a> {
    run: &'a Run<'a>,
    _seats: Vec<Seat>,
    for_commands: Option<Lobby>,
    _for_seats: Option<Lobby>,
}

/// The episodes that one seat asks for.
pub(crate) struct Pulls {
    scientist: usize,
    pulls: Receiver<Calls>,
}

/// A command, with all that it starts.
struct Launched {
    agent: Child,
    /// Kills them all when its input closes, as it does even if this process is killed.
    warden: Child,
}

/// Refuses agents that cannot or may not run.
pub(crate) fn check(design: &Design, registry: &Registry) -> Result<()> {
    for (entrant, player) in design.plan.protocol.scientists.iter().zip(&design.scientists) {
        if let Some(command) =
            entrant.command.as_ref().filter(|_| !registry.trusted.contains(&entrant.label))
        {
            return Err(Error::invalid(format!(
                "the agent `{}` would run {command:?} outside any sandbox",
                entrant.label
            ))
            .hint(format!("to let it do all that you can, add `--trust {}`", entrant.label)));
        }
        if let Player::Guest { python: true, .. } = player {
            check_interpreter(&format!("set `python = false` under `[agents.{}]`", entrant.label))?;
        }
    }
    Ok(())
}

impl<'a> Guests<'a> {
    pub fn open(run: &'a Run<'a>, terms: &Terms) -> Result<(Self, Vec<Pulls>)> {
        let scientists = &run.plan.protocol.scientists;
        let lobby = |wanted: bool, address, token| {
            wanted.then(|| Lobby::open(Door::open(address, token)?)).transpose()
        };
        let for_commands = lobby(
            scientists.iter().any(|own| own.command.is_some()),
            (Ipv4Addr::LOCALHOST, 0).into(),
            None,
        )?;
        let for_seats = lobby(
            scientists.iter().any(|own| own.has_a_seat()),
            terms.address,
            terms.token.as_deref(),
        )?;
        let (mut seats, mut all_pulls) = (Vec::new(), Vec::new());
        for ((index, entrant), lobby) in scientists
            .iter()
            .enumerate()
            .filter(|(_, own)| own.has_a_seat())
            .zip(for_seats.iter().cycle())
        {
            // The address follows from the key, so it is the same after a restart.
            let secret = Seed::keyed(run.study.key.as_bytes(), "seats").derive(&entrant.label);
            let slot = run.plan.played(0, 0, index);
            let tools = run
                .study
                .design
                .setups
                .iter()
                .map(|setups| setups[slot].tools())
                .reduce(for_either);
            let (seat, pulls) = lobby.seat(hex::encode(&secret.0[..16]), tools.unwrap_or_default());
            run.follower.tell(&format!("the seat `{}` is at {}", entrant.label, seat.url));
            seats.push(seat);
            all_pulls.push(Pulls { scientist: index, pulls });
        }
        Ok((Self { run, _seats: seats, for_commands, _for_seats: for_seats }, all_pulls))
    }

    /// Plays one episode with a new copy of the command.
    pub fn launch(
        &self,
        command: &[String],
        episode: usize,
        setup: &Setup,
        seed: u64,
    ) -> Result<Report> {
        let table =
            self.for_commands.as_ref().expect("a command has a lobby").table(setup.tools())?;
        let path = self.run.journal.ledger_path(episode).with_extension("log");
        let log = || {
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| File::options().append(true).create(true).open(&path))
                .map_err(at(&path))
        };
        let name = setup.scientist.identity().name;
        let mut agent = Command::new(&command[0]);
        agent
            .args(command[1..].iter().map(|word| word.replace("{mcp}", &table.url)))
            .env("SEALAB_MCP", &table.url);
        agent.current_dir(self.run.study.design.folder.join("."));
        let started = Launched::start(agent.stdin(Stdio::null()).stdout(log()?).stderr(log()?));
        let mut agent = started.map_err(|cause| {
            Error::invalid(format!("cannot launch the agent `{name}` as `{}`: {cause}", command[0]))
        })?;

        // It has been told nothing yet, so a failure now is not its answer.
        let began = Instant::now();
        let first = loop {
            self.run.check()?;
            match table.calls.recv_timeout(TICK) {
                Ok(request) => break request,
                Err(_)
                    if agent.is_running() && began.elapsed().as_secs_f64() < setup.limits.time => {}
                Err(_) => {
                    return Err(Error::failed(format!("the agent `{name}` never called the lab"))
                        .hint(format!("what it printed is in {}", path.display())));
                }
            }
        };
        let report =
            self.converse(setup, seed, first, table.calls, None, &mut || agent.is_running());
        let ended = Instant::now();
        while agent.is_running() && ended.elapsed() < GRACE && !self.run.cancelled() {
            sleep(TICK / 10);
        }
        report
    }

    pub fn serve_seat<'scope>(
        &'scope self,
        Pulls { scientist, pulls }: Pulls,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<()> {
        let (run, plan) = (self.run, self.run.plan);
        let all = plan.sittings_of(run.study.shard).flat_map(|sitting| {
            (0..plan.played_views).map(move |view| plan.played(sitting, view, scientist))
        });
        let (played, unplayed): (Vec<usize>, Vec<usize>) =
            all.partition(|&episode| run.is_played(episode));
        for episode in played {
            run.settle(episode, &Arc::default(), |_, _| unreachable!("it has been played"))?;
        }
        // Each open episode holds a copy.
        let left = Arc::new(AtomicUsize::new(unplayed.len()));
        for episode in unplayed {
            let (first, calls) = loop {
                if !run.goes_on() {
                    return Ok(());
                } else if Arc::strong_count(&left) > MAX_OPEN {
                    sleep(TICK);
                } else if let Ok(calls) = pulls.recv_timeout(TICK)
                    && let Ok(first) = calls.recv_timeout(GRACE)
                    && !first.reply.is_closed()
                {
                    break (first, calls);
                }
            };
            left.fetch_sub(1, Ordering::Relaxed);
            let left = left.clone();
            let player = move |setup: &Setup, seed| {
                self.converse(setup, seed, first, calls, Some(&left), &mut || true)
            };
            scope.spawn(move || run.stop_on(run.settle(episode, &Arc::default(), player)));
        }
        Ok(())
    }

    /// A seal is answered with no grade, as others have yet to play this world.
    fn converse(
        &self,
        setup: &Setup,
        seed: u64,
        first: Request,
        calls: Calls,
        left: Option<&AtomicUsize>,
        is_there: &mut dyn FnMut() -> bool,
    ) -> Result<Report> {
        let (mut session, mut request) = (Session::open(setup, seed, self.run)?, Some(first));
        loop {
            if let Some(Request { tool, arguments, reply }) = request {
                let mut result =
                    session.call(Call::UseTool { name: tool, arguments }).and_then(Value::try_from);
                if let Some((result, left)) =
                    result.as_mut().ok().filter(|result| result["sealed"] == true).zip(left)
                {
                    result["episodes_left"] = left.load(Ordering::Relaxed).into();
                }
                let _ = reply.send(result);
            }
            if session.is_due() || !is_there() {
                return session.finish(Input::Forfeit("the agent left without a seal".into()));
            }
            request = calls.recv_timeout(TICK).ok();
        }
    }
}

impl Launched {
    fn start(command: &mut Command) -> std::io::Result<Self> {
        let warden = Command::new("sh")
            .args(["-c", "read line; kill -KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { agent: command.process_group(warden.id() as i32).spawn()?, warden })
    }

    fn is_running(&mut self) -> bool {
        matches!(self.agent.try_wait(), Ok(None))
    }
}

impl Drop for Launched {
    fn drop(&mut self) {
        let _ = (self.warden.wait(), self.agent.kill(), self.agent.wait());
    }
}

/// A client reads the tools once, so a seat's must fit every universe.
fn for_either(mut tools: Vec<Tool>, others: Vec<Tool>) -> Vec<Tool> {
    tools
        .iter_mut()
        .zip(others)
        .for_each(|(tool, other)| widen(&mut tool.parameters, &other.parameters));
    tools
}

fn widen(schema: &mut Value, other: &Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    for (key, theirs) in other.as_object().into_iter().flatten() {
        match (key.as_str(), schema.entry(key).or_insert(theirs.clone())) {
            ("required", Value::Array(names)) => {
                names.retain(|name| theirs.as_array().is_some_and(|all| all.contains(name)))
            }
            ("description", own @ Value::String(_)) if own != theirs => {
                *own = "See the brief.".into()
            }
            (_, own) => widen(own, theirs),
        }
    }
}
