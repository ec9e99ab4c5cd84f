//! A study's figures, for a terminal.

use sealab_report::{Answer, Cell, Standing, Summary};

use crate::output::{BAD, BOLD, DIM, GOOD, columns, indented, inert, percent, rounded};

pub fn estimate(estimate: &sealab_study::Estimate) -> String {
    let sealab_study::Estimate {
        worlds,
        planned,
        fits,
        clips,
        sam_usd,
        model_usd,
        unpriced,
        max_usd,
    } = estimate;
    let mut lines = vec![format!(
        "{planned} episodes and {fits} fits, on {worlds} worlds; at most {clips} clips"
    )];
    lines.extend((*sam_usd > 0.0).then(|| format!("SAM: up to ${sam_usd:.2}")));
    lines.extend((*model_usd > 0.0).then(|| {
        format!("language models: about ${model_usd:.2}, at 15 calls of 22,000 tokens an episode")
    }));
    lines.extend(unpriced.iter().map(|label| {
        format!("`{}` calls models, but has no `model` option to price it by", inert(label))
    }));
    lines.push(match (lines.len(), sam_usd + model_usd > *max_usd) {
        (1, _) => "it costs nothing".into(),
        (_, false) => format!("the cap is ${max_usd}"),
        (_, true) => format!("the cap of ${max_usd} may stop it; `max_usd` raises that"),
    });
    lines.join("\n")
}

pub fn summary(summary: &Summary) -> String {
    let mut parts = vec![format!("{BOLD}{}{BOLD:#}: {}", inert(&summary.name), summary.counts)];
    if summary.fits.planned > 0 {
        parts[0] += &format!("\nreference fits: {}", summary.fits);
    }
    if summary.usd > 0.0 {
        parts[0] += &format!(
            "\nmodels: ${:.4}, of which ${:.4} for the fits",
            summary.usd, summary.fits_usd
        );
    }
    parts.extend(summary.cautions().iter().map(|caution| format!("{BAD}{caution}{BAD:#}")));
    parts.extend(summary.pooled.chunk_by(|a, b| a.scientist == b.scientist).map(cells));
    parts.extend((!summary.leaderboard.is_empty()).then(|| leaderboard(&summary.leaderboard)));
    for verdict in &summary.hypotheses {
        let style = match verdict.answer {
            Answer::Confirmed => GOOD,
            Answer::Refuted => BAD,
            _ => DIM,
        };
        let rules = verdict.rules.iter().map(|ruling| {
            format!("\n{}", indented(&inert(format!("{} Found: {}", ruling.rule, ruling.estimate))))
        });
        let (name, word) = (inert(&verdict.name), verdict.answer.word());
        parts.push(format!(
            "{BOLD}{name}{BOLD:#} {style}{word}{style:#}: {}{}",
            inert(&verdict.claim),
            String::from_iter(rules)
        ));
    }
    let key =
        summary.key.as_ref().map(|key| format!("\nkey      {}", inert(key))).unwrap_or_default();
    parts.push(format!("{DIM}protocol {}{key}{DIM:#}", summary.protocol));
    parts.join("\n\n")
}

fn cells(cells: &[Cell]) -> String {
    let repeats = cells[0].pass_at.len();
    let heading = format!(
        "sensor|median error (95%)|tax|pass@1|pass@{repeats}|coverage|measurement|design|reasoning|forfeit|fault"
    );
    let row = |cell: &Cell| {
        let terms = cell.decomposition.as_ref().map(|parts| {
            [&parts.measurement, &parts.design, &parts.reasoning].map(|term| number(term.mean))
        });
        let mut row = vec![
            cell.view() + if cell.stand_in { " (stand-in)" } else { "" },
            cell.error.to_string(),
        ];
        row.push(cell.tax.map(|tax| number(tax.value)).unwrap_or_default());
        row.extend([
            percent(cell.pass_at[0], 0),
            if repeats > 1 { percent(cell.pass_at[repeats - 1], 0) } else { String::new() },
        ]);
        row.push(number(cell.coverage.value));
        row.extend(terms.unwrap_or_default());
        row.extend([cell.counts.forfeit, cell.counts.fault].map(unless_none));
        row
    };
    format!(
        "{BOLD}{}{BOLD:#}\n{}",
        inert(&cells[0].scientist),
        columns(&heading, cells.iter().map(row).collect())
    )
}

fn leaderboard(standings: &[Standing]) -> String {
    let row = |own: &Standing| {
        let rank = own.rank.map_or("-".into(), |rank| rank.to_string());
        let mut row = vec![
            format!("{rank} {}", own.scientist),
            own.mean_error.to_string(),
            number(own.median_error),
            percent(own.pass, 0),
        ];
        row.extend([own.coverage, own.interval_score].map(number));
        row.extend([own.counts.forfeit, own.counts.fault].map(unless_none));
        row.push(if own.usd > 0.0 { format!("${:.4}", own.usd) } else { String::new() });
        row
    };
    let remarks = standings.iter().filter_map(|own| {
        let noise = (!own.within_noise_of.is_empty())
            .then(|| format!("within noise of {}", own.within_noise_of.join(", ")));
        let remarks = Vec::from_iter(own.tags().map(String::from).chain(noise));
        (!remarks.is_empty()).then(|| {
            format!("\n{}", indented(&inert(format!("{}: {}", own.scientist, remarks.join("; ")))))
        })
    });
    let heading =
        "scientist|mean error (95%)|median|pass|coverage|interval score|forfeit|fault|cost";
    format!(
        "{BOLD}Leaderboard{BOLD:#}\n{}{DIM}{}{DIM:#}",
        columns(heading, standings.iter().map(row).collect()),
        String::from_iter(remarks)
    )
}

fn number(value: f64) -> String {
    rounded(value, 2)
}

/// A column of none is left out.
fn unless_none(count: usize) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}
