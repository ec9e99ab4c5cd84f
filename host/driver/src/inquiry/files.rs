//! The files that a problem may read: those that its user typed, and those that these name.

use std::path::Path;

use sealab_registry::{Kind, read_text};
use sealab_sdk::{Blueprint, Column, Error, Result};
use sealab_table::{Options, Table};

use super::clerk::Clerk;
use crate::LoadedUniverse;

impl Clerk<'_> {
    /// Any other path would let a stranger's problem read or run any file.
    pub(super) fn given_path<'b>(&self, path: &'b str) -> Result<&'b Path> {
        let is_quoted = |(folder, text): &(std::path::PathBuf, String)| {
            let names = [
                Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str),
                Some(path).filter(|own| own.starts_with('/')),
            ];
            let quotes = |name: &str| {
                ['"', '\''].iter().any(|mark| text.contains(&format!("{mark}{name}{mark}")))
            };
            names.into_iter().flatten().any(quotes)
        };
        (self.inquiry.was_given(path) || self.given_texts.borrow().iter().any(is_quoted))
            .then(|| Path::new(path))
            .ok_or_else(|| Error::invalid(format!("`{path}` is none of its arguments")))
    }

    pub(super) fn text(&self, path: &str) -> Result<String> {
        let text = read_text(self.given_path(path)?)?;
        if self.inquiry.was_given(path) {
            self.given_texts.borrow_mut().push((Path::new(path).with_file_name(""), text.clone()));
        }
        Ok(text)
    }

    pub(super) fn table(&self, path: &str) -> Result<Vec<Column>> {
        // Its hints name options that a problem does not have.
        let unhinted = |error| Error { hint: None, ..error };
        let options = Options { numbered: true, ..Options::default() };
        let table = Table::read(self.given_path(path)?, &options).map_err(unhinted)?;
        let (labels, numbers): (Vec<_>, Vec<_>) =
            table.fields.iter().partition(|field| field.numbers().is_err() && !field.is_numeric());
        let left_out = labels
            .iter()
            .map(|field| format!("the column `{}` holds text, and is left out", field.name));
        for note in table.notes.iter().cloned().chain(left_out) {
            self.inquiry.watcher.remarked(&format!("{}: {note}", table.label));
        }
        let columns = numbers.iter().map(|field| field.numbers().cloned());
        columns.collect::<Result<_>>().map_err(|error| unhinted(error.within(&table.label)))
    }

    /// Those that are named, or else every registered file. Each must have a table for this problem.
    pub(super) fn universes(&self, names: Vec<String>) -> Result<Vec<Blueprint>> {
        let problem = &self.inquiry.problem.package.manifest.name;
        let is_for_it = |blueprint: &Blueprint| blueprint.problems.contains_key(problem);
        let read = |name: &String| {
            LoadedUniverse::new(self.open(Kind::Universe, name)?).map(|own| own.blueprint)
        };
        if names.is_empty() {
            let listings = self.inquiry.registry.list()?;
            let files =
                listings.iter().filter(|own| own.transport == sealab_registry::Transport::File);
            return files
                .map(|own| read(&own.manifest.name))
                .filter(|own| own.as_ref().map_or(true, is_for_it))
                .collect();
        }
        let lacks =
            |name| Error::invalid(format!("the universe `{name}` has no `[problems.{problem}]`"));
        names
            .iter()
            .map(|name| Some(read(name)?).filter(is_for_it).ok_or_else(|| lacks(name)))
            .collect()
    }
}
