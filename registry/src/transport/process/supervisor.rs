//! Watches a process plugin's memory, tasks and printing, and ends it.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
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
}

/// Dropping it kills the process, and all that the process started.
pub(super) struct Supervisor {
    orders: Sender<Order>,
    thread: Option<JoinHandle<String>>,
    /// The last of what the process printed.
    tail: Arc<Mutex<Vec<u8>>>,
}

enum Order {
    AwaitExit,
    Kill(String),
}

impl Supervisor {
    pub fn start(job: Job) -> Result<(Self, ChildStdin, ChildStdout)> {
        let ((orders, inbox), (started, pipes)) = (channel(), channel());
        let tail = Arc::<Mutex<Vec<u8>>>::default();
        let (alarm, printed) = (orders.clone(), tail.clone());
        // A sandbox dies with the thread that started it, so that thread is this one.
        let thread = thread::spawn(move || {
            let Job { mut command, sandboxed, memory, echo_as, scratch: _scratch } = job;
            // In a group of its own it does not get the user's Ctrl-C, which is not its fault.
            command
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped());
            let mut child = match command.spawn() {
                Ok(child) => child,
                Err(cause) => return format!("it cannot be started: {cause}"),
            };
            let errors = child.stderr.take().expect("it was piped");
            let listener =
                thread::spawn(move || listen(errors, &printed, echo_as.as_deref(), &alarm));
            let _ =
                started.send(child.stdin.take().zip(child.stdout.take()).expect("they were piped"));
            let cause = watch(&mut child, sandboxed.then_some(memory), &inbox);
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.wait();
            wait_until(|| listener.is_finished());
            cause
        });
        let mut supervisor = Self { orders, thread: Some(thread), tail };
        let (input, output) = pipes.recv().map_err(|_| supervisor.cause_of_death())?;
        Ok((supervisor, input, output))
    }

    /// Why the process has stopped talking, with the last lines that it printed.
    pub fn cause_of_death(&mut self) -> Error {
        let cause = self.end(Order::AwaitExit);
        match self.tail.lock().map(|tail| last_lines(&tail)).unwrap_or_default() {
            tail if tail.is_empty() => Error::failed(cause),
            tail => Error::failed(format!("{cause}; it last printed:\n{tail}")),
        }
    }

    fn end(&mut self, order: Order) -> String {
        let _ = self.orders.send(order);
        self.thread
            .take()
            .and_then(|thread| thread.join().ok())
            .unwrap_or_else(|| "it has stopped".into())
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
            String::from_utf8_lossy(&fs::read(entry.path().join("status")).ok()?).into_owned(),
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
