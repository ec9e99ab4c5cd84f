//! Reads tables of measurements as people export them.
//!
//! What could be read in two ways is an error that names the option which settles it.
//!
//! ```
//! use sealab_table::{Options, Table};
//!
//! let text = "Run of 3 May\n\nZeit (s); x (cm)\n0,0; 1,5\n0,1;\n";
//! let table = Table::parse("run.csv", text, &Options::default())?;
//! assert_eq!(table.time()?.unwrap().title, "Zeit (s)");
//! assert_eq!(table.field("x")?.numbers()?.0[0], 1.5);
//! # Ok::<(), sealab_law::Error>(())
//! ```

mod body;
mod cell;
mod header;
mod layout;
mod naming;
mod rows;
mod table;

pub use cell::Decimal;
pub use rows::Separator;
pub use table::{Field, Options, Table};

/// The largest file.
pub const MAX_BYTES: u64 = 256 << 20;
pub const MAX_COLUMNS: usize = 1000;
/// The most rows, times columns.
pub const MAX_CELLS: usize = 30_000_000;
/// The most lines above the first row of numbers, other than those that are skipped on request.
pub const MAX_PREAMBLE_LINES: usize = 1000;
pub const MAX_LINE_BYTES: usize = 100_000;
