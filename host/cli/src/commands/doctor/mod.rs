//! `sealab doctor`.

mod live;

use std::path::Path;
use std::process::{Command, ExitCode};

use sealab_registry::{Home, find_python, find_sandbox, output_of};
use sealab_sdk::{Error, Result};
use serde::Serialize;

use crate::output::{BAD, DIM, GOOD, Output, inert};

const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Report which optional tools are present, and how to get the rest.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab doctor --json\n  sealab doctor --live spark")]
pub struct Arguments {
    /// Instead, check that this model can chat, call tools and follow a schema, for a few cents.
    #[arg(long, value_name = "MODEL")]
    live: Option<String>,
}

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    present: bool,
    detail: String,
    needed_for: &'static str,
    fix: Option<String>,
}

impl Arguments {
    /// Episodes run without any of them, so what is missing fails nothing.
    pub fn execute(self, home: &Home, output: &Output) -> Result<ExitCode> {
        if let Some(model) = &self.live {
            return live::check(model, home, output);
        }
        let tools = [
            ("ffmpeg", "video files", ffmpeg()),
            ("sandbox", "agents' Python, and process plugins that you do not trust", sandbox()),
            ("python", "Python plugins", python()),
            ("wasm target", "building WebAssembly plugins", wasm_target()),
        ];
        for (name, needed_for, found) in tools {
            let (present, fix) =
                (found.is_ok(), found.as_ref().err().and_then(|error| error.hint.clone()));
            let finding = Finding {
                name,
                present,
                detail: found.unwrap_or_else(|error| error.message),
                needed_for,
                fix,
            };
            output.result(&finding, || match &finding.fix {
                None if present => format!(
                    "{GOOD}ok{GOOD:#}       {name:12} {DIM}{}{DIM:#}",
                    inert(&finding.detail)
                ),
                fix => format!(
                    "{BAD}missing{BAD:#}  {name:12} {}\n{:22}needed for {needed_for}\n{:22}fix: {}",
                    inert(&finding.detail),
                    "",
                    "",
                    fix.as_deref().unwrap_or_default(),
                ),
            })?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn ffmpeg() -> Result<String> {
    let banner = output_of(Command::new("ffmpeg").arg("-version"))
        .map_err(|error| error.hint("sudo apt install ffmpeg"))?;
    Ok(banner.split(" Copyright").next().unwrap_or_default().into())
}

fn sandbox() -> Result<String> {
    output_of(Command::new(find_sandbox()?).arg("--version"))
}

fn python() -> Result<String> {
    let python = find_python()?;
    python.check_venv()?;
    Ok(format!("Python {} at {}", python.version_text(), python.executable.display()))
}

fn wasm_target() -> Result<String> {
    let fix = format!("rustup target add {WASM_TARGET}");
    let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let folder =
        output_of(Command::new(rustc).args(["--print", "target-libdir", "--target", WASM_TARGET]));
    match folder
        .map_err(|error| error.hint(format!("install Rust from https://rustup.rs, then {fix}")))?
    {
        folder if Path::new(&folder).exists() => Ok(WASM_TARGET.into()),
        _ => Err(Error::failed(format!("Rust has no library for {WASM_TARGET}")).hint(fix)),
    }
}
