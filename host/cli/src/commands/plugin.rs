//! `sealab plugin`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sealab_authoring::{Check, Language, check, scaffold};
use sealab_registry::{Kind, Listing, Registry};
use sealab_sdk::Result;

use crate::output::{BAD, BOLD, DIM, GOOD, Output, inert};

#[derive(Subcommand)]
pub enum Command {
    /// List the plugins that have a registered name. None of them is run.
    #[command(after_help = "Example:\n  sealab plugin list --json")]
    List,
    /// Make a working plugin, with a test, in a new folder.
    #[command(
        after_help = "Examples:\n  sealab plugin new universe swing\n  sealab plugin new sensor blurry --lang rust"
    )]
    New {
        #[arg(value_parser = one_of(Kind::ALL, Kind::name))]
        kind: Kind,
        /// The folder to make. Its name is the plugin's name.
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// [default: toml for a universe, and otherwise python]
        #[arg(long = "lang", value_name = "LANGUAGE", value_parser = one_of(Language::ALL, Language::name))]
        language: Option<Language>,
    },
    /// Check that a plugin keeps the contract, and that a universe is a fair task.
    #[command(
        after_help = "Examples:\n  sealab plugin check ./swing\n  sealab plugin check noisy_oracle:sigma=1"
    )]
    Check {
        /// A path or a registered name, with any options.
        #[arg(value_name = "PATH")]
        plugin: String,
    },
    /// Install a copy of a plugin under its name.
    #[command(
        after_help = "Examples:\n  sealab plugin add ./swing\n  sealab plugin add https://example.org/swing.git#v1\n  \
        sealab plugin add https://example.org/swing.tar.gz --sha256 HASH"
    )]
    Add {
        /// A path, a git URL, or the https URL of a .tar.gz or a universe file.
        source: String,
        /// The digest that a download must have.
        #[arg(long, value_name = "HASH")]
        sha256: Option<String>,
    },
    /// Remove an installed plugin.
    #[command(after_help = "Example:\n  sealab plugin remove swing")]
    Remove { name: String },
}

impl Command {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        match self {
            Self::List => list(registry, output)?,
            Self::New { kind, folder, language } => {
                let made = scaffold(kind, language, &folder, &registry.home)?;
                let steps: String =
                    made.next.iter().map(|step| format!("\n  {}", inert(step))).collect();
                output.result(&made, || {
                    format!(
                        "made the {} `{}`; edit {}, then:{steps}",
                        kind.name(),
                        made.name,
                        inert(made.source.display())
                    )
                })?;
            }
            Self::Check { plugin } => {
                let mut sound = true;
                check(registry, &plugin, &mut |check| {
                    sound &= check.ok;
                    output.result(&check, || describe(&check))
                })?;
                return Ok(super::exit_code(sound));
            }
            Self::Add { source, sha256 } => {
                announce("added", &registry.add(&source, sha256.as_deref())?, output)?
            }
            Self::Remove { name } => announce("removed", &registry.remove(&name)?, output)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(registry: &Registry, output: &Output) -> Result<()> {
    let listings = registry.list()?;
    let width = listings.iter().map(|listing| listing.manifest.name.len()).max().unwrap_or(0);
    for of_kind in listings.chunk_by(|a, b| a.manifest.kind == b.manifest.kind) {
        output.text(format!("{BOLD}{}s{BOLD:#}", of_kind[0].manifest.kind.name()))?;
        for listing in of_kind {
            let (manifest, installed) = (&listing.manifest, listing.source.is_some());
            let tags = [
                (installed, listing.transport.name()),
                (installed && listing.trusted, "trusted"),
                (manifest.stand_in, "stand-in"),
            ];
            let tags: String = tags
                .iter()
                .filter(|(shown, _)| *shown)
                .map(|(_, tag)| format!(" {DIM}[{tag}]{DIM:#}"))
                .collect();
            let description = inert(&manifest.description).replace('\n', " ");
            output
                .result(listing, || format!("  {:width$}  {description}{tags}", manifest.name))?;
        }
    }
    Ok(())
}

fn announce(verb: &str, listing: &Listing, output: &Output) -> Result<()> {
    let Listing { manifest, transport, digest, .. } = listing;
    output.result(listing, || {
        format!(
            "{verb} the {} `{}` ({}), digest {digest}",
            manifest.kind.name(),
            manifest.name,
            transport.name()
        )
    })
}

fn describe(check: &Check) -> String {
    let detail = inert(&check.detail).replace('\n', "\n        ");
    match check.ok {
        true => format!("{GOOD}ok{GOOD:#}      {:22} {DIM}{detail}{DIM:#}", check.check),
        false => format!("{BAD}FAILED{BAD:#}  {:22} {detail}", check.check),
    }
}

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |text: String| {
        all.into_iter().find(|value| name(*value) == text).expect("clap checked the name")
    };
    PossibleValuesParser::new(all.map(name)).map(find)
}
