//! Work that outlasts a request, and the feed by which a page follows it.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use maud::html;
use sealab_driver::Watcher;
use sealab_sdk::{Error, Result, Value, json};
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::episodes::{Screen, play};
use crate::form::Fields;
use crate::layout::Page;
use crate::reply::{Answer, Patch, Refusal, Reply, spoken};
use crate::{Lab, lock, new_handle};

/// Of runs, measurements and uploads: how many may be unfinished, and how many of those at work.
const MAX_QUEUED: usize = 8;
const MAX_WORKING: usize = 2;
/// Games mostly wait for their players, so they do not queue.
const MAX_GAMES: usize = 16;
/// How many finished jobs can still be followed.
const KEPT: usize = 32;
const LONGEST_POLL: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(20);
const TIME_TO_CLOSE: Duration = Duration::from_secs(10);

pub struct Jobs {
    all: Mutex<VecDeque<Arc<Job>>>,
    queue: Semaphore,
    games: Semaphore,
    workers: Semaphore,
}

pub struct Job {
    pub id: String,
    pub title: String,
    page: Page,
    cancelled: AtomicBool,
    feed: watch::Sender<Feed>,
    /// Its episodes, whose ledgers no page shows until it has ended.
    pub screens: Mutex<Vec<Screen>>,
    pub player: OnceLock<play::Mailbox>,
    pub table: OnceLock<String>,
}

#[derive(Default)]
struct Feed {
    patches: Vec<Patch>,
    status: String,
    /// Counts every change, of the status too.
    version: usize,
    done: bool,
}

impl Default for Jobs {
    fn default() -> Self {
        let [queue, games, workers] = [MAX_QUEUED, MAX_GAMES, MAX_WORKING].map(Semaphore::new);
        Self { all: Mutex::default(), queue, games, workers }
    }
}

impl Jobs {
    /// A place in the queue, which is taken before any work is done for a request.
    pub fn place(&'static self, page: Page) -> Result<SemaphorePermit<'static>, Refusal> {
        let (places, full) = match page {
            Page::Play => (&self.games, format!("{MAX_GAMES} games are open already")),
            _ => (&self.queue, format!("the queue is full, with {MAX_QUEUED} jobs")),
        };
        let refusal = || Error::failed(full).hint("wait for one to end, or cancel one");
        places.try_acquire().map_err(|_| Refusal(StatusCode::TOO_MANY_REQUESTS, refusal()))
    }

    /// Does the work on a thread of its own, when its turn comes.
    pub fn start(
        &'static self,
        place: SemaphorePermit<'static>,
        page: Page,
        title: String,
        work: impl FnOnce(&Job) -> Result<()> + Send + 'static,
    ) -> Answer {
        let (cancelled, feed, screens, player, table) = Default::default();
        let job = Arc::new(Job {
            id: new_handle()?,
            title,
            page,
            cancelled,
            feed,
            screens,
            player,
            table,
        });
        let mut all = lock(&self.all);
        if all.iter().filter(|own| own.is_done()).count() > KEPT {
            let oldest = all.iter().position(|own| own.is_done());
            all.remove(oldest.expect("some are done"));
        }
        all.push_back(job.clone());
        let (id, runtime) = (job.id.clone(), tokio::runtime::Handle::current());
        std::thread::spawn(move || {
            let _turn = (page != Page::Play).then(|| runtime.block_on(self.turn(&job)));
            let worked = catch_unwind(AssertUnwindSafe(|| job.check().and_then(|()| work(&job))));
            drop(place);
            job.end(worked.unwrap_or_else(|_| Err(Error::failed("the lab crashed on this job"))));
        });
        Ok(Json(Reply::Job(id)))
    }

    pub fn find(&self, id: &str) -> Result<Arc<Job>, Refusal> {
        lock(&self.all).iter().find(|job| job.id == id).cloned().ok_or(Refusal::gone("job"))
    }

    pub fn open_on(&self, page: Page) -> Vec<Arc<Job>> {
        lock(&self.all).iter().filter(|job| job.page == page && !job.is_done()).cloned().collect()
    }

    /// The commitments of the episodes that await their own seals, or their twins'.
    pub fn withheld(&self) -> Vec<String> {
        let held = |job: &Arc<Job>| {
            Vec::from_iter(
                lock(&job.screens)
                    .iter()
                    .filter(|own| own.is_withheld)
                    .map(|own| own.commitment.clone()),
            )
        };
        lock(&self.all).iter().filter(|job| !job.is_done()).flat_map(held).collect()
    }

    pub fn close(&self) {
        let (all, began) = (lock(&self.all).clone(), Instant::now());
        all.iter().for_each(|job| job.cancel());
        while !all.iter().all(|job| job.is_done()) && began.elapsed() < TIME_TO_CLOSE {
            std::thread::sleep(TICK);
        }
    }

    /// `None` if the job is cancelled first.
    async fn turn(&self, job: &Job) -> Option<SemaphorePermit<'_>> {
        job.say("Waiting for other jobs");
        let mut feed = job.feed.subscribe();
        tokio::select! {
            turn = self.workers.acquire() => turn.ok(),
            _ = feed.wait_for(|_| job.cancelled()) => None,
        }
    }
}

impl Job {
    pub fn show(&self, patch: Patch) {
        self.change(|feed| feed.patches.push(patch));
    }

    pub fn say(&self, status: &str) {
        self.change(|feed| feed.status = status.into());
    }

    fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.say("Cancelling");
    }

    fn is_done(&self) -> bool {
        self.feed.borrow().done
    }

    fn end(&self, result: Result<()>) {
        let notice = match result {
            _ if self.cancelled() => Some(
                html! { p.notice role="status" { "Cancelled. Nothing unfinished is scored." } },
            ),
            Err(error) => Some(html! { p.complaint role="alert" { (spoken(&error)) } }),
            Ok(()) => None,
        };
        self.change(|feed| {
            feed.patches.extend(notice.map(|notice| Patch::fill("#notice", notice)));
            feed.done = true;
        });
    }

    fn change(&self, change: impl FnOnce(&mut Feed)) {
        self.feed.send_modify(|feed| {
            change(feed);
            feed.version += 1;
        });
    }
}

impl Watcher for Job {
    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

/// Waits for a change since `version`, and gives the patches from `seen` on.
pub async fn feed(
    State(lab): State<&'static Lab>,
    Path(job): Path<String>,
    Query(query): Query<Fields>,
) -> Result<Json<Value>, Refusal> {
    let (mut feed, known) =
        (lab.jobs.find(&job)?.feed.subscribe(), query.whole::<usize>("version")?);
    let _ = tokio::time::timeout(
        LONGEST_POLL,
        feed.wait_for(|feed| feed.done || Some(feed.version) != known),
    )
    .await;
    let Feed { patches, status, version, done } = &*feed.borrow();
    let patches = patches.get(query.whole("seen")?.unwrap_or(0)..).unwrap_or_default();
    Ok(Json(json!({ "patches": patches, "status": status, "version": version, "done": done })))
}

pub async fn cancel(State(lab): State<&'static Lab>, Path(job): Path<String>) -> Answer {
    let job = lab.jobs.find(&job)?;
    if !job.is_done() {
        job.cancel();
    }
    Ok(Json(Reply::Patches(Vec::new())))
}
