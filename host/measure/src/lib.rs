//! Gets physics out of one tracked motion, and tests it on readings that were held back.

mod bounce;
mod calibration;
mod choice;
mod findings;
mod fitted;
mod forecast;
mod legs;
mod measure;
mod motion;
mod path;
mod ranking;
mod regression;
mod release;
mod scientist;
mod situations;
mod speed;

pub use calibration::{Calibration, Quantity, Scale};
pub use findings::{Findings, Pendulum, Rival};
pub use measure::{Measured, Request, Rows, measure};
pub use motion::Motion;
pub use situations::Situation;
