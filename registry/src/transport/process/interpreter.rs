//! The `python` service: agents' code, each piece in a new sandbox.

use std::io::{self, Read, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sealab_sdk::{Error, Result, Value, json};

use super::supervisor::{Supervisor, TICK};
use super::{Program, Recipe, find_python, find_sandbox};
use crate::package::{Code, FileSet};
use crate::{Home, Manifest, Package};

const SCRIPT: &str = "interpreter.py";
const MANIFEST: &str = "name = 'python'\nkind = 'scientist'\nversion = ''\n\
    python = 'interpreter.py'\nrequirements = ['scipy']";
const READY: &str = "ready\n";

pub struct Interpreter(Recipe);

/// The start and the end of what was printed.
#[derive(Default)]
struct Excerpt {
    bytes: Vec<u8>,
    left_out: usize,
}

/// Whether agents' Python could run. `way_out` says how to do without it.
pub fn check_interpreter(way_out: &str) -> Result<()> {
    find_sandbox().and_then(|_| find_python()).map(drop).map_err(
        |Error { message, hint, .. }| {
            Error::invalid(format!("agents' Python cannot run: {message}"))
                .hint(format!("{}; or {way_out}", hint.unwrap_or_default()))
        },
    )
}

impl Interpreter {
    pub const TIME: Duration = Duration::from_secs(60);
    /// The most of a script's output that is kept, in bytes.
    pub const OUTPUT: usize = 8000;

    /// Installs numpy and scipy, the first time.
    pub fn prepare(home: &Home) -> Result<Self> {
        find_sandbox()?;
        let manifest = Manifest::parse("the interpreter", MANIFEST)?;
        let mut files =
            FileSet::from([(SCRIPT.into(), include_bytes!("interpreter.py").to_vec().into())]);
        let program = Arc::new(Program::prepare(&manifest, &[], &mut files, home)?);
        let code = Code::Process(program.clone());
        let package = Package {
            manifest,
            digest: String::new(),
            trusted: false,
            code,
            files: Arc::new(files),
        };
        Ok(Self(Recipe::new(&program, &package, false)?.without_the_sdk()))
    }

    /// What the code printed, and why it was stopped if it was. An error is the host's own failure,
    /// or that of `keep_waiting`.
    pub fn run(
        &self,
        code: &str,
        variables: &Value,
        keep_waiting: &dyn Fn() -> Result<()>,
    ) -> Result<String> {
        let job = json!({ "code": code, "variables": variables }).to_string();
        let (mut supervisor, mut input, mut output) = Supervisor::start(self.0.job()?)?;
        let (excerpt, (running, ended)) = (Arc::<Mutex<Excerpt>>::default(), channel::<()>());
        let printed = excerpt.clone();
        std::thread::spawn(move || -> io::Result<()> {
            let _running = running;
            input.write_all(job.as_bytes())?;
            drop(input);
            let mut buffer = [0; 1 << 16];
            while let count @ 1.. = output.read(&mut buffer)? {
                printed.lock().expect("nothing panics while holding it").add(&buffer[..count]);
            }
            Ok(())
        });

        let began = Instant::now();
        let ending = loop {
            keep_waiting()?;
            match ended.recv_timeout(TICK) {
                Err(RecvTimeoutError::Disconnected) => break supervisor.failure(),
                _ if began.elapsed() > Self::TIME => {
                    break Some(format!("it ran for over {} s", Self::TIME.as_secs()));
                }
                _ => {}
            }
        };
        let text = excerpt.lock().expect("nothing panics while holding it").text();
        match (text.strip_prefix(READY), ending) {
            (Some(text), None) => Ok(text.into()),
            (Some(text), Some(why)) => Ok(format!("{text}\n[stopped: {why}]")),
            (None, why) => {
                Err(Error::failed(format!("Python did not start: {}", why.unwrap_or(text))))
            }
        }
    }
}

impl Excerpt {
    const HALF: usize = Interpreter::OUTPUT / 2;

    fn add(&mut self, more: &[u8]) {
        self.bytes.extend_from_slice(more);
        if let Some(excess) = self.bytes.len().checked_sub(Interpreter::OUTPUT) {
            self.left_out += self.bytes.drain(Self::HALF..Self::HALF + excess).len();
        }
    }

    fn text(&self) -> String {
        if self.left_out == 0 {
            return String::from_utf8_lossy(&self.bytes).into();
        }
        let [start, end] =
            <[_; 2]>::from(self.bytes.split_at(Self::HALF)).map(String::from_utf8_lossy);
        format!("{start}\n[{} bytes left out]\n{end}", self.left_out)
    }
}
