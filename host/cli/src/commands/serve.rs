//! `sealab mcp` and `sealab serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::process::ExitCode;

use sealab_driver::{Player, Report, Setup};
use sealab_lab::Lab;
use sealab_registry::{Registry, check_interpreter};
use sealab_sdk::{Error, Result, is_plain_name};
use sealab_server::{Arena, Door, Terms};

use super::budget::Budget;
use super::run::table::verdict;
use super::worlds::{Worlds, seed_range};
use crate::output::{self, Output, inert, rounded};

/// Let an agent play episodes over the Model Context Protocol.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab mcp projectile --name my_agent\n  \
    sealab mcp generated --sensor noisy_oracle --seeds 0..20 --http")]
pub struct Mcp {
    #[command(flatten)]
    hosting: Hosting,
    /// Listen for HTTP at /mcp, instead of using standard input and output.
    #[arg(long)]
    http: bool,
}

/// Open the web lab or, given a universe, serve it to RL trainers alone (OpenEnv and NeMo Gym).
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sealab serve\n  sealab serve generated --sensor noisy_oracle --port 7325"
)]
pub struct Serve {
    #[command(flatten)]
    hosting: Hosting,
}

#[derive(clap::Args)]
struct Hosting {
    #[command(flatten)]
    worlds: Worlds,
    /// What to call the agent in ledgers.
    #[arg(long, default_value = "agent")]
    name: String,
    /// Deal the worlds from A up to, but not including, B, once each [default: random ones].
    #[arg(long, value_name = "A..B", value_parser = seed_range)]
    seeds: Option<RangeInclusive<u64>>,
    /// Add the lab's `fit` and `simulate` to the tools.
    #[arg(long)]
    assist: bool,
    /// Leave `run_python` out of the tools.
    #[arg(long)]
    no_python: bool,
    /// The time after which an open episode is forfeited.
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// The most episodes that may be open at once.
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = clap::value_parser!(u16).range(1..))]
    max_open: u16,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    listening: Listening,
}

#[derive(clap::Args)]
pub struct Listening {
    /// The address at which agents call in. Any but loopback needs a token in SEALAB_TOKEN.
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    host: Option<IpAddr>,
    /// The port to listen on, or 0 for any that is free [default: 7325].
    #[arg(long, value_name = "P")]
    port: Option<u16>,
}

impl Mcp {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let Self { hosting, http } = self;
        if http || hosting.listening.port.is_some() || hosting.listening.host.is_some() {
            let arena = hosting.arena(registry, Some(*output))?;
            sealab_server::serve_mcp(arena, hosting.door("/mcp")?)?;
        } else {
            sealab_server::serve_mcp_on_stdio(hosting.arena(registry, None)?)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Serve {
    pub fn execute(self, registry: Registry, output: &Output) -> Result<ExitCode> {
        let mut hosting = self.hosting;
        let has_lab = hosting.worlds.universe.is_none();
        // The lab opens on a machine with no sandbox too.
        hosting.no_python |= has_lab && check_interpreter("").is_err();
        let arena = hosting.arena(&registry, Some(*output))?;
        let Setup { key, out, .. } = arena.setup.clone();
        let out = out
            .canonicalize()
            .map_err(|cause| Error::failed(format!("cannot find {}: {cause}", out.display())))?;
        let lab = has_lab.then(|| {
            Lab::new(sealab_lab::Terms { registry, key, out, max_usd: hosting.budget.max_usd })
        });
        let door = hosting.door("")?;
        lab.inspect(|_| eprintln!("open that address in a browser for the lab; Ctrl-C stops it"));
        let served = sealab_server::serve_trainers(arena, door, lab.map(Lab::routes));
        lab.inspect(|lab| lab.close());
        served.map(|()| ExitCode::SUCCESS)
    }
}

impl Hosting {
    /// Without an `output` the agent has this process's streams, and no result is printed there.
    fn arena(&self, registry: &Registry, output: Option<Output>) -> Result<&'static Arena> {
        if !is_plain_name(&self.name) {
            return Err(Error::invalid("`--name` must be 1 to 64 letters, digits, `_` or `-`"));
        }
        if !self.no_python {
            check_interpreter("add `--no-python`")?;
        }
        let guest =
            Player::Guest { name: self.name.clone(), python: !self.no_python, assist: self.assist };
        let mut setup = self.worlds.setup(registry, || Ok(guest), self.budget.max_usd)?;
        setup.limits.time = self.time_limit.into();
        // An MCP client may start this in a folder that nobody can write to.
        sealab_ledger::make_folder(&setup.out).map_err(|cause| {
            Error::invalid(format!("cannot make {}: {cause}", setup.out.display()))
                .hint("choose a folder with `--out`")
        })?;
        let report = Box::new(move |report: Result<&Report>| match (report, output) {
            (Err(error), _) => output::error(&error),
            // The ledger has it all, so the server goes on if nobody is reading.
            (Ok(report), Some(output)) => drop(output.result(report, || line(report))),
            (Ok(_), None) => {}
        });
        Ok(Arena::new(
            setup,
            Terms { seeds: self.seeds.clone(), max_open: self.max_open.into(), report },
        ))
    }

    fn door(&self, path: &str) -> Result<Door> {
        let (address, token) = self.listening.address_and_token();
        let door = Door::open(address, token.as_deref())?;
        eprintln!("listening on http://{}{path}", door.address);
        Ok(door)
    }
}

impl Listening {
    pub fn address_and_token(&self) -> (SocketAddr, Option<String>) {
        let address = (self.host.unwrap_or(Ipv4Addr::LOCALHOST.into()), self.port.unwrap_or(7325));
        (address.into(), std::env::var("SEALAB_TOKEN").ok().filter(|token| !token.is_empty()))
    }
}

fn line(report: &Report) -> String {
    let error = report.grade().map(|grade| format!("error {}, ", rounded(grade.error, 2)));
    format!("{}  {}{}", inert(report.ledger.display()), error.unwrap_or_default(), verdict(report))
}

fn address(text: &str) -> Result<IpAddr> {
    let number = if text == "localhost" { "127.0.0.1" } else { text };
    number.parse().map_err(|_| Error::invalid("expected an address, as in `0.0.0.0`"))
}
