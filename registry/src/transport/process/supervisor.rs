//! Watches a process plugin's memory, tasks and printing, and ends it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use sealab_sdk::{Error, Result};

use crate::tool::last_lines;

/// How often a process is looked at.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// The most processes and threads, together.
pub(super) const MAX_TASKS: u64 = 256;
/// A plugin may print this much, and as much again in each further minute that it runs.
const MAX_PRINTED_BYTES: usize = 16 << 20;
const KEPT_BYTES: usize = 1500;
/// How long a process that has closed its output gets to exit, so that its status is known.
const GRACE: Duration = Duration::from_millis(300);

pub(super) struct Job {
    pub command: Command,
    pub sandboxed: bool,
    pub memory: u64,
    pub echo_as: Option<String>,
    /// The scratch folder of a process without a sandbox.
    pub scratch: Option<tempfile::TempDir>,
    /// What a process that may call models shows to its relay.
    pub relay_token: Option<String>,
}

/// Dropping it kills the process, and all that the process started.
pub(super) struct Supervisor {
    orders: Sender<Order>,
    thread: Option<JoinHandle<Death>>,
    /// The last of what the process printed.
    tail: Arc<Mutex<Vec<u8>>>,
}

struct Death {
    cause: String,
    is_clean: bool,
}

enum Order {
    AwaitExit,
    Kill(String),
}

impl Supervisor {
    pub fn start(job: Job) -> Result<(Self, File, ChildStdout)> {
        // Only a socket can carry the relay's port back.
        let ends = match job.relay_token {
            Some(_) => UnixStream::pair().map(|(theirs, ours)| [theirs.into(), ours.into()]),
            None => io::pipe().map(|(theirs, ours)| [theirs.into(), ours.into()]),
        };
        let [theirs, input]: [OwnedFd; 2] =
            ends.map_err(|cause| Error::failed(format!("it cannot be started: {cause}")))?;
        let ((orders, inbox), (started, pipes)) = (channel(), channel());
        let tail = Arc::<Mutex<Vec<u8>>>::default();
        let (alarm, printed) = (orders.clone(), tail.clone());
        // A sandbox dies with the thread that started it, so that thread is this one.
        let thread = thread::spawn(move || {
            let Job { mut command, sandboxed, memory, echo_as, scratch: _scratch, .. } = job;
            // In a group of its own it does not get the user's Ctrl-C, which is not its fault.
            command.process_group(0).stdin(theirs).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = match command.spawn() {
                Ok(child) => child,
                Err(cause) => {
                    return Death {
                        cause: format!("it cannot be started: {cause}"),
                        is_clean: false,
                    };
                }
            };
            // It holds the process's end of the input, which must close when the process does.
            drop(command);
            let errors = child.stderr.take().expect("it was piped");
            let listener =
                thread::spawn(move || listen(errors, &printed, echo_as.as_deref(), &alarm));
            let _ = started.send(child.stdout.take().expect("it was piped"));
            let cause = watch(&mut child, sandboxed.then_some(memory), &inbox);
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let is_clean = child.wait().is_ok_and(|status| status.success());
            wait_until(|| listener.is_finished());
            Death { cause, is_clean }
        });
        let mut supervisor = Self { orders, thread: Some(thread), tail };
        let output = pipes.recv().map_err(|_| supervisor.cause_of_death())?;
        Ok((supervisor, input.into(), output))
    }

    /// Why the process has stopped talking, with the last lines that it printed.
    pub fn cause_of_death(&mut self) -> Error {
        let death = self.end(Order::AwaitExit);
        Error::failed(self.explain(death))
    }

    /// The same of a process that was meant to end, unless it ended well.
    pub fn failure(&mut self) -> Option<String> {
        Some(self.end(Order::AwaitExit))
            .filter(|death| !death.is_clean)
            .map(|death| self.explain(death))
    }

    fn explain(&self, Death { cause, .. }: Death) -> String {
        match self.tail.lock().map(|tail| last_lines(&tail)).unwrap_or_default() {
            tail if tail.is_empty() => cause,
            tail => format!("{cause}; it last printed:\n{tail}"),
        }
    }

    fn end(&mut self, order: Order) -> Death {
        let _ = self.orders.send(order);
        let death = self.thread.take().and_then(|thread| thread.join().ok());
        death.unwrap_or_else(|| Death { cause: "it has stopped".into(), is_clean: false })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.end(Order::Kill(String::new()));
    }
}

/// Returns when the process should be killed, with the reason.
fn watch(child: &mut Child, sandbox_memory: Option<u64>, orders: &Receiver<Order>) -> String {
    let mut processes = None;
    loop {
        match orders.recv_timeout(TICK) {
            Ok(Order::Kill(reason)) => return reason,
            Ok(Order::AwaitExit) | Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
        // The kernel limits each process alone, and does not count the tasks of root at all.
        let Some(memory) = sandbox_memory else { continue };
        processes = processes.or_else(|| processes_of_sandbox(child.id()));
        let statuses = processes.iter().flat_map(|folder| statuses(folder));
        let (mut tasks, mut kilobytes) = (0, 0);
        for (_, status) in statuses.take(MAX_TASKS as usize + 1) {
            tasks += field(&status, "Threads:");
            kilobytes += field(&status, "RssAnon:") + field(&status, "RssShmem:");
        }
        if tasks > MAX_TASKS {
            return format!("it started more than {MAX_TASKS} processes and threads");
        }
        if kilobytes << 10 > memory {
            return format!("it needed more than its {} MB of memory", memory >> 20);
        }
    }
    wait_until(|| matches!(child.try_wait(), Ok(Some(_))));
    match child.try_wait() {
        Ok(Some(status)) => format!("it ended without an answer ({status})"),
        _ => "it closed its input or output without an answer".into(),
    }
}

fn listen(
    errors: ChildStderr,
    tail: &Mutex<Vec<u8>>,
    echo_as: Option<&str>,
    alarm: &Sender<Order>,
) {
    let (mut errors, mut line, mut total, started) =
        (BufReader::new(errors), Vec::new(), 0, Instant::now());
    while errors
        .by_ref()
        .take(KEPT_BYTES as u64)
        .read_until(b'\n', &mut line)
        .is_ok_and(|count| count > 0)
    {
        total += line.len();
        if total > MAX_PRINTED_BYTES * (1 + started.elapsed().as_secs() as usize / 60) {
            let _ = alarm.send(Order::Kill(format!(
                "it printed more than {} MiB a minute",
                MAX_PRINTED_BYTES >> 20
            )));
            return;
        }
        if let Some(name) = echo_as {
            eprintln!(
                "{name}: {}",
                String::from_utf8_lossy(&line).trim_end().replace(char::is_control, " ")
            );
        }
        let Ok(mut tail) = tail.lock() else { return };
        tail.append(&mut line);
        let excess = tail.len().saturating_sub(KEPT_BYTES);
        tail.drain(..excess);
    }
}

/// The sandbox's own `/proc`, which lists just what runs in it, once it is set up.
fn processes_of_sandbox(bubblewrap: u32) -> Option<PathBuf> {
    let (first, _) = statuses(Path::new("/proc"))
        .find(|(_, status)| field(status, "PPid:") == u64::from(bubblewrap))?;
    first.join("root/plugin").exists().then(|| first.join("root/proc"))
}

fn statuses(proc: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = fs::read_dir(proc).into_iter().flatten().flatten();
    let processes =
        entries.filter(|entry| entry.file_name().to_string_lossy().parse::<u32>().is_ok());
    processes.filter_map(|entry| {
        Some((
            entry.path(),
            String::from_utf8_lossy_owned(fs::read(entry.path().join("status")).ok()?),
        ))
    })
}

fn field(status: &str, name: &str) -> u64 {
    status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
        .unwrap_or(0)
}

fn wait_until(mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() && started.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(1));
    }
}
