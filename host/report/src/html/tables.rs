//! The tables of a study's page.

use maud::{Markup, html};
use sealab_statistics::Estimate;
use sealab_statistics::{percent, rounded};
use sealab_study::Protocol;

use crate::{Cell, Counts, Summary};

pub(super) fn hypotheses(summary: &Summary) -> Markup {
    table(
        &["", "Claim and rules", "Answer"],
        &["Estimate"],
        "A rule holds if its whole 95% interval is where it says, and fails if none of it is. \
        A hypothesis is confirmed if all its rules hold, and refuted if one fails.",
        html! {
            @for verdict in &summary.hypotheses {
                tbody {
                    tr { td { b { (verdict.name) } } td { (verdict.claim) } td class=(verdict.answer.word()) { (verdict.answer.word()) } td {} }
                    @for ruling in &verdict.rules {
                        tr { td {} td colspan="2" { small { (ruling.rule) } } td.number { (inline(ruling.estimate)) } }
                    }
                }
            }
        },
    )
}

pub(super) fn leaderboard(summary: &Summary) -> Markup {
    let columns = [
        "Mean error",
        "Median error",
        "Pass",
        "Coverage",
        "Interval score",
        "Forfeit",
        "Fault",
        "Cost",
    ];
    let standings = table(
        &["", "Scientist"],
        &columns,
        "Over all sensors, on the worlds that every scientist has played. \
        A forfeit has the worst error, 1.",
        html! {
            @for standing in &summary.leaderboard {
                tbody { tr {
                    td { (standing.rank.map_or("–".into(), |rank| rank.to_string())) }
                    td.name {
                        (standing.scientist)
                        @for tag in standing.tags() { " " span.tag { (tag) } }
                        @if !standing.within_noise_of.is_empty() { small { "within noise of " @if standing.within_noise_of.len() > 2 && standing.within_noise_of.len() + 1 == summary.leaderboard.len() { "all others" } @else { (standing.within_noise_of.join(", ")) } } }
                    }
                    (stacked(Some(standing.mean_error)))
                    @let Counts { forfeit, fault, .. } = standing.counts;
                    @for cell in [number(standing.median_error), percent(standing.pass, 0), number(standing.coverage), number(standing.interval_score),
                        forfeit.to_string(), fault.to_string(), dollars(standing.usd)] { td.number { (cell) } }
                } }
            }
        },
    );
    let differences = table(
        &["Error of", "less that of", ""],
        &["Mean", "Median"],
        "Paired by world.",
        html! {
            @for pair in &summary.differences {
                tr { td.name { (pair.lower) } td.name { (pair.higher) } td { @if pair.within_noise { "within noise" } }
                    td.number { (inline(pair.mean)) } td.number { (inline(pair.median)) } }
            }
        },
    );
    html! { (standings) @if !summary.differences.is_empty() { details open[summary.differences.len() <= 6] { summary { "Paired differences" } (differences) } } }
}

pub(super) fn cells(cells: &[Cell]) -> Markup {
    let repeats = cells.first().map_or(1, |cell| cell.pass_at.len());
    let many = format!("pass@{repeats}");
    let columns = [
        "Error",
        "Tax",
        "pass@1",
        &many,
        "Coverage",
        "Interval score",
        "Graded / forfeit / fault / planned",
        "Cost",
    ];
    let columns = Vec::from_iter(
        columns
            .into_iter()
            .enumerate()
            .filter(|(index, _)| *index != 3 || repeats > 1)
            .map(|(_, title)| title),
    );
    table(
        &["Scientist", "Sensor"],
        &columns,
        "Error and tax are medians, and the rest means. Below each is its 95% interval.",
        html! {
            @for group in cells.chunk_by(|a, b| (&a.universe, &a.scientist) == (&b.universe, &b.scientist)) {
                tbody { @for (index, cell) in group.iter().enumerate() { tr {
                    td.name { @if index == 0 { (cell.scientist) @if let Some(universe) = &cell.universe { small { (universe) } } } }
                    td { (cell.view()) @if cell.stand_in { " " span.tag { "stand-in" } } }
                    (stacked(Some(cell.error))) (stacked(cell.tax))
                    td.number { (percent(cell.pass_at[0], 0)) }
                    @if repeats > 1 { td.number { (percent(cell.pass_at[repeats - 1], 0)) } }
                    (stacked(Some(cell.coverage))) (stacked(Some(cell.interval_score)))
                    @let Counts { planned, graded, forfeit, fault } = cell.counts;
                    td.number { (graded) " / " (forfeit) " / " (fault) " / " (planned) }
                    td.number { (dollars(cell.usd)) }
                } } }
            }
        },
    )
}

pub(super) fn plugins(protocol: &Protocol) -> Markup {
    table(
        &["Plugin", "Version", "Runs as", "Digest"],
        &[],
        "",
        html! {
            @for kind in [&protocol.universes, &protocol.sensors, &protocol.scientists] {
                tbody { @for entrant in kind { tr {
                    td { (entrant.label) } td { (entrant.identity.version) } td { (entrant.identity.transport) }
                    td { code { (entrant.command.as_ref().map_or(entrant.identity.digest.clone(), |words| words.join(" "))) } }
                } } }
            }
        },
    )
}

fn table(words: &[&str], numbers: &[&str], caption: &str, body: Markup) -> Markup {
    html! {
        figure {
            table { thead { tr { @for title in words { th { (title) } } @for title in numbers { th.number { (title) } } } } (body) }
            figcaption { (caption) }
        }
    }
}

fn stacked(estimate: Option<Estimate>) -> Markup {
    html! { td.number { @if let Some(estimate) = estimate { (number(estimate.value)) small { (interval(estimate)) } } } }
}

fn inline(estimate: Estimate) -> String {
    estimate.to_string().replace('-', "−")
}

fn interval(Estimate { low, high, .. }: Estimate) -> String {
    if low.is_finite() { format!("{} to {}", number(low), number(high)) } else { String::new() }
}

fn number(value: f64) -> String {
    rounded(value, 2).replace('-', "−")
}

fn dollars(usd: f64) -> String {
    if usd == 0.0 { "–".into() } else { format!("${}", rounded(usd, 3)) }
}
