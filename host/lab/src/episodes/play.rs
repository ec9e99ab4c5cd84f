//! The Play page: a person is the scientist, and `discoverer` then plays the same world.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::{Form, Json};
use maud::{Markup, html};
use sealab_driver::{Player, Report, Session, Setup};
use sealab_episode::Input;
use sealab_registry::{Kind, random_seed};
use sealab_sdk::{Error, Result};
use sealab_statistics::rounded;
use tokio::sync::oneshot;

use super::broadcast::{Broadcast, laws, sides};
use super::choice;
use super::game::Game;
use crate::Lab;
use crate::form::{Fields, complaint};
use crate::jobs::Job;
use crate::layout::{Page, outline};
use crate::reply::{Answer, Patch, Refusal, Reply, blocking};

const RIVAL: &str = "discoverer";
const SECONDS: f64 = 3600.0;
const TICK: Duration = Duration::from_millis(100);
const OUTLINE: [(&str, &str); 4] = [
    ("Experiment", "Set the controls, up to six times, and see what the sensor reports."),
    ("Guess", "Type a law. The lab fits its constants, and shows you what it leaves unexplained."),
    ("Seal", "Commit to it before the tests are run."),
    ("Be graded", "The discoverer plays the same world, and then the law is revealed."),
];

pub type Mailbox = SyncSender<Move>;

pub struct Move {
    action: String,
    fields: Fields,
    done: oneshot::Sender<Result<()>>,
}

pub async fn page(
    State(lab): State<&'static Lab>,
    Query(query): Query<Fields>,
) -> Result<Html<String>, Refusal> {
    let listings = lab.terms.registry.list()?;
    Ok(Page::Play.show(html! {
        h1 { "Be the scientist" }
        form.card action="/lab/play" method="post" {
            div.fields { (choice::menus(&listings, "tethered_block")) }
            details { summary { "More options" } div.fields { (choice::more()) } }
            div.actions { button.primary { "Open a new world" } }
            (complaint())
        }
        (Page::Play.stage(lab, &query, outline(&OUTLINE)))
    }))
}

pub async fn start(State(lab): State<&'static Lab>, Form(fields): Form<Fields>) -> Answer {
    let place = lab.jobs.place(Page::Play)?;
    blocking(move || {
        let mut own = choice::setup(lab, &fields, Player::Person)?;
        own.limits.time = SECONDS;
        let mut rival = own.clone();
        rival.scientist = lab.terms.registry.open_registered(Kind::Scientist, RIVAL)?.into();
        let setups = [own, rival];
        if let Some(question) = choice::question(lab, &fields, &setups)? {
            return Ok(Json(Reply::Ask(question)));
        }
        lab.jobs.start(place, Page::Play, fields.text("universe").into(), move |job| {
            host(lab, job, &setups)
        })
    })
    .await
}

/// Answers when the move has been made. What it shows goes to the feed.
pub async fn act(
    State(lab): State<&'static Lab>,
    Path((job, action)): Path<(String, String)>,
    Form(fields): Form<Fields>,
) -> Answer {
    let (job, (done, result)) = (lab.jobs.find(&job)?, oneshot::channel());
    let busy = || {
        Refusal(
            StatusCode::CONFLICT,
            Error::invalid("this game is over, or is busy with another move"),
        )
    };
    job.player
        .get()
        .ok_or_else(busy)?
        .try_send(Move { action, fields, done })
        .map_err(|_| busy())?;
    result.await.map_err(|_| busy())??;
    Ok(Json(Reply::Patches(Vec::new())))
}

fn host(lab: &Lab, job: &Job, [own, rival]: &[Setup; 2]) -> Result<()> {
    // A world of the player's choice could be one whose reveal is stored.
    let (seed, (mailbox, moves)) = (random_seed()?, sync_channel(1));
    job.player.get_or_init(|| mailbox);
    job.show(Patch::append(
        "#stage",
        html! { div #outcome {} div.table { div #desk {} (sides(2)) } },
    ));
    let first = Broadcast::new(job, 0, own, seed);
    let report = serve(job, Session::open(own, seed, &first)?, moves);
    job.show(Patch::fill("#desk", html! {}));
    let report = report?;
    if let Some(rivals) =
        first.conclude(lab, &report, Some(rival), "The discoverer is playing the same world")?
    {
        job.show(Patch::fill("#outcome", result(&report, &rivals)));
    }
    Ok(())
}

fn serve(job: &Job, session: Session<'_>, moves: Receiver<Move>) -> Result<Report> {
    let game = Game::new(job, session);
    job.say("Your move");
    let _ = game.lay_out();
    while !game.is_over() {
        match moves.recv_timeout(TICK) {
            Ok(Move { action, fields, done }) => drop(done.send(game.act(&action, &fields))),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    game.into_session().finish(Input::Forfeit("the player left without a seal".into()))
}

fn result(report: &Report, rival: &Report) -> Markup {
    html! {
        @if let Some((own, rival)) = report.grade().zip(rival.grade()) {
            div.card.outcome {
                dl.figures {
                    div.main { dt { "Your error" } dd { (rounded(own.error, 2)) } }
                    div { dt { "The discoverer's" } dd { (rounded(rival.error, 2)) } }
                }
                p {
                    @if own.pass { "You pass" } @else { "You do not pass, which takes an error below 0.05" }
                    @if own.error < rival.error { ". You beat the discoverer." } @else { ". The discoverer came closer." }
                }
                (laws(report))
            }
        }
    }
}
