//! The words that follow `sealab problem ellipsoid`.

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand};
use sealab_sdk::{Findings, Notebook, Problem, Result};

use crate::book::Book;
use crate::instance::Part;
use crate::predictors::Conjecture;
use crate::{instance, steps};

pub const MAX_DIMENSION: usize = 200;
const CALIBRATION: [&str; 5] = ["8", "12", "16", "20", "24"];
const TARGETS: [&str; 4] = ["30", "36", "44", "64"];

pub struct Ellipsoid;

/// How many Gaussian points in d dimensions can an ellipsoid pass through? With no command, it
/// calibrates, seals and grades.
#[derive(Parser)]
#[command(
    bin_name = "sealab problem ellipsoid",
    no_binary_name = true,
    after_help = "Example:\n  sealab problem ellipsoid measure --d 30",
    args_conflicts_with_subcommands = true
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    sealing: Sealing,
    #[command(flatten)]
    effort: Effort,
}

#[derive(Subcommand)]
enum Command {
    /// Say whether an ellipsoid about the origin passes through the points of a table.
    Solve {
        /// A row for each point.
        table: String,
        /// Also give the proof.
        #[arg(long)]
        certificate: bool,
        /// What only numbers the table, if a row or a column counts 0, 1, 2 and so on.
        #[arg(long, value_enum, value_name = "PART,...", value_delimiter = ',')]
        leave_out: Vec<Part>,
    },
    /// Measure the threshold in one dimension.
    Measure {
        #[arg(long, value_parser = dimension())]
        d: usize,
        /// Give the chance of a fit with just this many points instead.
        #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(1..=12_000))]
        n: Option<usize>,
        #[command(flatten)]
        effort: Effort,
    },
    /// Measure the small dimensions that the predictors may see.
    Calibrate {
        #[arg(long, value_name = "D,...", value_delimiter = ',', value_parser = dimension(), default_values = CALIBRATION)]
        d: Vec<usize>,
        #[command(flatten)]
        effort: Effort,
    },
    /// Seal the usual predictors, or a conjecture of your own.
    Seal {
        #[command(flatten)]
        sealing: Sealing,
        /// What to call your conjecture.
        #[arg(long, default_value = "mine", requires = "centre")]
        name: String,
        /// Its n50, as a formula in d.
        #[arg(long, alias = "center", value_name = "FORMULA", allow_hyphen_values = true)]
        centre: Option<String>,
        /// Its width, as a formula in d. 0 is a sharp step.
        #[arg(
            long,
            value_name = "FORMULA",
            default_value = "0",
            requires = "centre",
            allow_hyphen_values = true
        )]
        width: String,
    },
    /// Measure every dimension that has a seal, and grade the predictors.
    Grade {
        #[command(flatten)]
        effort: Effort,
    },
}

#[derive(Args)]
pub struct Sealing {
    /// The dimensions to predict.
    #[arg(long, alias = "d", value_name = "D,...", value_delimiter = ',', value_parser = dimension(), default_values = TARGETS)]
    pub targets: Vec<usize>,
    /// Also ask this language model, which is shown the calibration.
    #[arg(long)]
    pub model: Option<String>,
}

#[derive(Args, Clone, Copy)]
pub struct Effort {
    /// The instances in each dimension.
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = RangedU64ValueParser::<usize>::new().range(20..=1_000_000))]
    pub trials: usize,
    /// Draws the instances.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Instances at once [default: one for each core].
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub jobs: Option<usize>,
}

impl Problem for Ellipsoid {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        let Arguments { command, sealing, effort } = match Arguments::try_parse_from(arguments) {
            Ok(arguments) => arguments,
            Err(usage) => return Findings::usage(&usage.to_string(), usage.use_stderr()),
        };
        let book = || Book::open(notebook);
        match command {
            Some(Command::Solve { table, certificate, leave_out }) => {
                instance::solve_table(notebook, &table, &leave_out, certificate)
            }
            Some(Command::Measure { d, n: Some(n), effort }) => {
                steps::chance(&book()?, d, n, effort)
            }
            Some(Command::Measure { d, effort, .. }) => steps::measure(&mut book()?, d, effort),
            Some(Command::Calibrate { d, effort }) => steps::calibrate(&mut book()?, &d, effort),
            Some(Command::Seal { sealing, name, centre, width }) => {
                let own = centre.map(|centre| Conjecture { name, centre, width });
                steps::seal(&mut book()?, &sealing, own)
            }
            Some(Command::Grade { effort }) => steps::grade(&mut book()?, effort),
            None => steps::all(
                &mut book()?,
                &CALIBRATION.map(|d| d.parse().expect("it is a number")),
                sealing,
                effort,
            ),
        }
    }
}

fn dimension() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(2..=MAX_DIMENSION as u64)
}
