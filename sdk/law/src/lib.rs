//! sealab's law language, with its integrator and its fitter.
//!
//! A [`Law`] is compiled from text and runs as a [`Model`]. [`fit`] finds the constants of any
//! model, whether a law or code.
//!
//! ```
//! use sealab_law::{Batch, Dataset, Law, Loss, Model, Source, Spec, Trial, Unknown, fit};
//!
//! let law = Law::compile(&Spec {
//!     law: vec![Source::new("the law", "x'' = -k * x")],
//!     start: vec![Source::new("the start", "x = x0; x' = 0")],
//!     controls: vec!["x0".into()],
//!     constants: vec!["k".into()],
//!     observe: vec!["x".into()],
//!     ..Spec::default()
//! })?;
//! let times = (0..40).map(|row| f64::from(row) / 10.0).collect();
//! let trial = Trial::Timed { controls: [("x0".into(), 2.0)].into(), times };
//! let batch = Batch::exact([("k".into(), 9.0)].into(), vec![trial.clone()]);
//! let values = law.simulate(&batch)?.remove(0).remove(0);
//! assert!((values["x"][10] - 2.0 * 3f64.cos()).abs() < 1e-8);
//!
//! let unknowns = [("k".into(), Unknown { guess: None, range: Some([1.0, 50.0]) })].into();
//! let found = fit(&law, &[Dataset::new(trial, values)], &unknowns, Loss::Robust)?;
//! assert!((found.constants["k"] - 9.0).abs() < 1e-6);
//! # Ok::<(), sealab_law::Error>(())
//! ```

mod column;
mod compile;
mod error;
// argmin needs JavaScript under WebAssembly, where a plugin asks its lab to fit instead.
#[cfg(not(target_family = "wasm"))]
mod fit;
mod fit_types;
mod model;
mod op;
mod run;
mod source;
mod syntax;

pub use column::Column;
pub use compile::{DEFAULT_TICK_RATE, Law, MAX_NAMES, Spec};
pub use error::{Error, ErrorKind, Result, did_you_mean, listed};
#[cfg(not(target_family = "wasm"))]
pub use fit::{MAX_UNKNOWNS, fit, refine};
pub use fit_types::{Dataset, Estimate, Fit, Loss, Unknown};
pub use model::{Batch, Model, Runs, Series, Trial, Values};
pub use source::{MAX_SOURCE_BYTES, Source};
pub use syntax::{Names, is_name, names, substitute};
