//! What a study found. [`Results`] reads its rows, and a [`Summary`] holds every figure.
//! The lab shares its [`Replay`] of an episode, and the page of a problem's findings.

mod cells;
mod findings;
mod html;
mod leaderboard;
mod replay;
mod results;
mod summary;
mod table;
mod verdicts;

pub use cells::{Cell, Counts};
pub use findings::{findings_body, findings_page, headlines, shown};
pub use html::{FIGURE_OPENING, main_figure, page, study_body};
pub use leaderboard::Standing;
pub use replay::{Replay, along, residuals};
pub use results::Results;
pub use sealab_charts::PAGE_OPENING;
pub use summary::Summary;
pub use table::{CSV_OPENING, write_csv};
pub use verdicts::{Answer, is_planned, refuse_misspelling};
