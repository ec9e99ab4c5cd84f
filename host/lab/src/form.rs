//! The fields of a form, and the plugins that they name.

use std::collections::BTreeMap;
use std::str::FromStr;

use maud::{Markup, html};
use sealab_registry::{Kind, Listing, Plugin, Registry};
use sealab_sdk::{Error, Operation, Result};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Fields(BTreeMap<String, String>);

impl Fields {
    /// A field that is absent is empty.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |text| text.trim())
    }

    pub fn has(&self, name: &str) -> bool {
        !self.text(name).is_empty()
    }

    pub fn whole<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let wrong = |_| Error::invalid(format!("`{name}` must be a whole number, from 0 up"));
        self.has(name).then(|| self.text(name).parse().map_err(wrong)).transpose()
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        self.has(name).then(|| number(name, self.text(name))).transpose()
    }

    /// By its registered name alone, with the options in a field of their own.
    pub fn plugin(&self, registry: &Registry, kind: Kind) -> Result<Plugin> {
        let (name, options) =
            (self.text(kind.name()), self.text(&format!("{}_options", kind.name())));
        registry.open_registered(kind, format!("{name}:{options}").trim_end_matches(':'))
    }
}

pub fn number(name: &str, text: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| {
        Error::invalid(format!("`{name}` must be a number, as in 2.5, and not `{}`", text.trim()))
    })
}

/// A choice among the installed plugins of a kind, with the chosen one's description.
pub fn menu(listings: &[Listing], kind: Kind, title: &str, usual: &str) -> Markup {
    let manifests = || {
        listings
            .iter()
            .map(|listing| &listing.manifest)
            .filter(|own| own.kind == kind && own.can(Operation::Track))
    };
    html! {
        div.field {
            label for=(kind.name()) { (title) }
            select id=(kind.name()) name=(kind.name()) {
                @for own in manifests() {
                    option value=(own.name) selected[own.name == usual] data-about=(own.description) {
                        (own.name) @if own.stand_in { " [stand-in]" }
                    }
                }
            }
            small { @for own in manifests().filter(|own| own.name == usual) { (own.description) } }
        }
    }
}

pub fn options(kind: Kind, example: &str) -> Markup {
    input(&format!("{}_options", kind.name()), &format!("Options of the {}", kind.name()), example)
}

pub fn input(name: &str, title: &str, placeholder: &str) -> Markup {
    html! { label.field { (title) input name=(name) placeholder=(placeholder) autocomplete="off" autocapitalize="off" spellcheck="false"; } }
}

/// Where a script says why a form was refused.
pub fn complaint() -> Markup {
    html! { p.complaint role="alert" {} }
}
