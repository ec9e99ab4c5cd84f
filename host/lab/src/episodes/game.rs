//! A player's moves, each made through the same `Lab` that any scientist has.

use std::cell::RefCell;
use std::collections::BTreeMap;

use maud::{Markup, html};
use sealab_driver::Session;
use sealab_measure::Quantity;
use sealab_report::residuals;
use sealab_sdk::law::{Fit, Source, Unknown, names};
use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{
    Batch, Brief, Control, Error, Experiment, Lab, Result, Seal, Theory, Weighted, forecast,
};
use sealab_statistics::rounded;

use crate::form::{Fields, complaint, input, number};
use crate::jobs::Job;
use crate::reply::Patch;

/// How many settings of its first control a static universe's form suggests.
const SUGGESTED: usize = 8;

pub struct Game<'a> {
    job: &'a Job,
    session: RefCell<Session<'a>>,
}

struct Fitted {
    theory: Theory,
    unknowns: BTreeMap<String, Unknown>,
    fit: Fit,
}

impl Host for Game<'_> {
    fn call(&self, call: Call) -> Result<Reply> {
        self.session.borrow_mut().call(call)
    }
}

impl<'a> Game<'a> {
    pub fn new(job: &'a Job, session: Session<'a>) -> Self {
        Self { job, session: session.into() }
    }

    pub fn is_over(&self) -> bool {
        self.session.borrow().is_due()
    }

    pub fn into_session(self) -> Session<'a> {
        self.session.into_inner()
    }

    pub fn lay_out(&self) -> Result<()> {
        let brief = Lab(self).brief()?;
        self.job.show(Patch::fill("#desk", desk(&format!("/lab/play/{}", self.job.id), &brief)));
        Ok(())
    }

    pub fn act(&self, action: &str, fields: &Fields) -> Result<()> {
        match action {
            "experiment" => self.experiment(fields),
            "fit" => self.show_fit(fields),
            "seal" => self.seal(fields),
            _ => Err(Error::invalid("the moves are `experiment`, `fit` and `seal`")),
        }
    }

    fn experiment(&self, fields: &Fields) -> Result<()> {
        let (lab, mut columns) = (Lab(self), BTreeMap::new());
        let brief = lab.brief()?;
        for name in brief.controls.keys() {
            let values =
                fields.text(&field(name)).split([',', ' ']).filter(|text| !text.is_empty());
            let values: Vec<f64> = values.map(|text| number(name, text)).collect::<Result<_>>()?;
            columns.extend((!values.is_empty()).then(|| (name.clone(), values)));
        }
        let rows = columns.values().map(Vec::len).max().unwrap_or(0);
        let experiment = match brief.is_static {
            true => Experiment::at_settings(
                columns
                    .into_iter()
                    .map(|(name, own)| {
                        (name, if own.len() == 1 { own.repeat(rows) } else { own }.into())
                    })
                    .collect(),
            ),
            false => Experiment {
                controls: columns.into_iter().map(|(name, own)| (name, own[0])).collect(),
                seconds: fields.number("seconds")?,
                ..Experiment::default()
            },
        };
        // A person's slip costs no turn.
        brief.trial(&experiment)?;
        let left = brief.limits.experiments - lab.measurements()?.len();
        let left = left.checked_sub(1).ok_or_else(|| {
            Error::invalid("no experiments are left").hint("fit a law, and seal it")
        })?;
        lab.experiment(experiment)?;
        self.job.show(Patch::fill("#left", html! { (left) " left" }));
        Ok(())
    }

    /// Any name that is neither assigned nor a control is a constant.
    fn fit(&self, fields: &Fields) -> Result<Fitted> {
        let lab = Lab(self);
        if lab.measurements()?.is_empty() {
            return Err(
                Error::invalid("there is nothing to fit yet").hint("run an experiment first")
            );
        }
        let (brief, theory) = (
            lab.brief()?,
            Theory { law: fields.text("law").into(), start: fields.text("start").into() },
        );
        let free =
            names(&[Source::new("law", &theory.law), Source::new("start", &theory.start)])?.free;
        let constants = free
            .into_iter()
            .filter(|name| !brief.controls.contains_key(name) && !brief.observe.contains(name));
        let mut unknowns = BTreeMap::from_iter(constants.map(|name| (name, Unknown::default())));
        for guess in fields.text("guesses").split([',', ';']).filter(|own| !own.trim().is_empty()) {
            let (name, value) = guess
                .split_once('=')
                .ok_or_else(|| Error::invalid("write guesses as `k = 9, c = 0.5`"))?;
            let unknown = Error::unknown("constant", name.trim(), unknowns.keys());
            unknowns.get_mut(name.trim()).ok_or(unknown)?.guess = Some(number(name.trim(), value)?);
        }
        Ok(Fitted { fit: lab.fit(theory.clone(), unknowns.clone(), None)?, theory, unknowns })
    }

    fn show_fit(&self, fields: &Fields) -> Result<()> {
        // A page that is loaded again gets its law back.
        self.job.show(Patch::fill("#law", html! { (fields.text("law")) }));
        self.job.show(Patch::fill("#fitted", html! {}));
        let (Fitted { theory, fit, .. }, measurements) =
            (self.fit(fields)?, Lab(self).measurements()?);
        let batch = Batch::exact(
            fit.constants.clone(),
            measurements.iter().map(|own| own.trial.clone()).collect(),
        );
        let runs = Lab(self).simulate(theory, batch)?.remove(0);
        self.job.show(Patch::fill("#fitted", html! {
            dl.figures {
                div.main { dt { "Rms residual" } dd { (rounded((fit.rss / fit.readings as f64).sqrt(), 3)) } }
                @for (name, value) in &fit.constants {
                    div { dt { code { (name) } } dd { (Quantity { value: *value, stderr: fit.stderr[name].unwrap_or(*value) }.digits()) small { @match fit.stderr[name] { Some(error) => { "± " (rounded(error, 2)) } None => "not fixed by the data" } } } }
                }
            }
            (residuals(&measurements, &runs))
            p.faint { "The readings less your law. A pattern means that something is missing from it." }
        }));
        Ok(())
    }

    fn seal(&self, fields: &Fields) -> Result<()> {
        let (lab, Fitted { theory, unknowns, fit }) = (Lab(self), self.fit(fields)?);
        let trials = lab.questions()?.into_iter().map(|question| question.trial).collect();
        let estimates = fit.predict(
            &|batch: &Batch| lab.simulate(theory.clone(), batch.clone()),
            &unknowns,
            trials,
        )?;
        let forecast = forecast(&[Weighted {
            weight: 1.0,
            degrees_of_freedom: fit.degrees_of_freedom,
            estimates,
        }]);
        lab.seal(Seal { forecast: Some(forecast), ..Seal::of(theory, fit.constants) })
    }
}

fn desk(address: &str, brief: &Brief) -> Markup {
    let started = names(&[Source::new("start", &brief.start)]).unwrap_or_default().assigned;
    let states = started
        .iter()
        .map(|(name, order)| format!("{name}{} = 0\n", "'".repeat(usize::from(*order) + 1)));
    let blank = states.chain(
        brief
            .observe
            .iter()
            .filter(|name| !started.contains_key(*name))
            .map(|name| format!("{name} = 0\n")),
    );
    let (first, control) =
        (&brief.observe[0], brief.controls.keys().next().map_or("t", String::as_str));
    html! {
        form.card action={ (address) "/experiment" } method="post" {
            h2 { "Set the controls" }
            @for (index, (name, control)) in brief.controls.iter().enumerate() {
                @if brief.is_static { (settings(name, control, if index == 0 { SUGGESTED } else { 1 })) } @else { (dial(&field(name), name, control, control.at(0.7))) }
            }
            @if !brief.is_static { (dial("seconds", "duration", &Control { min: 1.0, max: brief.limits.seconds, unit: "s".into() }, brief.limits.seconds)) }
            div.actions { button.primary { "Run the experiment" } span #left .faint { (brief.limits.experiments) " left" } }
            (complaint())
        }
        form.card action={ (address) "/fit" } method="post" {
            h2 { label for="law" { "Your law" } }
            textarea #law name="law" rows="4" required spellcheck="false" autocapitalize="off" { (String::from_iter(blank)) }
            p.faint {
                "Write formulas such as "
                @if brief.is_static { code { (first) " = a * " (control) "^p" } } @else { code { "x'' = b + k * x - c * x'" } ", in which a prime is a rate of change" }
                ". Any new name is a constant, and is fitted. There are " code { "sin exp log sqrt abs sign hypot" } " and more."
            }
            @if !brief.start.trim().is_empty() { p.faint { "Every run starts with:" } pre { (brief.start.trim()) } }
            details {
                summary { "Starting guesses, and states of your own" }
                (input("guesses", "Guesses", "k = 9, c = 0.5"))
                @if !brief.is_static { (input("start", "How your own states start", "w = 0")) }
            }
            div.actions { button.primary { "Fit" } button formaction={ (address) "/seal" } { "Seal, and be graded" } }
            (complaint())
            div #fitted aria-live="polite" {}
        }
    }
}

fn dial(field: &str, name: &str, Control { min, max, unit }: &Control, value: f64) -> Markup {
    let step = 10f64.powf(((max - min) / 100.0).log10().floor());
    let value = rounded(value, 3).parse().unwrap_or(value).clamp(*min, *max);
    html! {
        div.dial {
            label for=(field) { code { (name) } " " span.faint { (unit) } }
            input type="range" min=(min) max=(max) step=(step) value=(value) tabindex="-1" aria-hidden="true";
            input type="number" id=(field) name=(field) min=(min) max=(max) step="any" value=(value) required;
        }
    }
}

fn settings(name: &str, control: &Control, count: usize) -> Markup {
    let values =
        (0..count).map(|index| rounded(control.at((index as f64 + 0.5) / count as f64), 3));
    html! {
        label.field {
            span { code { (name) } span.faint { " from " (control.min) " to " (control.max) " " (control.unit) "; one value, or a list" } }
            input name=(field(name)) value=(Vec::from_iter(values).join(", ")) required;
        }
    }
}

/// A control may have the name of another field.
fn field(control: &str) -> String {
    format!("control-{control}")
}
