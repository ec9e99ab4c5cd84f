//! A study as one page.

mod chosen;
mod figures;
mod tables;

use maud::{Markup, Render, html};
use sealab_sdk::{Error, Result};
use sealab_study::Entrant;

use crate::{Results, Summary};

/// `episode` is the one to replay, in place of a typical one.
pub fn page(results: &Results, summary: &Summary, episode: Option<usize>) -> Result<String> {
    Ok(sealab_charts::page(&summary.name, study_body(results, summary, episode)?))
}

pub fn study_body(results: &Results, summary: &Summary, episode: Option<usize>) -> Result<Markup> {
    let protocol = &results.plan.protocol;
    let mut number = 0;
    let mut figure = |chart: Option<sealab_charts::Figure>, heading: &str, caption: &str| {
        number += usize::from(chart.is_some());
        html! { @if let Some(chart) = chart { h2 { (heading) } figure { (chart) figcaption { b { "Figure " (number) ". " } (caption) } } } }
    };
    Ok(html! {
        h1 { (summary.name) }
        p {
            "A pre-registered sealab study on " (results.plan.worlds()) @if results.plan.worlds() == 1 { " world of " } @else { " worlds of " } (labels(&protocol.universes))
            @if protocol.repeats > 1 { ", each played " (protocol.repeats) " times" }
            ". Episodes: " (summary.counts) "."
            @if summary.fits.planned > 0 { " Reference fits: " (summary.fits) "." }
            @if summary.usd > 0.0 { (format!(" Models cost ${:.4}, of which ${:.4} was for the fits.", summary.usd, summary.fits_usd)) }
        }
        @for caution in summary.cautions() { p.caution { (caution) } }
        (figure(figures::tax(summary), "The perception tax", figures::tax_caption(summary)))
        @if !summary.hypotheses.is_empty() { h2 { "Hypotheses" } (tables::hypotheses(summary)) }
        h2 { "Leaderboard" }
        (tables::leaderboard(summary))
        (figure(figures::decomposition(summary), "Where the error comes from", figures::DECOMPOSITION))
        (figure(figures::calibration(summary), "Calibration", figures::CALIBRATION))
        h2 { "Every cell" }
        (tables::cells(&summary.pooled))
        @if summary.cells.len() > summary.pooled.len() { details { summary { "By universe" } (tables::cells(&summary.cells)) } }
        (chosen::section(results, episode)?)
        h2 { "Protocol" }
        p { "It was locked before the first episode, under the hash " code { (summary.protocol) } "." }
        @if let Some(key) = &summary.key {
            p { "Its worlds follow from the key " code { (key) } ", to which the protocol committed. With the study's folder, "
                code { "sealab verify" } " checks every episode." }
        }
        (tables::plugins(protocol))
    })
}

/// The tax against the camera level, as an SVG file.
pub fn main_figure(summary: &Summary) -> Result<String> {
    let figure =
        figures::tax(summary).ok_or_else(|| Error::invalid("the study has no results to draw"))?;
    Ok(FIGURE_OPENING.to_owned() + &figure.render().into_string())
}

pub const FIGURE_OPENING: &str = "<!-- sealab -->";

fn labels(entrants: &[Entrant]) -> Markup {
    html! { @for (index, entrant) in entrants.iter().enumerate() { @if index > 0 { ", " } code { (entrant.label) } } }
}
