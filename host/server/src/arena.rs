//! The episodes that agents have open, each behind a handle that cannot be guessed.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sealab_driver::{Report, Session, Setup, Watcher};
use sealab_episode::{Grade, Input};
use sealab_registry::random_seed;
use sealab_sdk::protocol::Call;
use sealab_sdk::{Error, Result, Tool, Value, json};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{lock, new_handle};

const EXPIRY_TICK: Duration = Duration::from_millis(500);
/// How long a trainer has to fetch the reward of an episode that is over.
const KEPT: Duration = Duration::from_secs(3600);

/// Is told of each episode that ends, and of each that could not be opened or written.
type Reporter = Box<dyn Fn(Result<&Report>) + Send + Sync>;

/// What the operator has settled, beside the setup.
pub struct Terms {
    /// Worlds to be played once each, in order. Without them each is drawn at random.
    pub seeds: Option<RangeInclusive<u64>>,
    pub max_open: usize,
    pub report: Reporter,
}

pub struct Arena {
    pub setup: Setup,
    pub(crate) tools: Vec<Tool>,
    pub(crate) brief: Value,
    report: Reporter,
    seeds: Mutex<Option<RangeInclusive<u64>>>,
    episodes: Mutex<HashMap<String, Arc<Episode>>>,
    places: Semaphore,
    /// Scripts have their own, so that slow ones cannot hold up quick steps.
    cores: Semaphore,
    script_cores: Semaphore,
    /// Whether worlds open and experiments run too quickly to be worth another thread.
    is_quick: bool,
    stopping: AtomicBool,
}

pub(crate) struct Episode {
    pub handle: String,
    pub seed: u64,
    state: Arc<tokio::sync::Mutex<State>>,
}

#[derive(Default)]
struct State {
    open: Option<Box<(Session<'static>, SemaphorePermit<'static>)>>,
    steps: usize,
    ending: Option<Ending>,
    is_paid: bool,
}

/// All that an agent is told of how its episode went.
#[derive(Clone)]
pub(crate) struct Ending {
    /// `None` after a fault.
    pub reward: Option<f64>,
    pub summary: Value,
    at: Instant,
}

pub(crate) struct Step {
    pub result: Result<Value>,
    pub ending: Option<Ending>,
}

impl Arena {
    /// It lives as long as the program, as its episodes borrow it on many threads.
    pub fn new(setup: Setup, Terms { seeds, max_open, report }: Terms) -> &'static Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Box::leak(Box::new(Self {
            is_quick: setup.is_quick(),
            tools: setup.tools(),
            brief: setup.shown_brief(),
            setup,
            report,
            seeds: Mutex::new(seeds),
            episodes: Mutex::default(),
            places: Semaphore::new(max_open),
            cores: Semaphore::new(cores),
            script_cores: Semaphore::new(cores),
            stopping: AtomicBool::new(false),
        }))
    }

    /// Only a trainer gives a `seed`, or a `handle` of its own.
    pub(crate) async fn open(
        &'static self,
        seed: Option<u64>,
        handle: Option<String>,
    ) -> Result<Arc<Episode>> {
        let full =
            |_| Error::failed("too many episodes are open").hint("end one, or try again later");
        let place = self.places.try_acquire().map_err(full)?;
        let seed = seed.map_or_else(|| self.next_seed(), Ok)?;
        let handle = handle.map_or_else(new_handle, Ok)?;
        let episode = Arc::new(Episode { handle, seed, state: Arc::default() });
        let mut state = episode.state.clone().lock_owned().await;
        // It is listed first, so that it expires even if its caller goes away now.
        let listed =
            lock(&self.episodes).entry(episode.handle.clone()).or_insert(episode.clone()).clone();
        if !Arc::ptr_eq(&listed, &episode) {
            return Ok(listed);
        }
        let open = move || {
            let session =
                Session::open(&self.setup, seed, self).inspect_err(|_| self.forget(&episode));
            // The reason may name the hidden law, so only the operator gets it.
            state.open = Some(Box::new((session.map_err(|error| self.withhold(error))?, place)));
            Ok(episode)
        };
        if self.is_quick { open() } else { self.compute(&self.cores, open).await }
    }

    pub(crate) fn find(&self, handle: &str) -> Option<Arc<Episode>> {
        lock(&self.episodes).get(handle).cloned()
    }

    pub(crate) fn forget(&self, episode: &Episode) {
        lock(&self.episodes).remove(&episode.handle);
    }

    pub(crate) async fn use_tool(
        &'static self,
        episode: &Episode,
        name: String,
        arguments: Value,
    ) -> Step {
        let cores = if name == "run_python" { &self.script_cores } else { &self.cores };
        // The others run an agent's own code or law, which may be slow.
        let is_quick =
            self.is_quick && ["get_brief", "run_experiment", "get_questions"].contains(&&*name);
        let mut state = episode.state.clone().lock_owned().await;
        let step = move || {
            let Some((session, _)) = state.open.as_deref_mut() else {
                return Step {
                    result: Err(Error::closed("the episode is over")),
                    ending: state.ending.clone(),
                };
            };
            let result = session.call(Call::UseTool { name, arguments }).and_then(Value::try_from);
            if session.is_due() {
                self.finish(&mut state, Input::Forfeit(String::new()));
            }
            state.steps += 1;
            let ending = state.ending.clone();
            // A seal is answered with its grade.
            Step {
                result: result.map(|value| {
                    ending
                        .as_ref()
                        .filter(|_| value["sealed"] == true)
                        .map_or(value, |ending| ending.summary.clone())
                }),
                ending,
            }
        };
        if is_quick { step() } else { self.compute(cores, step).await }
    }

    /// Forfeits the episode, unless it is over.
    pub(crate) async fn abandon(&self, episode: &Episode) {
        self.finish(
            &mut *episode.state.lock().await,
            Input::Forfeit("the agent left without a seal".into()),
        );
    }

    pub(crate) async fn end_all(&self, ending: Input) {
        self.places.close();
        for episode in self.listed() {
            self.finish(&mut *episode.state.lock().await, ending.clone());
        }
    }

    /// Makes a fault of every episode that is still open.
    pub(crate) fn cancel(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    /// Forfeits episodes whose time has run out.
    pub(crate) async fn expire_forever(&self) {
        loop {
            tokio::time::sleep(EXPIRY_TICK).await;
            for episode in self.listed() {
                let Ok(mut state) = episode.state.try_lock() else { continue };
                if state.open.as_ref().is_some_and(|open| open.0.is_due()) {
                    self.finish(&mut state, Input::Forfeit(String::new()));
                } else if state.ending.as_ref().is_some_and(|ending| ending.at.elapsed() > KEPT) {
                    self.forget(&episode);
                }
            }
        }
    }

    fn finish(&self, state: &mut State, ending: Input) {
        let Some((session, _place)) = state.open.take().map(|open| *open) else { return };
        let report = session.finish(ending);
        (self.report)(report.as_ref().map_err(Error::clone));
        state.ending = Some(Ending::of(report.ok().as_ref()));
    }

    fn next_seed(&self) -> Result<u64> {
        match &mut *lock(&self.seeds) {
            Some(seeds) => seeds
                .next()
                .ok_or_else(|| Error::closed("all the planned episodes have been played")),
            None => random_seed(),
        }
    }

    fn withhold(&self, error: Error) -> Error {
        (self.report)(Err(error));
        Error::failed("the episode could not be opened; the server's operator was told why")
    }

    fn listed(&self) -> Vec<Arc<Episode>> {
        lock(&self.episodes).values().cloned().collect()
    }

    /// Once begun, the work is finished even if its caller goes away.
    async fn compute<T: Send + 'static>(
        &self,
        cores: &'static Semaphore,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let core = cores.acquire().await;
        let done = tokio::task::spawn_blocking(move || (work(), core).0).await;
        done.expect("an episode's steps do not panic")
    }
}

impl Watcher for Arena {
    fn cancelled(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }
}

impl Episode {
    /// One that is taking a step is not.
    pub fn is_over(&self) -> bool {
        self.state.try_lock().is_ok_and(|state| state.ending.is_some())
    }

    pub async fn steps(&self) -> usize {
        self.state.lock().await.steps
    }

    /// How the episode ended, the first time that this is asked after it has.
    pub async fn collect(&self) -> Option<Ending> {
        let mut state = self.state.lock().await;
        state.ending.clone().filter(|_| !std::mem::replace(&mut state.is_paid, true))
    }
}

impl Ending {
    /// The grade's `constants` are left out, as they would tell the true ones.
    fn of(report: Option<&Report>) -> Self {
        let grade = report.and_then(Report::grade);
        let summary = match grade.zip(report) {
            None => json!({ "outcome": "fault" }),
            Some((
                Grade {
                    outcome,
                    error,
                    pass,
                    stretch_error,
                    strict,
                    coverage,
                    interval_score,
                    reward,
                    ..
                },
                report,
            )) => json!({
                "outcome": outcome, "error": error, "pass": pass, "stretch_error": stretch_error, "strict": strict,
                "coverage": coverage, "interval_score": interval_score, "reward": reward, "head": report.head,
            }),
        };
        Self { reward: grade.map(|grade| grade.reward), summary, at: Instant::now() }
    }
}
