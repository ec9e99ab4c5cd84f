//! A measurement, told on one screen.

use sealab_measure::{Findings, Measured, Pendulum, Quantity, Rival, Rows};

use super::source::Read;
use crate::commands::tables::story::{Story, statements};
use crate::output::{BAD, BOLD, DIM, GOOD, count, inert, rounded};

pub fn tell(read: &Read, measured: &Measured) -> String {
    let Measured { findings, rows, .. } = measured;
    let mut story = Story::default();
    story.section(&format!("{}: {}", read.label, count(rows.read, "row")), origin(read, rows));
    let law = statements(measured.law.as_deref().unwrap_or_default());
    story.section("The scientist's law for the first half", law);
    story.section("Forecast of the second half, sealed beforehand", grade(measured));
    let title = format!("From {}: {}", count(rows.fitted, "row"), findings.situation.describe());
    story.section(&title, values(read, findings));
    if let Some(Pendulum { damping_models, period_models, .. }) = &findings.pendulum {
        story.section("Damping, by BIC above the best", rivals(damping_models));
        story.section("Period, by BIC above the best", rivals(period_models));
    }
    let ledger = inert(measured.ledger.display());
    story.section("Ledger", vec![ledger, format!("{DIM}head {}{DIM:#}", measured.head)]);
    story.end()
}

fn origin(read: &Read, rows: &Rows) -> Vec<String> {
    let rest = format!("{} before the release left out", count(rows.before_release, "row"));
    [inert(&read.how)].into_iter().chain((rows.before_release > 0).then_some(rest)).collect()
}

fn grade(measured: &Measured) -> Vec<String> {
    let Measured { rows, error, coverage, .. } = measured;
    let by = match (&measured.scientist, measured.sealed_situation) {
        (Some(scientist), _) => format!("by the law of `{}`", inert(&scientist.name)),
        (_, sealed) => format!("as {}", sealed.unwrap_or(measured.findings.situation).describe()),
    };
    let (style, verdict) = if measured.pass { (GOOD, "pass") } else { (BAD, "fail") };
    vec![
        format!("{} from the {} before them, {by}", count(rows.held_back, "row"), rows.seen),
        format!("error     {}  {style}{verdict}{style:#}", rounded(*error, 3)),
        format!("coverage  {:.0}% of the readings are in their 80% intervals", 100.0 * coverage),
    ]
}

fn values(read: &Read, findings: &Findings) -> Vec<String> {
    let own = read.unit.unwrap_or("units");
    let length = if findings.si { "m" } else { own };
    let line = |name: &str, text: String| format!("{:20}{text}", name.replace('_', " "));
    let quantity = |(name, quantity): &(&str, Quantity)| {
        line(name, format!("{} {}", spelled(quantity), Quantity::unit(name, length)))
    };
    let mut lines = Vec::from_iter(findings.quantities.iter().map(quantity));
    for (name, quantity) in findings.pendulum.iter().flat_map(|pendulum| &pendulum.friction) {
        let unit = match *name {
            "viscous" => "/s".into(),
            "quadratic" => format!("/{}", own.trim_end_matches('s')),
            _ => format!("{own}/s²"),
        };
        lines.push(line(&format!("{name} friction"), format!("{} {unit}", spelled(quantity))));
    }
    if let Some(restitution) = findings.restitution {
        let share = format!("{}, with restitution {restitution:.2}", findings.bounces);
        lines.push(line("bounces", share));
    }
    lines.push(format!("{DIM}rms residual {} {own}{DIM:#}", rounded(findings.rms, 2)));
    lines
}

fn rivals(rivals: &[Rival]) -> Vec<String> {
    let line = |Rival { model, delta_bic }: &Rival| {
        format!("{delta_bic:7.1}  {}", model.replace('_', "-").replace('+', " + "))
    };
    rivals.iter().map(line).collect()
}

fn spelled(quantity: &Quantity) -> String {
    format!("{BOLD}{}{BOLD:#} ± {}", quantity.digits(), rounded(quantity.stderr, 2))
}
